//! Connections kept for reuse. Each has a task of its own, which holds nothing open and ends when the pool is dropped.

use super::parking::{Parked, Warmth};
use super::route::{MAX_HEADER_BYTES, Route, Setup, http1_builder};
use crate::body::Outgoing;
use crate::executor::{self, Promise, Spawner};
use crate::failure::from_http;
use crate::time::Timer;
use crate::transport::{Link, Stream};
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
const STREAM_WINDOW: u32 = 2 << 20;
/// Room for many streams that nobody is reading, so that they do not stop the others.
const CONNECTION_WINDOW: u32 = 256 << 20;

#[derive(Default)]
pub struct Pool {
    origins: RefCell<FxHashMap<Box<[u8]>, Rc<Origin>>>,
}

pub struct Origin {
    pub route: Route,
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
    Warm { connection: Http1, _warmth: Warmth },
    Parked(Parked),
}

impl Idle {
    fn berth(&self) -> &Berth {
        match self {
            Self::Warm { connection, .. } => &connection.berth,
            Self::Parked(parked) => &parked.berth,
        }
    }
}

pub struct Http1 {
    pub sender: http1::SendRequest<Outgoing>,
    pub berth: Rc<Berth>,
}

/// Where an HTTP/1 sender waits during its exchange, until the connection's task returns it to the pool.
pub struct Berth {
    pub link: Rc<Link>,
    pub sender: RefCell<Option<http1::SendRequest<Outgoing>>>,
    /// When the server may close it, if the server has said.
    pub expiry: Cell<Option<Instant>>,
}

#[derive(Clone)]
pub struct Http2 {
    pub sender: http2::SendRequest<Outgoing>,
    pub link: Rc<Link>,
}

impl Connection {
    pub fn link(&self) -> &Rc<Link> {
        match self {
            Self::Http1(connection) => &connection.berth.link,
            Self::Http2(connection) => &connection.link,
        }
    }
}

impl Pool {
    pub fn origin(&self, name: &[u8]) -> Result<Rc<Origin>> {
        let mut origins = self.origins.borrow_mut();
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
            route: Route::new(name)?,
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
        self.origins.take();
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
    /// An open connection. For a request that cannot be repeated, pays a system call to be sure of it.
    pub fn reuse(self: &Rc<Self>, can_repeat: bool) -> Option<Connection> {
        if let Some(shared) = self.shared.borrow().as_ref().filter(|shared| !shared.sender.is_closed()) {
            return Some(Connection::Http2(shared.clone()));
        }
        let is_sound =
            |berth: &Berth| berth.expiry.get().is_none_or(|at| Instant::now() < at) && berth.link.is_silent();
        let mut idle = self.idle.borrow_mut();
        std::iter::from_fn(|| idle.pop())
            .filter(|idle| can_repeat || is_sound(idle.berth()))
            .find_map(|idle| match idle {
                Idle::Warm { connection, .. } => connection.sender.is_ready().then_some(connection),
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
        let closed = idle.iter().take_while(|idle| !idle.berth().link.is_open()).count();
        idle.drain(..closed);
    }

    /// Gives `link`'s HTTP/2 connection no more requests.
    pub fn retire(&self, link: &Rc<Link>) {
        self.shared.borrow_mut().take_if(|shared| Rc::ptr_eq(&shared.link, link));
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
        let berth = Rc::new(Berth { link: stream.link(), sender: RefCell::default(), expiry: Cell::default() });
        let (sender, connection) = http1_builder().handshake(stream).await?;
        executor::spawn(drive_http1(connection, berth.clone(), Rc::downgrade(self)));
        Ok(Http1 { sender, berth })
    }

    async fn start_http2(self: &Rc<Self>, stream: Stream) -> hyper::Result<Connection> {
        let link = stream.link();
        let (sender, connection) = http2::Builder::new(Spawner)
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_header_list_size(MAX_HEADER_BYTES as u32)
            .handshake(stream)
            .await?;
        executor::spawn(async { drop(connection.await) });
        executor::spawn(watch_http2(link.clone(), Rc::downgrade(self)));
        let shared = Http2 { sender, link };
        self.shared.replace(Some(shared.clone()));
        Ok(Connection::Http2(shared))
    }
}

/// Measures how long nothing has moved on a connection, at no cost to each request.
struct Silence {
    timer: Timer,
    bytes_moved: u64,
    length: Duration,
}

impl Silence {
    fn new() -> Self {
        Self { timer: Timer::after(CHECK_PERIOD), bytes_moved: 0, length: Duration::ZERO }
    }

    /// The length of the silence, whenever it is time to look. Past the limit, fails the connection.
    fn check(&mut self, link: &Link) -> Option<Duration> {
        if !self.timer.tick(CHECK_PERIOD) {
            return None;
        }
        let moved = std::mem::replace(&mut self.bytes_moved, link.bytes_moved()) != self.bytes_moved;
        // With input waiting, it is the script that is slow.
        self.length = if moved || link.has_unread_input() { Duration::ZERO } else { self.length + CHECK_PERIOD };
        if self.length >= SILENCE_LIMIT {
            link.time_out();
        }
        Some(self.length)
    }
}

async fn drive_http1(mut connection: http1::Connection<Stream, Outgoing>, berth: Rc<Berth>, origin: Weak<Origin>) {
    let mut silence = Silence::new();
    let should_park = poll_fn(|context| {
        if connection.poll_without_shutdown(context).is_ready() {
            return Poll::Ready(false);
        }
        let free_sender = berth.sender.borrow_mut().take_if(|sender| sender.is_ready());
        if let Some(sender) = free_sender
            && let Some(origin) = origin.upgrade()
        {
            let Some(_warmth) = Warmth::claim() else { return Poll::Ready(true) };
            origin.idle.borrow_mut().push(Idle::Warm { connection: Http1 { sender, berth: berth.clone() }, _warmth });
            return Poll::Pending;
        }
        let has_idled = silence.check(&berth.link) >= Some(IDLE_LIMIT) && berth.sender.borrow().is_none();
        if has_idled { Poll::Ready(false) } else { Poll::Pending }
    })
    .await;
    let http1::Parts { io: mut stream, read_buf, .. } = connection.into_parts();
    // While the socket is writable, hyper has nothing left to send.
    let is_drained = read_buf.is_empty() && stream.socket().has_finished_connecting();
    let origin = origin.upgrade();
    match &origin {
        Some(origin) if should_park && is_drained => {
            origin.idle.borrow_mut().push(Idle::Parked(Parked::new(stream, berth)));
        }
        _ => {
            // Not a graceful shutdown, which would wait for an aborted upload to be read.
            _ = stream.finish_tls();
            drop(stream);
        }
    }
    origin.inspect(|origin| origin.forget_closed());
}

async fn watch_http2(link: Rc<Link>, origin: Weak<Origin>) {
    let mut silence = Silence::new();
    poll_fn(|_| {
        if silence.check(&link) >= Some(IDLE_LIMIT) || !link.is_open() {
            origin.upgrade().inspect(|origin| origin.retire(&link));
        }
        if link.is_open() { Poll::Pending } else { Poll::Ready(()) }
    })
    .await;
}
