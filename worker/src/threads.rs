//! The threads that workers run on.
//!
//! Making an isolate is most of the cost of starting a worker. So a thread whose worker has ended stays for a
//! moment, makes a fresh context in its isolate, and takes the next worker that has the same limits.

use crate::directory;
use heddle_runtime::bind::{Error, Result};
use heddle_runtime::{AgentRunner, Exit, Launch, Limits, available_cores, most_mappings};
use nix::unistd::{Pid, gettid};
use parking_lot::Mutex;
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

const SPARE_TIME: Duration = Duration::from_secs(1);
const MOST_UNREADY: usize = 2;
const MOST_WORKERS: usize = 4096;
/// V8 aborts the process when it cannot map memory, so the kernel's limit on mappings must never be reached.
const MAPPINGS_PER_WORKER: usize = 24;

pub struct Job {
    pub launch: Launch,
    pub limits: Limits,
    /// Called on the worker's thread, after all that the worker held has been released.
    pub on_exit: Box<dyn FnOnce(Exit) + Send>,
}

struct Spare {
    thread: Pid,
    is_ready: bool,
    limits: Limits,
    jobs: flume::Sender<Job>,
}

static SPARES: Mutex<Vec<Spare>> = Mutex::new(Vec::new());
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// Never waits for the worker. If it fails, the job's agent is retired without `on_exit`.
pub fn start(job: Job) -> Result<()> {
    let remote = job.launch.remote.clone();
    let spare = {
        let mut spares = SPARES.lock();
        let fitting = || spares.iter().enumerate().filter(|(_, spare)| spare.limits == job.limits);
        // While none is ready, a few more threads let contexts be made further ahead.
        let unready = fitting().next().filter(|_| fitting().count() >= MOST_UNREADY);
        fitting()
            .find(|(_, spare)| spare.is_ready)
            .or(unready)
            .map(|(index, _)| index)
            .map(|index| spares.remove(index))
    };
    let outcome = match spare {
        Some(spare) => spare.jobs.send(job).map_err(|_| "its thread has ended".to_owned()),
        None => start_thread(job),
    };
    outcome.map_err(|cause| {
        directory::retire(&remote);
        Error::new(format!("Cannot start a worker: {cause}")).code("ERR_WORKER_INIT_FAILED")
    })
}

/// One of [`THREADS`], until dropped.
struct ThreadSlot;

impl Drop for ThreadSlot {
    fn drop(&mut self) {
        THREADS.fetch_sub(1, Relaxed);
    }
}

fn start_thread(job: Job) -> std::result::Result<(), String> {
    let (others, slot) = (THREADS.fetch_add(1, Relaxed), ThreadSlot);
    // The first few need no look at the kernel's setting.
    if others >= 64 && others >= MOST_WORKERS.min(most_mappings() / MAPPINGS_PER_WORKER) {
        return Err(format!("{others} are alive already, which is the limit"));
    }
    let builder = thread::Builder::new().name("heddle-worker".into()).stack_size(job.limits.thread_stack());
    let run = move || {
        heddle_runtime::abandonable(|| heddle_runtime::drop_even_if_abandoned(slot, |_| serve(job)), report_exit);
        heddle_runtime::return_freed_memory();
    };
    builder.spawn(run).map(drop).map_err(|cause| cause.to_string())
}

type ExitCallback = Box<dyn FnOnce(Exit)>;

thread_local! {
    /// It is not on the stack, so that it is also found for an abandoned worker.
    static ON_EXIT: Cell<Option<ExitCallback>> = const { Cell::new(None) };
}

/// Tells that this thread's worker has ended.
fn report_exit(exit: Exit) {
    if let Some(on_exit) = ON_EXIT.take() {
        on_exit(exit);
    }
}

fn serve(mut job: Job) {
    let limits = job.limits;
    let mut runner = AgentRunner::new(&limits);
    loop {
        let remote = job.launch.remote.clone();
        ON_EXIT.set(Some(Box::new(move |exit| {
            (job.on_exit)(exit);
            directory::retire(&remote);
        })));
        let exit = runner.run(job.launch);
        // Offered before the exit is told, so that a worker which is started in answer finds this thread.
        let offer = runner.is_reusable().then(|| offer_spare(limits)).flatten();
        report_exit(exit);
        let Some(offer) = offer else { return };
        runner.prepare();
        SPARES.lock().iter_mut().filter(|spare| spare.thread == gettid()).for_each(|spare| spare.is_ready = true);
        let Some(next) = wait_as_spare(&offer) else { return };
        crate::stats::REUSED_ISOLATES.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        job = next;
    }
}

fn offer_spare(limits: Limits) -> Option<flume::Receiver<Job>> {
    let mut spares = SPARES.lock();
    (spares.len() < (available_cores() * 2).max(4)).then(|| {
        let (jobs, offer) = flume::bounded(1);
        spares.push(Spare { thread: gettid(), is_ready: false, limits, jobs });
        offer
    })
}

fn wait_as_spare(offer: &flume::Receiver<Job>) -> Option<Job> {
    offer.recv_timeout(SPARE_TIME).ok().or_else(|| {
        SPARES.lock().retain(|spare| spare.thread != gettid());
        // If somebody took this spare just now, their job is on its way. If not, the sender is gone.
        offer.recv().ok()
    })
}
