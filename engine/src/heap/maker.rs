//! Writes primitives, arrays and records straight into the heap, and pushes them on a [`Stack`].

use super::objects::Object;
use super::stack::{DATE_MAP, Sample, Stack};
use super::young::Fresh;
use super::{Item, Roots, copy_words};
use crate::layout::*;

unsafe extern "C" {
    #[link_name = symbol!(set_date)]
    fn set_date(date: usize, isolate: v8::UnsafeRawIsolatePtr, time: f64);
}

// This file and `containers.rs` write objects word by word, in this order.
const _: () = {
    assert!(HEAP_NUMBER_VALUE == WORD && BIGINT_BITS == WORD && BIGINT_DIGITS == 2 * WORD);
    assert!(STRING_HASH == WORD && STRING_LENGTH == WORD + 4 && CHARACTERS == 2 * WORD);
    assert!(FIXED_ARRAY_LENGTH == WORD && FIXED_ARRAY_ITEMS == 2 * WORD && TABLE_HEADER == 3);
    assert!(PROPERTIES == WORD && ELEMENTS == 2 * WORD && HEADER_WORDS == 3 && ARRAY_LENGTH == 3 * WORD);
};

/// Has the two places that it writes to in registers, for the reason in `ipc/src/clone/writer.rs`. While it lives, V8 runs
/// only to allocate.
pub struct Maker<'a> {
    stack: &'a mut Stack,
    /// Just past the stack's last value.
    end: *mut Item<'static>,
    top: usize,
}

impl Drop for Maker<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: every slot before the end has been written.
        unsafe { self.stack.values.set_end(self.end) }
    }
}

impl<'a> Maker<'a> {
    #[inline(always)]
    pub(super) fn new(stack: &'a mut Stack) -> Self {
        Self { end: stack.values.end(), top: stack.young.top(), stack }
    }

