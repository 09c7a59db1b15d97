//! A share of a map's keys: the lock that their writers take, and the order in which they expire or are evicted.

use super::clock::NEVER;
use super::entry::Entry;
use super::key::Key;
use parking_lot::{Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// An entry keeps its places when it is rewritten or read. It is only moved back once it has reached the front.
#[derive(Clone, Copy)]
pub enum Queue {
    Expiry,
    Eviction,
}

impl Queue {
    fn place(self, entry: &Entry) -> &AtomicU64 {
        match self {
            Self::Expiry => &entry.expiry_place,
            Self::Eviction => &entry.eviction_place,
        }
    }
}

#[derive(Default)]
pub struct State {
    /// Bytes that it has taken from the budget and not yet used.
    pub credit: usize,
    pub last_order: u64,
    last_version: u64,
    /// By the entries' places, and then their orders.
    queues: [BTreeMap<(u64, u64), Key>; 2],
}

#[repr(align(128))]
pub struct Stripe {
    state: Mutex<State>,
    fronts: [AtomicU64; 2],
}

/// Never call V8 while holding one: the frame could be abandoned.
pub struct Locked<'s> {
    pub state: MutexGuard<'s, State>,
    fronts: &'s [AtomicU64; 2],
}

impl Stripe {
    pub fn new() -> Self {
        Self { state: Mutex::default(), fronts: [NEVER.into(), NEVER.into()] }
    }

    #[inline]
    pub fn lock(&self) -> Locked<'_> {
        Locked { state: self.state.lock(), fronts: &self.fronts }
    }

    /// The earliest place in the queue, or [`NEVER`].
    pub fn front(&self, queue: Queue) -> u64 {
        self.fronts[queue as usize].load(Relaxed)
    }
}

impl Locked<'_> {
    pub fn next_version(&mut self) -> u64 {
        self.state.last_version += 1;
        self.state.last_version
    }

    /// The first key, if its place is no later than `time`.
    pub fn first(&self, queue: Queue, time: u64) -> Option<Key> {
        let (&(place, _), key) = self.state.queues[queue as usize].first_key_value()?;
        (place <= time).then(|| key.clone())
    }

    /// Moves an entry to `place`, or with [`NEVER`] out of the queue.
    pub fn place(&mut self, queue: Queue, key: &Key, entry: &Entry, place: u64) {
        let before = queue.place(entry).load(Relaxed);
        if before == place {
            return;
        }
        let keys = &mut self.state.queues[queue as usize];
        queue.place(entry).store(place, Relaxed);
        if before != NEVER {
            keys.remove(&(before, entry.order));
        }
        if place != NEVER {
            keys.insert((place, entry.order), key.clone());
        }
        let front = keys.first_key_value().map_or(NEVER, |(&(place, _), _)| place);
        self.fronts[queue as usize].store(front, Relaxed);
    }
}
