//! The two ends of a channel.
//!
//! A message arrives once and in order, wherever the ends move: the queue belongs to the channel, and a [`Port`]
//! takes its half-read page along. The receiver locks once for a page of messages, and is notified once
//! until it has caught up. Dropping a port closes the channel; the other end still reads what was sent.

use crate::handoff::{Handed, Handoff};
use crate::prefetch::prefetch;
use crate::{Letter, Mailbox, Page, Tally};
use crossbeam::utils::CachePadded;
use parking_lot::Mutex;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// A port that holds this much unread refuses more.
pub const MAX_QUEUED_BYTES: usize = 1 << 30;

#[derive(Debug)]
pub struct QueueFull;

/// Whom to tell about a port's messages, and the name that they know it by.
#[derive(Clone)]
pub struct Listener {
    pub mailbox: Arc<Mailbox>,
    pub token: u32,
    /// Whether it takes messages, or only hears of the channel's end.
    pub is_started: bool,
}

/// The listener that a sender last notified, to which it may hand messages while the epoch lasts.
pub(crate) struct Route {
    mailbox: Weak<Mailbox>,
    token: u32,
    epoch: u64,
    has_served: bool,
}

impl Route {
    #[inline]
    fn hand_over(&mut self, message: &mut Page) -> bool {
        self.has_served = Handoff::fits(message)
            && self.mailbox.upgrade().is_some_and(|mailbox| {
                // A letter that waits may be for an earlier message.
                (self.has_served || mailbox.handoff.is_open(self.epoch))
                    && mailbox.is_empty()
                    && mailbox.handoff.give(self.epoch, self.token, message)
            });
        self.has_served
    }
}

#[derive(Default)]
struct Queued {
    /// Each page, with the bytes that it added to `bytes`.
    pages: VecDeque<(Box<Page>, usize)>,
    bytes: usize,
    spare: Option<Box<Page>>,
    listener: Option<Listener>,
    notified: bool,
    closed: bool,
}

/// One direction of a channel, on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Queue {
    queued: Mutex<Queued>,
    /// How many messages are left in the page that the receiver has taken out to read.
    left_in_page: CachePadded<AtomicUsize>,
    pub(crate) tally: Tally,
}

/// Tells any thread how many messages a port has not begun.
pub struct Gauge(Arc<Queue>);

impl Gauge {
    pub fn unread(&self) -> usize {
        let Queue { queued, left_in_page, .. } = &*self.0;
        queued.lock().pages.iter().map(|(page, _)| page.messages).sum::<usize>() + left_in_page.load(Relaxed)
    }
}

impl Queue {
    /// Takes the message out of `message`. Where `sender` is the listener too, it gets the token in place of a letter.
    #[inline]
    pub(crate) fn push(
        &self,
        message: &mut Box<Page>,
        sender: &Mailbox,
        tell_each: bool,
        route: Option<&mut Option<Route>>,
    ) -> Result<Option<u32>, QueueFull> {
        let bytes = message.bytes();
        let mut guard = self.queued.lock();
        let queued = &mut *guard;
        if queued.closed {
            return Ok(None);
        }
        if queued.bytes >= MAX_QUEUED_BYTES {
            return Err(QueueFull);
        }
        queued.bytes += bytes;
        match queued.pages.back_mut() {
            Some((last, size)) if last.has_room_for(message) => {
                last.append(message);
                *size += bytes;
            }
            _ => queued.pages.push_back((std::mem::replace(message, queued.spare.take().unwrap_or_default()), bytes)),
        }
        let listener = match &queued.listener {
            Some(listener) if std::ptr::eq(&*listener.mailbox, sender) => return Ok(Some(listener.token)),
            Some(listener) if tell_each || !queued.notified => listener.clone(),
            _ => return Ok(None),
        };
        queued.notified = !tell_each;
        if let Some(route) = route {
            let Listener { mailbox, token, is_started } = &listener;
            let epoch = mailbox.handoff.epoch();
            *route = match route.take() {
                _ if !is_started => None,
                Some(same) if std::ptr::eq(same.mailbox.as_ptr(), &**mailbox) => {
                    Some(Route { token: *token, epoch, ..same })
                }
                _ => Some(Route { mailbox: Arc::downgrade(mailbox), token: *token, epoch, has_served: false }),
            };
        }
        drop(guard);
        listener.mailbox.post(if tell_each { Letter::OneMessage } else { Letter::port }(listener.token));
        // The sender writes its next message into this.
        message.prefetch();
        Ok(None)
    }

    pub(crate) fn is_full(&self) -> bool {
        self.queued.lock().bytes >= MAX_QUEUED_BYTES
    }
}

pub struct Port {
    pub(crate) incoming: Arc<Queue>,
    outgoing: Arc<Queue>,
    /// The page being read, which comes before everything in `incoming`.
    reading: Option<Box<Page>>,
    route: Option<Route>,
    /// What a transferred object owns, such as a descriptor. It is dropped with a message that is never received.
    pub cargo: Option<Box<dyn std::any::Any + Send + Sync>>,
}

impl Port {
    pub fn pair() -> (Port, Port) {
        let (there, back) = (Arc::<Queue>::default(), Arc::<Queue>::default());
        let first = Port { incoming: back.clone(), outgoing: there.clone(), reading: None, route: None, cargo: None };
        (first, Port { incoming: there, outgoing: back, reading: None, route: None, cargo: None })
    }