    #[inline(always)]
    pub(super) fn sample(&self, sample: Sample) -> Item<'static> {
        self.stack.sample(sample)
    }

    #[inline(always)]
    pub(super) fn push(&mut self, item: Item<'static>) {
        // SAFETY: the end is the list's own, and is then within its room.
        unsafe {
            self.end = self.stack.values.make_room_at(self.end);
            self.end.write(item);
            self.end = self.end.add(1);
        }
    }

    /// The last `count` values. Whoever holds them must not allocate.
    #[inline(always)]
    pub(super) fn last(&self, count: usize) -> &[Item<'static>] {
        assert!(self.stack.values.has_before(self.end, count));
        // SAFETY: just checked.
        unsafe { std::slice::from_raw_parts(self.end.sub(count), count) }
    }

    #[inline(always)]
    pub(super) fn replace_last(&mut self, count: usize, item: Item<'static>) {
        self.stack.values.note_used(self.end);
        self.end = self.end.wrapping_sub(self.last(count).len());
        self.push(item);
    }

    /// # Safety
    /// The caller must make a valid object of that size.
    #[inline(always)]
    unsafe fn allocate(&mut self, words: usize) -> Fresh {
        // SAFETY: the caller's promise, and see [`Stack`].
        unsafe { self.stack.young.allocate(&mut self.top, words) }
    }

    /// # Safety
    /// The words after the header are the caller's to write.
    #[inline(always)]
    pub(super) unsafe fn object(&mut self, words: usize, map: impl FnOnce(&Stack) -> Item<'static>) -> Fresh {
        // SAFETY: the caller's promise.
        unsafe {
            let object = self.allocate(words);
            object.put(0, [map(self.stack), self.sample(Sample::NoItems), self.sample(Sample::NoItems)]);
            object
        }
    }

    /// # Safety
    /// The items, from word 2 on, are the caller's to write.
    #[inline(always)]
    pub(super) unsafe fn items(&mut self, count: usize, map: Sample) -> Fresh {
        // SAFETY: a `FixedArray` or `FixedDoubleArray` is its map, its length and its items.
        unsafe {
            let store = self.allocate(2 + count);
            store.put(0, self.sample(map));
            store.put(1, count);
            store
        }
    }

    /// Whether V8 has been asked for room that often, since [`Stack::forget_growth`].
    #[inline(always)]
    pub fn has_grown(&self, refills: u32) -> bool {
        self.stack.young.refills >= refills
    }

    #[inline(always)]
    pub fn remember(&mut self, number: usize) {
        let item = self.last(1)[0];
        self.stack.remembered.set(number, item);
    }

    /// Pushes that remembered value, if there is one yet.
    #[inline(always)]
    pub fn recall(&mut self, number: usize) -> bool {
        let item = self.stack.remembered.get(number);
        if item != Item::NOTHING {
            self.push(item);
        }
        item != Item::NOTHING
    }

    #[inline(always)]
    pub fn note_repeat(&mut self, slot: usize) {
        let text = self.last(1)[0];
        self.stack.repeats.set(slot, text);
    }

    #[inline(always)]
    pub fn push_repeat(&mut self, slot: usize) {
        self.push(self.stack.repeats.get(slot));
    }

    #[inline(always)]
    pub fn push_from(&mut self, list: &Roots, index: usize) {
        self.push(list.get(index));
    }

    #[inline(always)]
    pub fn push_constant(&mut self, constant: usize) {
        self.push(self.stack.samples.get(constant & 3));
    }

    #[inline(always)]
    pub fn push_integer(&mut self, integer: i32) {
        self.push(Item::integer(integer as usize));
    }

    #[inline(always)]
    fn number(&mut self, number: f64) -> Item<'static> {
        // SAFETY: a `HeapNumber` is its map and its value.
        unsafe {
            let object = self.allocate(2);
            object.put(0, self.sample(Sample::NumberMap));
            object.put(1, number);
            object.item()
        }
    }

    #[inline(always)]
    pub fn push_double(&mut self, double: f64) {
        let number = self.number(double);
        self.push(number);
    }

    #[inline(always)]
    pub fn push_big_integer(&mut self, integer: i64) {
        let digits = usize::from(integer != 0);
        // SAFETY: a `BigInt` is its map, its sign and length, and its digits, of which zero has none.
        unsafe {
            let mut object = self.allocate(2 + digits);
            object.put(0, self.sample(Sample::BigIntMap));
            object.put(1, digits << BIGINT_LENGTH_SHIFT | usize::from(integer < 0));
            object.slice(2, digits).fill(integer.unsigned_abs());
            self.push(object.item());
        }
    }

    /// Pushes a date, unless it is invalid or the first. `time` must have been a date's.
    #[inline(always)]
    pub fn make_date(&mut self, time: f64) -> bool {
        if time.is_nan() || self.stack.samples.get(DATE_MAP) == Item::NOTHING {
            return false;
        }
        // SAFETY: the time is in range. `set_date` fills in the local time, and does not allocate.
        unsafe {
            let mut object = self.object(DATE_WORDS, |stack| stack.samples.get(DATE_MAP));
            object.slice(HEADER_WORDS, DATE_WORDS - HEADER_WORDS).fill(Item::NOTHING);
            set_date(object.item().0 - OBJECT_TAG, self.stack.young.isolate, time);
            self.push(object.item());
        }
        true
    }

    /// `padded` holds the characters, and then zeros.
    #[inline(always)]
    pub fn push_text(&mut self, length: usize, is_latin1: bool, padded: &[[u32; 2]]) {
        self.push_hashed_text(length, is_latin1, padded, EMPTY_HASH);
    }

    /// `hash_field` is the [`super::Text::hash_field`] of an equal string.
    #[inline(always)]
    pub fn push_hashed_text(&mut self, length: usize, is_latin1: bool, padded: &[[u32; 2]], hash_field: u32) {
        assert!((length << u8::from(!is_latin1)).div_ceil(WORD) == padded.len());
        if length == 0 {
            // V8 knows the empty string by its address.
            return self.push(self.sample(Sample::EmptyText));
        }
        // SAFETY: a sequential string is its map, its hash and length, and whole words of characters.
        unsafe {
            let mut object = self.allocate(2 + padded.len());
            object.put(0, self.sample(if is_latin1 { Sample::Latin1Map } else { Sample::Utf16Map }));
            object.put(1, [hash_field, length as u32]);
            copy_words(object.slice(2, padded.len()), padded);
            self.push(object.item());
        }
    }

    #[inline(always)]
    pub fn push_integers(&mut self, integers: &[u32]) {
        self.make_array_with(integers.len(), 0, Sample::IntegerArrayMap, Sample::ItemsMap, |_, items| {
            items.iter_mut().zip(integers).for_each(|(item, &integer)| *item = Item::integer(integer as usize));
        });
    }

    /// They come from an array with no holes.
    #[inline(always)]
    pub fn push_doubles(&mut self, doubles: &[[u32; 2]]) {
        self.make_array_with(doubles.len(), 0, Sample::DoubleArrayMap, Sample::DoublesMap, |_, items| {
            copy_words(items, doubles);
        });
    }

    /// Replaces the last `count` values with an array of them.
    #[inline(always)]
    pub fn make_array(&mut self, count: usize) {
        self.make_array_with(count, count, Sample::ArrayMap, Sample::ItemsMap, |maker, items| {
            copy_words(items, maker.last(count));
        });
    }

    #[inline(always)]
    fn make_array_with<T>(
        &mut self,
        length: usize,
        replaced: usize,
        array_map: Sample,
        store_map: Sample,
        fill: impl FnOnce(&Self, &mut [T]),
    ) {
        const { assert!(size_of::<T>() == WORD) };
        // SAFETY: the callers above fill all items as their maps demand. A `JSArray` is an object and its length.
        unsafe {
            let mut store = self.sample(Sample::NoItems);
            if length > 0 {
                let mut items = self.items(length, store_map);
                fill(self, items.slice(2, length));
                store = items.item();
            }
            self.replace_last(replaced, store);
            let array = self.object(HEADER_WORDS + 1, |stack| stack.sample(array_map));
            array.put(2, [self.last(1)[0], Item::integer(length)]);
            self.end.sub(1).write(array.item());
        }
    }

    /// Whether the `count` values below `above` others may be the fields of the class noted for `shape`.
    /// Optimised code relies on what a class says that its fields hold.
    #[inline(always)]
    pub(super) fn fit_class(&mut self, shape: usize, count: usize, above: usize) -> bool {
        let mut index = 0;
        'again: loop {
            let map = self.stack.classes.get(shape);
            // SAFETY: only maps of ordinary objects are noted, and just the map is read here.
            let class = unsafe { Object::new(Item::NOTHING, map) };
            if map == Item::NOTHING || class.is_deprecated() || class.descriptors().len() != count {
                return false;
            }
            while index < count {
                let ([_, details, kind], value) = (class.descriptors()[index], self.last(count + above)[index]);
                let representation = details.integer_bits() >> REPRESENTATION_SHIFT & REPRESENTATION_MASK;
                let fits = match value.class() {
                    _ if representation == TAGGED => true,
                    None if representation == DOUBLE => {
                        let number = self.number(f64::from(value.integer_bits() as i32));
                        // SAFETY: this is the slot that was just read.
                        unsafe { self.end.sub(count + above - index).write(number) };
                        continue 'again;
                    }
                    None => representation == SMALL_INTEGER,
                    Some((map, _)) if representation == HEAP_OBJECT => kind.0 == ANY_CLASS || kind.0 == map.0 | WEAK,
                    // Such a field changes its number in place. Each on the stack was made for one use.
                    Some((map, _)) => representation == DOUBLE && map == self.sample(Sample::NumberMap),
                };
                if !fits {
                    return false;
                }
                index += 1;
            }
            return true;
        }
    }

    /// Replaces the last `count` values with an object of `shape`, unless they do not fit the class noted for it.
    #[inline(always)]
    pub fn make_record(&mut self, shape: usize, count: usize) -> bool {
        if count == 0 {
            self.push_empty_object(|stack| stack.sample(Sample::ObjectMap));
            return true;
        }
        if !self.fit_class(shape, count, 0) {
            return false;
        }
        // SAFETY: the class has just these fields, in the object and in order. A collection changes none of that.
        unsafe {
            let mut object = self.object(HEADER_WORDS + count, |stack| stack.classes.get(shape));
            copy_words(object.slice(HEADER_WORDS, count), self.last(count));
            self.replace_last(count, object.item());
        }
        true
    }

    /// `map` gives the class of an ordinary object with no properties.
    #[inline(always)]
    pub(super) fn push_empty_object(&mut self, map: impl Fn(&Stack) -> Item<'static>) {
        // SAFETY: every word is written.
        unsafe {
            let words = Object::new(Item::NOTHING, map(self.stack)).words();
            let mut object = self.object(words, map);
            object.slice(HEADER_WORDS, words - HEADER_WORDS).fill(self.sample(Sample::Undefined));
            self.push(object.item());
        }
    }
}
