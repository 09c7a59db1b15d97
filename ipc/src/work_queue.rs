//! The tasks of one pool. Workers take them without the owner's help: a few at a time from the shared queue, and from
//! each other when that is empty, so that a long task holds up no others.
//!
//! A task is one message, and is taken once. Tasks are queued in batches, but leave them one by one, and a worker with
//! nothing to do steals half of another's batch. What waits for a worker is not lost with it, since it belongs to the
//! worker's *slot*, which the replacement takes over.
//!
//! Subtasks, which tasks submit, go ahead of the rest, and the deepest first. So few tasks are half done at any time.

mod batch;
mod running;

pub use batch::{Batch, Settings};
pub use running::{Running, Task};

use batch::ByDepth;
use crossbeam::deque::{Injector, Steal, Stealer, Worker};
use crossbeam::utils::CachePadded;
use parking_lot::{Mutex, MutexGuard};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, fence};

const TAKEN_AT_ONCE: usize = 8;

/// What a worker can take on. Each includes the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Room {
    Nothing,
    Subtask,
    AnyTask,
}

impl Room {
    fn needed_at(depth: u32) -> Self {
        if depth == 0 { Self::AnyTask } else { Self::Subtask }
    }
}

pub struct Taken<S> {
    /// A batch of one.
    pub task: Batch<S>,
    /// Whether the slot has no more tasks of the same batch.
    pub is_last: bool,
}

#[repr(align(128))]
struct Slot<S> {
    own: Mutex<Worker<Batch<S>>>,
    stealer: Stealer<Batch<S>>,
    /// What is left of the batch that it has begun.
    rest: Mutex<Option<Batch<S>>>,
    has_rest: AtomicBool,
    /// The tasks that no other slot may take.
    pinned: ByDepth<S>,
    running: Mutex<Running<S>>,
    /// While it is idle, the [`Room`] that it has.
    waits_for: AtomicU8,
    /// How many tasks it had when it became idle.
    load: AtomicUsize,
    /// It had no task when it last looked for one, and has not looked since.
    is_resting: AtomicBool,
}

impl<S> Slot<S> {
    fn take_from_rest(&self, count: impl FnOnce(usize) -> usize) -> Option<Batch<S>> {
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
    fn begin(&self, batch: Batch<S>) -> Option<Batch<S>> {
        if batch.messages.messages == 1 {
            return Some(batch);
        }
        let mut rest = self.rest.lock();
        *rest = Some(batch);
        self.has_rest.store(true, SeqCst);
        Batch::split(&mut rest, |_| 1)
    }

    fn has_tasks_to_steal(&self) -> bool {
        self.has_rest.load(SeqCst) || !self.stealer.is_empty()
    }
}

/// A method that returns a slot's index names an idle slot, whose worker the caller must wake.
pub struct WorkQueue<S> {
    shared: Injector<Batch<S>>,
    subtasks: ByDepth<S>,
    slots: Box<[Slot<S>]>,
    /// Apart from the fields above, which every worker reads for each task.
    idle: CachePadded<AtomicUsize>,
}

impl<S: Settings> WorkQueue<S> {
    pub fn new(slots: usize) -> Self {
        let slot = |_| {
            let own = Worker::new_fifo();
            Slot {
                stealer: own.stealer(),
                own: own.into(),
                rest: Mutex::default(),
                has_rest: false.into(),
                pinned: ByDepth::new(),
                running: Running::new().into(),
                waits_for: 0.into(),
                load: 0.into(),
                is_resting: false.into(),
            }
        };
        let slots = (0..slots).map(slot).collect();
        Self { shared: Injector::new(), subtasks: ByDepth::new(), slots, idle: CachePadded::default() }
    }

    pub fn size(&self) -> usize {
        self.slots.len()
    }

    /// `depth` is 0 for the owner's tasks, and one more than its task's for a subtask.
    pub fn push(&self, batch: Batch<S>, depth: u32) -> Option<usize> {
        match depth {
            0 => self.shared.push(batch),
            _ => self.subtasks.push(batch, depth),
        }
        self.claim_idle(|| Some(Room::needed_at(depth)))
    }

    /// Queues a task that only this slot may take.
    pub fn push_to(&self, slot: usize, task: Batch<S>, depth: u32) -> Option<usize> {
        self.slots[slot].pinned.push(task, depth);
        fence(SeqCst);
        self.end_idling(slot).then_some(slot)
    }

    /// Of the idle slots that have the room, the one with the fewest tasks.
    fn claim_idle(&self, needed: impl FnOnce() -> Option<Room>) -> Option<usize> {
        fence(SeqCst);
        if self.idle.load(SeqCst) == 0 {
            return None;
        }
        let needed = needed()? as u8;
        loop {
            let fitting = || (0..self.size()).filter(|&slot| self.slots[slot].waits_for.load(SeqCst) >= needed);
            let load = |&slot: &usize| self.slots[slot].load.load(Relaxed);
            let slot = fitting().find(|slot| load(slot) == 0).or_else(|| fitting().min_by_key(load))?;
            if self.end_idling(slot) {
                return Some(slot);
            }
        }
    }

