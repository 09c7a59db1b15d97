//! How many cores the process may use, and how many of its threads want one.

use crossbeam::utils::CachePadded;
use once_cell::sync::Lazy;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Every thread writes to it, so nothing else may share its cache line.
static AWAKE: CachePadded<AtomicUsize> = CachePadded::new(AtomicUsize::new(0));

/// Follows the affinity mask and the cgroup's CPU quota (v1 and v2).
pub fn available() -> usize {
    static AVAILABLE: Lazy<usize> = Lazy::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *AVAILABLE
}

#[inline]
pub fn current_core() -> usize {
    nix::sched::sched_getcpu().unwrap_or(0)
}

/// Agents and I/O threads that are running, spinning, or woken and about to run.
pub fn awake() -> usize {
    AWAKE.load(Relaxed)
}

/// Whether another thread is awake, and there is a core for each.
#[inline]
pub fn suffice_for_several() -> bool {
    (2..=available()).contains(&awake())
}

pub fn count_awake() {
    AWAKE.fetch_add(1, Relaxed);
}

pub fn count_asleep() {
    AWAKE.fetch_sub(1, Relaxed);
}
