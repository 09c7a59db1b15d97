//! The server's side of HTTP/1: one request at a time, whose body can still arrive while its response is being sent.

use super::connection::{MAX_HEADER_BYTES, Peer};
use super::exchange::{Answer, Received};
use super::head::{Head, date};
use crate::body::{Outgoing, Source};
use crate::codec::{Fault, Fields, Inbound, MAX_FIELDS, NOTHING, Receiver, Rest, Sending};
use crate::codec::{block_length, has_option, write_field};
use crate::executor::current_task;
use crate::transport::Stream;
use crate::websocket::accept_key;
use crate::wire::{assemble, copy_of};
use bytes::{Buf, BufMut, Bytes, BytesMut};
use hyper::body::Body;
use hyper::ext::ReasonPhrase;
use hyper::header::{CONNECTION, CONTENT_LENGTH, DATE, HeaderName, HeaderValue, TRANSFER_ENCODING};
use hyper::{Method, Response, StatusCode, Uri, Version};
use std::cell::RefCell;
use std::fmt::Write;
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

const HTTP2_PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const INVITATION: &str = "HTTP/1.1 100 Continue\r\n\r\n";

pub enum Ending {
    Finished,
    /// A request could not be understood, and has been told so.
    Refused,
    Broken,
    Http2,
}

/// The connection's end of a request's body. Dropping it early fails the body.
struct Feeder(Rc<RefCell<Inbound>>);

impl Drop for Feeder {
    fn drop(&mut self) {
        let mut inbound = self.0.borrow_mut();
        if !inbound.is_whole() {
            inbound.fail(Fault::closed());
        }
    }
}

pub struct Connection {
    peer: Rc<Peer>,
    stream: Stream,
    /// What has been read but not understood yet.
    input: BytesMut,
    /// While these three are absent, the next head is due.
    feeder: Option<Feeder>,
    answer: Option<Answer>,
    sending: Option<Sending>,
    /// The client is holding its body back until it gets "100 Continue".
    awaits_invitation: bool,
    is_head: bool,
    is_http_10: bool,
    keeps_alive: bool,
    is_winding_down: bool,
    has_served: bool,
    has_refused: bool,
}

impl Connection {
    pub fn new(peer: Rc<Peer>, stream: Stream) -> Self {
        Self {
            peer,
            stream,
            input: BytesMut::new(),
            feeder: None,
            answer: None,
            sending: None,
            awaits_invitation: false,
            is_head: false,
            is_http_10: false,
            keeps_alive: true,
            is_winding_down: false,
            has_served: false,
            has_refused: false,
        }
    }

    /// With the input that was read ahead.
    pub fn into_parts(self) -> (Stream, Bytes) {
        (self.stream, self.input.freeze())
    }

    /// Takes no more requests, and gives whether it can close now.
    pub fn wind_down(&mut self) -> bool {
        self.is_winding_down = true;
        self.is_between_requests() && (self.has_served || self.input.is_empty())
    }

    fn is_between_requests(&self) -> bool {
        self.answer.is_none() && self.sending.is_none() && self.feeder.is_none()
    }

    pub fn poll(&mut self, context: &mut Context) -> Poll<Ending> {
        loop {
            if self.is_between_requests()
                && let Some(ending) = ready!(self.poll_head(context))
            {
                return Poll::Ready(ending);
            }
            self.feed_body(context);
            if ready!(self.poll_response(context)).is_err() {
                return Poll::Ready(Ending::Broken);
            }
            if self.feeder.is_some() {
                return Poll::Pending;
            }
            self.has_served = true;
            if !self.keeps_alive || self.is_winding_down {
                return Poll::Ready(if self.has_refused { Ending::Refused } else { Ending::Finished });
            }
        }
    }

