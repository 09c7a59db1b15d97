//! Connections kept for reuse. Each has a task of its own, which holds nothing open and ends when the pool is dropped.

use super::http1::Http1;
use super::route::{Dialect, MAX_HEADER_BYTES, Route, Setup};
use crate::body::Outgoing;
use crate::executor::{self, Promise, Spawner};
use crate::failure::from_http;
use crate::time::Timer;
use crate::transport::tls::Trust;
use crate::transport::{SocketState, Stream};
use heddle_runtime::bind::Result;
use hyper::client::conn::http2;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::rc::{Rc, Weak};
use std::task::Poll;
use std::time::{Duration, Instant};

const CHECK_PERIOD: Duration = Duration::from_secs(15);
pub const IDLE_LIMIT: Duration = Duration::from_secs(60);
const SILENCE_LIMIT: Duration = Duration::from_secs(300);
const STREAM_WINDOW: u32 = 2 << 20;
/// Room for many streams that nobody is reading, so that they do not stop the others.
const CONNECTION_WINDOW: u32 = 256 << 20;

type Origins = FxHashMap<Box<[u8]>, Rc<Origin>>;

#[derive(Default)]
pub struct Pool {
    /// Those of the request that has just been cancelled.
    pub cancelled: Cell<Option<super::timings::Timings>>,
    pub trust: Trust,
    pub dialect: Cell<Dialect>,
    /// By trust, so that an unverified connection never serves a request that wants a verified one.
    origins: [RefCell<Origins>; 2],
}

pub struct Origin {
    pub route: Route,
    pub answer_count: Cell<u64>,
    idle: RefCell<Vec<Http1>>,
    shared: RefCell<Option<Http2>>,
    /// Present while a connection is being opened that may turn out to serve everybody.
    negotiation: RefCell<Option<Rc<Promise<()>>>>,
    refuses_http2: Cell<bool>,
}

pub enum Connection {
    Http1(Http1),
    Http2(Http2),
}

#[derive(Clone)]
pub struct Http2 {
    pub sender: http2::SendRequest<Outgoing>,
    pub socket_state: Rc<SocketState>,
}

impl Connection {
    pub fn socket_state(&self) -> &Rc<SocketState> {
        match self {
            Self::Http1(connection) => connection.socket_state(),
            Self::Http2(connection) => &connection.socket_state,
        }
    }
}

impl Pool {
    pub fn new(trust: Trust) -> Self {
        Self { cancelled: Cell::default(), trust, dialect: Cell::default(), origins: Default::default() }
    }

    pub fn origin(&self, name: &[u8], wanted: Trust) -> Result<Rc<Origin>> {
        let trust = if self.trust == Trust::Any { Trust::Any } else { wanted };
        let mut origins = self.origins[trust as usize].borrow_mut();
        if let Some(origin) = origins.get(name) {
            return Ok(origin.clone());
        }
        if origins.len() == origins.capacity() {
            // A request holds its origin strongly, and a connection weakly.
            origins.retain(|_, origin| Rc::strong_count(origin) + Rc::weak_count(origin) > 1);
            let in_use = origins.len();
            origins.reserve(in_use);
        }
        let origin = Rc::new(Origin {
            route: Route::new(name, trust, self.dialect.get())?,
            answer_count: Cell::new(0),
            idle: RefCell::default(),
            shared: RefCell::default(),
            negotiation: RefCell::default(),
            refuses_http2: Cell::new(false),
        });
        origins.insert(name.into(), origin.clone());
        Ok(origin)
    }

    /// Closes the idle connections now, and the others when their exchanges end.
    pub fn close(&self) {
        self.origins.iter().for_each(|origins| drop(origins.take()));
    }
}

/// Wakes those who waited for a connection's protocol, also if its request is dropped.
struct Negotiating<'a>(&'a Origin);

impl Drop for Negotiating<'_> {
    fn drop(&mut self) {
        self.0.negotiation.take().inspect(|waiting| waiting.resolve(()));
    }
}

