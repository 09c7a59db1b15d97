//! An agent's lock requests. `js/web/locks.js` is the other half.

use heddle_ipc::locks::{self, News, Request, Urgency};
use heddle_runtime::Agent;
use heddle_runtime::bind::{Binding, Call, List, Result, Utf16};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

pub const BINDING: Binding = Binding {
    name: "locks",
    install: |exports| {
        exports.function("request", request);
        exports.function("release", |call| {
            call.state::<Requests>().open.borrow_mut().remove(&call.arg(0)?);
            Ok(())
        });
        exports.function("query", |call| {
            let row = |lock: locks::Status| (Utf16(lock.name.to_vec()), lock.shared, lock.client, lock.held);
            call.reply(List(locks::query().into_iter().map(row).collect()))
        });
    },
};

/// Dropped with the agent, which releases them all.
#[derive(Default)]
struct Requests {
    open: RefCell<HashMap<u64, Request>>,
    made: Cell<u64>,
}

fn request(call: &mut Call) -> Result<()> {
    let (Utf16(name), shared) = (call.arg(0)?, call.arg(1)?);
    let urgency = [Urgency::Wait, Urgency::IfAvailable, Urgency::Steal][call.arg::<usize>(2)?];
    let (agent, requests) = (Agent::current(), call.state::<Requests>());
    let (id, remote) = (requests.made.replace(requests.made.get() + 1), agent.remote());
    let notify = move |news| remote.post_call("web/locks", "hear", (id, matches!(news, News::Stolen)));
    let claim = Request::new(name.into(), shared, urgency, agent.id, Box::new(notify)).map(|(request, granted)| {
        requests.open.borrow_mut().insert(id, request);
        (id, granted)
    });
    call.reply(claim)
}
