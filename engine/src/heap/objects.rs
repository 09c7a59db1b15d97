//! The properties, elements and entries of objects.

use super::{Frozen, Item, Kind};
use crate::layout::*;

/// objects/property-details.h
#[derive(Clone, Copy)]
struct Details(u32);

impl Details {
    #[inline]
    fn is_accessor(self) -> bool {
        self.0 & IS_ACCESSOR != 0
    }

    #[inline]
    fn is_enumerable(self) -> bool {
        self.0 & NOT_ENUMERABLE == 0
    }

    /// In a dictionary: the order in which properties were added.
    #[inline]
    fn order(self) -> u32 {
        self.0 >> ORDER_SHIFT
    }

    /// In a descriptor: where a data property's value is.
    #[inline]
    fn field(self) -> Option<Field> {
        let is_in_descriptor = self.0 & IS_IN_DESCRIPTOR != 0;
        (!self.is_accessor() && !is_in_descriptor).then_some(Field {
            offset: (self.0 >> FIELD_WORD_SHIFT & FIELD_WORD_MASK) as u16 * WORD as u16,
            in_object: self.0 & IS_IN_OBJECT != 0,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Field {
    offset: u16,
    in_object: bool,
}

impl Field {
    /// The first in an ordinary object itself.
    pub const FIRST: Self = Self { offset: (HEADER_WORDS * WORD) as u16, in_object: true };
    /// The first in an object's array of further properties.
    pub const FIRST_OUTSIDE: Self = Self { offset: FIXED_ARRAY_ITEMS as u16, in_object: false };

    #[inline]
    pub fn ahead(self, fields: usize) -> Self {
        Self { offset: self.offset + (fields * WORD) as u16, ..self }
    }
}

pub enum Elements<'h> {
    Integers(&'h [Item<'h>]),
    Doubles(&'h [f64]),
    /// Some may be holes.
    Values(&'h [Item<'h>]),
}

pub type Pairs<'h> = Vec<[Item<'h>; 2]>;

/// An object with ordinary storage for its properties and elements: not a proxy, a global or a namespace.
#[derive(Clone, Copy)]
pub struct Object<'h> {
    item: Item<'h>,
    map: Item<'h>,
}

/// # Safety
/// `array` must be a `FixedArray`.
#[inline]
unsafe fn slots<'h>(array: Item<'h>) -> &'h [Item<'h>] {
    // SAFETY: the caller's promise.
    unsafe { array.slice(FIXED_ARRAY_ITEMS, array.read::<u32>(FIXED_ARRAY_LENGTH) as usize) }
}

/// How many own properties an array or ordinary object has beside its indices, or -1 if its map does not say.
#[inline]
pub fn named_property_count(value: v8::Local<v8::Value>) -> i32 {
    let item = Item::in_handle(&*value);
    let class = item.class().filter(|&(_, kind)| kind == OBJECT_TYPE || value.is_array());
    // SAFETY: it is such an object, and nothing here can start a collection.
    let object = class.map(|(map, _)| unsafe { Object::new(item, map) });
    object.filter(|object| !object.is_dictionary()).map_or(-1, |object| object.descriptors().len() as i32)
}

impl<'h> Object<'h> {
    /// # Safety
    /// `item` must be such an object, and `map` its map.
    #[inline]
    pub(super) unsafe fn new(item: Item<'h>, map: Item<'h>) -> Self {
        Self { item, map }
    }

    #[inline]
    fn at<T: Copy>(self, offset: usize) -> T {
        // SAFETY: callers in this file pass offsets of `JSObject`'s header.
        unsafe { self.item.read(offset) }
    }

    #[inline]
    fn in_map<T: Copy>(self, offset: usize) -> T {
        // SAFETY: callers in this file pass offsets of `Map`.
        unsafe { self.map.read(offset) }
    }

    #[inline]
    fn bits(self) -> u32 {
        self.in_map(MAP_BITS_3)
    }

    #[inline]
    pub(super) fn words(self) -> usize {
        self.in_map::<u8>(MAP_INSTANCE_WORDS).into()
    }

    #[inline]
    pub(super) fn is_deprecated(self) -> bool {
        self.bits() & IS_DEPRECATED != 0
    }

    /// Whether optimised code may rely on objects keeping this class.
    #[inline]
    pub(super) fn is_stable(self) -> bool {
        self.bits() & IS_UNSTABLE == 0
    }

    #[inline]
    pub fn is_dictionary(self) -> bool {
        self.bits() & IS_DICTIONARY != 0
    }

    #[inline]
    fn elements_kind(self) -> u8 {
        self.in_map::<u8>(MAP_BITS_2) >> ELEMENTS_KIND_SHIFT
    }

