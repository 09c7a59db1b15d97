//! The errors for which V8 would abort the process.

use nix::libc;
use std::sync::OnceLock;

static HANDLER: OnceLock<fn(&str) -> !> = OnceLock::new();

/// `handler` gets the reason, on the thread that failed. Only a binary that links the overrides calls it.
pub fn set_fatal_handler(handler: fn(&str) -> !) {
    HANDLER.get_or_init(|| handler);
}

fn fail(reason: &str) -> ! {
    if let Some(handler) = HANDLER.get() {
        handler(reason)
    }
    eprintln!("V8 cannot go on: {reason}");
    std::process::abort()
}

/// V8 would abort the process here. `location` names what it was doing.
// SAFETY: the signature begins that of `void v8::internal::V8::FatalProcessOutOfMemory(Isolate*, const char*, ...)`.
#[unsafe(export_name = concat!("__wrap_", symbol!(out_of_memory)))]
unsafe extern "C" fn out_of_memory(_isolate: *mut libc::c_void, location: *const libc::c_char) -> ! {
    // SAFETY: V8 gives a string literal, or null.
    let location = (!location.is_null()).then(|| unsafe { std::ffi::CStr::from_ptr(location) }.to_string_lossy());
    fail(location.as_deref().unwrap_or("out of memory"))
}

/// Without V8's flags for fuzzing, a script reaches this only by asking a built-in for an object past V8's largest.
// SAFETY: `void v8::base::FatalNoSecurityImpact(const char*, ...)` never returns, and its arguments are not read.
#[unsafe(export_name = concat!("__wrap_", symbol!(invalid_size)))]
extern "C" fn invalid_size() -> ! {
    fail("an array or string would be longer than V8 allows")
}
