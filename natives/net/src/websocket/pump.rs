//! Moves messages between an open WebSocket and its script, and reads no faster than the script listens.

use super::close_code::{CloseCodeReader, may_be_sent};
use super::{Channel, Event};
use crate::client::route::Dialect;
use crate::executor;
use crate::failure::{failure, from_io};
use crate::time::Timer;
use crate::transport::Stream;
use heddle_runtime::bind::{self, Error};
use nix::errno::Errno;
use std::cell::Cell;
use std::future::poll_fn;
use std::io::ErrorKind::WouldBlock;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;
use tungstenite::error::ProtocolError;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tungstenite::{Error as Fault, Message, WebSocket};

pub const ABNORMAL_CLOSURE: u16 = 1006;
const NO_STATUS: u16 = 1005;
const READ_BUFFER: usize = 16 * 1024;
/// What is read before the script has to catch up.
const BATCH_MESSAGES: usize = 256;
const BATCH_BYTES: usize = 256 * 1024;
/// Each ping queues a pong, so a peer that never reads may send only this many.
const MAX_UNANSWERED_PINGS: usize = 1000;
/// How long a closing handshake may make no progress.
pub const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a peer may read nothing of what is waiting for it.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

struct Pump<'a> {
    channel: &'a Channel,
    socket: WebSocket<CloseCodeReader>,
    /// The part of the channel's `buffered` that the protocol has taken but the kernel has not.
    unflushed: usize,
    unanswered_pings: usize,
    script_is_behind: Rc<Cell<bool>>,
    peer_close: Option<(u16, String)>,
    /// With its length, and the bytes that had been sent when it was set.
    deadline: Option<(Timer, (Duration, u64))>,
}

/// Returns the stream when the WebSocket is over.
pub async fn run(channel: &Channel, stream: Stream, role: Role, max_message: usize) -> Stream {
    let socket_state = stream.socket_state();
    socket_state.timed.set(false);
    channel.task.set(executor::current_task());
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER)
        .max_message_size(Some(max_message))
        .max_frame_size(Some(max_message));
    let mut pump = Box::new(Pump {
        channel,
        socket: WebSocket::from_raw_socket(CloseCodeReader::new(stream), role, Some(config)),
        unflushed: 0,
        unanswered_pings: 0,
        script_is_behind: Rc::default(),
        peer_close: None,
        deadline: None,
    });
    let fault = poll_fn(|_| pump.step().err().map_or(Poll::Pending, Poll::Ready)).await;
    match pump.peer_close.take() {
        Some((code, reason)) => channel.finish(code, reason, None, socket_state.take_counts()),
        None => channel.finish(ABNORMAL_CLOSURE, String::new(), Some(pump.explain(fault)), socket_state.take_counts()),
    }
    pump.socket.into_inner().stream
}

/// `None` if it would block.
fn unless_blocked<T>(outcome: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match outcome {
        Err(Fault::Io(error)) if error.kind() == WouldBlock => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn system_fault(errno: Errno) -> Fault {
    Fault::Io(errno.into())
}

impl Pump<'_> {
    /// Does what can be done now. The connection's end, clean or not, is an `Err`.
    fn step(&mut self) -> Result<(), Fault> {
        if self.channel.overflowed.get() || self.unanswered_pings > MAX_UNANSWERED_PINGS {
            return Err(system_fault(Errno::ENOBUFS));
        }
        self.write()?;
        if !self.script_is_behind.get() && !self.channel.is_paused.get() {
            self.read()?;
        }
        let limit = match self.socket.can_write() {
            true if self.unflushed == 0 => {
                self.deadline = None;
                return Ok(());
            }
            true => STALL_TIMEOUT,
            false => CLOSE_TIMEOUT,
        };
        let wait = (limit, self.socket.get_ref().stream.socket().state.sent.get());
        self.deadline.take_if(|(_, earlier)| *earlier != wait);
        let (timer, _) = self.deadline.get_or_insert_with(|| (Timer::after(limit), wait));
        if timer.has_rung() { Err(system_fault(Errno::ETIMEDOUT)) } else { Ok(()) }
    }

    fn write(&mut self) -> Result<(), Fault> {
        let mut outbox = self.channel.outbox.borrow_mut();
        while self.socket.can_write()
            && let Some(message) = outbox.pop_front()
        {
            self.unflushed += if message.is_close() || message.is_ping() { 0 } else { message.len() };
            unless_blocked(self.socket.write(message))?;
        }
        if unless_blocked(self.socket.flush())?.is_some() {
            self.channel.buffered.set(self.channel.buffered.get() - std::mem::take(&mut self.unflushed));
            self.unanswered_pings = 0;
        }
        Ok(())
    }

    fn read(&mut self) -> Result<(), Fault> {
        let (mut count, mut bytes) = (0, 0);
        let reports_pings = self.channel.dialect.get() == Dialect::K6;
        while count < BATCH_MESSAGES && bytes < BATCH_BYTES {
            let Some(message) = unless_blocked(self.socket.read())? else { break };
            (count, bytes) = (count + 1, bytes + message.len());
            match message {
                Message::Text(text) => self.channel.notify((Event::Message as u8, text.to_string())),
                Message::Binary(data) => self.channel.notify((Event::Message as u8, bind::Bytes(data.into()))),
                Message::Ping(_) => {
                    self.unanswered_pings += 1;
                    if reports_pings {
                        self.channel.notify((Event::Ping as u8,));
                    }
                }
                Message::Pong(data) if reports_pings => {
                    self.channel.notify((Event::Pong as u8, String::from_utf8_lossy(&data).into_owned()));
                }
                Message::Close(frame) => {
                    let code = self.socket.get_ref().code();
                    if code.is_some_and(|code| !may_be_sent(code)) {
                        return Err(Fault::Protocol(ProtocolError::InvalidCloseSequence));
                    }
                    let reason = frame.map(|frame| frame.reason.to_string());
                    self.peer_close = Some((code.unwrap_or(NO_STATUS), reason.unwrap_or_default()));
                }
                Message::Pong(_) | Message::Frame(_) => {}
            }
        }
        if count > 0 {
            self.script_is_behind.set(true);
            let (is_behind, task) = (self.script_is_behind.clone(), self.channel.task.get());
            executor::emit(move |_| {
                is_behind.set(false);
                task.wake();
            });
        }
        Ok(())
    }

    /// Tells the peer why, if it is at fault, and returns the error for the script.
    fn explain(&mut self, fault: Fault) -> Error {
        let (code, close_code) = match &fault {
            Fault::Io(error) => return from_io(error, "keep the WebSocket open"),
            Fault::Capacity(_) => ("ERR_WEBSOCKET_MESSAGE_TOO_LARGE", CloseCode::Size),
            Fault::Utf8(_) => ("ERR_WEBSOCKET_PROTOCOL", CloseCode::Invalid),
            _ => ("ERR_WEBSOCKET_PROTOCOL", CloseCode::Protocol),
        };
        _ = self.socket.close(Some(CloseFrame { code: close_code, reason: "".into() }));
        failure(code, fault.to_string())
    }
}
