//! The shared buffers that a map's values keep alive. Each counts once towards its limit, and some stand for other maps.

use super::store::Store;
use super::token;
use heddle_runtime::bind::{Error, Result};
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// Held from the search for a cycle until the value is in its map. Take it before any other lock.
static NESTING: Mutex<()> = Mutex::new(());

/// By address: each one's length, and how many times it is held.
#[derive(Default)]
pub struct Buffers(FxHashMap<usize, (usize, usize)>);

impl Buffers {
    /// Returns the bytes of those that were not held yet.
    pub fn hold(&mut self, buffers: &[(usize, usize)]) -> usize {
        let hold = |&(address, length): &(usize, usize)| {
            let (length, count) = self.0.entry(address).or_insert((length, 0));
            *count += 1;
            if *count == 1 { *length } else { 0 }
        };
        buffers.iter().map(hold).sum()
    }

    /// Returns the bytes of those that are held no more.
    pub fn release(&mut self, buffers: &[(usize, usize)]) -> usize {
        let release = |(address, _): &(usize, usize)| {
            let (_, count) = self.0.get_mut(address)?;
            *count -= 1;
            if *count == 0 { self.0.remove(address).map(|(length, _)| length) } else { None }
        };
        buffers.iter().filter_map(release).sum()
    }

    /// The bytes that [`Self::release`] would return.
    pub fn held_only_by(&self, buffers: &[(usize, usize)]) -> usize {
        let mut counts = FxHashMap::<usize, usize>::default();
        buffers.iter().for_each(|&(address, _)| *counts.entry(address).or_default() += 1);
        let length = |(address, own)| self.0.get(&address).filter(|held| held.1 == own).map(|held| held.0);
        counts.into_iter().filter_map(length).sum()
    }
}

#[derive(Default)]
pub struct Holdings {
    pub buffers: Mutex<Buffers>,
    /// Until then no map can hold this one.
    has_had_token: AtomicBool,
}

impl Holdings {
    pub fn note_token(&self) {
        self.has_had_token.store(true, SeqCst);
    }
}

/// Maps are freed by counting references, so a cycle of them never would be. Keep the result until the value is written.
#[inline]
pub fn refuse_cycle(holder: &Arc<Store>, buffers: &[(usize, usize)]) -> Result<Option<MutexGuard<'static, ()>>> {
    if buffers.is_empty() {
        return Ok(None);
    }
    let mut unseen: Vec<_> = buffers.iter().copied().filter_map(token::find).collect();
    let nesting = (!unseen.is_empty()).then(|| NESTING.lock());
    let mut seen = FxHashSet::default();
    while let Some(map) = unseen.pop().filter(|_| holder.holdings.has_had_token.load(SeqCst)) {
        if Arc::ptr_eq(&map, holder) {
            return Err(Error::type_error("A SharedMap cannot hold itself, or a SharedMap that holds it")
                .code("ERR_SHARED_MAP_CYCLE"));
        }
        if seen.insert(Arc::as_ptr(&map)) {
            let held = map.holdings.buffers.lock();
            unseen.extend(held.0.iter().filter_map(|(&address, &(length, _))| token::find((address, length))));
        }
    }
    Ok(nesting)
}
