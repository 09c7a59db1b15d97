//! Writing and sending a message: https://html.spec.whatwg.org/multipage/#structuredserializewithtransfer
//! Nothing is detached until nothing can fail any more.

use super::Messaging;
use super::host::{PLATFORM_MODULE, Scripts};
use crate::bind::{Call, Error, FromJs, List, Result, Scope, Value};
use crate::trace::Departure;
use crate::{Agent, call_builtin};
use heddle_ipc::clone::{Draft, Host, Memory, Part, Roots, keeps_texts};
use heddle_ipc::{MAX_QUEUED_BYTES, Page};
use rustc_hash::FxHashSet;

type Object<'s> = v8::Local<'s, v8::Object>;

/// Checked only for buffers once one has been marked, since the look-up costs as much as the rest of a transfer.
const UNTRANSFERABLE: &str = "heddle#untransferable";

pub(super) fn queue_full() -> Error {
    let message = format!("The receiver has {} MiB of messages that it has not read yet", MAX_QUEUED_BYTES >> 20);
    Error::range(message).code("ERR_MESSAGE_QUEUE_FULL")
}

fn refuse(scope: &mut Scope, message: &str) -> Error {
    Scripts.refuse(scope, message);
    Error::THROWN
}

impl Messaging {
    /// Getters may post messages of their own meanwhile, which then get another page.
    #[inline]
    pub(super) fn write<'s>(
        &self,
        scope: &mut Scope<'s, '_>,
        label: u32,
        value: Value<'s>,
        transfers: &[Object<'s>],
        borrowed: Option<&mut Roots>,
    ) -> Result<Box<Page>> {
        self.has_sent.set(true);
        let mut page = self.draft.take().unwrap_or_default();
        let draft = &mut Draft { page: &mut page, label, value, transfers, borrowed };
        self.serializer.write(scope, &Scripts, draft).ok_or(Error::THROWN)?;
        if !page.parts.is_empty() && keeps_texts(scope) {
            crate::memory::tidy::schedule(&Agent::current());
        }
        Ok(page)
    }

    #[inline]
    pub(super) fn recycle(&self, mut page: Box<Page>) {
        page.clear();
        self.draft.set(Some(page));
    }

    /// `sender` is the port that may not be in the list.
    fn write_transferring<'s>(
        &self,
        scope: &mut Scope<'s, '_>,
        label: u32,
        value: Value<'s>,
        list: Value<'s>,
        sender: Option<u32>,
    ) -> Result<Box<Page>> {
        let List(transfers) = List::<Object>::from_js(scope, list)?;
        if transfers.len() > 1 && transfers.iter().collect::<FxHashSet<_>>().len() < transfers.len() {
            return Err(refuse(scope, "The transfer list has the same object twice"));
        }
        let has_platform_objects = transfers.iter().any(|object| !object.is_array_buffer());
        let check = |scope: &mut Scope| {
            transfers.iter().try_for_each(|&object| check_transferable(scope, object))?;
            if has_platform_objects {
                call_builtin(scope, PLATFORM_MODULE, "checkTransferList", (list, sender))?;
            }
            Ok(())
        };
        check(scope)?;
        let mut page = self.write(scope, label, value, &transfers, None)?;
        if matches!(page.parts.back(), Some(Part::Serialized(_))) {
            // Getters have run.
            check(scope)?;
        }
        for (part, &object) in page.parts.iter_mut().zip(&transfers) {
            *part = self.detach(scope, object)?;
        }
        Ok(page)
    }

    fn detach<'s>(&self, scope: &mut Scope<'s, '_>, object: Object<'s>) -> Result<Part> {
        if let Ok(buffer) = object.try_cast::<v8::ArrayBuffer>() {
            let memory = Memory(buffer.get_backing_store());
            buffer.detach(None).ok_or(Error::THROWN)?;
            crate::memory::guard::forget_latest_allocation();
            return Ok(Part::Buffer(memory));
        }
        let answer = call_builtin(scope, PLATFORM_MODULE, "detach", (object,))?;
        let List(answer) = List::<Value>::from_js(scope, answer)?;
        let (&interface, ids) = answer.split_first().ok_or(Error::THROWN)?;
        let ports = ids.iter().map(|&id| super::take_port(u32::from_js(scope, id)?)).collect::<Result<_>>()?;
        Ok(Part::Transferred { interface: Option::from_js(scope, interface)?, ports })
    }
}

