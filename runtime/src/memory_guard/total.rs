//! Ends the largest worker before the kernel kills the process for lack of memory.
//!
//! One agent's limits leave room for the others only if those are small, so this guards the sum. It runs on the
//! threads that allocate, and so costs nothing while the process is idle.

use crate::{Agent, Remote, available_memory, return_freed_memory};
use nix::sys::resource::{UsageWho, getrusage};
use parking_lot::Mutex;
use std::thread::{self, ThreadId};

const PAGE: usize = 4096;

struct Watched {
    /// The worker that each thread last ran, if it has allocated enough to be checked.
    workers: Vec<(ThreadId, Remote)>,
    /// What the process used when a worker was last ended, until it is back below the mark.
    last_ended_at: Option<usize>,
}

static WATCHED: Mutex<Watched> = Mutex::new(Watched { workers: Vec::new(), last_ended_at: None });

thread_local! {
    static LISTED: std::cell::Cell<Option<u32>> = const { std::cell::Cell::new(None) };
}

/// Call when this thread's isolate goes.
pub fn forget_thread() {
    if LISTED.take().is_some() {
        let this = thread::current().id();
        WATCHED.lock().workers.retain(|(thread, _)| *thread != this);
    }
}

/// Call after each collection and every few MiB of buffers.
pub fn check(agent: &Agent) {
    if !agent.is_main() && LISTED.get() != Some(agent.id) {
        forget_thread();
        LISTED.set(Some(agent.id));
        WATCHED.lock().workers.push((thread::current().id(), agent.remote.clone()));
    }
    let limit = available_memory();
    let mark = limit / 8 * 7;
    // The peak is much cheaper to read than the present figure.
    if getrusage(UsageWho::RUSAGE_THREAD).is_ok_and(|usage| usage.max_rss() as usize * 1024 < mark) {
        return;
    }
    let mut watched = WATCHED.lock();
    let Some(used) = private_bytes().filter(|&used| used >= mark) else { return watched.last_ended_at = None };
    // An ended worker's memory takes a moment to go, so only further growth costs another one.
    if watched.last_ended_at.is_some_and(|before| used < before + limit / 32) {
        return return_freed_memory();
    }
    // Shared buffers and queued messages count towards no worker. At the very end, blame the one that is allocating.
    let is_last_chance = used > mark.midpoint(limit) && !agent.is_main() && !agent.is_ending();
    if let Some(worker) = watched.largest(limit / 16).or(is_last_chance.then_some(&agent.remote)) {
        worker.end_for_lack_of_memory();
        watched.last_ended_at = Some(used);
    }
}

impl Watched {
    fn largest(&self, least_bytes: usize) -> Option<&Remote> {
        let sizes = self.workers.iter().filter(|(_, worker)| !worker.is_ending()).map(|(_, worker)| {
            let [heap, _, _, buffers] = worker.stats().heap;
            (heap + buffers, worker)
        });
        sizes.filter(|(bytes, _)| *bytes >= least_bytes).max_by_key(|(bytes, _)| *bytes).map(|(_, worker)| worker)
    }
}

/// What is resident, less the pages of files, which the kernel can drop.
fn private_bytes() -> Option<usize> {
    let report = std::fs::read_to_string("/proc/self/statm").ok()?;
    let mut pages = report.split(' ').skip(1).map(|count| count.parse::<usize>().ok());
    Some(pages.next()??.saturating_sub(pages.next()??) * PAGE)
}
