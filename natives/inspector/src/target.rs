//! An agent as debuggers see it, from any thread.

use crate::inspected::{self, Inspected};
use heddle_runtime::bind::Scope;
use heddle_runtime::{Agent, Identity, Remote};
use parking_lot::{Condvar, Mutex};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

static TARGETS: Mutex<BTreeMap<u32, Arc<Target>>> = Mutex::new(BTreeMap::new());

/// Takes what V8 says in one session.
pub type Listener = Box<dyn Fn(String) + Send>;

pub enum Command {
    Connect(u64, Listener),
    /// `is_urgent` lets it interrupt an earlier message that is still running.
    Message {
        session: u64,
        text: String,
        is_urgent: bool,
    },
    Disconnect(u64),
    /// Whoever sent it waits until the sender is dropped.
    SaveProfile(#[expect(dead_code, reason = "its drop is the answer")] flume::Sender<()>),
}

impl Command {
    pub fn is_urgent(&self) -> bool {
        matches!(self, Self::Message { is_urgent: true, .. } | Self::SaveProfile(_))
    }
}

pub struct Target {
    pub id: u32,
    /// Random, so that only those who can read the list of targets can connect.
    pub key: String,
    pub title: String,
    pub identity: Identity,
    pub remote: Remote,
    isolate: v8::IsolateHandle,
    /// `None` once the agent has ended.
    commands: Mutex<Option<VecDeque<Command>>>,
    has_command: Condvar,
}

pub fn all() -> Vec<Arc<Target>> {
    TARGETS.lock().values().cloned().collect()
}

/// V8's inspector swallows a termination that strikes in one of its own calls, so each is repeated until it has worked.
pub fn repeat_terminations() -> std::io::Result<()> {
    const INTERVAL: Duration = Duration::from_millis(50);
    let repeat = || {
        loop {
            std::thread::sleep(INTERVAL);
            all().iter().filter(|target| target.remote.is_terminating()).for_each(|target| target.remote.terminate());
        }
    };
    std::thread::Builder::new().name("heddle-inspect".into()).spawn(repeat).map(drop)
}

fn random_key() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the kernel gives random bytes");
    let digits = format!("{:032x}", u128::from_ne_bytes(bytes));
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|range| &digits[range]).join("-")
}

impl Target {
    /// Lists the current agent.
    pub fn open(scope: &Scope, identity: &Identity) -> Arc<Self> {
        let remote = Agent::current().remote();
        let target = Arc::new(Self {
            id: remote.id(),
            key: random_key(),
            title: identity.title(remote.id()),
            identity: identity.clone(),
            remote,
            isolate: scope.thread_safe_handle(),
            commands: Mutex::new(Some(VecDeque::new())),
            has_command: Condvar::new(),
        });
        TARGETS.lock().insert(target.id, target.clone());
        target
    }

    pub fn close(&self) {
        TARGETS.lock().remove(&self.id);
        let unanswered = self.commands.lock().take();
        drop(unanswered);
    }

    pub fn is_open(&self) -> bool {
        self.commands.lock().is_some()
    }

    pub fn is_main(&self) -> bool {
        self.id == 0
    }

    /// The agent may be paused, in a script, or in its loop. Whichever notices first runs the command.
    pub fn send(&self, command: Command) {
        if let Some(commands) = &mut *self.commands.lock() {
            commands.push_back(command);
        }
        self.has_command.notify_one();
        self.isolate.request_interrupt(inspected::on_interrupt, std::ptr::null_mut());
        self.remote.post(|scope| {
            Agent::current().run_task(scope, |_| {
                if let Some(inspected) = Inspected::current() {
                    // A module that was stopped half-way has not said that it ended.
                    inspected.loading.set(0);
                    inspected.run_commands();
                }
                Ok(())
            });
        });
    }

    /// The oldest command that is wanted.
    pub fn take(&self, is_wanted: impl Fn(&Command) -> bool) -> Option<Command> {
        let mut commands = self.commands.lock();
        let commands = commands.as_mut()?;
        commands.remove(commands.iter().position(is_wanted)?)
    }

    pub fn take_within(&self, time: Duration) -> Option<Command> {
        let mut commands = self.commands.lock();
        if commands.as_ref()?.is_empty() {
            self.has_command.wait_for(&mut commands, time);
        }
        commands.as_mut()?.pop_front()
    }
}

/// One debugger's conversation with one target, until dropped.
pub struct Session {
    pub id: u64,
    pub target: Arc<Target>,
}

impl Session {
    /// `listener` is given the session's id.
    pub fn open(target: Arc<Target>, listener: impl FnOnce(u64) -> Listener) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Relaxed);
        target.send(Command::Connect(id, listener(id)));
        Self { id, target }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.target.send(Command::Disconnect(self.id));
    }
}
