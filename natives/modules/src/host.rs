//! The callbacks through which V8 asks for modules.
#![allow(unsafe_code, reason = "opens a scope from the context that V8 passes to a callback")]

use crate::attributes::Attributes;
use crate::graph::{self, Graph};
use crate::{address, attributes, failure, hooks, resolve, synthetic, vm};
use heddle_runtime::bind::{Error, FromJs, List, Result, Scope, ToJs, Value, name};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

pub fn prepare_isolate(isolate: &mut v8::Isolate) {
    crate::cache::start();
    isolate.set_host_import_module_dynamically_callback(import_dynamically);
    isolate.set_host_initialize_import_meta_object_callback(initialize_import_meta);
}

/// Runs `step`, and throws its error or its panic: neither may cross V8's frames.
pub fn guarded<'s, T>(scope: &mut Scope<'s, '_>, step: impl FnOnce(&mut Scope<'s, '_>) -> Result<T>) -> Option<T> {
    let outcome = catch_unwind(AssertUnwindSafe(|| step(scope)));
    outcome.unwrap_or_else(|_| Err(Error::new("Internal error in heddle"))).map_err(|error| error.throw(scope)).ok()
}

/// A function of one argument that also receives `data`.
fn closure<'s>(
    scope: &mut Scope<'s, '_>,
    data: Value<'s>,
    body: impl for<'a, 'b> Fn(&mut Scope<'a, 'b>, Value<'a>, Value<'a>) -> Result<Value<'a>> + Copy,
) -> Result<v8::Local<'s, v8::Function>> {
    fn as_callback<F>(callback: F) -> F
    where
        F: for<'a, 'b> Fn(&mut Scope<'a, 'b>, v8::FunctionCallbackArguments<'a>, v8::ReturnValue<'a>),
    {
        callback
    }
    let callback = as_callback(move |scope, arguments, mut returned| {
        if let Some(value) = guarded(scope, |scope| body(scope, arguments.data(), arguments.get(0))) {
            returned.set(value);
        }
    });
    let builder = v8::Function::builder(callback).data(data).constructor_behavior(v8::ConstructorBehavior::Throw);
    builder.build(scope).ok_or(Error::THROWN)
}

pub fn resolved<'s>(scope: &mut Scope<'s, '_>, value: Value) -> Result<v8::Local<'s, v8::Promise>> {
    let resolver = v8::PromiseResolver::new(scope).ok_or(Error::THROWN)?;
    resolver.resolve(scope, value).ok_or(Error::THROWN)?;
    Ok(resolver.get_promise(scope))
}

pub fn resolve_module<'s>(
    context: v8::Local<'s, v8::Context>,
    specifier: v8::Local<'s, v8::String>,
    _attributes: v8::Local<'s, v8::FixedArray>,
    referrer: v8::Local<'s, v8::Module>,
) -> Option<v8::Local<'s, v8::Module>> {
    // SAFETY: V8 calls this with the context that it has entered.
    v8::callback_scope!(unsafe scope, context);
    guarded(scope, |scope| {
        let specifier = specifier.to_rust_string_lossy(scope);
        let record = Graph::current().record_of(scope, referrer);
        let module = record.and_then(|record| Some(v8::Local::new(scope, record.dependency(&specifier)?)));
        module.ok_or_else(|| Error::new(format!("The module '{specifier}' has not been loaded")))
    })
}

pub fn evaluate_synthetic<'s>(
    context: v8::Local<'s, v8::Context>,
    module: v8::Local<'s, v8::Module>,
) -> Option<Value<'s>> {
    // SAFETY: as in `resolve_module`.
    v8::callback_scope!(unsafe scope, context);
    guarded(scope, |scope| {
        synthetic::fill(scope, module)?;
        let nothing = ().to_js(scope)?;
        resolved(scope, nothing).map(Into::into)
    })
}

extern "C" fn initialize_import_meta(
    context: v8::Local<v8::Context>,
    module: v8::Local<v8::Module>,
    meta: v8::Local<v8::Object>,
) {
    // SAFETY: as in `resolve_module`.
    v8::callback_scope!(unsafe scope, context);
    v8::scope!(let scope, scope);
    guarded(scope, |scope| {
        let graph = Graph::current();
        let Some(record) = graph.record_of(scope, module) else {
            return vm::initialize_import_meta(scope, module, meta);
        };
        let source = &record.source;
        let url = source.url.to_js(scope)?;
        let is_main = graph.entry.get().is_some_and(|entry| entry.module == record.module);
        let directory = source.path.as_ref().and_then(|path| path.parent()?.to_str());
        let properties = [
            ("dirname", directory.to_js(scope)?),
            ("filename", directory.map(|_| source.filename()).to_js(scope)?),
            ("main", is_main.to_js(scope)?),
            ("resolve", closure(scope, url, resolve_for_meta)?.into()),
            ("url", url),
        ];
        for (key, value) in properties.into_iter().filter(|(_, value)| !value.is_undefined()) {
            meta.create_data_property(scope, name(scope, key).into(), value).ok_or(Error::THROWN)?;
        }
        Ok(())
    });
}

