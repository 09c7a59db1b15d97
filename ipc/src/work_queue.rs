//! The tasks of one pool. Workers take them without the owner's help: a few at a time from the shared queue, and from
//! each other when that is empty, so that a long task holds up no others.
//!
//! A task is one message, and is taken once. Tasks are queued in batches, but leave them one by one, and a worker with
//! nothing to do steals half of another's batch. What waits for a worker is not lost with it, since it belongs to the
//! worker's *slot*, which the replacement takes over.

use crate::Page;
use crossbeam::deque::{Injector, Steal, Stealer, Worker};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst, fence};
use std::time::Duration;

const TAKEN_AT_ONCE: usize = 8;
/// In place of a task's id.
const NOTHING: u64 = 0;
const STOPPING: u64 = u64::MAX;

/// What the tasks of a batch have in common.
#[derive(Default)]
pub struct Settings {
    /// The function that they call, if their messages do not name it.
    pub name: Option<String>,
    /// For each task.
    pub timeout: Option<Duration>,
    pub is_cancelled: AtomicBool,
    /// Its results are too large, so the tasks that have not started go back to the owner.
    pub is_handing_back: AtomicBool,
    /// Their messages, by id, until the owner submits them again.
    pub handed_back: Mutex<BTreeMap<u64, Box<Page>>>,
}

impl Settings {
    /// Keeps the message of task `id` for the owner.
    pub fn hand_back(&self, id: u64, message: &mut Page) {
        // The last task has its batch's page, which still holds the messages that were read.
        self.handed_back.lock().insert(id, message.split_front(1));
    }
}

/// One or more tasks, with consecutive ids.
pub struct Batch {
    /// Of the first. Not zero.
    pub id: u64,
    pub messages: Box<Page>,
    pub settings: Option<Arc<Settings>>,
}

impl Batch {
    /// Takes the first `count` tasks out of `rest`.
    fn split(rest: &mut Option<Self>, count: impl FnOnce(usize) -> usize) -> Option<Self> {
        let batch = rest.as_mut()?;
        let count = count(batch.messages.messages);
        if count == batch.messages.messages {
            return rest.take();
        }
        let front =
            Self { id: batch.id, messages: batch.messages.split_front(count), settings: batch.settings.clone() };
        batch.id += count as u64;
        Some(front)
    }

    fn is_cancelled(&self) -> bool {
        self.settings.as_ref().is_some_and(|settings| settings.is_cancelled.load(SeqCst))
    }
}

pub struct Taken {
    /// A batch of one.
    pub task: Batch,
    /// Whether the slot has no more tasks of the same batch.
    pub is_last: bool,
    /// An idle slot, whose worker the caller must wake.
    pub to_wake: Option<usize>,
}

#[repr(align(128))]
struct Slot {
    own: Mutex<Worker<Batch>>,
    stealer: Stealer<Batch>,
    /// What is left of the batch that it has begun.
    rest: Mutex<Option<Batch>>,
    has_rest: AtomicBool,
    running: AtomicU64,
    is_idle: AtomicBool,
}

impl Slot {
    fn take_from_rest(&self, count: impl FnOnce(usize) -> usize) -> Option<Batch> {
        if !self.has_rest.load(SeqCst) {
            return None;
        }
        let mut rest = self.rest.lock();
        let front = Batch::split(&mut rest, count);
        if rest.is_none() {
            self.has_rest.store(false, SeqCst);
        }
        front
    }

    /// Returns the batch's first task, and keeps the others.
    fn begin(&self, batch: Batch) -> Option<Batch> {
        if batch.messages.messages == 1 {
            return Some(batch);
        }
        let mut rest = self.rest.lock();
        *rest = Some(batch);
        self.has_rest.store(true, SeqCst);
        Batch::split(&mut rest, |_| 1)
    }
}

pub struct WorkQueue {
    shared: Injector<Batch>,
    slots: Box<[Slot]>,
    idle: AtomicUsize,
    /// The task that each slot has been asked to give up.
    aborted: Box<[AtomicU64]>,
}

impl WorkQueue {
    pub fn new(slots: usize) -> Self {
        let slot = |_| {
            let own = Worker::new_fifo();
            Slot {
                stealer: own.stealer(),
                own: own.into(),
                rest: Mutex::default(),
                has_rest: false.into(),
                running: NOTHING.into(),
                is_idle: false.into(),
            }
        };
        let aborted = (0..slots).map(|_| NOTHING.into()).collect();
        Self { shared: Injector::new(), slots: (0..slots).map(slot).collect(), idle: 0.into(), aborted }
    }

