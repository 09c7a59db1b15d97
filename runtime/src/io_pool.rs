//! The threads, shared by all agents, that do what the kernel cannot poll.
//!
//! Each agent has a queue of jobs for each lane. What waits for a thread is not a job but such a queue, which goes
//! to the back after giving up one job: so agents are served in turn, however much one of them has asked for.
//! A result goes to the loop that asked. If that has ended, it is dropped, which closes any descriptor in it.

use crate::Agent;
use crate::bind::{Error, Result, Scope};
use heddle_ipc::{Spinner, cores};
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use slab::Slab;
use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::time::Instant;

const DEFAULT_THREADS: usize = 4;
const MOST_THREADS: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    Quick,
    /// For DNS, which can block for seconds. It gets at most half of the threads.
    Slow,
}

type Job = Box<dyn FnOnce() + Send>;
type Outcome = Box<dyn Any + Send>;

/// One agent's jobs in one lane. It is waiting for a thread exactly while it has any.
struct Jobs {
    lane: Lane,
    queue: Mutex<VecDeque<Job>>,
}

#[derive(Default)]
struct SlowLane {
    running: usize,
    waiting: VecDeque<Arc<Jobs>>,
}

struct Pool {
    size: usize,
    turns: (flume::Sender<Arc<Jobs>>, flume::Receiver<Arc<Jobs>>),
    threads: AtomicUsize,
    free_threads: AtomicUsize,
    backlog: AtomicUsize,
    slow: Mutex<SlowLane>,
}

static POOL: Lazy<Pool> = Lazy::new(|| {
    let size = std::env::var("UV_THREADPOOL_SIZE").ok().and_then(|size| size.trim().parse().ok());
    Pool {
        size: size.unwrap_or(DEFAULT_THREADS).clamp(1, MOST_THREADS),
        turns: flume::unbounded(),
        threads: AtomicUsize::new(0),
        free_threads: AtomicUsize::new(0),
        backlog: AtomicUsize::new(0),
        slow: Mutex::default(),
    }
});

impl Pool {
    /// Starts a thread unless a free one will take the next job. Fails only if there is none at all.
    fn staff(&'static self) -> Result<()> {
        let is_short = self.backlog.load(SeqCst) >= self.free_threads.load(SeqCst);
        if is_short && self.threads.try_update(SeqCst, SeqCst, |count| (count < self.size).then_some(count + 1)).is_ok()
        {
            self.free_threads.fetch_add(1, SeqCst);
            if let Err(cause) = std::thread::Builder::new().name("heddle-io".into()).spawn(|| self.serve()) {
                self.free_threads.fetch_sub(1, SeqCst);
                if self.threads.fetch_sub(1, SeqCst) == 1 {
                    return Err(Error::new(format!("Cannot start an I/O thread: {cause}")).code("EAGAIN"));
                }
            }
        }
        Ok(())
    }

    fn serve(&self) {
        let spinner = Spinner::default();
        cores::count_awake();
        while let Some(jobs) = self.next_turn(&spinner) {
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

    fn next_turn(&self, spinner: &Spinner) -> Option<Arc<Jobs>> {
        self.turns.1.try_recv().ok().or_else(|| {
            let began = Instant::now();
            if spinner.spin(began, || self.backlog.load(Relaxed) > 0)
                && let Ok(jobs) = self.turns.1.try_recv()
            {
                return Some(jobs);
            }
            cores::count_asleep();
            let jobs = self.turns.1.recv().ok();
            cores::count_awake();
            spinner.slept(began.elapsed(), true);
            jobs
        })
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

    fn run_one(&self, jobs: Arc<Jobs>) {
        let (job, has_more) = {
            let mut queue = jobs.queue.lock();
            (queue.pop_front(), !queue.is_empty())
        };
        self.free_threads.fetch_sub(1, SeqCst);
        self.backlog.fetch_sub(1, SeqCst);
        if has_more {
            _ = self.turns.0.send(jobs);
        }
        if let Some(job) = job {
            job();
        }
        self.free_threads.fetch_add(1, SeqCst);
    }
}

/// How many jobs wait for a thread.
pub fn backlog() -> usize {
    POOL.backlog.load(Relaxed)
}

struct Request {
    /// How many check phases had begun when it was made.
    checks: u64,
    done: Box<dyn FnOnce(&mut Scope, Outcome)>,
}

/// One agent's unfinished jobs.
#[derive(Default)]
pub(crate) struct Requests {
    open: RefCell<Slab<Request>>,
    lanes: [OnceCell<Arc<Jobs>>; 2],
    checks: Cell<u64>,
}

impl Requests {
    pub fn is_empty(&self) -> bool {
        self.open.borrow().is_empty()
    }

    pub fn clear(&self) {
        self.open.take();
    }

    pub fn note_check_phase(&self) {
        self.checks.update(|checks| checks + 1);
    }
}

/// Runs `job` on the pool, then `done` on this agent's loop, which stays alive for it.
/// A job that was submitted runs even if its agent ends first, so that no accepted write is lost.
pub fn submit<T: Send + 'static>(
    lane: Lane,
    job: impl FnOnce() -> Result<T> + Send + 'static,
    done: impl FnOnce(&mut Scope, Result<T>) + 'static,
) -> Result<()> {
    POOL.staff()?;
    let agent = Agent::current();
    let done = Box::new(move |scope: &mut Scope, outcome: Outcome| {
        done(scope, outcome.downcast().map_or_else(|_| Err(Error::new("Internal error in heddle")), |result| *result));
    });
    let key = agent.requests.open.borrow_mut().insert(Request { checks: agent.requests.checks.get(), done });
    let remote = agent.remote();
    let job = Box::new(move || {
        // A panic's payload is not the result's type, so `done` reports it as an error.
        let outcome = catch_unwind(AssertUnwindSafe(|| Box::new(job()) as Outcome)).unwrap_or_else(|panic| panic);
        remote.post(move |scope| complete(scope, key, outcome));
    });
    let jobs = agent.requests.lanes[lane as usize].get_or_init(|| Arc::new(Jobs { lane, queue: Mutex::default() }));
    POOL.backlog.fetch_add(1, SeqCst);
    let was_empty = {
        let mut queue = jobs.queue.lock();
        queue.push_back(job);
        queue.len() == 1
    };
    if was_empty {
        _ = POOL.turns.0.send(jobs.clone());
    }
    Ok(())
}

fn complete(scope: &mut Scope, key: usize, outcome: Outcome) {
    let agent = Agent::current();
    let Some(Request { checks, done }) = agent.requests.open.borrow_mut().try_remove(key) else { return };
    // The task that asked may have queued an immediate too, which goes first.
    if checks == agent.requests.checks.get() && agent.realm.cells.immediates.get() != 0 {
        agent.defer(move |scope| done(scope, outcome));
    } else {
        done(scope, outcome);
    }
}
