//! The life of one accepted connection: TLS, the choice of protocol, its time limits, and its end.

use super::http1::{Connection, Ending};
use super::listener::Assignment;
use super::{Phase, Server, http2};
use crate::failure::failure;
use crate::time::{Timer, timeout};
use crate::transport::{Socket, SocketState, Stream, tls};
use crate::websocket::Channel;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::net::TcpStream;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

pub const MAX_HEADER_BYTES: usize = 32 * 1024;
/// A silent connection is closed after this many checks, which together take the server's timeout.
const CHECKS_PER_TIMEOUT: u32 = 4;
/// While draining, an idle connection stays open this long: a request may be on its way.
const DRAIN_GRACE: Duration = Duration::from_millis(500);
/// A client that has closed its half may still be reading. It is taken to be gone if its answer is not prompt.
const HALF_CLOSE_GRACE: Duration = Duration::from_millis(100);

/// What the exchanges of one connection share.
pub struct Peer {
    pub server: Rc<Server>,
    /// The handlers and streams that the connection is waiting for.
    pub busy_count: Rc<Cell<u32>>,
    pub may_have_unread_input: Cell<bool>,
    /// Whether only the end of the connection will mark the end of a response, as for a stream over HTTP/1.0.
    pub is_close_delimited: Cell<bool>,
    /// The WebSocket that takes over when HTTP has ended.
    pub upgrade: RefCell<Option<Rc<Channel>>>,
    pub socket_state: Rc<SocketState>,
}

impl Drop for Peer {
    fn drop(&mut self) {
        if let Some(channel) = self.upgrade.take() {
            channel.fail(failure("ECONNRESET", "The client left before the upgrade"));
        }
    }
}

pub async fn serve(server: Rc<Server>, stream: TcpStream, _assignment: Assignment) {
    let Ok(socket) = Socket::new(stream) else { return };
    // A request has often arrived by now.
    socket.state.assume_readable();
    let mut stream = Stream::from(socket);
    if let Some(config) = &server.tls {
        let Some(Ok(secured)) = Box::pin(timeout(server.limits.timeout, tls::secure_server(stream, config))).await
        else {
            return;
        };
        stream = secured;
    }
    let (busy_count, may_have_unread_input, is_close_delimited, upgrade) = Default::default();
    let peer = Rc::new(Peer {
        server,
        socket_state: stream.socket_state(),
        busy_count,
        may_have_unread_input,
        is_close_delimited,
        upgrade,
    });
    if stream.agreed_on_http2() {
        Box::pin(http2::serve(&peer, stream)).await;
    } else {
        serve_http1(&peer, stream).await;
    }
}

async fn serve_http1(peer: &Rc<Peer>, stream: Stream) {
    let mut connection = Connection::new(peer.clone(), stream);
    let outcome = supervise(peer, DRAIN_GRACE, |context, wind_down| {
        let outcome = connection.poll(context);
        if wind_down && outcome.is_pending() && peer.upgrade.borrow().is_none() && connection.wind_down() {
            return Poll::Ready(Ending::Finished);
        }
        outcome
    });
    let Some(outcome) = outcome.await else { return };
    let (stream, unread) = connection.into_parts();
    let stall_limit = peer.server.limits.timeout;
    match outcome {
        Ending::Http2 => Box::pin(http2::serve(peer, stream.starting_with(unread))).await,
        Ending::Refused => stream.close(true, stall_limit).await,
        Ending::Broken => {}
        Ending::Finished => match peer.upgrade.take() {
            Some(channel) => {
                let max_message = peer.server.limits.max_bytes as usize;
                Box::pin(channel.accept(stream.starting_with(unread), max_message)).await;
            }
            None => {
                if peer.is_close_delimited.get() {
                    peer.socket_state.set_reset_on_close(false);
                }
                // A client that does not expect a drain may send its next request before it has read this answer.
                let is_unexpected = peer.server.phase.get() == Phase::Draining && peer.socket_state.unsent_bytes() > 0;
                stream.close(peer.may_have_unread_input.get() || is_unexpected, stall_limit).await;
            }
        },
    }
}

/// Polls a connection until it ends, or gives `None` when its client has gone or stalled.
/// `drive` is told once, `grace` into a drain, to take no more requests.
pub async fn supervise<T>(
    peer: &Peer,
    grace: Duration,
    mut drive: impl FnMut(&mut Context, bool) -> Poll<T>,
) -> Option<T> {
    let (server, socket_state) = (&peer.server, &peer.socket_state);
    let period = server.limits.timeout / CHECKS_PER_TIMEOUT;
    let (mut check, mut silent_checks, mut sent) = (Timer::after(period), 0, socket_state.sent.get());
    let (mut drain_timer, mut hang_up_timer, mut is_winding_down) = (None, None, false);
    poll_fn(|context| {
        let wind_down = match server.phase.get() {
            _ if is_winding_down => false,
            Phase::Serving => false,
            Phase::Draining => drain_timer.get_or_insert_with(|| Timer::after(grace)).has_rung(),
            Phase::Terminating => true,
        };
        if wind_down {
            is_winding_down = true;
            socket_state.assume_readable();
        }
        if let Poll::Ready(outcome) = drive(context, wind_down) {
            return Poll::Ready(Some(outcome));
        }
        if server.phase.get() == Phase::Terminating {
            return Poll::Pending;
        }
        let is_busy = peer.busy_count.get() > 0;
        if check.tick(period) {
            // Only sending counts as progress: trickled headers must not buy time.
            let has_sent = std::mem::replace(&mut sent, socket_state.sent.get()) != sent;
            silent_checks = if is_busy || has_sent { 0 } else { silent_checks + 1 };
        }
        let is_gone = socket_state.has_hung_up()
            && hang_up_timer.get_or_insert_with(|| Timer::after(HALF_CLOSE_GRACE)).tick(HALF_CLOSE_GRACE)
            && is_busy;
        if is_gone || silent_checks >= CHECKS_PER_TIMEOUT { Poll::Ready(None) } else { Poll::Pending }
    })
    .await
}
