//! The keys that a map had when a loop over it began, in the order of their insertion.

use super::key;
use super::store::Store;
use heddle_runtime::ExternalMemory;
use heddle_runtime::bind::{List, Result, Scope, Value};
use std::cell::Cell;
use std::ops::Range;

/// Keys enter the heap a few at a time, so that a loop needs little of it.
const BATCH_KEYS: usize = 512;
const BATCH_BYTES: usize = 64 << 10;

pub struct Cursor {
    bytes: Vec<u8>,
    /// Each key's order, and where its bytes are.
    keys: Vec<(u64, Range<usize>)>,
    taken: Cell<usize>,
    memory: ExternalMemory,
}

impl Cursor {
    pub fn new(store: &Store) -> Self {
        let (mut bytes, mut keys) = (Vec::new(), Vec::with_capacity(store.len()));
        store.for_each_key(|key, order| {
            keys.push((order, bytes.len()..bytes.len() + key.len()));
            bytes.extend_from_slice(key);
        });
        keys.sort_unstable_by_key(|&(order, _)| order);
        let memory = ExternalMemory::shared(bytes.len() + size_of_val(&*keys));
        Self { bytes, keys, taken: 0.into(), memory }
    }

    pub fn bytes(&self) -> usize {
        self.memory.bytes()
    }

    /// None are left once this is empty.
    pub fn next_keys<'s>(&self, scope: &mut Scope<'s, '_>) -> Result<List<Value<'s>>> {
        let (mut keys, mut bytes) = (Vec::new(), 0);
        for (_, place) in self.keys[self.taken.get()..].iter().take(BATCH_KEYS) {
            keys.push(key::decode(scope, &self.bytes[place.clone()])?);
            bytes += place.len();
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        self.taken.update(|taken| taken + keys.len());
        Ok(List(keys))
    }
}
