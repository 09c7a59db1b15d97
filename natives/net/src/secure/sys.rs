//! What `node:tls` needs of OpenSSL and the `openssl` crate does not wrap.
#![allow(unsafe_code, reason = "calls OpenSSL")]

use foreign_types::{ForeignType, ForeignTypeRef};
use openssl::error::ErrorStack;
use openssl::nid::Nid;
use openssl::pkey::{PKeyRef, Private};
use openssl::ssl::{SslCipher, SslContextBuilder, SslContextRef, SslRef, SslSession, SslSessionRef};
use openssl::stack::StackRef;
use openssl::x509::{X509, X509CrlRef, X509Ref};
use openssl_sys::{self as ffi, BIO, SSL, SSL_CTX};
use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::ptr::{null, null_mut};

pub type Outcome<T> = Result<T, ErrorStack>;
type JudgeTicket = extern "C" fn(*mut SSL, *mut c_void, *const u8, usize, c_int, *mut c_void) -> c_int;
type Chain = *mut ffi::stack_st_X509;

// Commands and flags of openssl/ssl.h.
const MODE: c_int = 33;
const SET_MAX_SEND_FRAGMENT: c_int = 52;
const SET_TICKET_KEYS: c_int = 59;
const CLEAR_MODE: c_int = 78;
const SET_CHAIN: c_int = 88;
const ADD_CHAIN_CERT: c_int = 89;
const SET_VERIFY_STORE: c_int = 106;
const GET_CHAIN: c_int = 115;
const SET_CURRENT_CERT: c_int = 117;
const SET_DH_AUTO: c_int = 118;
const FIRST_CERT: c_long = 1;
const NEXT_CERT: c_long = 2;
const TAKES_REFERENCE: c_long = 1;
const MODE_NO_AUTO_CHAIN: c_long = 0x8;
const MODE_ASYNC: c_long = 0x100;
const HANDSHAKE_START: c_int = 0x10;
const HANDSHAKE_DONE: c_int = 0x20;
/// OpenSSL's own 32 KiB leave little room for the callbacks.
const PAUSABLE_STACK_BYTES: usize = 512 * 1024;

unsafe extern "C" {
    fn PEM_read_bio_X509_AUX(
        text: *mut BIO,
        out: *mut c_void,
        ask: *const c_void,
        phrase: *const c_char,
    ) -> *mut ffi::X509;
    fn X509_STORE_add_crl(store: *mut ffi::X509_STORE, list: *mut ffi::X509_CRL) -> c_int;
    fn SSL_CTX_set_timeout(context: *mut SSL_CTX, seconds: c_long) -> c_long;
    fn SSL_CTX_get_ciphers(context: *mut SSL_CTX) -> *mut ffi::stack_st_SSL_CIPHER;
    fn SSL_CTX_get_client_CA_list(context: *mut SSL_CTX) -> *mut ffi::stack_st_X509_NAME;
    fn SSL_CTX_set_info_callback(context: *mut SSL_CTX, notify: unsafe extern "C" fn(*mut SSL, c_int, c_int));
    fn SSL_CTX_set_session_ticket_cb(
        context: *mut SSL_CTX,
        make: *const c_void,
        judge: JudgeTicket,
        argument: *mut c_void,
    ) -> c_int;
    fn SSL_dup_CA_list(names: *mut ffi::stack_st_X509_NAME) -> *mut ffi::stack_st_X509_NAME;
    fn SSL_certs_clear(ssl: *mut SSL);
    fn SSL_use_psk_identity_hint(ssl: *mut SSL, hint: *const c_char) -> c_int;
    fn SSL_set_session_id_context(ssl: *mut SSL, scope: *const u8, length: u32) -> c_int;
    fn SSL_renegotiate(ssl: *mut SSL) -> c_int;
    fn SSL_renegotiate_pending(ssl: *mut SSL) -> c_int;
    fn SSL_get_shared_sigalgs(
        ssl: *mut SSL,
        index: c_int,
        signature: *mut c_int,
        hash: *mut c_int,
        both: *mut c_int,
        raw_signature: *mut u8,
        raw_hash: *mut u8,
    ) -> c_int;
    fn SSL_SESSION_get0_ticket(session: *mut ffi::SSL_SESSION, ticket: *mut *const u8, length: *mut usize);
    fn ASYNC_set_mem_functions(
        allocate: unsafe extern "C" fn(*mut usize) -> *mut c_void,
        free: unsafe extern "C" fn(*mut c_void),
    ) -> c_int;
    safe fn ASYNC_pause_job() -> c_int;
    safe fn ASYNC_get_current_job() -> *mut c_void;
}

