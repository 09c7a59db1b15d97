//! Ends an agent that has passed its heap limit.
//!
//! V8 asks for a higher limit whenever it is refused memory, even for a buffer or a WebAssembly memory, which is only
//! a `RangeError` for the script. So it gets some grace, and the heap is judged at the script's next step.
//! A built-in that spends the grace before it comes to such a step is left to [`crate::abandon`].
#![allow(unsafe_code, reason = "implements V8's heap-limit and interrupt callbacks")]

use crate::Agent;
use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::ptr::{null_mut, without_provenance_mut};

const GRACE: usize = 256 << 20;
/// Disposing of an isolate can collect once more, and find all that its last agent made.
const GRACE_AFTERWARDS: usize = 64 << 30;

thread_local! {
    static ISOLATE: Cell<Option<v8::IsolateHandle>> = const { Cell::new(None) };
}

pub fn enforce(isolate: &mut v8::Isolate) {
    // The `heddle` binary steps in earlier, before V8 prints anything. This serves a program that embeds the runtime.
    extern "C" fn out_of_memory(_location: *const c_char, _: &v8::OomDetails) {
        crate::abandon("out of memory")
    }
    isolate.set_oom_error_handler(out_of_memory);
    ISOLATE.set(Some(isolate.thread_safe_handle()));
    isolate.add_near_heap_limit_callback(near_limit, null_mut());
}

extern "C" fn near_limit(_: *mut c_void, limit: usize, _initial: usize) -> usize {
    // The handle is gone while the grace lasts.
    let asked = ISOLATE.take().map(|isolate| isolate.request_interrupt(judge, without_provenance_mut(limit)));
    match (crate::memory::abandon::is_running(), asked) {
        (false, _) => limit + GRACE_AFTERWARDS,
        (true, Some(_)) => limit + GRACE,
        (true, None) => limit,
    }
}

unsafe extern "C" fn judge(isolate: v8::UnsafeRawIsolatePtr, limit: *mut c_void) {
    // SAFETY: V8 calls this on the isolate's own thread.
    let (isolate, limit) = (&mut unsafe { v8::Isolate::from_raw_isolate_ptr(isolate) }, limit.addr());
    // V8 has just collected all that it can. A heap that is over its limit in pages may have less in objects.
    if isolate.get_heap_statistics().used_heap_size() < limit / 2 {
        isolate.remove_near_heap_limit_callback(near_limit, limit);
        enforce(isolate);
    } else if let Some(agent) = Agent::try_current() {
        agent.remote.end_for_lack_of_memory();
    }
}
