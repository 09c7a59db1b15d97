//! The trace's file: a JSON array with one event on each line. Viewers accept one that lacks its closing bracket.

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use std::fmt::{self, Write as _};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

const OPENING: &str = "[\n{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"heddle\"}}";
const CLOSING: &str = "\n]\n";

struct Output {
    file: File,
    /// In bytes.
    room: u64,
    /// Why the trace has stopped early.
    problem: Option<String>,
}

static OUTPUT: Mutex<Option<Output>> = Mutex::new(None);
static ORIGIN: Lazy<Instant> = Lazy::new(Instant::now);

/// Shows as microseconds, exactly: rounding could push a slice out of the one that contains it.
pub struct Micros(pub Duration);

impl fmt::Display for Micros {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{:03}", self.0.as_micros() as u64, self.0.subsec_nanos() % 1000)
    }
}

/// Shows as a JSON string.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_char('"')?;
        self.0.chars().try_for_each(|character| match character {
            '"' | '\\' | ..' ' => write!(out, "\\u{:04x}", u32::from(character)),
            _ => out.write_char(character),
        })?;
        out.write_char('"')
    }
}

pub fn time_of(instant: Instant) -> Micros {
    Micros(instant - *ORIGIN)
}

pub fn create(path: &Path, most_bytes: u64) -> io::Result<()> {
    Lazy::force(&ORIGIN);
    let mut file = File::create(path)?;
    file.write_all(OPENING.as_bytes())?;
    let room = most_bytes.saturating_sub((OPENING.len() + CLOSING.len()) as u64);
    *OUTPUT.lock() = Some(Output { file, room, problem: None });
    Ok(())
}

/// False once the file takes no more.
pub fn append(events: &[u8]) -> bool {
    let mut output = OUTPUT.lock();
    let Some(output) = output.as_mut().filter(|output| output.problem.is_none()) else { return false };
    output.problem = match output.room.checked_sub(events.len() as u64) {
        Some(room) => {
            output.room = room;
            output.file.write_all(events).err().map(|error| error.to_string())
        }
        None => Some("it reached --trace-limit".into()),
    };
    output.problem.is_none()
}

pub fn close() {
    let Some(Output { mut file, problem, .. }) = OUTPUT.lock().take() else { return };
    let failure = file.write_all(CLOSING.as_bytes()).err().map(|error| error.to_string());
    if let Some(problem) = problem.or(failure) {
        crate::warn(&format!("the trace stopped early: {problem}"));
    }
}
