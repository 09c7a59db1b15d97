//! Header blocks as JavaScript has them: each name and each value ends with a line feed. A space before a name marks a
//! field that must never be indexed.

use h2::ext::Protocol;
use hyper::header::{HeaderMap, HeaderName, HeaderValue};
use hyper::http::{request, response, uri};
use hyper::{Method, Request, Response, StatusCode, Uri};

/// `HeaderMap` cannot hold many more.
const MAX_FIELDS: usize = 16 * 1024;

/// Gives the ordinary fields, after `pseudo` has had each of the others.
pub fn parse(block: &[u8], mut pseudo: impl FnMut(&[u8], &[u8]) -> Option<()>) -> Option<HeaderMap> {
    let mut fields = HeaderMap::new();
    let mut lines = block.split(|&byte| byte == b'\n');
    while let (Some(line), Some(value)) = (lines.next(), lines.next()) {
        let name = line.trim_ascii_start();
        if name.starts_with(b":") {
            pseudo(name, value)?;
        } else if fields.len() < MAX_FIELDS {
            let mut value = HeaderValue::from_bytes(value).ok()?;
            value.set_sensitive(name.len() < line.len());
            fields.try_append(HeaderName::from_bytes(name).ok()?, value).ok()?;
        } else {
            return None;
        }
    }
    Some(fields)
}

pub fn parse_request(block: &[u8]) -> Option<Request<()>> {
    let (mut request, mut target) = (Request::new(()), uri::Parts::default());
    let fields = parse(block, |name, value| {
        match name {
            b":method" => *request.method_mut() = Method::from_bytes(value).ok()?,
            b":scheme" => target.scheme = Some(value.try_into().ok()?),
            b":authority" => target.authority = Some(value.try_into().ok()?),
            b":path" => target.path_and_query = Some(value.try_into().ok()?),
            b":protocol" => drop(request.extensions_mut().insert(Protocol::from(str::from_utf8(value).ok()?))),
            _ => return None,
        }
        Some(())
    })?;
    if target.authority.is_none() {
        // A `Uri` has both or neither. h2 then says "http".
        target.scheme = None;
    }
    *request.headers_mut() = fields;
    *request.uri_mut() = Uri::from_parts(target).ok()?;
    Some(request)
}

pub fn parse_response(block: &[u8]) -> Option<Response<()>> {
    let mut response = Response::new(());
    let fields = parse(block, |_, status| StatusCode::from_bytes(status).ok().map(|it| *response.status_mut() = it))?;
    *response.headers_mut() = fields;
    Some(response)
}

fn write_field(text: &mut Vec<u8>, name: &str, value: &[u8]) {
    for line in [name.as_bytes(), value] {
        text.extend_from_slice(line);
        text.push(b'\n');
    }
}

pub fn write(text: &mut Vec<u8>, fields: &HeaderMap) {
    for (name, value) in fields {
        if value.is_sensitive() {
            text.push(b' ');
        }
        write_field(text, name.as_str(), value.as_bytes());
    }
}

pub fn write_request(text: &mut Vec<u8>, head: &request::Parts) {
    let pseudo = [
        (":method", Some(head.method.as_str())),
        (":authority", head.uri.authority().map(uri::Authority::as_str)),
        (":scheme", head.uri.scheme_str()),
        (":path", head.uri.path_and_query().map(uri::PathAndQuery::as_str)),
        (":protocol", head.extensions.get().map(Protocol::as_str)),
    ];
    for (name, value) in pseudo {
        if let Some(value) = value {
            write_field(text, name, value.as_bytes());
        }
    }
    write(text, &head.headers);
}

pub fn write_response(text: &mut Vec<u8>, head: &response::Parts) {
    write_field(text, ":status", head.status.as_str().as_bytes());
    write(text, &head.headers);
}
