//! One map. Readers take no lock. Writers take the lock of their key's stripe, and nothing here calls V8, so an agent
//! cannot end in the middle of a write.

use super::budget::Budget;
use super::clock::{self, NEVER};
use super::entry::{ABSENT, Contents, Entry};
use super::holdings::{self, Holdings};
use super::key::Key;
use super::reaper::{self, Appointment};
use super::stripe::{Locked, Queue, Stripe};
use foldhash::quality::RandomState;
use heddle_runtime::bind::{Error, Result};
use papaya::{Guard, LocalGuard};
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

const STRIPES_PER_CORE: usize = 4;
const FEWEST_STRIPES: usize = 16;
const MOST_STRIPES: usize = 256;
/// Without `maxBytes`, a map may take this part of the process's memory, up to [`LARGEST_DEFAULT_LIMIT`].
const DEFAULT_PART_OF_MEMORY: usize = 4;
const LARGEST_DEFAULT_LIMIT: usize = 4 << 30;
/// How many entries expire before a stripe's writers get a turn.
const EXPIRED_AT_ONCE: usize = 256;
/// How many used entries one write passes over, before it evicts whichever is next.
const SECOND_CHANCES: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Set,
    /// Adds a number to the entry's, and keeps its deadline.
    Add,
    IfAbsent,
    IfVersion(u64),
}

pub enum Outcome {
    Written,
    /// Of [`Mode::Add`], where there was a number already.
    Sum(f64),
    /// The entry was not as the mode requires.
    Conflict,
}

pub struct Store {
    table: papaya::HashMap<Key, Entry, RandomState>,
    stripes: Box<[Stripe]>,
    stripe_hasher: RandomState,
    /// These two change only while every stripe is locked.
    ttl: AtomicU64,
    evicts: AtomicBool,
    pub budget: Budget,
    pub holdings: Holdings,
    pub appointment: Appointment,
}

impl Store {
    pub fn new() -> Arc<Self> {
        let stripes = heddle_runtime::available_cores() * STRIPES_PER_CORE;
        let stripes = stripes.next_power_of_two().clamp(FEWEST_STRIPES, MOST_STRIPES);
        let limit = (heddle_runtime::available_memory() / DEFAULT_PART_OF_MEMORY).min(LARGEST_DEFAULT_LIMIT);
        Arc::new(Self {
            table: papaya::HashMap::default(),
            stripes: (0..stripes).map(|_| Stripe::new()).collect(),
            stripe_hasher: RandomState::default(),
            ttl: NEVER.into(),
            evicts: false.into(),
            budget: Budget::new(limit, stripes),
            holdings: Holdings::default(),
            appointment: Appointment::new(),
        })
    }

    /// Changes the settings that are given, also for the entries that the map has.
    pub fn configure(self: &Arc<Self>, max_bytes: Option<usize>, ttl: Option<u64>) -> Result<()> {
        let max_bytes = max_bytes.filter(|&bytes| !self.evicts.load(Relaxed) || bytes != self.budget.limit());
        let ttl = ttl.filter(|&ttl| ttl != self.ttl.load(Relaxed));
        if max_bytes.is_none() && ttl.is_none() {
            return Ok(());
        }
        if ttl.is_some() {
            reaper::start()?;
        }
        let (mut stripes, guard, now) = (self.lock_all(), self.guard(), clock::now());
        ttl.inspect(|&ttl| self.ttl.store(ttl, Relaxed));
        max_bytes.inspect(|&bytes| self.budget.set_limit(bytes));
        let begins_to_evict = max_bytes.is_some() && !self.evicts.swap(true, Relaxed);
        for (key, entry) in self.table.iter(&guard) {
            let stripe = &mut stripes[self.stripe_of(key.bytes())];
            if entry.deadline.load(Relaxed) <= now {
                self.remove(stripe, key, entry, &guard);
                continue;
            }
            if let Some(ttl) = ttl {
                let deadline = if ttl == NEVER { NEVER } else { entry.deadline.load(Relaxed).min(now + ttl) };
                entry.deadline.store(deadline, Relaxed);
                stripe.place(Queue::Expiry, key, entry, deadline);
            }
            if begins_to_evict {
                stripe.place(Queue::Eviction, key, entry, entry.order);
            }
        }
        stripes.iter_mut().for_each(|stripe| self.budget.recall(&mut stripe.state.credit));
        drop((stripes, guard));
        reaper::expect(self, self.first_deadline());
        self.make_room(0, &[])
    }

