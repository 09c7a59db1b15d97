//! Builds the values of messages: one that a script asks for, or a batch for `deliver` in `js/core/endpoint.js`.
//!
//! Only a batch's first message counts as read at once. The script counts down `waiting` as it begins each further one,
//! and [`Messaging::settle`] takes just those. So a handler may close, transfer or read its own port in mid-batch.

use super::Messaging;
use super::host::{PLATFORM_MODULE, Scripts};
use crate::bind::{Call, Error, List, Result, Scope, Value};
use crate::{Agent, call_builtin, trace};
use heddle_ipc::clone::{Beside, Builder, Failure, Part, Roots, deserialize};
use heddle_ipc::{Message, Page};

/// Values that are built ahead may never be delivered, so a batch takes no further message past this.
const BATCH_WORDS: usize = 2048;
/// Parts may need scripts, and a message that fails half-way is lost.
const STACK_FOR_PARTS: usize = 128 << 10;
/// The label for a message that could not be read. Its value is the error.
const FAILED: u32 = 2;

#[derive(Default)]
pub(super) struct Batch {
    /// The port, its page, and how many messages were built beyond the first.
    open: Option<(u32, Box<Page>, usize)>,
    /// The port, and how many of its messages have been read since the batch began.
    delivered: (u32, usize),
}

impl Batch {
    pub fn delivered(&self) -> usize {
        self.delivered.1
    }
}

struct Built<'s> {
    label: u32,
    count: usize,
    values: Value<'s>,
    ports: Option<Value<'s>>,
}

/// A message's parts as values, and those of them that are ports.
#[derive(Default)]
struct Revived<'s> {
    parts: Vec<Value<'s>>,
    ports: Vec<Value<'s>>,
}

