//! Every live agent, by id.

use heddle_ipc::Port;
use heddle_runtime::bind::{Call, Result};
use heddle_runtime::messaging::{adopt_port, take_port};
use heddle_runtime::{Agent, Remote, run_builtin};
use parking_lot::Mutex;
use std::collections::BTreeMap;

struct Entry {
    remote: Remote,
    /// The id of the agent that it descends from: the main program or, in a host, one of its scripts.
    program: u32,
    /// Not so for a shared worker. That ends with its last owner, which may belong to another program.
    ends_with_program: bool,
    /// A bit for each descriptor of which its parent wants a copy: see `js/node/internal/threads/output.js`.
    requested_output: u32,
}

static AGENTS: Mutex<BTreeMap<u32, Entry>> = Mutex::new(BTreeMap::new());

/// Makes and lists an agent's [`Remote`].
pub fn enrol(companion: Option<&Remote>) -> Remote {
    enrol_in(program(), companion)
}

/// As [`enrol`], on a thread that need not run an agent. With no `program`, the new agent begins one.
pub fn enrol_in(program: Option<u32>, companion: Option<&Remote>) -> Remote {
    insert(program, companion, true)
}

/// As [`enrol`], for a shared worker.
pub fn enrol_shared() -> Remote {
    insert(program(), main_agent().as_ref(), false)
}

fn insert(program: Option<u32>, companion: Option<&Remote>, ends_with_program: bool) -> Remote {
    let remote = Remote::new(companion);
    let program = program.unwrap_or(remote.id());
    AGENTS
        .lock()
        .insert(remote.id(), Entry { remote: remote.clone(), program, ends_with_program, requested_output: 0 });
    remote
}

/// That of the current agent.
pub fn program() -> Option<u32> {
    current_program(&AGENTS.lock())
}

fn current_program(agents: &BTreeMap<u32, Entry>) -> Option<u32> {
    Some(agents.get(&Agent::try_current()?.id)?.program)
}

pub fn retire(remote: &Remote) {
    AGENTS.lock().remove(&remote.id());
    remote.retire();
}

pub fn all() -> Vec<Remote> {
    AGENTS.lock().values().map(|entry| entry.remote.clone()).collect()
}

/// That of the current agent's program.
pub fn main_agent() -> Option<Remote> {
    let agents = AGENTS.lock();
    Some(agents.get(&current_program(&agents)?)?.remote.clone())
}

/// Stops what outlives its owner and so would run until the process ends.
pub fn terminate_program(id: u32) {
    let members: Vec<_> = AGENTS
        .lock()
        .values()
        .filter(|entry| entry.program == id && entry.ends_with_program)
        .map(|entry| entry.remote.clone())
        .collect();
    members.iter().for_each(Remote::terminate);
}

/// Has `agent` call `connect(portId)` in a built-in module. If it ends first, the port closes.
pub fn hand_port(agent: &Remote, port: Port, module: String) {
    agent.post(move |scope| run_builtin(scope, &module, "connect", (adopt_port(port),)));
}

/// `connect(agentId, portId, module)`
pub fn connect(call: &mut Call) -> Result<()> {
    let (id, port, module) = (call.arg(0)?, take_port(call.arg(1)?)?, call.arg(2)?);
    let agent = AGENTS.lock().get(&id).map(|entry| entry.remote.clone());
    if let Some(agent) = agent {
        hand_port(&agent, port, module);
    }
    Ok(())
}

/// Has the current program exit with 1 when it ends, unless it sets another status of failure.
pub fn fail_program(_: &mut Call) -> Result<()> {
    if let Some(main) = main_agent() {
        main.post_call("base/uncaught", "markFailed", ());
    }
    Ok(())
}

/// `requestOutput(agentId, descriptor)`
pub fn request_output(call: &mut Call) -> Result<()> {
    let (id, descriptor): (u32, u32) = (call.arg(0)?, call.arg(1)?);
    AGENTS.lock().entry(id).and_modify(|entry| entry.requested_output |= 1 << descriptor);
    Ok(())
}

/// `isOutputRequested(descriptor)`
pub fn is_output_requested(call: &mut Call) -> Result<()> {
    let descriptor: u32 = call.arg(0)?;
    let requested = AGENTS.lock().get(&Agent::current().id).map_or(0, |entry| entry.requested_output);
    call.reply(requested & (1 << descriptor) != 0)
}
