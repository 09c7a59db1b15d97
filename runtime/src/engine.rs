//! What is set up once for the whole process.

use crate::bind::Binding;
use crate::v8_tasks::Platform;
use heddle_snapshot::Image;
use once_cell::sync::OnceCell;
use std::time::Instant;

pub struct Setup {
    pub image: Image,
    pub bindings: &'static [&'static [Binding]],
    /// Beyond heddle's own. Most make V8 reject the built-in modules' code caches, which slows their loading.
    pub v8_flags: Vec<String>,
    /// Called for each new isolate, before it has a context.
    pub prepare_isolate: fn(&mut v8::Isolate),
}

pub(crate) struct Engine {
    pub setup: Setup,
    pub started: Instant,
}

static ENGINE: OnceCell<Engine> = OnceCell::new();

/// V8's background threads compile and collect garbage for all agents.
const MOST_BACKGROUND_THREADS: usize = 4;

/// Starts V8. Later calls do nothing. Every thread that runs an agent must be, or descend from, the caller.
pub fn start_engine(setup: Setup) {
    ENGINE.get_or_init(|| {
        let started = Instant::now();
        crate::malloc::keep_freed_memory();
        let threads = crate::available_cores().min(MOST_BACKGROUND_THREADS) as u32;
        v8::V8::set_flags_from_string(heddle_snapshot::V8_FLAGS);
        setup.v8_flags.iter().for_each(|flag| v8::V8::set_flags_from_string(flag));
        v8::V8::initialize_platform(v8::new_custom_platform(threads, false, false, Platform).make_shared());
        v8::V8::initialize();
        v8::V8::enable_web_assembly_trap_handler(true);
        Engine { setup, started }
    });
}

pub(crate) fn engine() -> &'static Engine {
    ENGINE.get().expect("start_engine comes first")
}

/// How long ago the engine started.
pub fn uptime() -> std::time::Duration {
    engine().started.elapsed()
}

static EXIT_HOOK: OnceCell<fn()> = OnceCell::new();

/// Has [`exit_process`] call `hook` first. There is room for one.
pub fn on_exit(hook: fn()) {
    EXIT_HOOK.get_or_init(|| hook);
}

/// Ends the process at once. Exit handlers would tear V8 down under the threads that still run.
pub fn exit_process(code: i32) -> ! {
    EXIT_HOOK.get().inspect(|hook| hook());
    #[allow(unsafe_code, reason = "std has no _exit")]
    // SAFETY: `_exit` has no preconditions. Scripts' output is unbuffered, so none is lost.
    unsafe {
        nix::libc::_exit(code)
    }
}
