//! A `SecureContext`: the keys, the trust and the limits that connections start from.

use super::{hooks, sys};
use crate::failure::{failure, from_library};
use crate::transport::tls::{self, ChosenRoots, roots};
use heddle_crypto::{OrThrow, parse_pkcs12, parse_private_pem, script_error};
use heddle_runtime::ExternalMemory;
use heddle_runtime::bind::{Bytes, Call, Error, List, Resource, Result};
use openssl::dh::Dh;
use openssl::error::ErrorStack;
use openssl::sha::sha512;
use openssl::ssl::{SslContextBuilder, SslMode, SslOptions, SslVersion};
use openssl::x509::verify::X509VerifyFlags;
use openssl::x509::{X509, X509Crl, X509VerifyResult};
use std::cell::{Cell, RefCell};

/// About what a context takes with a key and a short chain.
const CONTEXT_BYTES: usize = 48 * 1024;
const ALLOW_CLIENT_RENEGOTIATION: u64 = 1 << 8;
const PEM_LIBRARY: i32 = 9;
const PEM_NO_START_LINE: i32 = 108;

pub struct Context {
    pub builder: RefCell<SslContextBuilder>,
    pub has_psk_callbacks: Cell<bool>,
    _memory: ExternalMemory,
}

fn version(minor: u8) -> Option<SslVersion> {
    [SslVersion::TLS1, SslVersion::TLS1_1, SslVersion::TLS1_2, SslVersion::TLS1_3].get(usize::from(minor)).copied()
}

pub fn create(call: &mut Call) -> Result<()> {
    let mut builder = tls::new_context().or_throw()?;
    builder.set_min_proto_version(version(call.arg(0)?)).or_throw()?;
    builder.set_max_proto_version(version(call.arg(1)?)).or_throw()?;
    builder.set_options(SslOptions::from_bits_retain(call.arg::<u64>(2)? | ALLOW_CLIENT_RENEGOTIATION));
    builder.set_mode(SslMode::NO_AUTO_CHAIN);
    if call.arg(3)? {
        let chosen = call.state::<ChosenRoots>();
        builder.set_cert_store(roots::new_store(chosen.certificates.borrow().as_deref()).or_throw()?);
    }
    sys::keep_tickets(&mut builder);
    hooks::install(&mut builder).or_throw()?;
    let _memory = ExternalMemory::new(call.scope, CONTEXT_BYTES)?;
    call.reply(Resource::new(Context { builder: RefCell::new(builder), has_psk_callbacks: Cell::new(false), _memory }))
}

fn is_end_of_text(stop: &ErrorStack) -> bool {
    stop.errors().last().is_none_or(|last| last.reason_code() == PEM_NO_START_LINE)
}

fn trust(context: &mut SslContextBuilder, authorities: Vec<X509>) -> sys::Outcome<()> {
    sys::complete_chains(context);
    authorities.into_iter().try_for_each(|authority| {
        context.add_client_ca(&authority)?;
        context.cert_store_mut().add_cert(authority)
    })
}

fn use_chain(context: &mut SslContextBuilder, pem: &[u8]) -> Result<()> {
    match sys::read_certificates(pem) {
        (chain, stop) if chain.is_empty() || !is_end_of_text(&stop) => Err(script_error(&stop)),
        (chain, _) => context.set_certificate(&chain[0]).and_then(|()| sys::set_chain(context, &chain[1..])).or_throw(),
    }
}

fn use_pkcs12(context: &mut SslContextBuilder, der: &[u8], passphrase: &str) -> Result<()> {
    let contents = parse_pkcs12(der, passphrase)?;
    let missing = |part| failure("ERR_CRYPTO_OPERATION_FAILED", format!("Unable to load {part} from PFX data"));
    let key = contents.pkey.ok_or_else(|| missing("private key"))?;
    let certificate = contents.cert.ok_or_else(|| missing("certificate"))?;
    let issuers: Vec<_> = contents.ca.into_iter().flatten().collect();
    context.set_certificate(&certificate).or_throw()?;
    sys::set_chain(context, &issuers).or_throw()?;
    context.set_private_key(&key).and_then(|()| trust(context, issuers)).or_throw()
}

fn use_revocations(context: &mut SslContextBuilder, pem: &[u8]) -> Result<()> {
    let lists: Option<Vec<_>> =
        tls::sys::pem_blocks(pem, c"X509 CRL").iter().map(|der| X509Crl::from_der(der).ok()).collect();
    let lists = lists.filter(|lists| !lists.is_empty());
    for list in lists.ok_or_else(|| failure("ERR_CRYPTO_OPERATION_FAILED", "Failed to parse CRL"))? {
        sys::add_revocations(context, &list).or_throw()?;
    }
    context.cert_store_mut().set_flags(X509VerifyFlags::CRL_CHECK | X509VerifyFlags::CRL_CHECK_ALL).or_throw()
}

/// Returns their size. As in Node, text that has no parameters leaves DHE off.
fn use_dh_parameters(context: &mut SslContextBuilder, pem: &[u8]) -> Result<Option<i32>> {
    let Ok(parameters) = Dh::params_from_pem(pem) else { return Ok(None) };
    let bits = parameters.prime_p().num_bits();
    if bits < 1024 {
        return Err(Error::type_error("DH parameter is less than 1024 bits").code("ERR_INVALID_ARG_VALUE"));
    }
    let outcome = context.set_tmp_dh(&parameters);
    outcome.map(|()| Some(bits)).map_err(|_| failure("ERR_CRYPTO_OPERATION_FAILED", "Error setting temp DH parameter"))
}