    /// Returns an idle slot, whose worker the caller must wake.
    pub fn push(&self, batch: Batch) -> Option<usize> {
        self.shared.push(batch);
        self.claim_idle()
    }

    fn claim_idle(&self) -> Option<usize> {
        fence(SeqCst);
        if self.idle.load(SeqCst) == 0 {
            return None;
        }
        (0..self.slots.len()).find(|&slot| self.end_idling(slot))
    }

    fn end_idling(&self, slot: usize) -> bool {
        let was_idle = self.slots[slot].is_idle.swap(false, SeqCst);
        self.idle.fetch_sub(was_idle.into(), SeqCst);
        was_idle
    }

    /// Ends the slot's last task and gives it the next. With none to give, the slot is idle until it is named as one
    /// to wake.
    pub fn take(&self, index: usize) -> Option<Taken> {
        let slot = &self.slots[index];
        // A worker that is about to be terminated must not take a task down with it.
        slot.running.try_update(SeqCst, SeqCst, |id| (id != STOPPING).then_some(NOTHING)).ok()?;
        let (task, has_left_some) = self.find(slot).or_else(|| {
            self.idle.fetch_add(1, SeqCst);
            self.idle.fetch_sub(slot.is_idle.swap(true, SeqCst).into(), SeqCst);
            fence(SeqCst);
            self.find(slot)
        })?;
        if slot.is_idle.load(SeqCst) {
            self.end_idling(index);
        }
        let is_last = !slot.has_rest.load(SeqCst);
        let has_more = !is_last || has_left_some || !slot.stealer.is_empty() || !self.shared.is_empty();
        Some(Taken { task, is_last, to_wake: if has_more { self.claim_idle() } else { None } })
    }

    /// Also says whether the task came from a slot that has more.
    fn find(&self, slot: &Slot) -> Option<(Batch, bool)> {
        let own = slot.own.lock();
        let mut has_left_some = false;
        let steal = || {
            let from_others = || self.slots.iter().map(|other| other.stealer.steal()).collect::<Steal<_>>();
            self.shared.steal_batch_with_limit_and_pop(&own, TAKEN_AT_ONCE).or_else(from_others)
        };
        let mut steal_half = || {
            let half = self.slots.iter().find_map(|other| other.take_from_rest(|count| count.div_ceil(2)))?;
            has_left_some = self.slots.iter().any(|other| other.has_rest.load(SeqCst));
            Some(half)
        };
        loop {
            let task = slot.take_from_rest(|_| 1).or_else(|| {
                let stolen = || std::iter::repeat_with(steal).find(|steal| !steal.is_retry())?.success();
                slot.begin(own.pop().or_else(stolen).or_else(&mut steal_half)?)
            })?;
            // Before the check, so that whoever cancels the task after it can find the task.
            slot.running.store(task.id, SeqCst);
            if !task.is_cancelled() {
                return Some((task, has_left_some));
            }
            slot.running.store(NOTHING, SeqCst);
            slot.take_from_rest(|all| all);
        }
    }

    /// The slots that run one of these tasks, each with its task.
    pub fn running(&self, ids: Range<u64>) -> impl Iterator<Item = (usize, u64)> {
        self.slots.iter().map(|slot| slot.running.load(SeqCst)).enumerate().filter(move |(_, id)| ids.contains(id))
    }

    /// Asks the slot to give up task `id`. False if it has gone on to another.
    pub fn abort(&self, slot: usize, id: u64) -> bool {
        let is_running = self.slots[slot].running.load(SeqCst) == id;
        if is_running {
            self.aborted[slot].store(id, SeqCst);
        }
        is_running
    }

    pub fn is_aborted(&self, slot: usize, id: u64) -> bool {
        self.aborted[slot].load(SeqCst) == id
    }

    /// True if the slot is still at task `id`. It then takes no other, and its worker can be terminated.
    pub fn stop_at(&self, slot: usize, id: u64) -> bool {
        self.slots[slot].running.compare_exchange(id, STOPPING, SeqCst, SeqCst).is_ok()
    }

    /// Call once the slot's worker has ended. Returns the task that it ended in, and an idle slot to wake in its place.
    pub fn vacate(&self, slot: usize) -> (Option<u64>, Option<usize>) {
        self.end_idling(slot);
        let id = self.slots[slot].running.swap(NOTHING, SeqCst);
        ((id != NOTHING && id != STOPPING).then_some(id), self.claim_idle())
    }
}
