//! A body on its way from its connection's task to whoever reads it.

use super::{Fault, NOTHING, READS_PER_TURN, Rest};
use crate::executor::{TaskId, current_task};
use crate::transport::Stream;
use bytes::{Bytes, BytesMut};
use heddle_runtime::bind::Error;
use hyper::body::{Body, Frame, SizeHint};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::take;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

#[derive(Default)]
pub struct Inbound {
    pieces: VecDeque<Bytes>,
    /// What follows `pieces`, once the head has come.
    pub rest: Option<Rest>,
    /// The reader's own buffer, while it is lent. Its contents come before `pieces`.
    room: Option<Vec<u8>>,
    /// Reads grow with the body, so that few bytes of a large one come before its reader can lend a buffer.
    bytes_read: usize,
    pub fault: Option<Fault>,
    /// It is woken once. It can be the connection's own task, which would otherwise never rest.
    pub reader: TaskId,
    pub was_asked_for: bool,
    pub is_abandoned: bool,
}

impl Inbound {
    pub fn is_whole(&self) -> bool {
        self.rest == Some(NOTHING)
    }

    pub fn fail(&mut self, fault: Fault) {
        self.fault.get_or_insert(fault);
        take(&mut self.reader).wake();
    }

    /// Takes the body from `input`, and then from `stream`, but reads no further while the reader has pieces to take.
    pub fn poll_fill(
        &mut self,
        stream: &mut Stream,
        input: &mut BytesMut,
        max_trailers: usize,
        context: &mut Context,
    ) -> Poll<Result<(), Fault>> {
        let Some(rest) = &mut self.rest else { return Poll::Pending };
        for _ in 0..READS_PER_TURN {
            let decoded = rest.decode(input, &mut self.pieces, max_trailers);
            if input.is_empty() {
                // Lets go of the memory.
                *input = BytesMut::new();
            }
            if *rest == NOTHING || !self.pieces.is_empty() {
                take(&mut self.reader).wake();
            }
            decoded?;
            if *rest == NOTHING {
                return Poll::Ready(Ok(()));
            }
            if self.is_abandoned {
                self.pieces.clear();
            } else if !self.pieces.is_empty() {
                return Poll::Pending;
            }
            let count = if let (Rest::Length(left), Some(room)) = (&mut *rest, &mut self.room) {
                let count = ready!(stream.poll_append(room, *left as usize, context))?;
                *left -= count as u64;
                take(&mut self.reader).wake();
                count
            } else {
                ready!(stream.poll_more(input, self.bytes_read, context))?
            };
            self.bytes_read = self.bytes_read.saturating_add(count);
            match count {
                0 if *rest == Rest::UntilClose => *rest = NOTHING,
                0 => return Poll::Ready(Err(Fault::closed())),
                _ if self.is_abandoned => {
                    // What has just arrived is worth skipping, but no more.
                    rest.decode(input, &mut self.pieces, max_trailers)?;
                    return if *rest == NOTHING { Poll::Ready(Ok(())) } else { Poll::Pending };
                }
                _ => {}
            }
        }
        context.waker().wake_by_ref();
        Poll::Pending
    }
}

/// The reading side. Dropping it before the body has ended costs the connection.
pub struct Receiver {
    pub inbound: Rc<RefCell<Inbound>>,
    pub connection: TaskId,
}

impl Receiver {
    /// Has the rest of a body of known length read straight into `room`, which must have the capacity.
    pub fn lend(&self, room: Vec<u8>) {
        self.inbound.borrow_mut().room = Some(room);
    }

    pub fn take_back(&self) -> Option<Vec<u8>> {
        self.inbound.borrow_mut().room.take()
    }
}

impl Body for Receiver {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(self: Pin<&mut Self>, _: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        let mut inbound = self.inbound.borrow_mut();
        let was_asked_for = std::mem::replace(&mut inbound.was_asked_for, true);
        let piece = inbound.pieces.pop_front();
        if (piece.is_some() || !was_asked_for) && inbound.pieces.is_empty() && !inbound.is_whole() {
            self.connection.wake();
        }
        match (piece, &inbound.fault) {
            (Some(piece), _) => Poll::Ready(Some(Ok(Frame::data(piece)))),
            _ if inbound.is_whole() => Poll::Ready(None),
            (_, Some(fault)) => Poll::Ready(Some(Err(fault.to_error("read the body")))),
            _ => {
                inbound.reader = current_task();
                Poll::Pending
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        let inbound = self.inbound.borrow();
        inbound.pieces.is_empty() && inbound.is_whole()
    }

    fn size_hint(&self) -> SizeHint {
        let inbound = self.inbound.borrow();
        // Many pieces mean a chunked body, whose length was never declared.
        match (inbound.rest, inbound.pieces.front()) {
            (Some(Rest::Length(left)), piece) if inbound.pieces.len() <= 1 => {
                SizeHint::with_exact(left + piece.map_or(0, Bytes::len) as u64)
            }
            _ => SizeHint::default(),
        }
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        let mut inbound = self.inbound.borrow_mut();
        if !inbound.is_whole() {
            (inbound.is_abandoned, inbound.room) = (true, None);
            self.connection.wake();
        }
    }
}
