//! One agent's jobs in one lane, and their outcomes on the way back.

use super::Lane;
use crate::Remote;
use parking_lot::Mutex;
use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

/// With this many jobs still to do, an agent is better woken once for many outcomes than for each.
pub const DEEP: usize = 8;
const LARGEST_BATCH: usize = 64;

pub type Outcome = Box<dyn Any + Send>;

pub struct Job {
    pub work: Box<dyn FnOnce() -> Outcome + Send>,
    /// Of the request that waits for it.
    pub key: usize,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Job>,
    finished: VecDeque<(usize, Outcome)>,
    /// The agent has been told to collect.
    is_announced: bool,
    /// The agent will soon collect untold, so an outcome may wait for the next even if that one blocks.
    may_batch: bool,
    is_abandoned: bool,
}

/// It is waiting for a thread exactly while it has a job.
pub struct Jobs {
    pub lane: Lane,
    remote: Remote,
    state: Mutex<State>,
}

impl Jobs {
    pub fn new(lane: Lane, remote: Remote) -> Arc<Self> {
        Arc::new(Self { lane, remote, state: Mutex::default() })
    }

    /// True if it is the only one.
    pub fn push(&self, job: Job, may_batch: bool) -> bool {
        let mut state = self.state.lock();
        state.may_batch |= may_batch;
        state.waiting.push_back(job);
        state.waiting.len() == 1
    }

    /// The oldest job, and whether there are more.
    pub fn take(&self) -> Option<(Job, bool)> {
        let mut state = self.state.lock();
        Some((state.waiting.pop_front()?, !state.waiting.is_empty()))
    }

    pub fn finish(&self, key: usize, outcome: Outcome, was_short: bool) {
        let mut state = self.state.lock();
        if state.is_abandoned {
            return;
        }
        state.finished.push_back((key, outcome));
        let is_batching = was_short && state.may_batch && state.waiting.len() >= DEEP;
        // The jobs that are left must keep the threads busy until the agent has answered with more.
        let has_room = state.finished.len() < LARGEST_BATCH.min(state.waiting.len());
        if (is_batching && has_room) || std::mem::replace(&mut state.is_announced, true) {
            return;
        }
        drop(state);
        let lane = self.lane;
        self.remote.post(move |scope| super::collect(scope, lane));
    }

    /// Moves the outcomes so far to the back of `arrived`.
    pub fn collect(&self, arrived: &mut VecDeque<(usize, Outcome)>) {
        let mut state = self.state.lock();
        state.is_announced = false;
        arrived.append(&mut state.finished);
    }

    /// True if outcomes were left untold.
    pub fn end_batching(&self) -> bool {
        let mut state = self.state.lock();
        state.may_batch = false;
        !state.finished.is_empty() && !std::mem::replace(&mut state.is_announced, true)
    }

    /// The jobs still run, but their outcomes are dropped.
    pub fn abandon(&self) {
        let mut state = self.state.lock();
        state.is_abandoned = true;
        let finished = std::mem::take(&mut state.finished);
        drop(state);
        drop(finished);
    }
}
