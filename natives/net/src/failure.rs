//! Why a connection or a message failed, as an error with a `code`. Codes are Node's where it has one.

use heddle_runtime::bind::Error;
use nix::errno::Errno;
use rustls::CertificateError;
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

fn from_tls(error: &rustls::Error, doing: &str) -> Error {
    use CertificateError::*;
    let (code, advice) = match error {
        rustls::Error::InvalidCertificate(UnknownIssuer) => {
            ("UNABLE_TO_VERIFY_LEAF_SIGNATURE", ". NODE_EXTRA_CA_CERTS adds a trusted root")
        }
        rustls::Error::InvalidCertificate(Expired | ExpiredContext { .. }) => ("CERT_HAS_EXPIRED", ""),
        rustls::Error::InvalidCertificate(NotValidYet | NotValidYetContext { .. }) => ("CERT_NOT_YET_VALID", ""),
        rustls::Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => {
            ("ERR_TLS_CERT_ALTNAME_INVALID", "")
        }
        rustls::Error::InvalidCertificate(_) => ("ERR_TLS_CERT_INVALID", ""),
        _ => ("ERR_TLS_PROTOCOL", ""),
    };
    failure(code, format!("Could not {doing}: TLS: {error}{advice}"))
}

pub fn from_http(error: &hyper::Error, doing: &str) -> Error {
    if let Some(error) = io_cause(error) {
        from_io(error, doing)
    } else if let Some(error) = cause_of::<h2::Error>(error) {
        from_http2(error, doing)
    } else if error.is_incomplete_message() || error.is_canceled() || error.is_closed() {
        closed_early(doing)
    } else if error.is_parse_too_large() {
        failure("HPE_HEADER_OVERFLOW", format!("Could not {doing}: the headers are too large"))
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
