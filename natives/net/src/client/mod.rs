//! The HTTP client: one request and its response, on a pooled connection.

pub mod lookup_rules;
pub mod overrides;
mod parking;
mod pool;
mod proxy;
pub mod route;
mod timings;

pub use timings::Stopwatch;

use crate::body::{Arrived, Gatherer, Outgoing};
use crate::executor;
use crate::failure::{cause_of, failure, from_http, io_cause};
use crate::transport::SocketState;
use crate::transport::tls::Trust;
use crate::wire::{Latin1, header_block, read_headers};
use heddle_runtime::Agent;
use heddle_runtime::bind::{Call, Callback, Exports, Resource, Result, ToJs};
use hyper::body::{Body, Bytes, Incoming};
use hyper::client::conn::TrySendError;
use hyper::ext::ReasonPhrase;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{HeaderMap, Method, Request, Response, Uri, Version};
use pool::{Connection, Origin, Pool};
use route::{Dialect, split_url, unsendable_url};
use std::future::poll_fn;
use std::rc::Rc;
use std::sync::OnceLock;
use std::task::Poll;
use std::time::{Duration, Instant};

/// How much of a body comes with its head, if it has already arrived.
const EAGER_BYTES: usize = 64 * 1024;
/// How much of a body a measured request waits for.
const MEASURED_BYTES: usize = 16 << 20;
/// An HTTP/2 server that takes few requests on each connection turns those at the back of a queue away many times.
const MAX_ATTEMPTS: usize = 4096;
/// The same, while the server answers nobody.
const MAX_FRUITLESS_ATTEMPTS: usize = 32;
/// A connection is not trusted this close to the end that its server announced.
const EXPIRY_MARGIN: Duration = Duration::from_secs(1);

pub const USER_AGENT: HeaderValue = HeaderValue::from_static(concat!("heddle/", env!("CARGO_PKG_VERSION")));
const ANY_TYPE: HeaderValue = HeaderValue::from_static("*/*");
const KNOWN_ENCODINGS: HeaderValue = HeaderValue::from_static("gzip, deflate, br, zstd");
const NO_ENCODING: HeaderValue = HeaderValue::from_static("identity");
const KEEP_ALIVE: HeaderName = HeaderName::from_static("keep-alive");

/// The module that gives a session to the requests of this process that have none.
static DEFAULT_SESSION_MODULE: OnceLock<String> = OnceLock::new();

pub fn install(exports: &mut Exports) {
    overrides::install(exports);
    exports.function("request", request);
    exports.function("cancelRequest", cancel_request);
    exports.function("takeByteCounts", |call| {
        let socket_state: Resource<SocketState> = call.arg(0)?;
        call.reply(socket_state.take_counts())
    });
    exports.function("setDefaultSessionModule", |call| call.arg(0).map(|name| _ = DEFAULT_SESSION_MODULE.set(name)));
    exports.function("defaultSessionModule", |call| call.reply(DEFAULT_SESSION_MODULE.get().cloned()));
    exports.function("createPool", |call| {
        let trust = Trust::from_flag(call.arg(0)?);
        call.reply(Resource::new(Pool::new(trust)))
    });
    exports.function("speakAsK6", |call| call.arg(0).map(|pool: Resource<Pool>| pool.dialect.set(Dialect::K6)));
    exports.function("isVerificationOff", |call| {
        call.reply(Agent::current().environment.get("NODE_TLS_REJECT_UNAUTHORIZED").as_deref() == Some("0"))
    });
    exports.function("closePool", |call| call.arg(0).map(|pool: Resource<Pool>| pool.close()));
}

/// What is needed to send a request more than once.
struct Head {
    origin: Rc<Origin>,
    method: Method,
    /// Without its fragment.
    url: Bytes,
    target_start: usize,
    headers: Bytes,
}

