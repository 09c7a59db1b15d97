//! Parses a head or a block of trailers into one string, from which JavaScript takes only what the script asks for.
//!
//! Its characters are bytes, and numbers are little-endian: flags (1), minor version (1), method or status (2), the
//! bytes consumed (3), Content-Length (7), the number of fields (3), the length of the target or reason (3), and that
//! text. Each field follows as its index among the common ones (1), two lengths (3 each), its name and its value.

use super::framing::Framing;
use super::names::{COMMON_FIELDS, field_index, method_index};
use super::{Fault, fault};
use httparse::{Error, Header, ParserConfig, Status};
use std::mem::MaybeUninit;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Request,
    Response,
    Trailers,
}

#[derive(Clone, Copy)]
pub struct Rules {
    pub kind: Kind,
    /// In values, apart from NUL and line ends.
    pub allows_controls: bool,
    /// `insecureHTTPParser`: bare line feeds, folded lines and conflicting lengths.
    pub is_insecure: bool,
    /// As Node counts: the target or reason, names and values.
    pub max_size: usize,
}

const PREFIX_LENGTH: usize = 20;
const MAX_HEAD_LENGTH: usize = (1 << 24) - 1;
const USUAL_FIELDS: usize = 64;
/// The bytes of a field's line, and at most those of the first line, that `max_size` does not count.
const LINE_OVERHEAD: usize = ": \r\n".len();
const START_OVERHEAD: usize = 32;

/// The slices are of the text that was parsed.
struct Parsed<'a, 'b> {
    length: usize,
    minor_version: u8,
    status: u16,
    text: &'b str,
    fields: &'a [Header<'b>],
}

pub fn parse(input: &[u8], rules: Rules, packed: &mut Vec<u8>) -> Result<Status<()>, Fault> {
    let method = match rules.kind {
        Kind::Request => match method_index(input)? {
            None => return Ok(Status::Partial),
            found => found,
        },
        _ => None,
    };
    let longest = rules.max_size.saturating_mul(LINE_OVERHEAD + 2).saturating_add(START_OVERHEAD).min(MAX_HEAD_LENGTH);
    let visible = &input[..input.len().min(longest)];
    let mut attempt = |text: &[u8], room: usize| {
        with_parsed(text, rules.kind, room, |parsed| pack(&parsed, text, visible, method, rules, packed))
    };
    let outcome = attempt(visible, USUAL_FIELDS).or_else(|_| {
        let head = &visible[..head_length(visible)];
        attempt(&masked(head, rules), count_lines(head) + 1)
    });
    match outcome.map_err(|error| describe(error, visible, rules.kind))? {
        Status::Complete(packing) => packing.map(Status::Complete),
        Status::Partial if input.len() >= longest => Err(overflow(input)),
        Status::Partial => check_lines(visible, rules).map(|()| Status::Partial),
    }
}

fn with_parsed<T>(text: &[u8], kind: Kind, room: usize, then: impl FnOnce(Parsed) -> T) -> httparse::Result<T> {
    let (mut usual, mut many);
    let slots: &mut [MaybeUninit<Header>] = if room <= USUAL_FIELDS {
        usual = [const { MaybeUninit::uninit() }; USUAL_FIELDS];
        &mut usual
    } else {
        many = vec![MaybeUninit::uninit(); room];
        &mut many
    };
    let mut trailers;
    let config = ParserConfig::default();
    let (status, minor_version, code, start_text, fields): (_, _, _, _, &[Header]) = match kind {
        Kind::Request => {
            let mut request = httparse::Request::new(&mut []);
            let status = config.parse_request_with_uninit_headers(&mut request, text, slots)?;
            (status, request.version, None, request.path, request.headers)
        }
        Kind::Response => {
            let mut response = httparse::Response::new(&mut []);
            let status = config.parse_response_with_uninit_headers(&mut response, text, slots)?;
            (status, response.version, response.code, response.reason, response.headers)
        }
        Kind::Trailers => {
            trailers = vec![httparse::EMPTY_HEADER; room];
            match httparse::parse_headers(text, &mut trailers)? {
                Status::Complete((length, fields)) => (Status::Complete(length), None, None, None, fields),
                Status::Partial => return Ok(Status::Partial),
            }
        }
    };
    let Status::Complete(length) = status else { return Ok(Status::Partial) };
    let (minor_version, status) = (minor_version.unwrap_or(1), code.unwrap_or(0));
    Ok(Status::Complete(then(Parsed { length, minor_version, status, text: start_text.unwrap_or(""), fields })))
}

