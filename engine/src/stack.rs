//! How deep scripts may go in this thread's stack.

use std::cell::Cell;

thread_local!(static LIMIT: Cell<usize> = const { Cell::new(0) });

pub(crate) fn limit() -> usize {
    LIMIT.get()
}

/// # Safety
/// The stack that scripts run on must go on for some way below `limit`.
pub(crate) unsafe fn set_limit(isolate: &v8::Isolate, limit: usize) {
    unsafe extern "C" {
        #[link_name = symbol!(set_stack_limit)]
        fn set_stack_limit(isolate: v8::UnsafeRawIsolatePtr, limit: usize);
    }
    LIMIT.set(limit);
    // SAFETY: the signature is that of `void v8::Isolate::SetStackLimit(uintptr_t)`, which the crate does not bind.
    unsafe { set_stack_limit(isolate.as_raw_isolate_ptr(), limit) };
}

/// Whether scripts may go that much deeper than the caller.
#[inline]
pub fn has_room(bytes: usize) -> bool {
    std::ptr::from_ref(&bytes).addr().saturating_sub(bytes) > LIMIT.get()
}

/// Has V8 throw a `RangeError` once scripts are `bytes` deeper in this thread's stack than the caller.
pub fn create_with_stack<T>(
    params: v8::CreateParams,
    bytes: usize,
    create: impl FnOnce(v8::CreateParams) -> (v8::OwnedIsolate, T),
) -> (v8::OwnedIsolate, T) {
    let limit = std::ptr::from_ref(&bytes).addr().saturating_sub(bytes);
    LIMIT.set(limit);
    // SAFETY: V8 only compares with this address. The thread was given more stack than `bytes`.
    let created = create(unsafe { params.set_stack_limit(std::ptr::without_provenance_mut(limit)) });
    // V8 keeps the size from the parameters, but its initialisation puts the limit back to the default.
    // SAFETY: as above.
    unsafe { set_limit(&created.0, limit) };
    created
}
