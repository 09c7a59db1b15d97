//! Every live agent, by id.

use heddle_ipc::Port;
use heddle_runtime::bind::{Call, Result};
use heddle_runtime::messaging::{adopt_port, take_port};
use heddle_runtime::{Agent, Remote, call_builtin};
use parking_lot::Mutex;
use std::collections::BTreeMap;

static AGENTS: Mutex<BTreeMap<u32, Remote>> = Mutex::new(BTreeMap::new());

/// Makes and lists an agent's [`Remote`].
pub fn enrol(companion: Option<&Remote>) -> Remote {
    let remote = Remote::new(companion);
    AGENTS.lock().insert(remote.id(), remote.clone());
    remote
}

pub fn retire(remote: &Remote) {
    AGENTS.lock().remove(&remote.id());
    remote.retire();
}

pub fn all() -> Vec<Remote> {
    AGENTS.lock().values().cloned().collect()
}

pub fn main_agent() -> Option<Remote> {
    AGENTS.lock().get(&0).cloned()
}

/// Has `agent` call `connect(portId)` in a built-in module. If it ends first, the port closes.
pub fn hand_port(agent: &Remote, port: Port, module: String) {
    agent.post(move |scope| {
        Agent::current()
            .run_task(scope, |scope| call_builtin(scope, &module, "connect", (adopt_port(port),)).map(drop));
    });
}

/// `connect(agentId, portId, module)`
pub fn connect(call: &mut Call) -> Result<()> {
    let (id, port, module) = (call.arg(0)?, take_port(call.arg(1)?)?, call.arg(2)?);
    let agent = AGENTS.lock().get(&id).cloned();
    if let Some(agent) = agent {
        hand_port(&agent, port, module);
    }
    Ok(())
}