/// `request(body, method, url, headers, pool, callback, skipsVerification)` gives a task that `cancelRequest` aborts.
/// The callback gets `(error, timings, status, statusText, headers, body, socket)`. Only a request with a pool is
/// timed. For each attempt that left and is repeated, its callback first gets `(error, timings, 0)`.
///
/// In k6's dialect the body is always whole, or empty if a further argument says to discard it, and the connection's
/// description takes the place of `socket`, also after an error.
fn request(call: &mut Call) -> Result<()> {
    let body: Outgoing = call.arg(0)?;
    let (Latin1(method), Latin1(url), Latin1(headers)): (Latin1<Bytes>, Latin1<Bytes>, _) =
        (call.arg(1)?, call.arg(2)?, call.arg(3)?);
    let own_pool: Option<Resource<Pool>> = call.arg(4)?;
    let callback: Callback = call.arg(5)?;
    let stopwatch = own_pool.as_ref().map(|_| Stopwatch::start());
    let agent = Agent::current();
    let pool = own_pool.map_or_else(|| agent.state(), |pool| pool.0);
    let head = Head::new(&pool, Trust::from_flag(call.arg(6)?), &method, url, headers);
    let discards_body = call.arg::<Option<bool>>(7)?.unwrap_or(false);
    let hold = agent.hold();
    let mut timing = Timing { stopwatch, pool };
    let task = executor::spawn(async move {
        let outcome = match &head {
            Ok(head) => exchange(head, body, discards_body, &mut timing.stopwatch, &callback).await,
            Err(error) => Err(error.clone()),
        };
        let stopwatch = timing.finish();
        // The rest of the body is still to be counted.
        let is_partial = matches!(outcome, Ok((.., Arrived::Partial(_))));
        let socket_state = stopwatch.as_ref().and_then(Stopwatch::socket_state);
        let peer = socket_state.as_ref().and_then(|state| state.description.get().cloned()).map(Latin1);
        let socket = socket_state.filter(|_| is_partial).map(Resource);
        let timings = stopwatch.map(Stopwatch::finish);
        executor::emit(move |scope| {
            // The agent may have no memory left for the body.
            match outcome.and_then(|(status, reason, headers, body)| Ok((status, reason, headers, body.to_js(scope)?)))
            {
                Ok((status, reason, headers, body)) if peer.is_some() => {
                    callback.run(scope, ((), timings, status, reason, headers, body, peer))
                }
                Err(error) if peer.is_some() => callback.run(scope, (error, timings, (), (), (), (), peer)),
                Ok((status, reason, headers, body)) => {
                    callback.run(scope, ((), timings, status, reason, headers, body, socket))
                }
                Err(error) => callback.run(scope, (error, timings)),
            }
            drop(hold);
        });
    });
    call.reply(task.0)
}

/// Leaves the timings of a request that is cancelled in its pool.
struct Timing {
    stopwatch: Option<Stopwatch>,
    pool: Rc<Pool>,
}

impl Timing {
    fn finish(mut self) -> Option<Stopwatch> {
        self.stopwatch.take()
    }
}

impl Drop for Timing {
    fn drop(&mut self) {
        if let Some(stopwatch) = self.stopwatch.take() {
            self.pool.cancelled.set(Some(stopwatch.finish()));
        }
    }
}

/// `cancelRequest(task, pool)` gives the timings so far, unless the request is untimed or its callback is already due.
fn cancel_request(call: &mut Call) -> Result<()> {
    let (task, pool): (u64, Option<Resource<Pool>>) = (call.arg(0)?, call.arg(1)?);
    executor::cancel(executor::TaskId(task));
    call.reply(pool.and_then(|pool| pool.cancelled.take()))
}

type Reply = (u16, Latin1<Bytes>, Latin1<Bytes>, Arrived);

async fn exchange(
    head: &Head,
    body: Outgoing,
    discards_body: bool,
    stopwatch: &mut Option<Stopwatch>,
    callback: &Callback,
) -> Result<Reply> {
    let (mut response, body) = send(head, body, stopwatch, callback).await?.into_parts();
    let reason = match response.extensions.remove::<ReasonPhrase>() {
        Some(reason) => reason.into(),
        None if response.version == Version::HTTP_2 => Bytes::new(),
        None => response.status.canonical_reason().unwrap_or_default().into(),
    };
    let (status, headers) = (response.status.as_u16(), header_block(&response.headers));
    let is_endless = |kind: &HeaderValue| kind.as_bytes().starts_with(b"text/event-stream");
    let waits_for_body = stopwatch.is_some() && !response.headers.get(header::CONTENT_TYPE).is_some_and(is_endless);
    drop(response);
    let mut body = Gatherer::new(body, None);
    body.discards = discards_body;
    let is_k6 = head.origin.route.dialect == Dialect::K6;
    if waits_for_body || is_k6 {
        body.gather(if is_k6 { usize::MAX } else { MEASURED_BYTES }).await;
        body.failure().map_or(Ok(()), |error| Err(error.clone()))?;
        stopwatch.iter_mut().for_each(Stopwatch::received);
    } else {
        gather_what_has_arrived(&mut body).await;
    }
    Ok((status, Latin1(reason), headers, body.into_arrived()))
}

