//! A pool's workers: it starts them, stops one whose task overruns, and replaces one that ends.
//! `js/heddle/pool/workers.js` hears of each of these later, when the owner's loop gets to it.

use super::LARGEST_BATCH;
use super::inbox::{Inbox, Reply};
use super::settings::{Original, Settings, copy_of};
use super::watchdog::{Expiry, Watchdog};
use heddle_ipc::work_queue::{Task, WorkQueue};
use heddle_ipc::{Page, Port, Tally};
use heddle_runtime::bind::{Arguments, Error, List, Result, Scope};
use heddle_runtime::messaging::adopt_port;
use heddle_runtime::trace::Departure;
use heddle_runtime::{Agent, Exit, Remote, run_builtin};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

/// About what an idle worker takes. V8 is told, so that it looks for unreachable pools.
const WORKER_BYTES: i64 = 1 << 20;

/// A worker that has an overdue task beside others is spared, until one turn of its loop has lasted this long.
const LONGEST_TURN: Duration = Duration::from_secs(1);
/// Batches of subtasks are numbered from here, above any that the owner could reach.
const FIRST_SUBTASK_BATCH: u64 = (1 << 42) + (1 << 31);

type OnExit = Box<dyn FnOnce(Exit) + Send>;

/// Starts an agent from any thread, given the port to its creator. The crate that runs workers makes it.
#[derive(Clone)]
pub struct Launcher(pub Arc<dyn Fn(Port, OnExit) -> Result<Remote> + Send + Sync>);

struct Slot {
    /// The start record of each of its workers.
    record: Page,
    worker: Option<Remote>,
    /// Whether the worker has loaded the module. One that ends sooner is not replaced, since the next would too.
    has_joined: bool,
    /// Once the worker has submitted a subtask.
    inbox: Option<Arc<Inbox>>,
}

pub struct Pool {
    pub number: u32,
    pub queue: WorkQueue<Settings>,
    /// The `data` option, which each worker reads a copy of.
    pub data: Original,
    next_subtask_batch: AtomicU64,
    pub watchdog: Watchdog,
    owner: Remote,
    launcher: Launcher,
    slots: Box<[Mutex<Slot>]>,
    is_closing: AtomicBool,
    tally: Tally,
}

pub fn tell_owner(scope: &mut Scope, export: &str, arguments: impl Arguments) {
    run_builtin(scope, "heddle/pool/workers", export, arguments);
}

/// Where the replies go, if it is a subtask.
pub fn inbox_for(task: &Task<Settings>) -> Option<Arc<Inbox>> {
    Some(task.settings.as_ref()?.origin.as_ref()?.inbox.clone())
}

impl Pool {
    pub fn new(number: u32, launcher: Launcher, records: Vec<Page>, data: Original) -> Arc<Self> {
        let slot = |record| Mutex::new(Slot { record, worker: None, has_joined: false, inbox: None });
        Arc::new(Self {
            number,
            queue: WorkQueue::new(records.len()),
            data,
            next_subtask_batch: FIRST_SUBTASK_BATCH.into(),
            watchdog: Watchdog::default(),
            owner: Agent::current().remote(),
            launcher,
            slots: records.into_iter().map(slot).collect(),
            is_closing: false.into(),
            tally: Tally::default(),
        })
    }

    pub fn trace_name(&self, task: u64) -> u64 {
        self.tally.name((task / LARGEST_BATCH) as u32)
    }

    pub fn next_subtask_id(&self) -> u64 {
        self.next_subtask_batch.fetch_add(1, SeqCst) * LARGEST_BATCH
    }

    pub fn start(self: &Arc<Self>) -> Result<()> {
        self.slots.iter().enumerate().try_for_each(|(index, slot)| self.start_worker(index, &mut slot.lock()))
    }

    /// The slot's lock makes the owner hear of the start before the end.
    fn start_worker(self: &Arc<Self>, index: usize, slot: &mut Slot) -> Result<()> {
        let (mut outside, inside) = Port::pair();
        let mut record = copy_of(&slot.record)?;
        let departure = Departure::begin();
        // The channel is new, so it has room.
        _ = outside.send(&mut record, self.owner.mailbox());
        departure.inspect(|departure| departure.finish("postMessage", outside.outgoing_tally().next_sent()));
        let pool = self.clone();
        let worker = self.launcher.0(inside, Box::new(move |exit| pool.on_exit(index, exit)))?;
        let (number, id) = (self.number, worker.id());
        slot.worker = Some(worker);
        self.owner.post(move |scope| {
            scope.adjust_amount_of_external_allocated_memory(WORKER_BYTES);
            tell_owner(scope, "onWorkerStart", (number, id, adopt_port(outside)));
        });
        Ok(())
    }

    /// For the calling worker.
    pub fn create_inbox(&self, index: usize) -> Arc<Inbox> {
        self.slots[index].lock().inbox.insert(Arc::new(Inbox::new(Agent::current().remote()))).clone()
    }

