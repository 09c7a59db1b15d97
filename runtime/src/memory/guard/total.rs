//! Ends the largest worker before the kernel kills the process for lack of memory.
//!
//! One agent's limits leave room for the others only if those are small, so this guards the sum. It is driven by the
//! threads that allocate, and so costs nothing while the process is idle.

use crate::{Agent, Limits, Remote, available_memory, return_freed_memory};
use nix::sys::resource::{UsageWho, getrusage};
use parking_lot::Mutex;
use std::cell::Cell;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

const PAGE: usize = 4096;
/// The longest that agents which allocate are held up while an ended worker's memory goes.
const RELEASE_TIME: Duration = Duration::from_secs(1);
/// How long polling goes on after the last check.
const POLLING_TIME: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// In bytes a second. Polling is slower while even this could not reach the mark.
const FASTEST_GROWTH: f64 = 4e9;

struct Worker {
    thread: ThreadId,
    remote: Remote,
    isolate: v8::IsolateHandle,
    /// It has been interrupted and has not yet checked. Requests would pile up in an idle isolate.
    is_asked: bool,
}

struct Watched {
    /// The worker that each thread runs, if it has allocated enough to be checked.
    workers: Vec<Worker>,
    /// When a worker was last ended, and what the process used then.
    last_end: Option<(Instant, usize)>,
    /// Set while the polling thread runs.
    poll_until: Option<Instant>,
}

static WATCHED: Mutex<Watched> = Mutex::new(Watched { workers: Vec::new(), last_end: None, poll_until: None });

thread_local! {
    static LISTED: Cell<Option<u32>> = const { Cell::new(None) };
}

/// Call when this thread's agent ends. A `Remote` keeps one of its descriptors open.
pub fn forget_thread() {
    if LISTED.take().is_some() {
        let this = thread::current().id();
        WATCHED.lock().workers.retain(|worker| worker.thread != this);
    }
}

/// Call after each collection and every few MiB of buffers.
pub fn check(isolate: &mut v8::Isolate) {
    let Some(agent) = Agent::try_current() else { return };
    let worker = (!agent.is_main()).then_some(&agent.remote);
    if let Some(worker) = worker.filter(|_| LISTED.get() != Some(agent.id)) {
        forget_thread();
        LISTED.set(Some(agent.id));
        agent.state::<super::ThreadCaches>();
        let (thread, remote, isolate) = (thread::current().id(), worker.clone(), isolate.thread_safe_handle());
        WATCHED.lock().workers.push(Worker { thread, remote, isolate, is_asked: false });
    }
    // The peak is much cheaper to read than the present figure.
    let peak = getrusage(UsageWho::RUSAGE_THREAD).map_or(0, |usage| usage.max_rss() as usize * 1024);
    let is_much = |bytes| bytes > available_memory() / 4;
    if !is_much(peak) || !is_much(private_bytes()) {
        return;
    }
    agent.publish_heap(isolate);
    keep_polling();
    while !agent.is_ending() && WATCHED.lock().is_making_room(worker) {
        thread::sleep(POLL_INTERVAL);
        return_freed_memory();
    }
}

/// Answers the polling thread's interrupt.
pub fn check_as_asked(isolate: &mut v8::Isolate) {
    check(isolate);
    let this = thread::current().id();
    WATCHED.lock().workers.iter_mut().filter(|worker| worker.thread == this).for_each(|worker| worker.is_asked = false);
}

/// A heap can triple between two collections, so a thread also polls for a moment, and has workers check.
fn keep_polling() {
    let poll = || {
        loop {
            let headroom = lowest_mark().saturating_sub(private_bytes());
            thread::sleep(POLL_INTERVAL.max(Duration::from_secs_f64(headroom as f64 / FASTEST_GROWTH)));
            let mut watched = WATCHED.lock();
            if watched.poll_until.take_if(|until| *until < Instant::now()).is_some() {
                return;
            }
            if private_bytes() >= lowest_mark() {
                for worker in watched.workers.iter_mut().filter(|worker| !worker.is_asked) {
                    worker.is_asked = worker.isolate.request_interrupt(super::interrupted, std::ptr::null_mut());
                }
                watched.is_making_room(None);
            }
        }
    };
    let mut watched = WATCHED.lock();
    let spawn = || thread::Builder::new().name("heddle-memory".into()).spawn(poll).is_ok();
    if watched.poll_until.is_some() || (!watched.workers.is_empty() && spawn()) {
        watched.poll_until = Some(Instant::now() + POLLING_TIME);
    }
}

impl Watched {
    /// Ends a worker if need be. True while the caller should wait for memory to be freed.
    fn is_making_room(&mut self, allocating: Option<&Remote>) -> bool {
        let (used, limit) = (private_bytes(), available_memory());
        let large = if used < lowest_mark() { Vec::new() } else { self.holding_at_least(limit / 16) };
        // A collection that is under way cannot be held up, and may take a young generation's worth of new pages.
        let in_collections = large.len().saturating_sub(1) * Limits::default().young_generation;
        let mark = (limit / 8 * 7).saturating_sub(in_collections).max(lowest_mark());
        let is_releasing = self.last_end.is_some_and(|(time, _)| time.elapsed() < RELEASE_TIME);
        if used < mark {
            self.last_end.take_if(|_| !is_releasing);
            return false;
        }
        // Only further growth costs another worker.
        if self.last_end.is_some_and(|(_, before)| used < before + limit.saturating_sub(before) / 3) {
            return is_releasing;
        }
        // Queued messages count towards no worker. At the very end, blame the one that allocates.
        let last_resort = allocating.filter(|_| used > limit / 16 * 15);
        let largest = large.iter().filter(|(_, worker)| !worker.is_ending()).max_by_key(|(bytes, _)| *bytes);
        let Some(worker) = largest.map(|(_, worker)| worker).or(last_resort) else { return is_releasing };
        worker.end_for_lack_of_memory();
        self.last_end = Some((Instant::now(), used));
        true
    }

    fn holding_at_least(&self, least_bytes: usize) -> Vec<(usize, Remote)> {
        let large = self.workers.iter().filter_map(|Worker { remote: worker, .. }| {
            let [heap, _, _, buffers] = worker.stats().heap;
            (heap + buffers >= least_bytes).then(|| (heap + buffers, worker.clone()))
        });
        large.collect()
    }
}

fn lowest_mark() -> usize {
    available_memory() / 4 * 3
}

/// What is resident, less the pages of files, which the kernel can drop. Zero if the kernel does not say.
fn private_bytes() -> usize {
    let report = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let pages = |column| report.split(' ').nth(column).and_then(|count| count.parse::<usize>().ok()).unwrap_or(0);
    pages(1).saturating_sub(pages(2)) * PAGE
}