impl Messaging {
    /// Scripts can run in the middle of a message, and one that they read then gets another builder.
    #[inline]
    pub(super) fn with_builder<'s, T>(
        &self,
        scope: &mut Scope<'s, '_>,
        action: impl FnOnce(&mut Scope<'s, '_>, &mut Builder) -> Result<T>,
    ) -> Result<T> {
        let mut builder = self.builder.take().or_else(|| Builder::new(scope).map(Box::new)).ok_or(Error::THROWN)?;
        let outcome = action(scope, &mut builder);
        self.builder.set(Some(builder));
        outcome
    }

    /// Builds the page's next message, and returns the ports that came with it. The caller advances the page.
    #[inline]
    fn build_first<'s>(
        &self,
        scope: &mut Scope<'s, '_>,
        builder: &mut Builder,
        page: &mut Page,
        borrowed: Option<&Roots>,
    ) -> Result<Vec<Value<'s>>> {
        let Revived { parts, ports } = match first(page).parts {
            0 => Revived::default(),
            count => self.revive(scope, page.parts.drain(..count))?,
        };
        match builder.build(scope, &Scripts, first(page).words, &Beside { parts: &parts, borrowed }) {
            Ok(()) => Ok(ports),
            Err(Failure::Thrown) => Err(Error::THROWN),
            Err(Failure::NoRoomForBuffer) => Err(crate::memory::guard::too_many_buffers()),
        }
    }

    fn revive<'s>(&self, scope: &mut Scope<'s, '_>, parts: impl ExactSizeIterator<Item = Part>) -> Result<Revived<'s>> {
        let mut revived = Revived { parts: Vec::with_capacity(parts.len()), ports: Vec::new() };
        for part in parts {
            match &part {
                Part::Buffer(memory) => crate::memory::guard::admit_buffer(scope, memory.0.byte_length())?,
                Part::SharedBuffer(memory) => crate::memory::guard::admit_shared_buffer(scope, memory.0.byte_length()),
                Part::Text(_) => crate::memory::guard::note_text(scope),
                _ => {}
            }
            let value = match part {
                Part::Serialized(bytes) => deserialize(scope, &Scripts, &bytes, &revived.parts).ok_or(Error::THROWN)?,
                Part::Transferred { interface, ports } => {
                    let (is_port, ids) =
                        (interface.is_none(), ports.into_iter().map(|port| self.adopt(port)).collect());
                    let object = call_builtin(scope, PLATFORM_MODULE, "receive", (interface, List(ids)))?;
                    revived.ports.extend(is_port.then_some(object));
                    object
                }
                part => part.revive(scope).ok_or_else(|| Error::range("A part of the message is too large"))?,
            };
            revived.parts.push(value);
        }
        Ok(revived)
    }

    /// The value of the page's next message, which is read even if this fails.
    pub(super) fn read_one<'s>(
        &self,
        scope: &mut Scope<'s, '_>,
        page: &mut Page,
        borrowed: Option<&Roots>,
    ) -> Result<Value<'s>> {
        let value = self.with_builder(scope, |scope, builder| {
            self.build_first(scope, builder, page, borrowed).map(|_| builder.finish_one(scope))
        });
        page.advance(1);
        value
    }

    /// An array of the values of the page's next messages, up to `most`, and the ports that came with the first.
    #[inline]
    fn build_batch<'s>(&self, scope: &mut Scope<'s, '_>, page: &mut Page, most: usize) -> Result<Built<'s>> {
        self.with_builder(scope, |scope, builder| {
            let ports = self.build_first(scope, builder, page, None)?;
            let (label, mut words, mut count) = (first(page).label, first(page).words.len(), 1);
            for message in page.unread().take(most).skip(1) {
                words += message.words.len();
                let may_join = message.label == label && message.parts == 0 && words <= BATCH_WORDS;
                if !may_join || builder.build(scope, &Scripts, message.words, &Beside::default()).is_err() {
                    break;
                }
                count += 1;
            }
            let ports = (!ports.is_empty()).then(|| v8::Array::new_with_elements(scope, &ports).into());
            Ok(Built { label, count, values: builder.finish(scope), ports })
        })
    }

    /// Runs a task for each of the page's next messages, up to `most`, and returns how many were built.
    pub(super) fn deliver_batch(
        &self,
        agent: &Agent,
        scope: &mut Scope,
        id: u32,
        mut page: Box<Page>,
        most: usize,
    ) -> usize {
        let undefined = v8::undefined(scope).into();
        let Built { label, count, values, ports } = {
            v8::tc_scope!(let scope, scope);
            self.build_batch(scope, &mut page, most).unwrap_or_else(|error| {
                error.throw(scope);
                Built { label: FAILED, count: 1, values: scope.exception().unwrap_or(undefined), ports: None }
            })
        };
        page.advance(1);
        agent.realm.cells.waiting.set(count as i32 - 1);
        *self.batch.borrow_mut() = Batch { open: Some((id, page, count - 1)), delivered: (id, 1) };
        let [id, label] = [id, label].map(|number| v8::Integer::new_from_unsigned(scope, number).into());
        agent.run_hook(scope, &agent.realm.hooks.deliver, &[id, label, values, ports.unwrap_or(undefined)]);
        self.settle(agent);
        count
    }

    /// Ends the batch, and gives its page back.
    pub fn settle(&self, agent: &Agent) {
        let batch = &mut *self.batch.borrow_mut();
        let Some((id, mut page, further)) = batch.open.take() else { return };
        let begun = further.saturating_sub(agent.realm.cells.waiting.take() as usize);
        page.advance(begun);
        batch.delivered.1 += begun;
        self.return_page(id, page);
    }

    pub(super) fn settle_if_delivering(&self, agent: &Agent, id: u32) {
        if self.batch.borrow().open.as_ref().is_some_and(|(port, ..)| *port == id) {
            self.settle(agent);
        }
    }

    fn return_page(&self, id: u32, page: Box<Page>) {
        if let Some(entry) = self.ports.borrow_mut().get_mut(id as usize) {
            entry.port.return_page(page);
        }
    }
}

#[inline]
fn first(page: &Page) -> Message<'_> {
    page.unread().next().expect("a page that is lent or written has a message")
}

/// `receive(id)`: a port's next message in an array, if it has one.
pub(super) fn receive(call: &mut Call) -> Result<()> {
    let (agent, id): (_, u32) = (Agent::current(), call.arg(0)?);
    let messaging = &agent.messaging;
    messaging.settle_if_delivering(&agent, id);
    let page = messaging.ports.borrow_mut().get_mut(id as usize).and_then(|entry| {
        entry.port.refill();
        entry.port.lend_page()
    });
    let Some(mut page) = page else { return Ok(()) };
    if first(&page).parts > 0 && !heddle_engine::stack::has_room(STACK_FOR_PARTS) {
        messaging.return_page(id, page);
        return Err(Error::range("Maximum call stack size exceeded"));
    }
    trace::arrive("receive", || messaging.ports.borrow()[id as usize].port.incoming_tally().next_received());
    let value = messaging.read_one(call.scope, &mut page, None);
    messaging.return_page(id, page);
    if let (port, delivered) = &mut messaging.batch.borrow_mut().delivered
        && *port == id
    {
        *delivered += 1;
    }
    let list = v8::Array::new_with_elements(call.scope, &[value?]);
    call.reply(list)
}

/// The value of a message from [`super::write_message`].
pub fn read_message<'s>(scope: &mut Scope<'s, '_>, mut message: Box<Page>) -> Result<Value<'s>> {
    let agent = Agent::current();
    let value = agent.messaging.read_one(scope, &mut message, None);
    agent.messaging.recycle(message);
    value
}