    /// Key, details and type of each property. Empty for a dictionary.
    #[inline]
    pub(super) fn descriptors(self) -> &'h [[Item<'h>; 3]] {
        let count = self.bits() >> OWN_DESCRIPTORS_SHIFT & OWN_DESCRIPTORS_MASK;
        // SAFETY: a map's descriptor array has at least its own descriptors.
        unsafe { self.in_map::<Item>(MAP_DESCRIPTORS).slice(DESCRIPTORS, count as usize) }
    }

    /// Key, value and details of each slot. An unused slot's key is `undefined` or a hole.
    #[inline]
    fn dictionary(self) -> &'h [[Item<'h>; 3]] {
        if self.is_dictionary() {
            // SAFETY: the properties of an object in dictionary mode are a `NameDictionary`.
            unsafe { slots(self.at(PROPERTIES))[NAME_DICTIONARY_HEADER..].as_chunks().0 }
        } else {
            &[]
        }
    }

    /// The key and place of each property that is cloned. `None` stands for one that has no place: a getter.
    #[inline]
    pub(super) fn fields(self) -> impl Iterator<Item = (Item<'h>, Option<Field>)> {
        let described = self.descriptors().iter().map(|&[key, details, _]| (key, Details(details.integer_bits())));
        described
            .filter(|(key, details)| details.is_enumerable() && matches!(key.kind(), Kind::Text(_)))
            .map(|(key, details)| (key, details.field()))
    }

    /// The place of each property, private ones too. `None` unless it is a field that may hold any value.
    pub(super) fn untyped_fields(self) -> impl Iterator<Item = Option<Field>> {
        let details = self.descriptors().iter().map(|[_, details, _]| Details(details.integer_bits()));
        details.map(|details| {
            details.field().filter(|_| details.0 >> REPRESENTATION_SHIFT & REPRESENTATION_MASK == TAGGED)
        })
    }

    /// Whether its class says that it has the brand itself.
    pub(super) fn has_own_brand(self, heap: &Frozen) -> bool {
        self.descriptors().iter().any(|&[key, ..]| key == heap.key(&heap.brands.interface))
    }

    /// # Safety
    /// An object with the same map must have that many fields from `first` on.
    #[inline(always)]
    pub(super) unsafe fn field_run(self, first: Field, count: usize) -> &'h [Item<'h>] {
        let storage = if first.in_object { self.item } else { self.at(PROPERTIES) };
        // SAFETY: the map says that the fields are there. A double field holds a heap number.
        unsafe { storage.slice(first.offset.into(), count) }
    }

    /// False if it certainly has no index keys.
    #[inline(always)]
    pub fn may_have_elements(self) -> bool {
        // SAFETY: every kind of elements store has a length.
        let length = unsafe { self.at::<Item>(ELEMENTS).read::<u32>(FIXED_ARRAY_LENGTH) };
        length != 0 && self.may_use_its_elements()
    }

    #[inline(never)]
    fn may_use_its_elements(self) -> bool {
        self.index_properties().is_none_or(|pairs| !pairs.is_empty())
    }

    #[inline]
    fn index_properties(self) -> Option<Pairs<'h>> {
        // SAFETY: for these kinds, the elements are a `FixedArray` of values or a `NumberDictionary`.
        let slots = || unsafe { slots(self.at(ELEMENTS)) };
        match self.elements_kind() {
            PACKED_DOUBLE | HOLEY_DOUBLE => None,
            ..=LAST_DENSE => {
                let present = slots().iter().enumerate().filter(|(_, value)| !value.is_hole());
                Some(present.map(|(index, &value)| [Item::integer(index), value]).collect())
            }
            DICTIONARY_ELEMENTS => {
                let entries = slots().get(NUMBER_DICTIONARY_HEADER..)?.as_chunks().0;
                let is_key = |key: Item| matches!(key.kind(), Kind::Integer(_) | Kind::Double(_));
                Some(data_entries(entries, is_key)?.into_iter().map(|(_, pair)| pair).collect())
            }
            _ => None,
        }
    }

    /// Every property that is cloned, or `None` if one has a getter. Names come in the order of their creation.
    #[inline]
    pub fn properties(self) -> Option<Pairs<'h>> {
        let mut pairs = self.index_properties()?;
        pairs.reserve(self.descriptors().len());
        for (key, field) in self.fields() {
            // SAFETY: the field is this object's own.
            pairs.push([key, unsafe { self.field_run(field?, 1)[0] }]);
        }
        let named = data_entries(self.dictionary(), |key| matches!(key.kind(), Kind::Text(_)))?;
        let last = named.iter().map(|&(order, _)| order as usize).max().unwrap_or(0);
        // The numbers have gaps only where keys were deleted.
        if last <= named.len() * 4 {
            let first = pairs.len();
            pairs.resize(first + last + 1, [self.item; 2]);
            named.into_iter().for_each(|(order, pair)| pairs[first + order as usize] = pair);
            pairs.retain(|&[key, _]| key != self.item);
        } else {
            let mut named = named;
            named.sort_unstable_by_key(|&(order, _)| order);
            pairs.extend(named.into_iter().map(|(_, pair)| pair));
        }
        Some(pairs)
    }

    /// # Safety
    /// This must be an array.
    #[inline(always)]
    pub(super) unsafe fn array_elements(self) -> Option<Elements<'h>> {
        let kind = self.elements_kind();
        if kind > LAST_DENSE {
            return None;
        }
        // SAFETY: a dense array's length is a small integer, within its store, which is of the map's kind.
        unsafe {
            let length = self.item.read::<Item>(ARRAY_LENGTH).integer_bits() as usize;
            let store = self.at::<Item>(ELEMENTS);
            let items = store.slice::<Item>(FIXED_ARRAY_ITEMS, length);
            match kind {
                PACKED_VALUES => Some(Elements::Values(items)),
                PACKED_SMI => Some(Elements::Integers(items)),
                HOLEY_SMI if items.iter().all(|item| item.is_integer()) => Some(Elements::Integers(items)),
                PACKED_DOUBLE => Some(Elements::Doubles(store.slice(FIXED_ARRAY_ITEMS, length))),
                // Holes and `undefined` are kinds of NaN here.
                HOLEY_DOUBLE => Some(store.slice::<f64>(FIXED_ARRAY_ITEMS, length))
                    .filter(|doubles| !doubles.iter().any(|double| double.is_nan()))
                    .map(Elements::Doubles),
                _ => Some(Elements::Values(items)),
            }
        }
    }
}

