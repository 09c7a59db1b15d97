//! Key agreement, and the curves, groups and primes that it is done in.

use crate::bounded;
use crate::key::Key;
use crate::library::{OrThrow, offload};
use crate::params::Params;
use crate::sys::Outcome;
use crate::sys::pkey::{self as sys, padded};
use heddle_runtime::bind::{Bytes, Call, Error, List, Result};
use openssl::bn::{BigNum, BigNumContext};
use openssl::dh::Dh;
use openssl::ec::{EcGroup, EcPoint, PointConversionForm};
use openssl::pkey_ctx::PkeyCtx;

pub fn derive(call: &mut Call) -> Result<()> {
    let (Key(own), Key(peer), params): (_, _, Params) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let derive = move || {
        let (mut context, mut secret) = (PkeyCtx::new(&own)?, Vec::new());
        context.derive_init()?;
        sys::set_params(&mut context, &params)?;
        context.derive_set_peer(&peer)?;
        context.derive_to_vec(&mut secret).map(|_| Bytes(secret))
    };
    offload(call, 3, false, move || derive().or_throw())
}

pub fn encapsulate(call: &mut Call) -> Result<()> {
    let (Key(key), params): (_, Params) = (call.arg(0)?, call.arg(1)?);
    offload(call, 2, false, move || {
        sys::encapsulate(&key, &params).map(|(wrapped, secret)| (Bytes(wrapped), Bytes(secret))).or_throw()
    })
}

pub fn curve_names(call: &mut Call) -> Result<()> {
    call.reply(List(sys::curves().into_iter().filter_map(|curve| curve.short_name().ok()).collect()))
}

fn curve_at(call: &mut Call, index: i32) -> Result<EcGroup> {
    let curve = EcGroup::from_curve_name(sys::curve_named(&call.arg::<String>(index)?));
    curve.map_err(|_| Error::type_error("Invalid EC curve name").code("ERR_CRYPTO_INVALID_CURVE"))
}

fn number_at(call: &mut Call, index: i32) -> Result<BigNum> {
    BigNum::from_slice(bounded(call.bytes(index)?)?).or_throw()
}

pub fn find_curve(call: &mut Call) -> Result<()> {
    let curve = curve_at(call, 0)?;
    call.reply((curve.curve_name().and_then(|nid| nid.short_name().ok()), curve.order_bits().div_ceil(8)))
}

pub fn public_point(call: &mut Call) -> Result<()> {
    let (curve, mut scalar) = (curve_at(call, 0)?, number_at(call, 1)?);
    scalar.set_const_time();
    let multiply = || -> Outcome<Option<Bytes>> {
        let (mut scratch, mut order, mut point) = (BigNumContext::new()?, BigNum::new()?, EcPoint::new(&curve)?);
        curve.order(&mut order, &mut scratch)?;
        if scalar.num_bits() == 0 || scalar >= order {
            return Ok(None);
        }
        point.mul_generator2(&curve, &scalar, &mut scratch)?;
        Ok(Some(Bytes(point.to_bytes(&curve, PointConversionForm::UNCOMPRESSED, &mut scratch)?)))
    };
    call.reply(multiply().or_throw()?)
}

pub fn convert_point(call: &mut Call) -> Result<()> {
    let form = match &*call.arg::<String>(2)? {
        "compressed" => PointConversionForm::COMPRESSED,
        "hybrid" => PointConversionForm::HYBRID,
        _ => PointConversionForm::UNCOMPRESSED,
    };
    let (curve, mut scratch) = (curve_at(call, 0)?, BigNumContext::new().or_throw()?);
    let point =
        EcPoint::from_bytes(&curve, call.bytes(1)?, &mut scratch).ok().filter(|point| !point.is_infinity(&curve));
    call.reply(point.and_then(|point| point.to_bytes(&curve, form, &mut scratch).ok()).map(Bytes))
}

