//! The phases of one request, taken beside the socket so that a busy script distorts them as little as possible.

use super::route::Setup;
use crate::transport::SocketState;
use hyper::Version;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// Blocked, connecting, TLS, sending, waiting and receiving, in milliseconds; then bytes sent and received;
/// then the answer's HTTP version, times ten, or 0.
pub type Timings = (f64, f64, f64, f64, f64, f64, u64, u64, u16);

pub struct Stopwatch {
    start: Instant,
    setup: Setup,
    socket_state: Option<Rc<SocketState>>,
    connected: Option<Instant>,
    sent: Option<Instant>,
    answered: Option<Instant>,
    received: Option<Instant>,
    version: u16,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self {
            start: Instant::now(),
            setup: Setup::default(),
            socket_state: None,
            connected: None,
            sent: None,
            answered: None,
            received: None,
            version: 0,
        }
    }

    /// On a `shared` connection no write is known to be this request's, so its sending counts as waiting.
    pub fn connected(&mut self, socket_state: &Rc<SocketState>, setup: Option<Setup>, shared: bool) {
        socket_state.timed.set(!shared);
        socket_state.first_read.set(None);
        (self.socket_state, self.setup, self.connected) =
            (Some(socket_state.clone()), setup.unwrap_or_default(), Some(Instant::now()));
    }

    pub fn answered(&mut self, version: Version) {
        self.version = match version {
            Version::HTTP_2 => 20,
            Version::HTTP_10 => 10,
            _ => 11,
        };
        self.sent = self.socket_state.as_ref().and_then(|socket_state| socket_state.last_write.take());
        let first_read = self.socket_state.as_ref().and_then(|socket_state| socket_state.first_read.get());
        self.answered = Some(first_read.or_else(|| self.last_arrival()).unwrap_or_else(Instant::now));
    }

    /// The whole body has been read.
    pub fn received(&mut self) {
        self.received = self.last_arrival();
    }

    fn last_arrival(&self) -> Option<Instant> {
        self.socket_state.as_ref()?.last_arrival.get()
    }

    pub fn socket_state(&self) -> Option<Rc<SocketState>> {
        self.socket_state.clone()
    }

    pub fn finish(self) -> Timings {
        let now = Instant::now();
        let connected = self.connected.unwrap_or(now);
        let answered = self.answered.unwrap_or(now).max(connected);
        let end = self.received.unwrap_or(now).max(answered);
        let sent = self.sent.unwrap_or(connected).max(connected).min(answered);
        let Setup { connecting, securing } = self.setup;
        let blocked = (connected - self.start).saturating_sub(connecting + securing);
        let [blocked, connecting, securing, sending, waiting, receiving] =
            [blocked, connecting, securing, sent - connected, answered - sent, end - answered]
                .map(|phase: Duration| phase.as_secs_f64() * 1e3);
        let (bytes_sent, bytes_received) = self.socket_state.map_or((0, 0), |socket_state| socket_state.take_counts());
        (blocked, connecting, securing, sending, waiting, receiving, bytes_sent, bytes_received, self.version)
    }
}
