//! The binding behind `node:vm`: compiles text that the program supplies, and runs it in any of the agent's contexts.

mod cache;
mod closures;
mod context;
mod errors;
mod handle;
mod interceptors;
mod modules;
mod script;
mod watchdog;

use heddle_runtime::bind::{Error, Exports, Result, Scope, Value};

pub use modules::initialize_import_meta;

pub fn install(exports: &mut Exports) {
    closures::install(exports);
    exports.function("createContext", context::create);
    exports.function("runMicrotasks", context::run_microtasks);
    exports.function("watch", watchdog::watch);
    script::install(exports);
    modules::install(exports);
}

/// Serves an `import()`, if it stands in code that `node:vm` compiled, or ran in one of its contexts.
pub fn import<'s>(
    scope: &mut Scope<'s, '_>,
    host_options: v8::Local<'s, v8::Data>,
    request: Value<'s>,
) -> Result<Option<v8::Local<'s, v8::Promise>>> {
    let options = host_options.try_cast::<v8::FixedArray>().ok().filter(|options| options.length() == 1);
    let id = options.and_then(|options| options.get(scope, 0)?.try_cast::<v8::Value>().ok());
    let context = scope.get_current_context();
    let global = context::is_from_vm(scope, context).then(|| context.global(scope));
    if id.is_none() && global.is_none() {
        return Ok(None);
    }
    let arguments = (id, global, request);
    let namespace = heddle_runtime::call_builtin(scope, "node/internal/vm/imports", "importFrom", arguments)?;
    // The script gets a promise of its own context.
    let resolver = v8::PromiseResolver::new(scope).ok_or(Error::THROWN)?;
    resolver.resolve(scope, namespace).ok_or(Error::THROWN)?;
    Ok(Some(resolver.get_promise(scope)))
}
