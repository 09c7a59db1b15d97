//! ECDSA and Ed25519. A private key is its scalar or seed, and a public key its (uncompressed) point.

use crate::hash::digest_of;
use crate::random::fill_bytes;
use heddle_runtime::bind::{Bytes, Call, Error, Resource, Result};
use p256::ecdsa::signature::hazmat::{PrehashVerifier, RandomizedPrehashSigner};
use p256::elliptic_curve::Generate;
use p256::elliptic_curve::sec1::ToSec1Point;
use p256::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey};
use ring::rand::SystemRandom;
use ring::signature::{self as fast, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use std::sync::Arc;

const ED25519: &str = "Ed25519";
// RFC 8410 leaves these encodings nothing to vary but the key, which follows.
const ED25519_PKCS8: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
const ED25519_SPKI: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";

/// The public key, and the private one if it is known.
type Keys = (Bytes, Option<Bytes>);

/// Evaluates `$body`, an `Option`, with `$curve` as the named curve's crate.
macro_rules! with_curve {
    ($name:expr, |$curve:ident| $body:expr) => {
        match $name {
            "P-256" => with_curve!(@ p256, $curve, $body),
            "P-384" => with_curve!(@ p384, $curve, $body),
            "P-521" => with_curve!(@ p521, $curve, $body),
            _ => None,
        }
    };
    (@ $crate_name:ident, $curve:ident, $body:expr) => {{
        use $crate_name as $curve;
        $body
    }};
}

fn invalid_key() -> Error {
    Error::new("The key is not valid for its curve")
}

pub fn generate(call: &mut Call) -> Result<()> {
    let curve: String = call.arg(0)?;
    let secret = if curve == ED25519 {
        let mut seed = vec![0; 32];
        fill_bytes(&mut seed);
        Some(seed)
    } else {
        with_curve!(&*curve, |nist| Some(nist::SecretKey::generate_from_rng(&mut rand::rng()).to_bytes().to_vec()))
    };
    call.reply(secret.and_then(|secret| parse(&curve, "secret", &secret)).ok_or_else(invalid_key)?)
}

pub fn decode(call: &mut Call) -> Result<()> {
    let (curve, format): (String, String) = (call.arg(0)?, call.arg(1)?);
    let keys = parse(&curve, &format, call.bytes(2)?);
    call.reply(keys)
}

fn parse(curve: &str, format: &str, data: &[u8]) -> Option<Keys> {
    if curve == ED25519 {
        return parse_ed25519(format, data);
    }
    with_curve!(curve, |nist| {
        let secret = match format {
            "secret" => Some(nist::SecretKey::from_bytes(data.try_into().ok()?).ok()?),
            "pkcs8" => Some(nist::SecretKey::from_pkcs8_der(data).ok()?),
            _ => None,
        };
        let public = match &secret {
            Some(secret) => secret.public_key(),
            None if format == "spki" => nist::PublicKey::from_public_key_der(data).ok()?,
            None => nist::PublicKey::from_sec1_bytes(data).ok()?,
        };
        let point = public.to_sec1_point(false).as_bytes().to_vec();
        Some((Bytes(point), secret.map(|secret| Bytes(secret.to_bytes().to_vec()))))
    })
}

fn parse_ed25519(format: &str, data: &[u8]) -> Option<Keys> {
    match format {
        "pkcs8" => parse_ed25519("secret", data.strip_prefix(ED25519_PKCS8)?),
        "spki" => parse_ed25519("raw", data.strip_prefix(ED25519_SPKI)?),
        "secret" => {
            let pair = Ed25519KeyPair::from_seed_unchecked(data).ok()?;
            Some((Bytes(pair.public_key().as_ref().to_vec()), Some(Bytes(data.to_vec()))))
        }
        _ => (data.len() == 32).then(|| (Bytes(data.to_vec()), None)),
    }
}

pub fn encode(call: &mut Call) -> Result<()> {
    let (curve, private): (String, bool) = (call.arg(0)?, call.arg(1)?);
    let der = to_der(&curve, private, call.bytes(2)?).ok_or_else(invalid_key)?;
    call.reply(Bytes(der))
}

fn to_der(curve: &str, private: bool, key: &[u8]) -> Option<Vec<u8>> {
    if curve == ED25519 {
        return Some([if private { ED25519_PKCS8 } else { ED25519_SPKI }, key].concat());
    }
    with_curve!(curve, |nist| Some(if private {
        nist::SecretKey::from_slice(key).ok()?.to_pkcs8_der().ok()?.as_bytes().to_vec()
    } else {
        nist::PublicKey::from_sec1_bytes(key).ok()?.to_public_key_der().ok()?.into_vec()
    }))
}

/// What signing and verifying share: their first four arguments.
struct Message {
    curve: String,
    hash: u8,
    public: Vec<u8>,
    data: Vec<u8>,
}

impl Message {
    fn from_call(call: &mut Call) -> Result<Self> {
        let (Bytes(public), Bytes(data)) = (call.arg(2)?, call.arg(3)?);
        Ok(Self { curve: call.arg(0)?, hash: call.arg(1)?, public, data })
    }

    /// ring has only each curve's matching hash.
    fn on_ring(&self) -> Option<(&'static fast::EcdsaSigningAlgorithm, &'static fast::EcdsaVerificationAlgorithm)> {
        match (&*self.curve, *crate::hash::NAMES.get(usize::from(self.hash))?) {
            ("P-256", "sha256") => Some((&fast::ECDSA_P256_SHA256_FIXED_SIGNING, &fast::ECDSA_P256_SHA256_FIXED)),
            ("P-384", "sha384") => Some((&fast::ECDSA_P384_SHA384_FIXED_SIGNING, &fast::ECDSA_P384_SHA384_FIXED)),
            _ => None,
        }
    }

    fn sign_ecdsa(&self, secret: &[u8]) -> Option<Vec<u8>> {
        if let Some((algorithm, _)) = self.on_ring() {
            let random = SystemRandom::new();
            let pair = fast::EcdsaKeyPair::from_private_key_and_public_key(algorithm, secret, &self.public, &random);
            return Some(pair.ok()?.sign(&random, &self.data).ok()?.as_ref().to_vec());
        }
        let digest = digest_of(self.hash, None, &self.data).ok()?;
        with_curve!(&*self.curve, |nist| {
            let key = nist::ecdsa::SigningKey::from_slice(secret).ok()?;
            let signature: nist::ecdsa::Signature = key.sign_prehash_with_rng(&mut rand::rng(), digest.bytes()).ok()?;
            Some(signature.to_bytes().to_vec())
        })
    }

    fn verify(&self, signature: &[u8]) -> Option<()> {
        if self.curve == ED25519 {
            if has_small_order(self.public.first_chunk()?) || has_small_order(signature.first_chunk()?) {
                return None;
            }
            return UnparsedPublicKey::new(&fast::ED25519, &self.public).verify(&self.data, signature).ok();
        }
        if let Some((_, algorithm)) = self.on_ring() {
            return UnparsedPublicKey::new(algorithm, &self.public).verify(&self.data, signature).ok();
        }
        let digest = digest_of(self.hash, None, &self.data).ok()?;
        with_curve!(&*self.curve, |nist| {
            let key = nist::ecdsa::VerifyingKey::from_sec1_bytes(&self.public).ok()?;
            key.verify_prehash(digest.bytes(), &nist::ecdsa::Signature::from_slice(signature).ok()?).ok()
        })
    }
}

/// Expanding a seed takes as long as signing, so a script keeps the result.
pub fn expand_seed(call: &mut Call) -> Result<()> {
    let pair = Ed25519KeyPair::from_seed_unchecked(call.bytes(0)?).map_err(|_| invalid_key())?;
    call.reply(Resource::new(Arc::new(pair)))
}

pub fn sign_ed25519(call: &mut Call) -> Result<()> {
    let pair = Arc::clone(&*call.arg::<Resource<Arc<Ed25519KeyPair>>>(0)?);
    let Bytes(data) = call.arg(1)?;
    call.offload(2, move || Ok(Bytes(pair.sign(&data).as_ref().to_vec())))
}

/// Whether an encoded Ed25519 point has order 1, 2, 4 or 8. Anyone can sign for such a key, and ring allows it.
fn has_small_order(point: &[u8; 32]) -> bool {
    const HIGH_OF_P: u128 = u128::MAX >> 1;
    /// Each such y, as its high and low halves: 0, 1, two of order 8, then p - 1, p and p + 1.
    const SMALL: [(u128, u128); 7] = [
        (0, 0),
        (0, 1),
        (0x05fc536d880238b13933c6d305acdfd5, 0xf098eff289f4c345b027b2c28f95e826),
        (0x7a03ac9277fdc74ec6cc392cfa53202a, 0x0f67100d760b3cba4fd84d3d706a17c7),
        (HIGH_OF_P, u128::MAX - 19),
        (HIGH_OF_P, u128::MAX - 18),
        (HIGH_OF_P, u128::MAX - 17),
    ];
    let (halves, _) = point.as_chunks();
    SMALL.contains(&(u128::from_le_bytes(halves[1]) & HIGH_OF_P, u128::from_le_bytes(halves[0])))
}

pub fn sign_ecdsa(call: &mut Call) -> Result<()> {
    let (message, Bytes(secret)) = (Message::from_call(call)?, call.arg(4)?);
    call.offload(5, move || message.sign_ecdsa(&secret).map(Bytes).ok_or_else(invalid_key))
}

pub fn verify(call: &mut Call) -> Result<()> {
    let (message, Bytes(signature)) = (Message::from_call(call)?, call.arg(4)?);
    call.offload(5, move || Ok(message.verify(&signature).is_some()))
}