/// `text` is what was parsed: `input`, or a masked copy of its start.
fn pack(
    parsed: &Parsed,
    text: &[u8],
    input: &[u8],
    method: Option<u8>,
    rules: Rules,
    packed: &mut Vec<u8>,
) -> Result<(), Fault> {
    let head = &input[..parsed.length];
    check_lines(head, rules)?;
    let offset_of = |part: &[u8]| part.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
    let original = |part: &[u8]| if part.is_empty() { &[] } else { &head[offset_of(part)..][..part.len()] };
    let start_text = match rules.kind {
        // httparse drops a reason that is not ASCII.
        Kind::Response if parsed.text.is_empty() => reason_of(head),
        _ => original(parsed.text.as_bytes()),
    };
    if rules.kind == Kind::Request && !is_target(start_text) && !head.starts_with(b"CONNECT ") {
        return Err(Fault {
            offset: offset_of(parsed.text.as_bytes()),
            ..fault("INVALID_URL", "Unexpected start char in url")
        });
    }
    packed.resize(PREFIX_LENGTH, 0);
    packed.extend_from_slice(start_text);
    let (mut framing, mut size) = (Framing::default(), start_text.len());
    let mut unfolded: Vec<u8>;
    for field in parsed.fields {
        let (index, name, mut value) = (field_index(field.name), field.name.as_bytes(), original(field.value));
        if rules.is_insecure && value.contains(&b'\n') {
            unfolded = value.iter().copied().filter(|byte| !matches!(byte, b'\r' | b'\n')).collect();
            value = &unfolded;
        }
        let offset = offset_of(name) + name.len();
        framing.note(COMMON_FIELDS[usize::from(index)], value, rules).map_err(|fault| Fault { offset, ..fault })?;
        size += name.len() + value.len();
        let lengths = u64::from(index) | ((name.len() as u64) << 8) | ((value.len() as u64) << 32);
        packed.extend_from_slice(&lengths.to_le_bytes()[..7]);
        packed.extend_from_slice(name);
        packed.extend_from_slice(value);
    }
    if size >= rules.max_size {
        return Err(overflow(head));
    }
    let mut put = |at: usize, width: usize, number: u64| {
        packed[at..at + width].copy_from_slice(&number.to_le_bytes()[..width]);
    };
    put(0, 1, framing.flags(parsed.minor_version).into());
    put(1, 1, parsed.minor_version.into());
    put(2, 2, method.map_or(parsed.status, u16::from).into());
    put(4, 3, parsed.length as u64);
    put(7, 7, framing.length);
    put(14, 3, parsed.fields.len() as u64);
    put(17, 3, start_text.len() as u64);
    Ok(())
}

/// A path, `*` or a whole URL. Programs append a target to an origin, and `@host/` or `.host/` would change its host.
fn is_target(text: &[u8]) -> bool {
    let scheme_length = || text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    matches!(text, [b'/' | b'*', ..]) || (scheme_length() > 0 && text[scheme_length()..].starts_with(b"://"))
}

fn reason_of(head: &[u8]) -> &[u8] {
    let line = head.split(|byte| matches!(byte, b'\r' | b'\n')).next();
    line.and_then(|line| line.get("HTTP/1.1 200 ".len()..)).unwrap_or_default()
}

