//! The native half of `Pool`: `js/heddle/pool/` is the other, and `ipc/src/work_queue.rs` has the queues.
//!
//! Handing out tasks, timing them out and replacing workers all happen here, so none waits for the owner's loop.

mod inside;
mod watchdog;
mod workers;

pub use workers::Launcher;

use heddle_ipc::Page;
use heddle_ipc::work_queue::{Batch, Settings};
use heddle_runtime::bind::{Binding, Call, List, Resource, Result, Value};
use heddle_runtime::messaging::{recycle_message, write_message};
use heddle_runtime::trace::Departure;
use heddle_runtime::{Agent, Remote};
use parking_lot::Mutex;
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
        exports.function("createDraft", |call| call.reply(Resource::new(Draft::default())));
        exports.function("addToDraft", add_to_draft);
        exports.function("takeBack", take_back);
        exports.function("submitDraft", submit_draft);
        exports.function("cancel", cancel);
        exports.function("terminate", |call| owned(call).map(|owned| owned.pool.terminate()));
        exports.function("stopReplacing", |call| owned(call).map(|owned| owned.pool.stop_replacing()));
        exports.function("createSentinel", |call| {
            let number = call.arg(0)?;
            call.reply(Resource::new(Sentinel { owner: Agent::current().remote(), number }))
        });
        inside::install(exports);
    },
};

/// How workers find their pool.
static POOLS: Mutex<BTreeMap<u32, Arc<Pool>>> = Mutex::new(BTreeMap::new());

/// The owner's handle. The workers end with it, and so with the owner.
struct Owned {
    pool: Arc<Pool>,
}

impl Drop for Owned {
    fn drop(&mut self) {
        self.pool.terminate();
        POOLS.lock().remove(&self.pool.number);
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

fn owned(call: &mut Call) -> Result<Resource<Owned>> {
    call.arg(0)
}

/// `create(number, launcher, startRecords)`
fn create(call: &mut Call) -> Result<()> {
    let (number, launcher, List(records)): (_, Resource<Launcher>, List<Value>) =
        (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let none = v8::undefined(call.scope).into();
    let write = |record| write_message(call.scope, record, none).map(|page| *page);
    let records = records.into_iter().map(write).collect::<Result<_>>()?;
    let owned = Owned { pool: Pool::new(number, Launcher::clone(&launcher), records) };
    POOLS.lock().insert(number, owned.pool.clone());
    owned.pool.start()?;
    call.reply(Resource::new(owned))
}

/// Takes `(pool, id, timeout)` from the call, and replies with what cancels the batch, if it is cancellable.
fn enqueue(
    call: &mut Call,
    name: Option<String>,
    is_cancellable: bool,
    write: impl FnOnce(&mut Call) -> Result<Box<Page>>,
) -> Result<()> {
    let (owned, id, timeout): (_, u64, Option<f64>) = (owned(call)?, call.arg(1)?, call.arg(2)?);
    let (pool, departure) = (&owned.pool, Departure::begin());
    if timeout.is_some() {
        pool.start_watchdog()?;
    }
    let timeout = timeout.map(|milliseconds| Duration::from_secs_f64(milliseconds / 1e3));
    let settings =
        (is_cancellable || timeout.is_some()).then(|| Arc::new(Settings { name, timeout, ..Settings::default() }));
    let messages = write(call)?;
    departure.inspect(|departure| departure.finish("submit", pool.trace_name(id)));
    pool.wake(pool.queue.push(Batch { id, messages, settings: settings.clone() }));
    call.reply(settings.filter(|_| is_cancellable).map(Resource::new))
}

/// `submit(pool, id, timeout, message, transfers, isCancellable)`
fn submit(call: &mut Call) -> Result<()> {
    let is_cancellable = call.arg(5)?;
    enqueue(call, None, is_cancellable, |call| {
        let (value, transfers) = (call.arg(3)?, call.arg(4)?);
        write_message(call.scope, value, transfers)
    })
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

/// `submitDraft(pool, id, timeout, name, draft)`: leaves the draft empty.
fn submit_draft(call: &mut Call) -> Result<()> {
    let (name, draft): (_, Resource<Draft>) = (call.arg(3)?, call.arg(4)?);
    enqueue(call, Some(name), true, |_| Ok(draft.take()))
}

/// `cancel(pool, id, settings)`: keeps a batch's tasks from starting, and aborts those that have.
fn cancel(call: &mut Call) -> Result<()> {
    let (owned, id, settings): (_, u64, Resource<Arc<Settings>>) = (owned(call)?, call.arg(1)?, call.arg(2)?);
    settings.is_cancelled.store(true, SeqCst);
    owned.pool.queue.running(id..id + LARGEST_BATCH).for_each(|(slot, id)| owned.pool.cancel(slot, id));
    Ok(())
}
