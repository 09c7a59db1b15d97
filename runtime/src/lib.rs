//! One agent: a thread, a V8 isolate and an event loop.
//!
//! [`start_engine`] sets the process up. A [`Machine`] is one thread's isolate, and runs one [`Agent`] after another.

mod abandon;
mod agent;
mod alarms;
mod atomics_wait;
pub mod bind;
mod builtins;
mod cells;
mod engine;
mod environment;
mod event_loop;
mod exit;
mod heap_limit;
pub mod io_pool;
mod limits;
mod machine;
mod malloc;
mod memory_guard;
pub mod messaging;
mod natives;
mod observer;
mod reactor;
mod realm;
mod remote;
mod stack;
mod tidy;
pub mod trace;
mod unblock;
mod v8_tasks;
mod vitals;

pub use abandon::{abandon, on_abandon};
pub use agent::{Agent, Hold};
pub use alarms::Alarm;
pub use builtins::{builtin_ids, call_builtin, require};
pub use engine::{Setup, is_embedded, start_engine, uptime};
pub use environment::Environment;
pub use exit::{exit_process, on_any_exit, on_exit, warn};
pub use heddle_ipc::cores::available as available_cores;
pub use limits::{Limits, available_memory, most_mappings};
pub use machine::{Launch, Machine};
pub use malloc::{allocate_block, allocate_zeroed_block, free_block, prefer_huge_pages, return_freed_memory};
pub use observer::{Observer, observe, observer};
pub use reactor::Watch;
pub use remote::{Exit, Remote};
pub use vitals::{Identity, Stats};

pub const BINDINGS: &[bind::Binding] = &[natives::BINDING, messaging::BINDING];
