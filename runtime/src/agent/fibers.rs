//! The binding for fibers. `js/bindings/fibers.d.ts` describes it.

use crate::bind::{Binding, Call, Error, Result, Scope};
use crate::{Agent, drop_even_if_abandoned};
use heddle_engine::fiber::{self, FiberId, Fibers, Refusal};
use std::cell::OnceCell;
use std::rc::Rc;

pub const BINDING: Binding = Binding {
    name: "fibers",
    install: |exports| {
        exports.function("start", |call| {
            let task = call.arg(0)?;
            run(call, |fibers, scope| fibers.start(scope, task))
        });
        exports.function("resume", |call| {
            let fiber = call.arg(0)?;
            run(call, |fibers, scope| fibers.resume(scope, fiber))
        });
        exports.function("cancel", |call| {
            let fiber = call.arg(0)?;
            run(call, |fibers, scope| fibers.cancel(scope, fiber).map(|()| None))
        });
        exports.function("suspend", |call| fiber::suspend(fibers_of(call)?, call.scope).map_err(explain));
    },
};

#[derive(Default)]
struct Own(OnceCell<Option<Rc<Fibers>>>);

fn fibers_of(call: &mut Call) -> Result<Rc<Fibers>> {
    fn cancel_all() {
        let fibers = Agent::current().state::<Own>().0.get().cloned().flatten();
        drop_even_if_abandoned(fibers, |fibers| _ = fibers.as_ref().inspect(|fibers| fibers.cancel_all()));
    }
    let own = call.state::<Own>();
    let fibers = own.0.get_or_init(|| {
        Agent::current().at_end(cancel_all);
        Fibers::new(call.scope).map(Rc::new)
    });
    fibers.clone().ok_or_else(|| explain(Refusal::NoMemory))
}

fn run(
    call: &mut Call,
    step: impl FnOnce(&Rc<Fibers>, &mut Scope) -> std::result::Result<Option<FiberId>, Refusal>,
) -> Result<()> {
    let outcome = drop_even_if_abandoned(fibers_of(call)?, |fibers| step(fibers, call.scope));
    // A termination that strikes a fiber unwinds only that.
    if Agent::current().remote.is_terminating() {
        call.scope.terminate_execution();
    }
    call.reply(outcome.map_err(explain)?)
}

fn explain(refusal: Refusal) -> Error {
    Error::new(match refusal {
        Refusal::NoMemory => "There is no memory or address space for another user's stack",
        Refusal::OnFiber => "A fiber cannot run another",
        Refusal::NotOnFiber => "Only a fiber can be suspended",
        Refusal::NotSuspended => "The fiber is not suspended",
        Refusal::UnderNative => "A user cannot wait in code that a native function such as structuredClone has called",
    })
}
