//! Gets a terminated worker out of a system call that may never return, such as a read from a silent pipe.
//!
//! A signal makes the call fail with `EINTR`. The thread may be just about to make it, so the signal is repeated.
#![allow(unsafe_code, reason = "nix has no real-time signals")]

use nix::libc;
use nix::unistd::Pid;
use std::ptr::null_mut;
use std::sync::Once;

/// Nearly every worker has ended before the first signal.
const INTERVAL: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 10_000_000 };

/// Interrupts one thread until it is dropped.
pub struct Unblocker(libc::timer_t);

// SAFETY: a timer belongs to the process, and any of its threads may delete it.
unsafe impl Send for Unblocker {}

impl Unblocker {
    pub fn start(thread: Pid) -> Option<Self> {
        static HANDLER: Once = Once::new();
        extern "C" fn ignore(_: i32) {}
        // SAFETY: zeros are valid for both structures, the handler does nothing, and every pointer is to a local.
        unsafe {
            HANDLER.call_once(|| {
                let action = libc::sigaction { sa_sigaction: ignore as *const () as usize, ..std::mem::zeroed() };
                libc::sigaction(libc::SIGRTMAX(), &action, null_mut());
            });
            let (mut event, mut timer): (libc::sigevent, _) = (std::mem::zeroed(), null_mut());
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = libc::SIGRTMAX();
            event.sigev_notify_thread_id = thread.as_raw();
            (libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) == 0).then(|| {
                libc::timer_settime(
                    timer,
                    0,
                    &libc::itimerspec { it_interval: INTERVAL, it_value: INTERVAL },
                    null_mut(),
                );
                Self(timer)
            })
        }
    }
}

impl Drop for Unblocker {
    fn drop(&mut self) {
        // SAFETY: this is the timer's only owner.
        unsafe { libc::timer_delete(self.0) };
    }
}