fn check(status: impl Into<c_long>) -> Outcome<()> {
    if status.into() > 0 { Ok(()) } else { Err(ErrorStack::get()) }
}

/// The certificates of a PEM text, and what stopped the reading: at the end, that no other begins.
pub fn read_certificates(text: &[u8]) -> (Vec<X509>, ErrorStack) {
    let mut certificates = Vec::new();
    // SAFETY: the BIO is freed before `text` is, and each certificate is ours. The phrase prevents a prompt.
    unsafe {
        let input = ffi::BIO_new_mem_buf(text.as_ptr().cast(), text.len().try_into().unwrap_or(c_int::MAX));
        while !input.is_null()
            && let Some(certificate) = PEM_read_bio_X509_AUX(input, null_mut(), null(), c"".as_ptr()).as_mut()
        {
            certificates.push(X509::from_ptr(certificate));
        }
        ffi::BIO_free_all(input);
    }
    (certificates, ErrorStack::get())
}

pub fn built(context: &SslContextBuilder) -> &SslContextRef {
    // SAFETY: a builder is a context, and the borrow keeps it from being changed meanwhile.
    unsafe { SslContextRef::from_ptr(context.as_ptr()) }
}

fn command(context: &SslContextRef, command: c_int, number: c_long) -> c_long {
    // SAFETY: the callers' commands take no pointer, or a null one. These contexts stay on one thread.
    unsafe { ffi::SSL_CTX_ctrl(context.as_ptr(), command, number, null_mut()) }
}

/// For the certificate that was set last.
pub fn set_chain(context: &mut SslContextBuilder, issuers: &[X509]) -> Outcome<()> {
    check(command(built(context), SET_CHAIN, 0))?;
    issuers.iter().try_for_each(|issuer| {
        // SAFETY: the command takes a certificate, and a reference of its own.
        check(unsafe { ffi::SSL_CTX_ctrl(context.as_ptr(), ADD_CHAIN_CERT, TAKES_REFERENCE, issuer.as_ptr().cast()) })
    })
}

pub fn chain_of(context: &SslContextRef) -> Option<&StackRef<X509>> {
    let mut chain: Chain = null_mut();
    // SAFETY: the command writes a pointer to a stack that the context owns.
    unsafe {
        ffi::SSL_CTX_ctrl(context.as_ptr(), GET_CHAIN, 0, (&raw mut chain).cast());
        (!chain.is_null()).then(|| StackRef::from_ptr(chain))
    }
}

/// Has a certificate that came without its issuers sent with those that the store has.
pub fn complete_chains(context: &mut SslContextBuilder) {
    command(built(context), CLEAR_MODE, MODE_NO_AUTO_CHAIN);
}

pub fn choose_dh_automatically(context: &mut SslContextBuilder) {
    command(built(context), SET_DH_AUTO, 1);
}

pub fn add_revocations(context: &mut SslContextBuilder, list: &X509CrlRef) -> Outcome<()> {
    // SAFETY: both are live, and the store takes a reference of its own.
    check(unsafe { X509_STORE_add_crl(ffi::SSL_CTX_get_cert_store(context.as_ptr()), list.as_ptr()) })
}

pub fn set_session_timeout(context: &mut SslContextBuilder, seconds: i32) {
    // SAFETY: the context is live.
    unsafe { SSL_CTX_set_timeout(context.as_ptr(), seconds.into()) };
}

/// A name of 16 bytes, and two keys of 32.
pub fn set_ticket_keys(context: &mut SslContextBuilder, keys: &mut [u8]) -> Outcome<()> {
    // SAFETY: the command checks the length, and copies that many bytes.
    check(unsafe { ffi::SSL_CTX_ctrl(context.as_ptr(), SET_TICKET_KEYS, keys.len() as _, keys.as_mut_ptr().cast()) })
}

