//! One request on its way to the script, and the answer on its way back.

use super::connection::Peer;
use super::head::Head;
use super::{Phase, Server};
use crate::body::{Busy, Gatherer, Outgoing, Source};
use crate::executor::{self, TaskId};
use crate::websocket::Channel;
use crate::wire::{Latin1, read_headers};
use heddle_runtime::bind::{Call, Error, Resource, Result};
use hyper::body::{Body, Bytes};
use hyper::ext::ReasonPhrase;
use hyper::header::{self, HeaderValue};
use hyper::{HeaderMap, Method, Response, StatusCode, Version};
use std::convert::Infallible;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

/// How much of a body comes with its head, if it has already arrived.
const EAGER_BYTES: usize = 64 * 1024;

/// A request that the script has been told of.
pub struct Exchange {
    peer: Rc<Peer>,
    task: TaskId,
    response: Response<Outgoing>,
    is_head: bool,
    websocket_key: Option<HeaderValue>,
    /// Dropped with the answer.
    unanswered: Option<Busy>,
}

impl Exchange {
    pub fn wake(&self) {
        self.task.wake();
    }
}

/// A request whose head has come, by any version of HTTP.
pub struct Received {
    pub head: Head,
    pub body: Source,
    pub has_expectation: bool,
    pub websocket_key: Option<HeaderValue>,
}

impl Answer {
    pub fn new(peer: Rc<Peer>, version: Version, request: std::result::Result<Received, StatusCode>) -> Self {
        let stage = match request {
            Ok(request) if request.body.size_hint().lower() > peer.server.limits.max_bytes => {
                Stage::Refused(StatusCode::PAYLOAD_TOO_LARGE)
            }
            request => request.map_or_else(Stage::Refused, Stage::Received),
        };
        Self { peer, version, stage }
    }
}

enum Stage {
    Refused(StatusCode),
    Received(Received),
    Dispatched(u32),
    Over,
}

/// The future of a response. Dropping it early tells the script that the client has gone.
pub struct Answer {
    peer: Rc<Peer>,
    version: Version,
    stage: Stage,
}

impl Future for Answer {
    type Output = std::result::Result<Response<Outgoing>, Infallible>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let is_terminating = self.peer.server.phase.get() == Phase::Terminating;
        let response = match self.stage {
            Stage::Refused(status) => self.refusal(status),
            Stage::Dispatched(id) => match self.take_response(id) {
                Some(response) => response,
                None if is_terminating => self.refusal(StatusCode::SERVICE_UNAVAILABLE),
                None => return Poll::Pending,
            },
            _ if is_terminating => self.refusal(StatusCode::SERVICE_UNAVAILABLE),
            _ => {
                self.dispatch(context);
                return Poll::Pending;
            }
        };
        Poll::Ready(Ok(response))
    }
}

impl Answer {
    fn dispatch(&mut self, context: &mut Context) {
        let stage = std::mem::replace(&mut self.stage, Stage::Over);
        let Stage::Received(Received { head, body, has_expectation, websocket_key }) = stage else { return };
        // Asking for the body is what sends "100 Continue".
        let is_body_coming = body.is_end_stream() || !has_expectation;
        let server = self.peer.server.clone();
        let id = server.last_exchange.get().wrapping_add(1) & (u32::MAX >> 1);
        server.last_exchange.set(id);
        self.stage = Stage::Dispatched(id);

        let response = Response::new(Outgoing::EMPTY);
        let (peer, task, is_head) = (self.peer.clone(), executor::current_task(), head.method == Method::HEAD);
        let unanswered = Some(Busy::new(&peer.busy_count));
        server.exchanges.borrow_mut().insert(id, Exchange { peer, task, response, is_head, websocket_key, unanswered });

        // A Request with one of these methods can have no body.
        let body = (!is_head && head.method != Method::GET).then(|| {
            let mut body = Gatherer::new(body, Some(server.limits));
            if is_body_coming {
                _ = body.poll_gather(context, EAGER_BYTES);
            }
            body.into_arrived()
        });
        executor::emit(move |scope| {
            let method = (head.method != Method::GET).then(|| head.method.as_str());
            let origin_length = (!head.has_normal_url()).then_some(head.origin_length);
            server.on_request.run(scope, (id, method, Latin1(head.url()), origin_length, Latin1(head.headers()), body));
        });
    }

    fn take_response(&mut self, id: u32) -> Option<Response<Outgoing>> {
        let mut exchanges = self.peer.server.exchanges.borrow_mut();
        exchanges.get(&id).filter(|exchange| exchange.unanswered.is_none())?;
        let mut response = exchanges.remove(&id)?.response;
        self.stage = Stage::Over;
        if self.version == Version::HTTP_10
            && !response.body().is_whole()
            && !response.headers().contains_key(header::CONTENT_LENGTH)
        {
            self.peer.is_close_delimited.set(true);
            self.peer.socket_state.set_reset_on_close(true);
        }
        if self.peer.server.phase.get() != Phase::Serving && response.status() != StatusCode::SWITCHING_PROTOCOLS {
            self.close_after(&mut response);
        }
        Some(response)
    }

