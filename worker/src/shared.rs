//! Shared workers: one for each key, which lives until it closes or its last owner ends.

use crate::directory;
use crate::limits::limits_at;
use crate::threads::{self, Job};
use heddle_runtime::bind::{Call, Callback, Result};
use heddle_runtime::messaging::take_port;
use heddle_runtime::{Agent, CollectionGuard, Exit, Launch, Remote};
use parking_lot::Mutex;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

struct Running {
    remote: Remote,
    /// By agent id.
    owners: HashMap<u32, Remote>,
}

/// By key, which is a JSON array. A worker that is ending and has been replaced is under its id.
static RUNNING: Mutex<BTreeMap<String, Running>> = Mutex::new(BTreeMap::new());

/// The shared workers that this agent owns, by agent id, with whom to tell when one ends. Collecting an owner could end
/// the worker and lose its state.
#[derive(Default)]
struct Owned(RefCell<HashMap<u32, (Callback, CollectionGuard)>>);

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

/// Returns the worker's id. Only the callback of the agent's first connection to it is kept.
pub fn connect(call: &mut Call) -> Result<()> {
    let agent = Agent::current();
    let (key, connection, starter): (String, _, _) = (call.arg(0)?, take_port(call.arg(1)?)?, take_port(call.arg(2)?)?);
    let (limits, on_end) = (limits_at(call, 3)?, call.arg(4)?);
    let mut running = RUNNING.lock();
    if running.get(&key).is_none_or(|worker| worker.remote.is_ending()) {
        let remote = directory::enrol_shared();
        let id = remote.id();
        let launch =
            Launch { remote: remote.clone(), environment: agent.environment.copy(), port: Some(starter), record: None };
        threads::start(Job { launch, limits, on_exit: Box::new(move |exit| tell_owners(id, exit)) })?;
        if let Some(ending) = running.insert(key.clone(), Running { remote, owners: HashMap::new() }) {
            // Its key is needed now, but its owners are still to hear how it ended.
            running.insert(ending.remote.id().to_string(), ending);
        }
    }
    let Some(worker) = running.get_mut(&key) else { return Ok(()) };
    worker.owners.insert(agent.id, agent.remote());
    let id = worker.remote.id();
    agent.state::<Owned>().0.borrow_mut().entry(id).or_insert_with(|| (on_end, agent.remote().prevent_collection()));
    directory::hand_port(&worker.remote, connection, "web/shared-worker/scope".into());
    drop(running);
    call.reply(id)
}

/// Frees the worker's key, and lets its owners forget it.
fn tell_owners(id: u32, exit: Exit) {
    let ended: Vec<_> = RUNNING.lock().extract_if(.., |_, worker| worker.remote.id() == id).collect();
    for owner in ended.iter().flat_map(|(_, worker)| worker.owners.values()) {
        owner.post(move |scope| {
            let owned = Agent::current().state::<Owned>().0.borrow_mut().remove(&id);
            if let Some((on_end, _)) = owned {
                on_end.run(scope, (exit == Exit::OutOfMemory, id));
            }
        });
    }
}

/// Ends a shared worker whose script did not load.
pub fn withdraw(_: &mut Call) -> Result<()> {
    let agent = Agent::current();
    tell_owners(agent.id, Exit::Code(1));
    // No further connection can find this worker. Those on their way are ahead of this letter, and are refused on arrival.
    agent.remote().post(|_| Agent::current().exit(1));
    Ok(())
}