fn without_nul(bytes: &[u8]) -> Result<&str> {
    let text = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| Error::type_error("A TLS setting has a NUL in it").code("ERR_INVALID_ARG_VALUE"))
}

pub fn configure(call: &mut Call) -> Result<()> {
    let (held, setting): (Resource<Context>, String) = (call.arg(0)?, call.arg(1)?);
    let passphrase: Option<String> = call.arg(3)?;
    let (context, value) = (&mut *held.builder.borrow_mut(), call.bytes(2)?);
    match &*setting {
        "ca" => trust(context, sys::read_certificates(value).0).or_throw(),
        "cert" => use_chain(context, value),
        "key" => context
            .set_private_key(&*parse_private_pem(value, Some(passphrase.unwrap_or_default().as_bytes()))?)
            .or_throw(),
        "pfx" => use_pkcs12(context, value, &passphrase.unwrap_or_default()),
        "crl" => use_revocations(context, value),
        "suites" => context.set_ciphersuites(without_nul(value)?).or_throw(),
        // An empty list is reported as matching nothing, and takes effect all the same.
        "ciphers" => context
            .set_cipher_list(without_nul(value)?)
            .or_throw()
            .or_else(|error| if value.is_empty() { Ok(()) } else { Err(error) }),
        "sigalgs" => context.set_sigalgs_list(without_nul(value)?).or_throw(),
        "curves" => {
            let outcome = context.set_groups_list(without_nul(value)?);
            outcome.map_err(|_| failure("ERR_CRYPTO_OPERATION_FAILED", "Failed to set ECDH curve"))
        }
        "dhparam" if value == b"auto" => {
            sys::choose_dh_automatically(context);
            Ok(())
        }
        "dhparam" => {
            let bits = use_dh_parameters(context, value)?;
            call.reply(bits)
        }
        "partialChain" => context.cert_store_mut().set_flags(X509VerifyFlags::PARTIAL_CHAIN).or_throw(),
        "sessionIdContext" if value.len() > 32 => {
            Err(Error::type_error("The session ID context is over 32 bytes long").code("ERR_INVALID_ARG_VALUE"))
        }
        "sessionIdContext" => context.set_session_id_context(value).or_throw(),
        // Node's 48 bytes begin with the name. OpenSSL's keys are longer than the rest, so they are derived from it.
        "ticketKeys" if value.len() == 48 => {
            sys::set_ticket_keys(context, &mut [&value[..16], &sha512(value)].concat()).or_throw()
        }
        _ => Err(Error::type_error(format!("Unknown TLS setting {setting}"))),
    }
}

pub fn set_session_timeout(call: &mut Call) -> Result<()> {
    sys::set_session_timeout(&mut call.arg::<Resource<Context>>(0)?.builder.borrow_mut(), call.arg(1)?);
    Ok(())
}

/// The context's certificate and its issuer, as DER.
pub fn identity(call: &mut Call) -> Result<()> {
    let held: Resource<Context> = call.arg(0)?;
    let builder = held.builder.borrow();
    let context = sys::built(&builder);
    let Some(own) = context.certificate() else { return call.reply(List(Vec::<Bytes>::new())) };
    let trusted = context.cert_store().all_certificates();
    let mut known = sys::chain_of(context).into_iter().flatten().chain(&trusted);
    let issuer = known.find(|issuer| issuer.issued(own) == X509VerifyResult::OK);
    let both = [own].into_iter().chain(issuer).map(|certificate| certificate.to_der().map(Bytes));
    call.reply(List(both.collect::<sys::Outcome<_>>().or_throw()?))
}

pub fn cipher_names(call: &mut Call) -> Result<()> {
    let held: Resource<Context> = call.arg(0)?;
    call.reply(List(sys::cipher_names(sys::built(&held.builder.borrow()))))
}

pub fn list_roots(call: &mut Call) -> Result<()> {
    let encode = |list: &[X509]| list.iter().filter_map(|root| root.to_der().ok()).map(Bytes).collect();
    let roots = match &*call.arg::<String>(0)? {
        "system" => roots::list_system().into_iter().map(|der| Bytes(der.to_vec())).collect(),
        "bundled" => roots::bundled().map(|der| Bytes(der.to_vec())).collect(),
        "fallback" => roots::list_fallback().map(|der| Bytes(der.to_vec())).collect(),
        "extra" => encode(roots::EXTRA.as_ref().map_err(Clone::clone)?),
        _ => encode(call.state::<ChosenRoots>().certificates.borrow().as_deref().unwrap_or_default()),
    };
    call.reply(List(roots))
}

pub fn choose_roots(call: &mut Call) -> Result<()> {
    let List(texts) = call.arg::<List<Bytes>>(0)?;
    let mut chosen = Vec::new();
    for Bytes(text) in &texts {
        match sys::read_certificates(text) {
            (certificates, stop) if is_end_of_text(&stop) => chosen.extend(certificates),
            (_, stop) => return Err(from_library(&stop, PEM_LIBRARY)),
        }
    }
    if chosen.is_empty() && !texts.is_empty() {
        return Err(failure("ERR_CRYPTO_OPERATION_FAILED", "No valid certificates found in the provided array"));
    }
    call.state::<ChosenRoots>().choose(chosen)
}
