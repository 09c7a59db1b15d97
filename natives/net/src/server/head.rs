//! A request's head in the form that the script gets.

use crate::wire::assemble;
use bytes::{BufMut, Bytes, BytesMut};
use hyper::header::HeaderValue;
use hyper::{Method, StatusCode, Uri, Version};
use std::cell::RefCell;
use std::net::Ipv4Addr;
use std::time::{SystemTime, UNIX_EPOCH};

pub struct Head {
    pub method: Method,
    /// The URL as the client wrote it, then the header block.
    text: Bytes,
    pub origin_length: usize,
    url_length: usize,
}

impl Head {
    /// `hosts` are the values of its Host fields.
    pub fn new<'a>(
        (method, uri, version): (Method, &'a Uri, Version),
        mut hosts: impl Iterator<Item = &'a [u8]>,
        write_fields: impl FnOnce(&mut BytesMut),
        is_secure: bool,
    ) -> Result<Self, StatusCode> {
        let named_host = hosts.next();
        let authority = uri.authority().map(|authority| authority.as_str().as_bytes());
        // RFC 9112, 3.2.
        let host = authority.or(named_host).or((version == Version::HTTP_10).then_some(b"localhost"));
        let host = host.filter(|_| hosts.next().is_none()).ok_or(StatusCode::BAD_REQUEST)?;
        if method == Method::CONNECT || method == Method::TRACE {
            return Err(StatusCode::NOT_IMPLEMENTED);
        }
        let (mut origin_length, mut url_length) = (0, 0);
        let text = assemble(|text| {
            text.extend_from_slice(if is_secure { b"https://" } else { b"http://" });
            text.extend_from_slice(host);
            origin_length = text.len();
            text.extend_from_slice(uri.path().as_bytes());
            if let Some(query) = uri.query() {
                text.put_u8(b'?');
                text.extend_from_slice(query.as_bytes());
            }
            url_length = text.len();
            text.put_u8(b'\n');
            if named_host.is_none() {
                [b"host:", host, b"\n"].into_iter().for_each(|piece| text.extend_from_slice(piece));
            }
            write_fields(text);
        });
        Ok(Self { method, text, origin_length, url_length })
    }

    pub fn url(&self) -> &[u8] {
        &self.text[..self.url_length]
    }

    pub fn headers(&self) -> &[u8] {
        &self.text[self.url_length..]
    }

    /// Only true if a URL parser would leave the URL as it is, as it would most.
    pub fn has_normal_url(&self) -> bool {
        let (origin, target) = self.url().split_at(self.origin_length);
        is_normal_target(target) && str::from_utf8(origin).is_ok_and(is_normal_origin)
    }
}

/// For a response's Date.
pub fn date() -> HeaderValue {
    thread_local!(static LATEST: RefCell<(u64, HeaderValue)> = const { RefCell::new((0, HeaderValue::from_static(""))) });
    let now = SystemTime::now();
    let second = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    LATEST.with_borrow_mut(|latest| {
        if latest.0 != second
            && let Ok(text) = httpdate::fmt_http_date(now).try_into()
        {
            *latest = (second, text);
        }
        latest.1.clone()
    })
}

fn is_normal_origin(origin: &str) -> bool {
    let (authority, default_port) =
        origin.strip_prefix("http://").map_or_else(|| (&origin["https://".len()..], "443"), |rest| (rest, "80"));
    let (host, port) = authority.split_once(':').map_or((authority, None), |(host, port)| (host, Some(port)));
    let is_normal_port =
        |port: &str| port != default_port && !port.starts_with(['0', '+']) && port.parse::<u16>().is_ok();
    // A parser reads a name that ends in a number as an address, and checks Punycode.
    let is_plain_name = || {
        host.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'))
            && host.rsplit('.').next().is_some_and(|label| label.starts_with(|first: char| first.is_ascii_lowercase()))
            && !host.contains("xn--")
    };
    port.is_none_or(is_normal_port) && (host.parse::<Ipv4Addr>().is_ok() || is_plain_name())
}

/// Only true of targets that a URL parser would leave as they are.
fn is_normal_target(target: &[u8]) -> bool {
    let is_kept = |(index, byte): (usize, &u8)| match byte {
        b'/' => !matches!(target[index + 1..], [b'.', ..] | [b'%', b'2', b'e' | b'E', ..]),
        b'!' | b'$'..=b'&' | b'('..=b';' | b'=' | b'?'..=b'Z' | b'_' | b'a'..=b'z' | b'~' => true,
        _ => false,
    };
    target.starts_with(b"/") && target.iter().enumerate().all(is_kept)
}
