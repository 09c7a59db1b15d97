//! The kernel ignores a signal to process 1 unless it has a handler, so a container could not be stopped.
#![allow(unsafe_code, reason = "installs a signal handler")]

use nix::libc;
use nix::sys::signal::Signal::{SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use nix::sys::signal::{SigHandler, signal};

/// The process cannot die of the signal, so it gives the status that a shell shows for one that did.
extern "C" fn end(number: i32) {
    // SAFETY: `_exit` may be called in a handler.
    unsafe { libc::_exit(128 + number) }
}

/// Has signals end process 1 as they end any other. A script's listener replaces this until it is removed.
pub fn end_on_signals() {
    if std::process::id() != 1 {
        return;
    }
    for ending in [SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2] {
        // SAFETY: `end` is safe as a handler, and what was inherited can only be the default or to ignore.
        unsafe {
            if matches!(signal(ending, SigHandler::Handler(end)), Ok(SigHandler::SigIgn)) {
                _ = signal(ending, SigHandler::SigIgn);
            }
        }
    }
}
