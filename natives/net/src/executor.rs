//! Runs an agent's futures in the pending phase of its loop.
//!
//! Futures never touch V8: they [`emit`] events, which are delivered between passes. So a batch of sockets is read,
//! then its scripts run, then its answers are written. Every future is dropped when the agent ends.
#![allow(unsafe_code, reason = "a waker that is only a task's key")]

use heddle_runtime::Agent;
use heddle_runtime::bind::Scope;
use slab::Slab;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};
use std::time::{Duration, Instant};

/// After this long the loop gets its turn, and finished answers are written, whatever is still queued.
const TIME_BUDGET: Duration = Duration::from_millis(1);
/// How many times in a row tasks may wake each other before events are delivered.
const MAX_PASSES: usize = 16;
const KEY_BITS: u32 = 24;
/// Keeps a [`TaskId`] exact as a JavaScript number.
const GENERATIONS: u64 = 1 << (53 - KEY_BITS);

type Event = Box<dyn FnOnce(&mut Scope)>;

/// Names one task. It is harmless to use after the task has ended.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct TaskId(pub u64);

impl TaskId {
    fn key(self) -> usize {
        (self.0 % (1 << KEY_BITS)) as usize
    }

    pub fn wake(self) {
        with_executor(|executor| executor.wake(self));
    }
}

struct Task {
    id: TaskId,
    queued: bool,
    /// Absent while it is being polled.
    future: Option<Pin<Box<dyn Future<Output = ()>>>>,
}

struct Executor {
    agent: Weak<Agent>,
    tasks: RefCell<Slab<Task>>,
    ready: RefCell<VecDeque<TaskId>>,
    events: RefCell<VecDeque<Event>>,
    generation: Cell<u64>,
    polling: Cell<TaskId>,
    run_expected: Cell<bool>,
    on_end: Cell<Option<Box<dyn FnOnce()>>>,
}

thread_local! {
    static EXECUTOR: RefCell<Option<Rc<Executor>>> = const { RefCell::new(None) };
}

fn with_executor<T>(action: impl FnOnce(&Executor) -> T) -> Option<T> {
    // Not borrowed meanwhile, since an agent can be abandoned in the middle of an event.
    EXECUTOR.try_with(|executor| executor.borrow().clone()).ok().flatten().as_deref().map(action)
}

/// Ties the thread's executor to its current agent.
struct Owner;

impl Default for Owner {
    fn default() -> Self {
        EXECUTOR.set(Some(Rc::new(Executor {
            agent: Rc::downgrade(&Agent::current()),
            tasks: RefCell::default(),
            ready: RefCell::default(),
            events: RefCell::default(),
            generation: Cell::new(0),
            polling: Cell::default(),
            run_expected: Cell::new(false),
            on_end: Cell::new(None),
        })));
        Self
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        with_executor(|executor| {
            executor.run_expected.set(true);
            if let Some(on_end) = executor.on_end.take() {
                on_end();
                executor.poll_tasks();
            }
        });
        // An abandoned frame may keep the executor itself for good.
        drop(EXECUTOR.take().map(|executor| (executor.tasks.take(), executor.events.take())));
    }
}

impl Executor {
    fn wake(&self, id: TaskId) {
        let newly_ready = match self.tasks.borrow_mut().get_mut(id.key()) {
            Some(task) => task.id == id && !std::mem::replace(&mut task.queued, true),
            None => false,
        };
        if newly_ready {
            self.ready.borrow_mut().push_back(id);
            self.expect_run();
        }
    }

    fn expect_run(&self) {
        if !self.run_expected.replace(true)
            && let Some(agent) = self.agent.upgrade()
        {
            agent.defer(|scope| _ = with_executor(|executor| executor.run(scope)));
        }
    }

    fn run(&self, scope: &mut Scope) {
        let deadline = Instant::now() + TIME_BUDGET;
        let mut in_time = true;
        self.poll_tasks();
        while in_time && !self.events.borrow().is_empty() {
            while in_time && let Some(event) = self.next_event() {
                v8::scope!(let scope, scope);
                event(scope);
                in_time = Instant::now() < deadline;
            }
            self.poll_tasks();
        }
        self.run_expected.set(false);
        if !self.events.borrow().is_empty() || !self.ready.borrow().is_empty() {
            self.expect_run();
        }
    }

    fn next_event(&self) -> Option<Event> {
        self.events.borrow_mut().pop_front()
    }

