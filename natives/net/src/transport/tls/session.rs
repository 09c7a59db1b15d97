//! One TLS connection over anything that moves bytes without blocking.

use bytes::{Buf, Bytes};
use openssl::error::ErrorStack;
use openssl::ssl::{self, ErrorCode, ShutdownState, Ssl, SslRef, SslStream};
use openssl::x509::X509VerifyResult;
use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::mem::MaybeUninit;

/// The most plaintext in a record.
pub const RECORD: usize = 16 * 1024;
/// The most that a record adds with the usual ciphers.
const RECORD_OVERHEAD: usize = 32;
/// One write takes this much at most, and sends it at once.
const BATCH: usize = 6 * RECORD;
/// Holds all that a peer usually says at once in a handshake.
const FLIGHT: usize = 8 * 1024;
/// This much may wait to be sent with the next write, as the end of a handshake does.
const LAST_FLIGHT: usize = 1024;
/// Only a peer that provokes replies and does not read them leaves this much unsent.
const MAX_UNSENT: usize = 1024 * 1024;

/// What OpenSSL refused. It travels inside an [`io::Error`].
#[derive(Debug)]
pub struct TlsError {
    pub stack: ErrorStack,
    pub verification: X509VerifyResult,
}

impl std::fmt::Display for TlsError {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.stack.errors().first().and_then(|first| first.reason()).unwrap_or("the protocol failed"))
    }
}

impl std::error::Error for TlsError {}

/// What OpenSSL reads and writes. Its writes never block, and it learns of neither the end nor a failure of the
/// input: it would give up the session and refuse to write, though the other direction may be fine.
struct Wire<B> {
    below: B,
    /// Input that OpenSSL has yet to ask for.
    ahead: Bytes,
    records: Vec<u8>,
    sent: usize,
    /// Why the last read gave nothing, unless it would have blocked: `Ok` is the end.
    stop: Option<io::Result<()>>,
}

impl<B: Read> Wire<B> {
    /// OpenSSL reads ahead only once the handshake is done. Until then it asks for each header and each body.
    fn read_ahead(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ahead.is_empty() {
            if buffer.len() >= FLIGHT {
                return self.below.read(buffer);
            }
            let mut flight = [0; FLIGHT];
            let count = self.below.read(&mut flight)?;
            self.ahead = Bytes::copy_from_slice(&flight[..count]);
        }
        let count = buffer.len().min(self.ahead.len());
        self.ahead.copy_to_slice(&mut buffer[..count]);
        if self.ahead.is_empty() {
            self.ahead = Bytes::new();
        }
        Ok(count)
    }
}

impl<B: Read> Read for Wire<B> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.records.len() > MAX_UNSENT {
            self.stop = Some(Err(nix::errno::Errno::ENOBUFS.into()));
            return Err(ErrorKind::WouldBlock.into());
        }
        match self.read_ahead(buffer) {
            Ok(0) => self.stop = Some(Ok(())),
            Err(error) if error.kind() != ErrorKind::WouldBlock => self.stop = Some(Err(error)),
            outcome => return outcome,
        }
        Err(ErrorKind::WouldBlock.into())
    }
}

impl<B> Write for Wire<B> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.records.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Session<B> {
    stream: SslStream<Wire<B>>,
    has_failed: bool,
    /// While set, no data passes: reads and writes would block.
    pub is_held: bool,
}

impl<B> Drop for Session<B> {
    fn drop(&mut self) {
        super::sys::leave_paused_callback(self.ssl());
        // OpenSSL would forget a session whose connection ends without notice, as most do.
        if !self.has_failed {
            super::sys::set_shutdown(self.ssl(), ShutdownState::SENT);
        }
    }
}

impl<B> Session<B> {
    pub fn ssl(&self) -> &SslRef {
        self.stream.ssl()
    }

    pub fn below(&self) -> &B {
        &self.stream.get_ref().below
    }

    pub fn below_mut(&mut self) -> &mut B {
        &mut self.stream.get_mut().below
    }
}

impl<B: Read + Write> Session<B> {
    /// `ssl` must have been told which side it is.
    pub fn new(ssl: Ssl, below: B) -> Result<Self, ErrorStack> {
        let wire = Wire { below, ahead: Bytes::new(), records: Vec::new(), sent: 0, stop: None };
        Ok(Self { stream: SslStream::new(ssl, wire)?, has_failed: false, is_held: false })
    }

