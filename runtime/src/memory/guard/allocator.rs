//! V8's allocator for buffers of fixed length. It also finds out which of them are shared.
//!
//! V8 does not say what a block is for. But it reports each new `SharedArrayBuffer` to the use counter, straight after
//! allocating for it, so the latest allocation is remembered.

use super::{BUDGET, pages, shared, young};
use crate::memory::external::{ExternalMemory, Kind};
use crate::memory::{heap_limit, malloc};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};

#[derive(Clone, Copy)]
pub(super) enum Allocation {
    /// `external` is V8's own count at the time. A buffer that is not shared raises it.
    Block {
        bytes: usize,
        external: usize,
    },
    Reservation {
        start: usize,
    },
}

/// One isolate's. Its buffers may be freed on any thread, even after it has gone.
#[derive(Default)]
struct Blocks {
    /// The address of the latest [`Allocation::Block`], until that is freed or found to be shared.
    latest: AtomicUsize,
    has_shared: AtomicBool,
    shared: Mutex<FxHashMap<usize, ExternalMemory>>,
}

thread_local! {
    pub(super) static LATEST: Cell<Option<Allocation>> = const { Cell::new(None) };
    static BLOCKS: RefCell<Arc<Blocks>> = RefCell::default();
}

impl Blocks {
    #[inline]
    fn allocate(&self, bytes: usize, allocate: impl FnOnce() -> *mut c_void) -> *mut c_void {
        let block = if BUDGET.with(|budget| budget.spend(bytes, true)) { allocate() } else { std::ptr::null_mut() };
        LATEST.set(None);
        if block.is_null() {
            heap_limit::note_refusal(true);
        } else if bytes >= shared::SMALLEST_COUNTED
            && let Some(mut isolate) = BUDGET.with(super::Budget::isolate)
        {
            self.latest.store(block.addr(), Relaxed);
            LATEST.set(Some(Allocation::Block { bytes, external: young::external_bytes(&mut isolate) }));
        }
        block
    }

    fn forget(&self, address: usize) {
        let was_latest =
            self.latest.load(SeqCst) == address && self.latest.compare_exchange(address, 0, SeqCst, SeqCst).is_ok();
        if !was_latest && self.has_shared.load(SeqCst) {
            self.shared.lock().remove(&address);
        }
    }

    fn count_latest_as_shared(&self, bytes: usize) {
        self.has_shared.store(true, SeqCst);
        let mut shared = self.shared.lock();
        if let address @ 1.. = self.latest.swap(0, SeqCst) {
            shared.insert(address, ExternalMemory::of_kind(Kind::Shared, bytes));
        }
    }
}

/// For the isolate that this thread is about to create.
pub fn buffer_allocator() -> v8::UniqueRef<v8::Allocator> {
    extern "C" fn allocate(blocks: &Blocks, bytes: usize) -> *mut c_void {
        blocks.allocate(bytes, || malloc::prefer_huge_pages_past_front(malloc::allocate_zeroed_block(bytes), bytes))
    }
    extern "C" fn allocate_uninitialized(blocks: &Blocks, bytes: usize) -> *mut c_void {
        blocks.allocate(bytes, || malloc::prefer_huge_pages(malloc::allocate_block(bytes), bytes))
    }
    unsafe extern "C" fn free(blocks: &Blocks, memory: *mut c_void, bytes: usize) {
        if bytes >= shared::SMALLEST_COUNTED {
            blocks.forget(memory.addr());
        }
        // SAFETY: V8 frees only what the functions above returned.
        unsafe { malloc::free_block(memory) }
    }
    unsafe extern "C" fn release(blocks: *const Blocks) {
        // SAFETY: this is the reference that was given away below, and V8 releases it once.
        drop(unsafe { Arc::from_raw(blocks) });
    }
    static FUNCTIONS: v8::RustAllocatorVtable<Blocks> =
        v8::RustAllocatorVtable { allocate, allocate_uninitialized, free, drop: release, max_allocation_size: None };
    // SAFETY: the state lives until `release`, which comes after the last buffer has been freed.
    unsafe { v8::new_rust_allocator(Arc::into_raw(BLOCKS.with_borrow(Arc::clone)), &FUNCTIONS) }
}

/// Call when a buffer leaves or joins the isolate without an allocation, so that the latest is not taken for a shared one.
#[inline]
pub fn forget_latest_allocation() {
    LATEST.set(None);
}

/// V8's use counter. It may collect garbage.
///
/// The crate gives the first argument the wrong type: V8 passes its own isolate, not a reference to the crate's handle.
pub(super) extern "C" fn on_feature_used(_: &mut v8::Isolate, feature: v8::UseCounterFeature) {
    if feature != v8::UseCounterFeature::kSharedArrayBufferConstructed {
        return;
    }
    let Some(isolate) = &mut BUDGET.with(super::Budget::isolate) else { return };
    match LATEST.take() {
        Some(Allocation::Block { bytes, external }) if young::external_bytes(isolate) <= external => {
            BLOCKS.with_borrow(|blocks| blocks.count_latest_as_shared(bytes));
            shared::note_made(isolate, bytes);
        }
        Some(Allocation::Reservation { start }) => shared::note_made(isolate, pages::count_as_shared(start)),
        _ => {}
    }
}
