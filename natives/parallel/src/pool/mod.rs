//! The native half of `Pool`: `js/heddle/pool/` is the other, and `ipc/src/work_queue.rs` has the queues.
//!
//! Handing out tasks, timing them out and replacing workers all happen here, so none waits for the owner's loop.

mod inbox;
mod inside;
mod settings;
mod watchdog;
mod workers;

pub use workers::Launcher;

use heddle_ipc::Page;
use heddle_ipc::work_queue::Batch;
use heddle_runtime::bind::{Binding, Call, List, Resource, Result, Value};
use heddle_runtime::messaging::{recycle_message, write_message};
use heddle_runtime::trace::Departure;
use heddle_runtime::{Agent, Remote};
use parking_lot::Mutex;
use settings::{Job, Origin, Original, Settings, copy_of, write_copyable};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;
use workers::Pool;

/// A task's id is its batch's number times this, plus its place in the batch.
const LARGEST_BATCH: u64 = 1024;

pub const BINDING: Binding = Binding {
    name: "pool",
    install: |exports| {
        exports.value("LARGEST_BATCH", LARGEST_BATCH);
        exports.function("nextNumber", |call| {
            static NEXT_NUMBER: AtomicU32 = AtomicU32::new(0);
            call.reply(NEXT_NUMBER.fetch_add(1, SeqCst))
        });
        exports.function("create", create);
        exports.function("submit", submit);
        exports.function("submitCopies", submit_copies);
        exports.function("nextSubtaskId", |call| submitter(call).and_then(|it| call.reply(it.pool.next_subtask_id())));
        exports.function("createJob", |call| {
            let description = Original::of_argument(call, 0)?;
            call.reply(Resource::new(Arc::new(Job::new(description))))
        });
        exports.function("jobNumber", |call| job(call, 0).and_then(|job| call.reply(job.number)));
        exports.function("endJob", |call| job(call, 0).map(|job| job.end()));
        exports.function("createDraft", |call| call.reply(Resource::new(Draft::default())));
        exports.function("addToDraft", add_to_draft);
        exports.function("takeBack", take_back);
        exports.function("submitDraft", submit_draft);
        exports.function("cancel", cancel);
        exports.function("demand", demand);
        exports.function("terminate", |call| submitter(call).map(|owner| owner.pool.terminate()));
        exports.function("stopReplacing", |call| submitter(call).map(|owner| owner.pool.stop_replacing()));
        exports.function("createSentinel", |call| {
            let number = call.arg(0)?;
            call.reply(Resource::new(Sentinel { owner: Agent::current().remote(), number }))
        });
        inside::install(exports);
    },
};

/// How workers find their pool.
static POOLS: Mutex<BTreeMap<u32, Arc<Pool>>> = Mutex::new(BTreeMap::new());

/// The handle of the owner, or of a task that submits subtasks. The workers end with the owner's, and so with the owner.
struct Submitter {
    pool: Arc<Pool>,
    origin: Option<Origin>,
}

impl Submitter {
    fn depth(&self) -> u32 {
        self.origin.as_ref().map_or(0, |origin| origin.depth)
    }
}

impl Drop for Submitter {
    fn drop(&mut self) {
        if self.origin.is_none() {
            self.pool.terminate();
            POOLS.lock().remove(&self.pool.number);
        }
    }
}

/// Tells the owner when it has been collected.
struct Sentinel {
    owner: Remote,
    number: u32,
}

impl Drop for Sentinel {
    fn drop(&mut self) {
        let number = self.number;
        self.owner.post(move |scope| workers::tell_owner(scope, "onUnreachable", (number,)));
    }
}

/// The tasks of a batch that has not been submitted yet.
type Draft = RefCell<Box<Page>>;

fn submitter(call: &mut Call) -> Result<Resource<Submitter>> {
    call.arg(0)
}

fn job(call: &mut Call, index: i32) -> Result<Arc<Job>> {
    call.arg::<Resource<Arc<Job>>>(index).map(|job| Arc::clone(&job))
}