fn count_lines(text: &[u8]) -> usize {
    text.iter().map(|&byte| usize::from(byte == b'\n')).sum()
}

/// Up to the end of the first empty line, or all.
fn head_length(input: &[u8]) -> usize {
    let mut length = 0;
    for line in input.split_inclusive(|&byte| byte == b'\n') {
        length += line.len();
        if matches!(line, b"\n" | b"\r\n") {
            break;
        }
    }
    length
}

/// The checks that a part of a head fails as the whole would.
fn check_lines(text: &[u8], rules: Rules) -> Result<(), Fault> {
    let pairs = text.iter().zip(text.get(1..).unwrap_or_default());
    // With no early exit, this compiles to vector instructions.
    let has_bare_feed = pairs.fold(false, |found, (&before, &byte)| found | ((byte == b'\n') & (before != b'\r')));
    if (has_bare_feed || text.starts_with(b"\n")) && !rules.is_insecure {
        return Err(fault("CR_EXPECTED", "Missing expected CR before LF"));
    }
    let first_word = || text.iter().take(START_OVERHEAD).position(|&byte| byte == b' ').unwrap_or(0);
    let counted =
        || text.len().saturating_sub(count_lines(text) * LINE_OVERHEAD + first_word() + " HTTP/1.1\r\n".len());
    if text.len() >= rules.max_size && counted() >= rules.max_size { Err(overflow(text)) } else { Ok(()) }
}

/// A copy with a letter for each byte that Node allows and httparse does not.
#[cold]
fn masked(head: &[u8], rules: Rules) -> Vec<u8> {
    let first_end = head.iter().position(|&byte| byte == b'\n').unwrap_or(head.len());
    let fields_start = if rules.kind == Kind::Trailers { 0 } else { first_end + 1 };
    let mut is_in_value = false;
    let mask = |(index, &byte): (usize, &u8)| {
        if index < fields_start {
            return if byte.is_ascii() { byte } else { b'x' };
        }
        let is_folded = matches!(head[index..], [b'\r', b'\n', b' ' | b'\t', ..] | [b'\n', b' ' | b'\t', ..]);
        match byte {
            b'\r' | b'\n' if is_in_value && is_folded && rules.is_insecure => return b' ',
            b'\r' | b'\t' => {}
            b'\n' => is_in_value = false,
            b':' => is_in_value = true,
            0 if !rules.is_insecure => {}
            _ if is_in_value && rules.allows_controls && byte.is_ascii_control() => return b'x',
            _ => {}
        }
        byte
    };
    head.iter().enumerate().map(mask).collect()
}

fn overflow(text: &[u8]) -> Fault {
    Fault { offset: text.len(), ..fault("HEADER_OVERFLOW", "Header overflow") }
}

#[cold]
fn describe(error: Error, input: &[u8], kind: Kind) -> Fault {
    let has_bare_return = || input[..head_length(input)].windows(2).any(|pair| pair[0] == b'\r' && pair[1] != b'\n');
    match error {
        Error::HeaderValue if has_bare_return() => fault("LF_EXPECTED", "Missing expected LF after header value"),
        Error::HeaderValue => fault("INVALID_HEADER_TOKEN", "Invalid header value char"),
        Error::HeaderName => fault("INVALID_HEADER_TOKEN", "Invalid header token"),
        Error::NewLine => fault("STRICT", "Expected LF after CR"),
        Error::Status => fault("INVALID_STATUS", "Invalid status code"),
        Error::Token => fault("INVALID_URL", "Invalid characters in url"),
        Error::Version if kind == Kind::Response && !input.starts_with(b"HTTP/") => {
            fault("INVALID_CONSTANT", "Expected HTTP/, RTSP/ or ICE/")
        }
        Error::Version => fault("INVALID_VERSION", "Invalid HTTP version"),
        Error::TooManyHeaders => overflow(input),
    }
}
