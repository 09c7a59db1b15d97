//! The native half of `stats()`.

use crate::directory;
use heddle_runtime::bind::{Binding, Call, List, Record, Result};
use heddle_runtime::{Agent, io_pool};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// How many workers have begun in an isolate that an earlier one left.
pub static REUSED_ISOLATES: AtomicUsize = AtomicUsize::new(0);

pub const BINDING: Binding = Binding {
    name: "stats",
    install: |exports| {
        exports.function("agents", agents);
        exports.function("ioBacklog", |call| call.reply(io_pool::backlog()));
        exports.function("serializedMessages", |call| call.reply(heddle_ipc::clone::serialized_messages()));
        exports.function("reusedIsolates", |call| call.reply(REUSED_ISOLATES.load(Relaxed)));
    },
};

fn agents(call: &mut Call) -> Result<()> {
    Agent::current().publish_heap(call.scope);
    let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
    let row = |agent: heddle_runtime::Remote| {
        let stats = agent.stats();
        let times = [("uptime", stats.uptime), ("cpu", stats.cpu), ("idle", stats.idle), ("lag", stats.lag)];
        let counts = ["used", "total", "limit", "external"].into_iter().zip(stats.heap);
        let counts = counts.chain([("messages", stats.messages), ("requests", stats.requests)]);
        let numbers = times
            .map(|(key, time)| (key, milliseconds(time)))
            .into_iter()
            .chain(counts.map(|(key, count)| (key, count as f64)));
        (agent.id(), stats.identity.kind, stats.identity.name, stats.identity.url, Record(numbers.collect()))
    };
    call.reply(List(directory::all().into_iter().map(row).collect()))
}
