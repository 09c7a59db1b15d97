//! The poll phase's messages. Each ready port gets one visit in a turn, bounded in count and time.

use super::Messaging;
use crate::bind::Scope;
use crate::{Agent, trace};
use heddle_ipc::Handed;
use std::time::{Duration, Instant};

const VISIT_MESSAGES: usize = 4096;
/// `js/core/endpoint.js` leaves a batch early after the same time.
const VISIT_TIME: Duration = Duration::from_millis(1);
/// After this, ports that have not had their visit wait for the next turn.
const PHASE_TIME: Duration = Duration::from_millis(2);
const FASTEST_PACE: usize = 256;
/// As a number of messages due: all that are there.
const ALL: usize = usize::MAX;

impl Messaging {
    /// Another thread has sent to this port, or it has ended.
    pub fn notify(&self, id: u32) {
        self.ready.borrow_mut().push_back((id, ALL));
    }

    /// One more message is due on this port, after those noted so far on others.
    #[inline]
    pub fn note_one(&self, id: u32) {
        let mut ready = self.ready.borrow_mut();
        match ready.back_mut() {
            Some((last, due)) if *last == id => *due = due.saturating_add(1),
            _ => ready.push_back((id, 1)),
        }
    }

    #[inline]
    pub fn accept(&self, message: Handed) {
        let id = message.token();
        if let Some(entry) = self.ports.borrow_mut().get_mut(id as usize) {
            entry.port.accept(message);
            self.note_one(id);
        }
    }

    pub fn has_ready_ports(&self) -> bool {
        !self.ready.borrow().is_empty()
    }

    /// `now` is the time, if the caller has just looked.
    pub fn deliver(&self, agent: &Agent, scope: &mut Scope, mut now: Option<Instant>) {
        if !self.collected.borrow().is_empty() {
            self.close_collected();
        }
        let count = self.ready.borrow().len();
        let mut began = None;
        for _ in 0..count {
            let now = now.take().unwrap_or_else(Instant::now);
            if now - *began.get_or_insert(now) > PHASE_TIME || agent.is_ending() {
                return;
            }
            let Some((id, due)) = self.ready.borrow_mut().pop_front() else { return };
            match self.visit(agent, scope, id, due, now) {
                0 => {}
                ALL => self.notify(id),
                // Messages from this agent itself keep their order across ports.
                due => return self.ready.borrow_mut().push_front((id, due)),
            }
        }
    }

    /// Returns how many messages are still due.
    fn visit(&self, agent: &Agent, scope: &mut Scope, id: u32, mut due: usize, began: Instant) -> usize {
        agent.realm.cells.visit_began.set(agent.clock(began));
        let mut delivered = 0;
        // Only this visit's own look counts: the notice of what came after an earlier look may be the one in hand.
        let mut has_last_page = false;
        loop {
            v8::scope!(let scope, scope);
            let next = self.ports.borrow_mut().get_mut(id as usize).filter(|entry| entry.started).and_then(|entry| {
                has_last_page |= entry.port.refill();
                let page = entry.port.lend_page()?;
                if trace::is_on() {
                    // One at a time, so that each message is a slice.
                    entry.pace = 1;
                    trace::task_from("message", || entry.port.incoming_tally().next_received());
                }
                Some((page, entry.pace))
            });
            let Some((page, pace)) = next else { break };
            let built = self.deliver_batch(agent, scope, id, page, pace.min(due));
            let read = self.batch.borrow().delivered();
            delivered += read;
            self.received.update(|received| received.saturating_add(read as u32));
            due = if due == ALL { ALL } else { due.saturating_sub(read) };
            let mut ports = self.ports.borrow_mut();
            let Some(entry) = ports.get_mut(id as usize) else { return 0 };
            // A handler that is slow, or that reads its port itself, gets less at a time.
            entry.pace = if read < built { read } else { (read * 2).clamp(pace, FASTEST_PACE) };
            if has_last_page && entry.port.has_read_its_page() {
                return 0;
            }
            if due == 0 {
                break;
            }
            if began.elapsed() > VISIT_TIME {
                entry.pace = read.div_ceil(2);
                return due;
            }
            if delivered >= VISIT_MESSAGES || agent.is_ending() {
                return due;
            }
        }
        if self.ports.borrow().get(id as usize).is_some_and(|entry| entry.port.has_ended()) {
            agent.run_hook(scope, &agent.realm.hooks.port_ended, &[v8::Integer::new_from_unsigned(scope, id).into()]);
        }
        0
    }
}
