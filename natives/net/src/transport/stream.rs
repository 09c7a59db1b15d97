//! A socket under any number of layers of TLS (two through an HTTPS proxy), for both `std::io` and hyper.

use super::{Socket, SocketState};
use crate::executor::yield_now;
use crate::time::timeout;
use hyper::body::{Buf, Bytes};
use hyper::rt::ReadBufCursor;
use std::future::poll_fn;
use std::io::{self, BufRead, ErrorKind, IoSlice, Read, Write};
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

/// How long unwanted input is discarded at least, so that a reset does not destroy what was sent last.
const LINGER: Duration = Duration::from_secs(2);

pub struct Stream {
    layer: Layer,
    /// What one protocol read ahead before it handed over to the next.
    unread: Bytes,
}

enum Layer {
    Plain(Socket),
    Tls(Box<Tls>),
}

struct Tls {
    session: rustls::Connection,
    below: Stream,
}

/// The socket has already arranged the wake-up.
pub fn pending_if_blocked<T>(outcome: io::Result<T>) -> Poll<io::Result<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Poll::Pending,
        outcome => Poll::Ready(outcome),
    }
}

impl From<Socket> for Stream {
    fn from(socket: Socket) -> Self {
        Self { layer: Layer::Plain(socket), unread: Bytes::new() }
    }
}

impl Stream {
    /// Adds a layer of TLS and completes its handshake.
    pub async fn secure(self, session: impl Into<rustls::Connection>) -> io::Result<Self> {
        let mut tls = Box::new(Tls { session: session.into(), below: self });
        poll_fn(|_| pending_if_blocked(tls.shake_hands())).await?;
        Ok(Self { layer: Layer::Tls(tls), unread: Bytes::new() })
    }

    pub fn starting_with(self, unread: Bytes) -> Self {
        Self { unread, ..self }
    }

    pub fn socket(&self) -> &Socket {
        match &self.layer {
            Layer::Plain(socket) => socket,
            Layer::Tls(tls) => tls.below.socket(),
        }
    }

    pub fn socket_state(&self) -> Rc<SocketState> {
        self.socket().state.clone()
    }

    pub fn agreed_on_http2(&self) -> bool {
        matches!(&self.layer, Layer::Tls(tls) if tls.session.alpn_protocol() == Some(b"h2"))
    }

    /// Input that meets a closed socket resets it, which destroys what is still unsent. So if there may be input, this
    /// waits until the peer has closed or has been sent everything, or has taken nothing for `stall_limit`.
    pub async fn close(mut self, may_have_unread_input: bool, stall_limit: Duration) {
        let socket_state = self.socket_state();
        let mut closing = pin!(async {
            poll_fn(|_| pending_if_blocked(self.finish_tls())).await?;
            if may_have_unread_input {
                self.socket().shut_down()?;
                let mut discarded = vec![0; 16 * 1024];
                while poll_fn(|_| pending_if_blocked(self.read(&mut discarded))).await? > 0 {
                    yield_now().await;
                }
            }
            io::Result::Ok(())
        });
        let (mut unsent, mut last_progress) = (0, Instant::now());
        while timeout(LINGER, closing.as_mut()).await.is_none() {
            if std::mem::replace(&mut unsent, socket_state.unsent_bytes()) != unsent {
                last_progress = Instant::now();
            }
            if unsent == 0 || last_progress.elapsed() >= stall_limit {
                return;
            }
        }
    }

    /// Tells a TLS peer that nothing was cut off. The socket stays open.
    pub fn finish_tls(&mut self) -> io::Result<()> {
        let Layer::Tls(tls) = &mut self.layer else { return Ok(()) };
        tls.session.send_close_notify();
        tls.flush()
    }
}

impl Tls {
    fn shake_hands(&mut self) -> io::Result<()> {
        loop {
            self.flush()?;
            if !self.session.is_handshaking() {
                return Ok(());
            }
            if self.receive()? == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        }
    }

    fn receive(&mut self) -> io::Result<usize> {
        let count = self.session.read_tls(&mut self.below)?;
        if let Err(error) = self.session.process_new_packets() {
            // The alert that says why.
            _ = self.flush();
            return Err(io::Error::new(ErrorKind::InvalidData, error));
        }
        Ok(count)
    }

    /// Offers the next plaintext to `take`, which returns how much it took.
    fn read_with(&mut self, take: impl FnOnce(&[u8]) -> usize) -> io::Result<usize> {
        loop {
            let mut reader = self.session.reader();
            match reader.fill_buf() {
                Ok(plaintext) => {
                    let count = take(plaintext);
                    reader.consume(count);
                    return Ok(count);
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.receive()?,
                // Many peers close without notice. HTTP and WebSocket detect a cut message themselves.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(0),
                Err(error) => return Err(error),
            };
        }
    }

    fn write(&mut self, pieces: &[IoSlice]) -> io::Result<usize> {
        self.flush()?;
        let count = self.session.writer().write_vectored(pieces)?;
        match pending_if_blocked(self.flush()) {
            Poll::Ready(Err(error)) => Err(error),
            _ => Ok(count),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        while self.session.wants_write() {
            self.session.write_tls(&mut self.below)?;
        }
        self.below.flush()
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut take = |mut bytes: &[u8]| bytes.read(buffer).unwrap_or(0);
        if !self.unread.is_empty() {
            let count = take(&self.unread);
            self.unread.advance(count);
            return Ok(count);
        }
        match &mut self.layer {
            Layer::Plain(socket) => socket.read(buffer),
            Layer::Tls(tls) => tls.read_with(take),
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, pieces: &[IoSlice]) -> io::Result<usize> {
        match &mut self.layer {
            Layer::Plain(socket) => socket.write_vectored(pieces),
            Layer::Tls(tls) => tls.write(pieces),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut self.layer {
            Layer::Plain(_) => Ok(()),
            Layer::Tls(tls) => tls.flush(),
        }
    }
}

impl hyper::rt::Read for Stream {
    fn poll_read(mut self: Pin<&mut Self>, _: &mut Context, mut cursor: ReadBufCursor) -> Poll<io::Result<()>> {
        let mut take = |bytes: &[u8]| {
            let count = bytes.len().min(cursor.remaining());
            cursor.put_slice(&bytes[..count]);
            count
        };
        if !self.unread.is_empty() {
            let count = take(&self.unread);
            self.unread.advance(count);
            return Poll::Ready(Ok(()));
        }
        let outcome = match &mut self.layer {
            Layer::Plain(socket) => socket.read_into(&mut cursor),
            Layer::Tls(tls) => tls.read_with(take).map(drop),
        };
        pending_if_blocked(outcome.inspect(|()| self.socket().state.note_read()))
    }
}

impl hyper::rt::Write for Stream {
    fn poll_write(mut self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        pending_if_blocked(self.write(bytes))
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, _: &mut Context, pieces: &[IoSlice]) -> Poll<io::Result<usize>> {
        pending_if_blocked(self.write_vectored(pieces))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        pending_if_blocked(self.flush())
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        ready!(pending_if_blocked(self.finish_tls()))?;
        Poll::Ready(self.socket().shut_down())
    }
}
