//! Has `console` tell debuggers too, through the console that V8 has for them.

use heddle_runtime::bind::{Scope, name};

/// Gives each method of the agent's console a twin that also calls V8's. Being native, it adds no frame, so a debugger
/// shows the place of the script's own call.
pub fn mirror(scope: &mut Scope) -> Option<()> {
    let key = name(scope, "console").into();
    let console_of = |scope: &Scope, owner: v8::Local<v8::Object>| {
        let console = owner.get(scope, key)?.try_cast::<v8::Object>().ok()?;
        Some(v8::Global::new(scope, console))
    };
    let module = heddle_runtime::require(scope, "web/console").ok()?.try_cast().ok()?;
    let own = v8::Local::new(scope, console_of(scope, module)?);
    let engines =
        v8::Local::new(scope, console_of(scope, scope.get_current_context().get_extras_binding_object(scope))?);
    let keys = engines.get_own_property_names(scope, Default::default())?;
    for index in 0..keys.length() {
        let key = keys.get_index(scope, index)?;
        // V8's console has no clock here, and would say that everything took 0 ms.
        if key.to_rust_string_lossy(scope).starts_with("time") && own.has(scope, key)? {
            continue;
        }
        let methods = [engines.get(scope, key)?, own.get(scope, key)?];
        // Some, such as `profile`, mean something only to a debugger.
        if !methods[1].is_function() {
            own.set(scope, key, methods[0])?;
            continue;
        }
        let twin = v8::Function::builder(call_both).data(v8::Array::new_with_elements(scope, &methods).into());
        let twin = twin.constructor_behavior(v8::ConstructorBehavior::Throw).build(scope)?;
        twin.set_name(key.try_cast().ok()?);
        own.set(scope, key, twin.into())?;
    }
    Some(())
}

fn call_both<'s>(scope: &mut Scope<'s, '_>, call: v8::FunctionCallbackArguments<'s>, _: v8::ReturnValue<'s>) {
    let arguments: Vec<_> = (0..call.length()).map(|index| call.get(index)).collect();
    (0..2).try_for_each(|index| {
        let method = call.data().try_cast::<v8::Array>().ok()?.get_index(scope, index)?;
        method.try_cast::<v8::Function>().ok()?.call(scope, call.this().into(), &arguments).map(drop)
    });
}
