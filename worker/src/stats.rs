//! The native half of `stats()`.

use crate::directory;
use heddle_runtime::bind::{Binding, Call, List, Record, Result};
use heddle_runtime::{Agent, io_pool};
use std::time::Duration;

pub const BINDING: Binding = Binding {
    name: "stats",
    install: |exports| {
        exports.function("agents", agents);
        exports.function("ioBacklog", |call| call.reply(io_pool::backlog()));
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
