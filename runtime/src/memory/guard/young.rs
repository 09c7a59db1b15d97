//! Collects short-lived buffers while their memory is still in the processor's caches.
//!
//! V8 lets 64 MiB of them pile up first, so each new one is memory that is cold or has yet to be faulted in.
//! But a buffer that lives through two scavenges needs a full collection to go, so where many survive, or
//! scavenges take long, these come less often, down to V8's own pace.

use nix::time::ClockId;
use std::cell::Cell;
use std::time::Duration;

/// Smaller buffers fill the young generation, and so cause scavenges, soon enough by themselves.
const SMALLEST_BUFFER: usize = 4 << 10;
const LEAST_GROWTH: usize = 4 << 20;
const MOST_GROWTH: usize = 64 << 20;
/// About half of what reusing warm memory saves.
const MOST_TIME_PER_MEGABYTE: Duration = Duration::from_micros(50);

/// All sizes are of what this thread's isolate holds outside its heap.
struct Pace {
    /// The least since the last collection.
    low_water: Cell<usize>,
    allowed_growth: Cell<usize>,
    /// A guess at how much lived through the last scavenge for the first time.
    survivors: Cell<usize>,
    /// The thread's CPU time and the size, when the collection under way began.
    began: Cell<Option<(Duration, usize)>>,
}

thread_local! {
    static PACE: Pace = const {
        Pace {
            low_water: Cell::new(0),
            allowed_growth: Cell::new(LEAST_GROWTH),
            survivors: Cell::new(0),
            began: Cell::new(None),
        }
    };
}

/// Buffers and external strings. Unlike the heap's statistics, this is quick to read.
pub(super) fn external_bytes(isolate: &mut v8::Isolate) -> usize {
    isolate.adjust_amount_of_external_allocated_memory(0) as usize
}

/// Time spent waiting for a core says nothing about what a collection costs.
fn cpu_time() -> Duration {
    ClockId::CLOCK_THREAD_CPUTIME_ID.now().map_or(Duration::ZERO, Duration::from)
}

pub(super) fn before_collection(isolate: &mut v8::Isolate) {
    PACE.with(|pace| pace.began.set(Some((cpu_time(), external_bytes(isolate)))));
}

pub(super) fn after_collection(isolate: &mut v8::Isolate, was_scavenge: bool) {
    PACE.with(|pace| {
        let after = external_bytes(isolate);
        let (low_water, earlier_survivors) = (pace.low_water.replace(after), pace.survivors.take());
        let Some((began, before)) = pace.began.take().filter(|_| was_scavenge) else { return };
        // The earlier survivors have now been freed or promoted, and V8 does not say which. Taking most for freed
        // keeps the guess steady while buffers die in order, and lets it fall again after some have been promoted.
        let survivors = (after + earlier_survivors / 8 * 7).saturating_sub(low_water);
        pace.survivors.set(survivors.min(before.saturating_sub(low_water)));
        let worth_the_time =
            cpu_time().saturating_sub(began).div_duration_f64(MOST_TIME_PER_MEGABYTE) * f64::from(1 << 20);
        let wanted = (3 * pace.survivors.get()).max(worth_the_time as usize);
        pace.allowed_growth.set(wanted.clamp(LEAST_GROWTH, MOST_GROWTH));
    });
}

/// Call before the isolate gets a buffer, where V8 may collect garbage.
/// Only growth counts: a buffer that is transferred onwards or freed by hand leaves nothing to collect.
#[inline]
pub(super) fn make_room(isolate: &mut v8::Isolate, bytes: usize) {
    if bytes < SMALLEST_BUFFER {
        return;
    }
    let held = external_bytes(isolate);
    let is_due = PACE.with(|pace| {
        pace.low_water.set(pace.low_water.get().min(held));
        held - pace.low_water.get() >= pace.allowed_growth.get()
    });
    // Without an agent, a context is being read from the snapshot, and the heap is not in a state to be collected.
    if is_due && crate::Agent::try_current().is_some() {
        heddle_engine::isolate::scavenge(isolate);
    }
}
