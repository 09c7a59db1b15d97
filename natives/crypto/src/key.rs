//! Asymmetric keys: reading, writing and making them.

use crate::bounded;
use crate::cipher::Algorithm;
use crate::library::{OrThrow, offload, script_error, with_library};
use crate::params::Params;
use crate::sys::Outcome;
use crate::sys::pkey::{self as sys, AnyKey, Container, Encoding, Selection, any_key};
use crate::sys::symmetric::{is_authenticated, mode_of};
use heddle_runtime::ExternalMemory;
use heddle_runtime::bind::{Bytes, Call, Error, FromJs, Resource, Result, Scope, ToJs, Value};
use openssl::cipher::CipherRef;
use openssl::pkcs12::{ParsedPkcs12_2, Pkcs12};
use openssl::pkey::{PKey, Private};
use openssl::pkey_ctx::PkeyCtx;
use openssl::rsa::Rsa;
use openssl::x509::X509;

/// Crosses as the `handle` of an `AsymmetricKey` (js/web/crypto/asymmetric-key.js). It may lack its private half.
pub struct Key(pub PKey<Private>);

type Held = (AnyKey, ExternalMemory);

impl ToJs for Key {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        // An estimate: its numbers, and the tables that OpenSSL works out from them.
        let memory = ExternalMemory::new(scope, 2048 + 16 * self.0.size().min(1 << 13))?;
        Resource::<Held>::new((self.0, memory)).to_js(scope)
    }
}

impl<'s> FromJs<'s> for Key {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        Ok(Self(Resource::<Held>::from_js(scope, value)?.0.0.clone()))
    }
}

/// The first private key in the text. It never prompts for a missing passphrase.
pub fn parse_private_pem(pem: &[u8], passphrase: Option<&[u8]>) -> Result<PKey<Private>> {
    with_library(|| sys::read_private(Container::Pem, pem, passphrase).or_throw())
}

/// As in Node, the message of a failure is only its reason, such as "mac verify failure".
pub fn parse_pkcs12(der: &[u8], passphrase: &str) -> Result<ParsedPkcs12_2> {
    if passphrase.contains('\0') {
        return Err(Error::type_error("The passphrase has a NUL in it").code("ERR_INVALID_ARG_VALUE"));
    }
    let parse = || Pkcs12::from_der(der)?.parse2(passphrase);
    with_library(parse).map_err(|stack| match stack.errors().first().and_then(|first| first.reason()) {
        Some("unsupported") => Error::new("Unsupported PKCS12 PFX data").code("ERR_CRYPTO_UNSUPPORTED_OPERATION"),
        Some(reason) => Error::new(reason),
        None => script_error(&stack),
    })
}

/// The public key, if the data has one by itself or in a certificate.
fn read_public(data: &[u8], structure: Option<&str>) -> Option<Outcome<AnyKey>> {
    let has = |label: &str| data.windows(label.len()).any(|window| window == label.as_bytes());
    let key = match structure {
        Some("spki") => PKey::public_key_from_der(data),
        Some("pkcs1") => PKey::from_rsa(Rsa::public_key_from_der_pkcs1(data).ok()?),
        None if has("-----BEGIN PUBLIC KEY-----") => PKey::public_key_from_pem_passphrase(data, b""),
        None if has("-----BEGIN RSA PUBLIC KEY-----") && !has("Proc-Type:") => {
            Rsa::public_key_from_pem_pkcs1(data).and_then(PKey::from_rsa)
        }
        None if has("CERTIFICATE-----") => crate::sys::x509::read_pem(data).and_then(|found: X509| found.public_key()),
        _ => return None,
    };
    Some(key.map(any_key))
}

/// Whether a PKCS #8 structure starts with an algorithm, where one in the clear has its version.
fn is_encrypted(der: &[u8]) -> bool {
    let length_bytes = der.get(1).map_or(0, |&length| usize::from(length.saturating_sub(0x80)));
    der.get(2 + length_bytes) == Some(&0x30)
}

pub fn decode(call: &mut Call) -> Result<()> {
    let (structure, needs_private): (Option<String>, bool) = (call.arg(1)?, call.arg(2)?);
    let passphrase = call.arg::<Option<Bytes>>(3)?.map(|passphrase| passphrase.0);
    let data = bounded(call.bytes(0)?)?;
    let public = if needs_private { None } else { read_public(data, structure.as_deref()) };
    let container = match structure.as_deref() {
        None => Container::Pem,
        Some("pkcs8") if is_encrypted(data) && passphrase.is_none() => {
            return Err(Error::type_error("Passphrase required for encrypted key").code("ERR_MISSING_PASSPHRASE"));
        }
        Some("pkcs8") if is_encrypted(data) => Container::EncryptedDer,
        Some(_) => Container::Der,
    };
    let key = public.unwrap_or_else(|| sys::read_private(container, data, passphrase.as_deref())).or_throw()?;
    call.reply(Key(key))
}

