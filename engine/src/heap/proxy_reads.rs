//! Lets Rust answer `proxy[key]` in place of a `get` trap.
//!
//! Before V8 calls a trap it makes the key a unique string, even an index, and afterwards it checks the answer against the
//! target. That takes longer than most answers. `overrides/property_reads.rs` asks here first, but only the reads that
//! reach V8's runtime come there, so the trap must give the same answers.

use super::stack::Stack;
use super::{Item, MARKS};
use crate::layout::*;
use std::cell::RefCell;
use std::rc::Weak;
use v8::{Local, PinScope, Value};

pub enum Reading<'s> {
    Found(Local<'s, Value>),
    LeftToTrap,
    /// The agent is being terminated, or has no stack left.
    Failed,
}

pub trait ProxyReader {
    /// Gets every proxy of the thread, and must run no script.
    fn read<'s>(&self, scope: &mut PinScope<'s, '_, ()>, proxy: Local<Value>, key: Local<Value>) -> Reading<'s>;
}

thread_local!(pub(crate) static PROXY_READER: RefCell<Option<Weak<dyn ProxyReader>>> = const { RefCell::new(None) });

/// For this thread, and until the reader is dropped.
pub fn read_proxies_with(reader: Weak<dyn ProxyReader>) {
    PROXY_READER.set(Some(reader));
}

/// What a proxy's target is marked with: an object whose first field is a view, and an integer.
pub struct Marks<'s> {
    pub owner: Local<'s, v8::Object>,
    pub view: Local<'s, v8::ArrayBufferView>,
    pub bytes: &'s [u8],
    pub number: u32,
}

impl Stack {
    /// Gives nothing unless the target has the class of the sample for `array`, or the class noted for `object`.
    #[inline(always)]
    pub fn marks_behind<'s>(
        &self,
        scope: &PinScope<'s, '_, ()>,
        proxy: Local<Value>,
        [array, object]: [usize; 2],
    ) -> Option<Marks<'s>> {
        let proxy = proxy.is_proxy().then(|| Item::in_handle(&*proxy))?;
        // SAFETY: a proxy has a target, and those two classes have the marks in these places. An ordinary object's words
        // are all tagged. Nothing is allocated here, and the handle keeps the view's bytes, which are off the heap.
        unsafe {
            let target = proxy.read::<Item>(PROXY_TARGET);
            let [owner, number]: [Item; MARKS] = match target.class()?.0 {
                class if class == self.classes.get(object) => target.read(HEADER_WORDS * WORD),
                class if class == self.classes.get(array).class()?.0 => {
                    target.read::<Item>(PROPERTIES).read(FIXED_ARRAY_ITEMS)
                }
                _ => return None,
            };
            let (class, _) = owner.class().filter(|&(_, kind)| kind == OBJECT_TYPE)?;
            let has_field = usize::from(class.read::<u8>(MAP_INSTANCE_WORDS)) > HEADER_WORDS;
            let view = has_field.then(|| owner.read::<Item>(HEADER_WORDS * WORD))?;
            let keep = |item: &Item| Local::new(scope, std::mem::transmute::<&Item, Local<Value>>(item));
            let view = keep(&view).try_cast::<v8::ArrayBufferView>().ok()?;
            let (start, length) = view.get_contents_raw_parts(&mut []);
            let bytes = (length > 0).then(|| std::slice::from_raw_parts(start.cast_const(), length))?;
            Some(Marks { owner: Local::cast_unchecked(keep(&owner)), view, bytes, number: number.integer_bits() })
        }
    }
}
