//! Why a connection or a message failed, as an error with a `code`. Codes are Node's where it has one.

use crate::transport::tls::TlsError;
use heddle_crypto::script_error;
use heddle_runtime::bind::Error;
use nix::errno::Errno;
use openssl::error::ErrorStack;
use openssl_sys as ffi;
use std::io;

pub fn failure(code: &'static str, message: impl Into<String>) -> Error {
    Error::new(message).code(code)
}

/// `doing` completes "Could not ...".
pub fn from_io(error: &io::Error, doing: &str) -> Error {
    if let Some(error) = error.get_ref().and_then(|inner| inner.downcast_ref()) {
        return from_tls(error, doing);
    }
    let errno = match (error.raw_os_error(), error.kind()) {
        (Some(number), _) => Errno::from_raw(number),
        // h2 reports a connection that ended as a broken pipe.
        (None, io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe) => return closed_early(doing),
        (None, _) => return failure("ERR_HTTP_PROTOCOL", format!("Could not {doing}: {error}")),
    };
    Error::new(format!("Could not {doing}: {} ({errno:?})", errno.desc()))
        .code(format!("{errno:?}"))
        .with_number("errno", -(errno as i32))
}

fn closed_early(doing: &str) -> Error {
    failure("ECONNRESET", format!("Could not {doing}: the other side closed the connection"))
}

pub fn headers_too_large(doing: &str) -> Error {
    failure("HPE_HEADER_OVERFLOW", format!("Could not {doing}: the headers are too large"))
}

fn from_tls(error: &TlsError, doing: &str) -> Error {
    const CERTIFICATE_VERIFY_FAILED: i32 = 134;
    if error.stack.errors().iter().all(|entry| entry.reason_code() != CERTIFICATE_VERIFY_FAILED) {
        return failure("ERR_TLS_PROTOCOL", format!("Could not {doing}: TLS: {error}"));
    }
    let (code, advice) = match error.verification.as_raw() {
        ffi::X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT
        | ffi::X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT..=ffi::X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE => {
            ("UNABLE_TO_VERIFY_LEAF_SIGNATURE", ". NODE_EXTRA_CA_CERTS adds a trusted root")
        }
        ffi::X509_V_ERR_CERT_HAS_EXPIRED => ("CERT_HAS_EXPIRED", ""),
        ffi::X509_V_ERR_CERT_NOT_YET_VALID => ("CERT_NOT_YET_VALID", ""),
        ffi::X509_V_ERR_HOSTNAME_MISMATCH | ffi::X509_V_ERR_IP_ADDRESS_MISMATCH => ("ERR_TLS_CERT_ALTNAME_INVALID", ""),
        _ => ("ERR_TLS_CERT_INVALID", ""),
    };
    failure(code, format!("Could not {doing}: TLS: {}{advice}", error.verification))
}

/// The first of OpenSSL's errors that comes from this part of it, and not from one that it called.
pub fn from_library(stack: &ErrorStack, library: i32) -> Error {
    let Some(entry) = stack.errors().iter().find(|entry| entry.library_code() == library) else {
        return script_error(stack);
    };
    entry.put();
    script_error(&ErrorStack::get())
}

/// A failure that has no errno, as `node:net` and `node:tls` report it.
pub fn from_node_stream(error: io::Error) -> Error {
    const SSL_LIBRARY: i32 = 20;
    match error.downcast::<TlsError>() {
        Ok(refusal) => from_library(&refusal.stack, SSL_LIBRARY),
        Err(other) => from_io(&other, "use the socket"),
    }
}

pub fn from_http(error: &hyper::Error, doing: &str) -> Error {
    if let Some(error) = io_cause(error) {
        from_io(error, doing)
    } else if let Some(error) = cause_of::<h2::Error>(error) {
        from_http2(error, doing)
    } else if error.is_incomplete_message() || error.is_canceled() || error.is_closed() {
        closed_early(doing)
    } else if error.is_parse_too_large() {
        headers_too_large(doing)
    } else {
        let detail = std::error::Error::source(error).map(|source| format!(": {source}")).unwrap_or_default();
        failure("ERR_HTTP_PROTOCOL", format!("Could not {doing}: {error}{detail}"))
    }
}

pub fn from_http2(error: &h2::Error, doing: &str) -> Error {
    match error.get_io() {
        Some(error) => from_io(error, doing),
        None => failure("ERR_HTTP2_STREAM_ERROR", format!("Could not {doing}: {error}")),
    }
}

pub fn cause_of<T: std::error::Error + 'static>(error: &hyper::Error) -> Option<&T> {
    let first: &dyn std::error::Error = error;
    std::iter::successors(Some(first), |error| error.source()).find_map(|error| error.downcast_ref())
}

pub fn io_cause(error: &hyper::Error) -> Option<&io::Error> {
    cause_of(error).or_else(|| cause_of::<h2::Error>(error)?.get_io())
}