    pub fn gauge(&self) -> Gauge {
        Gauge(self.incoming.clone())
    }

    pub fn incoming_tally(&self) -> &Tally {
        &self.incoming.tally
    }

    pub fn outgoing_tally(&self) -> &Tally {
        &self.outgoing.tally
    }

    /// Takes out the page being read, for its next message at least.
    pub fn lend_page(&mut self) -> Option<Box<Page>> {
        self.reading.take().inspect(|page| self.incoming.left_in_page.store(page.messages.saturating_sub(1), Relaxed))
    }

    pub fn return_page(&mut self, page: Box<Page>) {
        self.incoming.left_in_page.store(page.messages, Relaxed);
        self.reading = Some(page);
    }

    pub fn has_read_its_page(&self) -> bool {
        self.reading.as_ref().is_none_or(|page| page.is_read())
    }

    pub fn is_entangled_with(&self, other: &Port) -> bool {
        Arc::ptr_eq(&self.outgoing, &other.incoming)
    }

    /// Sends `message`, which the caller may then clear and use again. If the other end listens in the
    /// `sender`'s own agent, returns its token: the caller queues that task itself, which keeps HTML's order.
    #[inline]
    pub fn send(&mut self, message: &mut Box<Page>, sender: &Mailbox) -> Result<Option<u32>, QueueFull> {
        if self.route.as_mut().is_some_and(|route| route.hand_over(message)) {
            return Ok(None);
        }
        self.outgoing.push(message, sender, false, Some(&mut self.route))
    }

    /// Makes a message that was handed over for this port its next one.
    #[inline]
    pub fn accept(&mut self, message: Handed) {
        let page = self.reading.get_or_insert_default();
        if page.is_read() {
            page.clear();
        }
        message.append_to(page);
    }

    /// Call before writing a message for this port.
    #[inline]
    pub fn expect_send(&self) {
        if !self.route.as_ref().is_some_and(|route| route.has_served) {
            prefetch(&self.outgoing.queued, size_of::<Mutex<Queued>>());
        }
    }

    pub fn is_full(&self) -> bool {
        // The last message could be handed over only because the queue was empty.
        !self.route.as_ref().is_some_and(|route| route.has_served) && self.outgoing.is_full()
    }

    /// Sets or removes the listener, who is told of later messages only. Returns how many wait already.
    pub fn listen(&mut self, listener: Option<Listener>) -> usize {
        let mut queued = self.incoming.queued.lock();
        if let Some(former) = std::mem::replace(&mut queued.listener, listener) {
            former.mailbox.handoff.outdate_routes();
        }
        queued.notified = false;
        self.unread_with(&queued)
    }

    pub fn unread(&self) -> usize {
        self.unread_with(&self.incoming.queued.lock())
    }

    fn unread_with(&self, queued: &Queued) -> usize {
        queued.pages.iter().map(|(page, _)| page).chain(&self.reading).map(|page| page.messages).sum()
    }

    /// Whether the other end is gone and everything that it sent has been read.
    pub fn has_ended(&self) -> bool {
        let queued = self.incoming.queued.lock();
        queued.closed && queued.pages.is_empty() && self.reading.as_ref().is_none_or(|page| page.messages == 0)
    }

    /// Makes `reading` a page with an unread message, if there is one. Returns true if it saw nothing beyond that
    /// page, so that the listener will be told of whatever comes from now on.
    pub fn refill(&mut self) -> bool {
        if let Some(page) = &mut self.reading {
            if !page.is_read() {
                return false;
            }
            prefetch(&self.incoming.queued, size_of::<Mutex<Queued>>());
            page.clear();
        }
        let mut queued = self.incoming.queued.lock();
        if let Some(spare) = self.reading.take() {
            queued.spare = Some(spare);
        }
        if let Some((page, bytes)) = queued.pages.pop_front() {
            queued.bytes -= bytes;
            page.prefetch();
            self.reading = Some(page);
        }
        queued.notified &= !queued.pages.is_empty();
        queued.pages.is_empty() && !queued.closed
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.listen(None);
        let unread = {
            let mut queued = self.incoming.queued.lock();
            (queued.closed, queued.bytes) = (true, 0);
            std::mem::take(&mut queued.pages)
        };
        let listener = {
            let mut queued = self.outgoing.queued.lock();
            queued.closed = true;
            queued.listener.clone()
        };
        if let Some(listener) = listener {
            listener.mailbox.post(Letter::port(listener.token));
        }
        discard(unread.into_iter().map(|(page, _)| page).chain(self.reading.take()).map(|page| *page));
    }
}

/// Unread messages can hold ports with unread messages, to any depth: drop them in a loop, not by recursion.
fn discard(pages: impl Iterator<Item = Page>) {
    thread_local!(static TO_DROP: RefCell<Option<Vec<Page>>> = const { RefCell::new(None) });
    let pages: Vec<_> = pages.filter(|page| !page.parts.is_empty()).collect();
    if pages.is_empty() {
        return;
    }
    _ = TO_DROP.try_with(|to_drop| {
        let is_outermost = to_drop.borrow().is_none();
        to_drop.borrow_mut().get_or_insert_default().extend(pages);
        if is_outermost {
            let next = || to_drop.borrow_mut().as_mut()?.pop();
            while next().is_some() {}
            to_drop.take();
        }
    });
}
