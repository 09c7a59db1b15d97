//! When code is saved. Only an agent's own thread can do that, so it waits until the agent is quiet or has ended.
#![allow(unsafe_code, reason = "uses an agent's isolate where V8 or the runtime gives no scope")]

use super::{bytecode, wasm};
use heddle_runtime::{Agent, Alarm, Remote};
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::time::{Duration, Instant};

const QUIET_TIME: Duration = Duration::from_secs(1);
const MOST_BUSY_MICROSECONDS: i64 = 10_000;
/// How long the exit waits for a worker to begin saving, which one that is in a system call cannot, and to finish.
const TIME_TO_BEGIN: Duration = Duration::from_millis(3);
const TIME_TO_FINISH: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    NothingToSave,
    Watching,
    Saving,
}

struct Worker {
    remote: Remote,
    isolate: v8::IsolateHandle,
    progress: Progress,
}

static WORKERS: Lazy<Mutex<FxHashMap<u32, Worker>>> = Lazy::new(Mutex::default);

#[derive(Default)]
struct Member {
    identity: OnceCell<(u32, v8::UnsafeRawIsolatePtr)>,
    is_watching: Cell<bool>,
    alarm: RefCell<Option<Alarm>>,
}

impl Drop for Member {
    fn drop(&mut self) {
        self.identity.get().map(|(id, _)| WORKERS.lock().remove(id));
    }
}

/// Call before an agent runs any of the program's code.
pub fn enrol(isolate: &v8::Isolate) {
    let agent = Agent::current();
    agent.state::<Member>().identity.get_or_init(|| {
        if !agent.is_main() {
            let (remote, isolate) = (agent.remote(), isolate.thread_safe_handle());
            WORKERS.lock().insert(agent.id, Worker { remote, isolate, progress: Progress::NothingToSave });
        }
        // SAFETY: an isolate outlives its agent's state.
        (agent.id, unsafe { isolate.as_raw_isolate_ptr() })
    });
}

fn report(agent: &Agent, progress: Progress) {
    WORKERS.lock().entry(agent.id).and_modify(|worker| worker.progress = progress);
}

/// This agent has a script to save when it ends.
pub fn expect_saving() {
    let agent = Agent::current();
    let member = agent.state::<Member>();
    if !member.is_watching.replace(true) {
        save_at_exit();
        if !agent.is_main() {
            report(&agent, Progress::Watching);
            agent.at_end(|| _ = save_last().then(super::write_in_background));
        }
    }
}

/// There is something new to write, and the program may end only by a signal.
pub fn write_when_quiet() {
    if let Some(agent) = Agent::try_current().filter(|agent| agent.state::<Member>().alarm.borrow().is_none()) {
        wait_for_quiet(&agent);
    }
}

fn wait_for_quiet(agent: &Agent) {
    let cpu_time = || <[i64; 2]>::from(heddle_runtime::agent_cpu_time()).iter().sum::<i64>();
    let before = cpu_time();
    let alarm = agent.at(Instant::now() + QUIET_TIME, move |scope| {
        let agent = Agent::current();
        if cpu_time() - before > MOST_BUSY_MICROSECONDS {
            return wait_for_quiet(&agent);
        }
        agent.state::<Member>().alarm.take();
        bytecode::save(scope);
        super::write_in_background();
    });
    agent.state::<Member>().alarm.replace(Some(alarm));
}

/// Says whether this agent has saved anything.
fn save_last() -> bool {
    let Some(agent) = Agent::try_current() else { return false };
    let Some(&(_, mut isolate)) = agent.state::<Member>().identity.get() else { return false };
    report(&agent, Progress::Saving);
    // SAFETY: this is the isolate's thread, and no frame below uses it before this returns.
    let has_saved = bytecode::save(unsafe { v8::Isolate::ref_from_raw_isolate_ptr_mut(&mut isolate) });
    report(&agent, Progress::NothingToSave);
    has_saved
}

/// The program has ended, so a worker must not go on while the cache is written.
fn save_and_stop() -> ! {
    save_last();
    loop {
        std::thread::park();
    }
}

pub fn save_at_exit() {
    unsafe extern "C" fn interrupted(_: v8::UnsafeRawIsolatePtr, _: *mut std::ffi::c_void) {
        save_and_stop()
    }
    heddle_runtime::on_orderly_exit(|| {
        if super::folder::usable().is_none() {
            return;
        }
        for Worker { remote, isolate, .. } in WORKERS.lock().values() {
            isolate.request_interrupt(interrupted, std::ptr::null_mut());
            remote.post(|_| save_and_stop());
        }
        let began = Instant::now();
        save_last();
        wasm::save();
        let is_awaited = |worker: &Worker| match worker.progress {
            Progress::NothingToSave => false,
            Progress::Watching => began.elapsed() < TIME_TO_BEGIN,
            Progress::Saving => began.elapsed() < TIME_TO_FINISH,
        };
        while WORKERS.lock().values().any(is_awaited) {
            std::thread::sleep(Duration::from_micros(50));
        }
        super::write();
    });
}
