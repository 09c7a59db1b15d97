//! Gives memory back once an agent has gone quiet.
//!
//! Any work at all leaves an agent with 2 MiB of young generation and the compilers' scratch space, which V8 would
//! keep. So a collection sets one alarm, and if the agent has been idle up to it, it shrinks. Then nothing wakes it.

use crate::bind::Scope;
use crate::{Agent, Alarm};
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

const QUIET_TIME: Duration = Duration::from_secs(2);
const MOST_BUSY_TIME: Duration = Duration::from_millis(10);
/// Collecting more than this would be a pause that a message could notice. V8 sees to large heaps by itself.
const LARGEST_HEAP: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Tidy {
    alarm: RefCell<Option<Alarm>>,
    is_due: Cell<bool>,
}

/// Call after each garbage collection, and when the agent gets memory that only a collection can free.
pub(crate) fn schedule(agent: &Agent) {
    if !agent.is_ending() && !agent.tidy.is_due.replace(true) {
        wait_for_quiet(agent);
    }
}

fn wait_for_quiet(agent: &Agent) {
    let (began, idle_before) = (Instant::now(), agent.remote.vitals().idle_time());
    let alarm = agent.at(began + QUIET_TIME, move |scope| {
        let agent = Agent::current();
        let busy = began.elapsed().saturating_sub(agent.remote.vitals().idle_time() - idle_before);
        if busy > MOST_BUSY_TIME { wait_for_quiet(&agent) } else { shrink(&agent, scope) }
    });
    agent.tidy.alarm.replace(Some(alarm));
}

fn shrink(agent: &Agent, scope: &mut Scope) {
    heddle_ipc::clone::forget_texts(scope);
    if scope.get_heap_statistics().used_heap_size() < LARGEST_HEAP {
        scope.low_memory_notification();
    }
    crate::memory::malloc::return_freed_memory();
    agent.tidy.is_due.set(false);
}
