//! Signatures, and the other operations that turn bytes into bytes with one asymmetric key.

use crate::hasher::algorithm;
use crate::key::Key;
use crate::library::{OrThrow, offload};
use crate::params::Params;
use crate::sys::Outcome;
use crate::sys::pkey::{self as sys, AnyKey, set_params};
use heddle_runtime::bind::{Bytes, Call, Result};
use openssl::bn::BigNum;
use openssl::ecdsa::EcdsaSig;
use openssl::md::MdRef;
use openssl::md_ctx::MdCtx;
use openssl::pkey::Id;
use openssl::pkey_ctx::PkeyCtx;

/// What signing and verifying share: their first six arguments.
struct Message {
    key: AnyKey,
    hash: Option<&'static MdRef>,
    /// The data is the digest already.
    is_hashed: bool,
    params: Params,
    /// For a DSA or ECDSA signature that is two numbers of this many bytes (IEEE P1363), and not DER.
    width: Option<usize>,
    data: Vec<u8>,
}

impl Message {
    fn from_call(call: &mut Call) -> Result<Self> {
        let (Key(key), hash, Bytes(data)) = (call.arg(0)?, call.arg::<Option<u8>>(1)?, call.arg(5)?);
        let hash = hash.map(algorithm).transpose()?;
        Ok(Self { key, hash, is_hashed: call.arg(2)?, params: call.arg(3)?, width: call.arg(4)?, data })
    }

    fn context_for_digest(&self, signs: bool) -> Outcome<PkeyCtx<openssl::pkey::Private>> {
        let mut context = PkeyCtx::new(&self.key)?;
        if signs { context.sign_init() } else { context.verify_init() }?;
        set_params(&mut context, &self.params)?;
        self.hash.map_or(Ok(()), |hash| context.set_signature_md(hash))?;
        Ok(context)
    }

    fn sign(&self) -> Outcome<Vec<u8>> {
        let mut signature = Vec::new();
        if self.is_hashed {
            self.context_for_digest(true)?.sign_to_vec(&self.data, &mut signature)?;
        } else {
            let mut context = MdCtx::new()?;
            set_params(context.digest_sign_init(self.hash, &self.key)?, &self.params)?;
            context.digest_sign_to_vec(&self.data, &mut signature)?;
        }
        let Some(width) = self.width else { return Ok(signature) };
        let pair = EcdsaSig::from_der(&signature)?;
        Ok([pair.r().to_vec_padded(width as i32)?, pair.s().to_vec_padded(width as i32)?].concat())
    }

    /// Fails only if the key or the parameters are unfit. A malformed signature is just a wrong one.
    fn verify(&self, mut signature: Vec<u8>) -> Outcome<bool> {
        if let Some(width) = self.width {
            if signature.len() != 2 * width {
                return Ok(false);
            }
            let (r, s) = signature.split_at(width);
            signature = EcdsaSig::from_private_components(BigNum::from_slice(r)?, BigNum::from_slice(s)?)?.to_der()?;
        }
        if self.is_hashed {
            return Ok(self.context_for_digest(false)?.verify(&self.data, &signature).unwrap_or(false));
        }
        let mut context = MdCtx::new()?;
        set_params(context.digest_verify_init(self.hash, &self.key)?, &self.params)?;
        let is_weak = |point: &[u8]| point.first_chunk().is_some_and(has_small_order);
        if self.key.id() == Id::ED25519 && (is_weak(&self.key.raw_public_key()?) || is_weak(&signature)) {
            return Ok(false);
        }
        Ok(context.digest_verify(&self.data, &signature).unwrap_or(false))
    }
}

/// Whether an encoded Ed25519 point has order 1, 2, 4 or 8. Anyone can sign for such a key, and OpenSSL allows it.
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

pub fn sign(call: &mut Call) -> Result<()> {
    let message = Message::from_call(call)?;
    offload(call, 6, false, move || message.sign().map(Bytes).or_throw())
}

pub fn verify(call: &mut Call) -> Result<()> {
    let (message, Bytes(signature)) = (Message::from_call(call)?, call.arg(6)?);
    offload(call, 7, false, move || message.verify(signature).or_throw())
}

fn apply_key(key: &AnyKey, operation: &str, params: &Params, data: &[u8]) -> Outcome<Vec<u8>> {
    let mut context = PkeyCtx::new(key)?;
    match operation {
        "encrypt" => context.encrypt_init(),
        "decrypt" => context.decrypt_init(),
        "sign" => context.sign_init(),
        "recover" => context.verify_recover_init(),
        _ => return sys::decapsulate(&mut context, params, data),
    }?;
    set_params(&mut context, params)?;
    let mut run = |out: Option<&mut [u8]>| match operation {
        "encrypt" => context.encrypt(data, out),
        "decrypt" => context.decrypt(data, out),
        "sign" => context.sign(data, out),
        _ => context.verify_recover(data, out),
    };
    let mut out = vec![0; run(None)?];
    let length = run(Some(&mut out))?;
    out.truncate(length);
    Ok(out)
}

pub fn apply(call: &mut Call) -> Result<()> {
    let (Key(key), operation, params, Bytes(data)): (_, String, Params, _) =
        (call.arg(0)?, call.arg(1)?, call.arg(2)?, call.arg(3)?);
    offload(call, 4, false, move || apply_key(&key, &operation, &params, crate::bounded(&data)?).map(Bytes).or_throw())
}
