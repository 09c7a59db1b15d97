//! An agent's memberships of broadcast channels, each under the id of the port on which it hears the others.

use super::send::queue_full;
use crate::Agent;
use crate::bind::{Call, Error, Exports, Result, Utf16};
use heddle_ipc::broadcast::{Member, Refusal};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

pub(super) fn install(exports: &mut Exports) {
    exports.function("joinBroadcast", join);
    exports.function("broadcast", broadcast);
    exports.function("leaveBroadcast", |call| {
        call.state::<Members>().0.borrow_mut().remove(&call.arg(0)?);
        Ok(())
    });
}

#[derive(Default)]
struct Members(RefCell<FxHashMap<u32, Member>>);

fn join(call: &mut Call) -> Result<()> {
    let Utf16(name) = call.arg(0)?;
    let (member, port) = Member::join(name, Agent::current().id);
    let id = super::adopt_port(port);
    call.state::<Members>().0.borrow_mut().insert(id, member);
    call.reply(id)
}

fn broadcast(call: &mut Call) -> Result<()> {
    let (agent, id, value) = (Agent::current(), call.arg::<u32>(0)?, call.arg(1)?);
    let messaging = &agent.messaging;
    let serial = || messaging.ports.borrow().get(id as usize).map(|entry| entry.serial);
    let before_getters = serial();
    let page = messaging.write(call.scope, 0, value, &[])?;
    let outcome = match agent.state::<Members>().0.borrow_mut().get_mut(&id).filter(|_| serial() == before_getters) {
        Some(member) => member.send(&page, agent.remote.mailbox(), |local| messaging.note_one(local)),
        None => Ok(()),
    };
    messaging.recycle(page);
    outcome.map_err(|refusal| match refusal {
        Refusal::QueueFull => queue_full(),
        Refusal::OutOfMemory => Error::range("Not enough memory to copy the message"),
    })
}
