//! The tasks of one pool. Workers take them without the owner's help: a few at a time from the shared queue, and from
//! each other when that is empty, so that a long task holds up no others.
//!
//! A task is taken once. One that waits in a worker's own queue is not lost with that worker, since the queue belongs
//! to the *seat*, which the replacement takes over.

use crate::Page;
use crossbeam::deque::{Injector, Steal, Stealer, Worker};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst, fence};

const TAKEN_AT_ONCE: usize = 8;
/// In place of a task's id.
const NOTHING: u64 = 0;
const CONDEMNED: u64 = u64::MAX;

/// Decides between running a task and cancelling it: whoever comes first.
#[derive(Clone, Default)]
pub struct Ticket(Arc<AtomicBool>);

impl Ticket {
    /// True for the first caller only.
    pub fn claim(&self) -> bool {
        !self.0.swap(true, SeqCst)
    }
}

pub struct Task {
    /// Not zero.
    pub id: u64,
    pub message: Box<Page>,
    /// Of a task that can be cancelled.
    pub ticket: Option<Ticket>,
}

#[repr(align(128))]
struct Seat {
    own: Mutex<Worker<Task>>,
    stealer: Stealer<Task>,
    running: AtomicU64,
    is_idle: AtomicBool,
}

pub struct WorkQueue {
    shared: Injector<Task>,
    seats: Box<[Seat]>,
    idle: AtomicUsize,
    /// The task that each seat has been asked to give up.
    aborted: Box<[AtomicU64]>,
}

impl WorkQueue {
    pub fn new(seats: usize) -> Self {
        let seat = |_| {
            let own = Worker::new_fifo();
            Seat { stealer: own.stealer(), own: own.into(), running: NOTHING.into(), is_idle: false.into() }
        };
        let aborted = (0..seats).map(|_| NOTHING.into()).collect();
        Self { shared: Injector::new(), seats: (0..seats).map(seat).collect(), idle: 0.into(), aborted }
    }

    /// Returns an idle seat, whose worker the caller must wake.
    pub fn push(&self, task: Task) -> Option<usize> {
        self.shared.push(task);
        self.rouse()
    }

    fn rouse(&self) -> Option<usize> {
        fence(SeqCst);
        if self.idle.load(SeqCst) == 0 {
            return None;
        }
        (0..self.seats.len()).find(|&seat| self.end_idling(seat))
    }

    fn end_idling(&self, seat: usize) -> bool {
        let was_idle = self.seats[seat].is_idle.swap(false, SeqCst);
        self.idle.fetch_sub(was_idle.into(), SeqCst);
        was_idle
    }

    /// Ends the seat's last task and gives it the next, with an idle seat to wake if more are waiting.
    /// With none to give, the seat is idle until [`Self::push`] names it.
    pub fn take(&self, index: usize) -> Option<(Task, Option<usize>)> {
        let seat = &self.seats[index];
        // A worker that is about to be terminated must not take a task down with it.
        seat.running.try_update(SeqCst, SeqCst, |id| (id != CONDEMNED).then_some(NOTHING)).ok()?;
        let task = self.find(seat).or_else(|| {
            self.idle.fetch_add(1, SeqCst);
            self.idle.fetch_sub(seat.is_idle.swap(true, SeqCst).into(), SeqCst);
            fence(SeqCst);
            self.find(seat)
        })?;
        if seat.is_idle.load(SeqCst) {
            self.end_idling(index);
        }
        let has_more = !seat.stealer.is_empty() || !self.shared.is_empty();
        Some((task, if has_more { self.rouse() } else { None }))
    }

    fn find(&self, seat: &Seat) -> Option<Task> {
        let own = seat.own.lock();
        let steal = || {
            let from_others = || self.seats.iter().map(|other| other.stealer.steal()).collect::<Steal<_>>();
            self.shared.steal_batch_with_limit_and_pop(&own, TAKEN_AT_ONCE).or_else(from_others)
        };
        loop {
            let task =
                own.pop().or_else(|| std::iter::repeat_with(steal).find(|steal| !steal.is_retry())?.success())?;
            // Before the claim, so that whoever loses it can find the task.
            seat.running.store(task.id, SeqCst);
            if task.ticket.as_ref().is_none_or(Ticket::claim) {
                return Some(task);
            }
            seat.running.store(NOTHING, SeqCst);
        }
    }

    /// Asks whichever seat runs task `id` to give it up, and returns that seat.
    pub fn abort(&self, id: u64) -> Option<usize> {
        let seat = self.seats.iter().position(|seat| seat.running.load(SeqCst) == id)?;
        self.aborted[seat].store(id, SeqCst);
        Some(seat)
    }

    pub fn is_aborted(&self, seat: usize, id: u64) -> bool {
        self.aborted[seat].load(SeqCst) == id
    }

    /// True if the seat is still at task `id`. It then takes no other, and its worker can be terminated.
    pub fn condemn(&self, seat: usize, id: u64) -> bool {
        self.seats[seat].running.compare_exchange(id, CONDEMNED, SeqCst, SeqCst).is_ok()
    }

    /// Call once the seat's worker has ended. Returns the task that it ended in, and an idle seat to wake in its place.
    pub fn vacate(&self, seat: usize) -> (Option<u64>, Option<usize>) {
        self.end_idling(seat);
        let id = self.seats[seat].running.swap(NOTHING, SeqCst);
        ((id != NOTHING && id != CONDEMNED).then_some(id), self.rouse())
    }
}
