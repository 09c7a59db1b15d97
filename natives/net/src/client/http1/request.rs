//! A request on its way out.

use crate::body::Outgoing;
use crate::client::route::Dialect;
use crate::codec::{self, Sending, has_option};
use crate::wire::assemble;
use bytes::{BufMut, BytesMut};
use hyper::body::Body;
use hyper::header::{CONNECTION, CONTENT_LENGTH, HeaderValue, TRANSFER_ENCODING};
use hyper::{Method, Request};
use std::fmt::Write;

pub struct Upload {
    pub sending: Sending,
    pub is_head: bool,
    pub asks_to_close: bool,
}

fn write_field(head: &mut BytesMut, name: &str, value: &[u8], dialect: Dialect) {
    let start = head.len();
    codec::write_field(head, name, value);
    if dialect == Dialect::K6 {
        let words = head[start..start + name.len()].split_mut(|&byte| byte == b'-');
        words.filter_map(<[u8]>::first_mut).for_each(u8::make_ascii_uppercase);
    }
}

impl Upload {
    /// The request has no Transfer-Encoding, and any Content-Length is true of its body.
    pub fn new(request: Request<Outgoing>, dialect: Dialect) -> Self {
        let (method, uri, headers, body) = (request.method(), request.uri(), request.headers(), request.body());
        let needs_framing = !body.is_end_stream() && !headers.contains_key(CONTENT_LENGTH);
        let length = body.size_hint().exact();
        let mut asks_to_close = false;
        let head = assemble(|head| {
            head.extend_from_slice(method.as_str().as_bytes());
            head.put_u8(b' ');
            match uri.path_and_query().filter(|_| uri.authority().is_none()) {
                Some(target) => head.extend_from_slice(target.as_str().as_bytes()),
                None => _ = write!(head, "{uri}"),
            }
            head.extend_from_slice(b" HTTP/1.1\r\n");
            for (name, value) in headers {
                asks_to_close |= name == CONNECTION && has_option(value.as_bytes(), "close");
                write_field(head, name.as_str(), value.as_bytes(), dialect);
            }
            match length {
                _ if !needs_framing => {}
                Some(bytes) => write_field(head, CONTENT_LENGTH.as_str(), HeaderValue::from(bytes).as_bytes(), dialect),
                None => write_field(head, TRANSFER_ENCODING.as_str(), b"chunked", dialect),
            }
            head.extend_from_slice(b"\r\n");
        });
        let (is_head, is_chunked) = (method == Method::HEAD, needs_framing && length.is_none());
        Self { sending: Sending::new(head, request.into_body(), is_chunked), is_head, asks_to_close }
    }
}
