//! Gives each stack its own list of the arrays that it is joining, by which V8 finds cycles. V8 keeps that in the
//! context, and crashes unless joins end in the reverse order of their starts.

use crate::isolate::heap_of;
use crate::layout::*;
use std::ffi::c_void;

unsafe extern "C" {
    #[link_name = symbol!(write_barrier)]
    fn write_barrier(heap: *mut c_void, object: usize, start: usize, end: usize);
}

fn word<T>(handle: v8::Local<T>) -> usize {
    // SAFETY: a handle points at a word.
    unsafe { std::ptr::from_ref::<T>(&handle).cast::<usize>().read() }
}

fn slot_of(context: v8::Local<v8::Context>) -> *mut usize {
    std::ptr::with_exposed_provenance_mut(word(context) - OBJECT_TAG + JOIN_STACK)
}

/// Leaves the context without a list, as it is at first.
pub fn take<'s>(scope: &v8::PinScope<'s, '_>, context: v8::Local<v8::Context>) -> v8::Local<'s, v8::Data> {
    // SAFETY: the build has checked the offset. Nothing here allocates on the heap, and `undefined` needs no barrier.
    unsafe {
        let list = v8::Local::new(scope, std::mem::transmute::<*mut usize, v8::Local<v8::Data>>(slot_of(context)));
        slot_of(context).write(word(v8::undefined(scope)));
        list
    }
}

/// # Safety
/// `list` came from [`take`].
pub unsafe fn put(isolate: &v8::Isolate, context: v8::Local<v8::Context>, list: v8::Local<v8::Data>) {
    let slot = slot_of(context);
    // SAFETY: as in `take`, and the signature is V8's.
    unsafe {
        if slot.replace(word(list)) != word(list) {
            write_barrier(heap_of(isolate), word(context), slot.addr(), slot.addr() + WORD);
        }
    }
}
