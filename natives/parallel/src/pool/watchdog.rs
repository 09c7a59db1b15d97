//! The deadlines of a pool's running tasks, and the thread that waits for them. A pool that never times or cancels a
//! task has no such thread.

use parking_lot::{Condvar, Mutex};
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

/// How long a task that was aborted has to end by itself, before its worker is replaced.
const GRACE_PERIOD: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Expiry {
    Timeout,
    GracePeriod,
}

#[derive(Default)]
struct State {
    /// By time and task, each with the task's slot.
    deadlines: BTreeMap<(Instant, u64, Expiry), usize>,
    /// When each task's time is up.
    timeouts: HashMap<u64, Instant>,
    /// When the thread looks next, if it does so unasked.
    wakes_at: Option<Instant>,
    has_thread: bool,
    is_stopped: bool,
}

#[derive(Default)]
pub struct Watchdog {
    state: Mutex<State>,
    changed: Condvar,
}

impl Watchdog {
    /// Unless that has been done, starts a thread for the function that `make` gives, which must call [`Self::run`].
    pub fn start<F: FnOnce() + Send + 'static>(&self, make: impl FnOnce() -> F) -> std::io::Result<()> {
        let mut state = self.state.lock();
        if !state.has_thread {
            std::thread::Builder::new().name("heddle-watchdog".into()).spawn(make())?;
            state.has_thread = true;
        }
        Ok(())
    }

    pub fn stop(&self) {
        self.state.lock().is_stopped = true;
        self.changed.notify_one();
    }

    pub fn set_timeout(&self, slot: usize, task: u64, timeout: Duration) {
        let (mut state, at) = (self.state.lock(), Instant::now() + timeout);
        state.timeouts.insert(task, at);
        self.insert(&mut state, (at, task, Expiry::Timeout), slot);
    }

    pub fn clear_timeout(&self, task: u64) {
        let mut state = self.state.lock();
        if let Some(at) = state.timeouts.remove(&task) {
            state.deadlines.remove(&(at, task, Expiry::Timeout));
        }
    }

    pub fn set_grace_period(&self, slot: usize, task: u64) {
        self.insert(&mut self.state.lock(), (Instant::now() + GRACE_PERIOD, task, Expiry::GracePeriod), slot);
    }

    fn insert(&self, state: &mut State, deadline: (Instant, u64, Expiry), slot: usize) {
        state.deadlines.insert(deadline, slot);
        // Tasks that end in time wake the thread once for each timeout's length, and not once each.
        if state.wakes_at.is_none_or(|at| deadline.0 < at) {
            state.wakes_at = Some(deadline.0);
            self.changed.notify_one();
        }
    }

    /// Calls `expire(slot, task, expiry)` for each deadline that passes, until it is stopped.
    pub fn run(&self, expire: impl Fn(usize, u64, Expiry)) {
        let mut state = self.state.lock();
        while !state.is_stopped {
            let (next, now) = (state.deadlines.first_key_value().map(|(deadline, _)| deadline.0), Instant::now());
            if next.is_some_and(|at| at <= now)
                && let Some(((_, task, expiry), slot)) = state.deadlines.pop_first()
            {
                parking_lot::MutexGuard::unlocked(&mut state, || expire(slot, task, expiry));
                continue;
            }
            let planned = state.wakes_at.filter(|&at| at > now);
            state.wakes_at = next.into_iter().chain(planned).min();
            match state.wakes_at {
                Some(at) => _ = self.changed.wait_until(&mut state, at),
                None => self.changed.wait(&mut state),
            }
        }
    }
}
