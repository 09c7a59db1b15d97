//! Drives any codec in steps, each with a bound on its output.

use heddle_runtime::ExternalMemory;
use heddle_runtime::bind::{Error, Result};
use std::borrow::Cow;

/// The most that one call of a codec writes, as a rule. It bounds the time between two looks at whether to stop.
const LARGEST_ROOM: usize = 512 << 10;
const SMALLEST_ROOM: usize = 256;
/// Bounds on the room for a result whose length is known. The input states that length, and may lie.
const LARGEST_EXPECTED: usize = 8 << 20;
const LARGEST_EXPECTED_RATIO: usize = 64;

pub struct Settings {
    /// Keys and values, in the numbering of the codec's library.
    pub parameters: Vec<(i64, i64)>,
    pub dictionary: Vec<u8>,
}

pub struct Progress {
    pub read: usize,
    pub written: usize,
    pub has_ended: bool,
}

pub trait Codec: Send {
    /// Works until the input is used up, the output is full or the stream ends. `flush` is the library's number.
    fn run(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> Result<Progress>;

    /// About how much memory it holds now.
    fn bytes(&self) -> usize;

    /// Takes all the input and ends the stream, if this is all there is and the codec has a quicker way for that.
    fn run_whole(&mut self, _input: &[u8], _flush: i32) -> Option<Vec<u8>> {
        None
    }

    /// The room for all the output, if `input` is a whole stream. With it, a codec need not copy through its window.
    fn expected_output(&self, _input: &[u8]) -> Option<usize> {
        None
    }

    /// The most input to take in one call. A slow codec gives a bound; a `flush` of 0 must then mean "none".
    fn bite(&self) -> usize {
        usize::MAX
    }

    /// After the end: gets ready for a further member that starts with this byte, if the format has such.
    fn restart(&mut self, _first: u8) -> bool {
        false
    }

    fn set_level(&mut self, _level: i32) -> Result<()> {
        Ok(())
    }
}

/// An error with the `code` and `errno` that Node gives it.
pub fn failure(message: &str, code: impl Into<Cow<'static, str>>, errno: i32) -> Error {
    Error::new(message).with_number("errno", errno).code(code)
}

pub fn bad_settings() -> Error {
    Error::new("Initialization failed").code("ERR_ZLIB_INITIALIZATION_FAILED")
}

fn out_of_memory<T>(_: T) -> Error {
    failure("Not enough memory", "Z_MEM_ERROR", -4)
}

pub struct Output {
    pub bytes: Vec<u8>,
    /// The limit was reached: step again, without input.
    pub has_more: bool,
    pub has_ended: bool,
    /// How much of the input is left. Without `has_more`, it lay beyond the end of the stream.
    pub unread: usize,
}

pub struct Coder {
    pub codec: Box<dyn Codec>,
    allows_members: bool,
    has_ended: bool,
    /// Input that the last step left, and where that stopped in it.
    kept: (Vec<u8>, usize),
    memory: ExternalMemory,
}

impl Coder {
    pub fn new(codec: Box<dyn Codec>, allows_members: bool, memory: ExternalMemory) -> Self {
        Self { codec, allows_members, has_ended: false, kept: Default::default(), memory }
    }

    /// Works on `input`, or on what the last step left if that is empty, and writes at most `limit` bytes.
    /// Only an encoder that is given all its input at once may write more.
    pub fn step(&mut self, input: Cow<[u8]>, flush: i32, limit: usize, must_stop: &dyn Fn() -> bool) -> Result<Output> {
        if let Some(bytes) = self.codec.run_whole(&input, flush) {
            self.has_ended = true;
            return Ok(Output { bytes, has_more: false, has_ended: true, unread: 0 });
        }
        let (kept, start) = std::mem::take(&mut self.kept);
        let (input, start) = if input.is_empty() { (kept.into(), start) } else { (input, 0) };
        let output = self.fill(&input[start..], flush, limit, must_stop);
        let is_input_kept = output.as_ref().is_ok_and(|output| output.has_more);
        self.memory.set(self.codec.bytes() + if is_input_kept { input.len() } else { 0 });
        let output = output?;
        if output.has_more {
            let position = input.len() - output.unread;
            self.kept = match input {
                Cow::Owned(bytes) => (bytes, position),
                Cow::Borrowed(bytes) => {
                    let mut copy = Vec::new();
                    copy.try_reserve_exact(output.unread).map_err(out_of_memory)?;
                    copy.extend_from_slice(&bytes[position..]);
                    (copy, 0)
                }
            };
        }
        Ok(output)
    }

    fn fill(&mut self, mut input: &[u8], flush: i32, limit: usize, must_stop: &dyn Fn() -> bool) -> Result<Output> {
        let mut bytes = Vec::new();
        let mut written = 0;
        let believable = SMALLEST_ROOM..=input.len().saturating_mul(LARGEST_EXPECTED_RATIO).min(LARGEST_EXPECTED);
        let expected = self.codec.expected_output(input).filter(|length| believable.contains(length));
        let mut room = expected.unwrap_or(input.len().saturating_mul(4).clamp(SMALLEST_ROOM, LARGEST_ROOM));
        let has_more = loop {
            if self.has_ended && !(self.allows_members && input.first().is_some_and(|&next| self.codec.restart(next))) {
                break false;
            }
            self.has_ended = false;
            if written == limit {
                break true;
            }
            if must_stop() {
                return Err(Error::new("The agent has ended"));
            }
            if written == bytes.len() {
                let extra = room.min(limit - written);
                bytes.try_reserve(extra).map_err(out_of_memory)?;
                bytes.resize(written + extra, 0);
                room = (room * 4).min(LARGEST_ROOM);
            }
            let bite = &input[..input.len().min(self.codec.bite())];
            let progress =
                self.codec.run(bite, &mut bytes[written..], if bite.len() == input.len() { flush } else { 0 })?;
            input = &input[progress.read..];
            written += progress.written;
            self.has_ended = progress.has_ended;
            if !self.has_ended && written < bytes.len() && input.is_empty() {
                break false;
            }
        };
        bytes.truncate(written);
        bytes.shrink_to_fit();
        Ok(Output { bytes, has_more, has_ended: self.has_ended, unread: input.len() })
    }
}
