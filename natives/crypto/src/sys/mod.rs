//! The calls into OpenSSL that the `openssl` crate lacks, behind safe functions.
//!
//! A reference to one of the crate's `...Ref` types is the C pointer itself. So a function that takes only such
//! references and numbers, and keeps none of them, is declared `safe`.
#![allow(unsafe_code, reason = "calls OpenSSL")]
#![allow(improper_ctypes, reason = "the crate's opaque types are only ever behind pointers")]

pub mod pkey;
pub mod symmetric;
pub mod x509;

use openssl::error::ErrorStack;
use std::ffi::{CStr, CString, c_char, c_int, c_long, c_ulong, c_void};
use std::marker::PhantomData;
use std::ptr::{NonNull, null};

pub type Outcome<T> = Result<T, ErrorStack>;

unsafe extern "C" {
    fn OPENSSL_init_crypto(options: u64, settings: *const c_void) -> c_int;
    safe fn ERR_peek_error() -> c_ulong;
    safe fn ERR_clear_error();
    safe fn BIO_s_mem() -> *const c_void;
    fn BIO_new(method: *const c_void) -> *mut c_void;
    fn BIO_new_mem_buf(bytes: *const u8, length: c_int) -> *mut c_void;
    fn BIO_ctrl(bio: *mut c_void, command: c_int, number: c_long, pointer: *mut c_void) -> c_long;
    fn BIO_free(bio: *mut c_void) -> c_int;
}

pub fn start() {
    const NO_LOAD_CONFIG: u64 = 0x80;
    // Other threads may still be using the library when one calls `exit`.
    const NO_ATEXIT: u64 = 0x8_0000;
    // SAFETY: the settings are optional.
    unsafe { OPENSSL_init_crypto(NO_LOAD_CONFIG | NO_ATEXIT, null()) };
    openssl::init();
}

pub fn clear_errors() {
    if ERR_peek_error() != 0 {
        ERR_clear_error();
    }
}

fn check(status: c_int) -> Outcome<()> {
    if status > 0 { Ok(()) } else { Err(ErrorStack::get()) }
}

fn non_null<T>(pointer: *mut T) -> Outcome<*mut T> {
    NonNull::new(pointer).map(NonNull::as_ptr).ok_or_else(ErrorStack::get)
}

/// A name with a NUL in it becomes the empty name, which nothing has.
fn c_name(name: &str) -> CString {
    CString::new(name).unwrap_or_default()
}

/// # Safety
/// `text` is null or a C string.
unsafe fn copy_text(text: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// # Safety
/// `start` has `length` bytes, unless that is not positive.
unsafe fn copy_bytes(start: *const u8, length: c_long) -> Vec<u8> {
    // SAFETY: the caller's promise.
    if length > 0 { unsafe { std::slice::from_raw_parts(start, length as usize) }.to_vec() } else { Vec::new() }
}

/// A stream in memory.
struct Bio<'a>(*mut c_void, PhantomData<&'a [u8]>);

impl<'a> Bio<'a> {
    fn reading(bytes: &'a [u8]) -> Outcome<Self> {
        let length = bytes.len().try_into().unwrap_or(c_int::MAX);
        // SAFETY: the stream cannot outlive the bytes, and only reads them.
        Ok(Self(non_null(unsafe { BIO_new_mem_buf(bytes.as_ptr(), length) })?, PhantomData))
    }

    /// What `write` puts in a new stream.
    fn collect(write: impl FnOnce(*mut c_void) -> c_int) -> Outcome<Vec<u8>> {
        const GET_CONTENTS: c_int = 3;
        // SAFETY: the method is static.
        let bio = Self(non_null(unsafe { BIO_new(BIO_s_mem()) })?, PhantomData);
        check(write(bio.0))?;
        let mut start = null::<u8>();
        // SAFETY: the command stores where the stream's bytes are, and returns their number.
        unsafe {
            let length = BIO_ctrl(bio.0, GET_CONTENTS, 0, (&raw mut start).cast());
            Ok(copy_bytes(start, length))
        }
    }
}

impl Drop for Bio<'_> {
    fn drop(&mut self) {
        // SAFETY: this is its only owner.
        unsafe { BIO_free(self.0) };
    }
}
