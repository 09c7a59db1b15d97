//! One agent: a thread, a V8 isolate and an event loop.
//!
//! [`start_engine`] sets the process up. An [`AgentRunner`] is one thread's isolate, and runs one [`Agent`] after another.

mod agent;
pub mod bind;
mod descriptor_limit;
mod engine;
mod event_loop;
mod exit;
pub mod io_pool;
mod memory;
pub mod messaging;
mod observe;

pub use agent::builtins::{builtin_ids, call_builtin, require, run_builtin};
pub use agent::environment::Environment;
pub use agent::remote::{CollectionGuard, Exit, Remote};
pub use agent::runner::{AgentRunner, Launch};
pub use agent::thread_state::agent_cpu_time;
pub use agent::time_zone::announce_time_zone;
pub use agent::{Agent, Hold};
pub use descriptor_limit::{descriptor_limit_at_start, raise_descriptor_limit};
pub use engine::{Setup, is_embedded, start_engine, uptime};
pub use event_loop::alarms::Alarm;
pub use event_loop::reactor::Watch;
pub use exit::{exit_process, on_any_exit, on_exit, on_orderly_exit, warn};
pub use heddle_ipc::cores::available as available_cores;
pub use memory::abandon::{abandon, abandonable, drop_even_if_abandoned};
pub use memory::external::ExternalMemory;
pub use memory::guard::admit_shared_buffer;
pub use memory::limits::{Limits, Sizes, available_memory, choose_sizes, most_mappings};
pub use memory::malloc::{allocate_block, allocate_zeroed_block, free_block, prefer_huge_pages, return_freed_memory};
pub use observe::observer::{Observer, is_inspected, note_inspector_session, observe, observer};
pub use observe::trace;
pub use observe::vitals::{Identity, Stats};

pub const BINDINGS: &[bind::Binding] = &[agent::natives::BINDING, agent::fibers::BINDING, messaging::BINDING];
