//! Where a body ends (RFC 9112, 6.3 and 7.1).

use super::{Fault, MAX_FIELDS, block_length};
use bytes::{Buf, Bytes, BytesMut};
use httparse::Status;
use std::collections::VecDeque;

const MAX_CHUNK_LINE: usize = 16 * 1024;

/// What comes next in a body.
#[derive(Clone, Copy, PartialEq)]
pub enum Rest {
    Length(u64),
    UntilClose,
    ChunkSize,
    Chunk(u64),
    ChunkEnd,
    Trailers,
}

pub const NOTHING: Rest = Rest::Length(0);

impl Rest {
    /// Moves as much of the body as `input` has to `pieces`.
    pub fn decode(
        &mut self,
        input: &mut BytesMut,
        pieces: &mut VecDeque<Bytes>,
        max_trailers: usize,
    ) -> Result<(), Fault> {
        while !input.is_empty() && *self != NOTHING {
            let mut take = |most: u64| {
                let piece =
                    if most < input.len() as u64 { input.split_to(most as usize) } else { std::mem::take(input) };
                let left = most - piece.len() as u64;
                pieces.push_back(piece.freeze());
                left
            };
            *self = match *self {
                Self::Length(left) => Self::Length(take(left)),
                Self::UntilClose => {
                    take(u64::MAX);
                    Self::UntilClose
                }
                Self::Chunk(left) => match take(left) {
                    0 => Self::ChunkEnd,
                    left => Self::Chunk(left),
                },
                Self::ChunkSize => match take_chunk_size(input)? {
                    Some(0) => Self::Trailers,
                    Some(size) => Self::Chunk(size),
                    None => break,
                },
                Self::ChunkEnd if input[..] == *b"\r" => break,
                Self::ChunkEnd if input.starts_with(b"\r\n") => {
                    input.advance(2);
                    Self::ChunkSize
                }
                Self::ChunkEnd => return Err(Fault::malformed("a chunk is longer than its size")),
                Self::Trailers => {
                    let status = match httparse::parse_headers(input, &mut [httparse::EMPTY_HEADER; MAX_FIELDS])? {
                        Status::Complete((length, _)) => Status::Complete(length),
                        Status::Partial => Status::Partial,
                    };
                    let Some(length) = block_length(status, input.len(), max_trailers)? else { break };
                    // httparse also ends a line at a bare line feed, where a proxy may not.
                    if !input[..length].split_inclusive(|&byte| byte == b'\n').all(|line| line.ends_with(b"\r\n")) {
                        return Err(Fault::malformed("a trailer does not end with CRLF"));
                    }
                    input.advance(length);
                    NOTHING
                }
            };
        }
        Ok(())
    }
}

/// httparse takes a missing size for zero, allows a line feed in an extension, and counts leading zeros as digits.
fn take_chunk_size(input: &mut BytesMut) -> Result<Option<u64>, Fault> {
    let is_one_line =
        |text: &[u8]| text[0].is_ascii_hexdigit() && text.len() < MAX_CHUNK_LINE && !text.contains(&b'\n');
    let padding = input.iter().take_while(|&&byte| byte == b'0').count();
    let padding =
        if input.get(padding).is_some_and(u8::is_ascii_hexdigit) { padding } else { padding.saturating_sub(1) };
    match httparse::parse_chunk_size(&input[padding..]) {
        Ok(Status::Complete((length, size))) if is_one_line(&input[..padding + length - 1]) => {
            input.advance(padding + length);
            Ok(Some(size))
        }
        Ok(Status::Partial) if is_one_line(input) => Ok(None),
        _ => Err(Fault::malformed("invalid chunk size")),
    }
}
