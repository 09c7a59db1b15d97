//! What `process` needs at once: its variables, and a cheap way to put off everything else.

use heddle_runtime::Agent;
use heddle_runtime::bind::{Call, Error, Exports, List, Result, Scope, name};

pub fn install(exports: &mut Exports) {
    exports.function("get", |call| {
        let key: String = call.arg(0)?;
        call.reply(Agent::current().environment.get(&key))
    });
    exports.function("defineLazily", define_lazily);
}

pub fn set(call: &mut Call) -> Result<()> {
    let key: String = call.arg(0)?;
    match call.arg::<Option<String>>(1)? {
        Some(value) => Agent::current().environment.set(key, value),
        None => Agent::current().environment.remove(&key),
    }
    Ok(())
}

pub fn names(call: &mut Call) -> Result<()> {
    call.reply(List(Agent::current().environment.entries().into_iter().map(|(key, _)| key).collect()))
}

/// Gives an object data properties, named in one string, whose values come from `compute(name)` on first use.
fn define_lazily(call: &mut Call) -> Result<()> {
    let object: v8::Local<v8::Object> = call.arg(0)?;
    let keys: String = call.arg(1)?;
    let compute: v8::Local<v8::Function> = call.arg(2)?;
    for key in keys.split(' ') {
        let key = name(call.scope, key).into();
        let (attributes, effect) = (v8::PropertyAttribute::NONE, || v8::SideEffectType::HasSideEffect);
        object
            .set_lazy_data_property_with_data(
                call.scope,
                key,
                first_use,
                compute.into(),
                attributes,
                effect(),
                effect(),
            )
            .ok_or(Error::THROWN)?;
    }
    Ok(())
}

fn first_use<'s>(
    scope: &mut Scope<'s, '_>,
    key: v8::Local<'s, v8::Name>,
    arguments: v8::PropertyCallbackArguments<'s>,
    mut returned: v8::ReturnValue,
) {
    let Ok(compute) = arguments.data().try_cast::<v8::Function>() else { return };
    if let Some(value) = compute.call(scope, v8::undefined(scope).into(), &[key.into()]) {
        returned.set(value);
    }
}
