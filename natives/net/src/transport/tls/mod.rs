//! TLS on OpenSSL, and its settings for `fetch`, `WebSocket` and `heddle serve`.

pub mod roots;
mod session;
pub mod sys;

pub use session::{Session, TlsError};

use super::Stream;
use super::dial::off_thread;
use crate::failure::from_io;
use heddle_crypto::{OrThrow, parse_private_pem, with_library};
use heddle_runtime::Agent;
use heddle_runtime::bind::Result;
use openssl::error::ErrorStack;
use openssl::ex_data::Index;
use openssl::ssl::{
    AlpnError, Ssl, SslContext, SslContextBuilder, SslMethod, SslMode, SslOptions, SslSession, SslSessionCacheMode,
    SslVerifyMode, SslVersion,
};
use openssl::x509::X509;
use openssl::x509::verify::{X509CheckFlags, X509VerifyFlags};
use parking_lot::Mutex;
use roots::unusable;
use rustc_hash::FxHashMap;
use session::RECORD;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::net::IpAddr;
use std::path::Path;
use std::sync::{Arc, OnceLock};

const HTTP1: &[u8] = b"\x08http/1.1";
const HTTP2_OR_HTTP1: &[u8] = b"\x02h2\x08http/1.1";
/// One `recv` takes up to this much. The buffer exists only while it has input.
const READ_AHEAD: usize = 4 * (RECORD + 512);
const MAX_REMEMBERED_HOSTS: usize = 256;
const MAX_SESSIONS_PER_HOST: usize = 8;

type Outcome<T> = std::result::Result<T, ErrorStack>;

/// Which servers' certificates a client accepts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Trust {
    #[default]
    Roots,
    /// For a load test with `insecureSkipTLSVerify`, and `NODE_TLS_REJECT_UNAUTHORIZED=0`.
    Any,
}

impl Trust {
    pub fn from_flag(skips_verification: Option<bool>) -> Self {
        if skips_verification == Some(true) { Self::Any } else { Self::Roots }
    }
}

/// What every context starts as.
pub fn new_context() -> Outcome<SslContextBuilder> {
    let mut context = SslContext::builder(SslMethod::tls())?;
    context.set_mode(SslMode::RELEASE_BUFFERS | SslMode::ACCEPT_MOVING_WRITE_BUFFER);
    context.set_read_ahead(true);
    sys::configure(&mut context, READ_AHEAD);
    Ok(context)
}

/// Only forward secrecy and authenticated encryption, as HTTP/2 demands.
fn new_http_context() -> Outcome<SslContextBuilder> {
    let mut context = new_context()?;
    context.set_min_proto_version(Some(SslVersion::TLS1_2))?;
    context.set_options(SslOptions::NO_RENEGOTIATION);
    context.set_mode(SslMode::NO_AUTO_CHAIN);
    context.set_cipher_list("ECDHE+AES128+AESGCM:ECDHE+AESGCM:ECDHE+CHACHA20")?;
    context.set_ciphersuites("TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256")?;
    Ok(context)
}

/// The entries of a list of protocols as ALPN encodes it.
pub fn protocols_in(mut list: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (&length, rest) = list.split_first()?;
        let (protocol, rest) = rest.split_at_checked(length.into())?;
        list = rest;
        Some(protocol)
    })
}

/// The first of a server's protocols that the client offers.
pub fn select_protocol<'a>(own: &[u8], offered: &'a [u8]) -> std::result::Result<&'a [u8], AlpnError> {
    let find = |wanted| protocols_in(offered).find(|protocol| *protocol == wanted);
    protocols_in(own).find_map(find).ok_or(AlpnError::ALERT_FATAL)
}

/// The sessions that can be resumed, by host.
#[derive(Default)]
struct Sessions(Mutex<FxHashMap<String, VecDeque<SslSession>>>);

impl Sessions {
    fn remember(&self, host: &str, session: SslSession) {
        let mut hosts = self.0.lock();
        if hosts.len() >= MAX_REMEMBERED_HOSTS && !hosts.contains_key(host) {
            hosts.clear();
        }
        let sessions = hosts.entry(host.to_owned()).or_default();
        sessions.truncate(MAX_SESSIONS_PER_HOST - 1);
        sessions.push_front(session);
    }

    /// A ticket of TLS 1.3 serves once.
    fn recall(&self, host: &str) -> Option<SslSession> {
        let mut hosts = self.0.lock();
        let sessions = hosts.get_mut(host)?;
        let newest = sessions.front()?;
        if newest.protocol_version() == SslVersion::TLS1_3 { sessions.pop_front() } else { Some(newest.clone()) }
    }
}

/// A context with sessions of its own, so that none is resumed under other trust than it began with.
#[derive(Clone)]
pub struct Client {
    context: SslContext,
    sessions: Arc<Sessions>,
    host_slot: Index<Ssl, String>,
}

