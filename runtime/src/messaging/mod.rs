//! An agent's ports, as `js/core/endpoint.js` uses them. A port is known there by its index in this table.

mod broadcast;
mod deliver;
mod host;
mod read;
mod send;
mod stored;

pub use read::read_message;
pub use send::{forbid_transfer, recycle_message, write_message};
pub use stored::{read_stored, write_stored};

use crate::Agent;
use crate::bind::{Binding, Call, Error, Exports, Result, Scope};
use heddle_ipc::clone::{Builder, Roots, Serializer};
use heddle_ipc::{Letter, Listener, Page, Port};
use slab::Slab;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

struct Entry {
    port: Port,
    /// Tells this port from a later one at the same index.
    serial: u64,
    /// Whether its messages are delivered. If not, its listener still hears when it ends.
    started: bool,
    /// How many messages the next batch has at most.
    pace: usize,
    /// Closes the port once its JavaScript object is collected.
    owner: Option<v8::Weak<v8::Object>>,
}

pub(crate) struct Messaging {
    ports: RefCell<Slab<Entry>>,
    adopted: Cell<u64>,
    /// Ports whose objects were collected. The collector can run while `ports` is borrowed, so it only notes them.
    collected: Rc<RefCell<Vec<u32>>>,
    /// The poll phase's task queue: a port, and how many of its messages are due.
    ready: RefCell<VecDeque<(u32, usize)>>,
    batch: RefCell<read::Batch>,
    serializer: Serializer,
    builder: Cell<Option<Box<Builder>>>,
    draft: Cell<Option<Box<Page>>>,
    /// For the strings of a `structuredClone`.
    borrowed: Cell<Option<Roots>>,
    has_untransferable: Cell<bool>,
    /// Since the loop last waited: how many messages were received, and whether any was sent.
    pub received: Cell<u32>,
    pub has_sent: Cell<bool>,
}

impl Messaging {
    pub fn new(scope: &Scope) -> Self {
        Self {
            ports: RefCell::default(),
            adopted: Cell::new(0),
            collected: Rc::default(),
            ready: RefCell::default(),
            batch: RefCell::default(),
            serializer: Serializer::new(scope, heddle_snapshot::private(scope, heddle_snapshot::PLATFORM_BRAND)),
            builder: Cell::new(None),
            draft: Cell::new(None),
            borrowed: Cell::new(None),
            has_untransferable: Cell::new(false),
            received: Cell::new(0),
            has_sent: Cell::new(false),
        }
    }

    pub fn adopt(&self, port: Port) -> u32 {
        self.close_collected();
        let serial = self.adopted.replace(self.adopted.get() + 1);
        let gauge = port.gauge();
        let id = self.ports.borrow_mut().insert(Entry { port, serial, started: false, pace: 1, owner: None }) as u32;
        Agent::current().remote.vitals().ports.lock().insert(id, gauge);
        id
    }

    fn remove(&self, agent: &Agent, id: u32) -> Option<Port> {
        self.settle_if_delivering(agent, id);
        let mut port = self.ports.borrow_mut().try_remove(id as usize)?.port;
        agent.remote.vitals().ports.lock().remove(&id);
        port.listen(None);
        Some(port)
    }

    fn close_collected(&self) {
        for id in self.collected.take() {
            self.remove(&Agent::current(), id);
        }
    }

    pub fn close_all(&self) {
        // An agent can be abandoned in the middle of a message.
        _ = self.batch.try_borrow_mut().map(|mut batch| std::mem::take(&mut *batch));
        drop((self.ports.take(), self.builder.take(), self.borrowed.take()));
    }
}

/// Gives the current agent a port, and returns its id for `new Endpoint(id)`.
pub fn adopt_port(port: Port) -> u32 {
    Agent::current().messaging.adopt(port)
}

/// Takes a port from the current agent, with the messages that it has not delivered.
pub fn take_port(id: u32) -> Result<Port> {
    let agent = Agent::current();
    agent.messaging.remove(&agent, id).ok_or_else(|| Error::new("The port is closed"))
}

