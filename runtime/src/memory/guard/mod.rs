//! Makes an agent that passes a memory limit fail alone, where V8 would abort the process.
#![allow(unsafe_code, reason = "implements V8's allocator and callbacks")]

mod allocator;
pub(crate) mod pages;
mod shared;
mod total;
mod young;

pub use allocator::{buffer_allocator, forget_latest_allocation};
pub use shared::admit_shared_buffer;
pub(crate) use shared::note_text;

use super::external::{self, Kind};
use super::{heap_limit, malloc};
use crate::bind::{Error, Result};
use crate::{Agent, Limits};
use std::cell::Cell;
use std::ffi::c_void;

/// Buffers cause few collections, so the process's total is also checked after this many bytes of them.
const CHECK_INTERVAL: usize = 2 << 20;

/// The limit on buffers is on those that the isolate holds now, however it came by them. V8 keeps that count,
/// but is slow to tell it, so it is asked only when `allowance` has been spent. To it is added the [`external`] memory
/// that the agent has made.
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
    #[inline]
    fn isolate(&self) -> Option<v8::Isolate> {
        // SAFETY: `release_guard` clears the pointer before the isolate is dropped, and this is its thread.
        self.isolate.get().map(|isolate| unsafe { v8::Isolate::from_raw_isolate_ptr(isolate) })
    }

    /// Programs ask for far larger WebAssembly memories than they touch, so the default limit leaves those out.
    fn covers_pages(&self) -> bool {
        self.limit.get() != Limits::default().array_buffers
    }

    /// `is_new` is false for memory that exists already. May collect garbage.
    #[inline]
    fn spend(&self, bytes: usize, is_new: bool) -> bool {
        let Some(isolate) = &mut self.isolate() else { return true };
        young::make_room(isolate, bytes);
        if bytes > self.allowance.get() {
            self.find_room(isolate, bytes, is_new);
        }
        self.allowance.get().checked_sub(bytes).map(|left| self.allowance.set(left)).is_some()
    }

    /// As [`Self::spend`], for a caller that will not collect garbage and try again by itself.
    fn spend_or_collect(&self, isolate: &mut v8::Isolate, bytes: usize, is_new: bool) -> bool {
        self.spend(bytes, is_new) || {
            isolate.low_memory_notification();
            let has_room = self.spend(bytes, is_new);
            heap_limit::note_refusal(false);
            has_room
        }
    }

    fn find_room(&self, isolate: &mut v8::Isolate, bytes: usize, is_new: bool) {
        self.renew(isolate, bytes, is_new);
        let is_refused = bytes > self.allowance.get();
        let is_retry = heap_limit::note_refusal(is_refused);
        if is_refused && !is_retry && external::made(&[Kind::Shared, Kind::Mapped]) > 0 {
            shared::collect_in_receivers();
        }
    }

    fn renew(&self, isolate: &mut v8::Isolate, bytes: usize, is_new: bool) {
        let (wanted, external) = (bytes.saturating_add(CHECK_INTERVAL), young::external_bytes(isolate));
        let made =
            if self.covers_pages() { external::made_in_all() } else { external::made(&[Kind::Native, Kind::Shared]) };
        let is_far_from_limit = (external + made).saturating_add(wanted) <= self.limit.get();
        let held = made + if is_far_from_limit { external } else { isolate.get_heap_statistics().external_memory() };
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
    BUDGET.with(|budget| budget.spend_or_collect(isolate, bytes, false)).then_some(()).ok_or_else(too_many_buffers)
}

/// Call before a native value takes `bytes`. Earlier ones have grown by `growth` without asking. May collect garbage.
pub(super) fn admit_native(isolate: &mut v8::Isolate, bytes: usize, growth: usize) -> Result<()> {
    let has_room = BUDGET.with(|budget| {
        budget.allowance.set(budget.allowance.get().saturating_sub(growth));
        // A value that starts empty is refused too, once nothing is left.
        budget.spend_or_collect(isolate, bytes.max(1), false)
    });
    has_room.then_some(()).ok_or_else(|| Error::range("Not enough memory: the agent has reached maxArrayBufferSizeMb"))
}

/// Whether a resizable buffer or a WebAssembly memory may grow. V8 does that only where garbage may be collected.
fn admit_pages(bytes: usize) -> bool {
    BUDGET.with(|budget| {
        let isolate = budget.isolate().filter(|_| budget.covers_pages());
        isolate.is_none_or(|mut isolate| budget.spend_or_collect(&mut isolate, bytes, true))
    })
}

extern "C" fn interrupted(isolate: v8::UnsafeRawIsolatePtr, _: *mut c_void) {
    // SAFETY: V8 calls this on the isolate's own thread, and no script runs in it.
    total::check_as_asked(&mut unsafe { v8::Isolate::from_raw_isolate_ptr(isolate) });
}

pub fn release_guard() {
    BUDGET.with(|budget| budget.isolate.set(None));
    drop(ThreadCaches);
}

/// What this thread keeps for its agent, which goes when that ends although the thread may wait for another.
#[derive(Default)]
struct ThreadCaches;

impl Drop for ThreadCaches {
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
        external::after_collection(isolate, kind != v8::GCType::kGCTypeScavenge);
        young::after_collection(isolate, kind == v8::GCType::kGCTypeScavenge);
        total::check(isolate);
    }
    extern "C" fn collecting(isolate: v8::UnsafeRawIsolatePtr, _: v8::GCType, _: v8::GCCallbackFlags, _: *mut c_void) {
        if let Some(agent) = Agent::try_current() {
            agent.state::<ThreadCaches>();
            malloc::start_keeping();
        }
        // SAFETY: V8 calls this on the isolate's own thread, before the collection begins.
        young::before_collection(&mut unsafe { v8::Isolate::from_raw_isolate_ptr(isolate) });
    }
    isolate.set_use_counter_callback(allocator::on_feature_used);
    let collections = v8::GCType::kGCTypeScavenge | v8::GCType::kGCTypeMarkSweepCompact;
    isolate.add_gc_prologue_callback(collecting, std::ptr::null_mut(), collections);
    isolate.add_gc_epilogue_callback(collected, std::ptr::null_mut(), collections);
    BUDGET.with(|budget| {
        // SAFETY: see `Budget::isolate`.
        budget.isolate.set(Some(unsafe { isolate.as_raw_isolate_ptr() }));
        budget.limit.set(buffer_limit);
        budget.allowance.set(buffer_limit.min(CHECK_INTERVAL));
    });
}
