//! `--trace`: what each thread did and when, in Chrome's Trace Event format.
//!
//! The runtime calls these hooks whether or not a trace is written. Without one, each is a single branch.

mod file;
mod track;

use crate::bind::{Call, Result};
use crate::{Agent, Identity};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;
use track::Slice;

static IS_ON: AtomicBool = AtomicBool::new(false);

/// A part of an agent's life or of its loop's turn.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    Start,
    Timers,
    Pending,
    Idle,
    Poll,
    Check,
    Close,
    Exit,
}

impl Phase {
    /// Its own name, and that of its tasks.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Start => ("start", "script"),
            Self::Timers => ("timers", "timer"),
            Self::Pending => ("pending", "task"),
            Self::Idle => ("idle, prepare", "frame"),
            Self::Poll => ("poll", "callback"),
            Self::Check => ("check", "immediate"),
            Self::Close => ("close", "close event"),
            Self::Exit => ("exit", "exit event"),
        }
    }
}

/// Call before the first agent starts. The trace stops short of `most_bytes`.
pub fn start(path: &Path, most_bytes: u64) -> std::io::Result<()> {
    file::create(path, most_bytes)?;
    IS_ON.store(true, Relaxed);
    crate::on_any_exit(|| {
        track::close_all();
        file::close();
    })
}

#[inline(always)]
pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

#[inline(always)]
fn record(change: impl FnOnce(&mut track::Track)) {
    if is_on() {
        track::with_current(change);
    }
}

/// Gives the agent that begins on this thread its track.
pub(crate) fn begin_agent(id: u32) {
    if is_on() {
        track::open(&format!("agent {id}"), u64::from(id));
        phase(Phase::Start);
    }
}

pub(crate) fn name_agent(id: u32, identity: &Identity) {
    record(|track| track.set_name(&identity.title(id)));
}

pub(crate) fn end_agent() {
    if is_on() {
        track::close_current();
    }
}

/// Ends the last phase, and begins this one.
#[inline(always)]
pub(crate) fn phase(phase: Phase) {
    record(|track| track.enter(Some(phase)));
}

/// Ends the last phase. A wait shows as a gap.
#[inline(always)]
pub(crate) fn rest() {
    record(|track| track.enter(None));
}

/// Ends the last task, and begins one of the phase's usual kind.
#[inline(always)]
pub(crate) fn task() {
    record(|track| track.begin_task(track.usual_task().into(), None));
}

/// `native.noteTask(callback)`: as [`task`], for the phases that JavaScript runs.
pub(crate) fn note_task(call: &mut Call) -> Result<()> {
    const LONGEST_NAME: usize = 100;
    let callback = call.arg::<v8::Local<v8::Function>>(0);
    let name = callback.map(|callback| callback.get_name(call.scope).to_rust_string_lossy(call.scope));
    let name: String = name.unwrap_or_default().chars().take(LONGEST_NAME).collect();
    record(|track| track.begin_task(format!("{} {name}", track.usual_task()).trim_end().to_owned().into(), None));
    Ok(())
}

/// Ends the last task, and begins one at which the arrow `flow` ends.
#[inline(always)]
pub fn task_from(name: &'static str, flow: impl FnOnce() -> u64) {
    record(|track| track.begin_task(name.into(), Some(flow())));
}

/// As [`task_from`], with a name that a script chose.
pub fn named_task(name: String, flow: Option<u64>) {
    record(|track| track.begin_task(name.into(), flow));
}

#[inline(always)]
pub(crate) fn end_task() {
    record(track::Track::end_task);
}

/// The end of an arrow, inside a task that is under way.
#[inline(always)]
pub(crate) fn arrive(name: &'static str, flow: impl FnOnce() -> u64) {
    record(|track| track.write("message", &Slice { name: name.into(), began: Instant::now(), flow: Some(flow()) }));
}

/// A call that hands something to another task. It exists only while a trace is written.
#[derive(Clone, Copy)]
pub struct Departure(Instant);

impl Departure {
    #[inline(always)]
    pub fn begin() -> Option<Self> {
        is_on().then(|| Self(Instant::now()))
    }

    /// Writes the call as the start of the arrow `flow`.
    #[cold]
    pub fn finish(self, name: &'static str, flow: u64) {
        record(|track| track.write_departure(&Slice { name: name.into(), began: self.0, flow: Some(flow) }));
    }
}

/// Wraps a job for the I/O pool so that it shows on its thread's track. `path` is that of the code that made it.
#[cold]
pub(crate) fn io_job<T: 'static>(
    path: &'static str,
    job: Box<dyn FnOnce() -> T + Send>,
) -> Box<dyn FnOnce() -> T + Send> {
    static THREADS: AtomicU64 = AtomicU64::new(1);
    let name = path.rsplit("::").find(|part| part.chars().all(|c| c == '_' || c.is_alphanumeric())).unwrap_or("job");
    let flow = Agent::current().state::<heddle_ipc::Tally>().next_sent();
    Departure(Instant::now()).finish("submit", flow);
    Box::new(move || {
        if !track::is_open() {
            let number = THREADS.fetch_add(1, Relaxed);
            track::open(&format!("I/O {number}"), i32::MAX as u64 / 2 + number);
        }
        task_from(name, || flow);
        let outcome = job();
        end_task();
        outcome
    })
}