async fn gather_what_has_arrived(body: &mut Gatherer) {
    loop {
        let before = body.received();
        let is_over = poll_fn(|context| Poll::Ready(body.poll_gather(context, EAGER_BYTES).is_ready())).await;
        if is_over || body.received() == before {
            return;
        }
        // The connection's task passes on one frame at a time.
        executor::yield_now().await;
    }
}

/// Sends the request again only if the server cannot have seen it, or if it is idempotent and its connection was stale.
async fn send(
    head: &Head,
    body: Outgoing,
    stopwatch: &mut Option<Stopwatch>,
    callback: &Callback,
) -> Result<Response<Incoming>> {
    let can_repeat = body.is_whole() && head.method.is_idempotent();
    let mut body = Some(body);
    let mut may_reuse = true;
    let (mut answer_count, mut fruitless_attempts) = (head.origin.answer_count.get(), 0);
    for _ in 0..MAX_ATTEMPTS {
        let Some(this_body) = body.take().filter(|_| fruitless_attempts < MAX_FRUITLESS_ATTEMPTS) else { break };
        let (connection, setup) = match may_reuse.then(|| head.origin.reuse(can_repeat)).flatten() {
            Some(connection) => (connection, None),
            None => Box::pin(head.origin.connect()).await?,
        };
        let (socket_state, is_http2) = (connection.socket_state().clone(), matches!(connection, Connection::Http2(_)));
        // A k6 script shares its thread with thousands of stacks, whose collection must not count as latency.
        if head.origin.route.dialect == Dialect::K6 {
            socket_state.stamp_arrivals();
        }
        stopwatch.iter_mut().for_each(|stopwatch| stopwatch.connected(&socket_state, setup, is_http2));
        let spare = (is_http2 || can_repeat).then(|| this_body.spare());
        let mut failed = match send_on(connection, head.build(this_body, is_http2)?).await {
            Ok(response) => {
                stopwatch.iter_mut().for_each(|stopwatch| stopwatch.answered(response.version()));
                head.origin.answer_count.update(|count| count + 1);
                return Ok(response);
            }
            Err(failed) => failed,
        };
        let unsent = failed.take_message();
        let error = failed.into_error();
        // Over HTTP/2, hyper cancels only a request that was still waiting for a free stream.
        let was_unseen = if is_http2 {
            unsent.is_some() || error.is_canceled() || was_turned_away(&error)
        } else {
            unsent.is_some() && setup.is_none()
        };
        let was_stale = setup.is_none() && was_cut_off(&error);
        let has_left = unsent.is_none() && !(is_http2 && error.is_canceled());
        if was_unseen {
            body = unsent.map(Request::into_body).or_else(|| spare?.rewind());
        } else if was_stale && can_repeat && may_reuse {
            (body, may_reuse) = (spare, false);
        } else {
            return Err(from_http(&error, "get a response"));
        }
        if let Some(stopwatch) = stopwatch.as_mut().filter(|_| has_left && body.is_some()) {
            let timings = std::mem::replace(stopwatch, Stopwatch::start()).finish();
            let (error, callback) = (from_http(&error, "get a response"), callback.clone());
            executor::emit(move |scope| callback.run(scope, (error, timings, 0u16)));
        }
        head.origin.retire(&socket_state);
        let has_answered = std::mem::replace(&mut answer_count, head.origin.answer_count.get()) != answer_count;
        fruitless_attempts = if has_answered { 0 } else { fruitless_attempts + 1 };
    }
    Err(failure("ERR_HTTP2_STREAM_ERROR", "The server turned the request away"))
}

fn was_cut_off(error: &hyper::Error) -> bool {
    let is_broken = io_cause(error).is_some_and(|error| error.kind() != std::io::ErrorKind::TimedOut);
    is_broken || error.is_incomplete_message() || error.is_canceled()
}

/// RFC 9113, 8.7.
fn was_turned_away(error: &hyper::Error) -> bool {
    cause_of::<h2::Error>(error).is_some_and(|error| match error.reason() {
        Some(h2::Reason::NO_ERROR) => error.is_go_away(),
        reason => reason == Some(h2::Reason::REFUSED_STREAM),
    })
}