/// The order, key and value of each enumerable entry whose key is wanted, or `None` if one has a getter.
#[inline]
fn data_entries<'h>(
    entries: &'h [[Item<'h>; 3]],
    is_wanted: impl Fn(Item) -> bool + Copy,
) -> Option<Vec<(u32, [Item<'h>; 2])>> {
    let mut wanted = Vec::with_capacity(entries.len() / 2);
    for &[key, value, details] in entries {
        let details = Details(details.integer_bits());
        if is_wanted(key) && details.is_enumerable() {
            wanted.push((details.order(), (!details.is_accessor()).then_some([key, value])?));
        }
    }
    Some(wanted)
}

impl<'h> Item<'h> {
    /// As [`Object::properties`], if this is an ordinary object.
    pub fn properties(self) -> Option<Pairs<'h>> {
        let Some((map, OBJECT_TYPE)) = self.class() else { return None };
        Object { item: self, map }.properties()
    }

    #[inline]
    pub fn prototype(self) -> Option<Self> {
        // SAFETY: every map has a prototype. That of a proxy's map, and of null's, is `null`.
        self.class().map(|(map, _)| unsafe { map.read(MAP_PROTOTYPE) })
    }

    /// Whether it or one of its prototypes carries the brand that `defineInterface` gives, or it is marked as
    /// uncloneable.
    #[inline]
    pub fn is_platform_object(self, heap: &Frozen) -> bool {
        self.has_brand(heap) || self.inherits_brand(heap)
    }

    #[inline]
    pub(super) fn has_brand(self, heap: &Frozen) -> bool {
        self.has_any_key(&[heap.key(&heap.brands.interface), heap.key(&heap.brands.uncloneable)])
    }

    #[inline]
    fn has_any_key(self, keys: &[Item]) -> bool {
        let Some((map, OBJECT_TYPE)) = self.class() else { return false };
        let object = Object { item: self, map };
        object.descriptors().iter().chain(object.dictionary()).any(|entry| keys.iter().any(|&key| entry[0] == key))
    }

    #[inline]
    pub(super) fn inherits_brand(self, heap: &Frozen) -> bool {
        let chain = std::iter::successors(self.prototype(), |item| item.prototype());
        let brand = [heap.key(&heap.brands.interface)];
        chain.take_while(|item| matches!(item.kind(), Kind::Other)).any(|item| item.has_any_key(&brand))
    }
}

/// The entries of a `Map` or `Set` (objects/ordered-hash-table.h).
pub struct Table<'h> {
    slots: &'h [Item<'h>],
    entry_size: usize,
}

impl<'h> Table<'h> {
    /// # Safety
    /// `collection` must be a `Map` (`entry_size` 3) or a `Set` (2).
    #[inline]
    pub(super) unsafe fn new(collection: Item<'h>, entry_size: usize) -> Self {
        // SAFETY: the caller's promise.
        Self { slots: unsafe { slots(collection.read(COLLECTION_TABLE)) }, entry_size }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.slots[0].integer_bits() as usize
    }

    /// Each is a key, and in a map its value.
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = &'h [Item<'h>]> + use<'h> {
        let [live, deleted, buckets] = [0, 1, 2].map(|index| self.slots[index].integer_bits() as usize);
        let used = self.slots[TABLE_HEADER + buckets..].chunks_exact(self.entry_size).take(live + deleted);
        used.filter(move |entry| deleted == 0 || !entry[0].is_hole()).map(|entry| &entry[..entry.len() - 1])
    }
}
