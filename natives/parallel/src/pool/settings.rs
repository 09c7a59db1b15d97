//! What the tasks of a batch have in common.

use super::inbox::Inbox;
use heddle_ipc::{Page, work_queue};
use heddle_runtime::bind::{Call, Error, Result, Scope, Value};
use heddle_runtime::messaging::{read_message, write_message};
use heddle_runtime::{ExternalMemory, Remote};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

#[derive(Default)]
pub struct Settings {
    /// What is to be done with them, if they are items and not calls.
    pub job: Option<Arc<Job>>,
    /// Where they come from, if they are subtasks.
    pub origin: Option<Origin>,
    /// For each task.
    pub timeout: Option<Duration>,
    pub is_cancelled: AtomicBool,
    /// Its results are too large, so the tasks that have not started go back to their submitter.
    pub is_handing_back: AtomicBool,
    /// Their messages, by id, until they are submitted again.
    pub handed_back: Mutex<BTreeMap<u64, Box<Page>>>,
}

impl Settings {
    /// Keeps the message of task `id` for its submitter.
    pub fn hand_back(&self, id: u64, message: &mut Page) {
        // The last task has its batch's page, which still holds the messages that were read.
        self.handed_back.lock().insert(id, message.split_front(1));
    }

    pub fn is_orphaned(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.inbox.is_closed())
    }
}

impl work_queue::Settings for Settings {
    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(SeqCst) || self.is_orphaned()
    }
}

/// The worker whose task has submitted a subtask.
#[derive(Clone)]
pub struct Origin {
    pub inbox: Arc<Inbox>,
    /// Of the subtask.
    pub depth: u32,
}

/// One call of `map` or `reduce`. Its description is copied once, however many batches it has.
pub struct Job {
    pub number: u64,
    pub description: Original,
    /// The workers that keep something for it until it ends.
    pub keepers: Mutex<Vec<Remote>>,
}

impl Job {
    pub fn new(description: Original) -> Self {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);
        Self { number: NEXT_NUMBER.fetch_add(1, SeqCst), description, keepers: Mutex::default() }
    }

    pub fn end(&self) {
        for worker in self.keepers.lock().drain(..) {
            worker.post_call("heddle/pool/folds", "forget", (self.number,));
        }
    }
}

/// Its submitter may have been terminated.
impl Drop for Job {
    fn drop(&mut self) {
        self.end();
    }
}

/// A value that is written once, for workers to read copies of later.
pub struct Original {
    message: Page,
    _memory: ExternalMemory,
}

impl Original {
    pub fn of_argument(call: &mut Call, index: i32) -> Result<Self> {
        let message = *write_copyable(call, index)?;
        Ok(Self { _memory: ExternalMemory::new(call.scope, message.bytes())?, message })
    }

    pub fn read<'s>(&self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        read_message(scope, copy_of(&self.message)?)
    }
}

/// Writes an argument as a message that transfers nothing.
pub fn write_copyable(call: &mut Call, index: i32) -> Result<Box<Page>> {
    let (value, none) = (call.arg(index)?, v8::undefined(call.scope).into());
    write_message(call.scope, value, none)
}

/// For a message that several workers read.
pub fn copy_of(message: &Page) -> Result<Box<Page>> {
    let mut copy = Box::<Page>::default();
    copy.copy_from(message).ok_or_else(|| Error::range("Not enough memory to copy a value for a worker"))?;
    Ok(copy)
}
