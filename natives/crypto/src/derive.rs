//! Key derivation. PBKDF2 and HKDF are loops over [`Hasher`], since OpenSSL's own allocate in every round.

use crate::hasher::Hasher;
use crate::library::{OrThrow, offload};
use crate::{bounded, reserve, zeroed};
use heddle_runtime::bind::{Bytes, Call, Error, Result};
use openssl::kdf;

/// About a tenth of a second, for any of these functions.
const LENGTHY_STEPS: u64 = 500_000;

/// RFC 8018, section 5.2.
pub fn pbkdf2(call: &mut Call) -> Result<()> {
    let (hash, Bytes(password), Bytes(salt)): (u8, _, _) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let (rounds, length): (u32, usize) = (call.arg(3)?, call.arg(4)?);
    call.offload_lengthy(5, u64::from(rounds).saturating_mul(length.div_ceil(32) as u64) > LENGTHY_STEPS, move || {
        let (mut key, keyed) = (zeroed(length)?, Hasher::new(hash, Some(&password))?);
        let mut salted = keyed.copy()?;
        salted.absorb(&salt)?;
        let width = keyed.copy()?.finish(&[])?.bytes().len();
        for (block, number) in key.chunks_mut(width).zip(1u32..) {
            let mut link = salted.copy()?.finish(&number.to_be_bytes())?;
            block.copy_from_slice(&link.bytes()[..block.len()]);
            for _ in 1..rounds {
                link = keyed.copy()?.finish(link.bytes())?;
                block.iter_mut().zip(link.bytes()).for_each(|(sum, byte)| *sum ^= byte);
            }
        }
        Ok(Bytes(key))
    })
}

/// RFC 5869.
pub fn hkdf(call: &mut Call) -> Result<()> {
    let (hash, length): (u8, usize) = (call.arg(0)?, call.arg(4)?);
    let (secret, salt, info) = (call.bytes(1)?, call.bytes(2)?, call.bytes(3)?);
    let extracted = Hasher::new(hash, Some(salt))?.finish(secret)?;
    let (keyed, width) = (Hasher::new(hash, Some(extracted.bytes()))?, extracted.bytes().len());
    if length > 255 * width {
        return Err(Error::range("Invalid key length").code("ERR_CRYPTO_INVALID_KEYLEN"));
    }
    let mut key = reserve(length + width)?;
    for number in 1..=length.div_ceil(width) as u8 {
        let mut block = keyed.copy()?;
        block.absorb(&key[key.len().saturating_sub(width)..])?;
        block.absorb(info)?;
        key.extend_from_slice(block.finish(&[number])?.bytes());
    }
    key.truncate(length);
    call.reply(Bytes(key))
}

pub fn scrypt(call: &mut Call) -> Result<()> {
    let (Bytes(password), Bytes(salt), length) = (call.arg(0)?, call.arg(1)?, call.arg(5)?);
    let (cost, r, p): (u64, u64, u64) = (call.arg(2)?, call.arg(3)?, call.arg(4)?);
    offload(call, 6, cost.saturating_mul(r).saturating_mul(p) > LENGTHY_STEPS, move || {
        let mut key = zeroed(length)?;
        if length > 0 {
            openssl::pkcs5::scrypt(bounded(&password)?, bounded(&salt)?, cost, r, p, u64::MAX, &mut key).or_throw()?;
        }
        Ok(Bytes(key))
    })
}

pub fn argon2(call: &mut Call) -> Result<()> {
    let derive = match &*call.arg::<String>(0)? {
        "argon2d" => kdf::argon2d,
        "argon2i" => kdf::argon2i,
        _ => kdf::argon2id,
    };
    let (Bytes(message), Bytes(nonce), Bytes(secret), Bytes(data)) =
        (call.arg(1)?, call.arg(2)?, call.arg(3)?, call.arg(4)?);
    let (passes, lanes, kibibytes, length): (u32, u32, u32, usize) =
        (call.arg(5)?, call.arg(6)?, call.arg(7)?, call.arg(8)?);
    offload(call, 9, u64::from(passes) * u64::from(kibibytes) > LENGTHY_STEPS / 5, move || {
        let mut tag = zeroed(length)?;
        derive(None, &message, &nonce, Some(&data), Some(&secret), passes, lanes, kibibytes, &mut tag).or_throw()?;
        Ok(Bytes(tag))
    })
}
