//! What the client and the server of HTTP/1 share: fields, the ends of bodies, and writing a message. httparse reads the
//! syntax. `node:http` has other rules, those of Node's parser, which are in `http1`.

mod fields;
mod framing;
mod inbound;
mod sending;

pub use fields::{Fields, MAX_FIELDS, block_length, has_option, write_field};
pub use framing::{NOTHING, Rest};
pub use inbound::{Inbound, Receiver};
pub use sending::Sending;

use crate::failure::{failure, from_io, headers_too_large};
use heddle_runtime::bind::Error;
use std::borrow::Cow;
use std::io::{self, ErrorKind};

/// After so many reads in a row, other tasks get their turn.
pub const READS_PER_TURN: usize = 16;

pub enum Fault {
    Io(io::Error),
    Protocol(Cow<'static, str>),
    TooLarge,
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl Fault {
    pub fn malformed(problem: &'static str) -> Self {
        Self::Protocol(problem.into())
    }

    pub fn closed() -> Self {
        Self::Io(ErrorKind::UnexpectedEof.into())
    }

    /// `doing` completes "Could not ...".
    pub fn to_error(&self, doing: &str) -> Error {
        match self {
            Self::Io(error) => from_io(error, doing),
            Self::Protocol(problem) => failure("ERR_HTTP_PROTOCOL", format!("Could not {doing}: {problem}")),
            Self::TooLarge => headers_too_large(doing),
        }
    }
}

impl From<httparse::Error> for Fault {
    fn from(error: httparse::Error) -> Self {
        if error == httparse::Error::TooManyHeaders { Self::TooLarge } else { Self::Protocol(error.to_string().into()) }
    }
}