/// RFC 2409 and RFC 3526. The generator of each is 2.
pub fn group_prime(call: &mut Call) -> Result<()> {
    let prime = match &*call.arg::<String>(0)?.to_ascii_lowercase() {
        "modp1" => BigNum::get_rfc2409_prime_768(),
        "modp2" => BigNum::get_rfc2409_prime_1024(),
        "modp5" => BigNum::get_rfc3526_prime_1536(),
        "modp14" => BigNum::get_rfc3526_prime_2048(),
        "modp15" => BigNum::get_rfc3526_prime_3072(),
        "modp16" => BigNum::get_rfc3526_prime_4096(),
        "modp17" => BigNum::get_rfc3526_prime_6144(),
        "modp18" => BigNum::get_rfc3526_prime_8192(),
        _ => return Err(Error::new("Unknown DH group").code("ERR_CRYPTO_UNKNOWN_DH_GROUP")),
    };
    call.reply(Bytes(prime.or_throw()?.to_vec()))
}

pub fn generate_group(call: &mut Call) -> Result<()> {
    let (bits, generator): (u32, u32) = (call.arg(0)?, call.arg(1)?);
    offload(call, 2, true, move || Ok(Bytes(Dh::generate_params(bits, generator).or_throw()?.prime_p().to_vec())))
}

fn group_of(call: &mut Call) -> Result<Dh<openssl::pkey::Params>> {
    Dh::from_pqg(number_at(call, 0)?, None, number_at(call, 1)?).or_throw()
}

pub fn check_group(call: &mut Call) -> Result<()> {
    let group = group_of(call)?;
    offload(call, 2, true, move || sys::group_faults(&group).or_throw())
}

pub fn group_keys(call: &mut Call) -> Result<()> {
    let group = group_of(call)?;
    let width = group.prime_p().num_bytes();
    let keys = match call.arg::<Option<Bytes>>(2)? {
        Some(_) => group.set_private_key(number_at(call, 2)?),
        None => group.generate_key(),
    };
    let keys = keys.or_throw()?;
    call.reply((Bytes(keys.private_key().to_vec()), Bytes(padded(keys.public_key(), width).or_throw()?)))
}

pub fn group_secret(call: &mut Call) -> Result<()> {
    let (group, own, peer) = (group_of(call)?, number_at(call, 2)?, number_at(call, 3)?);
    let refuse = |message| Err(Error::range(message).code("ERR_CRYPTO_INVALID_KEYLEN"));
    let mut next = peer.to_owned().or_throw()?;
    next.add_word(1).or_throw()?;
    if peer.num_bits() <= 1 {
        return refuse("Supplied key is too small");
    } else if *next >= *group.prime_p() {
        return refuse("Supplied key is too large");
    }
    // Only the private key takes part, so the public one can be anything.
    call.reply(Bytes(group.set_key(next, own).and_then(|keys| sys::group_secret(&keys, &peer)).or_throw()?))
}

pub fn generate_prime(call: &mut Call) -> Result<()> {
    let (bits, is_safe): (i32, bool) = (call.arg(0)?, call.arg(1)?);
    let mut optional = |index| call.arg::<Option<Bytes>>(index)?.map(|_| number_at(call, index)).transpose();
    let (modulus, remainder) = (optional(2)?, optional(3)?);
    // Either would leave no prime to find, and OpenSSL would search forever.
    let refuse = |name| Err(Error::range(format!("invalid options.{name}")).code("ERR_OUT_OF_RANGE"));
    match (&modulus, &remainder) {
        (Some(modulus), _) if modulus.num_bits() > bits => return refuse("add"),
        (Some(modulus), Some(remainder)) if modulus <= remainder => return refuse("rem"),
        _ => {}
    }
    offload(call, 4, true, move || {
        let mut prime = BigNum::new().or_throw()?;
        prime.generate_prime(bits, is_safe, modulus.as_deref(), remainder.as_deref()).or_throw()?;
        Ok(Bytes(prime.to_vec()))
    })
}

pub fn check_prime(call: &mut Call) -> Result<()> {
    let (candidate, rounds) = (number_at(call, 0)?, call.arg(1)?);
    offload(call, 2, candidate.num_bits() > 1024 || rounds > 1024, move || {
        BigNumContext::new().and_then(|mut scratch| candidate.is_prime_fasttest(rounds, &mut scratch, true)).or_throw()
    })
}
