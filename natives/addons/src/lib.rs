//! Node-API: the C functions that native addons call, and the loading of `.node` files.
//!
//! `cli/build.rs` exports the functions from the binary. `abi.rs` holds the types through which they trust an addon.

#[macro_use]
mod abi;

mod buffers;
mod cleanup;
mod context;
mod env;
mod errors;
mod functions;
mod host;
mod library;
mod loans;
mod objects;
mod primitives;
mod references;
mod scopes;
mod strings;
mod threadsafe;
mod work;
mod wraps;

use heddle_runtime::bind::Binding;

pub const BINDINGS: &[Binding] = &[Binding {
    name: "addons",
    install: |exports| {
        exports.function("load", library::load);
        exports.function("setCallbackRunner", context::set_callback_runner);
    },
}];