    fn check_released(&self) -> io::Result<()> {
        if self.is_held { Err(ErrorKind::WouldBlock.into()) } else { Ok(()) }
    }

    /// `Ok` is the end of the input. A handshake that a callback has paused would block.
    fn explain(&mut self, error: &ssl::Error) -> io::Result<()> {
        match error.code() {
            ErrorCode::ZERO_RETURN => Ok(()),
            ErrorCode::SSL | ErrorCode::SYSCALL => {
                self.has_failed = true;
                // The alert that says why.
                _ = self.flush();
                let stack = error.ssl_error().cloned().unwrap_or_else(ErrorStack::get);
                Err(io::Error::new(
                    ErrorKind::InvalidData,
                    TlsError { stack, verification: self.ssl().verify_result() },
                ))
            }
            _ => self.stream.get_mut().stop.take().unwrap_or_else(|| Err(ErrorKind::WouldBlock.into())),
        }
    }

    /// Takes the handshake as far as the input allows. What it has to say waits for [`Self::flush`].
    pub fn advance_handshake(&mut self) -> io::Result<()> {
        self.stream.do_handshake().or_else(|error| self.explain(&error).and(Err(ErrorKind::UnexpectedEof.into())))
    }

    pub fn shake_hands(&mut self) -> io::Result<()> {
        let outcome = self.advance_handshake();
        match outcome {
            Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
            _ => self.flush().and(outcome),
        }
    }

    /// Decrypts at most one record, and returns how much of `room` is now initialised. An end without notice counts as
    /// an end: many peers close so, and the protocols above detect a cut message themselves.
    pub fn read_uninit(&mut self, room: &mut [MaybeUninit<u8>]) -> io::Result<usize> {
        self.check_released()?;
        self.stream.ssl_read_uninit(room).or_else(|error| self.explain(&error).map(|()| 0))
    }

    pub fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        self.check_released()?;
        self.stream.ssl_read(room).or_else(|error| self.explain(&error).map(|()| 0))
    }

    fn encrypt(&mut self, plaintext: &[u8]) -> io::Result<usize> {
        self.stream.ssl_write(plaintext).or_else(|error| self.explain(&error).and(Err(ErrorKind::BrokenPipe.into())))
    }

    /// Takes nothing while more than a little is unsent. Small pieces share a record.
    pub fn write(&mut self, pieces: &[IoSlice]) -> io::Result<usize> {
        self.check_released()?;
        if self.stream.get_ref().records.len() > LAST_FLIGHT {
            self.flush()?;
        }
        let total = pieces.iter().map(|piece| piece.len()).sum::<usize>().min(BATCH);
        self.stream.get_mut().records.reserve(total + (total / RECORD + 1) * RECORD_OVERHEAD);
        let (mut taken, mut joined) = (0, Vec::new());
        for piece in pieces {
            let mut rest = &piece[..piece.len().min(total - taken - joined.len())];
            while !rest.is_empty() {
                let wanted = RECORD.min(total - taken);
                let (front, back) = rest.split_at(rest.len().min(wanted - joined.len()));
                rest = back;
                let record = if front.len() == wanted {
                    front
                } else {
                    joined.reserve(wanted - joined.len());
                    joined.extend_from_slice(front);
                    &joined
                };
                if record.len() == wanted {
                    taken += self.encrypt(record)?;
                    joined.clear();
                }
            }
        }
        match self.flush() {
            Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
            _ => Ok(taken),
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let wire = self.stream.get_mut();
        while wire.sent < wire.records.len() {
            wire.sent += wire.below.write(&wire.records[wire.sent..])?;
        }
        (wire.records, wire.sent) = (Vec::new(), 0);
        wire.below.flush()
    }

    /// Sends bytes unencrypted, after the records so far.
    pub fn send_raw(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.get_mut().write_all(bytes)?;
        self.flush()
    }

    /// Tells the peer that nothing was cut off. Reading goes on.
    pub fn finish(&mut self) -> io::Result<()> {
        self.check_released()?;
        if !self.has_failed && !self.stream.get_shutdown().contains(ShutdownState::SENT) {
            _ = self.stream.shutdown();
        }
        self.flush()
    }
}
