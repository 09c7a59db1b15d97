//! Connections kept for reuse. Each has a task of its own, which holds nothing open and ends when the pool is dropped.

use super::parking::{BufferPermit, Parked};
use super::route::{Dialect, MAX_HEADER_BYTES, Route, Setup, http1_builder};
use crate::body::Outgoing;
use crate::executor::{self, Promise, Spawner};
use crate::failure::from_http;
use crate::time::Timer;
use crate::transport::tls::Trust;
use crate::transport::{SocketState, Stream};
use heddle_runtime::bind::Result;
use hyper::client::conn::{http1, http2};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

const CHECK_PERIOD: Duration = Duration::from_secs(15);
pub const IDLE_LIMIT: Duration = Duration::from_secs(60);
const SILENCE_LIMIT: Duration = Duration::from_secs(300);
/// What a server sends this soon after an answer could as well cross the next request on the wire.
const JUST_ANSWERED: Duration = Duration::from_millis(2);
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
    idle: RefCell<Vec<Idle>>,
    shared: RefCell<Option<Http2>>,
    /// Present while a connection is being opened that may turn out to serve everybody.
    negotiation: RefCell<Option<Rc<Promise<()>>>>,
    refuses_http2: Cell<bool>,
}

pub enum Connection {
    Http1(Http1),
    Http2(Http2),
}

enum Idle {
    Buffered { connection: Http1, _permit: BufferPermit },
    Parked(Parked),
}

impl Idle {
    fn slot(&self) -> &Slot {
        match self {
            Self::Buffered { connection, .. } => &connection.slot,
            Self::Parked(parked) => &parked.slot,
        }
    }
}

pub struct Http1 {
    pub sender: http1::SendRequest<Outgoing>,
    pub slot: Rc<Slot>,
}

/// Where an HTTP/1 sender waits during its exchange, until the connection's task returns it to the pool.
pub struct Slot {
    pub socket_state: Rc<SocketState>,
    pub sender: RefCell<Option<http1::SendRequest<Outgoing>>>,
    pub answered_at: Cell<Instant>,
    /// When the server may close it, if the server has said.
    pub expiry: Cell<Option<Instant>>,
}

#[derive(Clone)]
pub struct Http2 {
    pub sender: http2::SendRequest<Outgoing>,
    pub socket_state: Rc<SocketState>,
}

impl Connection {
    pub fn socket_state(&self) -> &Rc<SocketState> {
        match self {
            Self::Http1(connection) => &connection.slot.socket_state,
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
    /// An open connection, on which nothing has arrived that could be mistaken for an answer, such as a 408.
    /// Making sure costs a system call, which a request that can be repeated saves on a connection in constant use.
    pub fn reuse(self: &Rc<Self>, can_repeat: bool) -> Option<Connection> {
        if let Some(shared) = self.shared.borrow().as_ref().filter(|shared| !shared.sender.is_closed()) {
            return Some(Connection::Http2(shared.clone()));
        }
        let now = Instant::now();
        let is_sound = |slot: &Slot| {
            (can_repeat && now < slot.answered_at.get() + JUST_ANSWERED)
                || (slot.expiry.get().is_none_or(|at| now < at) && slot.socket_state.is_silent())
        };
        let mut idle = self.idle.borrow_mut();
        std::iter::from_fn(|| idle.pop())
            .filter(|idle| is_sound(idle.slot()))
            .find_map(|idle| match idle {
                Idle::Buffered { connection, .. } => connection.sender.is_ready().then_some(connection),
                Idle::Parked(parked) => self.resume(parked),
            })
            .map(Connection::Http1)
    }

    fn resume(self: &Rc<Self>, parked: Parked) -> Option<Http1> {
        // HTTP/1's handshake does no I/O, so it is ready at once.
        match pin!(self.start_http1(parked.into_stream()?)).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(started) => started.ok(),
            Poll::Pending => None,
        }
    }

    /// The oldest close first. Any others are skipped by `reuse`, or removed here later.
    fn forget_closed(&self) {
        let mut idle = self.idle.borrow_mut();
        let closed = idle.iter().take_while(|idle| !idle.slot().socket_state.is_open()).count();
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
            self.start_http1(stream).await.map(Connection::Http1)
        };
        Ok((connection.map_err(|error| from_http(&error, "start HTTP"))?, Some(setup)))
    }

    async fn start_http1(self: &Rc<Self>, stream: Stream) -> hyper::Result<Http1> {
        let slot = Rc::new(Slot {
            socket_state: stream.socket_state(),
            sender: RefCell::default(),
            answered_at: Cell::new(Instant::now()),
            expiry: Cell::default(),
        });
        let (sender, connection) = http1_builder(self.route.dialect).handshake(stream).await?;
        executor::spawn(drive_http1(connection, slot.clone(), Rc::downgrade(self)));
        Ok(Http1 { sender, slot })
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
struct IdleTimer {
    timer: Timer,
    bytes_moved: u64,
    length: Duration,
}

impl IdleTimer {
    fn new() -> Self {
        Self { timer: Timer::after(CHECK_PERIOD), bytes_moved: 0, length: Duration::ZERO }
    }

    /// The length of the silence, whenever it is time to look. Past the limit, fails the connection.
    fn check(&mut self, socket_state: &SocketState) -> Option<Duration> {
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

async fn drive_http1(mut connection: http1::Connection<Stream, Outgoing>, slot: Rc<Slot>, origin: Weak<Origin>) {
    let mut idle_timer = IdleTimer::new();
    let should_park = poll_fn(|context| {
        if connection.poll_without_shutdown(context).is_ready() {
            return Poll::Ready(false);
        }
        let free_sender = slot.sender.borrow_mut().take_if(|sender| sender.is_ready());
        if let Some(sender) = free_sender
            && let Some(origin) = origin.upgrade()
        {
            let Some(_permit) = BufferPermit::claim() else { return Poll::Ready(true) };
            origin.idle.borrow_mut().push(Idle::Buffered { connection: Http1 { sender, slot: slot.clone() }, _permit });
            return Poll::Pending;
        }
        let has_idled = idle_timer.check(&slot.socket_state) >= Some(IDLE_LIMIT) && slot.sender.borrow().is_none();
        if has_idled { Poll::Ready(false) } else { Poll::Pending }
    })
    .await;
    let http1::Parts { io: mut stream, read_buf, .. } = connection.into_parts();
    // While the socket is writable, hyper has nothing left to send.
    let is_drained = read_buf.is_empty() && stream.socket().has_finished_connecting();
    let origin = origin.upgrade();
    match &origin {
        Some(origin) if should_park && is_drained => {
            origin.idle.borrow_mut().push(Idle::Parked(Parked::new(stream, slot)));
        }
        _ => {
            // Not a graceful shutdown, which would wait for an aborted upload to be read.
            _ = stream.finish_tls();
            drop(stream);
        }
    }
    origin.inspect(|origin| origin.forget_closed());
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
