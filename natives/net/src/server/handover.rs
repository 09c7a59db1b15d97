//! Connections for a server of node:net: they are accepted and spread here, and then given to its sockets' table.

use super::listener::{Acceptor, Assignment};
use crate::executor;
use crate::sockets::adopt_descriptor;
use heddle_runtime::Agent;
use heddle_runtime::bind::{Call, Callback, Result};
use slab::Slab;
use std::cell::RefCell;
use std::rc::Rc;

#[derive(Default)]
struct Handovers {
    acceptors: RefCell<Slab<Rc<Acceptor>>>,
    /// By ticket: the connections that count against this agent.
    assignments: RefCell<Slab<Assignment>>,
}

/// `join(listener, maxConnections, onConnection)` returns a number for `leave`.
pub fn join(call: &mut Call) -> Result<()> {
    let on_connection = Rc::new(call.arg::<Callback>(2)?);
    executor::ensure_executor();
    let acceptor = Acceptor::join(call.arg(0)?, call.arg(1)?, move |stream, assignment| {
        let ticket = Agent::current().state::<Handovers>().assignments.borrow_mut().insert(assignment) as u32;
        let on_connection = on_connection.clone();
        executor::emit(move |scope| on_connection.run(scope, (adopt_descriptor(stream), ticket)));
    })?;
    let key = call.state::<Handovers>().acceptors.borrow_mut().insert(acceptor) as u32;
    call.reply(key)
}

/// `leave(number, callback)` stops accepting at once, and calls back after the last `onConnection`.
pub fn leave(call: &mut Call) -> Result<()> {
    let (key, callback): (usize, Callback) = (call.arg(0)?, call.arg(1)?);
    let acceptor = call.state::<Handovers>().acceptors.borrow_mut().try_remove(key);
    acceptor.iter().for_each(Acceptor::leave);
    executor::emit(move |scope| callback.run(scope, ()));
    Ok(())
}

/// `release(ticket)`: that connection has closed.
pub fn release(call: &mut Call) -> Result<()> {
    let ticket = call.arg(0)?;
    call.state::<Handovers>().assignments.borrow_mut().try_remove(ticket);
    Ok(())
}
