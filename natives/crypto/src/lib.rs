//! Digests, keys and random numbers for scripts. `js/bindings/crypto.d.ts` describes each function.
//!
//! ring does the common cases of AES-GCM and ECDSA, where its assembly is fastest. RustCrypto's crates do the rest.

mod derive;
mod gcm;
mod hash;
mod random;
mod signature;

use heddle_runtime::bind::{Binding, Call, Error, Exports, List, Result};
use subtle::ConstantTimeEq;

pub const BINDINGS: &[Binding] = &[Binding { name: "crypto", install }];

fn install(exports: &mut Exports) {
    exports.value("hashes", List(hash::NAMES.to_vec()));
    exports.function("digest", hash::digest);
    exports.function("digestJob", hash::digest_job);
    exports.function("startHash", hash::start);
    exports.function("updateHash", hash::update);
    exports.function("copyHash", hash::copy);
    exports.function("finishHash", hash::finish);
    exports.function("pbkdf2", derive::pbkdf2);
    exports.function("hkdf", derive::hkdf);
    exports.function("scrypt", derive::scrypt);
    exports.function("gcm", gcm::run);
    exports.function("generateKeyPair", signature::generate);
    exports.function("decodeKey", signature::decode);
    exports.function("encodeKey", signature::encode);
    exports.function("expandSeed", signature::expand_seed);
    exports.function("signEd25519", signature::sign_ed25519);
    exports.function("signEcdsa", signature::sign_ecdsa);
    exports.function("verify", signature::verify);
    exports.function("fillRandom", random::fill);
    exports.function("randomJob", random::job);
    exports.function("randomUuids", random::uuids);
    exports.function("equal", equal);
}

fn equal(call: &mut Call) -> Result<()> {
    let same: bool = call.bytes(0)?.ct_eq(call.bytes(1)?).into();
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