    /// A slot for one of the tasks that wait. When it takes that, it wakes the next.
    fn claim_for_rest(&self) -> Option<usize> {
        self.claim_idle(|| match self.subtasks.is_empty() {
            true => self.has_owner_tasks().then_some(Room::AnyTask),
            false => Some(Room::Subtask),
        })
    }

    fn has_owner_tasks(&self) -> bool {
        !self.shared.is_empty() || self.slots.iter().any(Slot::has_tasks_to_steal)
    }

    fn end_idling(&self, slot: usize) -> bool {
        let waits_for = &self.slots[slot].waits_for;
        let was_idle = waits_for.load(SeqCst) != 0 && waits_for.swap(0, SeqCst) != 0;
        if was_idle {
            self.idle.fetch_sub(1, SeqCst);
        }
        was_idle
    }

    fn begin_idling(&self, slot: &Slot<S>, room: Room, load: usize) {
        slot.load.store(load, Relaxed);
        self.idle.fetch_add(1, SeqCst);
        if slot.waits_for.swap(room as u8, SeqCst) != 0 {
            self.idle.fetch_sub(1, SeqCst);
        }
        fence(SeqCst);
    }

    /// Ends the slot's task `ended`, if that is not 0, and gives it another. With none to give, a slot that has room is
    /// idle until it is named as one to wake.
    pub fn take(&self, index: usize, room: Room, ended: u64) -> (Option<Taken<S>>, Option<usize>) {
        let slot = &self.slots[index];
        // Held throughout, so that whoever cancels a task after it was checked can find the task.
        let mut running = slot.running.lock();
        running.remove(ended);
        if slot.is_resting.load(Relaxed) {
            slot.is_resting.store(false, SeqCst);
        }
        let load = running.tasks.len();
        // A worker that is about to be terminated must not take a task down with it.
        if room == Room::Nothing || running.is_stopping {
            self.end_idling(index);
            return (None, self.claim_for_rest());
        }
        let resting = || self.slots.iter().position(|other| other.is_resting.load(SeqCst));
        // Tasks go to workers that have none before any worker takes a second.
        let mut is_deferring = room == Room::AnyTask && load > 0 && resting().is_some();
        let mut taken = self.find(slot, room, is_deferring);
        if taken.is_none() {
            self.begin_idling(slot, room, load);
            is_deferring &= resting().is_some();
            taken = self.find(slot, room, is_deferring);
        }
        match &taken {
            Some(Taken { task, .. }) => {
                self.end_idling(index);
                running.add(task);
            }
            None if load == 0 => slot.is_resting.store(true, SeqCst),
            None => {}
        }
        drop(running);
        // One that leaves tasks to others may have been woken in their place.
        let to_wake = match taken {
            Some(_) => self.claim_for_rest(),
            None if is_deferring && self.has_owner_tasks() => match resting() {
                Some(other) => self.end_idling(other).then_some(other),
                None => self.claim_for_rest(),
            },
            None if room == Room::Subtask => self.claim_idle(|| self.has_owner_tasks().then_some(Room::AnyTask)),
            None => None,
        };
        (taken, to_wake)
    }

    fn find(&self, slot: &Slot<S>, room: Room, is_deferring: bool) -> Option<Taken<S>> {
        let urgent = slot.pinned.take(room).or_else(|| self.subtasks.take(room));
        if urgent.is_some() || room != Room::AnyTask || is_deferring {
            return urgent;
        }
        let from_queues = || {
            let own = slot.own.lock();
            // Stealing enters an epoch, which now and then visits every thread. Looking does not.
            let others = || self.slots.iter().map(|other| &other.stealer).filter(|stealer| !stealer.is_empty());
            let from_others = || others().map(Stealer::steal).collect::<Steal<_>>();
            let steal = || self.shared.steal_batch_with_limit_and_pop(&own, TAKEN_AT_ONCE).or_else(from_others);
            own.pop().or_else(|| std::iter::repeat_with(steal).find(|steal| !steal.is_retry())?.success())
        };
        let steal_half = || self.slots.iter().find_map(|other| other.take_from_rest(|count| count.div_ceil(2)));
        loop {
            let task = slot.take_from_rest(|_| 1).or_else(|| slot.begin(from_queues().or_else(steal_half)?))?;
            if !task.is_cancelled() {
                return Some(Taken { task, is_last: !slot.has_rest.load(SeqCst) });
            }
            slot.take_from_rest(|all| all);
        }
    }

    pub fn running(&self, slot: usize) -> MutexGuard<'_, Running<S>> {
        self.slots[slot].running.lock()
    }

    /// The running tasks that match, each with its slot.
    pub fn find_running(&self, matches: impl Fn(&Task<S>) -> bool) -> Vec<(usize, u64)> {
        let mut found = Vec::new();
        for slot in 0..self.size() {
            found.extend(self.running(slot).tasks.iter().filter(|task| matches(task)).map(|task| (slot, task.id)));
        }
        found
    }

    /// Call once the slot's worker has ended. Returns the tasks that it ended in, and an idle slot to wake in its place.
    pub fn vacate(&self, slot: usize) -> (Vec<Task<S>>, Option<usize>) {
        self.end_idling(slot);
        self.slots[slot].is_resting.store(false, SeqCst);
        let lost = std::mem::replace(&mut *self.running(slot), Running::new()).tasks;
        (lost, self.claim_for_rest())
    }
}
