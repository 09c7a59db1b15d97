//! Sleeping, waking, and knowing when nothing more can happen.
//!
//! A sender publishes its work and then reads `asleep`; a sleeper sets `asleep` and then looks for work.
//! A full fence stands between the two steps on both sides, so one of them always sees the other.
//!
//! A [`Group`] counts its agents that are not idle. Whoever wakes an idle agent counts it before going on,
//! and is itself counted, so the count cannot reach zero while a message is on its way.

use crate::cores;
use nix::sys::eventfd::EventFd;
use std::sync::{Arc, OnceLock, PoisonError, Weak};
use std::time::Duration;

use atomic::{AtomicBool, AtomicUsize, Ordering::*, fence};
#[cfg(test)]
use loom::sync::{Condvar, Mutex, MutexGuard, atomic};
#[cfg(not(test))]
use std::sync::{Condvar, Mutex, MutexGuard, atomic};

/// The agents that keep one root alive: the main program or a `node:` thread, with the web workers below it.
pub struct Group {
    busy: AtomicUsize,
    root: Weak<Sleeper>,
}

impl Group {
    /// Takes one agent out of the count. True if that was the last.
    fn leave(&self) -> bool {
        self.busy.fetch_sub(1, AcqRel) == 1
    }

    fn wake_root(&self) {
        if let Some(root) = self.root.upgrade() {
            root.wake_now();
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum Rest {
    /// Work has come already.
    Awake,
    /// The caller must now block, and then call [`Sleeper::rise`].
    Asleep,
    /// The caller is the root, and every agent of its group is idle.
    AllIdle,
}

/// One agent's side of the protocol. It starts awake and counted.
pub struct Sleeper {
    asleep: AtomicBool,
    /// Whether it has left its group's count. This lock also guards every change of `asleep`.
    idle: Mutex<bool>,
    woken: Condvar,
    /// Set once the loop sleeps in a poller, which a condition variable cannot wake.
    bell: OnceLock<EventFd>,
    group: Arc<Group>,
}

impl Sleeper {
    /// With no group, it is the root of a new one.
    pub fn new(group: Option<Arc<Group>>) -> Arc<Self> {
        cores::count_awake();
        Arc::new_cyclic(|this| {
            let group = group.unwrap_or_else(|| Arc::new(Group { busy: AtomicUsize::new(0), root: this.clone() }));
            group.busy.fetch_add(1, AcqRel);
            Self {
                asleep: AtomicBool::new(false),
                idle: Mutex::new(false),
                woken: Condvar::new(),
                bell: OnceLock::new(),
                group,
            }
        })
    }

    pub fn group(&self) -> Arc<Group> {
        self.group.clone()
    }

    /// Whether no other agent of the group is busy. What they sent before is visible afterwards.
    pub fn is_alone(&self) -> bool {
        self.group.busy.load(Acquire) == 1
    }

    /// Whether it sleeps with no work of its own, and nothing has been sent to it since.
    pub fn is_idle(&self) -> bool {
        *self.lock()
    }

    fn is_root(&self) -> bool {
        std::ptr::eq(self.group.root.as_ptr(), self)
    }

    fn lock(&self) -> MutexGuard<'_, bool> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// From now on, waking writes to `bell`.
    pub fn ring_through(&self, bell: EventFd) -> &EventFd {
        self.bell.get_or_init(|| bell)
    }

    /// Call after publishing work. Makes a system call only for a sleeper.
    #[inline]
    pub fn wake(&self) {
        fence(SeqCst);
        if self.asleep.load(Relaxed) {
            self.wake_now();
        }
    }

    fn wake_now(&self) {
        if self.rise() {
            match self.bell.get() {
                // A full counter wakes the poller just as well.
                Some(bell) => _ = bell.write(1),
                None => self.woken.notify_one(),
            }
        }
    }

    /// Marks the agent awake and counted. True if it was asleep.
    pub fn rise(&self) -> bool {
        let mut idle = self.lock();
        let was_asleep = self.asleep.swap(false, Relaxed);
        if was_asleep {
            cores::count_awake();
        }
        if std::mem::take(&mut *idle) {
            self.group.busy.fetch_add(1, AcqRel);
        }
        was_asleep
    }

    /// Begins to sleep. `is_idle` says that the loop has no pending work of its own.
    pub fn lie_down(&self, is_idle: bool, has_work: impl FnOnce() -> bool) -> Rest {
        let mut idle = self.lock();
        self.asleep.store(true, Relaxed);
        fence(SeqCst);
        if has_work() {
            self.asleep.store(false, Relaxed);
            return Rest::Awake;
        }
        let was_last = is_idle && self.group.leave();
        *idle = is_idle;
        cores::count_asleep();
        drop(idle);
        if was_last && self.is_root() {
            return if self.rise() { Rest::AllIdle } else { Rest::Awake };
        }
        if was_last {
            self.group.wake_root();
        }
        Rest::Asleep
    }

    /// Blocks until woken, or for `timeout`; it may return early. For a loop that has no poller.
    pub fn block(&self, timeout: Option<Duration>) {
        let idle = self.lock();
        if self.asleep.load(Relaxed) {
            match timeout {
                Some(timeout) => drop(self.woken.wait_timeout(idle, timeout)),
                None => drop(self.woken.wait(idle)),
            }
        }
    }

    /// Leaves the counts for good. Call once, while awake, after the last message has been sent.
    pub fn retire(&self) {
        cores::count_asleep();
        if self.group.leave() {
            self.group.wake_root();
        }
    }
}

#[cfg(test)]
mod model;
