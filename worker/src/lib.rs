//! Many agents: starting workers of every kind, tying their lives together, and reusing their threads.
//!
//! [`Script`] runs them inside another Rust program.

mod children;
mod directory;
mod embed;
mod launcher;
mod limits;
mod locks;
mod shared;
mod stats;
#[cfg(test)]
mod tests;
mod threads;

pub use embed::{Options, Outcome, Script};
pub use heddle_runtime::{Exit, Limits, exit_process};

// The example is also run as a test.
#[cfg(test)]
extern crate self as heddle_worker;

use heddle_runtime::bind::Binding;
use heddle_runtime::{AgentRunner, Environment, Launch, Setup};

const BINDINGS: &[&[Binding]] = &[
    &[children::BINDING, embed::BINDING, launcher::BINDING, locks::BINDING, stats::BINDING],
    heddle_runtime::BINDINGS,
    heddle_modules::BINDINGS,
    heddle_system::BINDINGS,
    heddle_text::BINDINGS,
    heddle_url::BINDINGS,
    heddle_storage::BINDINGS,
    heddle_compression::BINDINGS,
    heddle_crypto::BINDINGS,
    heddle_net::BINDINGS,
    heddle_parallel::BINDINGS,
    heddle_addons::BINDINGS,
    heddle_inspector::BINDINGS,
];

fn start_engine(v8_flags: Vec<String>, own_bindings: &'static [Binding], is_embedded: bool) {
    static START: std::sync::Once = std::sync::Once::new();
    START.call_once(|| {
        heddle_runtime::start_engine(Setup {
            image: heddle_image::image(),
            bindings: [BINDINGS, &[own_bindings]].concat().leak(),
            v8_flags,
            prepare_isolate: heddle_modules::prepare_isolate,
            is_embedded,
        });
    });
}

/// Runs the main program on this thread. `record` is the JSON of a start record: see `js/core/start.js`.
/// The process ends with the program, so this returns only if the program could not go on.
pub fn run_main(record: String, v8_flags: Vec<String>, own_bindings: &'static [Binding]) -> Exit {
    start_engine(v8_flags, own_bindings, false);
    let remote = directory::enrol(None);
    // Nothing is gained by tidying up just before the process ends.
    let runner = Box::leak(Box::new(AgentRunner::new(&Limits::for_main())));
    runner.run(Launch { remote, environment: Environment::default(), port: None, record: Some(record) })
}
