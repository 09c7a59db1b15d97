//! X.509 certificates. js/node/internal/crypto/x509.js gives their fields Node's form.

use crate::bounded;
use crate::key::Key;
use crate::library::OrThrow;
use crate::sys::Outcome;
use crate::sys::pkey::any_key;
use crate::sys::x509 as sys;
use heddle_runtime::ExternalMemory;
use heddle_runtime::bind::{Bytes, Call, Error, FromJs, List, Resource, Result, Scope, ToJs, Value};
use openssl::x509::{X509, X509NameRef, X509VerifyResult};

/// Crosses as the handle that `wrapCertificate` and `legacyObject` in x509.js take.
pub struct Certificate(pub X509);

type Held = (X509, ExternalMemory);

/// About what a parsed certificate takes, with its key.
const CERTIFICATE_BYTES: usize = 8192;

impl ToJs for Certificate {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        let memory = ExternalMemory::new(scope, CERTIFICATE_BYTES)?;
        Resource::<Held>::new((self.0, memory)).to_js(scope)
    }
}

impl<'s> FromJs<'s> for Certificate {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        Ok(Self(Resource::<Held>::from_js(scope, value)?.0.0.clone()))
    }
}

pub fn parse(call: &mut Call) -> Result<()> {
    let data = bounded(call.bytes(0)?)?;
    let certificate = sys::read_pem(data).or_else(|as_pem| X509::from_der(data).map_err(|_| as_pem)).or_throw()?;
    call.reply(Certificate(certificate))
}

fn attributes(name: &X509NameRef) -> Outcome<List<(String, String)>> {
    let entries = name.entries().map(|entry| {
        let nid = entry.object().nid();
        let kind = if nid.as_raw() == 0 { sys::oid_of(entry.object()) } else { nid.short_name()?.to_owned() };
        Ok((kind, entry.data().to_string()?))
    });
    entries.collect::<Outcome<_>>().map(List)
}

fn list<T>(items: Option<impl Iterator<Item = Outcome<T>>>) -> Result<Option<List<T>>> {
    items.map(|items| items.collect::<Outcome<_>>().map(List)).transpose().or_throw()
}

pub fn field(call: &mut Call) -> Result<()> {
    let (Certificate(certificate), name): (_, String) = (call.arg(0)?, call.arg(1)?);
    let algorithm = certificate.signature_algorithm().object();
    match &*name {
        "subject" => call.reply(sys::print_name(certificate.subject_name(), sys::NAME_AS_LINES).or_throw()?),
        "issuer" => call.reply(sys::print_name(certificate.issuer_name(), sys::NAME_AS_LINES).or_throw()?),
        "subjectAttributes" => call.reply(attributes(certificate.subject_name()).or_throw()?),
        "issuerAttributes" => call.reply(attributes(certificate.issuer_name()).or_throw()?),
        "altNames" => {
            let names = certificate.subject_alt_names();
            call.reply(list(names.as_ref().map(|names| names.iter().map(sys::print_general_name)))?)
        }
        "access" => {
            let entries = certificate.authority_info();
            call.reply(list(entries.as_ref().map(|entries| {
                entries.iter().map(|entry| Ok((entry.method().to_string(), sys::print_general_name(entry.location())?)))
            }))?)
        }
        "usages" => {
            let usages = sys::extended_usages(&certificate);
            call.reply(usages.map(|usages| List(usages.iter().map(sys::oid_of).collect())))
        }
        "validFrom" => call.reply(sys::print_time(certificate.not_before())),
        "validTo" => call.reply(sys::print_time(certificate.not_after())),
        "serialNumber" => call.reply(&**certificate.serial_number().to_bn().and_then(|n| n.to_hex_str()).or_throw()?),
        "signatureAlgorithm" => call.reply(algorithm.nid().long_name().ok().filter(|_| algorithm.nid().as_raw() != 0)),
        "signatureAlgorithmOid" => call.reply(sys::oid_of(algorithm)),
        "isAuthority" => call.reply(sys::is_authority(&certificate)),
        "publicKey" => call.reply(Key(any_key(certificate.public_key().or_throw()?))),
        "pem" => call.reply(&*String::from_utf8_lossy(&certificate.to_pem().or_throw()?)),
        _ => call.reply(Bytes(certificate.to_der().or_throw()?)),
    }
}

pub fn matches(call: &mut Call) -> Result<()> {
    let (Certificate(certificate), kind, name): (_, String, String) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let invalid =
        |()| Error::type_error(if kind == "ip" { "Invalid IP" } else { "Invalid name" }).code("ERR_INVALID_ARG_VALUE");
    let found = sys::find_match(&certificate, &kind, &name, call.arg(3)?).map_err(invalid)?;
    call.reply(found)
}

pub fn was_issued(call: &mut Call) -> Result<()> {
    let (Certificate(subject), Certificate(issuer)) = (call.arg(0)?, call.arg(1)?);
    call.reply(issuer.issued(&subject) == X509VerifyResult::OK)
}

pub fn was_signed(call: &mut Call) -> Result<()> {
    let (Certificate(certificate), Key(key)) = (call.arg(0)?, call.arg(1)?);
    call.reply(certificate.verify(&key).unwrap_or(false))
}

pub fn parse_spkac(call: &mut Call) -> Result<()> {
    let parts = sys::parse_spkac(bounded(call.bytes(0)?)?);
    call.reply(parts.map(|(key, challenge, is_signed)| (Key(key), Bytes(challenge), is_signed)))
}
