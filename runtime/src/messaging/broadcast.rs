//! An agent's memberships of broadcast channels, each under the id of the port on which it hears the others.

use super::send::queue_full;
use crate::Agent;
use crate::bind::{Call, Error, Exports, Result, Utf16};
use crate::trace::{self, Departure};
use heddle_ipc::broadcast::{Member, Refusal};
use parking_lot::Mutex;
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
    let page = messaging.write(call.scope, 0, value, &[], None)?;
    // An inbox has many senders, whose counting must not get out of order.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = trace::is_on().then(|| TURN.lock());
    let mut departure = Departure::begin();
    let sent = |tally: &heddle_ipc::Tally, local: Option<u32>| {
        local.inspect(|&local| messaging.note_one(local));
        if let Some(last) = departure {
            last.finish("postMessage", tally.next_sent());
            departure = Departure::begin();
        }
    };
    let outcome = match agent.state::<Members>().0.borrow_mut().get_mut(&id).filter(|_| serial() == before_getters) {
        Some(member) => member.send(&page, agent.remote.mailbox(), sent),
        None => Ok(()),
    };
    messaging.recycle(page);
    outcome.map_err(|refusal| match refusal {
        Refusal::QueueFull => queue_full(),
        Refusal::OutOfMemory => Error::range("Not enough memory to copy the message"),
    })
}
