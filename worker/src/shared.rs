//! Shared workers: one for each key, which lives until it closes or its last owner ends.

use crate::children::limits_at;
use crate::directory;
use crate::threads::{self, Job};
use heddle_runtime::bind::{Call, Callback, Result};
use heddle_runtime::messaging::take_port;
use heddle_runtime::{Agent, Exit, Launch, Remote};
use parking_lot::Mutex;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

struct Running {
    remote: Remote,
    /// By agent id.
    owners: HashMap<u32, Remote>,
}

static RUNNING: Mutex<BTreeMap<String, Running>> = Mutex::new(BTreeMap::new());

/// The shared workers that this agent owns, by agent id, with whom to tell if one runs out of memory.
#[derive(Default)]
struct Owned(RefCell<HashMap<u32, Vec<Callback>>>);

impl Drop for Owned {
    fn drop(&mut self) {
        let owner = Agent::current().id;
        RUNNING.lock().retain(|_, worker| {
            worker.owners.remove(&owner);
            if worker.owners.is_empty() {
                worker.remote.terminate();
            }
            !worker.owners.is_empty()
        });
    }
}

pub fn connect(call: &mut Call) -> Result<()> {
    let agent = Agent::current();
    let (key, connection, starter): (String, _, _) = (call.arg(0)?, take_port(call.arg(1)?)?, take_port(call.arg(2)?)?);
    let (limits, on_out_of_memory) = (limits_at(call, 3)?, call.arg(4)?);
    let mut running = RUNNING.lock();
    if running.get(&key).is_none_or(|worker| worker.remote.is_ending()) {
        let remote = directory::enrol(directory::main_agent().as_ref());
        let id = remote.id();
        let launch =
            Launch { remote: remote.clone(), environment: agent.environment.copy(), port: Some(starter), record: None };
        threads::start(Job { launch, limits, on_exit: Box::new(move |exit| tell_owners(id, exit)) })?;
        running.insert(key.clone(), Running { remote, owners: HashMap::new() });
    }
    let Some(worker) = running.get_mut(&key) else { return Ok(()) };
    worker.owners.insert(agent.id, agent.remote());
    agent.state::<Owned>().0.borrow_mut().entry(worker.remote.id()).or_default().push(on_out_of_memory);
    directory::hand_port(&worker.remote, connection, "web/shared-worker/scope".into());
    Ok(())
}

/// Frees the worker's key, and lets its owners forget it.
fn tell_owners(id: u32, exit: Exit) {
    let ended: Vec<_> = RUNNING.lock().extract_if(.., |_, worker| worker.remote.id() == id).collect();
    for owner in ended.iter().flat_map(|(_, worker)| worker.owners.values()) {
        owner.post(move |scope| {
            let callbacks = Agent::current().state::<Owned>().0.borrow_mut().remove(&id).unwrap_or_default();
            callbacks.iter().filter(|_| exit == Exit::OutOfMemory).for_each(|callback| callback.run(scope, ()));
        });
    }
}

pub fn withdraw(_: &mut Call) -> Result<()> {
    let agent = Agent::current();
    tell_owners(agent.id, Exit::Code(1));
    // Every connection so far is ahead of this letter, and is answered in the next pending phase.
    agent.remote().post(|_| Agent::current().defer(|_| Agent::current().defer(|_| Agent::current().exit(1))));
    Ok(())
}
