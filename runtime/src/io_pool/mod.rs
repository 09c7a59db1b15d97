//! The threads, shared by all agents, that do what the kernel cannot poll.
//!
//! A result goes to the loop that asked. If that has ended, it is dropped, which closes any descriptor in it.

mod jobs;
mod threads;

pub use threads::backlog;

use crate::bind::{Error, Result, Scope};
use crate::{Agent, Alarm, trace};
use jobs::{DEEP, Job, Jobs, Outcome};
use slab::Slab;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The longest that a result waits for others to join it, and that results are delivered without a break.
const BATCH_TIME: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    Quick,
    /// For DNS, which can block for seconds. It gets at most half of the threads.
    Slow,
}

type Done = Box<dyn FnOnce(&mut Scope, Outcome)>;

struct Request {
    /// How many check phases had begun when it was made.
    checks: u64,
    done: Done,
}

/// One agent's unfinished jobs.
#[derive(Default)]
pub(crate) struct Requests {
    open: RefCell<Slab<Request>>,
    lanes: [OnceCell<Arc<Jobs>>; 2],
    arrived: RefCell<VecDeque<(usize, Outcome)>>,
    /// Set while results may come in batches.
    batch_deadline: RefCell<Option<Alarm>>,
    checks: Cell<u64>,
}

impl Requests {
    pub fn is_empty(&self) -> bool {
        self.open.borrow().is_empty()
    }

    pub fn len(&self) -> usize {
        self.open.borrow().len()
    }

    pub fn clear(&self) {
        self.lanes.iter().filter_map(OnceCell::get).for_each(|jobs| jobs.abandon());
        self.arrived.take();
        self.batch_deadline.take();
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
    let done = Box::new(move |scope: &mut Scope, outcome: Outcome| {
        done(scope, outcome.downcast().map_or_else(|_| Err(Error::new("Internal error in heddle")), |result| *result));
    });
    submit_boxed(lane, std::any::type_name_of_val(&job), Box::new(move || Box::new(job())), done)
}

fn submit_boxed(lane: Lane, origin: &'static str, work: Box<dyn FnOnce() -> Outcome + Send>, done: Done) -> Result<()> {
    threads::prepare()?;
    let work = if trace::is_on() { trace::io_job(origin, work) } else { work };
    let agent = Agent::current();
    let requests = &agent.requests;
    let key = requests.open.borrow_mut().insert(Request { checks: requests.checks.get(), done });
    let may_batch = lane == Lane::Quick && requests.open.borrow().len() > DEEP;
    if may_batch && requests.batch_deadline.borrow().is_none() {
        requests.batch_deadline.replace(Some(agent.at(Instant::now() + BATCH_TIME, end_batching)));
    }
    let jobs = requests.lanes[lane as usize].get_or_init(|| Jobs::new(lane, agent.remote()));
    threads::enqueue(jobs, Job { work, key }, may_batch);
    Ok(())
}

fn end_batching(_: &mut Scope) {
    let agent = Agent::current();
    agent.requests.batch_deadline.take();
    if agent.requests.lanes[Lane::Quick as usize].get().is_some_and(|jobs| jobs.end_batching()) {
        collect_later(&agent, Lane::Quick);
    }
}

fn collect_later(agent: &Agent, lane: Lane) {
    agent.remote.post(move |scope| collect(scope, lane));
}

/// Delivers the results that have come, each as a task of the poll phase.
fn collect(scope: &mut Scope, lane: Lane) {
    let agent = Agent::current();
    let arrived = &agent.requests.arrived;
    agent.requests.lanes[lane as usize].get().inspect(|jobs| jobs.collect(&mut arrived.borrow_mut()));
    let deadline = Instant::now() + BATCH_TIME;
    let next = || arrived.borrow_mut().pop_front().filter(|_| !agent.is_ending());
    for (key, outcome) in std::iter::from_fn(next) {
        v8::scope!(let scope, scope);
        complete(&agent, scope, key, outcome);
        if !arrived.borrow().is_empty() && Instant::now() > deadline {
            return collect_later(&agent, lane);
        }
    }
}

fn complete(agent: &Agent, scope: &mut Scope, key: usize, outcome: Outcome) {
    let Some(Request { checks, done }) = agent.requests.open.borrow_mut().try_remove(key) else { return };
    // The task that asked may have queued an immediate too, which goes first.
    if checks == agent.requests.checks.get() && agent.realm.cells.immediates.get() != 0 {
        agent.defer(move |scope| done(scope, outcome));
    } else {
        done(scope, outcome);
    }
}
