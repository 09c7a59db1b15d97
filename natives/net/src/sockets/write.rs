//! Writing strings and views to a stream, with one system call where they fit.
//!
//! A write gives the count of bytes if it is finished, `BLOCKED` minus the count that was taken if not, or an errno.

use super::{Connection, ConnectionRef, Sockets, reply};
use crate::transport::Stream;
use heddle_runtime::bind::{Call, Error, Exports, Result, Scope, Value, bytes_of};
use nix::errno::Errno;
use std::io::{self, ErrorKind, IoSlice, Write};
use std::ops::Range;

const BLOCKED: f64 = -4096.0;
/// A view this short is copied next to its neighbours, which is cheaper than a piece of its own.
const LONGEST_COPY: usize = 1024;
/// What has been gathered is sent once it has this many bytes of copies, or pieces.
const MOST_STAGED: usize = 256 * 1024;
const MOST_PIECES: usize = 1024;

/// Where text is encoded. It is reused, so it never shrinks below what ordinary writes need.
#[derive(Default)]
pub struct Staging {
    bytes: Vec<u8>,
    used: usize,
}

impl Staging {
    fn room(&mut self, length: usize) -> Result<&mut [u8]> {
        let end = self.used + length;
        if end > self.bytes.len() {
            let more = end - self.bytes.len();
            self.bytes.try_reserve(more).map_err(|_| Error::range("Not enough memory to write the text"))?;
            self.bytes.resize(end, 0);
        }
        Ok(&mut self.bytes[self.used..end])
    }

    fn add_text(&mut self, scope: &Scope, text: v8::Local<v8::String>, is_latin1: bool) -> Result<()> {
        let length = text.length();
        self.used += if is_latin1 {
            text.write_one_byte_v2(scope, 0, self.room(length)?, v8::WriteFlags::empty());
            length
        } else {
            text.write_utf8_v2(scope, self.room(length * 3)?, v8::WriteFlags::kReplaceInvalidUtf8, None)
        };
        Ok(())
    }

    fn clear(&mut self) {
        self.used = 0;
        if self.bytes.len() > 2 * MOST_STAGED {
            self.bytes = Vec::new();
        }
    }
}

enum Piece<'s> {
    Staged(Range<usize>),
    View(&'s [u8]),
}

pub fn install(exports: &mut Exports) {
    exports.function("write", write);
    exports.function("writev", write_all);
    exports.function("shutdown", |call| {
        let connection: ConnectionRef = call.arg(0)?;
        let outcome = connection.with_stream(|stream| stream.finish_tls().and_then(|()| stream.socket().shut_down()));
        reply(call, outcome.map(|()| 0).map_err(|error| connection.errno(error)))
    });
}

fn send(stream: &mut Stream, mut pieces: &mut [IoSlice], taken: &mut usize) -> io::Result<()> {
    IoSlice::advance_slices(&mut pieces, 0);
    while !pieces.is_empty() {
        let count = stream.write_vectored(pieces)?;
        if count == 0 {
            return Err(ErrorKind::WriteZero.into());
        }
        *taken += count;
        IoSlice::advance_slices(&mut pieces, count);
    }
    stream.flush()
}

fn report(call: &mut Call, connection: &Connection, outcome: io::Result<()>, taken: usize) -> Result<()> {
    match outcome.map_err(|error| connection.errno(error)) {
        Err(Errno::EAGAIN) => call.reply(BLOCKED - taken as f64),
        outcome => reply(call, outcome.map(|()| taken)),
    }
}

/// `write(id, data, isLatin1)`
fn write(call: &mut Call) -> Result<()> {
    let sockets = call.state::<Sockets>();
    let (connection, data): (_, Value) = (sockets.connection(call.arg(0)?)?, call.arg(1)?);
    // Taken, not borrowed: a layer may call a script that writes.
    let mut staging = sockets.staging.take();
    let bytes = match data.try_cast::<v8::String>() {
        Ok(text) => {
            let is_latin1 = call.arg(2)?;
            staging.add_text(call.scope, text, is_latin1)?;
            &staging.bytes[..staging.used]
        }
        Err(_) => bytes_of(data)?,
    };
    let mut taken = 0;
    let outcome = connection.with_stream(|stream| send(stream, &mut [IoSlice::new(bytes)], &mut taken));
    staging.clear();
    sockets.staging.replace(staging);
    report(call, &connection, outcome, taken)
}

/// `writev(id, [data, isLatin1, ...], start)`
fn write_all(call: &mut Call) -> Result<()> {
    let sockets = call.state::<Sockets>();
    let (connection, list): (_, v8::Local<v8::Array>) = (sockets.connection(call.arg(0)?)?, call.arg(1)?);
    let (mut next, mut staging, mut taken) = (call.arg(2)?, sockets.staging.take(), 0);
    let outcome = loop {
        let pieces = gather(call.scope, list, &mut next, &mut staging)?;
        let outcome = connection.with_stream(|stream| {
            if pieces.is_empty() {
                return send(stream, &mut [IoSlice::new(&staging.bytes[..staging.used])], &mut taken);
            }
            let slices = pieces.into_iter().map(|piece| match piece {
                Piece::Staged(range) => IoSlice::new(&staging.bytes[range]),
                Piece::View(bytes) => IoSlice::new(bytes),
            });
            send(stream, &mut slices.collect::<Vec<_>>(), &mut taken)
        });
        staging.clear();
        if outcome.is_err() || next >= list.length() {
            break outcome;
        }
    };
    sockets.staging.replace(staging);
    report(call, &connection, outcome, taken)
}

/// The next pieces of `list`, for one system call. There are none if all of it was staged.
fn gather<'s>(
    scope: &mut Scope<'s, '_>,
    list: v8::Local<v8::Array>,
    next: &mut u32,
    staging: &mut Staging,
) -> Result<Vec<Piece<'s>>> {
    let (mut pieces, mut listed, length) = (Vec::new(), 0, list.length());
    while *next < length && staging.used < MOST_STAGED && pieces.len() + 3 <= MOST_PIECES {
        let data = list.get_index(scope, *next).ok_or(Error::THROWN)?;
        if let Ok(text) = data.try_cast::<v8::String>() {
            let is_latin1 = list.get_index(scope, *next + 1).ok_or(Error::THROWN)?.is_true();
            staging.add_text(scope, text, is_latin1)?;
        } else {
            let bytes = bytes_of(data)?;
            if bytes.len() <= LONGEST_COPY {
                staging.room(bytes.len())?.copy_from_slice(bytes);
                staging.used += bytes.len();
            } else {
                pieces.extend((listed < staging.used).then_some(Piece::Staged(listed..staging.used)));
                pieces.push(Piece::View(bytes));
                listed = staging.used;
            }
        }
        *next += 2;
    }
    if !pieces.is_empty() && listed < staging.used {
        pieces.push(Piece::Staged(listed..staging.used));
    }
    Ok(pieces)
}