    /// Ready with nothing once there is a request to answer or to refuse.
    fn poll_head(&mut self, context: &mut Context) -> Poll<Option<Ending>> {
        loop {
            if !self.input.is_empty() {
                match self.take_head() {
                    Ok(true) => return Poll::Ready(None),
                    Ok(false) => {}
                    Err(_) if !self.has_served && self.input.starts_with(HTTP2_PREFACE) => {
                        return Poll::Ready(Some(Ending::Http2));
                    }
                    Err(_) if !self.has_served && HTTP2_PREFACE.starts_with(&self.input) => {}
                    Err(fault) => {
                        self.refuse(&fault);
                        return Poll::Ready(None);
                    }
                }
            }
            match ready!(self.stream.poll_more(&mut self.input, 0, context)) {
                Ok(0) if self.input.trim_ascii().is_empty() => return Poll::Ready(Some(Ending::Finished)),
                Ok(0) | Err(_) => return Poll::Ready(Some(Ending::Broken)),
                Ok(_) => {}
            }
        }
    }

    fn refuse(&mut self, fault: &Fault) {
        let mut response = Response::new(Outgoing::EMPTY);
        *response.status_mut() = match fault {
            Fault::TooLarge => StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE,
            _ => StatusCode::BAD_REQUEST,
        };
        (self.is_head, self.keeps_alive, self.has_refused) = (false, false, true);
        self.begin_response(response);
    }

    /// Gives whether `input` had a whole head.
    fn take_head(&mut self) -> Result<bool, Fault> {
        let mut slots = [const { MaybeUninit::uninit() }; MAX_FIELDS];
        let mut request = httparse::Request::new(&mut []);
        let status = request.parse_with_uninit_headers(&self.input, &mut slots)?;
        let Some(length) = block_length(status, self.input.len(), MAX_HEADER_BYTES)? else { return Ok(false) };
        let method = Method::from_bytes(request.method.unwrap_or_default().as_bytes());
        let uri = Uri::from_maybe_shared(copy_of(request.path.unwrap_or_default().as_bytes()));
        let (Ok(method), Ok(uri)) = (method, uri) else { return Err(Fault::malformed("invalid request line")) };
        let (fields, is_http_10) = (Fields(request.headers), request.version == Some(0));
        let (is_chunked, declared_length) = (fields.is_chunked(), fields.declared_length(false)?);
        let rest = match is_chunked {
            None => Rest::Length(declared_length.unwrap_or(0)),
            Some(true) if !is_http_10 => Rest::ChunkSize,
            Some(_) => return Err(Fault::malformed("invalid Transfer-Encoding")),
        };
        // A proxy may have taken the other of the two for the end (RFC 9112, 6.1).
        self.keeps_alive = fields.keep_alive(is_http_10) && !(is_chunked.is_some() && declared_length.is_some());
        (self.is_head, self.is_http_10) = (method == Method::HEAD, is_http_10);
        let expectation = fields.values("expect").next_back();
        self.awaits_invitation = !is_http_10 && expectation.is_some_and(|it| it.eq_ignore_ascii_case(b"100-continue"));

        let body = if rest == NOTHING {
            Source::Empty
        } else {
            self.peer.may_have_unread_input.set(true);
            let receiver = Receiver { inbound: Rc::default(), connection: current_task() };
            receiver.inbound.borrow_mut().rest = Some(rest);
            self.feeder = Some(Feeder(receiver.inbound.clone()));
            Source::Http1(receiver)
        };
        let version = if is_http_10 { Version::HTTP_10 } else { Version::HTTP_11 };
        let websocket_key = (method == Method::GET && !is_http_10).then(|| websocket_key(fields)).flatten();
        let write_fields = |text: &mut BytesMut| fields.write_to(text, is_chunked.is_some(), true);
        let head =
            Head::new((method, &uri, version), fields.values("host"), write_fields, self.peer.server.tls.is_some());
        let received = head.map(|head| Received { head, body, has_expectation: expectation.is_some(), websocket_key });
        self.answer = Some(Answer::new(self.peer.clone(), version, received));
        if length == self.input.len() {
            self.input = BytesMut::new();
        } else {
            self.input.advance(length);
        }
        Ok(true)
    }

