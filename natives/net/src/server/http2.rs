//! Serves HTTP/2 with h2 itself, since hyper's layer over it cannot send "100 Continue".

use super::connection::{MAX_HEADER_BYTES, Peer, supervise};
use super::exchange::{Answer, Received};
use super::head::{Head, date};
use crate::body::{Outgoing, Source};
use crate::executor;
use crate::failure::from_http2;
use crate::transport::{Stream, pending_if_blocked};
use crate::wire::write_headers;
use h2::server::{Builder, SendResponse};
use h2::{Reason, RecvStream, SendStream};
use heddle_runtime::bind;
use hyper::body::{Body, Bytes, Frame, SizeHint};
use hyper::header::{self, HeaderValue};
use hyper::{Request, Response, StatusCode};
use std::cell::RefCell;
use std::future::poll_fn;
use std::io::{self, IoSlice, Read, Write};
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

const MAX_STREAMS: u32 = 256;
const STREAM_WINDOW: u32 = 256 * 1024;
const CONNECTION_WINDOW: u32 = 4 << 20;
const MAX_SEND_BUFFER: usize = 400 * 1024;
/// h2 offers memory that has to be cleared first, so no more is used than a frame needs.
const MAX_READ: usize = 16 * 1024;

type Responder = RefCell<SendResponse<Bytes>>;

pub async fn serve(peer: &Rc<Peer>, mut stream: Stream) {
    let mut handshake = Builder::new()
        .max_header_list_size(MAX_HEADER_BYTES as u32)
        .max_concurrent_streams(MAX_STREAMS)
        .initial_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_send_buffer_size(MAX_SEND_BUFFER)
        .handshake(Io(&mut stream));
    let (mut established, mut must_wind_down) = (None, false);
    let outcome = supervise(peer, Duration::ZERO, move |context, wind_down| {
        must_wind_down |= wind_down;
        let connection = match &mut established {
            Some(connection) => connection,
            None => established.insert(ready!(Pin::new(&mut handshake).poll(context))?),
        };
        if std::mem::take(&mut must_wind_down) {
            connection.graceful_shutdown();
        }
        while let Some((request, responder)) = ready!(connection.poll_accept(context)).transpose()? {
            accept(peer, request, responder);
        }
        Poll::Ready(Ok::<(), h2::Error>(()))
    });
    if outcome.await.is_some_and(|outcome| outcome.is_ok()) {
        // The client acknowledges data for as long as it is reading.
        stream.close(true, peer.server.limits.timeout).await;
    }
}

