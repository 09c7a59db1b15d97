//! `SourceTextModule` and `SyntheticModule`. Their rules are in `js/node/internal/vm/modules.js`.
#![allow(unsafe_code, reason = "opens a scope from the context that V8 passes to a callback")]

use super::{context, handle, script};
use crate::attributes;
use crate::host::{guarded, resolved};
use heddle_runtime::bind::{Call, Error, Exports, FromJs, List, Result, Scope, ToJs, Value};
use heddle_runtime::{Agent, call_builtin};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::num::NonZeroI32;
use v8::script_compiler::{self, NoCacheReason};
use v8::{Local, Module, ModuleStatus, Object};

pub fn install(exports: &mut Exports) {
    exports.function("compileModule", compile);
    exports.function("createSynthetic", create_synthetic);
    exports.function("moduleRequests", requests);
    exports.function("moduleStatus", |call| argument(call).and_then(|module| call.reply(module.get_status() as u32)));
    exports.function("moduleError", |call| {
        let module = argument(call)?;
        call.reply((module.get_status() == ModuleStatus::Errored).then(|| module.get_exception()))
    });
    exports.function("moduleNamespace", |call| linked(call).and_then(|it| call.reply(it.get_module_namespace())));
    exports.function("hasAsyncGraph", |call| linked(call).and_then(|module| call.reply(module.is_graph_async())));
    exports.function("hasTopLevelAwait", |call| argument(call).and_then(|it| call.reply(it.has_top_level_await())));
    exports.function("instantiate", instantiate);
    exports.function("evaluate", evaluate);
    exports.function("follow", follow);
    exports.function("setExport", |call| {
        let (module, key, value) = (linked(call)?, call.arg(1)?, call.arg(2)?);
        if !module.is_synthetic_module() {
            return Err(Error::type_error("Only a SyntheticModule has exports to set").code("ERR_INVALID_THIS"));
        }
        module.set_synthetic_module_export(call.scope, key, value).map(drop).ok_or(Error::THROWN)
    });
}

/// V8's callbacks name a module, and this leads from it to its handle without keeping either alive.
#[derive(Default)]
struct Handles {
    by_hash: RefCell<FxHashMap<NonZeroI32, Vec<v8::Weak<Object>>>>,
    sweep_at: Cell<usize>,
}

fn register<'s>(scope: &mut Scope<'s, '_>, module: Local<Module>) -> Result<Local<'s, Object>> {
    let handle = handle::new(scope, module.into())?;
    let (weak, handles) = (v8::Weak::new(scope, handle), Agent::current().state::<Handles>());
    let mut by_hash = handles.by_hash.borrow_mut();
    if by_hash.len() >= handles.sweep_at.get() {
        by_hash.retain(|_, alike| {
            alike.retain(|weak| !weak.is_empty());
            !alike.is_empty()
        });
        handles.sweep_at.set(2 * by_hash.len() + 64);
    }
    by_hash.entry(module.get_identity_hash()).or_default().push(weak);
    Ok(handle)
}

fn handle_of<'s>(scope: &Scope<'s, '_>, module: Local<Module>) -> Option<Local<'s, Object>> {
    let handles = Agent::current().state::<Handles>();
    let by_hash = handles.by_hash.borrow();
    let mut alike = by_hash.get(&module.get_identity_hash())?.iter().filter_map(|weak| weak.to_local(scope));
    alike.find(|handle| handle::module(scope, *handle).is_ok_and(|held| held == module))
}

fn argument<'s>(call: &mut Call<'_, 's, '_>) -> Result<Local<'s, Module>> {
    let handle = call.arg(0)?;
    handle::module(call.scope, handle)
}

/// V8 aborts if it is asked about a module that is not linked.
fn linked<'s>(call: &mut Call<'_, 's, '_>) -> Result<Local<'s, Module>> {
    let module = argument(call)?;
    match module.get_status() {
        ModuleStatus::Uninstantiated | ModuleStatus::Instantiating => {
            Err(Error::new("Module status must not be unlinked or linking").code("ERR_VM_MODULE_STATUS"))
        }
        _ => Ok(module),
    }
}

