//! The client's side of HTTP/1. Each connection has a task that does all of its I/O, and shares one [`Exchange`] at a
//! time with whoever waits for the response. Between exchanges it keeps no buffer, since a load test has thousands.

mod request;
mod response;

use super::pool::{IDLE_LIMIT, IdleTimer, Origin};
use super::route::{Dialect, MAX_HEADER_BYTES};
use super::{Answer, AnswerHead, Unanswered};
use crate::body::{Outgoing, Source};
use crate::codec::{Fault, Inbound, READS_PER_TURN, Receiver, Rest, Sending};
use crate::executor::{self, TaskId, current_task};
use crate::transport::{SocketState, Stream};
use bytes::BytesMut;
use hyper::Request;
use request::Upload;
use response::take_head;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::io::{ErrorKind, Read};
use std::rc::{Rc, Weak};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

/// What a server sends this soon after an answer could as well cross the next request on the wire.
const JUST_ANSWERED: Duration = Duration::from_millis(2);

struct Exchange {
    /// Until the connection's task begins to send it.
    unsent: Option<Upload>,
    head: Option<AnswerHead>,
    /// It also tells of a fault before the head.
    inbound: Rc<RefCell<Inbound>>,
}

/// What a connection's task shares with the pool.
struct Slot {
    socket_state: Rc<SocketState>,
    task: Cell<TaskId>,
    exchange: RefCell<Option<Rc<RefCell<Exchange>>>>,
    /// Whether an [`Http1`] exists for it.
    is_offered: Cell<bool>,
    answered_at: Cell<Instant>,
    /// When the server may close it, if the server has said.
    expiry: Cell<Option<Instant>>,
}

/// A connection that is free for one request. Dropping it unused closes it.
pub struct Http1(Rc<Slot>);

impl Drop for Http1 {
    fn drop(&mut self) {
        self.0.is_offered.set(false);
        self.0.task.get().wake();
    }
}

impl Http1 {
    /// After each exchange, it returns to `origin`.
    pub fn start(stream: Stream, origin: Weak<Origin>) -> Self {
        let slot = Rc::new(Slot {
            socket_state: stream.socket_state(),
            task: Cell::default(),
            exchange: RefCell::default(),
            is_offered: Cell::new(true),
            answered_at: Cell::new(Instant::now()),
            expiry: Cell::default(),
        });
        let (input, last_origin) = (BytesMut::new(), origin.clone());
        let mut driver = Driver {
            stream,
            slot: slot.clone(),
            origin,
            input,
            upload: None,
            write_fault: None,
            is_head: false,
            keeps_alive: true,
        };
        slot.task.set(executor::spawn(async move {
            let mut idle_timer = IdleTimer::new();
            poll_fn(|context| {
                let silence = idle_timer.check(&driver.slot.socket_state);
                let has_idled = silence >= Some(IDLE_LIMIT) && driver.slot.is_offered.get();
                if has_idled { Poll::Ready(()) } else { driver.poll(context) }
            })
            .await;
            // Not a graceful shutdown, which would wait for an aborted upload to be read.
            _ = driver.stream.finish_tls();
            drop(driver);
            last_origin.upgrade().inspect(|origin| origin.forget_closed());
        }));
        Self(slot)
    }

    pub fn socket_state(&self) -> &Rc<SocketState> {
        &self.0.socket_state
    }

    /// Whether it is open, and nothing has arrived that could be mistaken for an answer, such as a 408.
    /// Making sure costs a system call, which a request that can be repeated saves on a connection in constant use.
    pub fn is_sound(&self, can_repeat: bool, now: Instant) -> bool {
        let slot = &self.0;
        (can_repeat && now < slot.answered_at.get() + JUST_ANSWERED && slot.socket_state.is_open())
            || (slot.expiry.get().is_none_or(|at| now < at) && slot.socket_state.is_silent())
    }

    pub fn send(
        self,
        request: Request<Outgoing>,
        dialect: Dialect,
    ) -> impl Future<Output = Result<Answer, Box<Unanswered>>> {
        let receiver = Receiver { inbound: Rc::default(), connection: self.0.task.get() };
        receiver.inbound.borrow_mut().fault = (!self.0.socket_state.is_open()).then(Fault::closed);
        let (unsent, inbound) = (Some(Upload::new(request, dialect)), receiver.inbound.clone());
        let exchange = Rc::new(RefCell::new(Exchange { unsent, head: None, inbound }));
        self.0.exchange.replace(Some(exchange.clone()));
        async move {
            let head = poll_fn(|_| exchange.borrow_mut().poll_head()).await?;
            Ok((head, Source::Http1(receiver)))
        }
    }
}

impl Exchange {
    fn poll_head(&mut self) -> Poll<Result<AnswerHead, Box<Unanswered>>> {
        if let Some(head) = self.head.take() {
            return Poll::Ready(Ok(head));
        }
        let mut inbound = self.inbound.borrow_mut();
        inbound.reader = current_task();
        let Some(fault) = inbound.fault.take() else { return Poll::Pending };
        let unsent = self.unsent.take().and_then(|upload| upload.sending.body);
        Poll::Ready(Err(Box::new(Unanswered {
            error: fault.to_error("get a response"),
            has_left: unsent.is_none(),
            was_turned_away: false,
            was_cut_off: matches!(fault, Fault::Io(error) if error.kind() != ErrorKind::TimedOut),
            unsent,
        })))
    }
}