pub fn cipher_names(context: &SslContextRef) -> Vec<&'static str> {
    // SAFETY: a context always has this stack, and owns it.
    let ciphers = unsafe { StackRef::<SslCipher>::from_ptr(SSL_CTX_get_ciphers(context.as_ptr())) };
    ciphers.iter().map(|cipher| cipher.name()).collect()
}

/// Routes to `hooks` the callbacks that the crate has no safe form of.
pub fn install_callbacks(context: &mut SslContextBuilder) {
    unsafe extern "C" fn notify(ssl: *mut SSL, moment: c_int, _: c_int) {
        if moment & (HANDSHAKE_START | HANDSHAKE_DONE) == 0 {
            return;
        }
        // SAFETY: OpenSSL passes a live connection.
        let (ssl, is_pending) = unsafe { (SslRef::from_ptr(ssl), SSL_renegotiate_pending(ssl) != 0) };
        if moment & HANDSHAKE_START != 0 {
            super::hooks::on_handshake_start(ssl);
        } else if !is_pending {
            super::hooks::on_handshake_done(ssl);
        }
    }
    // SAFETY: a session that this returns is freshly decoded, so no other context has it.
    unsafe {
        SSL_CTX_set_info_callback(context.as_ptr(), notify);
        context.set_get_session_callback(|ssl, _| -> Option<SslSession> { super::hooks::stored_session(ssl) });
    }
}

/// As in Node, a ticket that resumes a session is not replaced, so the session ends with its time-out.
pub fn keep_tickets(context: &mut SslContextBuilder) {
    extern "C" fn judge(_: *mut SSL, _: *mut c_void, _: *const u8, _: usize, status: c_int, _: *mut c_void) -> c_int {
        const DECRYPTED: [c_int; 2] = [5, 6];
        const IGNORE_AND_RENEW: c_int = 2;
        const USE: c_int = 3;
        if DECRYPTED.contains(&status) { USE } else { IGNORE_AND_RENEW }
    }
    // SAFETY: the context is live, and the other callback is optional.
    unsafe { SSL_CTX_set_session_ticket_cb(context.as_ptr(), null(), judge, null_mut()) };
}

/// Gives a connection the certificates and keys of another context, and has it trust what that one does.
pub fn use_identity(ssl: &SslRef, context: &SslContextRef) -> Outcome<()> {
    let install = |certificate: &X509Ref, key: &PKeyRef<Private>| {
        let chain = chain_of(context).map_or(null_mut(), |chain| chain.as_ptr());
        // SAFETY: all are live, and the connection takes references of its own.
        unsafe {
            check(ffi::SSL_use_certificate(ssl.as_ptr(), certificate.as_ptr()))?;
            check(ffi::SSL_use_PrivateKey(ssl.as_ptr(), key.as_ptr()))?;
            check(ffi::SSL_ctrl(ssl.as_ptr(), SET_CHAIN, TAKES_REFERENCE, chain.cast()))
        }
    };
    let mut step = FIRST_CERT;
    while command(context, SET_CURRENT_CERT, step) == 1 {
        if std::mem::replace(&mut step, NEXT_CERT) == FIRST_CERT {
            // SAFETY: the connection is live, and no certificate of it is borrowed.
            unsafe { SSL_certs_clear(ssl.as_ptr()) };
        }
        context.certificate().zip(context.private_key()).map_or(Ok(()), |(own, key)| install(own, key))?;
    }
    // SAFETY: the connection takes a reference to the store, and owns the copy of the names.
    unsafe {
        let (store, names) = (context.cert_store().as_ptr(), SSL_CTX_get_client_CA_list(context.as_ptr()));
        ffi::SSL_set_client_CA_list(ssl.as_ptr(), SSL_dup_CA_list(names));
        if command(context, MODE, 0) & MODE_NO_AUTO_CHAIN == 0 {
            ffi::SSL_ctrl(ssl.as_ptr(), CLEAR_MODE, MODE_NO_AUTO_CHAIN, null_mut());
        }
        check(ffi::SSL_ctrl(ssl.as_ptr(), SET_VERIFY_STORE, TAKES_REFERENCE, store.cast()))
    }
}

