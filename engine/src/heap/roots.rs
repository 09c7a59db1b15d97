//! A list of values that the garbage collector keeps alive and up to date. Unlike handles, it is one slice.

use super::Item;
use std::ffi::c_void;
use std::marker::PhantomData;

const FIRST_SLOTS: usize = 16;
/// Every collection looks at every slot.
const KEPT_SLOTS: usize = 1 << 14;

/// `StrongRootAllocatorBase` (include/v8-internal.h), which is a pointer to the heap.
#[repr(C)]
pub(super) struct Allocator(pub *mut c_void);

unsafe extern "C" {
    #[link_name = symbol!(allocate_roots)]
    fn allocate(allocator: *const Allocator, slots: usize) -> Slot;
    #[link_name = symbol!(deallocate_roots)]
    fn deallocate(allocator: *const Allocator, start: Slot, slots: usize);
}

/// Must be dropped before its isolate. The collector looks at all slots, also those past the end.
pub struct Roots {
    pub(super) allocator: Allocator,
    start: Slot,
    end: Slot,
    /// From here on, or from the end if that is further, the slots hold [`Item::NOTHING`].
    used: Slot,
    limit: Slot,
}

type Slot = *mut Item<'static>;

impl Roots {
    #[inline]
    pub fn new(isolate: &v8::Isolate) -> Self {
        let allocator = Allocator(crate::isolate::heap_of(isolate));
        // SAFETY: the signature is V8's, and this is the isolate's thread.
        let start = unsafe { allocate(&allocator, FIRST_SLOTS) };
        Self { allocator, start, end: start, used: start, limit: start.wrapping_add(FIRST_SLOTS) }
    }

    #[inline(always)]
    fn index_of(&self, slot: Slot) -> usize {
        (slot.addr() - self.start.addr()) / size_of::<Item>()
    }

    /// Whoever holds the slice must not let V8 allocate.
    #[inline(always)]
    pub(super) fn items(&self) -> &[Item<'static>] {
        // SAFETY: these slots are ours.
        unsafe { std::slice::from_raw_parts(self.start, self.len()) }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.index_of(self.end)
    }

    #[inline(always)]
    pub fn push(&mut self, item: Item) {
        // SAFETY: the end is our own, and is then within our room.
        unsafe {
            let slot = self.make_room_at(self.end);
            slot.cast::<Item>().write(item);
            self.end = slot.add(1);
        }
    }

    /// A slot that has not been set holds [`Item::NOTHING`].
    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> Item<'static> {
        self.items().get(index).copied().unwrap_or(Item::NOTHING)
    }

    #[inline]
    pub(super) fn set(&mut self, index: usize, item: Item) {
        while self.len() <= index {
            self.push(Item::NOTHING);
        }
        // SAFETY: the slot is in use.
        unsafe { self.start.add(index).cast::<Item>().write(item) };
    }

    /// A handle whose slot is this list's own.
    #[inline]
    pub(super) fn local(&self, index: usize) -> v8::Local<'_, v8::Value> {
        assert!(index < self.len());
        // SAFETY: a `Local` is a pointer to a slot that the collector updates. The borrow keeps the slot in place.
        unsafe { std::mem::transmute(self.start.add(index)) }
    }

    /// What stays in the slots is kept alive until [`Self::clear`].
    #[inline]
    pub(super) fn truncate(&mut self, length: usize) {
        self.note_used(self.end);
        self.end = self.end.min(self.start.wrapping_add(length));
    }

    /// Closes the gap, and keeps nothing alive that was in it.
    pub(super) fn remove(&mut self, range: std::ops::Range<usize>) {
        // SAFETY: these slots are ours.
        let items = unsafe { std::slice::from_raw_parts_mut(self.start, self.len()) };
        let length = items.len() - range.len();
        items.copy_within(range.end.., range.start);
        items[length..].fill(Item::NOTHING);
        self.truncate(length);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.truncate(0);
        if self.index_of(self.limit) > KEPT_SLOTS {
            self.reallocate(FIRST_SLOTS);
        } else if self.used != self.start {
            // SAFETY: these slots are ours.
            unsafe { self.start.write_bytes(0, self.index_of(self.used)) };
            self.used = self.start;
        }
    }

    #[cold]
    #[inline(never)]
    fn reallocate(&mut self, capacity: usize) {
        // SAFETY: the new block has room for the slots in use. Neither call collects garbage.
        unsafe {
            let (start, length) = (allocate(&self.allocator, capacity), self.len());
            start.copy_from_nonoverlapping(self.start, length);
            deallocate(&self.allocator, self.start, self.index_of(self.limit));
            (self.start, self.end, self.used, self.limit) = (start, start.add(length), start, start.add(capacity));
        }
    }
}

/// For a caller that keeps its own copy of the end for a while.
impl Roots {
    #[inline(always)]
    pub(super) fn end(&self) -> Slot {
        self.end
    }

    /// # Safety
    /// `end` must be within this list's room.
    #[inline(always)]
    pub(super) unsafe fn set_end(&mut self, end: Slot) {
        self.end = end;
    }

    /// Returns `end`, which may have moved.
    ///
    /// # Safety
    /// As for [`Self::set_end`].
    #[inline(always)]
    pub(super) unsafe fn make_room_at(&mut self, end: Slot) -> Slot {
        if end != self.limit {
            return end;
        }
        self.end = end;
        self.reallocate(self.len() * 4);
        self.end
    }

    #[inline(always)]
    pub(super) fn has_before(&self, end: Slot, count: usize) -> bool {
        self.index_of(end) >= count
    }

    /// Call before moving `end` back.
    #[inline(always)]
    pub(super) fn note_used(&mut self, end: Slot) {
        if end > self.used {
            self.used = end;
        }
    }
}

impl Item<'_> {
    pub(super) const NOTHING: Self = Self(0, PhantomData);
}

impl Drop for Roots {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the block came from `allocate`, and the owner keeps the isolate alive.
        unsafe { deallocate(&self.allocator, self.start, self.index_of(self.limit)) }
    }
}
