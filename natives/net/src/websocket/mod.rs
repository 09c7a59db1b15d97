//! WebSocket for both roles: the script's end of a connection, and the two opening handshakes.

mod close_code;
mod pump;

use crate::body::Outgoing;
use crate::client::route::{Dialect, Route, split_url, unsendable_url, upgrade};
use crate::client::{Stopwatch, overrides};
use crate::executor::{self, TaskId};
use crate::failure::failure;
use crate::time::timeout;
use crate::transport::tls::Trust;
use crate::transport::{Stream, probe_while_silent};
use crate::wire::{Latin1, header_block, read_headers};
use heddle_runtime::Agent;
use heddle_runtime::bind::{self, Arguments, Call, Callback, Error, Exports, Resource, Result, Value};
use hyper::body::Bytes;
use hyper::header::{self, HeaderValue};
use hyper::{HeaderMap, Request};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;
use tungstenite::Message;
use tungstenite::handshake::client::generate_key;
use tungstenite::handshake::derive_accept_key;
use tungstenite::protocol::{CloseFrame, Role};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_CLIENT_MESSAGE: usize = 128 << 20;
/// With more than this unsent, the connection fails.
const MAX_BUFFERED: usize = 256 << 20;
/// What a queued message costs beside its contents.
const MESSAGE_OVERHEAD: usize = 64;

/// The first argument of the listener. `js/web/websocket.js` has the rest.
#[derive(Clone, Copy)]
enum Event {
    Handshake,
    Message,
    Closed,
    /// These two are only for k6's dialect.
    Ping,
    Pong,
}

/// One connection, shared by its script and its task.
pub struct Channel {
    /// Dropped at the end: it refers to the handle that keeps this alive.
    listener: RefCell<Option<Rc<Callback>>>,
    outbox: RefCell<VecDeque<Message>>,
    buffered: Cell<usize>,
    overflowed: Cell<bool>,
    /// The script has messages that it cannot handle yet, so no more are read.
    is_paused: Cell<bool>,
    task: Cell<TaskId>,
    dialect: Cell<Dialect>,
}

pub fn install(exports: &mut Exports) {
    exports.function("create", create);
    exports.function("connect", connect);
    exports.function("send", send);
    exports.function("ping", |call| {
        let (channel, text): (Resource<Channel>, String) = (call.arg(0)?, call.arg(1)?);
        channel.enqueue(Message::Ping(text.into()));
        Ok(())
    });
    exports.function("setPaused", |call| {
        let channel: Resource<Channel> = call.arg(0)?;
        channel.is_paused.set(call.arg(1)?);
        channel.task.get().wake();
        Ok(())
    });
    exports.function("close", close);
    exports.function("abandon", abandon);
    exports.function("buffered", |call| {
        let channel: Resource<Channel> = call.arg(0)?;
        call.reply(channel.buffered.get())
    });
}

impl Channel {
    fn notify(&self, arguments: impl Arguments + 'static) {
        if let Some(listener) = self.listener.borrow().clone() {
            executor::emit(move |scope| listener.run(scope, arguments));
        }
    }

    /// The last event. Only the first call has an effect.
    fn finish(&self, code: u16, reason: String, error: Option<Error>, bytes: (u64, u64)) {
        self.notify((Event::Closed as u8, code, reason, error, bytes));
        self.listener.take();
        self.outbox.take();
    }

    pub fn fail(&self, error: Error) {
        self.finish(pump::ABNORMAL_CLOSURE, String::new(), Some(error), (0, 0));
    }

    fn enqueue(&self, message: Message) {
        if self.listener.borrow().is_none() || self.overflowed.get() {
            return;
        }
        let mut outbox = self.outbox.borrow_mut();
        self.overflowed.set(self.buffered.get() + outbox.len() * MESSAGE_OVERHEAD > MAX_BUFFERED);
        outbox.push_back(message);
        self.task.get().wake();
    }

    /// Runs the connection of a client whose upgrade the server has granted.
    pub async fn accept(self: Rc<Self>, stream: Stream, max_message: usize) {
        self.notify((Event::Handshake as u8,));
        pump::run(&self, stream, Role::Server, max_message).await.close(true, pump::CLOSE_TIMEOUT).await;
    }
}

/// `create(listener)`
fn create(call: &mut Call) -> Result<()> {
    let listener = RefCell::new(Some(Rc::new(call.arg(0)?)));
    let (outbox, buffered, overflowed, is_paused, task, dialect) = Default::default();
    call.reply(Resource::new(Channel { listener, outbox, buffered, overflowed, is_paused, task, dialect }))
}

/// `connect(channel, httpUrl, headers, protocols, skipsVerification, speaksAsK6)`. The protocols are joined by commas.
/// As k6, it takes any protocol that the server names.
fn connect(call: &mut Call) -> Result<()> {
    let Resource::<Channel>(channel) = call.arg(0)?;
    let (Latin1::<Bytes>(url), Latin1(headers), protocols): (_, _, String) = (call.arg(1)?, call.arg(2)?, call.arg(3)?);
    let trust = Trust::from_flag(call.arg(4)?);
    if call.arg::<Option<bool>>(5)? == Some(true) {
        channel.dialect.set(Dialect::K6);
    }
    let (hold, owner) = (Agent::current().hold(), channel.clone());
    channel.task.set(executor::spawn(async move {
        let opened = Box::pin(timeout(HANDSHAKE_TIMEOUT, shake_hands(&owner, &url, &headers, &protocols, trust))).await;
        match opened.unwrap_or_else(|| Err(failure("ETIMEDOUT", "The server did not answer the handshake in time"))) {
            Ok(stream) => _ = pump::run(&owner, stream, Role::Client, MAX_CLIENT_MESSAGE).await.finish_tls(),
            Err(error) => owner.fail(error),
        }
        drop(hold);
    }));
    Ok(())
}