    #[inline]
    fn stripe_of(&self, key: &[u8]) -> usize {
        self.stripe_hasher.hash_one(key) as usize & (self.stripes.len() - 1)
    }

    fn lock_all(&self) -> Vec<Locked<'_>> {
        self.stripes.iter().map(Stripe::lock).collect()
    }

    /// Keeps entries from being freed. It holds nobody up.
    #[inline]
    pub fn guard(&self) -> LocalGuard<'_> {
        self.table.guard()
    }

    #[inline]
    pub fn find<'g>(&self, key: &[u8], guard: &'g LocalGuard) -> Option<&'g Entry> {
        let entry = self.table.get(key, guard)?;
        let deadline = entry.deadline.load(Relaxed);
        if deadline == NEVER {
            return Some(entry);
        }
        let now = clock::now();
        // It may have been rewritten in time, before the clock was read.
        if deadline > now {
            Some(entry)
        } else {
            self.table.get(key, guard).filter(|it| it.deadline.load(Relaxed) > now)
        }
    }

    pub fn len(&self) -> usize {
        self.expire();
        self.table.len()
    }

    /// Passes each key and its order, in no order.
    pub fn for_each_key(&self, mut visit: impl FnMut(&[u8], u64)) {
        self.table.iter(&self.guard()).for_each(|(key, entry)| visit(key.bytes(), entry.order));
    }

    pub fn write(self: &Arc<Self>, key: &[u8], contents: Contents, mode: Mode) -> Result<Outcome> {
        let _nesting = holdings::refuse_cycle(self, contents.shared())?;
        let stripe = &self.stripes[self.stripe_of(key)];
        loop {
            let (mut stripe, guard) = (stripe.lock(), self.guard());
            let ttl = self.ttl.load(Relaxed);
            let now = if ttl == NEVER { 0 } else { clock::now() };
            let (version, deadline) = (stripe.next_version(), now.saturating_add(ttl));
            let mut found = self.table.get_key_value(key, &guard);
            if let Some((key, expired)) = found.take_if(|(_, entry)| entry.deadline.load(Relaxed) <= now) {
                self.remove(&mut stripe, key, expired, &guard);
            }
            let old = found.map(|(_, entry)| entry);
            if conflicts(mode, old)? {
                return Ok(Outcome::Conflict);
            }
            if let Some(old) = old
                && let Some(outcome) = write_in_place(old, &contents, mode, deadline)?
            {
                old.note_change(version);
                return Ok(outcome);
            }
            if let Err(growth) = self.charge(&mut stripe, key, old.map(|old| &old.contents), &contents) {
                drop((stripe, guard));
                self.refuse_oversized(key, &contents)?;
                self.make_room(growth, key)?;
                continue;
            }
            if let Some((key, old)) = found {
                self.table.insert(key.clone(), old.successor(contents, version, deadline), &guard);
                drop(stripe);
                old.contents.let_go();
                return Ok(Outcome::Written);
            }
            let order = clock::stamp(stripe.state.last_order);
            let (key, entry) = (Key::new(key), Entry::new(contents, order, version, deadline));
            stripe.state.last_order = order;
            stripe.place(Queue::Expiry, &key, &entry, deadline);
            stripe.place(Queue::Eviction, &key, &entry, if self.evicts.load(Relaxed) { order } else { NEVER });
            self.table.insert(key, entry, &guard);
            drop(stripe);
            reaper::expect(self, deadline);
            return Ok(Outcome::Written);
        }
    }

    /// Counts `new` in place of `old`, or fails with the room that this needs.
    #[inline]
    fn charge(
        &self,
        stripe: &mut Locked,
        key: &[u8],
        old: Option<&Contents>,
        new: &Contents,
    ) -> std::result::Result<(), usize> {
        let (mut added, mut removed) = (new.cost(key), old.map_or(0, |old| old.cost(key)));
        let (held, released) = (new.shared(), old.map_or(&[][..], Contents::shared));
        let mut buffers = (held.len() + released.len() > 0).then(|| self.holdings.buffers.lock());
        if let Some(buffers) = &mut buffers {
            added += buffers.hold(held);
            removed += buffers.held_only_by(released);
        }
        let credit = &mut stripe.state.credit;
        let fits = added <= removed || self.budget.spend(credit, added - removed);
        if added < removed {
            self.budget.refund(credit, removed - added);
        }
        if let Some(buffers) = &mut buffers {
            buffers.release(if fits { released } else { held });
        }
        if fits { Ok(()) } else { Err(added - removed) }
    }

    fn refuse_oversized(&self, key: &[u8], contents: &Contents) -> Result<()> {
        let (bytes, limit) =
            (contents.cost(key) + holdings::Buffers::default().hold(contents.shared()), self.budget.limit());
        if bytes <= limit {
            return Ok(());
        }
        Err(full(format!("An entry of {bytes} bytes cannot fit in a SharedMap that is limited to {limit}")))
    }

    /// Other writers may take the room again before the caller does.
    fn make_room(&self, bytes: usize, spared_key: &[u8]) -> Result<()> {
        self.expire();
        let (evicts, mut chances) = (self.evicts.load(Relaxed), SECOND_CHANCES);
        while !self.budget.has_room(bytes) {
            if evicts && self.evict(spared_key, &mut chances) {
                continue;
            }
            let mut stripes = self.lock_all();
            stripes.iter_mut().for_each(|stripe| self.budget.recall(&mut stripe.state.credit));
            if evicts || self.budget.has_room(bytes) {
                break;
            }
            let limit = self.budget.limit();
            return Err(full(format!("The SharedMap is full, at {limit} bytes. With maxBytes it would evict entries")));
        }
        Ok(())
    }

    /// Evicts the entry that has waited longest or, if that was used meanwhile, moves it to the back. Returns whether
    /// another call could do more.
    fn evict(&self, spared_key: &[u8], chances: &mut usize) -> bool {
        let fronts = self.stripes.iter().map(|stripe| (stripe.front(Queue::Eviction), stripe));
        let oldest = fronts.filter(|&(front, _)| front != NEVER).min_by_key(|&(front, _)| front);
        let Some((_, stripe)) = oldest else { return false };
        let (mut stripe, guard) = (stripe.lock(), self.guard());
        let Some((key, entry)) = self.first(&stripe, Queue::Eviction, NEVER, &guard) else { return true };
        let is_spared = key.bytes() == spared_key;
        if is_spared || (*chances > 0 && entry.is_used.swap(false, Relaxed)) {
            stripe.place(Queue::Eviction, key, entry, clock::stamp(0));
            *chances = chances.saturating_sub(1);
            return !is_spared || (*chances > 0 && self.table.len() > 1);
        }
        self.remove(&mut stripe, key, entry, &guard);
        self.budget.recall(&mut stripe.state.credit);
        true
    }

    fn first<'g>(
        &self,
        stripe: &Locked,
        queue: Queue,
        time: u64,
        guard: &'g LocalGuard,
    ) -> Option<(&'g Key, &'g Entry)> {
        self.table.get_key_value(stripe.first(queue, time)?.bytes(), guard)
    }

    /// Removes the entries whose time is up.
    pub fn expire(&self) {
        if self.ttl.load(Relaxed) == NEVER {
            return;
        }
        let now = clock::now();
        for stripe in &self.stripes {
            while stripe.front(Queue::Expiry) <= now {
                let (mut stripe, guard) = (stripe.lock(), self.guard());
                for _ in 0..EXPIRED_AT_ONCE {
                    let Some((key, entry)) = self.first(&stripe, Queue::Expiry, now, &guard) else { break };
                    match entry.deadline.load(Relaxed) {
                        deadline if deadline <= now => self.remove(&mut stripe, key, entry, &guard),
                        deadline => stripe.place(Queue::Expiry, key, entry, deadline),
                    }
                }
                drop(stripe);
                guard.flush();
            }
        }
    }

    /// No entry expires before this. Each lock is taken so that a writer is either seen here, or sees what the caller
    /// did before.
    pub fn first_deadline(&self) -> u64 {
        self.stripes.iter().map(|stripe| (stripe.lock(), stripe.front(Queue::Expiry)).1).min().unwrap_or(NEVER)
    }

    fn remove(&self, stripe: &mut Locked, key: &Key, entry: &Entry, guard: &LocalGuard) {
        self.table.remove(key.bytes(), guard);
        stripe.place(Queue::Expiry, key, entry, NEVER);
        stripe.place(Queue::Eviction, key, entry, NEVER);
        let shared = match entry.contents.shared() {
            [] => 0,
            buffers => self.holdings.buffers.lock().release(buffers),
        };
        self.budget.refund(&mut stripe.state.credit, entry.contents.cost(key.bytes()) + shared);
        entry.contents.let_go();
    }

    /// Returns whether the key had an entry that had not expired.
    pub fn delete(&self, key: &[u8]) -> bool {
        let (mut stripe, guard) = (self.stripes[self.stripe_of(key)].lock(), self.guard());
        let Some((key, entry)) = self.table.get_key_value(key, &guard) else { return false };
        self.remove(&mut stripe, key, entry, &guard);
        let deadline = entry.deadline.load(Relaxed);
        deadline == NEVER || deadline > clock::now()
    }

    pub fn clear(&self) {
        let (mut stripes, guard) = (self.lock_all(), self.guard());
        for (key, entry) in self.table.iter(&guard) {
            self.remove(&mut stripes[self.stripe_of(key.bytes())], key, entry, &guard);
        }
        stripes.iter_mut().for_each(|stripe| self.budget.recall(&mut stripe.state.credit));
        drop(stripes);
        guard.flush();
    }
}

