//! Reads values where V8 keeps them, and writes new ones there.
//!
//! The offsets are in `layout.rs`. `tests/clone/` compares what is read and made here with V8's own serializer.
//!
//! Nothing moves or changes while a [`Frozen`] lives: it borrows the only scope, and V8 collects garbage only on
//! this thread, when it allocates. Its background threads read and mark, but do not write what is read here.
//! [`young`] has the rules for writing.
#![allow(clippy::len_without_is_empty, reason = "nothing asks")]

mod classes;
mod containers;
mod maker;
mod marked;
mod objects;
mod proxy_reads;
mod roots;
mod small_views;
mod stack;
mod string_table;
mod strings;
mod views;
mod weak_cache;
mod young;

pub use classes::{Body, Classes, watch_collections};
pub use heddle_snapshot::PLATFORM_BRAND;
pub use marked::{MARKS, is_immutable, make_buffer_immutable};
pub use objects::{Elements, named_property_count};
#[cfg(feature = "overrides")]
pub(crate) use proxy_reads::PROXY_READER;
pub use proxy_reads::{Marks, ProxyReader, Reading, read_proxies_with};
pub use roots::Roots;
pub use stack::Stack;
pub use string_table::expect_following_keys;
pub use strings::Text;
pub use views::{addresses_of, make_view, view_kind};
pub use weak_cache::WeakCache;

use crate::layout::*;
use std::marker::PhantomData;

/// In bytes: a map and one more word.
pub const SMALLEST_OBJECT: usize = 2 * WORD;

/// The private properties of objects that only the runtime can clone, or refuse to.
pub struct Brands {
    /// On a prototype, for all that inherit from it.
    interface: v8::Global<v8::Private>,
    /// On one object.
    uncloneable: v8::Global<v8::Private>,
}

impl Brands {
    pub fn new(scope: &v8::PinScope, interface: v8::Local<v8::Private>) -> Self {
        let uncloneable = heddle_snapshot::private(scope, heddle_snapshot::UNCLONEABLE_MARK);
        Self { interface: v8::Global::new(scope, interface), uncloneable: v8::Global::new(scope, uncloneable) }
    }
}

/// Proof that the heap stands still.
pub struct Frozen<'h, 's, 'i> {
    scope: &'h v8::PinScope<'s, 'i>,
    brands: &'h Brands,
}

impl<'h, 's, 'i> Frozen<'h, 's, 'i> {
    #[inline]
    pub fn new(scope: &'h mut v8::PinScope<'s, 'i>, brands: &'h Brands, classes: &mut Classes) -> Self {
        classes.forget_if_stale();
        Self { scope, brands }
    }

    #[inline]
    pub fn item(&self, value: v8::Local<v8::Value>) -> Item<'h> {
        Item::in_handle(&*value)
    }

    #[inline]
    fn key(&self, private: &v8::Global<v8::Private>) -> Item<'h> {
        Item::in_handle(&*v8::Local::new(self.scope, private))
    }

    /// Handles for `items`, which stay valid after the heap moves again.
    #[inline]
    pub fn keep(&self, items: Vec<Item>) -> Vec<v8::Local<'s, v8::Value>> {
        // SAFETY: a `Local` is a pointer to a slot that holds a tagged value. Copying one does not touch the heap.
        let handle = |item: &Item| unsafe { std::mem::transmute::<&Item, v8::Local<v8::Value>>(item) };
        items.iter().map(|item| v8::Local::new(self.scope, handle(item))).collect()
    }
}

/// The value, if its handle holds it directly. Asking V8 takes two calls.
#[inline]
pub fn small_integer(value: v8::Local<v8::Value>) -> Option<i32> {
    let item = Item::in_handle(&*value);
    item.is_integer().then_some(item.integer_bits().cast_signed())
}

/// A tagged value: a small integer, or the address of a heap object plus one.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Item<'h>(usize, PhantomData<&'h ()>);

pub enum Kind<'h> {
    Integer(i32),
    Double(f64),
    /// 0 to 3 for `false`, `true`, `null` and `undefined`.
    Constant(usize),
    Text(Text<'h>),
    /// With its value, if that is small.
    BigInt(Option<i64>),
    Other,
}

impl<'h> Item<'h> {
    #[inline]
    fn in_handle<T>(handle: &T) -> Self {
        // SAFETY: the crate's references to V8 values point at handle slots.
        Self(unsafe { *std::ptr::from_ref(handle).cast() }, PhantomData)
    }

    #[inline]
    fn integer(integer: usize) -> Self {
        Self(integer << INTEGER_SHIFT, PhantomData)
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0
    }

