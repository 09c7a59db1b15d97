//! A message on its way out.

use super::Fault;
use crate::body::Outgoing;
use crate::transport::{Stream, pending_if_blocked};
use crate::wire::assemble;
use bytes::{Buf, Bytes};
use hyper::body::Body;
use std::fmt::Write as _;
use std::io::{ErrorKind, IoSlice, Write};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

pub struct Sending {
    /// What is still to be written: the head, and then a piece of the body between its framing.
    pieces: [Bytes; 4],
    /// Absent once all of it is in `pieces`.
    pub body: Option<Outgoing>,
    is_chunked: bool,
}

impl Sending {
    pub fn new(head: Bytes, body: Outgoing, is_chunked: bool) -> Self {
        Self { pieces: [head, Bytes::new(), Bytes::new(), Bytes::new()], body: Some(body), is_chunked }
    }

    /// Ready once all of it has gone.
    pub fn poll_send(&mut self, stream: &mut Stream, context: &mut Context) -> Poll<Result<(), Fault>> {
        loop {
            if self.pieces[1..].iter().all(Bytes::is_empty) {
                self.take_piece(context)?;
            }
            let (mut slices, mut count) = ([IoSlice::new(&[]); 4], 0);
            for piece in self.pieces.iter().filter(|piece| !piece.is_empty()) {
                slices[count] = IoSlice::new(piece);
                count += 1;
            }
            if count == 0 {
                ready!(pending_if_blocked(stream.flush()))?;
                return if self.body.is_none() { Poll::Ready(Ok(())) } else { Poll::Pending };
            }
            let mut written = ready!(pending_if_blocked(stream.write_vectored(&slices[..count])))?;
            if written == 0 {
                return Poll::Ready(Err(Fault::Io(ErrorKind::WriteZero.into())));
            }
            for piece in &mut self.pieces {
                let taken = written.min(piece.len());
                piece.advance(taken);
                written -= taken;
            }
        }
    }

    fn take_piece(&mut self, context: &mut Context) -> Result<(), Fault> {
        let Some(body) = &mut self.body else { return Ok(()) };
        let Poll::Ready(frame) = Pin::new(&mut *body).poll_frame(context) else { return Ok(()) };
        let frame = frame.transpose().map_err(|_| Fault::malformed("the body's stream failed"))?;
        let is_last = frame.is_none() || body.is_exhausted();
        let data = frame.and_then(|frame| frame.into_data().ok()).unwrap_or_default();
        if self.is_chunked {
            // The last chunk is an empty one.
            self.pieces[1] = assemble(|line| _ = write!(line, "{:X}\r\n", data.len()));
            self.pieces[3] = if is_last && !data.is_empty() { "\r\n0\r\n\r\n" } else { "\r\n" }.into();
        }
        if is_last {
            self.body = None;
        }
        self.pieces[2] = data;
        Ok(())
    }
}
