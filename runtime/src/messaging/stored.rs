//! Structured clones that are kept outside every heap, to be read again and again.

use super::host::Scripts;
use crate::Agent;
use crate::bind::{Error, Result, Scope, Value};
use crate::memory::guard::{admit_shared_buffer, too_many_buffers};
use heddle_ipc::clone::{Beside, Failure, Part, Stored, deserialize};

/// Getters may run.
#[inline]
pub fn write_stored<'s>(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Stored> {
    let agent = Agent::current();
    let messaging = &agent.messaging;
    // The loop must not expect an answer to this.
    let had_sent = messaging.has_sent.get();
    let mut page = messaging.write(scope, 0, value, &[], None)?;
    messaging.has_sent.set(had_sent);
    let stored = Stored::take(&mut page);
    messaging.recycle(page);
    stored.ok_or_else(|| Error::range("Not enough memory to copy the value"))
}

/// A new copy of the value.
#[inline]
pub fn read_stored<'s>(scope: &mut Scope<'s, '_>, stored: &Stored) -> Result<Value<'s>> {
    let parts = if stored.parts().is_empty() { Vec::new() } else { revive(scope, stored.parts())? };
    Agent::current().messaging.with_builder(scope, |scope, builder| {
        match builder.build(scope, &Scripts, stored.words(), &Beside { parts: &parts, borrowed: None }) {
            Ok(()) => Ok(builder.finish_one(scope)),
            Err(Failure::Thrown) => Err(Error::THROWN),
            Err(Failure::NoRoomForBuffer) => Err(too_many_buffers()),
        }
    })
}

fn revive<'s>(scope: &mut Scope<'s, '_>, parts: &[Part]) -> Result<Vec<Value<'s>>> {
    let mut values = Vec::with_capacity(parts.len());
    for part in parts {
        if let Part::SharedBuffer(memory) = part {
            admit_shared_buffer(scope, memory.0.byte_length());
        }
        let value = match part {
            Part::Serialized(bytes) => deserialize(scope, &Scripts, bytes, &values).ok_or(Error::THROWN)?,
            Part::Buffer(_) => part.revive_copy(scope).ok_or_else(too_many_buffers)?,
            _ => part.revive_copy(scope).ok_or_else(|| Error::range("A part of the value is too large"))?,
        };
        values.push(value);
    }
    Ok(values)
}