    /// Scatters addresses over a power of two of places.
    #[inline(always)]
    pub fn hash(self, places: usize) -> usize {
        self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - places.ilog2())
    }

    #[inline]
    fn is_integer(self) -> bool {
        self.0 & OBJECT_TAG == 0
    }

    #[inline]
    pub fn integer_bits(self) -> u32 {
        (self.0 >> INTEGER_SHIFT) as u32
    }

    /// The value as the public API sees it, for those of its questions that do not allocate.
    #[inline]
    fn as_api<T>(&self) -> &T {
        const { assert!(size_of::<T>() == 0) };
        // SAFETY: as in `in_handle`; `T` is one of the crate's opaque types.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    /// # Safety
    /// This must be a heap object with a `T` at `offset`.
    #[inline]
    unsafe fn read<T: Copy>(self, offset: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { std::ptr::with_exposed_provenance::<T>(self.0 - OBJECT_TAG + offset).read() }
    }

    /// # Safety
    /// This must be a heap object with `count` of `T` from `offset` on.
    #[inline]
    unsafe fn slice<T>(self, offset: usize, count: usize) -> &'h [T] {
        // SAFETY: the caller's promise, and the heap stands still for `'h`.
        unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.0 - OBJECT_TAG + offset), count) }
    }

    /// # Safety
    /// This must be an object that a script could have.
    #[inline]
    unsafe fn words(self) -> &'h [usize] {
        // SAFETY: the map of such an object has its size.
        unsafe { self.slice(0, self.read::<Item>(0).read::<u8>(MAP_INSTANCE_WORDS).into()) }
    }

    /// The hidden class and its instance type, unless this is a small integer.
    #[inline]
    fn class(self) -> Option<(Item<'h>, u16)> {
        // SAFETY: every heap object begins with its map.
        (!self.is_integer()).then(|| unsafe {
            let map = self.read::<Item>(0);
            (map, map.read(MAP_INSTANCE_TYPE))
        })
    }

    /// One of V8's markers for an element or entry that is not there.
    #[inline]
    pub fn is_hole(self) -> bool {
        self.class().is_some_and(|(_, kind)| kind > ODDBALL_TYPE && !self.as_api::<v8::Value>().is_object())
    }

    /// Whether it is negative, and its digits from the lowest.
    pub fn big_integer(self) -> Option<(bool, &'h [u64])> {
        // SAFETY: that instance type has this layout.
        matches!(self.class(), Some((_, BIGINT_TYPE))).then(|| unsafe {
            let bits = self.read::<u32>(BIGINT_BITS);
            (bits & 1 != 0, self.slice(BIGINT_DIGITS, (bits >> BIGINT_LENGTH_SHIFT) as usize))
        })
    }

    /// V8's hash of a primitive, which is the same in every isolate. Zero for anything else.
    #[inline]
    pub fn content_hash(self) -> u32 {
        if matches!(self.kind(), Kind::Other) { 0 } else { self.as_api::<v8::Value>().get_hash() }
    }

    #[inline(always)]
    pub fn kind(self) -> Kind<'h> {
        // SAFETY: each instance type has the layout that is read for it.
        unsafe {
            match self.class() {
                None => Kind::Integer(self.integer_bits() as i32),
                Some((_, kind @ ..=LAST_STRING_TYPE)) => Kind::Text(Text::new(self, kind)),
                Some((_, HEAP_NUMBER_TYPE)) => Kind::Double(self.read(HEAP_NUMBER_VALUE)),
                Some((_, BIGINT_TYPE)) => Kind::BigInt(match self.read::<u32>(BIGINT_BITS) {
                    bits if bits >> BIGINT_LENGTH_SHIFT == 0 => Some(0),
                    bits if bits >> BIGINT_LENGTH_SHIFT > 1 => None,
                    bits => i64::try_from(self.read::<u64>(BIGINT_DIGITS))
                        .ok()
                        .map(|size| if bits & 1 == 0 { size } else { -size }),
                }),
                Some((_, ODDBALL_TYPE)) => {
                    let kind = self.read::<Item>(ODDBALL_KIND).integer_bits() as i32;
                    Kind::Constant((kind - i32::from(kind >= ODDBALL_NULL)) as usize)
                }
                _ => Kind::Other,
            }
        }
    }
}

/// Most strings and objects are so short that calling `memcpy` would take longer than copying them.
#[inline(always)]
fn copy_words<T: Copy>(to: &mut [T], from: &[T]) {
    let (length, to) = (from.len(), &mut to[..from.len()]);
    match length {
        0 => {}
        1 => to[0] = from[0],
        2..=4 => [0, length - 2].into_iter().for_each(|at| to[at..at + 2].copy_from_slice(&from[at..at + 2])),
        5..=8 => [0, length - 4].into_iter().for_each(|at| to[at..at + 4].copy_from_slice(&from[at..at + 4])),
        _ => to.copy_from_slice(from),
    }
}

/// Where it is until the next collection. V8's API compares strings only by content.
#[inline]
pub fn address_of(string: v8::Local<v8::String>) -> usize {
    Item::in_handle(&*string).address()
}
