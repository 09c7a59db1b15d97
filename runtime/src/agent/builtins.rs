//! Loads the modules of `js/` that are not in the snapshot, and the native bindings that they ask for.

use crate::Agent;
use crate::bind::{Arguments, Call, Error, Result, Scope, Value, name};
use crate::engine::engine;
use rustc_hash::FxHashMap;
use v8::script_compiler::CompileOptions;

/// An isolate's compiled modules, which serve each of its contexts.
#[derive(Default)]
struct Compiled(FxHashMap<usize, v8::Global<v8::UnboundScript>>);

pub fn builtin_ids() -> impl Iterator<Item = &'static str> {
    engine().setup.image.builtins.iter().map(|builtin| builtin.id)
}

/// The exports of a built-in module.
pub fn require<'s>(scope: &mut Scope<'s, '_>, id: &str) -> Result<Value<'s>> {
    let agent = Agent::current();
    agent.realm.call(scope, &agent.realm.hooks.require, &[name(scope, id).into()])
}

/// Calls one of a built-in module's exports.
pub fn call_builtin<'s>(
    scope: &mut Scope<'s, '_>,
    id: &str,
    export: &str,
    arguments: impl Arguments,
) -> Result<Value<'s>> {
    let exports = require(scope, id)?;
    let function = exports.to_object(scope).and_then(|exports| exports.get(scope, name(scope, export).into()));
    let function = function.ok_or(Error::THROWN)?.try_cast::<v8::Function>();
    let function = function.map_err(|_| Error::type_error(format!("{id} has no function {export}")))?;
    let arguments = arguments.spread(scope)?;
    function.call(scope, exports, arguments.as_ref()).ok_or(Error::THROWN)
}

/// As [`call_builtin`], as a task of its own: what it throws is reported, and a checkpoint follows.
pub fn run_builtin(scope: &mut Scope, id: &str, export: &str, arguments: impl Arguments) {
    Agent::current().run_task(scope, |scope| call_builtin(scope, id, export, arguments).map(drop));
}

/// `native.definition(id)`: the function that defines a module.
pub(crate) fn definition(call: &mut Call) -> Result<()> {
    let id: String = call.arg(0)?;
    let builtins = engine().setup.image.builtins;
    let index = builtins.binary_search_by_key(&&*id, |builtin| builtin.id);
    let index = index.map_err(|_| Error::new(format!("heddle has no built-in module {id}")))?;
    let scope = &mut *call.scope;
    let script = match scope.get_slot::<Compiled>().and_then(|compiled| compiled.0.get(&index)) {
        Some(script) => v8::Local::new(scope, script),
        None => {
            let builtin = &builtins[index];
            let source = v8::String::new_external_onebyte_static(scope, builtin.source).ok_or(Error::THROWN)?;
            let script =
                heddle_snapshot::compile(scope, &id, source, builtin.code_cache, CompileOptions::NoCompileOptions);
            let script = script.ok_or(Error::THROWN)?;
            let mut compiled = scope.remove_slot::<Compiled>().unwrap_or_default();
            compiled.0.insert(index, v8::Global::new(scope, script));
            scope.set_slot(compiled);
            script
        }
    };
    let definition = script.bind_to_current_context(scope).run(scope).ok_or(Error::THROWN)?;
    call.reply(definition)
}

/// `native.binding(name)`
pub(crate) fn binding(call: &mut Call) -> Result<()> {
    let name: String = call.arg(0)?;
    let binding = engine().setup.bindings.iter().copied().flatten().find(|binding| binding.name == name);
    let binding = binding.ok_or_else(|| Error::new(format!("heddle has no binding {name}")))?;
    let object = binding.instantiate(call.scope);
    call.reply(object)
}
