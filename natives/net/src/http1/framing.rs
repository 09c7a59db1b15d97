//! What a message's fields say about where it ends, and what follows it (RFC 9112, 6 and 9).
//! Whatever two parsers might read differently is refused.

use super::head::{Kind, Rules};
use super::{Fault, fault};
use httparse::Status;

// js/node/internal/http/head.js has the same flags.
const KEEPS_ALIVE: u8 = 1;
const UPGRADES: u8 = 2;
const IS_CHUNKED: u8 = 4;
const HAS_LENGTH: u8 = 8;
const HAS_CODING: u8 = 16;
const HAS_HOST: u8 = 32;
const HAS_EXPECT: u8 = 64;

/// JavaScript counts exactly up to here.
const MAX_LENGTH: u64 = (1 << 53) - 1;

#[derive(Default)]
pub struct Framing {
    flags: u8,
    pub length: u64,
    asks_to_close: bool,
    asks_to_upgrade: bool,
    names_protocol: bool,
}

fn items(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == b',').map(<[u8]>::trim_ascii)
}

impl Framing {
    /// `name` is in lower case.
    pub fn note(&mut self, name: &str, value: &[u8], rules: Rules) -> Result<(), Fault> {
        match name {
            "content-length" => return self.note_length(value, rules),
            "transfer-encoding" if !value.is_empty() => return self.note_codings(value, rules),
            "host" => self.flags |= HAS_HOST,
            "expect" => self.flags |= HAS_EXPECT,
            "upgrade" => self.names_protocol |= !value.is_empty(),
            "connection" | "proxy-connection" => {
                for option in items(value) {
                    self.flags |= if option.eq_ignore_ascii_case(b"keep-alive") { KEEPS_ALIVE } else { 0 };
                    self.asks_to_close |= option.eq_ignore_ascii_case(b"close");
                    self.asks_to_upgrade |= option.eq_ignore_ascii_case(b"upgrade");
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn note_length(&mut self, value: &[u8], rules: Rules) -> Result<(), Fault> {
        let invalid = |reason| fault("INVALID_CONTENT_LENGTH", reason);
        if self.flags & HAS_LENGTH != 0 {
            return Err(fault("UNEXPECTED_CONTENT_LENGTH", "Duplicate Content-Length"));
        }
        if self.flags & HAS_CODING != 0 && !rules.is_insecure {
            return Err(invalid("Content-Length can't be present with Transfer-Encoding"));
        }
        if value.is_empty() || !value.iter().all(u8::is_ascii_digit) {
            return Err(invalid("Invalid character in Content-Length"));
        }
        let append = |sum: u64, digit: &u8| Some(sum * 10 + u64::from(digit - b'0')).filter(|&sum| sum <= MAX_LENGTH);
        self.length = value.iter().try_fold(0, append).ok_or(invalid("Content-Length overflow"))?;
        self.flags |= HAS_LENGTH;
        Ok(())
    }

    fn note_codings(&mut self, value: &[u8], rules: Rules) -> Result<(), Fault> {
        let invalid = |reason| Err(fault("INVALID_TRANSFER_ENCODING", reason));
        if self.flags & HAS_LENGTH != 0 && !rules.is_insecure {
            return invalid("Transfer-Encoding can't be present with Content-Length");
        }
        for coding in items(value) {
            if self.flags & IS_CHUNKED != 0 && rules.kind == Kind::Request && !rules.is_insecure {
                return invalid("Invalid `Transfer-Encoding` header value");
            }
            self.flags &= !IS_CHUNKED;
            self.flags |= HAS_CODING | if coding.eq_ignore_ascii_case(b"chunked") { IS_CHUNKED } else { 0 };
        }
        Ok(())
    }

    pub fn flags(&self, minor_version: u8) -> u8 {
        let keeps_alive = !self.asks_to_close && (minor_version > 0 || self.flags & KEEPS_ALIVE != 0);
        let upgrades = self.asks_to_upgrade && self.names_protocol;
        (self.flags & !KEEPS_ALIVE) | if keeps_alive { KEEPS_ALIVE } else { 0 } | if upgrades { UPGRADES } else { 0 }
    }
}

pub fn chunk_size(line: &[u8], is_insecure: bool) -> Option<u64> {
    let mended;
    let line = if is_insecure {
        mended = [line.trim_ascii_end(), b"\r\n"].concat();
        &mended
    } else {
        line
    };
    // httparse takes a missing size for zero, and allows anything in an extension.
    let (digits, rest) = line.split_at(line.iter().position(|byte| !byte.is_ascii_hexdigit())?);
    let extensions = rest.strip_suffix(b"\r\n")?;
    let is_clean = extensions.first().is_none_or(|&first| first == b';')
        && extensions.iter().all(|&byte| byte == b'\t' || !byte.is_ascii_control());
    match httparse::parse_chunk_size(line) {
        Ok(Status::Complete((_, size))) if !digits.is_empty() && (is_clean || is_insecure) && size <= MAX_LENGTH => {
            Some(size)
        }
        _ => None,
    }
}
