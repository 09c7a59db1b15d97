//! An agent as other threads see it.

use crate::agent::unblock::Unblocker;
use crate::bind::{Arguments, Scope};
use crate::observe::vitals::{Stats, Vitals};
use heddle_ipc::{Letter, Mailbox};
use nix::unistd::{Pid, gettid};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Exit {
    Code(i32),
    Terminated,
    OutOfMemory,
}

/// Why the agent ends, and what is needed to stop it.
#[derive(Default)]
struct Termination {
    /// The first reason to end is the one that counts.
    exit: Option<Exit>,
    /// Set only while this agent has the isolate, so that a late `terminate` cannot hit the next one.
    isolate: Option<v8::IsolateHandle>,
    /// Likewise, and only once it has made a system call that may block.
    thread: Option<Pid>,
    unblocker: Option<Unblocker>,
}

impl Termination {
    fn unblock(&mut self) {
        self.unblocker = self.unblocker.take().or_else(|| Unblocker::start(self.thread?));
    }
}

struct Shared {
    id: u32,
    mailbox: Arc<Mailbox>,
    ending: AtomicBool,
    /// Its current task is not to finish.
    terminating: AtomicBool,
    termination: Mutex<Termination>,
    /// Each [`CollectionGuard`] is a further reference.
    collection_guards: Arc<()>,
    vitals: Vitals,
}

/// It exists before the agent's thread does, and may outlive it.
#[derive(Clone)]
pub struct Remote(Arc<Shared>);

/// An unreachable worker is not collected while one of these exists. Keep one with whatever ends with the agent and can
/// be seen from others, such as a blob URL. It holds no loop open, and may be dropped on any thread.
pub struct CollectionGuard(#[expect(dead_code, reason = "counted by its references")] Arc<()>);

impl Remote {
    /// An agent that keeps `companion`'s group alive while it is busy or, with none, is the root of its own.
    /// It counts as busy until [`Self::retire`].
    pub fn new(companion: Option<&Remote>) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let mailbox = Mailbox::new(companion.map(|companion| companion.mailbox().sleeper.group()));
        Self(Arc::new(Shared {
            id: NEXT_ID.fetch_add(1, Relaxed) + u32::from(crate::is_embedded()),
            mailbox,
            ending: false.into(),
            terminating: false.into(),
            termination: Mutex::default(),
            collection_guards: Arc::default(),
            vitals: Vitals::default(),
        }))
    }

    /// The main program's is 0. A process that embeds heddle has none.
    pub fn id(&self) -> u32 {
        self.0.id
    }

    /// Runs `task` in the agent's poll phase, or drops it if the agent ends first.
    pub fn post(&self, task: impl FnOnce(&mut Scope) + Send + 'static) {
        self.0.mailbox.post(Letter::Task(Box::new(task)));
    }

    /// Has the agent call an export of a built-in module, as a task.
    pub fn post_call(&self, id: &'static str, export: &'static str, arguments: impl Arguments + Send + 'static) {
        self.post(move |scope| crate::run_builtin(scope, id, export, arguments));
    }

    /// It needs nothing from the agent's own thread.
    pub fn stats(&self) -> Stats {
        self.0.vitals.stats()
    }

    /// Whether nothing but a message on its one port could make it run again, and no other agent would notice its end.
    pub fn is_dormant(&self) -> bool {
        let Shared { mailbox, vitals, collection_guards, .. } = &*self.0;
        mailbox.sleeper.is_idle()
            && !vitals.is_alert.load(Relaxed)
            && vitals.ports.lock().len() == 1
            && Arc::strong_count(collection_guards) == 1
    }

    pub fn prevent_collection(&self) -> CollectionGuard {
        CollectionGuard(self.0.collection_guards.clone())
    }

    /// Whether others can get at it other than through the port to its creator.
    pub fn is_reachable(&self) -> bool {
        self.0.vitals.ports.lock().len() > 1 || Arc::strong_count(&self.0.collection_guards) > 1
    }

    /// Stops the agent, whatever it is doing.
    pub fn terminate(&self) {
        self.end(Exit::Terminated);
    }

    #[inline]
    pub fn is_ending(&self) -> bool {
        self.0.ending.load(Relaxed)
    }

    /// As [`Self::is_ending`], but false while the last task may still finish, as it does after `close()`.
    #[inline]
    pub fn is_terminating(&self) -> bool {
        self.0.terminating.load(Relaxed)
    }

    /// Call once, when the agent has ended or will never start, and everything has been said about it.
    pub fn retire(&self) {
        self.0.mailbox.close();
        self.0.mailbox.sleeper.retire();
    }

    #[inline]
    pub fn mailbox(&self) -> &Arc<Mailbox> {
        &self.0.mailbox
    }

    #[inline]
    pub(crate) fn vitals(&self) -> &Vitals {
        &self.0.vitals
    }

    pub(crate) fn end(&self, exit: Exit) {
        let termination = &mut *self.0.termination.lock();
        self.mark(termination, exit);
        self.0.terminating.store(true, Relaxed);
        if let Some(isolate) = &termination.isolate {
            isolate.terminate_execution();
            self.0.mailbox.post(Letter::Nudge);
        }
        termination.unblock();
    }

    /// On the agent's own thread.
    pub(crate) fn expect_blocking(&self) {
        let termination = &mut *self.0.termination.lock();
        termination.thread = Some(gettid());
        if self.is_terminating() {
            termination.unblock();
        }
    }

    /// No further task runs, but the current one finishes.
    pub(crate) fn end_after_this_task(&self, exit: Exit) {
        self.mark(&mut self.0.termination.lock(), exit);
    }

    pub(crate) fn end_for_lack_of_memory(&self) {
        self.0.termination.lock().exit = Some(Exit::OutOfMemory);
        self.end(Exit::OutOfMemory);
    }

    fn mark(&self, termination: &mut Termination, exit: Exit) {
        termination.exit.get_or_insert(exit);
        self.0.ending.store(true, Relaxed);
    }

    pub(crate) fn attach(&self, isolate: &v8::Isolate) {
        self.0.vitals.set_running(true);
        self.0.termination.lock().isolate = Some(isolate.thread_safe_handle());
    }

    pub(crate) fn detach(&self) -> Exit {
        self.0.vitals.set_running(false);
        self.0.vitals.ports.lock().clear();
        let mut termination = self.0.termination.lock();
        (termination.thread, termination.unblocker) = (None, None);
        if let Some(isolate) = termination.isolate.take() {
            isolate.cancel_terminate_execution();
        }
        termination.exit.unwrap_or(Exit::Code(0))
    }
}
