//! What all the addons of one agent share, from the first one's loading to the agent's end.
#![allow(unsafe_code, reason = "addons hold plain pointers to these, and call without a V8 scope")]

use crate::abi::{Local, Scope};
use crate::cleanup::{self, Cleanups};
use crate::context::AsyncContexts;
use crate::env::Env;
use crate::loans::{LentStrings, Returns};
use crate::references::References;
use crate::scopes::Scopes;
use crate::threadsafe::Receivers;
use crate::work::Works;
use heddle_runtime::{Agent, Remote, bind};
use slab::Slab;
use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::mem::{ManuallyDrop, transmute};
use std::pin::Pin;
use std::sync::Arc;

thread_local!(static CURRENT: Cell<Option<&'static Host>> = const { Cell::new(None) });

/// A Rust scope that opens no V8 scope: its handles go to whichever is innermost, as those of Node-API do.
/// Making one for each call would cost more than most calls do.
struct StandingScope {
    scope: ManuallyDrop<Scope>,
    _storage: Pin<Box<v8::ScopeStorage<v8::CallbackScope<'static>>>>,
    _context: v8::Global<v8::Context>,
}

impl StandingScope {
    fn new(scope: &mut bind::Scope) -> Self {
        let context = v8::Global::new(scope, scope.get_current_context());
        // SAFETY: a persistent handle serves as a local one while it lives, and it is kept beside the scope. So is the
        // storage, which is pinned. The agent's isolate is entered for as long as there is a host.
        unsafe {
            let local = transmute::<&v8::Context, Local<v8::Context>>(context.open(scope));
            let mut storage = Box::pin(v8::CallbackScope::new(local));
            let mut pinned = storage.as_mut().init();
            let scope = ManuallyDrop::new((&raw mut *pinned).cast::<Scope>().read());
            Self { scope, _storage: storage, _context: context }
        }
    }
}

pub struct Host {
    pub remote: Remote,
    /// The agent has run its last script.
    pub is_closed: Cell<bool>,
    pub scopes: Scopes,
    pub references: References,
    pub returns: Arc<Returns>,
    pub strings: LentStrings,
    pub resolvers: RefCell<Slab<v8::Global<v8::PromiseResolver>>>,
    pub works: Works,
    pub receivers: Receivers,
    pub cleanups: Cleanups,
    pub contexts: AsyncContexts,
    pub buffer_prototype: v8::Global<v8::Value>,
    pub wrap_key: v8::Global<v8::Private>,
    pub tag_key: v8::Global<v8::Private>,
    /// The sum of `napi_adjust_external_memory`.
    pub external_bytes: Cell<i64>,
    pub envs: RefCell<Vec<&'static Env>>,
    standing: StandingScope,
}

/// Dropped with the agent. If the host is still there then, the agent was abandoned inside V8.
#[derive(Default)]
struct AbandonWatch;

impl Drop for AbandonWatch {
    fn drop(&mut self) {
        // The addon may have been in the middle of a call, so it is not entered again, and keeps its pointers.
        CURRENT.take().inspect(|host| cleanup::abandon(host));
    }
}

impl Host {
    #[inline]
    pub fn current() -> Option<&'static Host> {
        CURRENT.get()
    }

    pub fn start(scope: &mut bind::Scope, buffer_prototype: bind::Value) -> &'static Host {
        let agent = Agent::current();
        let [wrap_key, tag_key] = [(); 2].map(|()| v8::Global::new(scope, v8::Private::new(scope, None)));
        let host = Box::leak(Box::new(Host {
            remote: agent.remote(),
            is_closed: Cell::new(false),
            scopes: Scopes::default(),
            references: References::default(),
            returns: Returns::new(agent.remote()),
            strings: LentStrings::default(),
            resolvers: RefCell::default(),
            works: Works::default(),
            receivers: Receivers::default(),
            cleanups: Cleanups::default(),
            contexts: AsyncContexts::default(),
            buffer_prototype: v8::Global::new(scope, buffer_prototype),
            wrap_key,
            tag_key,
            external_bytes: Cell::new(0),
            envs: RefCell::default(),
            standing: StandingScope::new(scope),
        }));
        CURRENT.set(Some(host));
        agent.state::<AbandonWatch>();
        agent.at_end(Self::end);
        host
    }

    fn end() {
        let Some(host) = Self::current() else { return };
        cleanup::run(host);
        CURRENT.take();
        // SAFETY: these were leaked from boxes. No script runs again, the addons have been told that their
        // environments are gone, and whatever of ours comes later looks for the host in `CURRENT`.
        unsafe {
            host.envs.take().into_iter().for_each(|env| drop(Box::from_raw(std::ptr::from_ref(env).cast_mut())));
            drop(Box::from_raw(std::ptr::from_ref(host).cast_mut()));
        }
    }

    pub fn add_env(&'static self, version: i32, url: CString) -> &'static Env {
        let env = Box::leak(Box::new(Env::new(self, version, url)));
        self.envs.borrow_mut().push(env);
        env
    }

    #[inline(always)]
    pub fn scope(&self) -> Scope {
        // SAFETY: a scope is a pointer to pinned storage, which stays as it is: its context is already cached.
        unsafe { std::ptr::read(&*self.standing.scope) }
    }

    #[inline(always)]
    pub fn may_run_scripts(&self) -> bool {
        !self.is_closed.get() && !self.remote.is_terminating()
    }
}
