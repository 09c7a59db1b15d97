//! Ends an agent that has passed its heap limit.
//!
//! V8 asks for a higher limit whenever it is refused memory, even for a buffer or a WebAssembly memory, which is only
//! a `RangeError` for the script. So it gets some grace, and the heap is judged at the script's next step.
//! A built-in that spends the grace before it comes to such a step is left to [`crate::abandon`].
#![allow(unsafe_code, reason = "implements V8's heap-limit and interrupt callbacks")]

use super::abandon;
use crate::Agent;
use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, ThreadId};

const GRACE: usize = 256 << 20;
/// For a caller that must not fail. One of V8's own threads cannot be abandoned, and disposing of an isolate can
/// collect once more, and find all that its last agent made.
const AMPLE_GRACE: usize = 64 << 30;

thread_local! {
    /// This thread's latest buffer was refused, and V8 may be collecting garbage in order to try again.
    static IS_REFUSING: Cell<bool> = const { Cell::new(false) };
}

/// Says whether this thread's latest buffer was refused. Returns what was said before.
pub(crate) fn note_refusal(is_refused: bool) -> bool {
    IS_REFUSING.replace(is_refused)
}

/// What V8's callbacks share. Its compiler threads allocate too, so any thread may meet the limit.
pub struct HeapLimit {
    isolate: v8::IsolateHandle,
    thread: ThreadId,
    /// The limit that the isolate began with, while it has a higher one that awaits judgement. Otherwise 0.
    passed: AtomicUsize,
    has_ample_grace: AtomicBool,
}

impl HeapLimit {
    /// The result must outlive the isolate.
    pub fn enforce(isolate: &mut v8::Isolate) -> Box<Self> {
        // The `heddle` binary steps in earlier, before V8 prints anything. This serves a program that embeds the runtime.
        extern "C" fn out_of_memory(_location: *const c_char, _: &v8::OomDetails) {
            crate::abandon("out of memory")
        }
        isolate.set_oom_error_handler(out_of_memory);
        let this = Box::new(Self {
            isolate: isolate.thread_safe_handle(),
            thread: thread::current().id(),
            passed: 0.into(),
            has_ample_grace: false.into(),
        });
        isolate.add_near_heap_limit_callback(near_limit, this.as_data());
        // This lowers nothing. It gives V8's list of callbacks its full size, while no other thread can be reading it.
        this.lower(isolate, 0);
        isolate.add_gc_epilogue_callback(collected, this.as_data(), v8::GCType::kGCTypeAll);
        this
    }

    /// Whether the limit has been met, and not yet judged. Such an isolate must not get another agent.
    pub fn is_raised(&self) -> bool {
        self.passed.load(SeqCst) != 0
    }

    fn as_data(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    /// V8 lowers a limit only as it removes a callback, and leaves a quarter more than the heap holds.
    /// A second callback comes and goes for that, so that no other thread finds the list empty.
    fn lower(&self, isolate: &mut v8::Isolate, limit: usize) {
        extern "C" fn second(data: *mut c_void, limit: usize, initial: usize) -> usize {
            // V8 aborts if two callbacks have one address, so the compiler must not merge this with the first.
            std::hint::black_box(near_limit(data, limit, initial))
        }
        isolate.add_near_heap_limit_callback(second, self.as_data());
        isolate.remove_near_heap_limit_callback(second, limit);
    }
}

extern "C" fn near_limit(data: *mut c_void, limit: usize, initial: usize) -> usize {
    // SAFETY: the state outlives the isolate.
    let this = unsafe { &*data.cast::<HeapLimit>() };
    let is_first = this.passed.swap(initial, SeqCst) == 0;
    if is_first {
        this.isolate.request_interrupt(judge, data);
    }
    if thread::current().id() != this.thread || !abandon::is_running() {
        this.has_ample_grace.store(true, SeqCst);
        return limit + AMPLE_GRACE;
    }
    if is_first { limit + GRACE } else { limit }
}

/// Cuts ample grace down to the usual, so that a built-in which never comes to a step is still stopped.
extern "C" fn collected(isolate: v8::UnsafeRawIsolatePtr, _: v8::GCType, _: v8::GCCallbackFlags, data: *mut c_void) {
    // SAFETY: the state outlives the isolate, and V8 calls this on the isolate's own thread.
    let (this, isolate) = unsafe { (&*data.cast::<HeapLimit>(), &mut v8::Isolate::from_raw_isolate_ptr(isolate)) };
    if abandon::is_running() && this.is_raised() && this.has_ample_grace.swap(false, SeqCst) {
        this.lower(isolate, this.passed.load(SeqCst) + GRACE);
    }
}

unsafe extern "C" fn judge(isolate: v8::UnsafeRawIsolatePtr, data: *mut c_void) {
    // SAFETY: as in `collected`.
    let (this, isolate) = unsafe { (&*data.cast::<HeapLimit>(), &mut v8::Isolate::from_raw_isolate_ptr(isolate)) };
    let limit = this.passed.load(SeqCst);
    // V8 has just collected all that it can. A heap that is over its limit in pages may have less in objects.
    let allowed = if note_refusal(false) { limit } else { limit / 2 };
    match Agent::try_current() {
        Some(agent) if isolate.get_heap_statistics().used_heap_size() >= allowed => {
            agent.remote.end_for_lack_of_memory();
        }
        _ => {
            this.lower(isolate, limit);
            this.passed.store(0, SeqCst);
            // Another thread may have raised the limit meanwhile, and asked for no judgement.
            if this.has_ample_grace.swap(false, SeqCst) {
                this.lower(isolate, limit);
            }
        }
    }
}
