//! Ends the largest worker before the kernel kills the process for lack of memory.
//!
//! One agent's limits leave room for the others only if those are small, so this guards the sum. It runs on the
//! threads that allocate, and so costs nothing while the process is idle.

use crate::{Agent, Remote, available_memory, return_freed_memory};
use nix::sys::resource::{UsageWho, getrusage};
use parking_lot::Mutex;
use std::cell::Cell;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

const PAGE: usize = 4096;
/// The longest that agents which allocate are held up while an ended worker's memory goes.
const RELEASE_TIME: Duration = Duration::from_secs(1);
const RELEASE_POLL: Duration = Duration::from_millis(2);

struct Watched {
    /// The worker that each thread last ran, if it has allocated enough to be checked.
    workers: Vec<(ThreadId, Remote)>,
    /// When a worker was last ended and what the process used then, until that is back below the mark.
    last_end: Option<(Instant, usize)>,
}

static WATCHED: Mutex<Watched> = Mutex::new(Watched { workers: Vec::new(), last_end: None });

thread_local! {
    static LISTED: Cell<Option<u32>> = const { Cell::new(None) };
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
    // The peak is much cheaper to read than the present figure.
    if getrusage(UsageWho::RUSAGE_THREAD).is_ok_and(|usage| usage.max_rss() as usize * 1024 < mark()) {
        return;
    }
    while !agent.is_ending() && WATCHED.lock().is_making_room(agent) {
        thread::sleep(RELEASE_POLL);
        return_freed_memory();
    }
}

fn mark() -> usize {
    available_memory() / 8 * 7
}

impl Watched {
    fn is_making_room(&mut self, allocating: &Agent) -> bool {
        let limit = available_memory();
        let Some(used) = private_bytes().filter(|&used| used >= mark()) else {
            self.last_end = None;
            return false;
        };
        match self.last_end {
            Some((time, _)) if time.elapsed() < RELEASE_TIME => return true,
            // Only further growth costs another worker.
            Some((_, before)) if used < before + limit / 64 => return false,
            _ => {}
        }
        // Shared buffers and queued messages count towards no worker. At the very end, blame the one that allocates.
        let is_last_chance = used > mark().midpoint(limit) && !allocating.is_main();
        let Some(worker) = self.largest(limit / 16).or(is_last_chance.then_some(&allocating.remote)) else {
            return false;
        };
        worker.end_for_lack_of_memory();
        self.last_end = Some((Instant::now(), used));
        true
    }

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
