//! The agent that runs on this thread: what it owns, and how it runs one task.

pub(crate) mod builtins;
pub(crate) mod environment;
pub(crate) mod fibers;
pub(crate) mod natives;
pub(crate) mod realm;
pub(crate) mod remote;
pub(crate) mod runner;
pub(crate) mod thread_state;
pub(crate) mod time_zone;
pub(crate) mod unblock;

use crate::agent::realm::{Hook, Realm};
use crate::bind::{Result, Scope, Value};
use crate::engine::engine;
use crate::event_loop::alarms::Alarms;
use crate::event_loop::reactor::Reactor;
use crate::event_loop::v8_tasks::V8Tasks;
use crate::io_pool::Requests;
use crate::messaging::Messaging;
use crate::{Environment, Exit, Remote, call_builtin, exit_process, is_embedded, trace};
use rustc_hash::FxHashMap;
use std::any::{Any, TypeId};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::io::Write;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

thread_local!(static CURRENT: RefCell<Option<Rc<Agent>>> = const { RefCell::new(None) });

pub(crate) type Deferred = Box<dyn FnOnce(&mut Scope)>;

pub struct Agent {
    pub id: u32,
    pub environment: Environment,
    pub(crate) remote: Remote,
    pub(crate) realm: Realm,
    pub(crate) messaging: Messaging,
    pub(crate) requests: Requests,
    pub(crate) alarms: Rc<Alarms>,
    pub(crate) reactor: OnceCell<Rc<Reactor>>,
    pub(crate) v8_tasks: Arc<V8Tasks>,
    pub(crate) deferred: RefCell<VecDeque<Deferred>>,
    /// The zero of `performance.now()`.
    pub(crate) origin: Instant,
    pub(crate) tidy: crate::memory::tidy::Tidy,
    holds: Rc<()>,
    may_block: Cell<bool>,
    /// It has run out of work, and only its `exit` listeners are left.
    pub(crate) is_finishing: Cell<bool>,
    endings: RefCell<Vec<fn()>>,
    states: RefCell<FxHashMap<TypeId, Rc<dyn Any>>>,
}

