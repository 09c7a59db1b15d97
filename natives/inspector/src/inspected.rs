//! The inspector's half on an agent's own thread. V8 may call back into it at any depth, so no borrow spans a call.

use crate::callbacks::{Callbacks, Messages};
use crate::client;
use crate::profile::Profile;
use crate::target::{Command, Listener, Target};
use heddle_runtime::Identity;
use heddle_runtime::bind::Scope;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use v8::inspector::{
    Channel, StringView, V8Inspector, V8InspectorClient, V8InspectorClientTrustLevel, V8InspectorSession,
};

pub const GROUP: i32 = 1;
/// How soon an agent that waits for its debugger notices that it has been terminated.
const TERMINATION_POLL: Duration = Duration::from_millis(10);

thread_local!(static CURRENT: RefCell<Option<Rc<Inspected>>> = const { RefCell::new(None) });

pub struct Inspected {
    pub target: Arc<Target>,
    /// These two are declared before the inspector, so that they are dropped first.
    sessions: RefCell<BTreeMap<u64, Rc<V8InspectorSession>>>,
    profile: Cell<Option<Profile>>,
    pub inspector: V8Inspector,
    isolate: v8::IsolateHandle,
    is_paused: Cell<bool>,
    is_in_command: Cell<bool>,
    /// How many built-in modules are half loaded.
    pub loading: Cell<u32>,
    /// The session whose message is running.
    speaker: Cell<u64>,
    /// The sessions that have said `Runtime.runIfWaitingForDebugger`, and have not left.
    ready: RefCell<BTreeSet<u64>>,
}

