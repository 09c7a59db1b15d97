//! The native functions behind `Pool` and `share`.

mod pool;
mod share;

pub use pool::Launcher;

use heddle_runtime::bind::Binding;

pub const BINDINGS: &[Binding] = &[pool::BINDING, share::BINDING];
