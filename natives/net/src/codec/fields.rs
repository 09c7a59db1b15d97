//! The fields of a head.

use super::Fault;
use bytes::{BufMut, BytesMut};
use httparse::{Header, Status};

pub const MAX_FIELDS: usize = 100;

/// Whether the value of a Connection header has it.
pub fn has_option(list: &[u8], option: &str) -> bool {
    list.split(|&byte| byte == b',').any(|item| item.trim_ascii().eq_ignore_ascii_case(option.as_bytes()))
}

/// How long a block of fields is, if all of it is among the `available` bytes.
pub fn block_length(status: Status<usize>, available: usize, limit: usize) -> Result<Option<usize>, Fault> {
    match status {
        Status::Complete(length) if length <= limit => Ok(Some(length)),
        Status::Partial if available < limit => Ok(None),
        _ => Err(Fault::TooLarge),
    }
}

pub fn write_field(head: &mut BytesMut, name: &str, value: &[u8]) {
    head.extend_from_slice(name.as_bytes());
    head.extend_from_slice(b": ");
    head.extend_from_slice(value);
    head.extend_from_slice(b"\r\n");
}

/// At most [`MAX_FIELDS`].
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [Header<'a>]);

impl<'a> Fields<'a> {
    #[inline]
    pub fn values(self, name: &'static str) -> impl DoubleEndedIterator<Item = &'a [u8]> {
        self.0.iter().filter(move |field| field.name.eq_ignore_ascii_case(name)).map(|field| field.value)
    }

    /// Whether their sender means to use the connection again.
    pub fn keep_alive(self, is_http_10: bool) -> bool {
        let says = |option| self.values("connection").any(|list| has_option(list, option));
        !says("close") && (!is_http_10 || says("keep-alive"))
    }

    /// Whether the last transfer coding is `chunked`, if there is any.
    pub fn is_chunked(self) -> Option<bool> {
        let last = self.values("transfer-encoding").next_back()?.rsplit(|&byte| byte == b',').next()?;
        Some(last.trim_ascii().eq_ignore_ascii_case(b"chunked"))
    }

    /// A length may be repeated, but not contradicted. Only a response may have a list of them in one field.
    pub fn declared_length(self, allows_list: bool) -> Result<Option<u64>, Fault> {
        let append = |sum: u64, &digit: &u8| sum.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into());
        let mut length = None;
        for list in self.values("content-length") {
            for digits in list.split(|&byte| allows_list && byte == b',').map(<[u8]>::trim_ascii) {
                let this = digits.iter().try_fold(0, append).filter(|&it| !digits.is_empty() && it < u64::MAX - 1);
                if this.is_none() || (length.is_some() && length != this) {
                    return Err(Fault::malformed("invalid Content-Length"));
                }
                length = this;
            }
        }
        Ok(length)
    }

    /// Appends them in the form of `wire`, with the values of one name together. A coding overrules a length.
    pub fn write_to(self, block: &mut BytesMut, has_coding: bool, is_request: bool) {
        let mut written = 0u128;
        for (first_index, first) in self.0.iter().enumerate() {
            let is_length = first.name.eq_ignore_ascii_case("content-length");
            if (written >> first_index) & 1 == 1 || (has_coding && is_length) {
                continue;
            }
            write_line(block, first);
            for (index, field) in self.0.iter().enumerate().skip(first_index + 1) {
                if !field.name.eq_ignore_ascii_case(first.name) {
                    continue;
                }
                written |= 1 << index;
                if field.name.eq_ignore_ascii_case("cookie") {
                    block.truncate(block.len() - 1);
                    block.extend_from_slice(b"; ");
                    write_value(block, field.value);
                } else if !(is_length && is_request) {
                    write_line(block, field);
                }
            }
        }
    }
}

fn write_line(block: &mut BytesMut, field: &Header) {
    let start = block.len();
    block.extend_from_slice(field.name.as_bytes());
    block[start..].make_ascii_lowercase();
    block.put_u8(b':');
    write_value(block, field.value);
}

/// A value that is folded over several lines becomes one.
fn write_value(block: &mut BytesMut, value: &[u8]) {
    let mut rest = value.trim_ascii();
    while rest.contains(&b'\n') {
        let line = rest.split(|&byte| byte == b'\n').next().unwrap_or_default();
        block.extend_from_slice(line.trim_ascii_end());
        block.put_u8(b' ');
        rest = rest[line.len()..].trim_ascii_start();
    }
    block.extend_from_slice(rest);
    block.put_u8(b'\n');
}
