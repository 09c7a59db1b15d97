//! Standard output and error. Every `console.log` loads this binding, so it holds nothing else.

use crate::errno::During;
use crate::sys;
use heddle_runtime::Agent;
use heddle_runtime::bind::{Call, Exports, Result, Value, bytes_of};
use nix::errno::Errno;
use parking_lot::Mutex;
use std::io::{ErrorKind, IsTerminal};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Set by the commands whose work is not their output.
static OUTLIVES_READER: AtomicBool = AtomicBool::new(false);

pub fn install(exports: &mut Exports) {
    exports.function("write", write);
    exports.function("hasColors", has_colors);
}

/// From now on, every agent drops the output that has lost its reader, and carries on.
pub fn outlive_output_reader() {
    OUTLIVES_READER.store(true, Ordering::Relaxed);
}

/// Whether output that has lost its reader is dropped. If not, `js/base/failed-output.js` decides.
fn outlives_reader(fd: i32) -> bool {
    fd == 2 || fd == 1 && (OUTLIVES_READER.load(Ordering::Relaxed) || heddle_runtime::is_embedded())
}

fn write(call: &mut Call) -> Result<()> {
    let fd: i32 = call.arg(0)?;
    let data: Value = call.arg(1)?;
    match data.try_cast::<v8::String>() {
        Ok(text) => write_whole(fd, text.to_rust_cow_lossy(call.scope, &mut [MaybeUninit::uninit(); 2048]).as_bytes()),
        Err(_) => write_whole(fd, bytes_of(data)?),
    }
}

fn write_whole(fd: i32, bytes: &[u8]) -> Result<()> {
    /// One lock for both streams, which are often one pipe. Its holder may be waiting for that to be read.
    static WRITING: Mutex<()> = Mutex::new(());
    let _lock = loop {
        match WRITING.try_lock_for(Duration::from_millis(10)) {
            Some(lock) => break lock,
            None if sys::is_terminating() => return Err(Errno::EINTR).during("write"),
            None => {}
        }
    };
    Agent::current().expect_blocking();
    match sys::write_all(&sys::borrow(fd), bytes, true) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe && outlives_reader(fd) => Ok(()),
        outcome => outcome.during("write"),
    }
}

fn has_colors(call: &mut Call) -> Result<()> {
    let fd: i32 = call.arg(0)?;
    let agent = Agent::current();
    let variable = |name| agent.environment.get(name);
    let is_set = |name| variable(name).is_some_and(|value| !value.is_empty());
    call.reply(match variable("FORCE_COLOR") {
        Some(level) => matches!(&*level, "" | "1" | "2" | "3" | "true"),
        None => {
            let refused = is_set("NO_COLOR") || is_set("NODE_DISABLE_COLORS");
            let is_dumb = variable("TERM").as_deref() == Some("dumb");
            !refused && !is_dumb && sys::borrow(fd).is_terminal()
        }
    })
}
