//! Waiting briefly without sleeping. Waking a sleeper takes tens of microseconds; a spinner sees work in under one.

use heddle_ipc::cores;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// Longer than a wake-up, so that two agents that answer each other both stop sleeping.
const LONGEST: Duration = Duration::from_micros(80);
const SHORTEST: Duration = Duration::from_micros(2);
/// After this long the awaited thread may be queued behind us on this core.
const YIELD_AFTER: Duration = Duration::from_micros(4);
/// A yield that lasts longer gave the core to a long job, and a sleeper would have got it back sooner.
const LONGEST_YIELD: Duration = Duration::from_micros(500);
/// So it is not tried again for this many times as long.
const YIELD_PENALTY: u32 = 200;

/// Spins only while spinning has lately paid off.
#[derive(Default)]
pub struct Spinner {
    budget: Cell<Duration>,
    no_yield_until: Cell<Option<Instant>>,
}

impl Spinner {
    pub fn is_willing(&self) -> bool {
        self.budget.get() >= SHORTEST && cores::suffice_for_several()
    }

    /// True if work came.
    pub fn spin(&self, since: Instant, has_work: impl Fn() -> bool) -> bool {
        let budget = self.budget.get();
        while self.is_willing() {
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

    /// Where threads wait for a core, lets them run once before sleeping. If one of them answers meanwhile, that saves
    /// both a system call. True if work came.
    pub fn give_way(&self, since: Instant, has_work: impl Fn() -> bool) -> bool {
        if self.budget.get() < SHORTEST
            || cores::awake() <= cores::available()
            || self.no_yield_until.get().is_some_and(|until| since < until)
        {
            return false;
        }
        std::thread::yield_now();
        let spent = since.elapsed();
        if spent > LONGEST_YIELD {
            self.no_yield_until.set(Some(since + spent * YIELD_PENALTY));
        }
        has_work()
    }

    /// Learns from a wait that ended in sleep: would a longer spin have caught the work?
    pub fn slept(&self, waited: Duration, found_work: bool) {
        self.budget.set(if found_work && waited < LONGEST * 2 { LONGEST } else { self.budget.get() / 4 });
    }
}
