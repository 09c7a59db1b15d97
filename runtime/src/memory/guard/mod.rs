//! Makes an agent that passes a memory limit fail alone, where V8 would abort the process.
#![allow(unsafe_code, reason = "implements V8's allocator")]

mod total;
mod young;

use crate::bind::{Error, Result};
use crate::{Agent, memory::malloc};
use std::cell::Cell;
use std::ffi::c_void;

/// Buffers cause few collections, so the process's total is also checked after this many bytes of them.
const CHECK_INTERVAL: usize = 2 << 20;

/// The limit on buffers is on those that the isolate holds now, however it came by them. V8 keeps that count,
/// but is slow to tell it, so it is asked only when `allowance` has been spent.
struct Budget {
    isolate: Cell<Option<v8::UnsafeRawIsolatePtr>>,
    limit: Cell<usize>,
    allowance: Cell<usize>,
    /// The least that the isolate has held since the process's total was checked.
    checked_at: Cell<usize>,
}

thread_local! {
    /// Of this thread's isolate. V8 allocates buffers on no other thread.
    static BUDGET: Budget = const {
        Budget { isolate: Cell::new(None), limit: Cell::new(0), allowance: Cell::new(0), checked_at: Cell::new(0) }
    };
}

impl Budget {
    /// `is_new` is false for memory that exists already. May collect garbage.
    #[inline]
    fn spend(&self, bytes: usize, is_new: bool) -> bool {
        let Some(isolate) = self.isolate.get() else { return true };
        // SAFETY: `release_guard` clears the pointer before the isolate is dropped, and this is its thread.
        let isolate = &mut unsafe { v8::Isolate::from_raw_isolate_ptr(isolate) };
        young::make_room(isolate, bytes);
        if bytes > self.allowance.get() {
            self.renew(isolate, bytes, is_new);
        }
        self.allowance.get().checked_sub(bytes).map(|left| self.allowance.set(left)).is_some()
    }

    fn renew(&self, isolate: &mut v8::Isolate, bytes: usize, is_new: bool) {
        let (wanted, external) = (bytes.saturating_add(CHECK_INTERVAL), young::external_bytes(isolate));
        let is_far_from_limit = external.saturating_add(wanted) <= self.limit.get();
        let held = if is_far_from_limit { external } else { isolate.get_heap_statistics().external_memory() };
        self.allowance.set(self.limit.get().saturating_sub(held).min(wanted));
        // Buffers that only pass through, from one agent to the next, add nothing to the process.
        let after = external.saturating_add(bytes);
        self.checked_at.set(self.checked_at.get().min(after));
        if is_new || after - self.checked_at.get() >= CHECK_INTERVAL {
            self.checked_at.set(after);
            Agent::try_current().inspect(|agent| agent.publish_heap(isolate));
            total::check(isolate);
        }
    }
}

pub fn too_many_buffers() -> Error {
    Error::range("Array buffer allocation failed: the agent has reached maxArrayBufferSizeMb")
}

/// Call before giving the isolate a buffer whose memory exists already. May collect garbage.
pub fn admit_buffer(isolate: &mut v8::Isolate, bytes: usize) -> Result<()> {
    if !BUDGET.with(|budget| budget.spend(bytes, false)) {
        isolate.low_memory_notification();
        if !BUDGET.with(|budget| budget.spend(bytes, false)) {
            return Err(too_many_buffers());
        }
    }
    Ok(())
}

pub fn buffer_allocator() -> v8::UniqueRef<v8::Allocator> {
    fn within_budget(bytes: usize, allocate: impl FnOnce() -> *mut c_void) -> *mut c_void {
        if BUDGET.with(|budget| budget.spend(bytes, true)) { allocate() } else { std::ptr::null_mut() }
    }
    extern "C" fn allocate(_: &(), bytes: usize) -> *mut c_void {
        within_budget(bytes, || malloc::allocate_zeroed_block(bytes))
    }
    extern "C" fn allocate_uninitialized(_: &(), bytes: usize) -> *mut c_void {
        within_budget(bytes, || malloc::prefer_huge_pages(malloc::allocate_block(bytes), bytes))
    }
    unsafe extern "C" fn free(_: &(), memory: *mut c_void, _: usize) {
        // SAFETY: V8 frees only what the functions above returned.
        unsafe { malloc::free_block(memory) }
    }
    extern "C" fn drop(_: *const ()) {}
    static FUNCTIONS: v8::RustAllocatorVtable<()> =
        v8::RustAllocatorVtable { allocate, allocate_uninitialized, free, drop, max_allocation_size: None };
    // SAFETY: the allocator has no state of its own.
    unsafe { v8::new_rust_allocator(&(), &FUNCTIONS) }
}

extern "C" fn interrupted(isolate: v8::UnsafeRawIsolatePtr, _: *mut c_void) {
    // SAFETY: V8 calls this on the isolate's own thread, and no script runs in it.
    total::check_as_asked(&mut unsafe { v8::Isolate::from_raw_isolate_ptr(isolate) });
}

pub fn release_guard() {
    BUDGET.with(|budget| budget.isolate.set(None));
    drop(Tenancy);
}

/// What this thread keeps for its agent, which goes when that ends although the thread may wait for another.
#[derive(Default)]
struct Tenancy;

impl Drop for Tenancy {
    fn drop(&mut self) {
        total::forget_thread();
        malloc::stop_keeping();
    }
}

pub fn guard(isolate: &mut v8::Isolate, buffer_limit: usize) {
    extern "C" fn collected(
        isolate: v8::UnsafeRawIsolatePtr,
        kind: v8::GCType,
        _: v8::GCCallbackFlags,
        _: *mut c_void,
    ) {
        // SAFETY: V8 calls this on the isolate's own thread, once the collection is over.
        let isolate = &mut unsafe { v8::Isolate::from_raw_isolate_ptr(isolate) };
        young::after_collection(isolate, kind == v8::GCType::kGCTypeScavenge);
        total::check(isolate);
    }
    extern "C" fn collecting(isolate: v8::UnsafeRawIsolatePtr, _: v8::GCType, _: v8::GCCallbackFlags, _: *mut c_void) {
        if let Some(agent) = Agent::try_current() {
            agent.state::<Tenancy>();
            malloc::start_keeping();
        }
        // SAFETY: V8 calls this on the isolate's own thread, before the collection begins.
        young::before_collection(&mut unsafe { v8::Isolate::from_raw_isolate_ptr(isolate) });
    }
    let collections = v8::GCType::kGCTypeScavenge | v8::GCType::kGCTypeMarkSweepCompact;
    isolate.add_gc_prologue_callback(collecting, std::ptr::null_mut(), collections);
    isolate.add_gc_epilogue_callback(collected, std::ptr::null_mut(), collections);
    BUDGET.with(|budget| {
        // SAFETY: see `Budget::spend`.
        budget.isolate.set(Some(unsafe { isolate.as_raw_isolate_ptr() }));
        budget.limit.set(buffer_limit);
        budget.allowance.set(buffer_limit.min(CHECK_INTERVAL));
    });
}
