//! Thread-safe functions: a queue that any thread fills, and that the agent empties when its mailbox says so.
#![allow(unsafe_code, reason = "the addon's handle is a counted pointer")]

use crate::abi::{Data, Finalize, OrStatus, Out, Result, Status, Value, ensure};
use crate::cleanup::Cleanup;
use crate::context::{AsyncContext, capture};
use crate::env::Env;
use crate::host::Host;
use heddle_runtime::{Agent, Hold, Remote};
use parking_lot::{Condvar, Mutex, MutexGuard};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

/// After this many calls the loop does its other work.
const CALLS_PER_LETTER: usize = 256;

type CallJs = extern "C" fn(Option<&Env>, Value, Data, Data);

#[derive(Default)]
struct State {
    items: VecDeque<Data>,
    /// How many threads may still use the handle.
    users: usize,
    /// No more items are taken, and those that wait are not delivered.
    is_aborted: bool,
    /// A letter is on its way to the agent, or the agent is emptying the queue.
    is_announced: bool,
    is_finalized: bool,
}

/// The half that threads share. The addon's handle is one count of it, until it is finalized and has no users.
struct Queue {
    state: Mutex<State>,
    has_room: Condvar,
    /// Zero for none.
    limit: usize,
    context: Data,
    remote: Remote,
    /// Its key among the agent's receivers and clean-ups.
    serial: u64,
}

/// `napi_threadsafe_function`.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Handle(*const Queue);

impl Handle {
    /// A count for the length of a call, during which another thread may give up the handle's.
    fn queue(self) -> Result<Arc<Queue>> {
        ensure(!self.0.is_null(), Status::InvalidArg)?;
        // SAFETY: the addon promises to use the handle only while it has its count.
        unsafe {
            Arc::increment_strong_count(self.0);
            Ok(Arc::from_raw(self.0))
        }
    }
}

impl Queue {
    fn announce(&self, mut state: MutexGuard<State>) {
        if !std::mem::replace(&mut state.is_announced, true) {
            drop(state);
            self.post();
        }
    }

    fn post(&self) {
        let serial = self.serial;
        self.remote
            .post(move |_| _ = Host::current().and_then(|host| host.receivers.get(serial)).map(|one| one.deliver()));
    }

    /// Call after the last user has left, and after finalizing. It acts on whichever comes second.
    fn free_handle_if_unused(self: &Arc<Self>, state: &State) {
        if state.is_finalized && state.users == 0 {
            // SAFETY: this is the handle's count. Neither condition is ever undone, so it is given up once.
            unsafe { Arc::decrement_strong_count(Arc::as_ptr(self)) }
        }
    }

    fn push(self: Arc<Self>, item: Data, may_block: bool) -> Result {
        let mut state = self.state.lock();
        while self.limit > 0 && state.items.len() >= self.limit && !state.is_aborted {
            ensure(may_block, Status::QueueFull)?;
            ensure(Host::current().is_none_or(|host| host.remote.id() != self.remote.id()), Status::WouldDeadlock)?;
            self.has_room.wait(&mut state);
        }
        if state.is_aborted {
            // The caller may not use the handle again, not even to release it.
            state.users = state.users.checked_sub(1).required()?;
            self.free_handle_if_unused(&state);
            return Err(Status::Closing);
        }
        state.items.push_back(item);
        self.announce(state);
        Ok(())
    }

    fn acquire(self: Arc<Self>) -> Result {
        let mut state = self.state.lock();
        ensure(!state.is_aborted, Status::Closing)?;
        state.users += 1;
        Ok(())
    }

    fn release(self: Arc<Self>, aborts: bool) -> Result {
        let mut state = self.state.lock();
        state.users = state.users.checked_sub(1).required()?;
        self.free_handle_if_unused(&state);
        if (aborts || state.users == 0) && !state.is_aborted {
            state.is_aborted = aborts;
            self.has_room.notify_all();
            self.announce(state);
        }
        Ok(())
    }

    /// Returns the items that were waiting.
    fn abort(&self) -> VecDeque<Data> {
        let mut state = self.state.lock();
        state.is_aborted = true;
        self.has_room.notify_all();
        std::mem::take(&mut state.items)
    }
}

/// The half that stays on the agent's thread.
struct Receiver {
    env: &'static Env,
    queue: Arc<Queue>,
    function: Option<v8::Global<v8::Function>>,
    call_js: Option<CallJs>,
    finalize: Option<(Finalize, Data)>,
    context: AsyncContext,
    hold: Cell<Option<Hold>>,
}

impl Receiver {
    fn deliver(&self) {
        let (queue, host) = (&self.queue, self.env.host);
        for _ in 0..CALLS_PER_LETTER {
            if host.remote.is_ending() {
                return;
            }
            let mut state = queue.state.lock();
            if state.is_aborted || (state.items.is_empty() && state.users == 0) {
                state.is_aborted = true;
                drop(state);
                return host.receivers.finalize(queue.serial);
            }
            let Some(item) = state.items.pop_front() else {
                state.is_announced = false;
                return;
            };
            drop(state);
            queue.has_room.notify_one();
            self.env.run_task(self.context.as_ref(), || self.call(item));
        }
        queue.post();
    }

