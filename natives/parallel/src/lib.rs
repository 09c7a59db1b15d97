//! The native functions behind `Pool`, `share` and `SharedMap`.

mod pool;
mod share;
mod shared_map;

pub use pool::Launcher;

use heddle_runtime::bind::Binding;

pub const BINDINGS: &[Binding] = &[pool::BINDING, share::BINDING, shared_map::BINDING];