/// Only inside the callback for a ClientHello.
pub fn hello_extension(ssl: &SslRef, kind: u32) -> Option<&[u8]> {
    let (mut start, mut length) = (null(), 0);
    // SAFETY: on success these describe bytes of the message, which the connection keeps during the callback.
    unsafe {
        let is_present = ffi::SSL_client_hello_get0_ext(ssl.as_ptr(), kind, &raw mut start, &raw mut length) == 1;
        is_present.then(|| if length == 0 { &[] } else { std::slice::from_raw_parts(start, length) })
    }
}

/// While set, a handshake runs on a stack of its own, so that [`pause`] can leave any callback and return to it.
pub fn set_pausable(ssl: &SslRef, is_pausable: bool) {
    unsafe extern "C" fn allocate(length: *mut usize) -> *mut c_void {
        // SAFETY: OpenSSL passes the length that it wants, and reads back the one that it got.
        unsafe {
            *length = PAUSABLE_STACK_BYTES.max(*length);
            nix::libc::malloc(*length)
        }
    }
    static CONFIGURED: std::sync::Once = std::sync::Once::new();
    // SAFETY: the two functions match, and the command only changes a flag.
    unsafe {
        CONFIGURED.call_once(|| _ = ASYNC_set_mem_functions(allocate, nix::libc::free));
        ffi::SSL_ctrl(ssl.as_ptr(), if is_pausable { MODE } else { CLEAR_MODE }, MODE_ASYNC, null_mut());
    }
}

pub fn can_pause() -> bool {
    !ASYNC_get_current_job().is_null()
}

/// Returns when the handshake is next advanced.
pub fn pause() {
    ASYNC_pause_job();
}

pub fn set_session_scope(ssl: &SslRef, scope: &[u8; 32]) -> Outcome<()> {
    // SAFETY: that many bytes are copied.
    check(unsafe { SSL_set_session_id_context(ssl.as_ptr(), scope.as_ptr(), 32) })
}

pub fn set_psk_hint(ssl: &SslRef, hint: &CStr) -> bool {
    // SAFETY: the text is copied.
    unsafe { SSL_use_psk_identity_hint(ssl.as_ptr(), hint.as_ptr()) == 1 }
}

pub fn set_max_fragment(ssl: &SslRef, bytes: i32) -> bool {
    // SAFETY: the command takes only a number, and checks it.
    unsafe { ffi::SSL_ctrl(ssl.as_ptr(), SET_MAX_SEND_FRAGMENT, bytes.into(), null_mut()) == 1 }
}

/// A certificate that fails does not end the handshake. The script reads the verdict before any data may pass.
pub fn set_verify_mode(ssl: &SslRef, mode: c_int) {
    extern "C" fn go_on(_: c_int, _: *mut ffi::X509_STORE_CTX) -> c_int {
        1
    }
    // SAFETY: the connection is live.
    unsafe { ffi::SSL_set_verify(ssl.as_ptr(), mode, Some(go_on)) }
}

pub fn renegotiate(ssl: &SslRef) -> Outcome<()> {
    // SAFETY: this only schedules a handshake.
    check(unsafe { SSL_renegotiate(ssl.as_ptr()) })
}

/// Pairs of a signature and a hash.
pub fn shared_signature_algorithms(ssl: &SslRef) -> impl Iterator<Item = (Nid, Nid)> {
    (0..).map_while(|index| {
        let (mut signature, mut hash) = (0, 0);
        // SAFETY: each output is optional.
        let count = unsafe {
            let (signature, hash) = (&raw mut signature, &raw mut hash);
            SSL_get_shared_sigalgs(ssl.as_ptr(), index, signature, hash, null_mut(), null_mut(), null_mut())
        };
        (index < count).then_some((Nid::from_raw(signature), Nid::from_raw(hash)))
    })
}

pub fn group_name(ssl: &SslRef) -> Option<String> {
    // SAFETY: the name is null or a text that the context owns.
    unsafe { ffi::SSL_get0_group_name(ssl.as_ptr()).as_ref().map(|name| CStr::from_ptr(name).to_string_lossy().into()) }
}

pub fn ticket_of(session: &SslSessionRef) -> Option<&[u8]> {
    let (mut start, mut length) = (null(), 0);
    // SAFETY: these describe bytes that the session owns.
    unsafe {
        SSL_SESSION_get0_ticket(session.as_ptr(), &raw mut start, &raw mut length);
        (!start.is_null()).then(|| std::slice::from_raw_parts(start, length))
    }
}
