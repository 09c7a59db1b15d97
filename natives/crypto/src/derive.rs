//! Key derivation.

use crate::hash::with_hash;
use crate::{reserve, zeroed};
use heddle_runtime::bind::{Bytes, Call, Error, Result};

/// About a tenth of a second, for either function.
const LENGTHY_STEPS: u64 = 500_000;

fn refused(error: impl std::fmt::Display) -> Error {
    Error::range(format!("Cannot derive the key: {error}"))
}

pub fn pbkdf2(call: &mut Call) -> Result<()> {
    let (hash, Bytes(password), Bytes(salt)): (u8, _, _) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let (rounds, length): (u32, usize) = (call.arg(3)?, call.arg(4)?);
    call.offload_lengthy(5, u64::from(rounds).saturating_mul(length.div_ceil(32) as u64) > LENGTHY_STEPS, move || {
        let mut key = zeroed(length)?;
        with_hash!(hash, |Mac| pbkdf2::pbkdf2::<Mac>(&password, &salt, rounds, &mut key).map_err(refused))?;
        Ok(Bytes(key))
    })
}

pub fn hkdf(call: &mut Call) -> Result<()> {
    let (hash, length): (u8, _) = (call.arg(0)?, call.arg(4)?);
    let (secret, salt, info) = (call.bytes(1)?, call.bytes(2)?, call.bytes(3)?);
    let mut key = zeroed(length)?;
    with_hash!(hash, |Mac| hkdf::GenericHkdf::<Mac>::new(Some(salt), secret).expand(info, &mut key).map_err(refused))?;
    call.reply(Bytes(key))
}

pub fn scrypt(call: &mut Call) -> Result<()> {
    let (Bytes(password), Bytes(salt), length) = (call.arg(0)?, call.arg(1)?, call.arg(5)?);
    let params = scrypt::Params::new(call.arg(2)?, call.arg(3)?, call.arg(4)?).map_err(refused)?;
    let steps = params.n().saturating_mul(u64::from(params.r()) * u64::from(params.p()));
    call.offload_lengthy(6, steps > LENGTHY_STEPS, move || {
        let mut key = zeroed(length)?;
        // The crate aborts if it cannot get its working memory, so ask for as much first.
        let blocks = (params.n() as usize).saturating_add(params.p() as usize);
        drop(std::hint::black_box(reserve(blocks.saturating_mul(128 * params.r() as usize))?));
        if length > 0 {
            scrypt::scrypt(&password, &salt, &params, &mut key).map_err(refused)?;
        }
        Ok(Bytes(key))
    })
}
