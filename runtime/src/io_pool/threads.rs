//! The pool's threads, and when each is woken.
//!
//! What waits for a thread is not a job but an agent's queue, which goes to the back after giving up one job:
//! so agents are served in turn, however much one of them has asked for.
//!
//! Most jobs are shorter than a wake-up, and more threads than cores only get in each other's way. So another thread
//! joins at once only if jobs have been long, or few work and a core is free. Otherwise it watches, and joins when the
//! others stall.

use super::Lane;
use super::jobs::{DEEP, Job, Jobs};
use crate::bind::{Error, Result};
use crate::event_loop::spin::Spinner;
use heddle_ipc::cores;
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// As many as libuv has. For short jobs, more would only wait for the queue's lock.
const FEW_THREADS: usize = 4;
/// Addons' work expects what libuv's threads have.
const STACK: usize = 8 << 20;
const MOST_THREADS: usize = 1024;
/// Several times the cost of waking a thread.
const LONG_JOB: Duration = Duration::from_micros(50);
const WATCH_INTERVAL: Duration = Duration::from_micros(500);

#[derive(Default)]
struct SlowLane {
    running: usize,
    waiting: VecDeque<Arc<Jobs>>,
}

/// Why a thread is woken or started.
#[derive(Clone, Copy, PartialEq)]
enum Duty {
    Work,
    /// Stay out of the way until the working threads slow down.
    Watch,
}

struct Pool {
    size: usize,
    turns: (flume::Sender<Arc<Jobs>>, flume::Receiver<Arc<Jobs>>),
    calls: (flume::Sender<Duty>, flume::Receiver<Duty>),
    threads: AtomicUsize,
    /// Asleep, and not yet called.
    sleeping: AtomicUsize,
    /// In a job or searching for one.
    working: AtomicUsize,
    /// Between jobs, and sure to look at `turns` before they sleep.
    searching: AtomicUsize,
    is_watched: AtomicBool,
    backlog: AtomicUsize,
    jobs_begun: AtomicUsize,
    /// How many of the latest jobs were long, one after another.
    long_streak: AtomicUsize,
    slow: Mutex<SlowLane>,
}

static POOL: Lazy<Pool> = Lazy::new(|| {
    let size = std::env::var("UV_THREADPOOL_SIZE").ok().and_then(|size| size.trim().parse().ok());
    Pool {
        size: size.unwrap_or_else(|| cores::available().max(FEW_THREADS)).clamp(1, MOST_THREADS),
        turns: flume::unbounded(),
        calls: flume::unbounded(),
        threads: AtomicUsize::new(0),
        sleeping: AtomicUsize::new(0),
        working: AtomicUsize::new(0),
        searching: AtomicUsize::new(0),
        is_watched: AtomicBool::new(false),
        backlog: AtomicUsize::new(0),
        jobs_begun: AtomicUsize::new(0),
        long_streak: AtomicUsize::new(0),
        slow: Mutex::default(),
    }
});

impl Pool {
    /// Sees to it that waiting jobs will be taken.
    fn staff(&'static self) {
        let backlog = self.backlog.load(SeqCst);
        if backlog <= self.searching.load(SeqCst) {
            return;
        }
        let working = self.working.load(SeqCst);
        // With a deep backlog, the agents' cores are about to be free.
        let busy_cores = if backlog >= 2 * DEEP { working } else { cores::awake() };
        let has_room = working < FEW_THREADS && busy_cores < cores::available();
        if working == 0 || has_room || self.long_streak.load(Relaxed) > 1 {
            self.call(Duty::Work);
        } else if !self.is_watched.load(SeqCst) && !self.is_watched.swap(true, SeqCst) && !self.call(Duty::Watch) {
            self.is_watched.store(false, SeqCst);
        }
    }

    /// Wakes a thread, or else starts one. False if none is left.
    fn call(&'static self, duty: Duty) -> bool {
        let is_asleep = self.sleeping.try_update(SeqCst, SeqCst, |count| count.checked_sub(1)).is_ok();
        let add_thread = |count| (count < self.size).then_some(count + 1);
        if !is_asleep && self.threads.try_update(SeqCst, SeqCst, add_thread).is_err() {
            return false;
        }
        if duty == Duty::Work {
            self.begin_work();
        }
        if is_asleep {
            return self.calls.0.send(duty).is_ok();
        }
        let has_started = std::thread::Builder::new()
            .name("heddle-io".into())
            .stack_size(STACK)
            .spawn(move || self.serve(duty))
            .is_ok();
        if !has_started {
            self.threads.fetch_sub(1, SeqCst);
            if duty == Duty::Work {
                self.end_work();
            }
        }
        has_started
    }