/// Pending work: the agent is not idle while one of these exists.
pub struct Hold(#[expect(dead_code, reason = "counted by its references")] Rc<()>);

impl Agent {
    pub(crate) fn new(
        scope: &Scope,
        realm: Realm,
        remote: Remote,
        environment: Environment,
        v8_tasks: Arc<V8Tasks>,
    ) -> Self {
        Self {
            id: remote.id(),
            origin: if remote.id() == 0 { engine().started } else { Instant::now() },
            messaging: Messaging::new(scope),
            environment,
            remote,
            realm,
            v8_tasks,
            requests: Requests::default(),
            alarms: Rc::default(),
            reactor: OnceCell::new(),
            deferred: RefCell::default(),
            tidy: Default::default(),
            holds: Rc::default(),
            may_block: Cell::new(false),
            is_finishing: Cell::new(false),
            endings: RefCell::default(),
            states: RefCell::default(),
        }
    }

    /// For code that a script or the loop has called.
    #[inline]
    pub fn current() -> Rc<Agent> {
        Self::try_current().expect("an agent runs on this thread")
    }

    #[inline]
    pub fn try_current() -> Option<Rc<Agent>> {
        CURRENT.with_borrow(Clone::clone)
    }

    pub(crate) fn enter(self: &Rc<Self>) {
        CURRENT.set(Some(self.clone()));
    }

    /// Drops all that the agent holds. What is dropped may still use the agent, and even give it more.
    pub(crate) fn leave(&self) {
        self.remote.end_after_this_task(Exit::Code(0));
        self.remote.mailbox().close();
        loop {
            let held = (self.states.take(), self.deferred.take());
            let was_empty = held.0.is_empty() && held.1.is_empty();
            drop(held);
            self.requests.clear();
            self.alarms.clear();
            self.reactor.get().inspect(|reactor| reactor.clear());
            if was_empty && self.states.borrow().is_empty() && self.deferred.borrow().is_empty() {
                break;
            }
        }
        self.messaging.close_all();
        CURRENT.take();
    }

    /// Has `ending` called after the agent's last script, while V8 can still be used. That is not so for a worker that
    /// is abandoned, or a main program that ends before it has run out of work.
    pub fn at_end(&self, ending: fn()) {
        self.endings.borrow_mut().push(ending);
    }

    pub(crate) fn run_endings(&self) {
        self.endings.take().into_iter().rev().for_each(|ending| ending());
    }

    pub fn is_main(&self) -> bool {
        self.id == 0
    }

    #[inline]
    pub fn is_ending(&self) -> bool {
        self.remote.is_ending()
    }

    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// Ends this agent, or the process if it is the main one. The running script stops at its next step.
    pub fn exit(&self, code: i32) {
        if self.is_main() {
            if self.is_finishing.get() {
                self.run_endings();
            }
            crate::exit::ORDERLY_HOOK.get().inspect(|hook| hook());
            exit_process(code);
        }
        self.remote.end(Exit::Code(code));
    }

    /// Ends the process from any agent. Where that is a host's, it ends this agent alone.
    fn exit_program(&self, code: i32) {
        if !is_embedded() {
            exit_process(code);
        }
        self.remote.end(Exit::Code(code));
    }

    /// Call before a system call that may block on this thread. Termination then makes it fail with `EINTR`.
    #[inline]
    pub fn expect_blocking(&self) {
        if !self.may_block.replace(true) {
            unblock::accept_signal();
            self.remote.expect_blocking();
        }
    }

    /// This agent's one `T`, made on first use and dropped when the agent ends.
    #[inline]
    pub fn state<T: Default + 'static>(&self) -> Rc<T> {
        let known = self.states.borrow().get(&TypeId::of::<T>()).cloned();
        known.and_then(|state| state.downcast().ok()).unwrap_or_else(|| {
            let state = Rc::<T>::default();
            self.states.borrow_mut().insert(TypeId::of::<T>(), state.clone());
            state
        })
    }

    /// Brings the heap's size in [`Remote::stats`] up to date.
    pub fn publish_heap(&self, isolate: &mut v8::Isolate) {
        self.remote.vitals().note_heap(isolate);
    }

    pub fn hold(&self) -> Hold {
        Hold(self.holds.clone())
    }

    pub(crate) fn is_held(&self) -> bool {
        Rc::strong_count(&self.holds) > 1 || self.realm.cells.holds.get() > 0 || !self.requests.is_empty()
    }

    /// Runs `task` in the next pending phase.
    pub fn defer(&self, task: impl FnOnce(&mut Scope) + 'static) {
        self.deferred.borrow_mut().push_back(Box::new(task));
    }

    /// The time on the agent's clock, in milliseconds.
    #[inline]
    pub(crate) fn clock(&self, instant: Instant) -> f64 {
        let elapsed = instant.saturating_duration_since(self.origin);
        elapsed.as_secs() as f64 * 1e3 + f64::from(elapsed.subsec_nanos()) / 1e6
    }

    /// When the agent's clock was at zero, in milliseconds since 1970.
    pub(crate) fn time_origin(&self) -> f64 {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() * 1e3 - self.clock(Instant::now())
    }

    /// Runs one task, unless the agent is ending: what it throws is reported, and a checkpoint follows.
    #[inline]
    pub fn run_task(&self, scope: &mut Scope, task: impl FnOnce(&mut Scope) -> Result<()>) {
        trace::task();
        self.perform(scope, task);
    }

    /// As [`Self::run_task`], but it begins no slice of a trace.
    #[inline]
    fn perform(&self, scope: &mut Scope, task: impl FnOnce(&mut Scope) -> Result<()>) {
        if self.is_ending() {
            return;
        }
        v8::scope!(let scope, scope);
        self.catch(scope, task);
        scope.set_continuation_preserved_embedder_data(v8::undefined(scope).into());
        // After `close()` the last task's checkpoint still runs, but not after termination.
        let may_run = || !self.remote.is_terminating();
        if self.realm.cells.jobs.get() == 0 && may_run() {
            scope.perform_microtask_checkpoint();
        }
        if self.realm.cells.jobs.get() != 0 && may_run() {
            self.catch(scope, |scope| self.realm.call(scope, &self.realm.hooks.checkpoint, &[]).map(drop));
        }
        trace::end_task();
    }

    #[inline]
    pub(crate) fn run_hook(&self, scope: &mut Scope, hook: &Hook, arguments: &[Value]) {
        self.perform(scope, |scope| self.realm.call(scope, hook, arguments).map(drop));
    }

    #[inline]
    fn catch(&self, scope: &mut Scope, action: impl FnOnce(&mut Scope) -> Result<()>) {
        v8::tc_scope!(let scope, scope);
        if let Err(error) = action(scope) {
            error.throw(scope);
        }
        if scope.has_caught() && !scope.has_terminated() {
            let (exception, message) = (scope.exception(), scope.message());
            scope.reset();
            self.report(scope, exception, message);
        }
    }

    #[cold]
    fn report(&self, scope: &mut Scope, exception: Option<Value>, message: Option<v8::Local<v8::Message>>) {
        let place = message.map(|message| crate::agent::natives::place_of(scope, message));
        if call_builtin(scope, "base/uncaught", "reportException", (exception, place)).is_err() && !self.is_ending() {
            // The script has broken what reporting needs.
            let text = message.map(|message| message.get(scope).to_rust_string_lossy(scope));
            _ = writeln!(std::io::stderr(), "{}", text.as_deref().unwrap_or("Uncaught exception"));
            self.exit_program(1);
        }
    }
}
