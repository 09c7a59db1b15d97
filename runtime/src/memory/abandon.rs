//! Ends an agent where V8 can neither go on nor unwind: a built-in has outgrown the heap without a point at which it
//! could be stopped, or has asked for an object larger than V8 can make. V8 itself would abort the process.
//!
//! The frames below the call are never returned to. So this does what they would have done, and jumps to the base of
//! the thread, which then ends as any other does.
#![allow(unsafe_code, reason = "drops values under frames that still borrow them, and jumps over those frames")]

use crate::{Agent, AgentRunner, Exit, exit_process, trace, warn};
use nix::libc;
use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::NonNull;
use std::rc::Rc;

/// A value on the stack that is dropped even if its frame is abandoned.
struct Registered {
    value: *mut c_void,
    drop: unsafe fn(*mut c_void),
    outer: *const Registered,
}

/// Where [`abandonable`] was called.
#[derive(Clone, Copy)]
struct Base {
    stack_pointer: *const usize,
    on_abandon: fn(Exit),
}

thread_local! {
    static RUNNING: Cell<Option<NonNull<AgentRunner>>> = const { Cell::new(None) };
    static INNERMOST: Cell<*const Registered> = const { Cell::new(std::ptr::null()) };
    static BASE: Cell<Option<Base>> = const { Cell::new(None) };
}

/// Says which runner has an agent on this thread, if any.
pub(crate) fn note_running(runner: Option<&mut AgentRunner>) {
    RUNNING.set(runner.map(NonNull::from));
}

pub(crate) fn is_running() -> bool {
    RUNNING.get().is_some()
}

/// Lends `value` to `action`, and drops it afterwards even if the agent is abandoned meanwhile.
/// Use it for a lock, or anything else that others wait for, which is held during a call into V8.
pub fn drop_even_if_abandoned<T, R>(mut value: T, action: impl FnOnce(&mut T) -> R) -> R {
    unsafe fn drop_value<T>(value: *mut c_void) {
        // SAFETY: the caller passes the `T` that was registered with this function.
        unsafe { value.cast::<T>().drop_in_place() }
    }
    struct Unregister(*const Registered);
    impl Drop for Unregister {
        fn drop(&mut self) {
            INNERMOST.set(self.0);
        }
    }
    let pointer = &raw mut value;
    let entry = Registered { value: pointer.cast(), drop: drop_value::<T>, outer: INNERMOST.get() };
    let _unregister = Unregister(INNERMOST.replace(&entry));
    // SAFETY: `value` is reached only through this pointer until the function returns.
    action(unsafe { &mut *pointer })
}

/// Runs `body`, which makes this thread's [`AgentRunner`]. If an agent is abandoned, `on_abandon` is called in place of
/// the return from [`AgentRunner::run`], and then this returns. The thread must not use V8 again.
pub fn abandonable<F: FnOnce()>(body: F, on_abandon: fn(Exit)) {
    type Work<F> = (Option<F>, std::thread::Result<()>);
    unsafe extern "C" fn call<F: FnOnce()>(work: *mut c_void) {
        // SAFETY: this is the pointer that is passed below.
        let (body, outcome) = unsafe { &mut *work.cast::<Work<F>>() };
        if let Some(body) = body.take() {
            *outcome = catch_unwind(AssertUnwindSafe(body));
        }
    }
    let (mut work, mut stack_pointer): (Work<F>, _) = ((Some(body), Ok(())), 0);
    let stack_pointer = &raw mut stack_pointer;
    BASE.set(Some(Base { stack_pointer, on_abandon }));
    // SAFETY: both pointers are to locals, and `call` does not unwind.
    unsafe { call_with_exit((&raw mut work).cast(), call::<F>, stack_pointer) };
    BASE.set(None);
    work.1.unwrap_or_else(|panic| resume_unwind(panic));
}

/// Calls `function(argument)`. Meanwhile [`return_from`] can make this return at once, given `stack_pointer`.
#[unsafe(naked)]
unsafe extern "C" fn call_with_exit(
    argument: *mut c_void,
    function: unsafe extern "C" fn(*mut c_void),
    stack_pointer: *mut usize,
) {
    std::arch::naked_asm!(
        "push rbx; push rbp; push r12; push r13; push r14; push r15; push rax",
        "mov [rdx], rsp",
        "call rsi",
        "mov rdi, rsp",
        "jmp {}",
        sym return_from,
    )
}

/// Restores the registers that [`call_with_exit`] saved at `stack_pointer`, and returns to its caller.
#[unsafe(naked)]
unsafe extern "C" fn return_from(stack_pointer: usize) -> ! {
    std::arch::naked_asm!("mov rsp, rdi", "pop rax; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx", "ret")
}

/// Ends this thread's worker as out of memory or, if there is none, the process. `cause` is V8's.
pub fn abandon(cause: &str) -> ! {
    match Agent::try_current().filter(|_| is_running()).map(|agent| agent.is_main()) {
        Some(false) => end_worker(Exit::OutOfMemory),
        Some(true) => warn(&format!("the main program reached its memory limit (ERR_WORKER_OUT_OF_MEMORY): {cause}")),
        None => warn(&format!(
            "the system refused V8 memory or address space (see `ulimit -v` and vm.max_map_count): {cause}"
        )),
    }
    exit_process(1)
}

/// As [`abandon`], for a fatal error that is not about memory.
pub(crate) fn abandon_after_error(message: &str) -> ! {
    warn(&format!("V8 cannot go on: {message}"));
    end_worker(Exit::Code(1));
    exit_process(1)
}

/// Returns only if this thread has no worker that can end alone.
fn end_worker(exit: Exit) {
    let (Some(agent), Some(runner), Some(base)) = (Agent::try_current(), RUNNING.take(), BASE.take()) else { return };
    // The debugger and the profilers still refer to the isolate, and so to this thread's stack.
    let can_dispose = crate::observer().is_none();
    let released = catch_unwind(AssertUnwindSafe(|| {
        if exit == Exit::OutOfMemory {
            agent.remote.end_for_lack_of_memory()
        } else {
            agent.remote.end(exit)
        }
        // SAFETY: each entry is in a frame that is still on the stack, and that never runs again.
        unsafe {
            while let Some(entry) = INNERMOST.get().as_ref() {
                INNERMOST.set(entry.outer);
                (entry.drop)(entry.value);
            }
        }
        trace::end_agent();
        crate::observer().inspect(|observer| (observer.end)(None));
        agent.leave();
        agent.v8_tasks.wake_through(None);
        agent.remote.detach();
        (base.on_abandon)(exit);
        if can_dispose {
            // SAFETY: the frames that borrow or own these never run again, and nothing else refers to an agent that
            // has left.
            unsafe {
                Rc::into_raw(agent).cast_mut().drop_in_place();
                runner.drop_in_place();
            }
        }
        crate::return_freed_memory();
    }));
    if released.is_err() {
        return;
    }
    if can_dispose {
        // SAFETY: `abandonable` has not returned. With the isolate gone, nothing points into the frames in between.
        unsafe { return_from(*base.stack_pointer) }
    }
    loop {
        // SAFETY: this ends the thread without unwinding. Its stack stays mapped, so pointers into it stay valid.
        unsafe { libc::syscall(libc::SYS_exit, 0) };
    }
}