/// `create(number, launcher, startRecords, data)`
fn create(call: &mut Call) -> Result<()> {
    let (number, launcher, List(records)): (_, Resource<Launcher>, List<Value>) =
        (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let (data, none) = (Original::of_argument(call, 3)?, v8::undefined(call.scope).into());
    let write = |record| write_message(call.scope, record, none).map(|page| *page);
    let records = records.into_iter().map(write).collect::<Result<_>>()?;
    let owner = Submitter { pool: Pool::new(number, Launcher::clone(&launcher), records, data), origin: None };
    POOLS.lock().insert(number, owner.pool.clone());
    owner.pool.start()?;
    call.reply(Resource::new(owner))
}

/// Takes `(submitter, id, timeout)` from the call, and replies with what cancels the batch, if it is cancellable.
/// `push` queues the batch that `write` has made.
fn enqueue(
    call: &mut Call,
    job: Option<Arc<Job>>,
    is_cancellable: bool,
    write: impl FnOnce(&mut Call) -> Result<Box<Page>>,
    push: impl FnOnce(&Submitter, Batch<Settings>) -> Result<()>,
) -> Result<()> {
    let (submitter, id, timeout): (_, u64, Option<f64>) = (submitter(call)?, call.arg(1)?, call.arg(2)?);
    let (Submitter { pool, origin }, departure) = (&*submitter, Departure::begin());
    if timeout.is_some() {
        pool.start_watchdog()?;
    }
    let timeout = timeout.map(|milliseconds| Duration::from_secs_f64(milliseconds / 1e3));
    let settings = (is_cancellable || timeout.is_some() || origin.is_some())
        .then(|| Arc::new(Settings { job, timeout, origin: origin.clone(), ..Settings::default() }));
    let messages = write(call)?;
    departure.inspect(|departure| departure.finish("submit", pool.trace_name(id)));
    push(&submitter, Batch { id, messages, settings: settings.clone() })?;
    call.reply(settings.filter(|_| is_cancellable).map(Resource::new))
}

fn push(submitter: &Submitter, batch: Batch<Settings>) -> Result<()> {
    submitter.pool.wake(submitter.pool.queue.push(batch, submitter.depth()));
    Ok(())
}

/// `submit(submitter, id, timeout, message, transfers, isCancellable)`
fn submit(call: &mut Call) -> Result<()> {
    let is_cancellable = call.arg(5)?;
    let write = |call: &mut Call| {
        let (value, transfers) = (call.arg(3)?, call.arg(4)?);
        write_message(call.scope, value, transfers)
    };
    enqueue(call, None, is_cancellable, write, push)
}

/// `submitCopies(submitter, id, timeout, message, slots)`: a batch with the same task for each of `slots`.
/// Any worker may take one whose slot is `undefined`.
fn submit_copies(call: &mut Call) -> Result<()> {
    let List(slots): List<Option<usize>> = call.arg(4)?;
    let push_copies = |submitter: &Submitter, Batch { id, messages, settings }: Batch<Settings>| {
        let mut copies = (1..slots.len()).map(|_| copy_of(&messages)).collect::<Result<Vec<_>>>()?;
        copies.push(messages);
        let (pool, depth) = (&submitter.pool, submitter.depth());
        for ((id, messages), slot) in (id..).zip(copies).zip(&slots) {
            let task = Batch { id, messages, settings: settings.clone() };
            pool.wake(match *slot {
                Some(slot) => pool.queue.push_to(slot, task, depth),
                None => pool.queue.push(task, depth),
            });
        }
        Ok(())
    };
    enqueue(call, None, true, |call| write_copyable(call, 3), push_copies)
}

/// `addToDraft(draft, item, transfers)`: returns how many bytes the item takes.
fn add_to_draft(call: &mut Call) -> Result<()> {
    let (draft, item, transfers): (Resource<Draft>, _, _) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let mut message = write_message(call.scope, item, transfers)?;
    let bytes = message.bytes();
    append(&mut draft.borrow_mut(), &mut message);
    recycle_message(message);
    call.reply(bytes)
}

/// `takeBack(draft, settings, id, count)`: moves consecutive items that were handed back into a draft.
fn take_back(call: &mut Call) -> Result<()> {
    let (draft, settings, id, count): (Resource<Draft>, Resource<Arc<Settings>>, u64, u64) =
        (call.arg(0)?, call.arg(1)?, call.arg(2)?, call.arg(3)?);
    let mut messages = draft.borrow_mut();
    for (_, mut message) in settings.handed_back.lock().extract_if(id..id + count, |_, _| true) {
        append(&mut messages, &mut message);
    }
    Ok(())
}

fn append(messages: &mut Box<Page>, message: &mut Box<Page>) {
    if messages.is_read() {
        std::mem::swap(messages, message);
    } else {
        messages.append(message);
    }
}

/// `submitDraft(submitter, id, timeout, job, draft)`: leaves the draft empty.
fn submit_draft(call: &mut Call) -> Result<()> {
    let (job, draft): (_, Resource<Draft>) = (job(call, 3)?, call.arg(4)?);
    enqueue(call, Some(job), true, |_| Ok(draft.take()), push)
}

/// `cancel(submitter, id, settings)`: keeps a batch's tasks from starting, and aborts those that have.
fn cancel(call: &mut Call) -> Result<()> {
    let (submitter, id, settings): (_, u64, Resource<Arc<Settings>>) = (submitter(call)?, call.arg(1)?, call.arg(2)?);
    settings.is_cancelled.store(true, SeqCst);
    submitter.pool.cancel_where(|task| (id..id + LARGEST_BATCH).contains(&task.id));
    Ok(())
}

/// `demand(submitter, id, wantsMore)`: has the worker that runs a stream's task send more values, or close it.
fn demand(call: &mut Call) -> Result<()> {
    let (submitter, id, wants_more): (_, u64, bool) = (submitter(call)?, call.arg(1)?, call.arg(2)?);
    for (slot, id) in submitter.pool.queue.find_running(|task| task.id == id) {
        submitter.pool.tell_worker(slot, "onDemand", (id, wants_more));
    }
    Ok(())
}