    fn refusal(&self, status: StatusCode) -> Response<Outgoing> {
        let mut response = Response::new(Outgoing::Whole(status.canonical_reason().unwrap_or_default().into()));
        *response.status_mut() = status;
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("text/plain;charset=UTF-8"));
        self.close_after(&mut response);
        response
    }

    fn close_after(&self, response: &mut Response<Outgoing>) {
        if self.version != Version::HTTP_2 {
            _ = response.headers_mut().try_insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        let Stage::Dispatched(id) = self.stage else { return };
        let server = self.peer.server.clone();
        let exchange = server.exchanges.borrow_mut().remove(&id);
        if exchange.is_some_and(|exchange| exchange.unanswered.is_some()) {
            executor::emit(move |scope| server.on_abort.run(scope, (id,)));
        }
    }
}

/// Runs `action` on the exchange that the first argument names, unless it has been answered or its client has gone.
fn with_exchange<T>(call: &mut Call, action: impl FnOnce(&mut Exchange) -> Result<T>) -> Result<Option<T>> {
    let id = call.arg(0)?;
    let Some(server) = Server::current() else { return Ok(None) };
    let mut exchanges = server.exchanges.borrow_mut();
    exchanges.get_mut(&id).filter(|exchange| exchange.unanswered.is_some()).map(action).transpose()
}

impl Exchange {
    fn answer(&mut self, status: StatusCode, headers: &Bytes, body: Outgoing) -> Result<()> {
        let map = self.response.headers_mut();
        read_headers(headers, map).inspect_err(|_| map.clear())?;
        remove_hop_by_hop(map);
        // Without a body, these two may still state the length of one.
        if !(body.is_end_stream() && (self.is_head || status == StatusCode::NOT_MODIFIED)) {
            body.correct_framing(map);
        }
        if self.is_head
            && let Some(length) = body.size_hint().exact().filter(|&length| length > 0)
        {
            _ = map.try_insert(header::CONTENT_LENGTH, length.into());
        }
        if !self.is_head {
            body.count_waits_in(&self.peer.busy_count);
            *self.response.body_mut() = body;
        }
        *self.response.status_mut() = status;
        self.unanswered = None;
        self.wake();
        Ok(())
    }
}

/// A fetched response brings along what its server said about another connection (RFC 9110, 7.6.1).
/// A script can still have this one closed, or name an upgrade.
fn remove_hop_by_hop(headers: &mut HeaderMap) {
    const ALWAYS: [&str; 3] = ["keep-alive", "proxy-connection", "trailer"];
    if !headers.keys().any(|name| name == header::CONNECTION || ALWAYS.contains(&name.as_str())) {
        return;
    }
    let lists = headers.get_all(header::CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let options: Vec<_> = lists.flat_map(|list| list.split(',')).map(|name| name.trim().to_ascii_lowercase()).collect();
    headers.remove(header::CONNECTION);
    for name in options.iter().map(String::as_str).chain(ALWAYS) {
        match name {
            "close" => _ = headers.try_append(header::CONNECTION, HeaderValue::from_static("close")),
            "upgrade" => _ = headers.try_append(header::CONNECTION, HeaderValue::from_static("upgrade")),
            _ => _ = headers.remove(name),
        }
    }
}

/// `respond(id, body, status, headers, statusText)`
pub fn respond(call: &mut Call) -> Result<()> {
    let (body, status, Latin1(headers)) = (call.arg(1)?, call.arg(2)?, call.arg(3)?);
    let status = StatusCode::from_u16(status).ok().filter(|status| !status.is_informational());
    let status = status.ok_or_else(|| Error::type_error("The response's status cannot be sent"))?;
    let reason = call.arg::<Option<Latin1<Bytes>>>(4)?.and_then(|Latin1(text)| ReasonPhrase::try_from(text).ok());
    with_exchange(call, |exchange| {
        exchange.answer(status, &headers, body)?;
        reason.map(|reason| exchange.response.extensions_mut().insert(reason));
        Ok(())
    })
    .map(drop)
}

/// `upgrade(id, channel, headers)` answers with 101 and returns true, if the request is a valid handshake.
pub fn upgrade(call: &mut Call) -> Result<()> {
    let (Resource::<Channel>(channel), Latin1(headers)) = (call.arg(1)?, call.arg(2)?);
    let upgraded = with_exchange(call, |exchange| {
        let Some(key) = exchange.websocket_key.take() else { return Ok(false) };
        exchange.answer(StatusCode::SWITCHING_PROTOCOLS, &headers, Outgoing::EMPTY)?;
        let map = exchange.response.headers_mut();
        _ = map.try_insert(header::CONNECTION, HeaderValue::from_static("upgrade"));
        _ = map.try_insert(header::UPGRADE, HeaderValue::from_static("websocket"));
        _ = map.try_insert(header::SEC_WEBSOCKET_ACCEPT, key);
        exchange.peer.upgrade.replace(Some(channel));
        Ok(true)
    })?;
    call.reply(upgraded == Some(true))
}

/// `remoteAddress(id)` returns `[address, port]`.
pub fn remote_address(call: &mut Call) -> Result<()> {
    let address = with_exchange(call, |exchange| Ok(exchange.peer.socket_state.peer_address()))?.flatten();
    call.reply(address.map(|address| (address.ip().to_canonical().to_string(), address.port())))
}
