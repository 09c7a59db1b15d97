//! The way in for a debugger or profiler, which lives in a crate above this one.

use crate::Identity;
use crate::bind::Scope;
use once_cell::sync::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Its functions are called on each agent's own thread. No isolate serves a second agent while there is one.
pub struct Observer {
    /// Called before the agent's script is loaded. It may block.
    pub begin: fn(&mut Scope, &Identity),
    /// Called when its script and that one's imports are loaded, and about to run.
    pub before_script: fn(),
    /// Called with true before a built-in module is evaluated, and with false after it. These nest.
    pub note_loading: fn(bool),
    /// Called after the agent's last task, and maybe without `begin`. An abandoned agent has no scope, and its
    /// isolate is left as it is.
    pub end: fn(Option<&mut Scope>),
    pub wants_source_maps: bool,
}

static OBSERVER: OnceCell<Observer> = OnceCell::new();

/// Call before the first agent starts. Later calls do nothing.
pub fn observe(observer: Observer) {
    OBSERVER.get_or_init(|| observer);
}

static HAS_SESSION: AtomicBool = AtomicBool::new(false);

/// Call when a script connects to its own inspector.
pub fn note_inspector_session() {
    HAS_SESSION.store(true, Relaxed);
}

/// Whether V8 may be compiling for a debugger or for coverage, in any agent.
pub fn is_inspected() -> bool {
    HAS_SESSION.load(Relaxed) || observer().is_some()
}

#[inline]
pub fn observer() -> Option<&'static Observer> {
    OBSERVER.get()
}
