//! The loop that every agent runs, on its own thread. `docs/event-loop.md` states its promises.
//!
//! Timers, immediates and close events are queued in JavaScript. A phase enters it only when a shared cell says that
//! there is something to do, and then once for a whole batch; the checkpoint after each task happens there.

pub(crate) mod alarms;
pub(crate) mod atomics_wait;
pub(crate) mod cells;
mod deadlines;
mod gather;
mod placement;
pub(crate) mod reactor;
pub(crate) mod spin;
pub(crate) mod v8_tasks;
mod wait;

use crate::bind::Scope;
use crate::trace::{self, Phase};
use crate::{Agent, call_builtin};
use gather::Gatherer;
use heddle_ipc::{Letter, Rest};
use placement::Crowding;
use spin::Spinner;
use std::time::{Duration, Instant};

/// The most letters that one turn takes from the mailbox, and the time after which it takes no more.
const POLL_LETTERS: usize = 1024;
const POLL_TIME: Duration = Duration::from_millis(2);

pub fn run(agent: &Agent, scope: &mut Scope) {
    let mut turns = Turns {
        agent,
        now: Instant::now(),
        crowding: Crowding::default(),
        gatherer: Gatherer::default(),
        spinner: Spinner::default(),
        next_v8_task: agent.v8_tasks.next_deadline(),
        heap_noted: None,
        has_just_waited: false,
    };
    while !agent.is_ending() {
        v8::scope!(let scope, scope);
        turns.timers(scope);
        turns.pending(scope);
        turns.idle_and_prepare(scope);
        if turns.wait(scope) == Rest::AllIdle {
            turns.finish(scope);
            continue;
        }
        turns.poll(scope);
        turns.check(scope);
        turns.close(scope);
    }
}

struct Turns<'a> {
    agent: &'a Agent,
    /// As of the last look at the clock.
    now: Instant,
    crowding: Crowding,
    gatherer: Gatherer,
    spinner: Spinner,
    next_v8_task: Option<Instant>,
    heap_noted: Option<Instant>,
    /// Whether no task has run since `now`.
    has_just_waited: bool,
}

impl Turns<'_> {
    fn timers(&mut self, scope: &mut Scope) {
        trace::phase(Phase::Timers);
        let agent = self.agent;
        self.now = Instant::now();
        agent.remote.vitals().note_phase(self.now, false);
        let time = agent.clock(self.now);
        agent.realm.cells.visit_began.set(time);
        if agent.realm.cells.next_timer.get() <= time {
            agent.run_hook(scope, &agent.realm.hooks.run_timers, &[]);
        }
        while !agent.is_ending()
            && let Some(alarm) = agent.alarms.take_due(self.now)
        {
            alarm(scope);
        }
    }

    fn pending(&mut self, scope: &mut Scope) {
        trace::phase(Phase::Pending);
        let agent = self.agent;
        let count = agent.deferred.borrow().len();
        let next = || agent.deferred.borrow_mut().pop_front().filter(|_| !agent.is_ending());
        for task in std::iter::from_fn(next).take(count) {
            v8::scope!(let scope, scope);
            task(scope);
        }
        if agent.realm.cells.tasks.get() != 0 {
            agent.run_hook(scope, &agent.realm.hooks.run_pending, &[]);
        }
    }

    fn idle_and_prepare(&mut self, scope: &mut Scope) {
        trace::phase(Phase::Idle);
        let agent = self.agent;
        if agent.realm.cells.next_frame.get() <= agent.clock(self.now) {
            let is_busy = self.has_runnable_task() || !agent.remote.mailbox().is_empty();
            agent.run_hook(scope, &agent.realm.hooks.run_frame, &[v8::Boolean::new(scope, is_busy).into()]);
        }
    }

    fn poll(&mut self, scope: &mut Scope) {
        trace::phase(Phase::Poll);
        let agent = self.agent;
        let (mailbox, deadline) = (agent.remote.mailbox(), self.now + POLL_TIME);
        let mut now = Some(self.now).filter(|_| self.has_just_waited);
        let letters = if mailbox.is_empty() { 0 } else { mailbox.len().min(POLL_LETTERS) };
        for letter in std::iter::from_fn(|| mailbox.take()).take(letters) {
            match letter {
                Letter::Port { token, core } => {
                    self.crowding.note_letter(core as usize);
                    agent.messaging.notify(token);
                }
                Letter::OneMessage(token) => agent.messaging.note_one(token),
                Letter::Nudge => self.next_v8_task = agent.v8_tasks.next_deadline(),
                Letter::Task(_) if agent.is_ending() => return,
                Letter::Task(task) => {
                    v8::scope!(let scope, scope);
                    task(scope);
                    if *now.insert(Instant::now()) > deadline {
                        break;
                    }
                }
            }
        }
        agent.messaging.deliver(agent, scope, now);
        agent.reactor.get().inspect(|reactor| reactor.dispatch(agent, scope));
        if self.is_v8_task_due() {
            self.run_v8_tasks(scope);
        }
    }

    fn run_v8_tasks(&mut self, scope: &mut Scope) {
        let agent = self.agent;
        while !agent.is_ending()
            && let Some(task) = agent.v8_tasks.take_due(self.now)
        {
            agent.run_task(scope, |_| {
                task.run();
                Ok(())
            });
        }
        self.next_v8_task = agent.v8_tasks.next_deadline();
    }

    fn check(&mut self, scope: &mut Scope) {
        trace::phase(Phase::Check);
        let agent = self.agent;
        agent.requests.note_check_phase();
        if agent.realm.cells.immediates.get() != 0 {
            agent.run_hook(scope, &agent.realm.hooks.run_immediates, &[]);
        }
    }

    fn close(&mut self, scope: &mut Scope) {
        trace::phase(Phase::Close);
        let agent = self.agent;
        if agent.realm.cells.closes.get() != 0 {
            agent.run_hook(scope, &agent.realm.hooks.run_closes, &[]);
        }
    }

    /// Nothing more can happen in the whole group: `beforeExit`, and unless that starts something, `exit`.
    fn finish(&mut self, scope: &mut Scope) {
        trace::phase(Phase::Exit);
        let agent = self.agent;
        let mailbox = agent.remote.mailbox();
        agent.run_task(scope, |scope| call_builtin(scope, "core/start", "beforeExit", ()).map(drop));
        if !self.has_runnable_task()
            && !self.has_pending_work(scope)
            && mailbox.sleeper.is_alone()
            && mailbox.is_empty()
        {
            agent.is_finishing.set(true);
            agent.run_task(scope, |scope| call_builtin(scope, "core/start", "finish", ()).map(drop));
        }
    }

    fn has_runnable_task(&self) -> bool {
        let (agent, cells) = (self.agent, &self.agent.realm.cells);
        cells.awaited_immediates.get() | cells.tasks.get() | cells.closes.get() != 0
            || agent.messaging.has_ready_ports()
            || !agent.deferred.borrow().is_empty()
            || self.is_v8_task_due()
    }

    /// Such a task may settle a promise, so the agent is not idle before it has run.
    fn is_v8_task_due(&self) -> bool {
        self.next_v8_task.is_some_and(|deadline| deadline <= self.now)
    }

    fn has_pending_work(&self, scope: &Scope) -> bool {
        self.agent.is_held() || scope.has_pending_background_tasks()
    }
}
