//! Hands a small message straight to an agent that is spinning for one.
//!
//! The way through a port's queue and the mailbox moves about ten cache lines between the cores, one after another.
//! This moves one. It is open only while the agent waits with nothing unread, so a message overtakes no other.
#![allow(unsafe_code, reason = "a slot that one thread has at a time")]

use crate::Page;
use crate::clone::Part;
use crate::prefetch::prefetch;
use std::mem::offset_of;
use std::sync::atomic::Ordering::*;

#[cfg(test)]
use loom::{cell::UnsafeCell, sync::atomic::AtomicU64, thread};
#[cfg(not(test))]
use std::{sync::atomic::AtomicU64, thread};

#[cfg(test)]
mod model;

/// The standard cell with the interface of loom's, which must see where each use begins and ends.
#[cfg(not(test))]
#[repr(transparent)]
struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

#[cfg(not(test))]
impl<T> UnsafeCell<T> {
    fn new(value: T) -> Self {
        Self(value.into())
    }

    #[inline(always)]
    fn with_mut(&self, action: impl FnOnce(*mut T)) {
        action(self.0.get());
    }
}

/// With the state and the rest of a [`Parcel`]'s head, four cache lines.
const MOST_WORDS: usize = 60;

const CLOSED: u64 = 0;
const FILLING: u64 = 1;
const FULL: u64 = 2;
/// From here on, the state is the epoch for which it is open.
const FIRST_EPOCH: u64 = 3;

#[repr(C)]
struct Parcel {
    token: u32,
    core: u16,
    length: u8,
    has_part: bool,
    words: [u32; MOST_WORDS],
    part: Option<Part>,
}

#[repr(C, align(128))]
pub struct Handoff {
    state: AtomicU64,
    parcel: UnsafeCell<Parcel>,
    /// Changes after any of the agent's ports has changed its listener, so that no sender goes by an outdated one.
    epoch: AtomicU64,
}

// SAFETY: the parcel belongs to the sender that made the state `FILLING`, and then to the agent while it is `FULL`.
unsafe impl Sync for Handoff {}

impl Default for Handoff {
    fn default() -> Self {
        let parcel = Parcel { token: 0, core: 0, length: 0, has_part: false, words: [0; _], part: None };
        Self { state: AtomicU64::new(CLOSED), parcel: UnsafeCell::new(parcel), epoch: AtomicU64::new(FIRST_EPOCH) }
    }
}

/// A message that has been handed over.
pub struct Handed<'a>(&'a mut Parcel);

impl Handoff {
    /// For a sender, while it has the lock under which it read the listener.
    pub(crate) fn epoch(&self) -> u64 {
        self.epoch.load(Relaxed)
    }

    /// For the agent, after it has changed a listener.
    pub(crate) fn outdate_routes(&self) {
        self.epoch.fetch_add(1, Relaxed);
    }

    #[inline]
    pub(crate) fn fits(message: &Page) -> bool {
        message.words.len() <= MOST_WORDS && message.parts.len() <= 1
    }

    /// A look that leaves the cache line where it is, unlike a failed [`Self::give`].
    #[inline]
    pub(crate) fn is_open(&self, epoch: u64) -> bool {
        self.state.load(Relaxed) == epoch
    }

    /// Takes the one message in a page that [`Self::fits`], if it is open.
    #[inline]
    pub(crate) fn give(&self, epoch: u64, token: u32, message: &mut Page) -> bool {
        // These lines then come at the same time as the first.
        let parcel = &raw const self.parcel;
        prefetch(parcel, offset_of!(Parcel, words) + message.inline_bytes());
        if !message.parts.is_empty() {
            prefetch(parcel.wrapping_byte_add(offset_of!(Parcel, part)), size_of::<Part>());
        }
        let core = crate::cores::current_core() as u16;
        if self.state.compare_exchange(epoch, FILLING, Acquire, Relaxed).is_err() {
            return false;
        }
        self.parcel.with_mut(|parcel| {
            // SAFETY: see `Sync`.
            let parcel = unsafe { &mut *parcel };
            (parcel.token, parcel.core, parcel.length) = (token, core, message.words.len() as u8);
            parcel.words[..message.words.len()].copy_from_slice(&message.words);
            parcel.has_part = !message.parts.is_empty();
            if parcel.has_part {
                parcel.part = message.parts.pop_front();
            }
        });
        self.state.store(FULL, Release);
        true
    }

    /// For the agent, when none of its started ports has an unread message that the mailbox does not tell of.
    /// It is open during `wait`, whose argument says whether a message has come. Returns what `wait` did.
    #[inline]
    pub fn open_during(&self, wait: impl FnOnce(&dyn Fn() -> bool) -> bool, receive: impl FnOnce(Handed)) -> bool {
        let epoch = self.epoch();
        self.state.store(epoch, Release);
        let outcome = wait(&|| self.state.load(Relaxed) == FULL);
        loop {
            match self.state.load(Acquire) {
                FULL => break,
                FILLING => thread::yield_now(),
                _ if self.state.compare_exchange(epoch, CLOSED, Relaxed, Relaxed).is_ok() => return outcome,
                _ => {}
            }
        }
        // SAFETY: see `Sync`. It stays full, which is as good as closed, until the agent opens it again.
        self.parcel.with_mut(|parcel| receive(Handed(unsafe { &mut *parcel })));
        true
    }
}

impl Handed<'_> {
    /// That of the port which it is for.
    pub fn token(&self) -> u32 {
        self.0.token
    }

    pub fn senders_core(&self) -> usize {
        self.0.core.into()
    }

    #[inline]
    pub(crate) fn append_to(self, page: &mut Page) {
        page.words.extend_from_slice(&self.0.words[..self.0.length.into()]);
        page.messages += 1;
        if self.0.has_part {
            page.parts.extend(self.0.part.take().inspect(Part::prefetch));
        }
    }
}
