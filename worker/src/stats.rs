//! The native half of `stats()`.

use crate::directory;
use heddle_runtime::bind::{Binding, Call, List, Record, Result, ToJs};
use heddle_runtime::{Agent, io_pool};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How many workers have begun in an isolate that an earlier one left.
pub static REUSED_ISOLATES: AtomicUsize = AtomicUsize::new(0);

pub const BINDING: Binding = Binding {
    name: "stats",
    install: |exports| {
        exports.function("listAgents", list_agents);
        exports.function("ioBacklog", |call| call.reply(io_pool::backlog()));
        exports.function("serializedMessages", |call| call.reply(heddle_ipc::clone::serialized_messages()));
        exports.function("reusedIsolates", |call| call.reply(REUSED_ISOLATES.load(Relaxed)));
    },
};

fn list_agents(call: &mut Call) -> Result<()> {
    Agent::current().publish_heap(call.scope);
    let mut rows = Vec::new();
    for agent in directory::all() {
        let stats = agent.stats();
        let texts = [("kind", stats.identity.kind), ("name", stats.identity.name), ("url", stats.identity.url)];
        let times = [("uptime", stats.uptime), ("cpu", stats.cpu), ("idle", stats.idle), ("lag", stats.lag)];
        let heap = ["used", "total", "limit", "external"].into_iter().zip(stats.heap);
        let mut row = vec![("id", agent.id().to_js(call.scope)?)];
        row.push(("heap", Record(heap.collect()).to_js(call.scope)?));
        for (key, text) in texts {
            row.push((key, text.to_js(call.scope)?));
        }
        for (key, time) in times {
            row.push((key, (time.as_secs_f64() * 1e3).to_js(call.scope)?));
        }
        for (key, count) in [("messages", stats.messages), ("requests", stats.requests)] {
            row.push((key, count.to_js(call.scope)?));
        }
        rows.push(Record(row));
    }
    call.reply(List(rows))
}
