//! Gets a terminated worker out of a system call that may never return, such as a read from a silent pipe.
//!
//! A signal makes the call fail with `EINTR`. The thread may be just about to make it, so the signal is repeated.
//! In a host program the handler exists only while a worker is being ended, and never replaces the host's own.
#![allow(unsafe_code, reason = "nix has no real-time signals")]

use nix::libc;
use nix::unistd::Pid;
use parking_lot::Mutex;
use std::ptr::{null, null_mut};

/// Nearly every worker has ended before the first signal.
const INTERVAL: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 10_000_000 };

/// How many [`Unblocker`]s there are.
static USERS: Mutex<usize> = Mutex::new(0);

/// Scripts cannot listen for real-time signals. A host may be waiting for any of those, and would die of one that
/// reached another thread, whereas `SIGURG` is ignored by default.
fn signal() -> i32 {
    if crate::is_embedded() { libc::SIGURG } else { libc::SIGRTMAX() }
}

extern "C" fn ignore(_: i32) {}

/// Makes `new` the handler if it is one of `old`. Returns whether it did.
fn replace_handler(old: &[libc::sighandler_t], new: libc::sighandler_t) -> bool {
    // SAFETY: zeros are valid for the structure, and the only function given is `ignore`, which does nothing.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal(), null(), &mut current) == 0
            && old.contains(&current.sa_sigaction)
            && libc::sigaction(signal(), &libc::sigaction { sa_sigaction: new, ..std::mem::zeroed() }, null_mut()) == 0
    }
}

/// Lets the signal reach the calling thread, whatever mask that has inherited from a host.
pub fn accept_signal() {
    if crate::is_embedded() {
        _ = nix::sys::signal::SigSet::from(nix::sys::signal::Signal::SIGURG).thread_unblock();
    }
}

/// Interrupts one thread until it is dropped.
pub struct Unblocker(libc::timer_t);

// SAFETY: a timer belongs to the process, and any of its threads may delete it.
unsafe impl Send for Unblocker {}

impl Unblocker {
    pub fn start(thread: Pid) -> Option<Self> {
        let (mut users, ours) = (USERS.lock(), ignore as *const () as usize);
        // SAFETY: zeros are valid for the structure, and every pointer is to a local.
        unsafe {
            let (mut event, mut timer): (libc::sigevent, _) = (std::mem::zeroed(), null_mut());
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = signal();
            event.sigev_notify_thread_id = thread.as_raw();
            if libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) != 0 {
                return None;
            }
            if *users == 0 && !replace_handler(&[libc::SIG_DFL, libc::SIG_IGN, ours], ours) {
                libc::timer_delete(timer);
                return None;
            }
            *users += 1;
            libc::timer_settime(timer, 0, &libc::itimerspec { it_interval: INTERVAL, it_value: INTERVAL }, null_mut());
            Some(Self(timer))
        }
    }
}

impl Drop for Unblocker {
    fn drop(&mut self) {
        // SAFETY: this is the timer's only owner.
        unsafe { libc::timer_delete(self.0) };
        let mut users = USERS.lock();
        *users -= 1;
        if *users == 0 && crate::is_embedded() {
            replace_handler(&[ignore as *const () as usize], libc::SIG_DFL);
        }
    }
}
