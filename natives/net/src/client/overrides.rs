//! A load test's `hosts`, `tlsAuth` and `userAgent`. They hold for the whole process, and are set before it connects.

use heddle_crypto::{OrThrow, parse_private_pem, with_library};
use heddle_runtime::bind::{Call, Error, Exports, List, Result};
use hyper::header::HeaderValue;
use openssl::error::ErrorStack;
use openssl::pkey::{PKey, Private};
use openssl::ssl::SslRef;
use openssl::x509::X509;
use parking_lot::Mutex;
use std::net::IpAddr;
use std::sync::OnceLock;

/// A port of 0 is any port, and a target's port of 0 is the one that was asked for.
struct Host {
    pattern: String,
    port: u16,
    target: (IpAddr, u16),
}

struct Identity {
    /// None means all.
    domains: Vec<String>,
    chain: Vec<X509>,
    key: PKey<Private>,
}

/// In both, the first that matches is used.
static HOSTS: Mutex<Vec<Host>> = Mutex::new(Vec::new());
static IDENTITIES: Mutex<Vec<Identity>> = Mutex::new(Vec::new());
static USER_AGENT: OnceLock<HeaderValue> = OnceLock::new();

pub fn install(exports: &mut Exports) {
    exports.function("addHost", add_host);
    exports.function("addClientCertificate", add_identity);
    exports.function("setUserAgent", |call| {
        let text: String = call.arg(0)?;
        let value = HeaderValue::from_str(&text).map_err(|_| Error::type_error("it cannot be sent in a header"))?;
        _ = USER_AGENT.set(value);
        Ok(())
    });
}

fn add_host(call: &mut Call) -> Result<()> {
    let (pattern, port, address, target_port): (String, u32, String, u32) =
        (call.arg(0)?, call.arg(1)?, call.arg(2)?, call.arg(3)?);
    let address = address.parse().map_err(|_| Error::type_error(format!("{address} is not an IP address")))?;
    HOSTS.lock().push(Host { pattern, port: port as u16, target: (address, target_port as u16) });
    Ok(())
}

fn add_identity(call: &mut Call) -> Result<()> {
    let (List(domains), chain, key, password): (List<String>, String, String, Option<String>) =
        (call.arg(0)?, call.arg(1)?, call.arg(2)?, call.arg(3)?);
    with_library(|| {
        let chain = X509::stack_from_pem(chain.as_bytes()).unwrap_or_default();
        let leaf = chain.first().ok_or_else(|| Error::type_error("cert has no PEM certificate"))?;
        let key = parse_private_pem(key.as_bytes(), password.as_deref().map(str::as_bytes))
            .map_err(|_| Error::type_error("key has no PEM key, or its password is wrong"))?;
        if !leaf.public_key().or_throw()?.public_eq(&key) {
            return Err(Error::type_error("key is not the certificate's key"));
        }
        IDENTITIES.lock().push(Identity { domains, chain, key });
        Ok(())
    })
}

/// A pattern may start with `*`, which stands for any text.
fn matches(pattern: &str, host: &str) -> bool {
    pattern.strip_prefix('*').map_or(pattern == host, |suffix| host.ends_with(suffix))
}

pub fn address_of(host: &str, port: u16) -> Option<(IpAddr, u16)> {
    let hosts = HOSTS.lock();
    let (address, own_port) =
        hosts.iter().find(|it| matches(&it.pattern, host) && [0, port].contains(&it.port))?.target;
    Some((address, if own_port == 0 { port } else { own_port }))
}

/// Has the connection present the client certificate for this host, if there is one.
pub fn identify(ssl: &mut SslRef, host: &str) -> std::result::Result<(), ErrorStack> {
    let identities = IDENTITIES.lock();
    let fits = |it: &&Identity| it.domains.is_empty() || it.domains.iter().any(|domain| matches(domain, host));
    let Some(Identity { chain, key, .. }) = identities.iter().find(fits) else { return Ok(()) };
    ssl.set_certificate(&chain[0])?;
    ssl.set_private_key(key)?;
    chain[1..].iter().try_for_each(|issuer| ssl.add_chain_cert(issuer.clone()))
}

/// Nothing if the test has asked for an empty one.
pub fn user_agent() -> Option<HeaderValue> {
    USER_AGENT.get().map_or(Some(super::USER_AGENT), |own| (!own.is_empty()).then(|| own.clone()))
}