impl Client {
    fn new(trust: Trust, chosen_roots: Option<&[X509]>) -> Outcome<Self> {
        static HOST_SLOT: OnceLock<Outcome<Index<Ssl, String>>> = OnceLock::new();
        let host_slot = HOST_SLOT.get_or_init(Ssl::new_ex_index).clone()?;
        let mut context = new_http_context()?;
        if trust == Trust::Roots {
            context.set_verify(SslVerifyMode::PEER);
            context.set_cert_store(roots::new_store(chosen_roots)?);
            let rules = context.verify_param_mut();
            rules.set_flags(X509VerifyFlags::PARTIAL_CHAIN)?;
        }
        let sessions = Arc::new(Sessions::default());
        let cache = sessions.clone();
        context.set_session_cache_mode(SslSessionCacheMode::CLIENT | SslSessionCacheMode::NO_INTERNAL);
        context.set_new_session_callback(move |ssl, session| {
            if let Some(host) = ssl.ex_data(host_slot) {
                cache.remember(host, session);
            }
        });
        Ok(Self { context: context.build(), sessions, host_slot })
    }

    fn start(&self, host: &str, protocols: &[u8]) -> Outcome<Ssl> {
        let mut ssl = Ssl::new(&self.context)?;
        ssl.set_connect_state();
        ssl.set_alpn_protos(protocols)?;
        if let Ok(address) = host.parse::<IpAddr>() {
            ssl.param_mut().set_ip(address)?;
        } else {
            // OpenSSL takes a leading dot for "any subdomain", and an empty name for "any name".
            let name = Some(host.trim_matches('.')).filter(|name| !name.is_empty()).unwrap_or("invalid");
            ssl.set_hostname(name)?;
            ssl.param_mut().set_hostflags(X509CheckFlags::NEVER_CHECK_SUBJECT | X509CheckFlags::NO_PARTIAL_WILDCARDS);
            ssl.param_mut().set_host(name)?;
        }
        crate::client::overrides::identify(&mut ssl, host)?;
        if let Some(session) = self.sessions.recall(host) {
            sys::offer_session(&mut ssl, &session)?;
        }
        ssl.set_ex_data(self.host_slot, host.to_owned());
        Ok(ssl)
    }
}

/// The roots that an agent has chosen in place of the default ones.
#[derive(Default)]
pub struct ChosenRoots {
    pub certificates: RefCell<Option<Vec<X509>>>,
    client: RefCell<Option<Client>>,
}

impl ChosenRoots {
    pub fn choose(&self, certificates: Vec<X509>) -> Result<()> {
        self.client.replace(Some(Client::new(Trust::Roots, Some(&certificates)).or_throw()?));
        self.certificates.replace(Some(certificates));
        Ok(())
    }
}

/// Made on first use, off the loop.
pub async fn client_config(trust: Trust) -> Result<Client> {
    static CLIENTS: [OnceLock<Result<Client>>; 2] = [const { OnceLock::new() }; 2];
    if trust == Trust::Roots
        && let Some(client) = Agent::current().state::<ChosenRoots>().client.borrow().clone()
    {
        return Ok(client);
    }
    let load = move || {
        if trust == Trust::Roots {
            roots::EXTRA.as_ref().map_err(Clone::clone)?;
            roots::prepare();
        }
        Client::new(trust, None).or_throw()
    };
    let cell = &CLIENTS[trust as usize];
    match cell.get() {
        Some(client) => client.clone(),
        None => off_thread(move || cell.get_or_init(|| with_library(load)).clone()).get().await,
    }
}

pub async fn secure_client(stream: Stream, host: &str, trust: Trust, offer_http2: bool) -> Result<Stream> {
    let ssl = client_config(trust).await?.start(host, if offer_http2 { HTTP2_OR_HTTP1 } else { HTTP1 });
    stream.secure(ssl).await.map_err(|error| from_io(&error, &format!("secure the connection to {host}")))
}

pub async fn secure_server(stream: Stream, context: &SslContext) -> io::Result<Stream> {
    let ssl = Ssl::new(context).map(|mut ssl| {
        ssl.set_accept_state();
        ssl
    });
    stream.secure(ssl).await
}

pub fn server_config(certificate_path: &Path, key_path: &Path) -> Result<SslContext> {
    with_library(|| {
        let mut chain = roots::read_certificates(certificate_path)?.into_iter();
        let key = std::fs::read(key_path).map_err(|error| unusable(key_path, error))?;
        let key = parse_private_pem(&key, None).map_err(|_| unusable(key_path, "it has no unencrypted PEM key"))?;
        let mut context = new_http_context().or_throw()?;
        let leaf = chain.next().map_or(Ok(()), |leaf| context.set_certificate(&leaf));
        leaf.and_then(|()| chain.try_for_each(|issuer| context.add_extra_chain_cert(issuer)))
            .or_throw()
            .map_err(|error| unusable(certificate_path, error))?;
        let paired = context.set_private_key(&key).and_then(|()| context.check_private_key());
        paired.map_err(|_| unusable(key_path, "it is not the certificate's key"))?;
        // Tickets resume sessions, with no lock that every worker would take.
        context.set_session_cache_mode(SslSessionCacheMode::OFF);
        context.set_alpn_select_callback(|_, offered| select_protocol(HTTP2_OR_HTTP1, offered));
        Ok(context.build())
    })
}