/// The connection's task.
struct Driver {
    stream: Stream,
    slot: Rc<Slot>,
    origin: Weak<Origin>,
    /// What has been read but not understood yet.
    input: BytesMut,
    /// It can outlast the response.
    upload: Option<Sending>,
    /// What ended the upload. It counts only if no whole response came before it.
    write_fault: Option<Fault>,
    is_head: bool,
    keeps_alive: bool,
}

impl Driver {
    /// Ready when the connection is to close.
    fn poll(&mut self, context: &mut Context) -> Poll<()> {
        let shared = self.slot.exchange.borrow().clone();
        if let Some(shared) = shared {
            let exchange = &mut *shared.borrow_mut();
            match self.poll_exchange(exchange, context) {
                Poll::Ready(Ok(true)) => {}
                Poll::Ready(outcome) => {
                    exchange.inbound.borrow_mut().fault =
                        outcome.err().map(|fault| self.write_fault.take().unwrap_or(fault));
                    return Poll::Ready(());
                }
                Poll::Pending => return Poll::Pending,
            }
            self.slot.exchange.take();
            let Some(origin) = self.origin.upgrade() else { return Poll::Ready(()) };
            self.slot.is_offered.set(true);
            origin.keep(Http1(self.slot.clone()));
        }
        if self.slot.is_offered.get() && self.expect_silence().is_ok() { Poll::Pending } else { Poll::Ready(()) }
    }

    /// While no response is due, any input ends the connection.
    fn expect_silence(&mut self) -> Result<(), Fault> {
        match self.stream.read(&mut [0]) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(()),
            Err(error) => Err(error.into()),
            Ok(_) => Err(Fault::closed()),
        }
    }

    /// Gives whether the connection can serve another request.
    fn poll_exchange(&mut self, exchange: &mut Exchange, context: &mut Context) -> Poll<Result<bool, Fault>> {
        let inbound = &mut *exchange.inbound.borrow_mut();
        if exchange.unsent.is_some() {
            if inbound.is_abandoned {
                return Poll::Ready(Ok(false));
            }
            // This also has the answer wake the task.
            self.expect_silence()?;
            if let Some(Upload { sending, is_head, asks_to_close }) = exchange.unsent.take() {
                (self.upload, self.is_head, self.keeps_alive) = (Some(sending), is_head, !asks_to_close);
            }
        } else if self.poll_response(&mut exchange.head, inbound, context)?.is_ready() {
            if !self.keeps_alive || !self.input.is_empty() {
                return Poll::Ready(Ok(false));
            }
            if self.upload.is_some() {
                self.expect_silence()?;
            }
        } else if inbound.is_abandoned {
            return Poll::Ready(Ok(false));
        }
        if let Some(upload) = &mut self.upload {
            match ready!(upload.poll_send(&mut self.stream, context)) {
                // A server may answer, say with 413, and close without reading the rest (RFC 9112, 9.5).
                Err(fault @ Fault::Io(_)) => {
                    (self.write_fault, self.keeps_alive) = (Some(fault), false);
                    self.slot.socket_state.assume_readable();
                    context.waker().wake_by_ref();
                }
                outcome => outcome?,
            }
            self.upload = None;
        }
        if inbound.is_whole() { Poll::Ready(Ok(self.keeps_alive)) } else { Poll::Pending }
    }

    fn poll_response(
        &mut self,
        head: &mut Option<AnswerHead>,
        inbound: &mut Inbound,
        context: &mut Context,
    ) -> Poll<Result<(), Fault>> {
        for _ in 0..READS_PER_TURN {
            // The kernel reports a reset once, so after a failed write it would pass for the body's end.
            if self.write_fault.is_some() && inbound.rest == Some(Rest::UntilClose) {
                return Poll::Ready(Err(Fault::closed()));
            }
            if inbound.rest.is_some() {
                return inbound.poll_fill(&mut self.stream, &mut self.input, MAX_HEADER_BYTES, context);
            }
            if ready!(self.stream.poll_more(&mut self.input, 0, context))? == 0 {
                return Poll::Ready(Err(Fault::closed()));
            }
            if let Some(parsed) = take_head(&mut self.input, self.is_head)? {
                let now = Instant::now();
                self.slot.answered_at.set(now);
                self.slot.expiry.set(parsed.lifetime.map(|lifetime| now + lifetime));
                self.keeps_alive &= parsed.keeps_alive;
                (*head, inbound.rest) = (Some(parsed.head), Some(parsed.rest));
                inbound.reader.wake();
            }
        }
        context.waker().wake_by_ref();
        Poll::Pending
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if let Some(exchange) = self.slot.exchange.take() {
            exchange.borrow().inbound.borrow_mut().fail(Fault::closed());
        }
    }
}
