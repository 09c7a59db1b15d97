//! What is set up once for the whole process.

use crate::bind::Binding;
use crate::event_loop::v8_tasks::Platform;
use heddle_engine::overrides::FatalError;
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
    /// The process is a host program's. There is then no main agent, and its allocator and signals are left alone.
    pub is_embedded: bool,
}

pub(crate) struct Engine {
    pub setup: Setup,
    pub started: Instant,
}

static ENGINE: OnceCell<Engine> = OnceCell::new();

/// V8's background threads compile and collect garbage for all agents, which can be half of a program's work.
/// V8 starts them all at once, and takes no more than 16.
fn background_threads(cores: usize) -> u32 {
    (cores / 2).clamp(4, 16).min(cores) as u32
}

/// Starts V8. Later calls do nothing. Unless it is embedded, every thread that runs an agent must be, or descend
/// from, the caller: V8 guards its code with protection keys, which other threads lack.
pub fn start_engine(setup: Setup) {
    ENGINE.get_or_init(|| {
        let started = Instant::now();
        if !setup.is_embedded {
            crate::memory::malloc::keep_freed_memory();
            crate::exit::unbuffer_c_output();
            // A mask outlasts `exec`, and would keep signals from scripts and from the threads that start from here.
            _ = nix::sys::signal::SigSet::empty().thread_set_mask();
        }
        heddle_engine::overrides::set_fatal_handler(|error| match error {
            FatalError::OutOfMemory(cause) => crate::abandon(cause),
            FatalError::Other(message) => crate::memory::abandon::abandon_after_error(message),
        });
        let threads = background_threads(crate::available_cores());
        v8::V8::set_flags_from_string(&heddle_snapshot::V8_FLAGS.join(" "));
        // V8 would open /dev/urandom and read 4 KiB of it for each seed, three times for each isolate.
        v8::V8::set_entropy_source(|seed: &mut [u8]| getrandom::fill(seed).is_ok());
        setup.v8_flags.iter().for_each(|flag| v8::V8::set_flags_from_string(flag));
        // No protection keys for compiled code: they slow each new context, and kill a host's older threads.
        v8::V8::initialize_platform(v8::new_custom_platform(threads, false, true, Platform).make_shared());
        v8::V8::initialize();
        if !setup.is_embedded {
            v8::V8::enable_web_assembly_trap_handler(true);
        }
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

/// Whether the process is a host program's, which no script may end.
pub fn is_embedded() -> bool {
    engine().setup.is_embedded
}
