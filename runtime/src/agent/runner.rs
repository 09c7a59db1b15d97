//! One thread's isolate. It runs one agent at a time, each in a context of its own.

use crate::agent::realm::Realm;
use crate::agent::{natives, thread_state, time_zone};
use crate::bind::ToJs;
use crate::engine::engine;
use crate::event_loop::v8_tasks::V8Tasks;
use crate::memory::{abandon, external, guard, heap_limit::HeapLimit};
use crate::{Agent, Environment, Exit, Limits, Remote, event_loop, observer, trace, warn};
use heddle_ipc::Port;
use std::rc::Rc;
use std::sync::Arc;

/// An isolate that holds more than this, garbage included, is cheaper to replace than to clean.
const REUSABLE_BYTES: usize = 16 << 20;

/// What an agent starts from. `js/core/start.js` describes the record that says what it runs.
pub struct Launch {
    pub remote: Remote,
    pub environment: Environment,
    /// Leads to the agent's creator. Without `record`, its first message is the record.
    pub port: Option<Port>,
    /// The record as JSON.
    pub record: Option<String>,
}

pub struct AgentRunner {
    /// Declared before the isolate, so that it is dropped first.
    prepared: Option<Realm>,
    tasks: Arc<V8Tasks>,
    _time_zone: time_zone::Subscription,
    isolate: v8::OwnedIsolate,
    /// Declared after the isolate, whose callbacks use it.
    heap_limit: Box<HeapLimit>,
    /// The thread's, before any agent ran.
    priority: i32,
    is_reusable: bool,
}

impl AgentRunner {
    /// The calling thread needs a stack of [`Limits::thread_stack`].
    pub fn new(limits: &Limits) -> Self {
        let setup = &engine().setup;
        let params = v8::CreateParams::default()
            .snapshot_blob(setup.image.snapshot.into())
            .external_references(heddle_snapshot::external_references(setup.image.core).into())
            .array_buffer_allocator(guard::buffer_allocator())
            .set_code_range_size_in_bytes(limits.code_range())
            .set_max_old_generation_size_in_bytes(limits.old_generation)
            .set_max_young_generation_size_in_bytes(limits.young_generation);
        let (mut isolate, tasks) =
            heddle_engine::stack::create_with_stack(params, limits.stack, V8Tasks::create_isolate);
        heddle_engine::fiber::prepare_isolate(&mut isolate);
        isolate.set_microtasks_policy(v8::MicrotasksPolicy::Explicit);
        isolate.set_promise_reject_callback(natives::on_rejection);
        let (heap_limit, _time_zone) = (HeapLimit::enforce(&mut isolate), time_zone::Subscription::new(&isolate));
        guard::guard(&mut isolate, limits.array_buffers);
        heddle_engine::heap::watch_collections(&mut isolate);
        crate::observe::vitals::watch_heap(&mut isolate);
        (setup.prepare_isolate)(&mut isolate);
        Self {
            prepared: None,
            tasks,
            _time_zone,
            isolate,
            heap_limit,
            priority: thread_state::priority(),
            is_reusable: true,
        }
    }

    /// Makes the next agent's context ahead of time.
    pub fn prepare(&mut self) {
        self.prepared = Realm::new(&mut self.isolate);
        thread_state::restart_cpu_time();
    }

    /// Whether nothing of the last agent could run or be seen in another.
    pub fn is_reusable(&self) -> bool {
        self.is_reusable
    }

    /// Runs an agent to its end, and releases all that it held. The caller then retires its [`Remote`].
    pub fn run(&mut self, launch: Launch) -> Exit {
        self.is_reusable = false;
        let Some(realm) = self.prepared.take().or_else(|| Realm::new(&mut self.isolate)) else {
            warn("the runtime could not set up its globals; check --v8-flags");
            return Exit::Code(1);
        };
        let Launch { remote, environment, port, record } = launch;
        abandon::note_running(Some(self));
        remote.attach(&self.isolate);
        self.tasks.wake_through(Some(remote.mailbox().clone()));

        v8::scope!(let scope, &mut self.isolate);
        let context = v8::Local::new(scope, &realm.context);
        let agent = {
            let scope = &mut v8::ContextScope::new(scope, context);
            let agent = Rc::new(Agent::new(scope, realm, remote, environment, self.tasks.clone()));
            agent.enter();
            trace::begin_agent(agent.id);
            agent.publish_heap(scope);
            agent.run_task(scope, |scope| {
                let port = port.map(|port| agent.messaging.adopt(port));
                let arguments = (agent.id, agent.time_origin(), port, record).to_js(scope)?;
                agent.realm.call(scope, &agent.realm.hooks.start, &[arguments]).map(drop)
            });
            event_loop::run(&agent, scope);
            agent.run_endings();
            abandon::note_running(None);
            trace::end_agent();
            observer().inspect(|observer| (observer.end)(Some(scope)));
            scope.set_continuation_preserved_embedder_data(v8::undefined(scope).into());
            agent.leave();
            agent
        };
        self.tasks.wake_through(None);
        let exit = agent.remote.detach();
        context.detach_global();

        let (heap, shared_bytes) = (scope.get_heap_statistics(), external::close_account(scope));
        self.is_reusable = exit != Exit::OutOfMemory
            && observer().is_none()
            && !agent.realm.cells.has_lasting_effects()
            && !scope.has_pending_background_tasks()
            && !self.heap_limit.is_raised()
            && thread_state::priority() == self.priority
            && heap.used_heap_size() + heap.external_memory() + shared_bytes < REUSABLE_BYTES;
        scope.clear_kept_objects();
        heddle_ipc::clone::forget_texts(scope);
        exit
    }
}

impl Drop for AgentRunner {
    fn drop(&mut self) {
        guard::release_guard();
        heddle_ipc::clone::forget_texts(&mut self.isolate);
        self.tasks.forget(&self.isolate);
    }
}
