//! What others can see of an agent: its statistics, its trace, and the way in for a debugger.

pub(crate) mod observer;
pub mod trace;
pub(crate) mod vitals;
