//! Tasks that wait.

use super::{Room, Taken};
use crate::Page;
use parking_lot::Mutex;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// What the tasks of a batch have in common.
pub trait Settings {
    /// If so, those that have not started never do.
    fn is_cancelled(&self) -> bool;
}

/// One or more tasks, with consecutive ids.
pub struct Batch<S> {
    /// Of the first. Not zero.
    pub id: u64,
    pub messages: Box<Page>,
    pub settings: Option<Arc<S>>,
}

impl<S> Batch<S> {
    /// Takes the first `count` tasks out of `rest`.
    pub(super) fn split(rest: &mut Option<Self>, count: impl FnOnce(usize) -> usize) -> Option<Self> {
        let batch = rest.as_mut()?;
        let count = count(batch.messages.messages);
        if count == batch.messages.messages { rest.take() } else { Some(batch.split_front(count)) }
    }

    fn split_front(&mut self, count: usize) -> Self {
        let front = Self { id: self.id, messages: self.messages.split_front(count), settings: self.settings.clone() };
        self.id += count as u64;
        front
    }
}

impl<S: Settings> Batch<S> {
    pub(super) fn is_cancelled(&self) -> bool {
        self.settings.as_ref().is_some_and(|settings| settings.is_cancelled())
    }
}

/// A batch's depth, and its number in the order of arrival.
type Rank = (Reverse<u32>, u64);

/// A queue that gives out the deepest tasks first, and those of one depth in order.
pub(super) struct ByDepth<S> {
    batches: Mutex<BTreeMap<Rank, Batch<S>>>,
    has_any: AtomicBool,
}

impl<S: Settings> ByDepth<S> {
    pub fn new() -> Self {
        Self { batches: Mutex::default(), has_any: false.into() }
    }

    pub fn is_empty(&self) -> bool {
        !self.has_any.load(SeqCst)
    }

    pub fn push(&self, batch: Batch<S>, depth: u32) {
        let mut batches = self.batches.lock();
        batches.insert((Reverse(depth), batch.id), batch);
        self.has_any.store(true, SeqCst);
    }

    #[inline]
    pub fn take(&self, room: Room) -> Option<Taken<S>> {
        if self.is_empty() {
            return None;
        }
        let mut batches = self.batches.lock();
        let mut taken = None;
        while taken.is_none()
            && let Some(mut first) = batches.first_entry().filter(|first| Room::needed_at(first.key().0.0) <= room)
        {
            if first.get().is_cancelled() {
                first.remove();
            } else {
                let is_last = first.get().messages.messages == 1;
                taken = Some(Taken {
                    task: if is_last { first.remove() } else { first.get_mut().split_front(1) },
                    is_last,
                });
            }
        }
        self.has_any.store(!batches.is_empty(), SeqCst);
        taken
    }
}