fn check_transferable(scope: &mut Scope, object: Object) -> Result<()> {
    let fault = match object.try_cast::<v8::ArrayBuffer>() {
        _ if is_untransferable(scope, object) => "An object in the transfer list is marked as untransferable",
        Ok(buffer) if buffer.was_detached() => "An ArrayBuffer in the transfer list is already detached",
        Ok(buffer) if !buffer.is_detachable() || buffer.is_immutable() => {
            return Err(Error::type_error("An ArrayBuffer in the transfer list cannot be detached"));
        }
        _ => return Ok(()),
    };
    Err(refuse(scope, fault))
}

pub(super) fn is_untransferable(scope: &mut Scope, object: Object) -> bool {
    Agent::current().messaging.has_untransferable.get()
        && object.has_private(scope, heddle_snapshot::private(scope, UNTRANSFERABLE)) == Some(true)
}

pub(super) fn mark_untransferable(call: &mut Call) -> Result<()> {
    let object: Object = call.arg(0)?;
    forbid_transfer(call.scope, object).ok_or(Error::THROWN)
}

pub fn forbid_transfer(scope: &mut Scope, object: Object) -> Option<()> {
    Agent::current().messaging.has_untransferable.set(true);
    let key = heddle_snapshot::private(scope, UNTRANSFERABLE);
    object.set_private(scope, key, v8::Boolean::new(scope, true).into()).map(drop)
}

/// `post(id, value, label, transfers)`. For a port that is closed, it does everything but send.
/// Returns how many bytes the message takes.
pub(super) fn post(call: &mut Call) -> Result<()> {
    let (id, value, label, list): (i32, Value, u32, Value) = (call.arg(0)?, call.arg(1)?, call.arg(2)?, call.arg(3)?);
    let (agent, departure) = (Agent::current(), Departure::begin());
    let messaging = &agent.messaging;
    let serial =
        messaging.ports.borrow().get(id as usize).inspect(|entry| entry.port.expect_send()).map(|entry| entry.serial);
    let is_transferring = !list.is_undefined();
    let mut page = if is_transferring {
        if messaging.ports.borrow().get(id as usize).is_some_and(|entry| entry.port.is_full()) {
            return Err(queue_full());
        }
        messaging.write_transferring(call.scope, label, value, list, u32::try_from(id).ok())?
    } else {
        messaging.write(call.scope, label, value, &[], None)?
    };
    let bytes = u32::try_from(page.bytes()).unwrap_or(u32::MAX);
    if let Some(entry) = messaging.ports.borrow_mut().get_mut(id as usize).filter(|entry| Some(entry.serial) == serial)
    {
        // A message that carries its own destination is lost, and the channel with it.
        let is_destination = |part: &Part| matches!(part, Part::Transferred { ports, .. } if ports.iter().any(|port| entry.port.is_entangled_with(port)));
        if !(is_transferring && page.parts.iter().any(is_destination)) {
            if let Some(local) = entry.port.send(&mut page, agent.remote.mailbox()).map_err(|_| queue_full())? {
                messaging.note_one(local);
            }
            if let Some(departure) = departure {
                departure.finish("postMessage", entry.port.outgoing_tally().next_sent());
            }
        }
    }
    messaging.recycle(page);
    call.reply(bytes)
}

/// Writes a message that no port will carry. `transfers` is an array or `undefined`.
pub fn write_message<'s>(scope: &mut Scope<'s, '_>, value: Value<'s>, transfers: Value<'s>) -> Result<Box<Page>> {
    let agent = Agent::current();
    match transfers.is_undefined() {
        true => agent.messaging.write(scope, 0, value, &[], None),
        false => agent.messaging.write_transferring(scope, 0, value, transfers, None),
    }
}

/// Gives back a page from [`write_message`], for the next message to be written in.
pub fn recycle_message(page: Box<Page>) {
    Agent::current().messaging.recycle(page);
}

/// `copy(value, transfers)`: writes a message, and reads it in this same agent.
pub(super) fn copy(call: &mut Call) -> Result<()> {
    let (agent, value, transfers): (_, _, Value) = (Agent::current(), call.arg(0)?, call.arg(1)?);
    let (messaging, scope) = (&agent.messaging, &mut *call.scope);
    let mut borrowed = messaging.borrowed.take().unwrap_or_else(|| Roots::new(scope));
    let mut page = match transfers.is_undefined() {
        true => messaging.write(scope, 0, value, &[], Some(&mut borrowed))?,
        false => messaging.write_transferring(scope, 0, value, transfers, None)?,
    };
    let copy = messaging.read_one(scope, &mut page, Some(&borrowed));
    borrowed.clear();
    messaging.borrowed.set(Some(borrowed));
    messaging.recycle(page);
    call.reply(copy?)
}
