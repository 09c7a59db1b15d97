//! The way to an origin: its address, the proxy that the environment names for it, and the layers in between.

use super::overrides::{address_of, allowed_addresses, check_host};
use super::proxy::proxy_for;
use crate::body::{Arrived, Gatherer, Outgoing};
use crate::failure::{failure, from_http};
use crate::time::timeout;
use crate::transport::tls::{self, Trust};
use crate::transport::{Stream, dial};
use heddle_runtime::bind::{Error, Result};
use hyper::client::conn::http1;
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper::http::response;
use hyper::{Method, Request, StatusCode, Uri};
use hyper_util::client::proxy::matcher::Intercept;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::{Duration, Instant};

/// For the name, the connection, the tunnel and TLS together.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
pub const MAX_HEADER_BYTES: usize = 64 * 1024;
/// Ports of protocols that a request could be mistaken for: <https://fetch.spec.whatwg.org/#port-blocking>
#[rustfmt::skip]
const BAD_PORTS: &[u16] = &[
    0, 1, 7, 9, 11, 13, 15, 17, 19, 20, 21, 22, 23, 25, 37, 42, 43, 53, 69, 77, 79, 87, 95, 101, 102, 103, 104, 109,
    110, 111, 113, 115, 117, 119, 123, 135, 137, 139, 143, 161, 179, 389, 427, 465, 512, 513, 514, 515, 526, 530, 531,
    532, 540, 548, 554, 556, 563, 587, 601, 636, 989, 990, 993, 995, 1719, 1720, 1723, 2049, 3659, 4045, 4190, 5060,
    5061, 6000, 6566, 6665, 6666, 6667, 6668, 6669, 6679, 6697, 10080,
];

/// How much of its body is read when a server refuses an upgrade.
const REFUSAL_BYTES: usize = 64 * 1024;

/// Whose habits a client has on the wire.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Fetch,
    /// Header names have capitals, none are added, and no port is blocked.
    K6,
}

/// The time that opening a connection took.
#[derive(Clone, Copy, Default)]
pub struct Setup {
    pub connecting: Duration,
    pub securing: Duration,
}

pub struct Route {
    origin: Uri,
    pub host_header: HeaderValue,
    proxy: Option<Box<Intercept>>,
    trust: Trust,
    pub dialect: Dialect,
}

/// Splits a serialised URL into its origin and its request target.
pub fn split_url(url: &[u8]) -> (&[u8], &[u8]) {
    let mut slashes = url.iter().enumerate().filter(|(_, byte)| **byte == b'/');
    let (origin, rest) = url.split_at(slashes.nth(2).map_or(url.len(), |(index, _)| index));
    (origin, rest.split(|&byte| byte == b'#').next().unwrap_or(rest))
}

pub fn unsendable_url(error: impl std::fmt::Display) -> Error {
    failure("ERR_INVALID_URL", format!("The URL cannot be sent over HTTP: {error}"))
}

fn http1_builder(dialect: Dialect) -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder.max_header_size(MAX_HEADER_BYTES).allow_obsolete_multiline_headers_in_responses(true);
    builder.title_case_headers(dialect == Dialect::K6);
    builder
}

fn is_secure(uri: &Uri) -> bool {
    uri.scheme_str() == Some("https")
}

fn host_of(uri: &Uri) -> &str {
    uri.host().unwrap_or_default().trim_matches(['[', ']'])
}

fn port_of(uri: &Uri) -> u16 {
    uri.port_u16().unwrap_or(if is_secure(uri) { 443 } else { 80 })
}

impl Route {
    pub fn new(origin: &[u8], trust: Trust, dialect: Dialect) -> Result<Self> {
        let origin = Uri::try_from(origin).map_err(unsendable_url)?;
        if let Some(port) = origin.port_u16().filter(|port| dialect == Dialect::Fetch && BAD_PORTS.contains(port)) {
            return Err(failure("ERR_BAD_PORT", format!("The Fetch standard blocks port {port}")));
        }
        check_host(host_of(&origin))?;
        let host = origin.authority().map_or("", |authority| authority.as_str());
        let host_header = HeaderValue::from_str(host).map_err(unsendable_url)?;
        // A proxy would look the name up itself, and so reach another server.
        let is_mapped = address_of(host_of(&origin), port_of(&origin)).is_some();
        let proxy = if is_mapped { None } else { proxy_for(&origin, port_of(&origin))? };
        Ok(Self { host_header, proxy: proxy.map(Box::new), origin, trust, dialect })
    }

    pub fn is_secure(&self) -> bool {
        is_secure(&self.origin)
    }

    /// The proxy that is sent this origin's requests as they are, with no tunnel.
    pub fn forwarding_proxy(&self) -> Option<&Intercept> {
        self.proxy.as_deref().filter(|_| !self.is_secure())
    }

