//! Names a channel's messages for a trace. They arrive in order, so both ends get the same name by counting.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Untouched unless a trace is written.
#[derive(Default)]
pub struct Tally {
    channel: OnceLock<u32>,
    sent: AtomicU32,
    received: AtomicU32,
}

impl Tally {
    /// A name that no other tally gives.
    pub fn name(&self, count: u32) -> u64 {
        static NEXT_CHANNEL: AtomicU32 = AtomicU32::new(1);
        u64::from(*self.channel.get_or_init(|| NEXT_CHANNEL.fetch_add(1, Relaxed))) << 32 | u64::from(count)
    }

    pub fn next_sent(&self) -> u64 {
        self.name(self.sent.fetch_add(1, Relaxed))
    }

    pub fn next_received(&self) -> u64 {
        self.name(self.received.fetch_add(1, Relaxed))
    }
}