pub fn utf16(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

pub extern "C" fn on_interrupt(_: v8::UnsafeRawIsolatePtr, _: *mut std::ffi::c_void) {
    Inspected::current().filter(|inspected| inspected.loading.get() == 0).inspect(|inspected| inspected.run_commands());
}

/// Commands wait while a built-in module loads: one that used the same module would keep half of it for good.
pub fn note_loading(is_beginning: bool) {
    let Some(inspected) = Inspected::current() else { return };
    inspected.loading.update(|depth| if is_beginning { depth + 1 } else { depth.saturating_sub(1) });
    if inspected.loading.get() == 0 {
        inspected.isolate.request_interrupt(on_interrupt, std::ptr::null_mut());
    }
}

impl Inspected {
    pub fn current() -> Option<Rc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }

    pub fn begin(scope: &mut Scope, identity: &Identity, profile_folder: Option<&Path>) -> Rc<Self> {
        let callbacks = Callbacks::new(scope);
        let inspector = V8Inspector::create(scope, V8InspectorClient::new(Box::new(callbacks)));
        let target = Target::open(scope, identity);
        let (name, details) = (utf16(&target.title), br#"{"isDefault":true}"#);
        inspector.context_created(scope.get_current_context(), GROUP, name[..].into(), details[..].into());
        let inspected = Rc::new(Self {
            target,
            sessions: RefCell::default(),
            profile: Cell::new(None),
            inspector,
            isolate: scope.thread_safe_handle(),
            is_paused: false.into(),
            is_in_command: false.into(),
            loading: 0.into(),
            speaker: 0.into(),
            ready: RefCell::default(),
        });
        inspected.profile.set(profile_folder.map(|folder| Profile::start(&inspected, folder)));
        CURRENT.set(Some(inspected.clone()));
        inspected
    }

    pub fn end(scope: Option<&mut Scope>) {
        let Some(inspected) = CURRENT.take() else { return };
        if let Some(scope) = scope {
            inspected.save_profile();
            inspected.inspector.context_destroyed(scope.get_current_context());
        } else {
            // Even stopping the profiler would allocate on the heap that has run out.
            std::mem::forget(inspected.clone());
            if inspected.profile.take().map(std::mem::forget).is_some() {
                heddle_runtime::warn(&format!("no CPU profile of {}: it ran out of memory", inspected.target.title));
            }
        }
        inspected.target.close();
        client::forget(&inspected.target);
    }

    pub fn connect(&self, listener: Listener) -> V8InspectorSession {
        let channel = Channel::new(Box::new(Messages(listener)));
        self.inspector.connect(GROUP, channel, StringView::empty(), V8InspectorClientTrustLevel::FullyTrusted)
    }

    pub fn save_profile(&self) {
        if let Some(profile) = self.profile.take() {
            profile.save();
        }
    }

    pub fn run_commands(&self) {
        // A command that evaluates a script can be interrupted itself, and the next must not overtake it.
        let is_nested = self.is_in_command.get();
        while let Some(command) = self.target.take(|command| !is_nested || command.is_urgent()) {
            self.run(command);
        }
    }

    fn run(&self, command: Command) {
        let was_in_command = self.is_in_command.replace(true);
        match command {
            Command::Connect(id, listener) => {
                let session = Rc::new(self.connect(listener));
                self.sessions.borrow_mut().insert(id, session);
            }
            Command::Message { session, text, .. } => {
                self.speaker.set(session);
                self.session(session).inspect(|session| session.dispatch_protocol_message(utf16(&text)[..].into()));
            }
            Command::Disconnect(id) => {
                self.ready.borrow_mut().remove(&id);
                let session = self.sessions.borrow_mut().remove(&id);
                // It may be in use further up the stack, and so not be dropped yet, but it must hold no pause.
                let disable = client::own_message("Debugger.disable", serde_json::json!({}));
                session.inspect(|session| session.dispatch_protocol_message(disable.as_bytes().into()));
            }
            Command::SaveProfile(_) => self.save_profile(),
        }
        self.is_in_command.set(was_in_command);
        self.heed_termination();
    }

    /// Keeps a script from going on after the inspector has swallowed its termination.
    pub fn heed_termination(&self) {
        if self.target.remote.is_terminating() {
            self.isolate.terminate_execution();
        }
    }

    fn session(&self, id: u64) -> Option<Rc<V8InspectorSession>> {
        self.sessions.borrow().get(&id).cloned()
    }

    /// Runs nothing but commands for as long as `is_held`, or until the agent is terminated.
    fn block_while(&self, mut is_held: impl FnMut() -> bool) {
        while is_held() && !self.target.remote.is_terminating() {
            if let Some(command) = self.target.take_within(TERMINATION_POLL) {
                self.run(command);
            }
        }
    }

    /// Before the script: promises settle meanwhile, since only a debugger can have made any.
    fn hold_start_while(&self, scope: &mut Scope, is_held: impl Fn() -> bool) {
        self.run_commands();
        self.block_while(|| {
            scope.perform_microtask_checkpoint();
            is_held()
        });
    }

    /// Gives each of these sessions the time to set its breakpoints.
    pub fn wait_for(&self, scope: &mut Scope, sessions: &[u64]) {
        let is_awaited = |id: &u64| self.session(*id).is_some() && !self.ready.borrow().contains(id);
        self.hold_start_while(scope, || sessions.iter().any(is_awaited));
    }

    /// Returns when a debugger has resumed the agent.
    pub fn pause(&self) {
        self.is_paused.set(true);
        self.block_while(|| self.is_paused.get());
    }

    pub fn resume(&self) {
        self.is_paused.set(false);
    }

    /// The session whose message is running no longer holds the agent at its start.
    pub fn note_ready(&self) {
        self.ready.borrow_mut().insert(self.speaker.get());
    }

    pub fn wait_for_any(&self, scope: &mut Scope) {
        self.hold_start_while(scope, || self.ready.borrow().is_empty());
    }

    pub fn break_at_start(&self) {
        let sessions: Vec<_> = self.sessions.borrow().values().cloned().collect();
        // heddle's own modules are on every session's ignore list, so the next statement is the program's first.
        for session in sessions {
            session.schedule_pause_on_next_statement(b"Break on start"[..].into(), StringView::empty());
        }
    }
}
