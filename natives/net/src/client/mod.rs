//! The HTTP client: one request and its response, on a pooled connection.

mod http1;
pub mod lookup_rules;
pub mod overrides;
mod pool;
mod proxy;
pub mod route;
mod timings;

pub use timings::Stopwatch;

use crate::body::{Arrived, Gatherer, Outgoing, Source};
use crate::executor;
use crate::failure::{cause_of, failure, from_http, io_cause};
use crate::transport::SocketState;
use crate::transport::tls::Trust;
use crate::wire::{Latin1, header_block, read_headers};
use heddle_runtime::Agent;
use heddle_runtime::bind::{Call, Callback, Error, Exports, Resource, Result, ToJs};
use hyper::body::{Body, Bytes};
use hyper::client::conn::TrySendError;
use hyper::header::{self, HeaderValue};
use hyper::{HeaderMap, Method, Request, Uri, Version};
use pool::{Connection, Origin, Pool};
use route::{Dialect, split_url, unsendable_url};
use std::future::poll_fn;
use std::rc::Rc;
use std::sync::OnceLock;
use std::task::Poll;

/// How much of a body comes with its head, if it has already arrived.
const EAGER_BYTES: usize = 64 * 1024;
/// How much of a body a measured request waits for.
const MEASURED_BYTES: usize = 16 << 20;
/// An HTTP/2 server that takes few requests on each connection turns those at the back of a queue away many times.
const MAX_ATTEMPTS: usize = 4096;
/// The same, while the server answers nobody.
const MAX_FRUITLESS_ATTEMPTS: usize = 32;

pub const USER_AGENT: HeaderValue = HeaderValue::from_static(concat!("heddle/", env!("CARGO_PKG_VERSION")));
const ANY_TYPE: HeaderValue = HeaderValue::from_static("*/*");
const KNOWN_ENCODINGS: HeaderValue = HeaderValue::from_static("gzip, deflate, br, zstd");
const NO_ENCODING: HeaderValue = HeaderValue::from_static("identity");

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

/// A response's head, whichever version of HTTP has brought it.
struct AnswerHead {
    status: u16,
    version: Version,
    reason: Bytes,
    /// In the form of `wire`.
    headers: Bytes,
    is_event_stream: bool,
}

impl AnswerHead {
    fn names_event_stream(content_type: &[u8]) -> bool {
        content_type.starts_with(b"text/event-stream")
    }
}

type Answer = (AnswerHead, Source);

/// Why one attempt got no response.
struct Unanswered {
    error: Error,
    /// The body of a request that was never begun.
    unsent: Option<Outgoing>,
    has_left: bool,
    was_turned_away: bool,
    was_cut_off: bool,
}

async fn exchange(
    head: &Head,
    body: Outgoing,
    discards_body: bool,
    stopwatch: &mut Option<Stopwatch>,
    callback: &Callback,
) -> Result<Reply> {
    let (AnswerHead { status, reason, headers, is_event_stream, .. }, body) =
        send(head, body, stopwatch, callback).await?;
    let waits_for_body = stopwatch.is_some() && !is_event_stream;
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
    Ok((status, Latin1(reason), Latin1(headers), body.into_arrived()))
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
async fn send(head: &Head, body: Outgoing, stopwatch: &mut Option<Stopwatch>, callback: &Callback) -> Result<Answer> {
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
        let outcome = match connection {
            Connection::Http1(connection) => {
                let sending = connection.send(head.build(this_body, false)?, head.origin.route.dialect);
                sending.await
            }
            Connection::Http2(connection) => Box::pin(send_on_http2(connection, head.build(this_body, true)?)).await,
        };
        let Unanswered { error, unsent, has_left, was_turned_away, was_cut_off } = match outcome {
            Ok(answer) => {
                stopwatch.iter_mut().for_each(|stopwatch| stopwatch.answered(answer.0.version));
                head.origin.answer_count.update(|count| count + 1);
                return Ok(answer);
            }
            Err(failed) => *failed,
        };
        if was_turned_away || (!has_left && (is_http2 || setup.is_none())) {
            body = unsent.or_else(|| spare?.rewind());
        } else if setup.is_none() && was_cut_off && can_repeat && may_reuse {
            (body, may_reuse) = (spare, false);
        } else {
            return Err(error);
        }
        if let Some(stopwatch) = stopwatch.as_mut().filter(|_| has_left && body.is_some()) {
            let (timings, callback) = (std::mem::replace(stopwatch, Stopwatch::start()).finish(), callback.clone());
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

async fn send_on_http2(
    mut connection: pool::Http2,
    request: Request<Outgoing>,
) -> std::result::Result<Answer, Box<Unanswered>> {
    let (head, body) = connection.sender.try_send_request(request).await.map_err(unanswered_on_http2)?.into_parts();
    let content_type = head.headers.get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
    let head = AnswerHead {
        status: head.status.as_u16(),
        version: head.version,
        reason: Bytes::new(),
        headers: header_block(&head.headers).0,
        is_event_stream: content_type.is_some_and(AnswerHead::names_event_stream),
    };
    Ok((head, body.into()))
}

fn unanswered_on_http2(mut failed: TrySendError<Request<Outgoing>>) -> Box<Unanswered> {
    let unsent = failed.take_message().map(Request::into_body);
    let error = failed.into_error();
    Box::new(Unanswered {
        // hyper cancels only a request that was still waiting for a free stream.
        has_left: unsent.is_none() && !error.is_canceled(),
        was_turned_away: was_turned_away(&error),
        was_cut_off: was_cut_off(&error),
        error: from_http(&error, "get a response"),
        unsent,
    })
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