/// OpenSSL accepts two kinds that it should not. A key-wrap cipher writes past the room that OpenSSL leaves for its
/// output, and traditional PEM has no place for a tag, so nothing could read the key again.
fn check_key_cipher(cipher: &CipherRef, is_pkcs8: bool) -> Result<()> {
    if mode_of(cipher) == Some("wrap") || (is_authenticated(cipher) && !is_pkcs8) {
        let message = "A private key cannot be encrypted with this cipher. Use one such as aes-256-cbc";
        return Err(Error::new(message).code("ERR_CRYPTO_UNSUPPORTED_OPERATION"));
    }
    Ok(())
}

pub fn encode(call: &mut Call) -> Result<()> {
    let (Key(key), structure, is_private, is_pem): (_, String, bool, bool) =
        (call.arg(0)?, call.arg(1)?, call.arg(2)?, call.arg(3)?);
    let (cipher, passphrase): (Option<Resource<Algorithm>>, Option<Bytes>) = (call.arg(4)?, call.arg(5)?);
    let passphrase = passphrase.map(|passphrase| passphrase.0).unwrap_or_default();
    cipher.as_ref().map_or(Ok(()), |cipher| check_key_cipher(cipher, structure == "pkcs8"))?;
    let write = |encoding| sys::write_private(&key, encoding, cipher.as_ref().map(|cipher| &****cipher), &passphrase);
    let bytes = match (&*structure, is_private, is_pem) {
        ("pkcs8", true, true) => write(Encoding::Pkcs8Pem),
        ("pkcs8", true, false) => write(Encoding::Pkcs8Der),
        (_, true, true) => write(Encoding::TraditionalPem),
        (_, true, false) => key.private_key_to_der(),
        ("pkcs1", false, true) => key.rsa().and_then(|rsa| rsa.public_key_to_pem_pkcs1()),
        ("pkcs1", false, false) => key.rsa().and_then(|rsa| rsa.public_key_to_der_pkcs1()),
        (_, false, true) => key.public_key_to_pem(),
        (_, false, false) => key.public_key_to_der(),
    };
    call.reply(Bytes(bytes.or_throw()?))
}

pub fn build(call: &mut Call) -> Result<()> {
    let (algorithm, is_private, params): (String, bool, Params) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let selection = if is_private { Selection::Pair } else { Selection::Public };
    call.reply(Key(sys::from_data(&algorithm, selection, &params).or_throw()?))
}

fn generate_key(algorithm: &str, domain: Option<&str>, params: &Params) -> Outcome<AnyKey> {
    let mut context = sys::context_for(algorithm)?;
    let domain = match domain {
        None => {
            context.keygen_init()?;
            sys::set_params(&mut context, params)?;
            return context.keygen();
        }
        Some("given") => sys::from_data(algorithm, Selection::Domain, params)?,
        Some(_) => {
            context.paramgen_init()?;
            sys::set_params(&mut context, params)?;
            any_key(context.paramgen()?)
        }
    };
    let mut context = PkeyCtx::new(&domain)?;
    context.keygen_init()?;
    context.keygen()
}

pub fn generate(call: &mut Call) -> Result<()> {
    let (algorithm, domain, params): (String, Option<String>, Params) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let is_lengthy = algorithm.starts_with("rsa") || domain.is_some();
    offload(call, 3, is_lengthy, move || generate_key(&algorithm, domain.as_deref(), &params).map(Key).or_throw())
}

pub fn type_name(call: &mut Call) -> Result<()> {
    let Key(key) = call.arg(0)?;
    call.reply(sys::type_name(&key))
}

pub fn parameter(call: &mut Call) -> Result<()> {
    let (Key(key), kind, name): (_, String, String) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    match &*kind {
        "integer" => call.reply(sys::integer_of(&key, &name)),
        "text" => call.reply(sys::string_of(&key, &name, true).and_then(|text| String::from_utf8(text).ok())),
        "octets" => call.reply(sys::string_of(&key, &name, false).map(Bytes)),
        _ => {
            let width = call.arg::<Option<i32>>(3)?.unwrap_or(0);
            call.reply(sys::number_of(&key, &name).and_then(|number| sys::padded(&number, width).ok()).map(Bytes))
        }
    }
}

pub fn equal(call: &mut Call) -> Result<()> {
    let (Key(a), Key(b)) = (call.arg(0)?, call.arg(1)?);
    call.reply(a.public_eq(&b))
}
