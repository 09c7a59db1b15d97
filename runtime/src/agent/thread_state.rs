//! What the kernel keeps for a thread, and a later agent on that thread must not inherit.
#![allow(unsafe_code, reason = "nix has no getpriority")]

use nix::libc;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use std::cell::Cell;

thread_local!(static EARLIER_CPU_TIME: Cell<(i64, i64)> = const { Cell::new((0, 0)) });

fn thread_cpu_time() -> (i64, i64) {
    let usage = getrusage(UsageWho::RUSAGE_THREAD);
    usage.map_or((0, 0), |usage| (usage.user_time().num_microseconds(), usage.system_time().num_microseconds()))
}

/// Call between two agents.
pub(crate) fn restart_cpu_time() {
    EARLIER_CPU_TIME.set(thread_cpu_time());
}

/// The user and system time of this thread's agent, in microseconds.
pub fn agent_cpu_time() -> (i64, i64) {
    let (now, earlier) = (thread_cpu_time(), EARLIER_CPU_TIME.get());
    (now.0 - earlier.0, now.1 - earlier.1)
}

/// On Linux each thread has its own, and only a privileged process can raise it again.
pub(crate) fn priority() -> i32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::getpriority(libc::PRIO_PROCESS, 0) }
}