fn accept(peer: &Rc<Peer>, request: Request<RecvStream>, responder: SendResponse<Bytes>) {
    let responder = Rc::new(RefCell::new(responder));
    let headers = request.headers();
    let expects_continue =
        headers.get(header::EXPECT).is_some_and(|value| value.as_bytes().eq_ignore_ascii_case(b"100-continue"));
    let remaining = headers.get(header::CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
    let to_invite = expects_continue.then(|| Rc::downgrade(&responder));
    let (parts, stream) = request.into_parts();
    let hosts = parts.headers.get_all(header::HOST).iter().map(HeaderValue::as_bytes);
    let line = (parts.method, &parts.uri, parts.version);
    let head = Head::new(line, hosts, |text| write_headers(text, &parts.headers), peer.server.tls.is_some());
    let body = Source::Other(Box::pin(RequestBody { stream, remaining, to_invite }));
    let has_expectation = parts.headers.contains_key(header::EXPECT);
    let request = head.map(|head| Received { head, body, has_expectation, websocket_key: None });
    let answer = Answer::new(peer.clone(), parts.version, request);
    // An error means that the stream or the connection is gone already.
    executor::spawn(async move { drop(respond(answer, responder).await) });
}

async fn respond(mut answer: Answer, responder: Rc<Responder>) -> Result<(), h2::Error> {
    let response = poll_fn(|context| match Pin::new(&mut answer).poll(context) {
        Poll::Ready(Ok(response)) => Poll::Ready(Ok(response)),
        Poll::Pending => responder.borrow_mut().poll_reset(context).map(|reason| Err(h2::Error::from(reason?))),
    });
    let (mut head, body) = response.await?.into_parts();
    // RFC 9113, 8.2.2. The other headers of a connection are removed for any protocol.
    for name in [header::CONNECTION, header::UPGRADE, header::TE, header::TRANSFER_ENCODING] {
        head.headers.remove(name);
    }
    if let Ok(entry) = head.headers.try_entry(header::DATE) {
        _ = entry.or_try_insert(date());
    }
    let is_empty = body.is_end_stream();
    if let Some(length) = body.size_hint().exact().filter(|_| !is_empty) {
        _ = head.headers.try_insert(header::CONTENT_LENGTH, length.into());
    }
    let stream = responder.borrow_mut().send_response(Response::from_parts(head, ()), is_empty)?;
    drop(responder);
    if is_empty { Ok(()) } else { send_body(body, stream).await }
}

async fn send_body(mut body: Outgoing, mut stream: SendStream<Bytes>) -> Result<(), h2::Error> {
    loop {
        let frame = poll_fn(|context| match stream.poll_reset(context)? {
            Poll::Ready(reason) => Poll::Ready(Err(h2::Error::from(reason))),
            Poll::Pending => Pin::new(&mut body).poll_frame(context).map(Ok),
        });
        let chunk = match frame.await? {
            Some(Ok(frame)) => frame.into_data().unwrap_or_default(),
            Some(Err(_)) => {
                stream.send_reset(Reason::INTERNAL_ERROR);
                return Ok(());
            }
            None => return stream.send_data(Bytes::new(), true),
        };
        if body.is_end_stream() {
            return stream.send_data(chunk, true);
        }
        // h2 queues any amount, so waiting for room is the backpressure.
        stream.reserve_capacity(1);
        while stream.capacity() == 0 {
            poll_fn(|context| stream.poll_capacity(context)).await.ok_or(Reason::CANCEL)??;
        }
        stream.send_data(chunk, false)?;
    }
}

struct RequestBody {
    stream: RecvStream,
    /// Of a declared length, which h2 enforces.
    remaining: Option<u64>,
    /// Present while the client waits for "100 Continue". It is of no use once the response has begun.
    to_invite: Option<Weak<Responder>>,
}

impl Body for RequestBody {
    type Data = Bytes;
    type Error = bind::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<bind::Result<Frame<Bytes>>>> {
        if let Some(responder) = self.to_invite.take().and_then(|responder| responder.upgrade()) {
            let mut invitation = Response::new(());
            *invitation.status_mut() = StatusCode::CONTINUE;
            _ = responder.borrow_mut().send_informational(invitation);
        }
        let data = self.stream.poll_data(context).map_err(|error| from_http2(&error, "read the body"));
        data.map_ok(|data| {
            _ = self.stream.flow_control().release_capacity(data.len());
            self.remaining = self.remaining.map(|remaining| remaining.saturating_sub(data.len() as u64));
            Frame::data(data)
        })
    }

    fn is_end_stream(&self) -> bool {
        self.stream.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.remaining.map(SizeHint::with_exact).unwrap_or_default()
    }
}

/// Lends a stream to h2. Closing it is left to the lender.
struct Io<'a>(&'a mut Stream);

impl AsyncRead for Io<'_> {
    fn poll_read(mut self: Pin<&mut Self>, _: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let room = buffer.initialize_unfilled_to(buffer.remaining().min(MAX_READ));
        pending_if_blocked(self.0.read(room)).map_ok(|count| buffer.advance(count))
    }
}

impl AsyncWrite for Io<'_> {
    fn poll_write(mut self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        pending_if_blocked(self.0.write(bytes))
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, _: &mut Context, pieces: &[IoSlice]) -> Poll<io::Result<usize>> {
        pending_if_blocked(self.0.write_vectored(pieces))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        pending_if_blocked(self.0.flush())
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.poll_flush(context)
    }
}
