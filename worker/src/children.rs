//! The agents that one agent has started. `js/agents/spawn.js` is the other half.

use crate::limits::{self, limits_at};
use crate::threads::{self, Job};
use crate::{directory, shared};
use heddle_runtime::bind::{Binding, Call, Callback, List, Result, Scope, Value};
use heddle_runtime::messaging::take_port;
use heddle_runtime::{Agent, CollectionGuard, Environment, Exit, Launch, Remote};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

/// About what an idle worker takes. V8 is told, so that it looks for unreachable ones.
const WORKER_BYTES: i64 = 1 << 20;

pub const BINDING: Binding = Binding {
    name: "agents",
    install: |exports| {
        exports.function("spawn", spawn);
        exports.function("terminate", |call| {
            call.state::<Children>().0.borrow().get(&call.arg(0)?).inspect(|child| child.remote.terminate());
            Ok(())
        });
        exports.function("isDormant", |call| {
            let id = call.arg(0)?;
            let is_dormant =
                call.state::<Children>().0.borrow().get(&id).is_some_and(|child| child.remote.is_dormant());
            call.reply(is_dormant && !heddle_ipc::locks::has_claim(id))
        });
        exports.function("preventCollection", |call| {
            let guard = call.arg::<bool>(0)?.then(|| Agent::current().remote().prevent_collection());
            call.state::<ScriptGuard>().0.set(guard);
            Ok(())
        });
        exports.function("effectiveLimits", limits::effective);
        exports.function("connect", directory::connect);
        exports.function("failProgram", directory::fail_program);
        exports.function("requestOutput", directory::request_output);
        exports.function("isOutputRequested", directory::is_output_requested);
        exports.function("connectShared", shared::connect);
        exports.function("withdrawShared", shared::withdraw);
    },
};

/// Set while the script can be reached without its `Worker` object.
#[derive(Default)]
struct ScriptGuard(Cell<Option<CollectionGuard>>);

struct Child {
    remote: Remote,
    ends_with_owner: bool,
    on_exit: Callback,
}

#[derive(Default)]
struct Children(RefCell<HashMap<u32, Child>>);

impl Drop for Children {
    fn drop(&mut self) {
        self.0.get_mut().values().filter(|child| child.ends_with_owner).for_each(|child| child.remote.terminate());
    }
}

fn environment_at(call: &mut Call, index: i32, own: &Environment) -> Result<Environment> {
    let wanted: Value = call.arg(index)?;
    if wanted.is_boolean() {
        return Ok(if wanted.is_true() { own.clone() } else { own.copy() });
    }
    let List(texts) = call.arg::<List<String>>(index)?;
    Ok(Environment::of(texts.as_chunks().0.iter().map(|[name, value]| (name.clone(), value.clone())).collect()))
}

fn spawn(call: &mut Call) -> Result<()> {
    let agent = Agent::current();
    let port = take_port(call.arg(0)?)?;
    let (ends_when_idle, outlives_owner): (bool, bool) =
        (call.field(1, "endsWhenIdle")?, call.field(1, "outlivesCreator")?);
    let (limits, on_exit) = (limits_at(call, 2)?, call.arg(4)?);
    let environment = environment_at(call, 3, &agent.environment)?;
    let owner = agent.remote();
    // Who stays alive while it is busy.
    let companion = if outlives_owner { directory::main_agent() } else { (!ends_when_idle).then(|| owner.clone()) };
    let remote = directory::enrol(companion.as_ref());
    let id = remote.id();
    let launch = Launch { remote: remote.clone(), environment, port: Some(port), record: None };
    threads::start(Job {
        launch,
        limits,
        on_exit: Box::new(move |exit| owner.post(move |scope| report_exit(scope, id, exit))),
    })?;
    agent.state::<Children>().0.borrow_mut().insert(id, Child { remote, ends_with_owner: !outlives_owner, on_exit });
    call.scope.adjust_amount_of_external_allocated_memory(WORKER_BYTES);
    call.reply(id)
}

fn report_exit(scope: &mut Scope, id: u32, exit: Exit) {
    let Some(child) = Agent::current().state::<Children>().0.borrow_mut().remove(&id) else { return };
    scope.adjust_amount_of_external_allocated_memory(-WORKER_BYTES);
    let arguments = match exit {
        Exit::Code(code) => (code, "exit"),
        Exit::Terminated => (1, "terminated"),
        Exit::OutOfMemory => (1, "out of memory"),
    };
    child.on_exit.run(scope, arguments);
}
