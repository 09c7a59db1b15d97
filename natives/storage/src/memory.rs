//! Memory that several agents read without a copy. Scripts never get these buffers, so nothing changes them.
#![allow(unsafe_code, reason = "shows one allocation through several buffers")]

use heddle_runtime::bind::{Call, FromJs, Result, Scope, ToJs, Value};
use std::ffi::c_void;
use std::sync::atomic::AtomicI32;
use v8::{ArrayBuffer, BackingStore, SharedArrayBuffer, SharedRef};

/// The contents of an `ArrayBuffer`, which become a new `ArrayBuffer` in whichever agent reads them.
#[derive(Clone)]
pub struct Frozen(SharedRef<BackingStore>);

// SAFETY: the count of references is atomic, V8 may free a store on any thread, and the bytes are only read.
unsafe impl Send for Frozen {}

impl Frozen {
    pub fn size(&self) -> usize {
        self.0.byte_length()
    }
}

impl<'s> FromJs<'s> for Frozen {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        Ok(Self(v8::Local::<ArrayBuffer>::from_js(scope, value)?.get_backing_store()))
    }
}

impl ToJs for Frozen {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        Ok(ArrayBuffer::with_backing_store(scope, &self.0).into())
    }
}

unsafe extern "C" fn release_original(_: *mut c_void, _: usize, original: *mut c_void) {
    // SAFETY: `twin` made this pointer from such a box, and V8 calls a deleter once.
    drop(unsafe { Box::from_raw(original.cast::<SharedRef<BackingStore>>()) });
}

/// For an `ArrayBuffer`, a `SharedArrayBuffer` on the same memory, and the other way round.
pub fn twin(call: &mut Call) -> Result<()> {
    let original = match call.arg::<Value>(0)?.try_cast::<SharedArrayBuffer>() {
        Ok(shared) => shared.get_backing_store(),
        Err(_) => call.arg::<Frozen>(0)?.0,
    };
    let (was_shared, length) = (original.is_shared(), original.byte_length());
    // V8 calls no deleter for a null pointer, which an empty buffer may have.
    let start = original.data().map_or(std::ptr::dangling_mut::<u64>().cast(), |data| data.as_ptr());
    let adopt = if was_shared {
        ArrayBuffer::new_backing_store_from_ptr
    } else {
        SharedArrayBuffer::new_backing_store_from_ptr
    };
    // SAFETY: the new store holds the original, and so its memory, until the deleter runs.
    let store =
        unsafe { adopt(start, length, release_original, Box::into_raw(Box::new(original)).cast()) }.make_shared();
    if was_shared {
        call.reply(ArrayBuffer::with_backing_store(call.scope, &store))
    } else {
        call.reply(SharedArrayBuffer::with_backing_store(call.scope, &store))
    }
}

/// A buffer through which a script reads `counter` without calling into Rust.
pub fn view_of<'s>(scope: &mut Scope<'s, '_>, counter: &'static AtomicI32) -> v8::Local<'s, SharedArrayBuffer> {
    extern "C" fn keep(_: *mut c_void, _: usize, _: *mut c_void) {}
    // SAFETY: the counter is static and atomic, as the contents of a SharedArrayBuffer must be.
    let store = unsafe {
        SharedArrayBuffer::new_backing_store_from_ptr(
            counter.as_ptr().cast(),
            size_of::<i32>(),
            keep,
            std::ptr::null_mut(),
        )
    };
    SharedArrayBuffer::with_backing_store(scope, &store.make_shared())
}
