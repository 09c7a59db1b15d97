//! Takes the current async context out of the isolate for the length of a collection.
//!
//! V8 visits that one root again for each archived stack. A scavenge must see each root once, or it copies the object
//! twice and leaves a forwarding address in the first copy.

use crate::isolate::address;
use crate::layout::ASYNC_CONTEXT;
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::NonNull;

thread_local!(static KEPT: Cell<Option<NonNull<v8::Data>>> = const { Cell::new(None) });

fn slot_of(isolate: &v8::Isolate) -> *mut usize {
    std::ptr::with_exposed_provenance_mut(address(isolate) + ASYNC_CONTEXT)
}

pub extern "C" fn take_out(isolate: v8::UnsafeRawIsolatePtr, _: v8::GCType, _: v8::GCCallbackFlags, _: *mut c_void) {
    // SAFETY: V8 calls this on the isolate's thread. A handle points at a word, and zero is a small integer.
    unsafe {
        let isolate = v8::Isolate::from_raw_isolate_ptr(isolate);
        let value = std::mem::transmute::<*mut usize, v8::Local<v8::Data>>(slot_of(&isolate));
        KEPT.set(Some(v8::Global::new(&isolate, value).into_raw()));
        slot_of(&isolate).write(0);
    }
}

pub extern "C" fn put_back(isolate: v8::UnsafeRawIsolatePtr, _: v8::GCType, _: v8::GCCallbackFlags, _: *mut c_void) {
    let Some(kept) = KEPT.take() else { return };
    // SAFETY: as above, and the handle is this isolate's.
    unsafe {
        let isolate = &mut v8::Isolate::from_raw_isolate_ptr(isolate);
        slot_of(isolate).write(kept.cast::<usize>().read());
        drop(v8::Global::from_raw(isolate, kept));
    }
}