fn resolve_for_meta<'s>(scope: &mut Scope<'s, '_>, referrer: Value<'s>, specifier: Value<'s>) -> Result<Value<'s>> {
    let referrer = String::from_js(scope, referrer)?;
    let specifier = specifier.to_string(scope).ok_or(Error::THROWN)?.to_rust_string_lossy(scope);
    if hooks::are_on() {
        return heddle_runtime::call_builtin(
            scope,
            "node/internal/modules/hooks",
            "resolveForMeta",
            (specifier, referrer),
        );
    }
    match resolve::for_import(&specifier, &referrer) {
        Ok(url) => url.to_js(scope),
        // A URL resolves whether or not anything is there.
        Err(error) if address::is_relative(&specifier) || address::is_url(&specifier) => {
            address::join(&referrer, &specifier).ok_or(error)?.to_js(scope)
        }
        Err(error) => Err(error),
    }
}

fn import_dynamically<'s>(
    scope: &mut Scope<'s, '_>,
    host_options: v8::Local<'s, v8::Data>,
    referrer: Value<'s>,
    specifier: v8::Local<'s, v8::String>,
    attributes: v8::Local<'s, v8::FixedArray>,
) -> Option<v8::Local<'s, v8::Promise>> {
    guarded(scope, |scope| {
        let attributes = attributes::read(scope, attributes, 2).to_js(scope)?;
        let request = (specifier, referrer, attributes).to_js(scope)?;
        match vm::import(scope, host_options, request)? {
            Some(namespace) => Ok(namespace),
            None => import_later(scope, specifier.into(), referrer, attributes, false),
        }
    })
}

/// The promise of a module's namespace. Loading starts in a microtask, when no other module is half-way evaluated.
/// A namespace that has `then` is taken for a promise, unless it `is_boxed` in an array.
pub fn import_later<'s>(
    scope: &mut Scope<'s, '_>,
    specifier: Value<'s>,
    referrer: Value<'s>,
    attributes: Value<'s>,
    is_boxed: bool,
) -> Result<v8::Local<'s, v8::Promise>> {
    let request = (specifier, referrer, attributes, is_boxed).to_js(scope)?;
    let start = closure(scope, request, import_now)?;
    let nothing = ().to_js(scope)?;
    resolved(scope, nothing)?.then(scope, start).ok_or(Error::THROWN)
}

fn import_now<'s>(scope: &mut Scope<'s, '_>, request: Value<'s>, _: Value<'s>) -> Result<Value<'s>> {
    let List(request) = List::<Value>::from_js(scope, request)?;
    let specifier = String::from_js(scope, request[0])?;
    // CommonJS scripts are named by path, and code from `vm` by anything at all.
    let referrer = match String::from_js(scope, request[1]).unwrap_or_default() {
        script if script.starts_with('/') => address::file_url(Path::new(&script))?,
        script if address::is_url(&script) => script,
        _ => address::file_url(Path::new("./"))?,
    };
    let attributes = Option::<Attributes>::from_js(scope, request[2])?.unwrap_or(List(Vec::new()));
    let (url, wants_json) = graph::resolve_request(scope, &specifier, &referrer, attributes)?;
    let module = Graph::current().load(scope, &url, wants_json)?;
    let finished = graph::evaluate(scope, module)?;
    let namespace = module.get_module_namespace();
    let namespace = if request[3].is_true() { List(vec![namespace]).to_js(scope)? } else { namespace };
    if finished.state() == v8::PromiseState::Fulfilled {
        return Ok(namespace);
    }
    let give_namespace = closure(scope, namespace, |_, namespace, _| Ok(namespace))?;
    finished.then(scope, give_namespace).map(Into::into).ok_or(Error::THROWN)
}

/// Evaluates a linked module to its end, as `require` must, and returns its namespace.
pub fn evaluate_now<'s>(scope: &mut Scope<'s, '_>, module: v8::Local<'s, v8::Module>) -> Result<Value<'s>> {
    let finished = graph::evaluate(scope, module)?;
    if finished.state() != v8::PromiseState::Rejected {
        return Ok(module.get_module_namespace());
    }
    // The error is thrown at the caller, so it is not also an unhandled rejection.
    let error = finished.result(scope);
    let ignore = closure(scope, error, |scope, _, _| ().to_js(scope))?;
    finished.catch(scope, ignore).ok_or(Error::THROWN)?;
    Err(failure::throw(scope, error))
}
