//! The end of the process, and what must be done first.
#![allow(unsafe_code, reason = "std has no _exit, and no signal handlers")]

use nix::errno::Errno;
use nix::libc;
use nix::sys::eventfd::EventFd;
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, raise, sigaction};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::io;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::time::Duration;

const FATAL_SIGNALS: [Signal; 4] = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGABRT];
/// `abort` kills the process as soon as its handler returns, so that handler waits this long for the hooks.
const ABORT_TIME: Duration = Duration::from_secs(3);

static HOOKS: Mutex<Vec<fn()>> = Mutex::new(Vec::new());
pub(crate) static ORDERLY_HOOK: OnceCell<fn()> = OnceCell::new();
/// The signal that the process is to die of, or 0.
static CAUGHT: AtomicI32 = AtomicI32::new(0);
static BELL: OnceCell<EventFd> = OnceCell::new();

/// Has [`exit_process`] call `hook` first, once.
pub fn on_exit(hook: fn()) {
    let mut hooks = HOOKS.lock();
    if !hooks.iter().any(|&known| std::ptr::fn_addr_eq(known, hook)) {
        hooks.push(hook);
    }
}

/// The one hook that runs when the main program ends by its own will or error, on its thread, with V8 still sound.
pub fn on_orderly_exit(hook: fn()) {
    ORDERLY_HOOK.get_or_init(|| hook);
}

/// As [`on_exit`], and also when a signal that no script listens for ends the process. This costs a thread.
pub fn on_any_exit(hook: fn()) -> io::Result<()> {
    on_exit(hook);
    BELL.get_or_try_init(catch_fatal_signals).map(drop)
}

fn catch_fatal_signals() -> io::Result<EventFd> {
    let bell = EventFd::new()?;
    std::thread::Builder::new().name("heddle-signals".into()).spawn(|| {
        while BELL.wait().read().is_err() {}
        exit_process(1)
    })?;
    for signal in FATAL_SIGNALS {
        // The handler is reset when it runs, so a second Ctrl-C does not wait for the hooks.
        if matches!(set_handler(signal, SigHandler::Handler(note_signal))?, SigHandler::SigIgn) {
            set_handler(signal, SigHandler::SigIgn)?;
        }
    }
    Ok(bell)
}

/// Returns the handler from before.
fn set_handler(signal: Signal, handler: SigHandler) -> nix::Result<SigHandler> {
    let action = SigAction::new(handler, SaFlags::SA_RESTART | SaFlags::SA_RESETHAND, SigSet::empty());
    // SAFETY: the only function given is `note_signal`, which uses just atomics, `write` and `sleep`.
    unsafe { sigaction(signal, &action) }.map(|previous| previous.handler())
}

extern "C" fn note_signal(signal: i32) {
    let errno = Errno::last_raw();
    CAUGHT.store(signal, SeqCst);
    BELL.get().map(|bell| bell.write(1));
    if signal == libc::SIGABRT {
        std::thread::sleep(ABORT_TIME);
    }
    Errno::set_raw(errno);
}

/// V8's traces and addons print through the C library, whose buffer [`exit_process`] would lose.
pub(crate) fn unbuffer_c_output() {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: this is the library's own stream, and nothing has used it yet.
    unsafe { libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IONBF, 0) };
}

/// Ends the process at once. Exit handlers would tear V8 down under the threads that still run.
pub fn exit_process(mut code: i32) -> ! {
    // Never unlocked: a second thread that comes here must not cut the hooks short.
    let hooks = HOOKS.lock();
    hooks.iter().for_each(|hook| hook());
    if let Ok(signal) = Signal::try_from(CAUGHT.load(SeqCst)) {
        _ = set_handler(signal, SigHandler::SigDfl).and_then(|_| raise(signal));
        // Process 1 cannot die of it, and so gives the status that a shell would show.
        code = 128 + signal as i32;
    }
    // SAFETY: `_exit` has no preconditions. Scripts' output is unbuffered, so none is lost.
    unsafe { libc::_exit(code) }
}

/// Prints one of heddle's own messages. It takes no lock, since a thread that is stuck may hold that of `stderr`.
pub fn warn(message: &str) {
    _ = nix::unistd::write(io::stderr(), format!("heddle: {message}\n").as_bytes());
}