    fn call(&self, item: Data) {
        let scope = &self.env.host.scope();
        let function = self.function.as_ref().map(|function| v8::Local::new(scope, function));
        if let Some(call_js) = self.call_js {
            call_js(Some(self.env), function.map_or(Value::NULL, Value::from), self.queue.context, item);
        } else {
            self.env.script(|scope| {
                function.and_then(|it| it.call(scope, v8::undefined(scope).into(), &[])).map(drop).or_fail()
            });
        }
    }

    /// With no environment, the addon knows that it is only to free each item.
    fn discard_items(&self) {
        for item in self.queue.abort() {
            self.call_js.inspect(|call_js| call_js(None, Value::NULL, self.queue.context, item));
        }
    }
}

#[derive(Default)]
pub struct Receivers(RefCell<FxHashMap<u64, Rc<Receiver>>>);

impl Receivers {
    fn get(&self, serial: u64) -> Option<Rc<Receiver>> {
        self.0.borrow().get(&serial).cloned()
    }

    pub fn finalize(&self, serial: u64) {
        let Some(receiver) = self.get(serial) else { return };
        let Receiver { env, queue, .. } = &*receiver;
        env.host.cleanups.remove(serial);
        receiver.discard_items();
        if let Some((finalize, data)) = receiver.finalize {
            env.run_task(receiver.context.as_ref(), || finalize(Some(env), data, queue.context));
        }
        self.0.borrow_mut().remove(&serial);
        let mut state = queue.state.lock();
        state.is_finalized = true;
        queue.free_handle_if_unused(&state);
    }

    /// Frees every thread that waits for room, or for the answer to a call.
    pub fn discard_all(&self) {
        let receivers: Vec<_> = self.0.borrow().values().cloned().collect();
        receivers.iter().for_each(|receiver| receiver.discard_items());
    }

    /// As [`Self::discard_all`], without entering the addon.
    pub fn abandon(&self) {
        self.0.take().values().for_each(|receiver| drop(receiver.queue.abort()));
    }
}

fn set_hold(env: &Env, handle: Handle, hold: Option<Hold>) -> Result {
    if let Some(receiver) = env.host.receivers.get(handle.queue()?.serial) {
        receiver.hold.set(hold);
    }
    Ok(())
}

api! {
    plain fn napi_create_threadsafe_function(
        env, scope, function: Value, _resource: Value, name: Value, limit: usize, users: usize, finalize_data: Data,
        finalize: Option<Finalize>, context: Data, call_js: Option<CallJs>, result: Out<Handle>,
    ) {
        name.get()?;
        result.check()?;
        let function = function.optional().map(|_| function.cast::<v8::Function>(Status::InvalidArg)).transpose()?;
        ensure(users > 0 && (function.is_some() || call_js.is_some()), Status::InvalidArg)?;
        let (host, state) = (env.host, Mutex::new(State { users, ..Default::default() }));
        let (serial, remote) = (host.cleanups.add(Cleanup::Threadsafe), host.remote.clone());
        let queue = Arc::new(Queue { state, has_room: Condvar::new(), limit, context, remote, serial });
        result.set(Handle(Arc::into_raw(queue.clone())))?;
        let receiver = Receiver {
            env,
            queue,
            function: function.map(|function| v8::Global::new(scope, function)),
            call_js,
            finalize: finalize.map(|finalize| (finalize, finalize_data)),
            context: capture(scope),
            hold: Cell::new(Some(Agent::current().hold())),
        };
        host.receivers.0.borrow_mut().insert(serial, Rc::new(receiver));
        Ok(())
    }

    plain fn napi_ref_threadsafe_function(env, _, handle: Handle) {
        set_hold(env, handle, Some(Agent::current().hold()))
    }

    plain fn napi_unref_threadsafe_function(env, _, handle: Handle) {
        set_hold(env, handle, None)
    }
}

export! {
    fn napi_get_threadsafe_function_context(handle: Handle, result: Out<Data>) -> Status {
        handle.queue().and_then(|queue| result.set(queue.context)).into()
    }

    fn napi_call_threadsafe_function(handle: Handle, item: Data, mode: u32) -> Status {
        handle.queue().and_then(|queue| queue.push(item, mode != 0)).into()
    }

    fn napi_acquire_threadsafe_function(handle: Handle) -> Status {
        handle.queue().and_then(Queue::acquire).into()
    }

    fn napi_release_threadsafe_function(handle: Handle, mode: u32) -> Status {
        handle.queue().and_then(|queue| queue.release(mode != 0)).into()
    }
}
