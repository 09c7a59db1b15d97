//! The async context, which `AsyncLocalStorage` reads, as an addon carries it to a later callback.
//!
//! An addon only ever runs inside a task, so the checkpoint that Node makes after a callback comes at that task's end.

use crate::abi::{Items, Key, Local, OrStatus, Out, Scope, Status, Value, ensure};
use crate::functions::call;
use heddle_runtime::Agent;
use heddle_runtime::bind::{self, Call};
use slab::Slab;
use std::cell::RefCell;

pub type AsyncContext = Option<v8::Global<v8::Value>>;

pub fn capture(scope: &Scope) -> AsyncContext {
    let context = scope.get_continuation_preserved_embedder_data();
    (!context.is_undefined()).then(|| v8::Global::new(scope, context))
}

fn restore(scope: &Scope, context: &AsyncContext) {
    let context = context.as_ref().map_or(v8::undefined(scope).into(), |context| Local::new(scope, context));
    scope.set_continuation_preserved_embedder_data(context);
}

#[derive(Default)]
pub struct AsyncContexts {
    kept: RefCell<Slab<AsyncContext>>,
    /// What each open callback scope has replaced.
    outer: RefCell<Vec<AsyncContext>>,
}

impl AsyncContexts {
    /// Returns the context from before. With no key, that one stays.
    fn enter(&self, scope: &Scope, key: Key) -> AsyncContext {
        let outer = capture(scope);
        key.index().ok().and_then(|index| self.kept.borrow().get(index).map(|context| restore(scope, context)));
        outer
    }
}

/// Set once `node:domain` is loaded. It is called on the receiver, with the callback and its arguments.
#[derive(Default)]
struct CallbackRunner(RefCell<Option<v8::Global<v8::Value>>>);

/// `setCallbackRunner(run)` has `run` make the callbacks that come with no async context.
pub fn set_callback_runner(call: &mut Call) -> bind::Result<()> {
    let run: v8::Local<v8::Value> = call.arg(0)?;
    Agent::current().state::<CallbackRunner>().0.replace(Some(v8::Global::new(call.scope, run)));
    Ok(())
}

api! {
    plain fn napi_async_init(env, scope, _resource: Value, name: Value, result: Out<Key>) {
        name.get()?;
        result.check()?;
        result.set(env.host.contexts.kept.borrow_mut().insert(capture(scope)))
    }

    plain fn napi_async_destroy(env, _, context: Key) {
        env.host.contexts.kept.borrow_mut().try_remove(context.index()?).map(drop).required()
    }

    script fn napi_make_callback(
        env, scope, context: Key, receiver: Value, function: Value, count: usize, arguments: Items<Value>, result: Out<Value>,
    ) {
        let (receiver, arguments) = (receiver.object(scope)?, arguments.locals(count)?);
        let runner = Agent::current().state::<CallbackRunner>().0.borrow().as_ref().map(|run| Local::new(scope, run));
        if let (Some(runner), Err(_)) = (runner, context.index()) {
            let callback = function.cast::<v8::Function>(Status::InvalidArg)?;
            return call(scope, receiver.into(), runner.into(), &[&[callback.into()], arguments].concat(), result);
        }
        let outer = env.host.contexts.enter(scope, context);
        let outcome = call(scope, receiver.into(), function, arguments, result);
        restore(scope, &outer);
        outcome
    }

    plain fn napi_open_callback_scope(env, scope, _resource: Value, context: Key, result: Out<Key>) {
        result.check()?;
        let mut outer = env.host.contexts.outer.borrow_mut();
        outer.push(env.host.contexts.enter(scope, context));
        result.set(outer.len() - 1)
    }

    plain fn napi_close_callback_scope(env, scope, key: Key) {
        let mut outer = env.host.contexts.outer.borrow_mut();
        ensure(key.index()? < outer.len(), Status::CallbackScopeMismatch)?;
        outer.pop().inspect(|context| restore(scope, context));
        Ok(())
    }
}
