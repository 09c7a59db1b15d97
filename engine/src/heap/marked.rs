//! Makes values that are frozen from the start, and whose first two properties are private *marks*.
//! Freezing and marking through V8's API takes ten times as long, so that is done once, to a sample.

use super::Item;
use super::objects::{Field, Object};
use super::stack::{Sample, Stack};
use super::young::Fresh;
use crate::layout::*;

unsafe extern "C" {
    #[link_name = symbol!(make_immutable)]
    fn make_immutable(buffer: usize, isolate: v8::UnsafeRawIsolatePtr);
}

pub const MARKS: usize = 2;

// Spares most agents the question, which every native that writes bytes asks.
thread_local!(static HAS_IMMUTABLE: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });

impl Stack {
    /// As [`Self::note_class`], for an object whose fields begin with the marks, and may all hold any value.
    /// Takes it off, and says whether its class will do.
    pub fn note_marked_class(&mut self, shape: usize) -> bool {
        let item = self.top(1)[0];
        self.truncate(self.len() - 1);
        let Some((map, OBJECT_TYPE)) = item.class() else { return false };
        // SAFETY: it is an ordinary object.
        let object = unsafe { Object::new(item, map) };
        let in_order = (0..object.words() - HEADER_WORDS).map(|index| Some(Field::FIRST.ahead(index)));
        let fits = object.untyped_fields().eq(in_order);
        self.classes.set(shape, if fits { map } else { Item::NOTHING });
        fits
    }

    /// Notes an array of any values, or a date, whose only fields are the marks, which may hold any value.
    pub fn note_marked_sample(&mut self, shape: usize, sample: v8::Local<v8::Value>) -> Option<()> {
        let item = (sample.is_array() || sample.is_date()).then(|| Item::in_handle(&*sample))?;
        // SAFETY: both have ordinary storage.
        let object = unsafe { Object::new(item, item.class()?.0) };
        let in_order = (0..MARKS).map(|index| Field::FIRST_OUTSIDE.ahead(index));
        object.untyped_fields().flatten().eq(in_order).then(|| self.classes.set(shape, item))
    }

    /// Takes the marks off the top. The new array or date below gets them, and the class of the sample for `shape`.
    #[inline]
    pub fn mark_like_sample(&mut self, shape: usize) {
        let kind = |item: Item| item.class().map(|(_, kind)| kind);
        assert!(kind(self.top(MARKS + 1)[0]) == kind(self.classes.get(shape)));
        // SAFETY: the sample's properties are a `PropertyArray`, which has no hash since no script has the sample.
        // Nothing has seen the new object, so nothing relies on its class.
        unsafe {
            let store_of_sample = |stack: &Self| stack.classes.get(shape).read::<Item>(PROPERTIES);
            let length = store_of_sample(self).read::<Item>(WORD).integer_bits() as usize;
            let mut store = self.maker().items(length, Sample::ItemsMap);
            store.put(0, store_of_sample(self).read::<[Item; 2]>(0));
            let slots = store.slice(2, length);
            slots.fill(self.sample(Sample::Undefined));
            slots[..MARKS].copy_from_slice(self.top(MARKS));
            let object = Fresh::reopen(self.top(MARKS + 1)[0]);
            object.put(0, [self.classes.get(shape).read::<Item>(0), store.item()]);
            object.record_writes(&self.values, 2);
        }
        self.truncate(self.len() - MARKS);
    }
}

/// No script can write to it from now on, nor detach it.
pub fn make_buffer_immutable(isolate: &mut v8::Isolate, buffer: v8::Local<v8::ArrayBuffer>) {
    HAS_IMMUTABLE.set(true);
    // SAFETY: the signature is V8's.
    unsafe { make_immutable(Item::in_handle(&*buffer).0 - OBJECT_TAG, isolate.as_raw_isolate_ptr()) }
}

/// Whether it is an immutable buffer, or a view of one.
#[inline]
pub fn is_immutable(value: v8::Local<v8::Value>) -> bool {
    if !HAS_IMMUTABLE.get() {
        return false;
    }
    let item = Item::in_handle(&*value);
    // SAFETY: a view has its buffer there.
    let buffer = if value.is_array_buffer_view() { unsafe { item.read(VIEW_BUFFER) } } else { item };
    buffer.as_api::<v8::Value>().is_array_buffer() && buffer.as_api::<v8::ArrayBuffer>().is_immutable()
}