/// Has the port `id` own `cargo` wherever it goes, until [`take_cargo`].
pub fn load_cargo(id: u32, cargo: impl std::any::Any + Send + Sync) {
    if let Some(entry) = Agent::current().messaging.ports.borrow_mut().get_mut(id as usize) {
        entry.port.cargo = Some(Box::new(cargo));
    }
}

pub fn take_cargo<T: std::any::Any>(id: u32) -> Result<T> {
    let agent = Agent::current();
    let cargo = agent.messaging.ports.borrow_mut().get_mut(id as usize).and_then(|entry| entry.port.cargo.take());
    let cargo = cargo.and_then(|cargo| cargo.downcast().ok());
    cargo.map(|cargo| *cargo).ok_or_else(|| Error::new("The transferred object did not arrive"))
}

/// Has messages look for parts of shared data.
pub fn expect_shared() {
    Agent::current().messaging.serializer.expect_shared();
}

pub fn write_shared<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    value: v8::Local<v8::Value>,
) -> std::result::Result<heddle_ipc::share::Written<'s>, heddle_ipc::share::Refusal> {
    Agent::current().messaging.serializer.write_shared(scope, value)
}

pub(crate) fn install(exports: &mut Exports) {
    exports.function("post", send::post);
    exports.function("listen", listen);
    exports.function("receive", read::receive);
}

/// What not every agent needs.
pub(crate) const BINDING: Binding = Binding { name: "ports", install: install_rest };

fn install_rest(exports: &mut Exports) {
    exports.function("channel", |call| {
        let (first, second) = Port::pair();
        call.reply((adopt_port(first), adopt_port(second)))
    });
    exports.function("close", |call| take_port(call.arg(0)?).map(drop));
    exports.function("closeWhenCollected", close_when_collected);
    exports.function("unread", |call| {
        let (agent, id) = (Agent::current(), call.arg(0)?);
        agent.messaging.settle_if_delivering(&agent, id);
        let unread = agent.messaging.ports.borrow().get(id as usize).map_or(0, |entry| entry.port.unread());
        call.reply(unread)
    });
    exports.function("hasEnded", |call| {
        let (agent, id): (_, u32) = (Agent::current(), call.arg(0)?);
        let has_ended = agent.messaging.ports.borrow().get(id as usize).is_none_or(|entry| entry.port.has_ended());
        call.reply(has_ended)
    });
    exports.function("group", |call| {
        call.reply(std::sync::Arc::as_ptr(&Agent::current().remote.mailbox().sleeper.group()).addr())
    });
    exports.function("copy", send::copy);
    exports.function("markUntransferable", send::mark_untransferable);
    exports.function("isUntransferable", |call| {
        let object = call.arg(0)?;
        let is_marked = send::is_untransferable(call.scope, object);
        call.reply(is_marked)
    });
    broadcast::install(exports);
}

fn listen(call: &mut Call) -> Result<()> {
    let (agent, id, started) = (Agent::current(), call.arg(0)?, call.arg(1)?);
    let messaging = &agent.messaging;
    messaging.settle_if_delivering(&agent, id);
    if let Some(entry) = messaging.ports.borrow_mut().get_mut(id as usize) {
        entry.started = started;
        let waiting = entry.port.listen(Some(Listener {
            mailbox: agent.remote.mailbox().clone(),
            token: id,
            is_started: started,
        }));
        if (started && waiting > 0) || entry.port.has_ended() {
            messaging.ready.borrow_mut().push_back((id, waiting.max(1)));
        }
    }
    Ok(())
}

fn close_when_collected(call: &mut Call) -> Result<()> {
    let (agent, id, owner): (_, u32, v8::Local<v8::Object>) = (Agent::current(), call.arg(0)?, call.arg(1)?);
    let (collected, remote) = (agent.messaging.collected.clone(), agent.remote());
    let note = move |_: &mut v8::Isolate| {
        let mut collected = collected.borrow_mut();
        collected.push(id);
        if collected.len() == 1 {
            remote.mailbox().post(Letter::Nudge);
        }
    };
    let owner = v8::Weak::with_finalizer(call.scope, owner, Box::new(note));
    if let Some(entry) = agent.messaging.ports.borrow_mut().get_mut(id as usize) {
        entry.owner = Some(owner);
    }
    Ok(())
}
