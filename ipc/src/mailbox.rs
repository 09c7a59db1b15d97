//! The one queue through which other threads reach an agent's loop.

use crate::handoff::Handoff;
use crate::{Group, Sleeper};
use crossbeam::queue::SegQueue;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

pub type Task = Box<dyn FnOnce(&mut v8::PinScope) + Send>;

pub enum Letter {
    /// The port with this token has messages, or has closed. The sender was on that core.
    Port {
        token: u32,
        core: u32,
    },
    /// One message on that port is due, in its place among those of other ports.
    OneMessage(u32),
    /// Something that the loop checks on each turn has changed.
    Nudge,
    Task(Task),
}

impl Letter {
    pub(crate) fn port(token: u32) -> Self {
        Self::Port { token, core: crate::cores::current_core() as u32 }
    }
}

pub struct Mailbox {
    letters: SegQueue<Letter>,
    closed: AtomicBool,
    pub sleeper: Arc<Sleeper>,
    pub handoff: Handoff,
}

impl Mailbox {
    pub fn new(group: Option<Arc<Group>>) -> Arc<Self> {
        let (sleeper, handoff) = (Sleeper::new(group), Handoff::default());
        Arc::new(Self { letters: SegQueue::new(), closed: AtomicBool::new(false), sleeper, handoff })
    }

    /// A letter for an agent that has ended is dropped.
    pub fn post(&self, letter: Letter) {
        self.letters.push(letter);
        self.sleeper.wake();
        if self.closed.load(SeqCst) {
            self.close();
        }
    }

    pub fn take(&self) -> Option<Letter> {
        self.letters.pop()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.letters.is_empty()
    }

    pub fn len(&self) -> usize {
        self.letters.len()
    }

    pub fn close(&self) {
        self.closed.store(true, SeqCst);
        while self.letters.pop().is_some() {}
    }
}
