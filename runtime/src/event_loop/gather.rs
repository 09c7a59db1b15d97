//! Lets a one-way stream of messages gather into batches.
//!
//! A receiver that is faster than its sender would take each message as it comes, and the two would trade the
//! queue's cache lines, or a wake-up, for every one. So it pauses, for at most an eighth of the time that the stream
//! has lasted. An agent that answers, or that gets messages at a slower rate, never pauses.

use std::time::{Duration, Instant};

const SLOWEST_STREAM: Duration = Duration::from_micros(8);
const LONGEST_PAUSE: Duration = Duration::from_micros(150);
/// The kernel cannot sleep for less.
const SHORTEST_SLEEP: Duration = Duration::from_micros(50);

#[derive(Default)]
pub struct Gatherer {
    /// When the stream began, and when its last batch was done.
    stream: Option<(Instant, Instant)>,
}

impl Gatherer {
    /// Call before waiting, with what has happened since the last call.
    pub fn pause(&mut self, received: u32, has_sent: bool) {
        if has_sent || received == 0 {
            self.stream = None;
            return;
        }
        let now = Instant::now();
        let began =
            self.stream.filter(|&(_, last)| now - last < SLOWEST_STREAM * received).map_or(now, |(began, _)| began);
        self.stream = Some((began, now));
        let pause = ((now - began) / 8).min(LONGEST_PAUSE);
        if pause >= SHORTEST_SLEEP {
            return std::thread::sleep(pause - SHORTEST_SLEEP / 2);
        }
        while !pause.is_zero() && now.elapsed() < pause {
            std::thread::yield_now();
        }
    }
}
