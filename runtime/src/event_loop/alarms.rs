//! Timers for native code.

use crate::Agent;
use crate::agent::Deferred;
use crate::bind::Scope;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Instant;

#[derive(Default)]
pub struct Alarms {
    by_deadline: RefCell<BTreeMap<(Instant, u64), Deferred>>,
    created: Cell<u64>,
}

/// Cancels its task when dropped. It holds nothing open.
#[must_use]
pub struct Alarm {
    alarms: Rc<Alarms>,
    key: (Instant, u64),
}

impl Agent {
    /// Runs `task` in the first timers phase after `deadline`.
    pub fn at(&self, deadline: Instant, task: impl FnOnce(&mut Scope) + 'static) -> Alarm {
        let key = (deadline, self.alarms.created.replace(self.alarms.created.get() + 1));
        self.alarms.by_deadline.borrow_mut().insert(key, Box::new(task));
        Alarm { alarms: self.alarms.clone(), key }
    }
}

impl Alarms {
    pub fn next_deadline(&self) -> Option<Instant> {
        self.by_deadline.borrow().keys().next().map(|&(deadline, _)| deadline)
    }

    #[inline]
    pub fn take_due(&self, now: Instant) -> Option<Deferred> {
        self.by_deadline.borrow_mut().first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }

    pub fn clear(&self) {
        self.by_deadline.take();
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        // The task may own other alarms, so it is dropped after the borrow has ended.
        let task = self.alarms.by_deadline.borrow_mut().remove(&self.key);
        drop(task);
    }
}
