//! All that knows V8's private layout or symbols, behind safe types.
#![allow(unsafe_code, reason = "reads and writes V8's memory, and calls its private functions")]

#[macro_use]
pub mod symbols;

pub mod heap;
pub mod isolate;
pub mod latin1;
pub mod overrides;
pub mod private_name;
pub mod stack;
