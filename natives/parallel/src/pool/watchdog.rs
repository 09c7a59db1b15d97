//! The deadlines of a pool's running tasks, and the thread that waits for them. A pool that never times or cancels a
//! task has no such thread.

use parking_lot::{Condvar, Mutex};
use std::time::{Duration, Instant};

/// How long a task that was aborted has to end by itself, before its worker is replaced.
const GRACE_PERIOD: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub enum Expiry {
    Timeout,
    GracePeriod,
}

#[derive(Clone, Copy)]
struct Deadline {
    at: Instant,
    task: u64,
    expiry: Expiry,
}

#[derive(Default)]
struct State {
    /// For each slot, one of each [`Expiry`].
    deadlines: Vec<[Option<Deadline>; 2]>,
    /// When the thread looks next, if it does so unasked.
    wakes_at: Option<Instant>,
    has_thread: bool,
    is_stopped: bool,
}

pub struct Watchdog {
    state: Mutex<State>,
    changed: Condvar,
}

impl Watchdog {
    pub fn new(slots: usize) -> Self {
        Self { state: State { deadlines: vec![[None; 2]; slots], ..State::default() }.into(), changed: Condvar::new() }
    }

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
        let deadline = Deadline { at: Instant::now() + timeout, task, expiry: Expiry::Timeout };
        self.insert(&mut self.state.lock(), slot, deadline);
    }

    pub fn clear_timeout(&self, slot: usize) {
        self.state.lock().deadlines[slot][Expiry::Timeout as usize] = None;
    }

    /// `abort` runs under the lock, so that two aborts cannot overtake each other. It says whether the task still runs.
    pub fn set_grace_period(&self, slot: usize, task: u64, abort: impl FnOnce() -> bool) {
        let mut state = self.state.lock();
        if abort() {
            let deadline = Deadline { at: Instant::now() + GRACE_PERIOD, task, expiry: Expiry::GracePeriod };
            self.insert(&mut state, slot, deadline);
        }
    }

    fn insert(&self, state: &mut State, slot: usize, deadline: Deadline) {
        state.deadlines[slot][deadline.expiry as usize] = Some(deadline);
        // Tasks that end in time wake the thread once for each timeout's length, and not once each.
        if state.wakes_at.is_none_or(|at| deadline.at < at) {
            state.wakes_at = Some(deadline.at);
            self.changed.notify_one();
        }
    }

    /// Calls `expire(slot, task, expiry)` for each deadline that passes, until it is stopped.
    pub fn run(&self, expire: impl Fn(usize, u64, Expiry)) {
        let mut state = self.state.lock();
        while !state.is_stopped {
            let by_slot = state.deadlines.iter().enumerate();
            let next = by_slot
                .flat_map(|(slot, pair)| pair.iter().flatten().map(move |&deadline| (slot, deadline)))
                .min_by_key(|(_, deadline)| deadline.at);
            let now = Instant::now();
            if let Some((slot, Deadline { task, expiry, .. })) = next.filter(|(_, deadline)| deadline.at <= now) {
                state.deadlines[slot][expiry as usize] = None;
                parking_lot::MutexGuard::unlocked(&mut state, || expire(slot, task, expiry));
                continue;
            }
            let planned = state.wakes_at.filter(|&at| at > now);
            state.wakes_at = next.map(|(_, deadline)| deadline.at).into_iter().chain(planned).min();
            match state.wakes_at {
                Some(at) => _ = self.changed.wait_until(&mut state, at),
                None => self.changed.wait(&mut state),
            }
        }
    }
}
