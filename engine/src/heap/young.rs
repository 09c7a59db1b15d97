//! Room for new objects, taken from the young generation just as V8's compiled code takes it.
//!
//! The same rules hold. Any allocation may collect garbage, so no [`Item`] may be kept across one. A new object must be
//! whole before the next, and until then needs no write barrier.

use super::Item;
use super::roots::Roots;
use crate::layout::*;
use std::ffi::c_void;
use std::marker::PhantomData;

unsafe extern "C" {
    /// An isolate is its own factory. Zero stands for word alignment and generated code.
    #[link_name = symbol!(new_filler)]
    fn new_filler(isolate: v8::UnsafeRawIsolatePtr, bytes: i32, alignment: u8, space: u8, origin: i32) -> *const usize;
    #[link_name = symbol!(write_barrier)]
    fn write_barrier(heap: *mut c_void, object: usize, start: usize, end: usize);
}

pub(super) struct Young {
    pub isolate: v8::UnsafeRawIsolatePtr,
    area: *mut [usize; 2],
    /// How often V8 has been asked for more room.
    pub refills: u32,
}

/// An object whose words have yet to be written.
pub(super) struct Fresh(*mut usize);

impl Young {
    pub fn new(isolate: &v8::Isolate) -> Self {
        let area = std::ptr::with_exposed_provenance_mut(crate::isolate::address(isolate) + ALLOCATION_TOP);
        // SAFETY: the owner keeps the isolate alive.
        Self { isolate: unsafe { isolate.as_raw_isolate_ptr() }, area, refills: 0 }
    }

    /// Where the next object goes, until V8 runs.
    #[inline(always)]
    pub fn top(&self) -> usize {
        // SAFETY: only this thread uses the area.
        unsafe { (*self.area)[0] }
    }

    /// # Safety
    /// `top` must be the caller's copy of [`Self::top`]. A handle scope must be open, and the caller must make a valid
    /// object of that size before V8 runs again.
    #[inline(always)]
    pub unsafe fn allocate(&mut self, top: &mut usize, words: usize) -> Fresh {
        let (start, bytes) = (*top, words * WORD);
        // SAFETY: only this thread uses the area.
        let [own_top, limit] = unsafe { &mut *self.area };
        if start + bytes > *limit || bytes > LARGEST_REGULAR {
            let object = self.refill(bytes);
            *top = self.top();
            return object;
        }
        (*top, *own_top) = (start + bytes, start + bytes);
        Fresh(std::ptr::with_exposed_provenance_mut(start))
    }

    #[cold]
    #[inline(never)]
    fn refill(&mut self, bytes: usize) -> Fresh {
        self.refills += 1;
        // SAFETY: the signature is V8's. No object that existed in another heap has more bytes than an `int` counts.
        Fresh(std::ptr::with_exposed_provenance_mut(
            unsafe { *new_filler(self.isolate, bytes as i32, 0, YOUNG_GENERATION, 0) } - OBJECT_TAG,
        ))
    }
}

impl Fresh {
    /// # Safety
    /// `object` must be a heap object. After changing it, call [`Self::record_writes`].
    #[inline]
    pub unsafe fn reopen(object: Item) -> Self {
        Self(std::ptr::with_exposed_provenance_mut(object.0 - OBJECT_TAG))
    }

    /// A second object in the same allocation, after this one's `words`.
    #[inline(always)]
    pub fn following(&self, words: usize) -> Self {
        Self(self.0.wrapping_add(words))
    }

    /// # Safety
    /// `value` must fit in the object from `word` on.
    #[inline(always)]
    pub unsafe fn put<T>(&self, word: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.0.add(word).cast::<T>().write(value) }
    }

    /// # Safety
    /// As for [`Self::put`].
    #[inline(always)]
    pub unsafe fn slice<T>(&mut self, word: usize, count: usize) -> &mut [T] {
        // SAFETY: the caller's promise. All types used are integers, and the pages are mapped.
        unsafe { std::slice::from_raw_parts_mut(self.0.add(word).cast(), count) }
    }

    /// Tells the collector about an object that was [`Self::reopen`]ed.
    ///
    /// # Safety
    /// Its first `words` must all be tagged values.
    #[inline]
    pub unsafe fn record_writes(&self, roots: &Roots, words: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.record_range(roots, 0..words) }
    }

    /// # Safety
    /// Those `words` must all be tagged values.
    #[inline]
    pub unsafe fn record_range(&self, roots: &Roots, words: std::ops::Range<usize>) {
        let [start, end] = [words.start, words.end].map(|word| self.0.addr() + word * WORD);
        // SAFETY: the signature is V8's.
        unsafe { write_barrier(roots.allocator.0, self.0.addr() + OBJECT_TAG, start, end) }
    }

    #[inline(always)]
    pub fn item(&self) -> Item<'static> {
        Item(self.0.expose_provenance() + OBJECT_TAG, PhantomData)
    }
}