fn compile(call: &mut Call) -> Result<()> {
    let (module, is_rejected) = script::compile(
        call,
        script::Goal::Module,
        |scope, source, options| script_compiler::compile_module2(scope, source, options, NoCacheReason::NoReason),
        heddle_engine::unbound::of_module,
    )?;
    let handle = register(call.scope, module)?;
    call.reply((handle, is_rejected))
}

fn create_synthetic(call: &mut Call) -> Result<()> {
    let (identifier, List(names), context) = (call.arg(0)?, call.arg(1)?, context::argument(call, 2)?);
    let module = {
        let scope = &mut v8::ContextScope::new(call.scope, context);
        Module::create_synthetic_module(scope, identifier, &names, evaluate_synthetic)
    };
    let handle = register(call.scope, module)?;
    call.reply(handle)
}

fn requests(call: &mut Call) -> Result<()> {
    let requests = argument(call)?.get_module_requests();
    let scope = &mut *call.scope;
    let describe = |index| {
        let request = requests.get(scope, index).ok_or(Error::THROWN)?.cast::<v8::ModuleRequest>();
        attributes::check_phase(request)?;
        Ok((request.get_specifier(), attributes::read(scope, request.get_import_attributes(), 3)))
    };
    let described = (0..requests.length()).map(describe).collect::<Result<_>>()?;
    call.reply(List(described))
}

fn instantiate(call: &mut Call) -> Result<()> {
    let (module, context) = (argument(call)?, context::argument(call, 1)?);
    let scope = &mut v8::ContextScope::new(call.scope, context);
    if module.get_status() == ModuleStatus::Uninstantiated {
        super::errors::displaying(scope, |scope| module.instantiate_module(scope, resolve))?;
    }
    Ok(())
}

fn evaluate(call: &mut Call) -> Result<()> {
    let (module, context) = (linked(call)?, context::argument(call, 1)?);
    let finished = module.evaluate(&v8::ContextScope::new(call.scope, context)).ok_or(Error::THROWN)?;
    call.reply(finished)
}

/// A promise of the agent's own context that settles as one of another context does, by a job in that context's queue.
fn follow(call: &mut Call) -> Result<()> {
    let (inner, context) = (call.arg(0)?, context::argument(call, 1)?);
    let outer = v8::PromiseResolver::new(call.scope).ok_or(Error::THROWN)?;
    outer.resolve(&v8::ContextScope::new(call.scope, context), inner).ok_or(Error::THROWN)?;
    let promise = outer.get_promise(call.scope);
    call.reply(promise)
}

fn resolve<'s>(
    context: Local<'s, v8::Context>,
    specifier: Local<'s, v8::String>,
    attributes: Local<'s, v8::FixedArray>,
    referrer: Local<'s, Module>,
) -> Option<Local<'s, Module>> {
    // SAFETY: V8 calls this with the context that it has entered.
    v8::callback_scope!(unsafe scope, context);
    guarded(scope, |scope| {
        let arguments = (handle_of(scope, referrer), specifier, attributes::read(scope, attributes, 3));
        let dependency = call_builtin(scope, "node/internal/vm/modules", "dependencyOf", arguments)?;
        let handle = FromJs::from_js(scope, dependency)?;
        handle::module(scope, handle)
    })
}

fn evaluate_synthetic<'s>(context: Local<'s, v8::Context>, module: Local<'s, Module>) -> Option<Value<'s>> {
    // SAFETY: as in `resolve`.
    v8::callback_scope!(unsafe scope, context);
    guarded(scope, |scope| {
        call_builtin(scope, "node/internal/vm/modules", "evaluateSynthetic", (handle_of(scope, module),))?;
        let nothing = ().to_js(scope)?;
        resolved(scope, nothing).map(Into::into)
    })
}

pub fn initialize_import_meta(scope: &mut Scope, module: Local<Module>, meta: Local<Object>) -> Result<()> {
    let Some(handle) = handle_of(scope, module) else { return Ok(()) };
    call_builtin(scope, "node/internal/vm/modules", "initializeMeta", (handle, meta)).map(drop)
}
