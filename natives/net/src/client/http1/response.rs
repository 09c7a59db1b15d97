//! A response on its way in: its head as a script gets it, and where its body ends (RFC 9112, 6.3).

use crate::client::AnswerHead;
use crate::client::route::MAX_HEADER_BYTES;
use crate::codec::{Fault, Fields, MAX_FIELDS, NOTHING, Rest, block_length};
use crate::wire::{assemble, copy_of};
use bytes::{Buf, BufMut, Bytes, BytesMut};
use httparse::ParserConfig;
use hyper::Version;
use std::mem::MaybeUninit;
use std::time::Duration;

/// A connection is not trusted this close to the end that its server announced.
const EXPIRY_MARGIN: Duration = Duration::from_secs(1);

pub struct Parsed {
    pub head: AnswerHead,
    pub rest: Rest,
    pub keeps_alive: bool,
    pub lifetime: Option<Duration>,
}

/// Takes the final head from `input` if it is all there, and any interim ones.
pub fn take_head(input: &mut BytesMut, is_for_head: bool) -> Result<Option<Parsed>, Fault> {
    while !input.is_empty() {
        let mut slots = [const { MaybeUninit::uninit() }; MAX_FIELDS];
        let mut response = httparse::Response::new(&mut []);
        let status = ParserConfig::default()
            .allow_obsolete_multiline_headers_in_responses(true)
            .parse_response_with_uninit_headers(&mut response, input, &mut slots)?;
        let Some(length) = block_length(status, input.len(), MAX_HEADER_BYTES)? else { break };
        let parsed = match response.code.unwrap_or(0) {
            0..100 => return Err(httparse::Error::Status.into()),
            100 | 102..200 => None,
            status => Some(interpret(&response, status, is_for_head)?),
        };
        input.advance(length);
        if parsed.is_some() {
            return Ok(parsed);
        }
    }
    Ok(None)
}

fn interpret(response: &httparse::Response, status: u16, is_for_head: bool) -> Result<Parsed, Fault> {
    let (fields, is_old) = (Fields(response.headers), response.version == Some(0));
    let is_chunked = fields.is_chunked();
    let rest = match is_chunked {
        _ if is_for_head || matches!(status, 101 | 204 | 304) => NOTHING,
        Some(_) if is_old => return Err(Fault::malformed("HTTP/1.0 has no Transfer-Encoding")),
        Some(true) => Rest::ChunkSize,
        Some(false) => Rest::UntilClose,
        None => fields.declared_length(true)?.map_or(Rest::UntilClose, Rest::Length),
    };
    let head = AnswerHead {
        status,
        version: if is_old { Version::HTTP_10 } else { Version::HTTP_11 },
        reason: match response.reason.unwrap_or_default() {
            "OK" => Bytes::from_static(b"OK"),
            reason => copy_of(reason.as_bytes()),
        },
        headers: assemble(|block| {
            block.put_u8(b'\n');
            fields.write_to(block, is_chunked.is_some(), false);
        }),
        is_event_stream: fields.values("content-type").next().is_some_and(AnswerHead::names_event_stream),
    };
    let keeps_alive = status != 101 && rest != Rest::UntilClose && fields.keep_alive(is_old);
    Ok(Parsed { head, rest, keeps_alive, lifetime: fields.values("keep-alive").next().and_then(announced_lifetime) })
}

/// From `Keep-Alive: timeout=5`.
fn announced_lifetime(parameters: &[u8]) -> Option<Duration> {
    let mut parameters = str::from_utf8(parameters).ok()?.split(',');
    let seconds: u16 = parameters.find_map(|part| part.trim().strip_prefix("timeout="))?.parse().ok()?;
    let lifetime = Duration::from_secs(seconds.into());
    Some(lifetime.saturating_sub(EXPIRY_MARGIN).max(lifetime / 2))
}
