//! Things that fall due, in order of deadline and then of arrival.

use std::collections::BTreeMap;
use std::time::Instant;

pub type Key = (Instant, u64);

pub struct Deadlines<T> {
    items: BTreeMap<Key, T>,
    added: u64,
}

impl<T> Default for Deadlines<T> {
    fn default() -> Self {
        Self { items: BTreeMap::new(), added: 0 }
    }
}

impl<T> Deadlines<T> {
    pub fn add(&mut self, deadline: Instant, item: T) -> Key {
        self.added += 1;
        let key = (deadline, self.added);
        self.items.insert(key, item);
        key
    }

    pub fn remove(&mut self, key: Key) -> Option<T> {
        self.items.remove(&key)
    }

    pub fn earliest(&self) -> Option<Instant> {
        self.items.keys().next().map(|&(deadline, _)| deadline)
    }

    #[inline]
    pub fn take_due(&mut self, now: Instant) -> Option<T> {
        self.items.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }

    /// The caller drops the items, once it has given up its borrow or lock.
    #[must_use]
    pub fn take_all(&mut self) -> BTreeMap<Key, T> {
        std::mem::take(&mut self.items)
    }
}
