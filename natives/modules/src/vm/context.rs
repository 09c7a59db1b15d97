//! Further contexts in an agent's isolate. A script holds one by its global object.
#![allow(unsafe_code, reason = "opens a scope from the context that V8 passes to a callback")]

use super::interceptors;
use heddle_runtime::bind::{Call, Error, Result, Scope, name};

/// Each context made here has this mark, which says whether it may compile WebAssembly.
fn mark<'s>(scope: &Scope<'s, '_>) -> v8::Local<'s, v8::Private> {
    v8::Private::for_api(scope, Some(name(scope, "heddle:vm")))
}

fn allows_wasm(scope: &Scope, context: v8::Local<v8::Context>) -> Option<bool> {
    let allows = context.get_extras_binding_object(scope).get_private(scope, mark(scope))?;
    allows.is_boolean().then(|| allows.is_true())
}

pub fn is_from_vm(scope: &Scope, context: v8::Local<v8::Context>) -> bool {
    allows_wasm(scope, context).is_some()
}

extern "C" fn may_compile_wasm(context: v8::Local<v8::Context>, _source: v8::Local<v8::String>) -> bool {
    // SAFETY: V8 calls this on the isolate's thread, with one of its contexts.
    v8::callback_scope!(unsafe scope, context);
    v8::scope!(let scope, scope);
    allows_wasm(scope, context) != Some(false)
}

pub fn create(call: &mut Call) -> Result<()> {
    let sandbox: Option<v8::Local<v8::Object>> = call.arg(0)?;
    let (allows_strings, allows_wasm, has_own_queue): (bool, bool, bool) = (call.arg(1)?, call.arg(2)?, call.arg(3)?);
    let scope = &mut *call.scope;
    // The crate panics if V8 makes no context, as when the stack runs out. This leaves room for it.
    heddle_runtime::call_builtin(scope, "node/internal/vm/contexts", "checkStack", ())?;
    // Once the context is made, it keeps its queue alive.
    let queue = has_own_queue.then(|| v8::MicrotaskQueue::new(scope, v8::MicrotasksPolicy::Explicit));
    let options = v8::ContextOptions {
        global_template: sandbox.map(|sandbox| interceptors::template(scope, sandbox)),
        microtask_queue: queue.as_deref().map(|queue| std::ptr::from_ref(queue).cast_mut()),
        global_object: None,
    };
    let context = interceptors::suspended(|| v8::Context::new(scope, options));
    context.set_security_token(scope.get_current_context().get_security_token(scope));
    context.set_allow_generation_from_strings(allows_strings && context.is_code_generation_from_strings_allowed());
    let allows = v8::Boolean::new(scope, allows_wasm).into();
    context.get_extras_binding_object(scope).set_private(scope, mark(scope), allows).ok_or(Error::THROWN)?;
    if !allows_wasm {
        scope.set_allow_wasm_code_generation_callback(may_compile_wasm);
    }
    let global = context.global(scope);
    call.reply(global)
}

/// The context whose global object is the argument at `index`, or else the agent's own.
pub fn argument<'s>(call: &mut Call<'_, 's, '_>, index: i32) -> Result<v8::Local<'s, v8::Context>> {
    match call.arg::<Option<v8::Local<v8::Object>>>(index)? {
        Some(global) => global.get_creation_context(call.scope).ok_or_else(|| Error::type_error("Expected a context")),
        None => Ok(call.scope.get_current_context()),
    }
}

pub fn run_microtasks(call: &mut Call) -> Result<()> {
    let context = argument(call, 0)?;
    if let Some(queue) = context.get_microtask_queue() {
        queue.perform_checkpoint(call.scope);
    }
    Ok(())
}
