//! The bytes on either side of h2, and where their frames begin. h2 keeps pings, settings and GOAWAY to itself, while
//! `node:http2` shows them, so a session looks at each frame that passes.

use bytes::{Buf, BytesMut};
use std::cell::RefCell;
use std::io;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

pub const PREFACE_LENGTH: usize = 24;
pub const HEAD_LENGTH: usize = 9;

pub const DATA: u8 = 0;
pub const HEADERS: u8 = 1;
pub const RST_STREAM: u8 = 3;
pub const SETTINGS: u8 = 4;
pub const PUSH_PROMISE: u8 = 5;
pub const PING: u8 = 6;
pub const GOAWAY: u8 = 7;
pub const CONTINUATION: u8 = 9;
pub const ALTSVC: u8 = 10;
pub const ORIGIN: u8 = 12;

pub const END_STREAM: u8 = 1;
pub const ACK: u8 = 1;
pub const END_HEADERS: u8 = 4;

#[derive(Clone, Copy)]
pub struct Head {
    pub length: usize,
    pub kind: u8,
    pub flags: u8,
    pub id: u32,
}

impl Head {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let mut head = bytes.get(..HEAD_LENGTH)?;
        let length = head.get_uint(3) as usize;
        Some(Self { length, kind: head.get_u8(), flags: head.get_u8(), id: head.get_u32() & (u32::MAX >> 1) })
    }

    pub fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

pub fn write(output: &mut Vec<u8>, kind: u8, id: u32, payload: &[u8]) {
    output.extend_from_slice(&(payload.len() as u32).to_be_bytes()[1..]);
    output.extend([kind, 0]);
    output.extend(id.to_be_bytes());
    output.extend_from_slice(payload);
}

/// The code in a RST_STREAM frame.
pub fn code(payload: &[u8]) -> u32 {
    payload.first_chunk().map_or(0, |&bytes| u32::from_be_bytes(bytes))
}

/// The last value of one setting in a SETTINGS frame.
pub fn setting(payload: &[u8], id: u8) -> Option<u32> {
    payload.as_chunks::<6>().0.iter().rfind(|entry| entry[..2] == [0, id]).map(|entry| code(&entry[2..]))
}

#[derive(Default)]
pub struct Buffers {
    pub input: BytesMut,
    pub output: Vec<u8>,
}

/// h2's connection. It takes any amount, since JavaScript gives a stream more only when the socket has taken the last.
#[derive(Clone, Default)]
pub struct Pipe(pub Rc<RefCell<Buffers>>);

impl AsyncRead for Pipe {
    fn poll_read(self: Pin<&mut Self>, _: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let input = &mut self.0.borrow_mut().input;
        if input.is_empty() {
            return Poll::Pending;
        }
        let count = input.len().min(buffer.remaining());
        buffer.put_slice(&input[..count]);
        input.advance(count);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Pipe {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.0.borrow_mut().output.extend_from_slice(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
