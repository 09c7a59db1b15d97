//! Makes a context's global object stand for a sandbox: what the sandbox has comes first, and what is written reaches it.
//! Where a function here declines, V8 goes on to the real global object, which has the built-ins.

use heddle_runtime::bind::{Scope, Value};
use std::cell::Cell;
use v8::Intercepted::{self, kNo, kYes};
use v8::{Local, Name, Object, PropertyCallbackArguments as Arguments, PropertyDescriptor, ReturnValue};

thread_local! {
    static IS_SUSPENDED: Cell<bool> = const { Cell::new(false) };
}

/// V8 installs some built-ins through the interceptors, and those must not land on the sandbox.
pub fn suspended<T>(make_context: impl FnOnce() -> T) -> T {
    struct Resume;
    impl Drop for Resume {
        fn drop(&mut self) {
            IS_SUSPENDED.set(false);
        }
    }
    IS_SUSPENDED.set(true);
    let _resume = Resume;
    make_context()
}

/// Runs `step` on the sandbox and the global. `None` declines, unless something was thrown.
fn intercept<'s>(
    scope: &mut Scope<'s, '_>,
    arguments: &Arguments<'s>,
    step: impl FnOnce(&mut Scope<'s, '_>, Local<'s, Object>, Local<'s, Object>) -> Option<()>,
) -> Intercepted {
    let Some(sandbox) = arguments.data().try_cast::<Object>().ok().filter(|_| !IS_SUSPENDED.get()) else { return kNo };
    v8::tc_scope!(let scope, scope);
    let outcome = step(scope, sandbox, arguments.holder());
    if scope.has_caught() {
        scope.rethrow();
        return kYes;
    }
    if outcome.is_some() { kYes } else { kNo }
}

fn get<'s>(
    scope: &mut Scope<'s, '_>,
    key: Local<'s, Name>,
    arguments: Arguments<'s>,
    mut out: ReturnValue,
) -> Intercepted {
    intercept(scope, &arguments, |scope, sandbox, global| {
        let value = sandbox.get_real_named_property(scope, key)?;
        out.set(if value == sandbox { global.into() } else { value });
        Some(())
    })
}

fn set<'s>(
    scope: &mut Scope<'s, '_>,
    key: Local<'s, Name>,
    value: Value<'s>,
    arguments: Arguments<'s>,
    _: ReturnValue<v8::Boolean>,
) -> Intercepted {
    intercept(scope, &arguments, |scope, sandbox, global| {
        let [on_global, on_sandbox] = [global, sandbox].map(|it| it.get_real_named_property_attributes(scope, key));
        if [&on_global, &on_sandbox].into_iter().flatten().any(v8::PropertyAttribute::is_read_only) {
            return None;
        }
        sandbox.set(scope, key.into(), value)?;
        // A setter has dealt with it. Plain data also goes to the real global, where declarations look for it.
        on_sandbox?;
        let descriptor = sandbox.get_own_property_descriptor(scope, key)?.try_cast::<Object>().ok()?;
        descriptor.has_own_property(scope, heddle_runtime::bind::name(scope, "set").into())?.then_some(())
    })
}

fn query<'s>(
    scope: &mut Scope<'s, '_>,
    key: Local<'s, Name>,
    arguments: Arguments<'s>,
    mut out: ReturnValue<v8::Integer>,
) -> Intercepted {
    intercept(scope, &arguments, |scope, sandbox, _| {
        sandbox.has_real_named_property(scope, key)?.then_some(())?;
        out.set_uint32(sandbox.get_real_named_property_attributes(scope, key)?.as_u32());
        Some(())
    })
}

fn describe<'s>(
    scope: &mut Scope<'s, '_>,
    key: Local<'s, Name>,
    arguments: Arguments<'s>,
    mut out: ReturnValue,
) -> Intercepted {
    intercept(scope, &arguments, |scope, sandbox, _| {
        out.set(sandbox.get_own_property_descriptor(scope, key).filter(|descriptor| descriptor.is_object())?);
        Some(())
    })
}

