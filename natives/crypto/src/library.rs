//! Starting OpenSSL, and turning its errors into a script's.

use crate::sys;
use heddle_runtime::bind::{Call, Error, Result, ToJs};
use openssl::error::ErrorStack;
use std::sync::Once;

/// Call before any other use of OpenSSL, or the library starts itself and reads the system's `openssl.cnf`.
pub fn init() {
    static STARTED: Once = Once::new();
    STARTED.call_once(sys::start);
}

/// Runs `work` after [`init`]. Even calls that succeed may queue errors, which must not be blamed on the next call.
pub fn with_library<T>(work: impl FnOnce() -> T) -> T {
    init();
    let outcome = work();
    sys::clear_errors();
    outcome
}

/// [`Call::offload_lengthy`], for a job that uses OpenSSL.
pub(crate) fn offload<T: ToJs + Send + 'static>(
    call: &mut Call,
    callback_index: i32,
    is_lengthy: bool,
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<()> {
    call.offload_lengthy(callback_index, is_lengthy, || with_library(job))
}

/// The error that Node makes of the stack: its first entry, with a `library`, a `reason` and a `code`.
pub fn script_error(stack: &ErrorStack) -> Error {
    let Some(first) = stack.errors().first() else {
        return Error::new("The cryptographic operation failed").code("ERR_CRYPTO_OPERATION_FAILED");
    };
    let (library, reason) = (first.library().unwrap_or("unknown library"), first.reason().unwrap_or("unknown reason"));
    let code = format!("ERR_{}{}", code_prefix(first.library_code()), reason.to_ascii_uppercase().replace(' ', "_"));
    Error::new(format!("error:{:08X}:{library}::{reason}", first.code()))
        .with_text("library", library.to_owned())
        .with_text("reason", reason.to_owned())
        .code(code)
}

/// By the numbers in `openssl/err.h`.
fn code_prefix(library: i32) -> &'static str {
    match library {
        3 => "OSSL_BN_",
        4 => "OSSL_RSA_",
        5 => "OSSL_DH_",
        6 => "OSSL_EVP_",
        9 => "OSSL_PEM_",
        10 => "OSSL_DSA_",
        11 => "OSSL_X509_",
        13 => "OSSL_ASN1_",
        15 => "OSSL_CRYPTO_",
        16 => "OSSL_EC_",
        20 => "SSL_",
        34 => "OSSL_X509V3_",
        35 => "OSSL_PKCS12_",
        _ => "OSSL_",
    }
}

pub trait OrThrow<T> {
    /// Applies [`script_error`] to a failure.
    fn or_throw(self) -> Result<T>;
}

impl<T> OrThrow<T> for std::result::Result<T, ErrorStack> {
    fn or_throw(self) -> Result<T> {
        self.map_err(|stack| script_error(&stack))
    }
}
