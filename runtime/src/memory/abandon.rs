//! Ends an agent where V8 can neither go on nor unwind: a built-in has outgrown the heap without a point at which it
//! could be stopped, or has asked for an object larger than V8 can make. V8 itself would abort the process.
//!
//! The frames below the call are never returned to. So this does what they would have done, and ends the thread.
#![allow(unsafe_code, reason = "drops a machine under frames that still borrow it, and ends a thread")]

use crate::{Agent, Machine, exit_process, trace, warn};
use nix::libc;
use once_cell::sync::OnceCell;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

thread_local!(static RUNNING: Cell<Option<NonNull<Machine>>> = const { Cell::new(None) });

static HOOK: OnceCell<fn()> = OnceCell::new();

/// `hook` is called on an abandoned agent's thread, in place of the return from [`Machine::run`].
pub fn on_abandon(hook: fn()) {
    HOOK.get_or_init(|| hook);
}

/// Says which machine runs an agent on this thread, if any.
pub(crate) fn note_running(machine: Option<&mut Machine>) {
    RUNNING.set(machine.map(NonNull::from));
}

pub(crate) fn is_running() -> bool {
    RUNNING.get().is_some()
}

/// Ends this thread's worker as out of memory or, if there is none, the process. `cause` is V8's.
pub fn abandon(cause: &str) -> ! {
    let (Some(agent), Some(machine)) = (Agent::try_current(), RUNNING.take()) else { give_up(cause) };
    if agent.is_main() {
        warn(&format!("the main program reached its memory limit (ERR_WORKER_OUT_OF_MEMORY): {cause}"));
        exit_process(1);
    }
    let released = catch_unwind(AssertUnwindSafe(|| {
        agent.remote.end_for_lack_of_memory();
        trace::end_agent();
        crate::observer().inspect(|observer| (observer.end)(None));
        agent.leave();
        agent.v8_tasks.wake_through(None);
        agent.remote.detach();
        HOOK.get().inspect(|hook| hook());
        if crate::observer().is_none() {
            // SAFETY: the frames that borrow or own the machine never run again. They keep their handles, and the
            // agent its own, so none is touched after the isolate is gone.
            unsafe { machine.drop_in_place() };
        }
        crate::return_freed_memory();
    }));
    if released.is_err() {
        give_up(cause);
    }
    loop {
        // SAFETY: this ends the thread without unwinding. Its stack stays mapped, so pointers into it stay valid.
        unsafe { libc::syscall(libc::SYS_exit, 0) };
    }
}

fn give_up(cause: &str) -> ! {
    warn(&format!("the system refused V8 memory or address space (see `ulimit -v` and vm.max_map_count): {cause}"));
    exit_process(1)
}
