//! Times, in nanoseconds since the first was asked for. They order entries with no counter that threads would share.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub const NEVER: u64 = u64::MAX;

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

#[inline]
pub fn now() -> u64 {
    let elapsed = START.elapsed();
    elapsed.as_secs() * 1_000_000_000 + u64::from(elapsed.subsec_nanos())
}

pub fn instant(time: u64) -> Instant {
    *START + Duration::from_nanos(time)
}

/// The time, but later than `floor` and than this thread's last stamp, however coarse the system's clock is.
pub fn stamp(floor: u64) -> u64 {
    thread_local! {
        static LAST: Cell<u64> = const { Cell::new(0) };
    }
    let stamp = now().max(LAST.get().max(floor) + 1);
    LAST.set(stamp);
    stamp
}
