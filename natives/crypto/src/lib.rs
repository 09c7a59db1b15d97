//! Cryptography for scripts, on OpenSSL. `js/bindings/crypto.d.ts` describes each function.
//!
//! The natives are thin: JavaScript checks the arguments, and names algorithms and parameters as OpenSSL does.
//! Other crates that use OpenSSL start it with [`init`], and share this one's keys, certificates and errors.

mod certificate;
mod cipher;
mod derive;
mod exchange;
mod hash;
mod hasher;
mod key;
mod library;
mod params;
mod random;
mod signature;
mod sys;

pub use certificate::Certificate;
pub use key::{Key, parse_pkcs12, parse_private_pem};
pub use library::{OrThrow, init, script_error, with_library};

use heddle_runtime::bind::{Binding, Call, Error, Exports, List, Result};

pub const BINDINGS: &[Binding] =
    &[Binding { name: "crypto", install }, Binding { name: "openssl", install: install_rest }];

/// What most programs use. The common cases do not initialise OpenSSL.
fn install(exports: &mut Exports) {
    exports.value("hashes", List(hasher::NAMES.to_vec()));
    exports.function("digest", hash::digest);
    exports.function("digestJob", hash::digest_job);
    exports.function("startHash", hash::start);
    exports.function("updateHash", hash::update);
    exports.function("copyHash", hash::copy);
    exports.function("finishHash", hash::finish);
    exports.function("squeezeHash", hash::squeeze);
    exports.function("pbkdf2", derive::pbkdf2);
    exports.function("hkdf", derive::hkdf);
    exports.function("fillRandom", random::fill);
    exports.function("randomJob", random::job);
    exports.function("randomUuids", random::uuids);
    exports.function("equal", equal);
}

fn install_rest(exports: &mut Exports) {
    macro_rules! functions {
        ($($name:literal => $native:path,)*) => {
            $(exports.function($name, |call| with_library(|| $native(call)));)*
        };
    }
    exports.value("version", openssl::version::number());
    functions! {
        "findHash" => hash::find,
        "hashNames" => hash::names,
        "scrypt" => derive::scrypt,
        "argon2" => derive::argon2,
        "cipherNames" => cipher::names,
        "findCipher" => cipher::find,
        "crypt" => cipher::crypt,
        "startCipher" => cipher::start,
        "setCipherPadding" => cipher::set_padding,
        "setCipherTag" => cipher::set_tag,
        "addCipherData" => cipher::add_data,
        "updateCipher" => cipher::update,
        "finishCipher" => cipher::finish,
        "decodeKey" => key::decode,
        "encodeKey" => key::encode,
        "buildKey" => key::build,
        "generateKey" => key::generate,
        "keyType" => key::type_name,
        "keyParameter" => key::parameter,
        "equalKeys" => key::equal,
        "sign" => signature::sign,
        "verify" => signature::verify,
        "applyKey" => signature::apply,
        "encapsulate" => exchange::encapsulate,
        "deriveSecret" => exchange::derive,
        "curveNames" => exchange::curve_names,
        "findCurve" => exchange::find_curve,
        "publicPoint" => exchange::public_point,
        "convertPoint" => exchange::convert_point,
        "groupPrime" => exchange::group_prime,
        "generateGroup" => exchange::generate_group,
        "checkGroup" => exchange::check_group,
        "groupKeys" => exchange::group_keys,
        "groupSecret" => exchange::group_secret,
        "generatePrime" => exchange::generate_prime,
        "checkPrime" => exchange::check_prime,
        "parseCertificate" => certificate::parse,
        "certificateField" => certificate::field,
        "certificateMatch" => certificate::matches,
        "certificateIssued" => certificate::was_issued,
        "certificateSigned" => certificate::was_signed,
        "parseSpkac" => certificate::parse_spkac,
    }
}

fn equal(call: &mut Call) -> Result<()> {
    let (a, b) = (call.bytes(0)?, call.bytes(1)?);
    let same = a.len() == b.len() && openssl::memcmp::eq(a, b);
    call.reply(same)
}

/// An empty vector with room for `length` bytes, or an error where allocating would abort the process.
fn reserve(length: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length).map_err(|_| Error::range(format!("Not enough memory for {length} bytes")))?;
    Ok(bytes)
}

fn zeroed(length: usize) -> Result<Vec<u8>> {
    let mut bytes = reserve(length)?;
    bytes.resize(length, 0);
    Ok(bytes)
}

/// OpenSSL counts many lengths in an `int`.
fn bounded(bytes: &[u8]) -> Result<&[u8]> {
    const LONGEST: usize = i32::MAX as usize - 256;
    if bytes.len() > LONGEST { Err(Error::range("The data is too long").code("ERR_OUT_OF_RANGE")) } else { Ok(bytes) }
}
