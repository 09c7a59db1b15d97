//! The names that cross to JavaScript as an index, so that they need no new string.

use super::Fault;
use std::sync::LazyLock;

/// The methods that Node accepts, in the order of `_http_common`.
#[rustfmt::skip]
pub const METHODS: [&str; 35] = [
    "DELETE", "GET", "HEAD", "POST", "PUT", "CONNECT", "OPTIONS", "TRACE", "COPY", "LOCK", "MKCOL", "MOVE", "PROPFIND",
    "PROPPATCH", "SEARCH", "UNLOCK", "BIND", "REBIND", "UNBIND", "ACL", "REPORT", "MKACTIVITY", "CHECKOUT", "MERGE",
    "M-SEARCH", "NOTIFY", "SUBSCRIBE", "UNSUBSCRIBE", "PATCH", "PURGE", "MKCALENDAR", "LINK", "UNLINK", "SOURCE", "QUERY",
];

/// The first stands for every other name.
#[rustfmt::skip]
pub const COMMON_FIELDS: &[&str] = &[
    "", "host", "connection", "content-length", "transfer-encoding", "upgrade", "expect", "proxy-connection", "accept",
    "accept-encoding", "accept-language", "accept-ranges", "age", "authorization", "cache-control", "content-encoding",
    "content-type", "cookie", "date", "etag", "expires", "if-modified-since", "if-none-match", "keep-alive",
    "last-modified", "location", "origin", "pragma", "priority", "range", "referer", "sec-ch-ua", "sec-ch-ua-mobile",
    "sec-ch-ua-platform", "sec-fetch-dest", "sec-fetch-mode", "sec-fetch-site", "server", "set-cookie", "traceparent",
    "user-agent", "vary", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "x-request-id",
];

/// For each length, the indexes of the common fields that have it.
static BY_LENGTH: LazyLock<[Vec<u8>; 20]> = LazyLock::new(|| {
    std::array::from_fn(|length| {
        (0..).zip(COMMON_FIELDS).filter(|(_, name)| name.len() == length).map(|(index, _)| index).collect()
    })
});

pub fn field_index(name: &str) -> u8 {
    let is_it = |index: &u8| COMMON_FIELDS[usize::from(*index)].eq_ignore_ascii_case(name);
    BY_LENGTH.get(name.len()).and_then(|indexes| indexes.iter().copied().find(is_it)).unwrap_or(0)
}

/// The method that `input` starts with, or `None` if more input may still make one.
pub fn method_index(input: &[u8]) -> Result<Option<u8>, Fault> {
    let starts = |method: &&str| input.strip_prefix(method.as_bytes()).is_some_and(|rest| rest.starts_with(b" "));
    if let Some(index) = METHODS.iter().position(starts) {
        return Ok(Some(index as u8));
    }
    let shared = |method: &&str| method.bytes().zip(input).take_while(|(wanted, byte)| wanted == *byte).count();
    match METHODS.iter().map(shared).max().unwrap_or(0) {
        offset if offset == input.len() => Ok(None),
        offset => Err(Fault { code: "INVALID_METHOD", reason: "Invalid method encountered", offset }),
    }
}
