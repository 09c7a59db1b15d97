//! All that knows V8's private layout or symbols, behind safe types.
#![allow(unsafe_code, reason = "reads and writes V8's memory, and calls its private functions")]

mod allocator;
#[macro_use]
pub mod symbols;

#[cfg(test)]
#[path = "../check/mod.rs"]
mod check;
pub mod fiber;
pub mod heap;
pub mod isolate;
pub mod latin1;
#[allow(dead_code, reason = "some entries serve only the overrides, and the table only the checks")]
mod layout;
pub mod lazy_functions;
pub mod overrides;
pub mod private_name;
pub mod stack;
pub mod unbound;
pub mod wasm;
