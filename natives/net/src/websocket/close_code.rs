//! Finds the code of the peer's Close frame as it passes. tungstenite reports any code that it does not know as the
//! peer's own 1002, which hides both a broken peer and the registered code 1014.

use crate::transport::Stream;
use std::io::{self, Cursor, Read, Write};
use tungstenite::protocol::frame::FrameHeader;
use tungstenite::protocol::frame::coding::{CloseCode, Control, OpCode};

const BAD_GATEWAY: u16 = 1014;
/// What tungstenite is shown, and so answers with, in its place. Only the second byte differs.
const SERVER_ERROR: u16 = 1011;
const MAX_HEADER_BYTES: usize = 14;

pub fn may_be_sent(code: u16) -> bool {
    code == BAD_GATEWAY || CloseCode::from(code).is_allowed()
}

pub struct CloseCodeReader {
    pub stream: Stream,
    position: Position,
}

enum Position {
    /// With the bytes so far, and their count.
    Header([u8; MAX_HEADER_BYTES], usize),
    /// With the bytes that are left.
    Payload(u64),
    Code {
        mask: [u8; 4],
        first_byte: Option<u8>,
    },
    Over(Option<u16>),
}

const NEXT_FRAME: Position = Position::Header([0; MAX_HEADER_BYTES], 0);

impl CloseCodeReader {
    pub fn new(stream: Stream) -> Self {
        Self { stream, position: NEXT_FRAME }
    }

    pub fn code(&self) -> Option<u16> {
        if let Position::Over(code) = self.position { code } else { None }
    }
}

impl Position {
    /// Moves over the start of `bytes`, which is not empty, and returns how far.
    fn advance(&mut self, bytes: &mut [u8]) -> usize {
        let (count, next) = match *self {
            Self::Header(mut header, known) => {
                let added = bytes.len().min(MAX_HEADER_BYTES - known);
                header[known..known + added].copy_from_slice(&bytes[..added]);
                let mut cursor = Cursor::new(&header[..known + added]);
                match FrameHeader::parse(&mut cursor) {
                    Ok(Some((parsed, length))) => (cursor.position() as usize - known, Self::after(&parsed, length)),
                    Ok(None) => (added, Self::Header(header, known + added)),
                    Err(_) => (added, Self::Over(None)),
                }
            }
            Self::Payload(left) if left > bytes.len() as u64 => (bytes.len(), Self::Payload(left - bytes.len() as u64)),
            Self::Payload(left) => (left as usize, NEXT_FRAME),
            Self::Code { mask, first_byte: None } => (1, Self::Code { mask, first_byte: Some(bytes[0] ^ mask[0]) }),
            Self::Code { mask, first_byte: Some(first_byte) } => {
                let code = u16::from_be_bytes([first_byte, bytes[0] ^ mask[1]]);
                if code == BAD_GATEWAY {
                    bytes[0] = SERVER_ERROR.to_be_bytes()[1] ^ mask[1];
                }
                (1, Self::Over(Some(code)))
            }
            Self::Over(_) => return bytes.len(),
        };
        *self = next;
        count
    }

    fn after(header: &FrameHeader, length: u64) -> Self {
        match header.opcode {
            OpCode::Control(Control::Close) if length < 2 => Self::Over(None),
            OpCode::Control(Control::Close) => Self::Code { mask: header.mask.unwrap_or_default(), first_byte: None },
            _ => Self::Payload(length),
        }
    }
}

impl Read for CloseCodeReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        let mut at = 0;
        while at < count {
            at += self.position.advance(&mut buffer[at..count]);
        }
        Ok(count)
    }
}

impl Write for CloseCodeReader {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