async fn send_on(
    connection: Connection,
    request: Request<Outgoing>,
) -> std::result::Result<Response<Incoming>, Box<TrySendError<Request<Outgoing>>>> {
    match connection {
        Connection::Http2(mut connection) => Ok(Box::pin(connection.sender.try_send_request(request)).await?),
        Connection::Http1(pool::Http1 { mut sender, slot }) => {
            let response = sender.try_send_request(request);
            slot.sender.replace(Some(sender));
            let response = response.await?;
            let now = Instant::now();
            slot.answered_at.set(now);
            slot.expiry.set(announced_lifetime(response.headers()).map(|lifetime| now + lifetime));
            Ok(response)
        }
    }
}

/// From `Keep-Alive: timeout=5`.
fn announced_lifetime(headers: &HeaderMap) -> Option<Duration> {
    let parameters = headers.get(&KEEP_ALIVE)?.to_str().ok()?;
    let seconds: u16 = parameters.split(',').find_map(|part| part.trim().strip_prefix("timeout="))?.parse().ok()?;
    let lifetime = Duration::from_secs(seconds.into());
    Some(lifetime.saturating_sub(EXPIRY_MARGIN).max(lifetime / 2))
}

impl Head {
    fn new(pool: &Pool, trust: Trust, method: &[u8], mut url: Bytes, headers: Bytes) -> Result<Self> {
        let (origin, target) = split_url(&url);
        let (target_start, origin) = (origin.len(), pool.origin(origin, trust)?);
        url.truncate(target_start + target.len());
        let method =
            Method::from_bytes(method).map_err(|error| failure("ERR_INVALID_HTTP_TOKEN", error.to_string()))?;
        Ok(Self { origin, method, url, target_start, headers })
    }

    /// Just those of the block and in its order, after Host. A Content-Length there only holds the place.
    fn k6_headers(&self, body: &Outgoing, is_http2: bool) -> Result<HeaderMap> {
        let mut headers = HeaderMap::with_capacity(6);
        if !is_http2 && !self.headers.starts_with(b"host:") {
            headers.insert(header::HOST, self.origin.route.host_header.clone());
        }
        read_headers(&self.headers, &mut headers)?;
        if let Some(length) = headers.get_mut(header::CONTENT_LENGTH) {
            *length = body.size_hint().lower().into();
        }
        Ok(headers)
    }

    fn fetch_headers(&self, body: &Outgoing, is_http2: bool) -> Result<HeaderMap> {
        let route = &self.origin.route;
        let mut headers = HeaderMap::with_capacity(6);
        let mut encodings = KNOWN_ENCODINGS;
        if !self.headers.is_empty() {
            read_headers(&self.headers, &mut headers)?;
            body.correct_framing(&mut headers);
            // A range of an encoded body could not be decoded.
            if headers.contains_key(header::RANGE) {
                encodings = NO_ENCODING;
            }
        }
        let host = (!is_http2).then(|| (header::HOST, route.host_header.clone()));
        let user_agent = overrides::user_agent().map(|value| (header::USER_AGENT, value));
        let defaults = [host, Some((header::ACCEPT, ANY_TYPE)), user_agent, Some((header::ACCEPT_ENCODING, encodings))];
        for (name, value) in defaults.into_iter().flatten() {
            if let Ok(entry) = headers.try_entry(name) {
                _ = entry.or_try_insert(value);
            }
        }
        if body.is_end_stream() && matches!(self.method, Method::POST | Method::PUT | Method::PATCH) {
            _ = headers.try_insert(header::CONTENT_LENGTH, 0.into());
        }
        Ok(headers)
    }

    fn build(&self, body: Outgoing, is_http2: bool) -> Result<Request<Outgoing>> {
        let route = &self.origin.route;
        let mut headers = match route.dialect {
            Dialect::Fetch => self.fetch_headers(&body, is_http2)?,
            Dialect::K6 => self.k6_headers(&body, is_http2)?,
        };
        // In HTTP/2 the host is part of the URI.
        let own_host = if is_http2 { headers.remove(header::HOST) } else { None };
        let proxy = route.forwarding_proxy();
        if let Some(credentials) = proxy.and_then(|proxy| proxy.basic_auth()) {
            _ = headers.try_insert(header::PROXY_AUTHORIZATION, credentials.clone());
        }
        let target = match own_host {
            Some(host) => [b"https://", host.as_bytes(), &self.url[self.target_start..]].concat().into(),
            None if is_http2 || proxy.is_some() => self.url.clone(),
            None => self.url.slice(self.target_start..),
        };
        let mut request = Request::new(body);
        *request.uri_mut() = Uri::from_maybe_shared(target).map_err(unsendable_url)?;
        *request.method_mut() = self.method.clone();
        *request.headers_mut() = headers;
        Ok(request)
    }
}
