//! The first half of the poll phase: waiting until there is something to do. It spins first, and then sleeps.

use super::Turns;
use crate::bind::Scope;
use crate::trace;
use heddle_ipc::Rest;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// Asking V8 for the heap's size takes as long as a message does, so not every sleep does it.
const HEAP_NOTE_TIME: Duration = Duration::from_micros(200);

impl Turns<'_> {
    #[inline]
    pub(super) fn wait(&mut self, scope: &mut Scope) -> Rest {
        trace::rest();
        let (agent, vitals) = (self.agent, self.agent.remote.vitals());
        vitals.requests.store(agent.requests.len(), Relaxed);
        let is_busy = self.has_runnable_task() || agent.is_ending();
        if !is_busy {
            self.let_messages_gather();
        }
        self.has_just_waited = !is_busy && !self.has_mail();
        if !self.has_just_waited {
            self.check_descriptors();
            return Rest::Awake;
        }

        let began = Instant::now();
        vitals.note_phase(began, true);
        let rest = if self.wait_awake(began) { Rest::Awake } else { self.sleep(scope, began) };
        if rest != Rest::Asleep {
            self.check_descriptors();
        }
        self.now = Instant::now();
        vitals.note_phase(self.now, false);
        if rest == Rest::Asleep {
            self.spinner.slept(self.now - began, self.has_mail());
            agent.realm.cells.visit_began.set(agent.clock(self.now));
        }
        rest
    }

    #[inline]
    fn has_mail(&self) -> bool {
        !self.agent.remote.mailbox().is_empty()
    }

    #[inline]
    fn let_messages_gather(&mut self) {
        let agent = self.agent;
        if agent.requests.is_empty() {
            self.gatherer.pause(agent.messaging.received.take(), agent.messaging.has_sent.take());
        }
    }

    /// Notes which descriptors are ready, without blocking.
    #[inline]
    fn check_descriptors(&self) {
        self.agent.reactor.get().inspect(|reactor| reactor.wait(Some(Duration::ZERO)));
    }

    /// Spins or yields, if that has lately paid off. True if work came.
    #[inline]
    fn wait_awake(&mut self, began: Instant) -> bool {
        if !self.spinner.is_willing() {
            return self.spinner.give_way(began, || self.has_mail());
        }
        let (agent, mailbox) = (self.agent, self.agent.remote.mailbox());
        mailbox.handoff.open_during(
            |is_handed| self.spinner.spin(began, || is_handed() || !mailbox.is_empty()),
            |message| {
                self.crowding.note_letter(message.senders_core());
                agent.messaging.accept(message);
            },
        )
    }

    /// Blocks until a letter, a descriptor or a deadline wakes it, unless work has come or the whole group is idle.
    fn sleep(&mut self, scope: &mut Scope, began: Instant) -> Rest {
        self.publish_state(scope, began);
        let sleeper = &self.agent.remote.mailbox().sleeper;
        // A CPU profile then shows the sleep as "(idle)".
        scope.set_idle(true);
        let rest = sleeper.lie_down(!self.has_pending_work(scope), || self.has_mail());
        if rest == Rest::Asleep {
            let timeout = self.time_to_next_deadline();
            match self.agent.reactor.get() {
                Some(reactor) => reactor.wait(timeout),
                None => sleeper.block(timeout),
            }
            sleeper.rise();
        }
        scope.set_idle(false);
        rest
    }

    /// Updates what other threads read about this agent while it sleeps.
    fn publish_state(&mut self, scope: &mut Scope, now: Instant) {
        let (agent, cells, vitals) = (self.agent, &self.agent.realm.cells, self.agent.remote.vitals());
        if self.heap_noted.is_none_or(|noted| now - noted > HEAP_NOTE_TIME) {
            self.heap_noted = Some(now);
            vitals.note_heap(scope);
        }
        let can_wake_itself =
            cells.next_timer.get().is_finite() || cells.has_lasting_effects() || agent.reactor.get().is_some();
        vitals.is_alert.store(can_wake_itself, Relaxed);
    }

    fn time_to_next_deadline(&self) -> Option<Duration> {
        let (agent, cells) = (self.agent, &self.agent.realm.cells);
        let milliseconds = cells.next_timer.get().min(cells.next_frame.get()).max(0.0);
        let scripted = Duration::try_from_secs_f64(milliseconds / 1e3).ok().map(|since| agent.origin + since);
        let deadline = [scripted, agent.alarms.next_deadline(), self.next_v8_task].into_iter().flatten().min()?;
        Some(deadline.saturating_duration_since(Instant::now()))
    }
}
