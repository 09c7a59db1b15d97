//! A socket under any number of layers of TLS (two through an HTTPS proxy), for both `std::io` and hyper.

use super::tls::Session;
use super::{Socket, SocketState};
use crate::executor::yield_now;
use crate::time::timeout;
use hyper::body::{Buf, Bytes};
use hyper::rt::ReadBufCursor;
use openssl::error::ErrorStack;
use openssl::ssl::Ssl;
use std::future::poll_fn;
use std::io::{self, ErrorKind, IoSlice, Read, Write};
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
    Tls(Box<Session<Stream>>),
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

impl From<Session<Self>> for Stream {
    fn from(session: Session<Self>) -> Self {
        Self { layer: Layer::Tls(Box::new(session)), unread: Bytes::new() }
    }
}

impl Stream {
    /// Adds a layer of TLS and completes its handshake.
    pub async fn secure(self, ssl: Result<Ssl, ErrorStack>) -> io::Result<Self> {
        let mut session = Session::new(ssl?, self)?;
        poll_fn(|_| pending_if_blocked(session.shake_hands())).await?;
        Ok(session.into())
    }

    /// The outermost layer of TLS.
    pub fn session(&mut self) -> Option<&mut Session<Self>> {
        match &mut self.layer {
            Layer::Plain(_) => None,
            Layer::Tls(tls) => Some(tls),
        }
    }

    pub fn starting_with(self, unread: Bytes) -> Self {
        Self { unread, ..self }
    }

    pub fn socket(&self) -> &Socket {
        match &self.layer {
            Layer::Plain(socket) => socket,
            Layer::Tls(tls) => tls.below().socket(),
        }
    }

    pub fn socket_mut(&mut self) -> &mut Socket {
        match &mut self.layer {
            Layer::Plain(socket) => socket,
            Layer::Tls(tls) => tls.below_mut().socket_mut(),
        }
    }

    pub fn socket_state(&self) -> Rc<SocketState> {
        self.socket().state.clone()
    }

    pub fn agreed_on_http2(&self) -> bool {
        matches!(&self.layer, Layer::Tls(tls) if tls.ssl().selected_alpn_protocol() == Some(b"h2"))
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
        self.session().map_or(Ok(()), Session::finish)
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.unread.is_empty() {
            let count = (&self.unread[..]).read(buffer)?;
            self.unread.advance(count);
            return Ok(count);
        }
        match &mut self.layer {
            Layer::Plain(socket) => socket.read(buffer),
            Layer::Tls(tls) => tls.read(buffer),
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
        if !self.unread.is_empty() {
            let count = self.unread.len().min(cursor.remaining());
            cursor.put_slice(&self.unread[..count]);
            self.unread.advance(count);
            return Poll::Ready(Ok(()));
        }
        let outcome = match &mut self.layer {
            Layer::Plain(socket) => socket.read_into(&mut cursor),
            Layer::Tls(tls) => super::tls::sys::read_into(tls, &mut cursor),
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