fn define<'s>(
    scope: &mut Scope<'s, '_>,
    key: Local<'s, Name>,
    descriptor: &PropertyDescriptor,
    arguments: Arguments<'s>,
    _: ReturnValue<v8::Boolean>,
) -> Intercepted {
    intercept(scope, &arguments, |scope, sandbox, global| {
        if global.has_real_named_property(scope, key)? {
            let attributes = global.get_real_named_property_attributes(scope, key)?;
            let is_fixed = attributes.is_read_only() && attributes.is_dont_delete();
            let keeps_value = !(descriptor.has_value() || descriptor.has_get() || descriptor.has_set());
            if is_fixed || keeps_value && !sandbox.has_own_property(scope, key)? {
                return None;
            }
        }
        // If the sandbox refuses, so will V8, with the usual error.
        sandbox.define_property(scope, key, descriptor)?.then_some(())
    })
}

fn delete<'s>(
    scope: &mut Scope<'s, '_>,
    key: Local<'s, Name>,
    arguments: Arguments<'s>,
    mut out: ReturnValue<v8::Boolean>,
) -> Intercepted {
    intercept(scope, &arguments, |scope, sandbox, _| (!sandbox.delete(scope, key.into())?).then(|| out.set_bool(false)))
}

/// V8 asks for the indices and for the other keys apart.
fn list<'s, const INDICES: bool>(scope: &mut Scope<'s, '_>, arguments: Arguments<'s>, mut out: ReturnValue<v8::Array>) {
    _ = intercept(scope, &arguments, |scope, sandbox, _| {
        let options = v8::GetPropertyNamesArgs {
            mode: v8::KeyCollectionMode::OwnOnly,
            property_filter: v8::PropertyFilter::ALL_PROPERTIES,
            index_filter: v8::IndexFilter::IncludeIndices,
            key_conversion: v8::KeyConversionMode::KeepNumbers,
        };
        let keys = sandbox.get_property_names(scope, options)?;
        let mut keys: Vec<_> = (0..keys.length()).map(|index| keys.get_index(scope, index)).collect::<Option<_>>()?;
        keys.retain(|key| key.is_number() == INDICES);
        out.set(v8::Array::new_with_elements(scope, &keys));
        Some(())
    });
}

/// The twin of an interceptor that takes an index for its key.
macro_rules! indexed {
    ($named:ident($($parameter:ident: $kind:ty),*) -> $out:ty) => {{
        fn twin<'s>(
            scope: &mut Scope<'s, '_>,
            index: u32,
            $($parameter: $kind,)*
            arguments: Arguments<'s>,
            out: ReturnValue<$out>,
        ) -> Intercepted {
            let key = heddle_runtime::bind::name(scope, &index.to_string());
            $named(scope, key.into(), $($parameter,)* arguments, out)
        }
        twin
    }};
}

/// The template holds the sandbox, so the context and the sandbox are collected together.
pub fn template<'s>(scope: &Scope<'s, '_>, sandbox: Local<'s, Object>) -> Local<'s, v8::ObjectTemplate> {
    let template = v8::ObjectTemplate::new(scope);
    let named = v8::NamedPropertyHandlerConfiguration::new().data(sandbox.into());
    let named = named.getter(get).setter(set).query(query).descriptor(describe).definer(define).deleter(delete);
    template.set_named_property_handler(named.enumerator(list::<false>));
    template.set_indexed_property_handler(
        v8::IndexedPropertyHandlerConfiguration::new()
            .data(sandbox.into())
            .getter(indexed!(get() -> v8::Value))
            .setter(indexed!(set(value: Value<'s>) -> v8::Boolean))
            .query(indexed!(query() -> v8::Integer))
            .descriptor(indexed!(describe() -> v8::Value))
            .definer(indexed!(define(descriptor: &PropertyDescriptor) -> v8::Boolean))
            .deleter(indexed!(delete() -> v8::Boolean))
            .enumerator(list::<true>),
    );
    template
}
