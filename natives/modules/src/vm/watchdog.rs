//! `timeout` and `breakOnSigint`. V8 has one kind of termination, so a watchdog takes back only its own:
//! that of `terminate()`, or of a watchdog further out, goes on.
#![allow(unsafe_code, reason = "installs a signal handler")]

use heddle_runtime::Agent;
use heddle_runtime::bind::{Call, Error, Result, Scope};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, kill, sigaction};
use parking_lot::Mutex;
use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// How often a watchdog looks for SIGINT, and repeats a termination, which V8 swallows in some callbacks.
const PERIOD: Duration = Duration::from_millis(10);

/// Set, to the error for the caller, before a watchdog terminates.
type Verdict = Arc<OnceLock<Error>>;

/// The agent's watchdogs, from the outermost.
#[derive(Default)]
struct Watching(RefCell<Vec<Verdict>>);

pub fn watch(call: &mut Call) -> Result<()> {
    let action: v8::Local<v8::Function> = call.arg(0)?;
    let (timeout, breaks_on_sigint): (Option<u32>, bool) = (call.arg(1)?, call.arg(2)?);
    let (watching, verdict) = (call.state::<Watching>(), Verdict::default());
    let _sigint = breaks_on_sigint.then(SigintClaim::new);
    let (stop, stopped) = channel();
    let (isolate, shared) = (call.scope.thread_safe_handle(), verdict.clone());
    let thread = std::thread::Builder::new().name("vm watchdog".into()).spawn(move || {
        let Some(error) = await_reason(&stopped, timeout, breaks_on_sigint) else { return };
        shared.get_or_init(|| error);
        while isolate.terminate_execution() && stopped.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {}
    });
    let thread = thread.map_err(Error::no_thread)?;

    let async_context = call.scope.get_continuation_preserved_embedder_data();
    watching.0.borrow_mut().push(verdict.clone());
    let result = {
        v8::tc_scope!(let scope, call.scope);
        // An agent that is abandoned in the call must not leave a watchdog behind.
        let result =
            heddle_runtime::drop_even_if_abandoned(stop, |_| action.call(scope, v8::undefined(scope).into(), &[]));
        _ = thread.join();
        watching.0.borrow_mut().pop();
        if verdict.get().is_some() {
            scope.cancel_terminate_execution();
            scope.reset();
        } else if result.is_none() {
            scope.rethrow();
        }
        result
    };
    let Some(error) = verdict.get() else { return call.reply(result.ok_or(Error::THROWN)?) };
    call.scope.set_continuation_preserved_embedder_data(async_context);
    if Agent::current().remote().is_terminating() || watching.0.borrow().iter().any(|outer| outer.get().is_some()) {
        return Err(terminate_again(call.scope));
    }
    Err(error.clone())
}

fn terminate_again(scope: &mut Scope) -> Error {
    scope.terminate_execution();
    // Entering JavaScript makes V8 notice.
    _ = heddle_runtime::require(scope, "core/agent");
    Error::THROWN
}

/// `None` if the script ended first.
fn await_reason(stopped: &Receiver<()>, timeout: Option<u32>, breaks_on_sigint: bool) -> Option<Error> {
    let (start, limit) = (Instant::now(), timeout.map_or(Duration::MAX, |ms| Duration::from_millis(ms.into())));
    loop {
        let left = limit.saturating_sub(start.elapsed());
        if stopped.recv_timeout(if breaks_on_sigint { left.min(PERIOD) } else { left })
            != Err(RecvTimeoutError::Timeout)
        {
            return None;
        }
        if breaks_on_sigint && HAS_SIGINT.swap(false, SeqCst) {
            let message = "Script execution was interrupted by `SIGINT`";
            return Some(Error::new(message).code("ERR_SCRIPT_EXECUTION_INTERRUPTED"));
        }
        if start.elapsed() >= limit {
            let message = format!("Script execution timed out after {}ms", limit.as_millis());
            return Some(Error::new(message).code("ERR_SCRIPT_EXECUTION_TIMEOUT"));
        }
    }
}

static HAS_SIGINT: AtomicBool = AtomicBool::new(false);
static IS_CLAIMED: AtomicBool = AtomicBool::new(false);
/// How many claims there are in the process, and what SIGINT did before the first.
static CLAIMS: Mutex<(usize, Option<SigAction>)> = Mutex::new((0, None));

extern "C" fn on_sigint(_: i32) {
    if IS_CLAIMED.load(SeqCst) {
        return HAS_SIGINT.store(true, SeqCst);
    }
    // A listener that was added under a claim has put this handler back.
    set_action(&SigAction::new(SigHandler::SigDfl, SaFlags::empty(), SigSet::empty()));
    send_sigint();
}

fn send_sigint() {
    _ = kill(nix::unistd::getpid(), Signal::SIGINT);
}

fn set_action(action: &SigAction) -> Option<SigAction> {
    // SAFETY: the action is the default, one that the kernel reported, or `on_sigint`, whose calls a handler may make.
    unsafe { sigaction(Signal::SIGINT, action) }.ok()
}

/// While one exists, SIGINT goes to the watchdogs alone.
struct SigintClaim;

impl SigintClaim {
    fn new() -> Self {
        let (count, before) = &mut *CLAIMS.lock();
        *count += 1;
        if *count == 1 {
            IS_CLAIMED.store(true, SeqCst);
            *before = set_action(&SigAction::new(SigHandler::Handler(on_sigint), SaFlags::SA_RESTART, SigSet::empty()));
        }
        Self
    }
}

impl Drop for SigintClaim {
    fn drop(&mut self) {
        let (count, before) = &mut *CLAIMS.lock();
        *count -= 1;
        if *count > 0 {
            return;
        }
        let is_ours = |action: &SigAction| match action.handler() {
            SigHandler::Handler(handler) => std::ptr::fn_addr_eq(handler, on_sigint as extern "C" fn(i32)),
            _ => false,
        };
        // The script may have begun or ceased to listen, and that stays.
        if let Some(newer) = before.take().and_then(|before| set_action(&before)).filter(|action| !is_ours(action)) {
            set_action(&newer);
        }
        IS_CLAIMED.store(false, SeqCst);
        if HAS_SIGINT.swap(false, SeqCst) {
            send_sigint();
        }
    }
}
