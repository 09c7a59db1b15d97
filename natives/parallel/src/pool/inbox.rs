//! What a worker has still to hear about the subtasks that it submitted. It reads all of that before it takes another
//! task. Otherwise it would begin a whole tree of tasks while those that could end waited.

use heddle_ipc::Page;
use heddle_runtime::Remote;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

pub enum Reply {
    /// One of the kinds in `js/heddle/pool/kinds.js`, and its value.
    Message(u8, Box<Page>),
    TimedOut,
    /// The subtask's worker has ended: with this code, or out of memory.
    Lost(Option<i32>),
}

#[derive(Default)]
struct State {
    /// Each with its subtask's id.
    replies: VecDeque<(u64, Reply)>,
    /// The worker will look again without being told.
    is_awake: bool,
}

pub struct Inbox {
    worker: Remote,
    state: Mutex<State>,
    is_closed: AtomicBool,
}

impl Inbox {
    pub fn new(worker: Remote) -> Self {
        Self { worker, state: Mutex::default(), is_closed: false.into() }
    }

    pub fn push(&self, id: u64, reply: Reply) {
        let mut state = self.state.lock();
        state.replies.push_back((id, reply));
        if !std::mem::replace(&mut state.is_awake, true) {
            self.wake();
        }
    }

    pub fn pop(&self) -> Option<(u64, Reply)> {
        self.state.lock().replies.pop_front()
    }

    /// Call when the worker has found nothing to do.
    pub fn rest(&self) {
        let mut state = self.state.lock();
        state.is_awake = !state.replies.is_empty();
        if state.is_awake {
            self.wake();
        }
    }

    fn wake(&self) {
        self.worker.post_call("heddle/pool/inside", "work", ());
    }

    /// The worker has ended, which cancels its subtasks.
    pub fn close(&self) {
        self.is_closed.store(true, SeqCst);
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.load(SeqCst)
    }
}