/// RFC 6455, 4.1.
async fn shake_hands(
    channel: &Channel,
    url: &[u8],
    extra_headers: &Bytes,
    protocols: &str,
    trust: Trust,
) -> Result<Stream> {
    let mut stopwatch = Stopwatch::start();
    let (origin, target) = split_url(url);
    let dialect = channel.dialect.get();
    let (route, key) = (Route::new(origin, trust, dialect)?, generate_key());
    let mut request = Request::get(target)
        .header(header::HOST, &route.host_header)
        .header(header::CONNECTION, "Upgrade")
        .header(header::UPGRADE, "websocket")
        .header(header::SEC_WEBSOCKET_VERSION, "13")
        .header(header::SEC_WEBSOCKET_KEY, &key)
        .header(header::USER_AGENT, overrides::user_agent().unwrap_or(header::HeaderValue::from_static("")));
    if !protocols.is_empty() {
        request = request.header(header::SEC_WEBSOCKET_PROTOCOL, protocols);
    }
    let mut request = request.body(Outgoing::EMPTY).map_err(unsendable_url)?;
    let mut extra = HeaderMap::new();
    read_headers(extra_headers, &mut extra)?;
    request.headers_mut().extend(extra);

    let (stream, setup) = route.open(true).await?;
    _ = probe_while_silent(stream.socket());
    stopwatch.connected(&stream.socket_state(), Some(setup), false);
    let (response, stream, body) = upgrade(stream, request, dialect).await?;
    stopwatch.answered(hyper::Version::HTTP_11);
    let headers = &response.headers;
    let chosen = headers.get(header::SEC_WEBSOCKET_PROTOCOL).map_or(&b""[..], HeaderValue::as_bytes);
    let problem = if stream.is_none() {
        Some(format!("its status is {}", response.status))
    } else if !asks_for_upgrade(headers) {
        Some("it does not upgrade to WebSocket".into())
    } else if headers.get(header::SEC_WEBSOCKET_ACCEPT).is_none_or(|got| *got != derive_accept_key(key.as_bytes())) {
        Some("its Sec-WebSocket-Accept is wrong".into())
    } else if headers.contains_key(header::SEC_WEBSOCKET_EXTENSIONS) {
        Some("it names an extension that was not offered".into())
    } else if dialect == Dialect::Fetch && !protocols.split(", ").any(|offered| offered.as_bytes() == chosen) {
        Some("it does not name one of the offered protocols".into())
    } else {
        None
    };
    let status = response.status.as_u16();
    channel.notify((
        Event::Handshake as u8,
        problem.is_some(),
        status,
        header_block(headers),
        stopwatch.finish(),
        body,
    ));
    stream.filter(|_| problem.is_none()).ok_or_else(|| {
        failure(
            "ERR_WEBSOCKET_HANDSHAKE",
            format!("The handshake's answer is unusable: {}", problem.unwrap_or_default()),
        )
    })
}

fn asks_for_upgrade(headers: &HeaderMap) -> bool {
    let lists = |name, token: &str| {
        let mut items =
            headers.get_all(name).into_iter().flat_map(|value| value.as_bytes().split(|&byte| byte == b','));
        items.any(|item| item.trim_ascii().eq_ignore_ascii_case(token.as_bytes()))
    };
    lists(header::CONNECTION, "upgrade") && lists(header::UPGRADE, "websocket")
}

/// The `Sec-WebSocket-Accept` for a request with these headers, if it is a valid handshake (RFC 6455, 4.2.1).
pub fn accept_key(headers: &HeaderMap) -> Option<HeaderValue> {
    const KEY_LENGTH: usize = 24;
    let key = headers.get(header::SEC_WEBSOCKET_KEY).filter(|key| key.len() == KEY_LENGTH)?;
    let is_valid = asks_for_upgrade(headers) && headers.get(header::SEC_WEBSOCKET_VERSION)? == "13";
    is_valid.then(|| derive_accept_key(key.as_bytes()).try_into().ok())?
}

/// `send(channel, textOrBytes)`
fn send(call: &mut Call) -> Result<()> {
    let channel: Resource<Channel> = call.arg(0)?;
    let message = if call.arg::<Value>(1)?.is_string() {
        Message::text(call.arg::<String>(1)?)
    } else {
        Message::binary(call.arg::<bind::Bytes>(1)?.0)
    };
    let length = message.len();
    channel.enqueue(message);
    channel.buffered.set(channel.buffered.get() + length);
    Ok(())
}

/// `close(channel, code, reason)` starts the closing handshake, behind what is queued.
fn close(call: &mut Call) -> Result<()> {
    let (channel, code, reason): (Resource<Channel>, Option<u16>, String) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    channel.enqueue(Message::Close(code.map(|code| CloseFrame { code: code.into(), reason: reason.into() })));
    Ok(())
}

/// Fails a connection that has not opened.
fn abandon(call: &mut Call) -> Result<()> {
    let channel: Resource<Channel> = call.arg(0)?;
    executor::cancel(channel.task.get());
    channel.fail(failure("ERR_WEBSOCKET_ABANDONED", "The WebSocket was closed before it had opened"));
    Ok(())
}
