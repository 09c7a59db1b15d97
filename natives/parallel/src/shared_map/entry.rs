//! What the table has for a key. Anyone may read an entry, and only the holder of its stripe's lock changes it.

use super::clock::NEVER;
use heddle_ipc::clone::Stored;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

/// About what an entry, its slot in the table and its place in a queue take, besides its key and value.
const OVERHEAD: usize = 200;
const SMALLEST_HEAVY: usize = 32 << 10;

/// The version of a key that has no entry.
pub const ABSENT: u64 = 0;

pub enum Contents {
    /// The bits of a double. Another number replaces it in place.
    Number(AtomicU64),
    Light(Stored),
    Heavy(Box<Heavy>),
}

/// A value that is large or keeps shared memory alive. The table frees its old entries in batches, which would be too
/// late for these.
pub struct Heavy {
    bytes: usize,
    shared: Box<[(usize, usize)]>,
    /// `None` once the entry has left the table.
    stored: Mutex<Option<Arc<Stored>>>,
}

impl Heavy {
    pub fn lend(&self) -> Option<Arc<Stored>> {
        self.stored.lock().clone()
    }
}

impl Contents {
    pub fn number(number: f64) -> Self {
        Self::Number(number.to_bits().into())
    }

    #[inline]
    pub fn new(stored: Stored) -> Self {
        let bytes = stored.bytes();
        if bytes < SMALLEST_HEAVY && stored.shared_buffers().next().is_none() {
            return Self::Light(stored);
        }
        let shared = stored.shared_buffers().collect();
        Self::Heavy(Box::new(Heavy { bytes, shared, stored: Some(Arc::new(stored)).into() }))
    }

    /// The bytes that an entry with this counts for, apart from shared buffers.
    pub fn cost(&self, key: &[u8]) -> usize {
        let bytes = match self {
            Self::Number(_) => 0,
            Self::Light(stored) => stored.bytes(),
            Self::Heavy(heavy) => heavy.bytes,
        };
        OVERHEAD + key.len() + bytes
    }

    /// The address and length of each shared buffer.
    pub fn shared(&self) -> &[(usize, usize)] {
        match self {
            Self::Heavy(heavy) => &heavy.shared,
            _ => &[],
        }
    }

    /// Call after its entry has left the table.
    pub fn let_go(&self) {
        if let Self::Heavy(heavy) = self {
            let stored = heavy.stored.lock().take();
            drop(stored);
        }
    }
}

pub struct Entry {
    pub contents: Contents,
    /// When the key was inserted. No two entries of a stripe have the same.
    pub order: u64,
    pub deadline: AtomicU64,
    /// Its times in its stripe's queues, or [`NEVER`] for one that it is not in.
    pub expiry_place: AtomicU64,
    pub eviction_place: AtomicU64,
    /// Whether it was used since it took its place in the queue for eviction.
    pub is_used: AtomicBool,
    version: AtomicU64,
    writer: AtomicU32,
}

#[inline]
fn this_thread() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    thread_local! {
        static NUMBER: u32 = NEXT.fetch_add(1, Relaxed);
    }
    NUMBER.with(|&number| number)
}

impl Entry {
    pub fn new(contents: Contents, order: u64, version: u64, deadline: u64) -> Self {
        Self {
            contents,
            order,
            deadline: deadline.into(),
            expiry_place: NEVER.into(),
            eviction_place: NEVER.into(),
            is_used: false.into(),
            version: version.into(),
            writer: this_thread().into(),
        }
    }

    /// The entry that takes over from this one.
    pub fn successor(&self, contents: Contents, version: u64, deadline: u64) -> Self {
        Self {
            expiry_place: self.expiry_place.load(Relaxed).into(),
            eviction_place: self.eviction_place.load(Relaxed).into(),
            is_used: true.into(),
            ..Self::new(contents, self.order, version, deadline)
        }
    }

    /// Read it before the contents, which are then no older than it.
    pub fn version(&self) -> u64 {
        self.version.load(Acquire)
    }

    /// Call after changing the number in place.
    pub fn note_change(&self, version: u64) {
        self.is_used.store(true, Relaxed);
        self.writer.store(this_thread(), Relaxed);
        self.version.store(version, Release);
    }

    pub fn was_written_by_this_thread(&self) -> bool {
        self.writer.load(Relaxed) == this_thread()
    }

    /// Only the first reader writes, so the rest keep the entry in their caches.
    #[inline]
    pub fn note_use(&self) {
        if !self.is_used.load(Relaxed) {
            self.is_used.store(true, Relaxed);
        }
    }
}