    fn poll_tasks(&self) {
        for _ in 0..MAX_PASSES {
            let count = self.ready.borrow().len();
            if count == 0 {
                return;
            }
            for _ in 0..count {
                let id = self.ready.borrow_mut().pop_front();
                id.into_iter().for_each(|id| self.poll(id));
            }
        }
    }

    fn poll(&self, id: TaskId) {
        let future = self.tasks.borrow_mut().get_mut(id.key()).filter(|task| task.id == id).and_then(|task| {
            task.queued = false;
            task.future.take()
        });
        let Some(mut future) = future else { return };
        self.polling.set(id);
        let waker = waker(id);
        // A panic costs one connection, not the process.
        let outcome = catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(&mut Context::from_waker(&waker))));
        match outcome {
            Ok(Poll::Pending) => self.tasks.borrow_mut()[id.key()].future = Some(future),
            _ => drop(self.tasks.borrow_mut().remove(id.key())),
        }
    }
}

fn waker(id: TaskId) -> Waker {
    fn raw(id: *const ()) -> RawWaker {
        RawWaker::new(id, &RawWakerVTable::new(raw, wake, wake, drop))
    }
    fn wake(id: *const ()) {
        TaskId(id.addr() as u64).wake();
    }
    // SAFETY: the pointer is a number that is never dereferenced, and waking touches only the calling thread's state.
    unsafe { Waker::from_raw(raw(std::ptr::without_provenance(id.0 as usize))) }
}

pub fn ensure_executor() {
    if with_executor(|_| ()).is_none() {
        Agent::current().state::<Owner>();
    }
}

/// Starts a task. It holds nothing open by itself.
pub fn spawn(future: impl Future<Output = ()> + 'static) -> TaskId {
    ensure_executor();
    let start = |executor: &Executor| {
        let generation = executor.generation.get() % (GENERATIONS - 1) + 1;
        executor.generation.set(generation);
        let id = TaskId(generation << KEY_BITS | executor.tasks.borrow().vacant_key() as u64);
        executor.tasks.borrow_mut().insert(Task { id, queued: false, future: Some(Box::pin(future)) });
        executor.wake(id);
        id
    };
    with_executor(start).unwrap_or_default()
}

/// Drops a task other than the one being polled.
pub fn cancel(id: TaskId) {
    with_executor(|executor| {
        let mut tasks = executor.tasks.borrow_mut();
        let is_waiting = tasks.get(id.key()).is_some_and(|task| task.id == id && task.future.is_some());
        is_waiting.then(|| tasks.remove(id.key()))
    });
}

/// The task being polled.
pub fn current_task() -> TaskId {
    with_executor(|executor| executor.polling.get()).unwrap_or_default()
}

/// Queues a call into JavaScript.
pub fn emit(event: impl FnOnce(&mut Scope) + 'static) {
    with_executor(|executor| {
        executor.events.borrow_mut().push_back(Box::new(event));
        executor.expect_run();
    });
}

/// When the agent ends, runs `action` and then the tasks that it woke, for as long as they need not wait.
pub fn on_agent_end(action: impl FnOnce() + 'static) {
    ensure_executor();
    with_executor(|executor| executor.on_end.set(Some(Box::new(action))));
}

/// Lets the tasks that are ready run first.
pub async fn yield_now() {
    let mut yielded = false;
    std::future::poll_fn(|context| {
        if std::mem::replace(&mut yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// A value that any number of tasks can wait for.
pub struct Promise<T> {
    value: RefCell<Option<T>>,
    waiters: RefCell<Vec<TaskId>>,
}

impl<T: Clone> Promise<T> {
    pub fn new() -> Rc<Self> {
        Rc::new(Self { value: RefCell::new(None), waiters: RefCell::default() })
    }

    pub fn resolve(&self, value: T) {
        self.value.replace(Some(value));
        self.waiters.take().into_iter().for_each(TaskId::wake);
    }

    pub async fn get(&self) -> T {
        self.waiters.borrow_mut().push(current_task());
        std::future::poll_fn(|_| self.value.borrow().clone().map_or(Poll::Pending, Poll::Ready)).await
    }
}

/// What hyper starts its HTTP/2 tasks with.
#[derive(Clone, Copy)]
pub struct Spawner;

impl<F: Future + 'static> hyper::rt::Executor<F> for Spawner {
    fn execute(&self, future: F) {
        spawn(async move { drop(future.await) });
    }
}
