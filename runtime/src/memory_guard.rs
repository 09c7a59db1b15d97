//! Makes an agent that passes a memory limit fail alone, where V8 would abort the process.
#![allow(unsafe_code, reason = "implements V8's allocator and heap-limit callbacks")]

use crate::Agent;
use nix::libc;
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Room for the script to reach a point where it can be stopped. One allocation can approach 1 GiB.
const GRACE: usize = 2 << 30;

thread_local! {
    static REFUSED_A_BUFFER: Cell<bool> = const { Cell::new(false) };
}

/// The bytes in one isolate's buffers. A transferred buffer counts here until it is freed, on any thread.
struct Budget {
    used: AtomicUsize,
    limit: usize,
}

impl Budget {
    fn spend(&self, bytes: usize, allocate: impl FnOnce() -> *mut c_void) -> *mut c_void {
        let fits = self.used.fetch_add(bytes, Relaxed).saturating_add(bytes) <= self.limit;
        let memory = if fits { allocate() } else { std::ptr::null_mut() };
        if memory.is_null() {
            self.used.fetch_sub(bytes, Relaxed);
        }
        REFUSED_A_BUFFER.set(memory.is_null());
        memory
    }
}

pub fn buffer_allocator(limit: usize) -> v8::UniqueRef<v8::Allocator> {
    extern "C" fn allocate(budget: &Budget, bytes: usize) -> *mut c_void {
        // SAFETY: `calloc` has no preconditions.
        budget.spend(bytes, || unsafe { libc::calloc(bytes.max(1), 1) })
    }
    extern "C" fn allocate_uninitialized(budget: &Budget, bytes: usize) -> *mut c_void {
        // SAFETY: `malloc` has no preconditions.
        budget.spend(bytes, || unsafe { libc::malloc(bytes.max(1)) })
    }
    unsafe extern "C" fn free(budget: &Budget, memory: *mut c_void, bytes: usize) {
        budget.used.fetch_sub(bytes, Relaxed);
        // SAFETY: V8 frees only what the functions above returned.
        unsafe { libc::free(memory) }
    }
    unsafe extern "C" fn drop(budget: *const Budget) {
        // SAFETY: the pointer came from `Arc::into_raw`, and V8 calls this once.
        unsafe { Arc::decrement_strong_count(budget) }
    }
    static FUNCTIONS: v8::RustAllocatorVtable<Budget> =
        v8::RustAllocatorVtable { allocate, allocate_uninitialized, free, drop, max_allocation_size: None };
    // SAFETY: the budget lives until `drop` above.
    unsafe { v8::new_rust_allocator(Arc::into_raw(Arc::new(Budget { used: AtomicUsize::new(0), limit })), &FUNCTIONS) }
}

pub fn guard_heap(isolate: &mut v8::Isolate) {
    extern "C" fn near_limit(_: *mut c_void, limit: usize, _initial: usize) -> usize {
        // V8 also asks after a buffer was refused. That one is a RangeError for the script.
        if REFUSED_A_BUFFER.replace(false) {
            return limit;
        }
        if let Some(agent) = Agent::try_current() {
            agent.remote.end_for_lack_of_memory();
        }
        limit + GRACE
    }
    isolate.add_near_heap_limit_callback(near_limit, std::ptr::null_mut());
}

/// Has V8 throw a `RangeError` once scripts are `bytes` deeper in this thread's stack than the caller.
pub fn limit_stack(params: v8::CreateParams, bytes: usize) -> v8::CreateParams {
    let here = std::ptr::from_ref(&bytes).addr();
    // SAFETY: V8 only compares with this address. The thread was given more stack than `bytes`.
    unsafe { params.set_stack_limit(std::ptr::without_provenance_mut(here.saturating_sub(bytes))) }
}