    /// Has the slot's worker count as started, so that it is replaced when it ends.
    pub fn join(&self, index: usize) {
        self.slots[index].lock().has_joined = true;
    }

    /// On the thread of the worker that has ended.
    fn on_exit(self: Arc<Self>, index: usize, exit: Exit) {
        let mut slot = self.slots[index].lock();
        let (number, id) = (self.number, slot.worker.take().map(|worker| worker.id()));
        if let Some(inbox) = slot.inbox.take() {
            inbox.close();
        }
        let (lost, to_wake) = self.queue.vacate(index);
        let is_wanted = std::mem::take(&mut slot.has_joined) && !self.is_closing.load(SeqCst);
        let replacement = is_wanted.then(|| self.start_worker(index, &mut slot));
        drop(slot);
        self.wake(to_wake);
        let code = match exit {
            Exit::Code(code) => Some(code),
            Exit::Terminated => Some(1),
            Exit::OutOfMemory => None,
        };
        let mut tasks = Vec::new();
        for task in lost {
            self.watchdog.clear_timeout(task.id);
            match inbox_for(&task) {
                Some(inbox) => inbox.push(task.id, Reply::Lost(code)),
                None => tasks.push(task.id),
            }
        }
        if !self.is_closing.load(SeqCst) {
            self.cancel_where(|task| task.settings.as_ref().is_some_and(|settings| settings.is_orphaned()));
        }
        self.owner.post(move |scope| {
            scope.adjust_amount_of_external_allocated_memory(-WORKER_BYTES);
            let (is_replaced, failure) = (matches!(replacement, Some(Ok(()))), replacement.and_then(Result::err));
            tell_owner(scope, "onWorkerExit", (number, id, (code, List(tasks)), (is_replaced, failure)));
        });
    }

    #[inline]
    pub fn wake(&self, slot: Option<usize>) {
        if let Some(slot) = slot {
            self.tell_worker(slot, "work", ());
        }
    }

    pub fn tell_worker(&self, slot: usize, export: &'static str, arguments: impl Arguments + Send + 'static) {
        let worker = self.slots[slot].lock().worker.clone();
        if let Some(worker) = worker {
            worker.post_call("heddle/pool/inside", export, arguments);
        }
    }

    pub fn start_watchdog(self: &Arc<Self>) -> Result<()> {
        let started = self.watchdog.start(|| {
            let pool = self.clone();
            move || pool.watchdog.run(|slot, task, expiry| pool.expire(slot, task, expiry))
        });
        started.map_err(Error::no_thread)
    }

    fn expire(self: &Arc<Self>, slot: usize, task: u64, expiry: Expiry) {
        if expiry == Expiry::GracePeriod {
            return self.stop_worker(slot, task);
        }
        let Some(inbox) = self.queue.running(slot).get(task).map(|task| inbox_for(task)) else {
            return;
        };
        // The submitter is told first, so that it does not blame the task's end on the worker's.
        let number = self.number;
        match inbox {
            Some(inbox) => inbox.push(task, Reply::TimedOut),
            None => self.owner.post(move |scope| tell_owner(scope, "onTimeout", (number, task))),
        }
        self.cancel(slot, task);
    }

    pub fn cancel_where(self: &Arc<Self>, matches: impl Fn(&Task<Settings>) -> bool) {
        self.queue.find_running(matches).into_iter().for_each(|(slot, task)| self.cancel(slot, task));
    }

    /// Aborts the task's signal, and replaces its worker unless it ends soon.
    fn cancel(self: &Arc<Self>, slot: usize, task: u64) {
        if self.queue.running(slot).get(task).is_none_or(|task| std::mem::replace(&mut task.is_aborted, true)) {
            return;
        }
        match self.start_watchdog() {
            Ok(()) => self.watchdog.set_grace_period(slot, task),
            Err(_) => self.stop_worker(slot, task),
        }
        self.tell_worker(slot, "onAbort", (task,));
    }

    /// Terminates a worker that is still at an aborted task, once that costs no other task or the worker is stuck.
    fn stop_worker(&self, index: usize, task: u64) {
        let slot = self.slots[index].lock();
        let Some(worker) = &slot.worker else { return };
        let mut running = self.queue.running(index);
        if running.get(task).is_none() {
            return;
        }
        if running.tasks.iter().all(|task| task.is_aborted) || worker.stats().lag > LONGEST_TURN {
            running.is_stopping = true;
            drop(running);
            worker.terminate();
        } else {
            self.watchdog.set_grace_period(index, task);
        }
    }

    pub fn stop_replacing(&self) {
        self.is_closing.store(true, SeqCst);
    }

    pub fn terminate(&self) {
        self.stop_replacing();
        self.watchdog.stop();
        self.slots.iter().filter_map(|slot| slot.lock().worker.clone()).for_each(|worker| worker.terminate());
    }
}
