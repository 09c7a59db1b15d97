//! The errors for which V8 would abort the process.

use nix::libc;
use std::sync::OnceLock;

/// Why V8 cannot go on, in its own words.
#[derive(Debug)]
pub enum FatalError<'a> {
    OutOfMemory(&'a str),
    Other(&'a str),
}

static HANDLER: OnceLock<fn(FatalError) -> !> = OnceLock::new();

/// `handler` gets the reason, on the thread that failed. Only a binary that links the overrides calls it.
pub fn set_fatal_handler(handler: fn(FatalError) -> !) {
    HANDLER.get_or_init(|| handler);
}

fn fail(reason: FatalError) -> ! {
    if let Some(handler) = HANDLER.get() {
        handler(reason)
    }
    eprintln!("V8 cannot go on: {reason:?}");
    std::process::abort()
}

/// V8 would abort the process here. `location` names what it was doing.
// SAFETY: the signature begins that of `void v8::internal::V8::FatalProcessOutOfMemory(Isolate*, const char*, ...)`.
#[unsafe(export_name = concat!("__wrap_", symbol!(out_of_memory)))]
unsafe extern "C" fn out_of_memory(_isolate: *mut libc::c_void, location: *const libc::c_char) -> ! {
    // SAFETY: V8 gives a string literal, or null.
    let location = (!location.is_null()).then(|| unsafe { std::ffi::CStr::from_ptr(location) }.to_string_lossy());
    fail(FatalError::OutOfMemory(location.as_deref().unwrap_or("out of memory")))
}

/// A script reaches this by asking a built-in for an object past V8's largest, and a user by giving flags that conflict.
// SAFETY: the function is `void v8::base::FatalNoSecurityImpact(const char*, ...)`. Its callers pass at most five
// further arguments, each an integer or a pointer, and those travel in the same registers as these.
#[unsafe(export_name = concat!("__wrap_", symbol!(fatal_message)))]
unsafe extern "C" fn fatal_message(format: *const libc::c_char, a: usize, b: usize, c: usize, d: usize, e: usize) -> ! {
    let mut buffer = [0u8; 1024];
    // SAFETY: the format is V8's, and reads only the arguments that it came with.
    unsafe { libc::snprintf(buffer.as_mut_ptr().cast(), buffer.len(), format, a, b, c, d, e) };
    let message = std::ffi::CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy();
    if message.contains("invalid size") || message.contains("Array size") {
        fail(FatalError::OutOfMemory("an array or string would be longer than V8 allows"))
    }
    fail(FatalError::Other(&message))
}
