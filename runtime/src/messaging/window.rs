//! Shows frames to the decoder in `js/core/decoder.js`.
//!
//! Showing does not consume. The decoder counts down `unread_frames` as it goes, and [`Messaging::settle`] takes only
//! those that it has begun. So a handler may close, transfer or read its own port in the middle of a batch.

use super::Messaging;
use super::host::{PLATFORM_MODULE, Scripts};
use crate::bind::{Call, Error, List, Result, Scope, Value};
use crate::{Agent, call_builtin, trace};
use heddle_ipc::Page;
use heddle_ipc::clone::{Part, deserialize, shapes};

#[derive(Default)]
pub(super) struct Window {
    page: Option<Box<Page>>,
    /// The port that the page goes back to.
    port: Option<u32>,
    frames: usize,
    /// A port, and how many of its messages have been read since this was last taken.
    delivered: (u32, usize),
}

impl Window {
    pub fn take_delivered(&mut self, id: u32) -> usize {
        let (port, count) = std::mem::take(&mut self.delivered);
        if port == id { count } else { 0 }
    }
}

impl Messaging {
    /// The window must be settled. Returns the frames' Latin-1 text, and their number.
    pub(super) fn show<'s>(
        &self,
        agent: &Agent,
        scope: &Scope<'s, '_>,
        page: Box<Page>,
        port: Option<u32>,
        most: usize,
    ) -> (Value<'s>, usize) {
        let shown = page.show(most);
        let frames = shown.frames;
        agent.realm.cells.fill_window(shown.words);
        agent.realm.cells.unread_frames.set(frames as i32);
        let text = v8::String::new_from_one_byte(scope, shown.latin1, v8::NewStringType::Normal);
        let mut window = self.window.borrow_mut();
        (window.page, window.port, window.frames) = (Some(page), port, frames);
        (text.unwrap_or_else(|| v8::String::empty(scope)).into(), frames)
    }

    fn take_shown(&self, agent: &Agent) -> Option<(Box<Page>, Option<u32>)> {
        let window = &mut *self.window.borrow_mut();
        let mut page = window.page.take()?;
        let read = page.advance(window.frames.saturating_sub(agent.realm.cells.unread_frames.take() as usize));
        if let Some(port) = window.port {
            window.delivered = (port, read + window.take_delivered(port));
        }
        Some((page, window.port))
    }

    /// Ends the batch, and gives its page back.
    pub fn settle(&self, agent: &Agent) {
        match self.take_shown(agent) {
            Some((page, Some(port))) => {
                if let Some(entry) = self.ports.borrow_mut().get_mut(port as usize) {
                    entry.port.return_page(page);
                }
            }
            Some((page, None)) => self.recycle(page),
            None => {}
        }
    }

    pub(super) fn settle_if_showing(&self, agent: &Agent, id: u32) {
        if self.window.borrow().port == Some(id) {
            self.settle(agent);
        }
    }
}

/// Shows a port's next message, if it has one.
pub(super) fn receive(call: &mut Call) -> Result<()> {
    let (agent, id): (_, u32) = (Agent::current(), call.arg(0)?);
    let messaging = &agent.messaging;
    messaging.settle(&agent);
    let page = messaging.ports.borrow_mut().get_mut(id as usize).and_then(|entry| {
        entry.port.refill();
        entry.port.lend_page().inspect(|_| trace::arrive("receive", || entry.port.incoming_tally().next_received()))
    });
    let text = page.map(|page| messaging.show(&agent, call.scope, page, Some(id), 1).0);
    call.reply(text)
}

fn interrupted() -> Error {
    Error::new("The message was interrupted while it was being read")
}

/// Shows the next frame of a large message.
pub(super) fn continue_message(call: &mut Call) -> Result<()> {
    let agent = Agent::current();
    let (page, port) = agent.messaging.take_shown(&agent).ok_or_else(interrupted)?;
    let (text, _) = agent.messaging.show(&agent, call.scope, page, port, 1);
    agent.realm.cells.unread_frames.set(0);
    call.reply(text)
}

pub(super) fn wide_text(call: &mut Call) -> Result<()> {
    let agent = Agent::current();
    let window = agent.messaging.window.borrow();
    let units = window.page.as_ref().ok_or_else(interrupted)?.show(window.frames).utf16;
    call.reply(v8::String::new_from_two_byte(call.scope, units, v8::NewStringType::Normal))
}

/// Takes the current message's parts, as an array of values.
pub(super) fn take_parts(call: &mut Call) -> Result<()> {
    let (agent, count): (_, usize) = (Agent::current(), call.arg(0)?);
    let parts: Vec<_> = {
        let mut window = agent.messaging.window.borrow_mut();
        let parts = &mut window.page.as_mut().ok_or_else(interrupted)?.parts;
        parts.drain(..count.min(parts.len())).collect()
    };
    let scope = &mut *call.scope;
    let mut values = Vec::with_capacity(parts.len());
    for part in parts {
        if let Part::Buffer(memory) = &part {
            crate::memory_guard::admit_buffer(scope, memory.0.byte_length())?;
        }
        values.push(match part {
            Part::Serialized(bytes) => deserialize(scope, &Scripts, &bytes, &values).ok_or(Error::THROWN)?,
            Part::Transferred { interface, ports } => {
                let ids = ports.into_iter().map(|port| agent.messaging.adopt(port)).collect();
                call_builtin(scope, PLATFORM_MODULE, "receive", (interface, List(ids)))?
            }
            part => part.revive(scope).ok_or_else(|| Error::range("A part of the message is too large"))?,
        });
    }
    let values = v8::Array::new_with_elements(scope, &values);
    call.reply(values)
}

pub(super) fn shape_keys(call: &mut Call) -> Result<()> {
    let keys = shapes::keys(call.arg(0)?).ok_or_else(|| Error::range("Unknown shape"))?;
    let keys = keys.iter().map(|key| v8::String::new_from_two_byte(call.scope, key, v8::NewStringType::Internalized));
    let keys = List(keys.collect());
    call.reply(keys)
}