    /// A connection for HTTP, or else one that leads to the origin itself and is fit for an upgrade.
    pub async fn open(&self, for_upgrade: bool) -> Result<(Stream, Setup)> {
        // Boxed, so that the tasks of requests that find a connection stay small.
        let opened = Box::pin(timeout(CONNECT_TIMEOUT, self.open_layers(for_upgrade))).await;
        opened.unwrap_or_else(|| {
            let (host, seconds) = (host_of(&self.origin), CONNECT_TIMEOUT.as_secs());
            Err(failure("ETIMEDOUT", format!("Could not connect to {host} in {seconds} seconds")))
        })
    }

    async fn open_layers(&self, for_upgrade: bool) -> Result<(Stream, Setup)> {
        if self.is_secure() {
            tls::client_config(self.trust).await?;
        }
        let first_hop = self.proxy.as_ref().map_or(&self.origin, |proxy| proxy.uri());
        let (addresses, port) = match address_of(host_of(first_hop), port_of(first_hop)) {
            Some((address, port)) => (vec![address], port),
            None => (dial::resolve(host_of(first_hop)).await?, port_of(first_hop)),
        };
        let addresses = allowed_addresses(addresses)?;
        let start = Instant::now();
        let mut stream = Stream::from(dial::connect(addresses, port).await?);
        if let Some(proxy) = &self.proxy {
            if is_secure(first_hop) {
                stream = tls::secure_client(stream, host_of(first_hop), self.trust, false).await?;
            }
            if self.is_secure() || for_upgrade {
                stream = self.tunnel(stream, proxy).await?;
            }
        }
        let mut setup = Setup { connecting: start.elapsed(), securing: Duration::ZERO };
        if self.is_secure() {
            stream = tls::secure_client(stream, host_of(&self.origin), self.trust, !for_upgrade).await?;
            setup.securing = start.elapsed() - setup.connecting;
        }
        if self.dialect == Dialect::K6 {
            _ = stream.socket_state().description.set(describe(&mut stream).as_bytes().into());
        }
        Ok((stream, setup))
    }

    async fn tunnel(&self, stream: Stream, proxy: &Intercept) -> Result<Stream> {
        let target = format!("{}:{}", self.origin.host().unwrap_or_default(), port_of(&self.origin));
        let mut request = Request::builder().method(Method::CONNECT).uri(&target).header(HOST, &target);
        if let Some(credentials) = proxy.basic_auth() {
            request = request.header(PROXY_AUTHORIZATION, credentials);
        }
        match upgrade(stream, request.body(Outgoing::EMPTY).map_err(unsendable_url)?, Dialect::Fetch).await? {
            (_, Some(stream), _) => Ok(stream),
            (head, None, _) => {
                Err(failure("ERR_PROXY_TUNNEL", format!("The proxy answered {} for {target}", head.status)))
            }
        }
    }
}

fn describe(stream: &mut Stream) -> String {
    let address = stream.socket_state().peer_address();
    let mut text = address.map_or_else(|| " 0".into(), |address| format!("{} {}", address.ip(), address.port()));
    if let Some(ssl) = stream.session().map(|session| session.ssl()) {
        let cipher = ssl.current_cipher().and_then(|cipher| cipher.standard_name());
        text += &format!(" {} {}", ssl.version_str(), cipher.unwrap_or_default());
    }
    text
}

/// Sends one request, and gives the stream back if the answer ends HTTP on it. If not, k6's dialect gives the body.
pub async fn upgrade(
    stream: Stream,
    request: Request<Outgoing>,
    dialect: Dialect,
) -> Result<(response::Parts, Option<Stream>, Option<Arrived>)> {
    let failed = |error| from_http(&error, "upgrade the connection");
    let is_tunnel = request.method() == Method::CONNECT;
    let (mut sender, mut connection) = http1_builder(dialect).handshake(stream).await.map_err(failed)?;
    let mut response = pin!(sender.send_request(request));
    let mut is_over = false;
    let response = poll_fn(|context| {
        is_over = is_over || connection.poll_without_shutdown(context)?.is_ready();
        match response.as_mut().poll(context) {
            Poll::Pending if is_over => Poll::Ready(Ok(None)),
            response => response.map_ok(Some),
        }
    });
    let unanswered = || failure("ECONNRESET", "The other side closed the connection");
    let (head, body) = response.await.map_err(failed)?.ok_or_else(unanswered)?.into_parts();
    let agreed = if is_tunnel { head.status.is_success() } else { head.status == StatusCode::SWITCHING_PROTOCOLS };
    if !agreed && dialect == Dialect::K6 {
        let mut body = Gatherer::new(body, None);
        poll_fn(|context| {
            is_over = is_over || connection.poll_without_shutdown(context).is_ready();
            if body.poll_gather(context, REFUSAL_BYTES).is_ready() || is_over { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        return Ok((head, None, Some(body.into_arrived())));
    }
    let parts = connection.into_parts();
    Ok((head, agreed.then(|| parts.io.starting_with(parts.read_buf)), None))
}
