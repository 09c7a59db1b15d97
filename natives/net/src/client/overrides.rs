//! A load test's `hosts`, `userAgent` and TLS options. They hold for the whole process, and are set before it connects.

use crate::failure::failure;
use heddle_crypto::{OrThrow, parse_private_pem, with_library};
use heddle_runtime::bind::{Call, Error, Exports, List, Result};
use hyper::header::HeaderValue;
use ipnet::IpNet;
use openssl::error::ErrorStack;
use openssl::pkey::{PKey, Private};
use openssl::ssl::{Ssl, SslContext, SslMethod, SslRef, SslVersion};
use openssl::x509::X509;
use parking_lot::Mutex;
use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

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

struct TlsLimits {
    least: Option<SslVersion>,
    most: Option<SslVersion>,
    /// For TLS 1.2 and older. Empty means the usual ones.
    suites: String,
}

/// In both, the first that matches is used.
static HOSTS: Mutex<Vec<Host>> = Mutex::new(Vec::new());
static IDENTITIES: Mutex<Vec<Identity>> = Mutex::new(Vec::new());
static USER_AGENT: OnceLock<HeaderValue> = OnceLock::new();
static BLOCKED_HOSTS: Mutex<Vec<String>> = Mutex::new(Vec::new());
static BLOCKED_RANGES: Mutex<Vec<IpNet>> = Mutex::new(Vec::new());
/// When the next request may leave, under a limit on their rate.
static NEXT_TURN: Mutex<Option<Instant>> = Mutex::new(None);
static TLS_LIMITS: OnceLock<TlsLimits> = OnceLock::new();

pub fn install(exports: &mut Exports) {
    exports.function("addHost", add_host);
    exports.function("addClientCertificate", add_identity);
    exports.function("limitTls", limit_tls);
    exports.function("setLookupRules", super::lookup_rules::set);
    exports.function("blockHost", |call| call.arg(0).map(|pattern| BLOCKED_HOSTS.lock().push(pattern)));
    exports.function("blockRange", |call| {
        let text: String = call.arg(0)?;
        let range = text.parse().map_err(|_| Error::type_error(format!("{text} is not a range such as 10.0.0.0/8")))?;
        BLOCKED_RANGES.lock().push(range);
        Ok(())
    });
    exports.function("takeTurn", take_turn);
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

fn limit_tls(call: &mut Call) -> Result<()> {
    let (least, most, List(suites)): (usize, usize, List<String>) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let versions = [SslVersion::TLS1, SslVersion::TLS1_1, SslVersion::TLS1_2, SslVersion::TLS1_3];
    let version = |number: usize| versions.get(number.checked_sub(0x301)?).copied();
    if !suites.is_empty() {
        with_library(|| {
            let mut probe = Ssl::new(&SslContext::builder(SslMethod::tls_client()).or_throw()?.build()).or_throw()?;
            let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            // As in k6, a list may also name suites that are no longer offered.
            match suites.iter().find(|name| !name.starts_with("TLS_") || !is_plain(name)) {
                Some(name) => Err(Error::type_error(format!("{name:?} is not the name of a suite"))),
                None => probe
                    .set_cipher_list(&suites.join(":"))
                    .map_err(|_| Error::type_error("heddle has none of these suites")),
            }
        })?;
    }
    _ = TLS_LIMITS.set(TlsLimits { least: version(least), most: version(most), suites: suites.join(":") });
    Ok(())
}

fn limit(ssl: &mut SslRef, TlsLimits { least, most, suites }: &TlsLimits) -> std::result::Result<(), ErrorStack> {
    if [Some(SslVersion::TLS1), Some(SslVersion::TLS1_1)].contains(least) {
        // These versions sign with SHA-1, which any higher level forbids.
        ssl.set_security_level(0);
    }
    least.map_or(Ok(()), |least| ssl.set_min_proto_version(Some(least)))?;
    most.map_or(Ok(()), |most| ssl.set_max_proto_version(Some(most)))?;
    if suites.is_empty() { Ok(()) } else { ssl.set_cipher_list(suites) }
}

/// `takeTurn(requestsPerSecond)` gives the milliseconds that a request must wait.
fn take_turn(call: &mut Call) -> Result<()> {
    let rate: u32 = call.arg(0)?;
    let now = Instant::now();
    let mut next = NEXT_TURN.lock();
    let turn = next.map_or(now, |next| next.max(now));
    *next = Some(turn + Duration::from_secs(1) / rate.max(1));
    drop(next);
    call.reply((turn - now).as_secs_f64() * 1e3)
}

pub fn check_host(host: &str) -> Result<()> {
    let name = host.trim_end_matches('.').to_ascii_lowercase();
    BLOCKED_HOSTS.lock().iter().find(|pattern| matches(pattern, &name)).map_or(Ok(()), |pattern| {
        Err(failure("ERR_BLOCKED_HOSTNAME", format!("{host} matches {pattern} in blockHostnames")))
    })
}

/// All of them, unless any is blocked.
pub fn allowed_addresses(addresses: Vec<IpAddr>) -> Result<Vec<IpAddr>> {
    for range in BLOCKED_RANGES.lock().iter() {
        if let Some(address) = addresses.iter().find(|address| range.contains(&address.to_canonical())) {
            return Err(failure("ERR_BLOCKED_ADDRESS", format!("{address} is within {range} in blacklistIPs")));
        }
    }
    Ok(addresses)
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

/// Has the connection keep to the test's versions and suites, and present the client certificate for this host, if there is one.
pub fn identify(ssl: &mut SslRef, host: &str) -> std::result::Result<(), ErrorStack> {
    TLS_LIMITS.get().map_or(Ok(()), |limits| limit(ssl, limits))?;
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
