//! What the transport needs of OpenSSL and the `openssl` crate does not wrap.
#![allow(unsafe_code, reason = "calls OpenSSL")]

use super::{Session, Stream};
use foreign_types::ForeignTypeRef;
use hyper::rt::ReadBufCursor;
use openssl::error::ErrorStack;
use openssl::ssl::{ShutdownState, SslContextBuilder, SslRef, SslSessionRef};
use openssl::stack::StackRef;
use openssl::x509::X509;
use openssl::x509::store::X509StoreRef;
use openssl_sys::{self as ffi, BIO, SSL_CTX, X509_STORE, X509_STORE_CTX};
use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::io;
use std::ptr::{dangling_mut, null_mut};

/// The slot that OpenSSL leaves to the application in each object.
const APP_DATA: c_int = 0;

type Verify = unsafe extern "C" fn(*mut X509_STORE_CTX, *mut c_void) -> c_int;

unsafe extern "C" {
    fn SSL_CTX_set_cert_verify_callback(context: *mut SSL_CTX, verify: Verify, argument: *mut c_void);
    fn SSL_CTX_set_default_read_buffer_len(context: *mut SSL_CTX, length: usize);
    fn X509_STORE_CTX_get0_store(check: *mut X509_STORE_CTX) -> *mut X509_STORE;
    fn X509_STORE_CTX_get0_untrusted(check: *mut X509_STORE_CTX) -> *mut ffi::stack_st_X509;
    fn X509_STORE_set_ex_data(store: *mut X509_STORE, slot: c_int, data: *mut c_void) -> c_int;
    fn X509_STORE_get_ex_data(store: *mut X509_STORE, slot: c_int) -> *mut c_void;
    fn PEM_read_bio(
        text: *mut BIO,
        label: *mut *mut c_char,
        headers: *mut *mut c_char,
        data: *mut *mut u8,
        length: *mut c_long,
    ) -> c_int;
    fn SSL_waiting_for_async(ssl: *mut ffi::SSL) -> c_int;
    safe fn ERR_set_mark() -> c_int;
    safe fn ERR_pop_to_mark() -> c_int;
}

/// Marks a store as one that is given the system's roots as chains need them.
pub fn draw_on_system_roots(store: &X509StoreRef) {
    // SAFETY: the store is live, and the pointer is only ever compared with null.
    unsafe { X509_STORE_set_ex_data(store.as_ptr(), APP_DATA, dangling_mut()) };
}

unsafe extern "C" fn verify(check: *mut X509_STORE_CTX, _: *mut c_void) -> c_int {
    // SAFETY: OpenSSL passes an initialised check, whose store and chain outlive this call. A store locks itself.
    unsafe {
        let (store, sent) = (X509_STORE_CTX_get0_store(check), X509_STORE_CTX_get0_untrusted(check));
        if !store.is_null() && !sent.is_null() && !X509_STORE_get_ex_data(store, APP_DATA).is_null() {
            let chain: Vec<_> = StackRef::<X509>::from_ptr(sent).iter().collect();
            for root in super::roots::candidates_for(&chain) {
                ffi::X509_STORE_add_cert(store, root.as_ptr());
            }
        }
        ffi::X509_verify_cert(check)
    }
}

pub fn configure(context: &mut SslContextBuilder, read_buffer_bytes: usize) {
    // SAFETY: the context is live, and not yet shared.
    unsafe {
        SSL_CTX_set_cert_verify_callback(context.as_ptr(), verify, null_mut());
        SSL_CTX_set_default_read_buffer_len(context.as_ptr(), read_buffer_bytes);
    }
}

pub fn read_into(session: &mut Session<Stream>, cursor: &mut ReadBufCursor) -> io::Result<()> {
    // SAFETY: OpenSSL only writes to the room, and has initialised as many bytes as it reports.
    unsafe {
        let count = session.read_uninit(cursor.as_mut())?;
        cursor.advance(count);
    }
    Ok(())
}

pub fn set_shutdown(ssl: &SslRef, state: ShutdownState) {
    // SAFETY: this only sets flags of a live connection.
    unsafe { ffi::SSL_set_shutdown(ssl.as_ptr(), state.bits()) }
}

/// A callback that has been paused holds a stack, which is only freed once it has returned.
pub fn leave_paused_callback(ssl: &SslRef) {
    // SAFETY: the connection is live, and so is what it reads and writes.
    unsafe {
        if SSL_waiting_for_async(ssl.as_ptr()) == 1 {
            ffi::SSL_do_handshake(ssl.as_ptr());
            ffi::ERR_clear_error();
        }
    }
}

pub fn offer_session(ssl: &mut SslRef, session: &SslSessionRef) -> Result<(), ErrorStack> {
    // SAFETY: the session is in no context's internal cache, which is what could tie it to another context.
    unsafe { ssl.set_session(session) }
}

/// The decoded blocks of a PEM text that have this label. Damaged ones are skipped.
pub fn pem_blocks(text: &[u8], wanted: &CStr) -> Vec<Vec<u8>> {
    let mut blocks = Vec::new();
    ERR_set_mark();
    // SAFETY: the BIO is freed before `text` is. After a successful read, the three pointers are ours to read and free.
    unsafe {
        let input = ffi::BIO_new_mem_buf(text.as_ptr().cast(), text.len().try_into().unwrap_or(c_int::MAX));
        while !input.is_null() && ffi::BIO_ctrl(input, ffi::BIO_CTRL_EOF, 0, null_mut()) == 0 {
            let (mut label, mut headers, mut data, mut length) = (null_mut(), null_mut(), null_mut(), 0);
            if PEM_read_bio(input, &raw mut label, &raw mut headers, &raw mut data, &raw mut length) == 1 {
                if CStr::from_ptr(label) == wanted && length > 0 {
                    blocks.push(std::slice::from_raw_parts(data, length as usize).to_vec());
                }
                [label.cast(), headers.cast(), data.cast()].into_iter().for_each(|part| ffi::OPENSSL_free(part));
            }
        }
        ffi::BIO_free_all(input);
    }
    ERR_pop_to_mark();
    blocks
}