fn full(message: String) -> Error {
    Error::range(message).code("ERR_SHARED_MAP_FULL")
}

#[inline]
fn conflicts(mode: Mode, old: Option<&Entry>) -> Result<bool> {
    match mode {
        Mode::IfAbsent => Ok(old.is_some()),
        Mode::IfVersion(version) if version != old.map_or(ABSENT, Entry::version) => {
            // Trying again would never end.
            if old.is_some_and(Entry::was_written_by_this_thread) {
                return Err(Error::type_error("The function given to update() wrote the key that it was updating")
                    .code("ERR_INVALID_STATE"));
            }
            Ok(true)
        }
        _ => Ok(false),
    }
}

/// A number takes the place of a number with no new entry.
#[inline]
fn write_in_place(entry: &Entry, contents: &Contents, mode: Mode, deadline: u64) -> Result<Option<Outcome>> {
    match (&entry.contents, contents) {
        (Contents::Number(bits), Contents::Number(amount)) if mode == Mode::Add => {
            let sum = f64::from_bits(bits.load(Acquire)) + f64::from_bits(amount.load(Relaxed));
            bits.store(sum.to_bits(), Release);
            Ok(Some(Outcome::Sum(sum)))
        }
        (Contents::Number(bits), Contents::Number(new)) => {
            entry.deadline.store(deadline, Relaxed);
            bits.store(new.load(Relaxed), Release);
            Ok(Some(Outcome::Written))
        }
        _ if mode == Mode::Add => {
            Err(Error::type_error("Cannot add to an entry that is not a number").code("ERR_INVALID_STATE"))
        }
        _ => Ok(None),
    }
}