    fn feed_body(&mut self, context: &mut Context) {
        let Some(Feeder(shared)) = &self.feeder else { return };
        let mut inbound = shared.borrow_mut();
        if self.awaits_invitation && !inbound.is_abandoned {
            if !inbound.was_asked_for {
                return;
            }
            self.awaits_invitation = false;
            if self.answer.is_some() {
                self.sending = Some(Sending::new(INVITATION.into(), Outgoing::EMPTY, false));
            }
        }
        match inbound.poll_fill(&mut self.stream, &mut self.input, MAX_HEADER_BYTES, context) {
            Poll::Pending if !inbound.is_abandoned => return,
            Poll::Ready(Err(fault)) => inbound.fail(fault),
            _ => {}
        }
        self.keeps_alive &= inbound.is_whole();
        drop(inbound);
        self.feeder = None;
    }

    /// Ready once all of it has gone.
    fn poll_response(&mut self, context: &mut Context) -> Poll<Result<(), Fault>> {
        loop {
            if let Some(sending) = &mut self.sending {
                ready!(sending.poll_send(&mut self.stream, context))?;
                self.sending = None;
            }
            let Some(answer) = &mut self.answer else { return Poll::Ready(Ok(())) };
            let Ok(response) = ready!(Pin::new(answer).poll(context));
            self.answer = None;
            self.begin_response(response);
        }
    }

    fn begin_response(&mut self, response: Response<Outgoing>) {
        let (parts, body) = response.into_parts();
        let (status, is_upgrade) = (parts.status, parts.status == StatusCode::SWITCHING_PROTOCOLS);
        let is_bodiless = self.is_head || matches!(status.as_u16(), 101 | 204 | 304);
        let body = if is_bodiless { Outgoing::EMPTY } else { body };
        let mut is_chunked = false;
        let head = assemble(|head| {
            head.extend_from_slice(if self.is_http_10 { b"HTTP/1.0 " } else { b"HTTP/1.1 " });
            head.extend_from_slice(status.as_str().as_bytes());
            head.put_u8(b' ');
            let usual_reason = status.canonical_reason().unwrap_or("<none>").as_bytes();
            head.extend_from_slice(parts.extensions.get().map_or(usual_reason, ReasonPhrase::as_bytes));
            head.extend_from_slice(b"\r\n");
            let (mut has_length, mut has_date, mut says_close) = (false, false, false);
            for (name, value) in &parts.headers {
                if name == TRANSFER_ENCODING || (name == CONTENT_LENGTH && body.is_whole() && !self.is_head) {
                    continue;
                }
                has_length |= name == CONTENT_LENGTH;
                has_date |= name == DATE;
                says_close |= name == CONNECTION && has_option(value.as_bytes(), "close");
                write_field(head, name.as_str(), value.as_bytes());
            }
            let is_unframed = !has_length && !body.is_whole();
            is_chunked = is_unframed && !self.is_http_10;
            self.keeps_alive &= !(says_close || is_upgrade || self.is_winding_down || (is_unframed && self.is_http_10));
            if self.is_http_10 && self.keeps_alive {
                write_field(head, "connection", b"keep-alive");
            } else if !(self.is_http_10 || self.keeps_alive || says_close || is_upgrade) {
                write_field(head, "connection", b"close");
            }
            if is_chunked {
                write_field(head, "transfer-encoding", b"chunked");
            } else if let Some(length) = body.size_hint().exact().filter(|_| !is_bodiless) {
                _ = write!(head, "content-length: {length}\r\n");
            }
            if !has_date {
                write_field(head, "date", date().as_bytes());
            }
            head.extend_from_slice(b"\r\n");
        });
        self.sending = Some(Sending::new(head, body, is_chunked));
    }
}

/// What accepts the handshake, if the request is a valid one.
fn websocket_key(fields: Fields) -> Option<HeaderValue> {
    fields.values("sec-websocket-key").next()?;
    let pairs = fields.0.iter().filter_map(|field| {
        Some((HeaderName::from_bytes(field.name.as_bytes()).ok()?, HeaderValue::from_bytes(field.value).ok()?))
    });
    accept_key(&pairs.collect())
}
