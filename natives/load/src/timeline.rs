//! A run over time, in a bounded number of equal slots. When they run out, each pair of them becomes one.

use crate::distribution::{COARSE, Distribution, ROUGH};
use crate::metric::{Tags, Unit};
use serde::{Deserialize, Serialize};

pub const MAX_SLOTS: usize = 128;
const FIRST_WIDTH: u64 = 250;
const MAX_WIDTH: u64 = FIRST_WIDTH << 32;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    /// Unix time, in milliseconds.
    pub start: f64,
    pub slot_milliseconds: u64,
    pub slots: Vec<Slot>,
    /// There are many timelines of parts, so their histograms are smaller.
    #[serde(default)]
    is_rough: bool,
}

/// The timeline of one request or scenario.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    pub tags: Tags,
    pub timeline: Timeline,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Slot {
    pub requests: Distribution,
    pub iterations: Distribution,
    pub failed_requests: f64,
    pub failed_checks: f64,
    pub script_errors: f64,
    pub dropped_iterations: f64,
    /// The most that were active.
    pub users: f64,
}

/// Puts a sample of some metric into a slot.
pub type Feed = fn(&mut Slot, f64);

pub fn feed_of(metric: &str) -> Option<Feed> {
    let feed: Feed = match metric {
        "http_req_duration" => |slot, value| slot.requests.add(value),
        "iteration_duration" => |slot, value| slot.iterations.add(value),
        "http_req_failed" => |slot, value| slot.failed_requests += value,
        "checks" => |slot, value| slot.failed_checks += 1.0 - value,
        "script_errors" => |slot, value| slot.script_errors += value,
        "dropped_iterations" => |slot, value| slot.dropped_iterations += value,
        "vus" => |slot, value| slot.users = slot.users.max(value),
        _ => return None,
    };
    Some(feed)
}

impl Slot {
    fn new(digits: u8) -> Self {
        let times = || Distribution::new(digits, Unit::Milliseconds.scale());
        Self {
            requests: times(),
            iterations: times(),
            failed_requests: 0.0,
            failed_checks: 0.0,
            script_errors: 0.0,
            dropped_iterations: 0.0,
            users: 0.0,
        }
    }

    /// One slot for several that follow each other.
    pub fn joined(slots: &[Self]) -> Self {
        let mut joined = Self::new(slots.first().map_or(COARSE, |slot| slot.requests.digits()));
        slots.iter().for_each(|slot| joined.absorb(slot, f64::max));
        joined
    }

    fn absorb(&mut self, other: &Self, combine_users: fn(f64, f64) -> f64) {
        self.requests.merge(&other.requests);
        self.iterations.merge(&other.iterations);
        self.failed_requests += other.failed_requests;
        self.failed_checks += other.failed_checks;
        self.script_errors += other.script_errors;
        self.dropped_iterations += other.dropped_iterations;
        self.users = combine_users(self.users, other.users);
    }
}

impl Timeline {
    pub fn new(start: f64) -> Self {
        Self { start, slot_milliseconds: FIRST_WIDTH, slots: Vec::new(), is_rough: false }
    }

    pub fn rough(start: f64) -> Self {
        Self { is_rough: true, ..Self::new(start) }
    }

    pub fn is_consistent(&self) -> bool {
        let width = self.slot_milliseconds;
        let is_doubling = width.is_multiple_of(FIRST_WIDTH) && (width / FIRST_WIDTH).is_power_of_two();
        is_doubling && width <= MAX_WIDTH && self.slots.len() <= MAX_SLOTS && crate::results::is_time(self.start)
    }

    #[inline]
    pub fn slot_at(&mut self, time: f64) -> &mut Slot {
        loop {
            let index = ((time - self.start) / self.slot_milliseconds as f64) as usize;
            if index < MAX_SLOTS {
                return self.slot(index);
            }
            self.widen();
        }
    }

    fn slot(&mut self, index: usize) -> &mut Slot {
        if index >= self.slots.len() {
            let digits = if self.is_rough { ROUGH } else { COARSE };
            self.slots.resize_with(index + 1, || Slot::new(digits));
        }
        &mut self.slots[index]
    }

    fn widen(&mut self) {
        self.slot_milliseconds *= 2;
        self.slots = self.slots.chunks(2).map(Slot::joined).collect();
    }

    /// Lines the two up by their clocks, to the nearest slot.
    pub fn merge(&mut self, mut other: Self) {
        if other.start < self.start {
            std::mem::swap(self, &mut other);
        }
        loop {
            let offset = ((other.start - self.start) / self.slot_milliseconds as f64).round() as usize;
            if other.slot_milliseconds < self.slot_milliseconds {
                other.widen();
            } else if other.slot_milliseconds > self.slot_milliseconds || offset + other.slots.len() > MAX_SLOTS {
                self.widen();
            } else {
                for (index, slot) in other.slots.iter().enumerate() {
                    self.slot(offset + index).absorb(slot, |ours, theirs| ours + theirs);
                }
                return;
            }
        }
    }
}
