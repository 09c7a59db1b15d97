//! `napi_env`: one addon in one agent. Every call in either direction passes through here.

use crate::abi::{Data, Local, Result, Scope, Status, VERSION, ensure};
use crate::host::Host;
use crate::references::Finalizer;
use heddle_runtime::{Agent, call_builtin};
use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_char};

/// `napi_extended_error_info`.
#[repr(C)]
pub struct LastError {
    pub message: Cell<*const c_char>,
    engine_reserved: usize,
    engine_code: u32,
    pub status: Cell<Status>,
}

pub struct Env {
    pub host: &'static Host,
    pub last_error: LastError,
    /// What the addon has thrown or been thrown. V8 hears of it when the addon returns.
    pub exception: RefCell<Option<v8::Global<v8::Value>>>,
    /// V8 has stopped a script that the addon called, and must go on unwinding when the addon returns.
    was_stopped: Cell<bool>,
    /// The version of Node-API that the addon was built for.
    pub version: i32,
    pub url: CString,
    pub instance_data: Cell<(Data, Option<Finalizer>)>,
}

impl Env {
    pub fn new(host: &'static Host, version: i32, url: CString) -> Self {
        let (message, status) = (Cell::new(std::ptr::null()), Cell::new(Status::Ok));
        Self {
            host,
            last_error: LastError { message, engine_reserved: 0, engine_code: 0, status },
            exception: RefCell::new(None),
            was_stopped: Cell::new(false),
            version,
            url,
            instance_data: Cell::new((Data::NULL, None)),
        }
    }

    #[inline(always)]
    pub fn is_throwing(&self) -> bool {
        self.exception.borrow().is_some()
    }

    pub fn throw(&self, exception: v8::Local<v8::Value>) {
        self.exception.replace(Some(v8::Global::new(&self.host.scope(), exception)));
    }

    /// Guards a function that can neither throw nor run a script.
    #[inline(always)]
    pub fn plain(&self, body: impl FnOnce(&mut Scope) -> Result) -> Status {
        let status = body(&mut self.host.scope()).into();
        self.last_error.status.set(status);
        status
    }

    /// As [`Self::plain`], for one that Node-API refuses while an exception is pending.
    #[inline(always)]
    pub fn unless_throwing(&self, body: impl FnOnce(&mut Scope) -> Result) -> Status {
        self.plain(|scope| {
            ensure(!self.is_throwing(), Status::PendingException)?;
            body(scope)
        })
    }

    /// Guards a function in which V8 may run a script or throw.
    #[inline(always)]
    pub fn script(&self, body: impl FnOnce(&mut Scope) -> Result) -> Status {
        self.unless_throwing(|scope| {
            if self.was_stopped.get() || !self.host.may_run_scripts() {
                return Err(self.refusal());
            }
            let mut outer = self.host.scope();
            v8::tc_scope!(let caught, &mut outer);
            let outcome = body(scope);
            if !caught.has_caught() {
                return outcome;
            }
            if caught.has_terminated() {
                self.was_stopped.set(true);
                return Err(self.refusal());
            }
            caught.exception().inspect(|&exception| self.throw(exception));
            Err(outcome.err().filter(|&status| status != Status::GenericFailure).unwrap_or(Status::PendingException))
        })
    }

    fn refusal(&self) -> Status {
        if self.version >= VERSION { Status::CannotRunJs } else { Status::PendingException }
    }

    /// Calls into the addon from JavaScript or a task. `None` means that V8 now has an exception, or is stopping.
    #[inline(always)]
    pub fn enter<T>(&self, call: impl FnOnce() -> T) -> Option<T> {
        let depth = self.host.scopes.depth();
        self.last_error.status.set(Status::Ok);
        let result = call();
        if self.host.scopes.depth() != depth {
            self.host.scopes.close_down_to(depth);
        }
        if self.is_throwing() || self.was_stopped.get() || self.host.remote.is_terminating() {
            self.unwind();
            return None;
        }
        Some(result)
    }

    #[cold]
    fn unwind(&self) {
        let (scope, exception) = (&mut self.host.scope(), self.exception.take());
        let was_stopped = self.was_stopped.take();
        if self.host.is_closed.get() {
            return;
        }
        if was_stopped || self.host.remote.is_terminating() {
            // The addon's later calls may have made V8 forget. Entering JavaScript makes it notice again.
            if !scope.is_execution_terminating() {
                scope.terminate_execution();
                _ = call_builtin(scope, "core/agent", "now", ());
            }
        } else if let Some(exception) = exception {
            let exception: Local = v8::Local::new(scope, exception);
            scope.throw_exception(exception);
        }
    }

    /// Calls into the addon as one task of the loop. If the agent is ending, the call is still made, so that the addon
    /// can free what it holds, but it can run no script.
    pub fn run_task(&self, async_context: Option<&v8::Global<v8::Value>>, call: impl FnOnce()) {
        let (scope, mut call) = (&mut self.host.scope(), Some(call));
        if !self.host.is_closed.get() {
            Agent::current().run_task(scope, |scope| {
                if let Some(context) = async_context {
                    scope.set_continuation_preserved_embedder_data(v8::Local::new(scope, context));
                }
                call.take().map(|call| self.enter(call));
                Ok(())
            });
        }
        if let Some(call) = call {
            self.host.is_closed.set(true);
            v8::scope!(let _handles, scope);
            self.enter(call);
        }
    }
}