    fn begin_work(&self) {
        self.working.fetch_add(1, SeqCst);
        self.searching.fetch_add(1, SeqCst);
        cores::count_awake();
    }

    fn end_work(&self) {
        cores::count_asleep();
        self.working.fetch_sub(1, SeqCst);
        self.searching.fetch_sub(1, SeqCst);
    }

    fn serve(&'static self, mut duty: Duty) {
        let spinner = Spinner::default();
        loop {
            if duty == Duty::Watch {
                self.watch();
                self.begin_work();
            }
            let idle_since = self.work(&spinner);
            self.sleeping.fetch_add(1, SeqCst);
            self.end_work();
            // A job that came while this thread still counted as searching has called nobody.
            if !self.turns.1.is_empty() {
                self.call(Duty::Work);
            }
            duty = self.calls.1.recv().unwrap_or(Duty::Work);
            spinner.slept(idle_since.elapsed(), true);
        }
    }

    /// Returns once jobs no longer go by quickly: because they are long or blocked, or because there are none.
    fn watch(&self) {
        let brisk = (WATCH_INTERVAL.as_micros() / LONG_JOB.as_micros()) as usize;
        loop {
            let before = self.jobs_begun.load(Relaxed);
            std::thread::sleep(WATCH_INTERVAL);
            if self.jobs_begun.load(Relaxed).wrapping_sub(before) < brisk {
                return self.is_watched.store(false, SeqCst);
            }
        }
    }

    /// Runs jobs while there are any. Returns the time since which there has been none.
    fn work(&'static self, spinner: &Spinner) -> Instant {
        loop {
            let Ok(jobs) = self.turns.1.try_recv() else {
                let began = Instant::now();
                if spinner.spin(began, || self.backlog.load(Relaxed) > 0 && !self.turns.1.is_empty()) {
                    continue;
                }
                return began;
            };
            if jobs.lane == Lane::Quick {
                self.run_one(jobs);
            } else if let Some(jobs) = self.admit_slow(jobs) {
                self.run_one(jobs);
                let mut slow = self.slow.lock();
                slow.running -= 1;
                slow.waiting.pop_front().map(|jobs| self.turns.0.send(jobs));
            }
        }
    }

    fn admit_slow(&self, jobs: Arc<Jobs>) -> Option<Arc<Jobs>> {
        let mut slow = self.slow.lock();
        if slow.running >= self.size.div_ceil(2) {
            slow.waiting.push_back(jobs);
            return None;
        }
        slow.running += 1;
        Some(jobs)
    }

    fn run_one(&'static self, jobs: Arc<Jobs>) {
        let Some((Job { work, key }, has_more)) = jobs.take() else { return };
        if has_more {
            _ = self.turns.0.send(jobs.clone());
        }
        self.backlog.fetch_sub(1, SeqCst);
        self.searching.fetch_sub(1, SeqCst);
        self.jobs_begun.fetch_add(1, Relaxed);
        self.staff();

        let began = Instant::now();
        // A panic's payload is not the result's type, so the request reports it as an error.
        let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| panic);
        let streak = if began.elapsed() > LONG_JOB { self.long_streak.load(Relaxed).saturating_add(1) } else { 0 };
        self.long_streak.store(streak, Relaxed);
        // Before the result is out, so that a job that it prompts wakes no second thread.
        self.searching.fetch_add(1, SeqCst);
        jobs.finish(key, outcome, streak == 0);
    }
}

/// How many jobs wait for a thread.
pub fn backlog() -> usize {
    POOL.backlog.load(Relaxed)
}

/// Fails only if the pool has no thread and cannot start one.
pub(super) fn prepare() -> Result<()> {
    if POOL.threads.load(Relaxed) == 0 && !POOL.call(Duty::Work) && POOL.threads.load(SeqCst) == 0 {
        return Err(Error::new("Cannot start an I/O thread").code("EAGAIN"));
    }
    Ok(())
}

pub(super) fn enqueue(jobs: &Arc<Jobs>, job: Job, may_batch: bool) {
    POOL.backlog.fetch_add(1, SeqCst);
    if jobs.push(job, may_batch) {
        _ = POOL.turns.0.send(jobs.clone());
    }
    POOL.staff();
}
