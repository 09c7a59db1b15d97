//! Waiting briefly without sleeping. Waking a sleeper takes tens of microseconds; a spinner sees work in under one.

use crate::cores;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// Longer than a wake-up, so that two agents that answer each other both stop sleeping.
const LONGEST: Duration = Duration::from_micros(80);
const SHORTEST: Duration = Duration::from_micros(2);
/// After this long the awaited thread may be queued behind us on this core.
const YIELD_AFTER: Duration = Duration::from_micros(4);

/// Spins only while spinning has lately paid off.
pub struct Spinner {
    budget: Cell<Duration>,
}

impl Default for Spinner {
    fn default() -> Self {
        Self { budget: Cell::new(Duration::ZERO) }
    }
}

impl Spinner {
    /// True if work came. It gives up at once unless another thread is awake and a core is free for each.
    pub fn spin(&self, since: Instant, has_work: impl Fn() -> bool) -> bool {
        let budget = self.budget.get();
        while budget >= SHORTEST && (2..=cores::available()).contains(&cores::awake()) {
            for _ in 0..8 {
                if has_work() {
                    return true;
                }
                std::hint::spin_loop();
            }
            match since.elapsed() {
                spent if spent > budget => break,
                spent if spent > YIELD_AFTER => std::thread::yield_now(),
                _ => {}
            }
        }
        false
    }

    /// Learns from a wait that ended in sleep: would a longer spin have caught the work?
    pub fn slept(&self, waited: Duration, found_work: bool) {
        self.budget.set(if found_work && waited < LONGEST * 2 { LONGEST } else { self.budget.get() / 4 });
    }
}
