//! Keeps a map below its limit of bytes. Each stripe takes credit in advance, so that few writes touch the total.

use heddle_runtime::ExternalMemory;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const LARGEST_ADVANCE: usize = 16 << 10;
/// The advances of all stripes stay within about this part of the limit.
const ADVANCES_IN_LIMIT: usize = 128;
/// About what an empty map takes for each stripe.
const STRIPE_BYTES: usize = 512;
/// The collectors hear of changes of at least this size, and of this part of the map.
const SMALLEST_DECLARED: usize = 16 << 10;
const DECLARED_PART: usize = 64;

#[repr(align(128))]
pub struct Budget {
    stripes: usize,
    limit: AtomicUsize,
    taken: AtomicUsize,
    declared: AtomicUsize,
    memory: Mutex<ExternalMemory>,
}

impl Budget {
    pub fn new(limit: usize, stripes: usize) -> Self {
        let memory = ExternalMemory::shared(stripes * STRIPE_BYTES).into();
        Self { stripes, limit: limit.into(), taken: 0.into(), declared: 0.into(), memory }
    }

    pub fn limit(&self) -> usize {
        self.limit.load(Relaxed)
    }

    pub fn set_limit(&self, limit: usize) {
        self.limit.store(limit, Relaxed);
    }

    pub fn taken(&self) -> usize {
        self.taken.load(Relaxed)
    }

    pub fn has_room(&self, bytes: usize) -> bool {
        self.taken() + bytes <= self.limit()
    }

    fn advance(&self) -> usize {
        (self.limit() >> (self.stripes * ADVANCES_IN_LIMIT).ilog2()).min(LARGEST_ADVANCE)
    }

    /// Returns whether there was room.
    pub fn spend(&self, credit: &mut usize, bytes: usize) -> bool {
        if *credit < bytes {
            let take = |&amount: &usize| {
                let add = |taken| Some(taken + amount).filter(|&total| total <= self.limit());
                self.taken.fetch_update(Relaxed, Relaxed, add).is_ok()
            };
            let lacking = bytes - *credit;
            let Some(amount) = [lacking + self.advance(), lacking].into_iter().find(take) else { return false };
            *credit += amount;
        }
        *credit -= bytes;
        true
    }

    pub fn refund(&self, credit: &mut usize, bytes: usize) {
        *credit += bytes;
        let advance = self.advance();
        if *credit > 2 * advance {
            self.taken.fetch_sub(std::mem::replace(credit, advance) - advance, Relaxed);
        }
    }

    /// Makes a stripe's credit available to the others.
    pub fn recall(&self, credit: &mut usize) {
        if *credit > 0 {
            self.taken.fetch_sub(std::mem::take(credit), Relaxed);
        }
    }

    /// Adds the map to the process's shared memory, if it has changed enough. Returns whether it had.
    #[inline]
    pub fn declare(&self) -> bool {
        let declared = self.declared.load(Relaxed);
        let has_changed = self.taken().abs_diff(declared) >= SMALLEST_DECLARED.max(declared / DECLARED_PART);
        if has_changed {
            let (mut memory, taken) = (self.memory.lock(), self.taken());
            self.declared.store(taken, Relaxed);
            memory.set(taken + self.stripes * STRIPE_BYTES);
        }
        has_changed
    }
}