impl Origin {
    /// An open connection, on which nothing has arrived that could be mistaken for an answer.
    pub fn reuse(&self, can_repeat: bool) -> Option<Connection> {
        if let Some(shared) = self.shared.borrow().as_ref().filter(|shared| !shared.sender.is_closed()) {
            return Some(Connection::Http2(shared.clone()));
        }
        let now = Instant::now();
        let mut idle = self.idle.borrow_mut();
        std::iter::from_fn(|| idle.pop()).find(|idle| idle.is_sound(can_repeat, now)).map(Connection::Http1)
    }

    pub fn keep(&self, connection: Http1) {
        self.idle.borrow_mut().push(connection);
    }

    /// The oldest close first. Any others are skipped by `reuse`, or removed here later.
    pub fn forget_closed(&self) {
        let mut idle = self.idle.borrow_mut();
        let closed = idle.iter().take_while(|idle| !idle.socket_state().is_open()).count();
        idle.drain(..closed);
    }

    /// Gives `socket_state`'s HTTP/2 connection no more requests.
    pub fn retire(&self, socket_state: &Rc<SocketState>) {
        self.shared.borrow_mut().take_if(|shared| Rc::ptr_eq(&shared.socket_state, socket_state));
    }

    /// A new connection, or the HTTP/2 one that another request was already opening.
    pub async fn connect(self: &Rc<Self>) -> Result<(Connection, Option<Setup>)> {
        let mut _negotiating = None;
        let under_way = self.negotiation.borrow().clone();
        if let Some(negotiation) = under_way {
            negotiation.get().await;
            if let Some(connection) = self.reuse(false) {
                return Ok((connection, None));
            }
        } else if self.route.is_secure() && !self.refuses_http2.get() {
            self.negotiation.replace(Some(Promise::new()));
            _negotiating = Some(Negotiating(self));
        }
        let (stream, setup) = self.route.open(false).await?;
        self.refuses_http2.set(!stream.agreed_on_http2());
        let connection = if stream.agreed_on_http2() {
            Box::pin(self.start_http2(stream)).await
        } else {
            Ok(Connection::Http1(Http1::start(stream, Rc::downgrade(self))))
        };
        Ok((connection.map_err(|error| from_http(&error, "start HTTP"))?, Some(setup)))
    }

    async fn start_http2(self: &Rc<Self>, stream: Stream) -> hyper::Result<Connection> {
        let socket_state = stream.socket_state();
        let (sender, connection) = http2::Builder::new(Spawner)
            // More wait until the server has said how many it allows.
            .initial_max_send_streams(1)
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_header_list_size(MAX_HEADER_BYTES as u32)
            .handshake(stream)
            .await?;
        executor::spawn(async { drop(connection.await) });
        executor::spawn(watch_http2(socket_state.clone(), Rc::downgrade(self)));
        let shared = Http2 { sender, socket_state };
        self.shared.replace(Some(shared.clone()));
        Ok(Connection::Http2(shared))
    }
}

/// Measures how long nothing has moved on a connection, at no cost to each request.
pub struct IdleTimer {
    timer: Timer,
    bytes_moved: u64,
    length: Duration,
}

impl IdleTimer {
    pub fn new() -> Self {
        Self { timer: Timer::after(CHECK_PERIOD), bytes_moved: 0, length: Duration::ZERO }
    }

    /// The length of the silence, whenever it is time to look. Past the limit, fails the connection.
    pub fn check(&mut self, socket_state: &SocketState) -> Option<Duration> {
        if !self.timer.tick(CHECK_PERIOD) {
            return None;
        }
        let moved = std::mem::replace(&mut self.bytes_moved, socket_state.bytes_moved()) != self.bytes_moved;
        // With input waiting, it is the script that is slow.
        self.length =
            if moved || socket_state.has_unread_input() { Duration::ZERO } else { self.length + CHECK_PERIOD };
        if self.length >= SILENCE_LIMIT {
            socket_state.time_out();
        }
        Some(self.length)
    }
}

async fn watch_http2(socket_state: Rc<SocketState>, origin: Weak<Origin>) {
    let mut idle_timer = IdleTimer::new();
    poll_fn(|_| {
        if idle_timer.check(&socket_state) >= Some(IDLE_LIMIT) || !socket_state.is_open() {
            origin.upgrade().inspect(|origin| origin.retire(&socket_state));
        }
        if socket_state.is_open() { Poll::Pending } else { Poll::Ready(()) }
    })
    .await;
}
