//! Timers for native code.

use super::deadlines::{Deadlines, Key};
use crate::Agent;
use crate::agent::Deferred;
use crate::bind::Scope;
use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

#[derive(Default)]
pub struct Alarms {
    by_deadline: RefCell<Deadlines<Deferred>>,
}

/// Cancels its task when dropped. It holds nothing open.
#[must_use]
pub struct Alarm {
    alarms: Rc<Alarms>,
    key: Key,
}

impl Agent {
    /// Runs `task` in the first timers phase after `deadline`.
    pub fn at(&self, deadline: Instant, task: impl FnOnce(&mut Scope) + 'static) -> Alarm {
        let key = self.alarms.by_deadline.borrow_mut().add(deadline, Box::new(task));
        Alarm { alarms: self.alarms.clone(), key }
    }
}

impl Alarms {
    pub fn next_deadline(&self) -> Option<Instant> {
        self.by_deadline.borrow().earliest()
    }

    #[inline]
    pub fn take_due(&self, now: Instant) -> Option<Deferred> {
        self.by_deadline.borrow_mut().take_due(now)
    }

    pub fn clear(&self) {
        let tasks = self.by_deadline.borrow_mut().take_all();
        drop(tasks);
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        // The task may own other alarms, so it is dropped after the borrow has ended.
        let task = self.alarms.by_deadline.borrow_mut().remove(self.key);
        drop(task);
    }
}
