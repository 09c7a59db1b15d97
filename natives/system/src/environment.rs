//! `process.env`: an object whose properties are this agent's variables.

use heddle_runtime::Agent;
use heddle_runtime::bind::{Error, List, Result, Scope, ToJs, Value};
use std::mem::MaybeUninit;
use v8::{Boolean, Intercepted, PropertyCallbackArguments as Info, ReturnValue};

type Key<'s> = v8::Local<'s, v8::Name>;

/// The handler for an index that calls the one for a name.
macro_rules! by_index {
    ($named:ident, $returned:ty $(, $extra:ident: $type:ty)?) => {{
        fn indexed<'s>(scope: &mut Scope<'s, '_>, index: u32, $($extra: $type,)? info: Info<'s>, returned: $returned) -> Intercepted {
            let key = heddle_runtime::bind::name(scope, &index.to_string());
            $named(scope, key.into(), $($extra,)? info, returned)
        }
        indexed
    }};
}

pub fn template<'s>(scope: &mut Scope<'s, '_>) -> v8::Local<'s, v8::ObjectTemplate> {
    let template = v8::ObjectTemplate::new(scope);
    let handlers = v8::NamedPropertyHandlerConfiguration::new().getter(get).query(query).enumerator(names);
    template.set_named_property_handler(handlers.setter(set).definer(define).deleter(remove));
    // V8 takes a name of digits for an index.
    let handlers = v8::IndexedPropertyHandlerConfiguration::new()
        .getter(by_index!(get, ReturnValue))
        .query(by_index!(query, ReturnValue<v8::Integer>))
        .setter(by_index!(set, ReturnValue<Boolean>, value: Value))
        .definer(by_index!(define, ReturnValue<Boolean>, property: &v8::PropertyDescriptor))
        .deleter(by_index!(remove, ReturnValue<Boolean>));
    template.set_indexed_property_handler(handlers);
    template
}

/// A symbol names no variable.
fn name_of(scope: &Scope, key: Key) -> Option<String> {
    Some(key.try_cast::<v8::String>().ok()?.to_rust_string_lossy(scope))
}

fn value_of(scope: &mut Scope, key: Key) -> Option<String> {
    let space = &mut [MaybeUninit::uninit(); 128];
    Agent::current().environment.get(&key.try_cast::<v8::String>().ok()?.to_rust_cow_lossy(scope, space))
}

fn get<'s>(scope: &mut Scope<'s, '_>, key: Key<'s>, _: Info<'s>, mut returned: ReturnValue) -> Intercepted {
    let Some(value) = value_of(scope, key).and_then(|value| value.to_js(scope).ok()) else { return Intercepted::kNo };
    returned.set(value);
    Intercepted::kYes
}

fn query<'s>(
    scope: &mut Scope<'s, '_>,
    key: Key<'s>,
    _: Info<'s>,
    mut attributes: ReturnValue<v8::Integer>,
) -> Intercepted {
    if value_of(scope, key).is_none() {
        return Intercepted::kNo;
    }
    attributes.set_uint32(v8::PropertyAttribute::NONE.as_u32());
    Intercepted::kYes
}

fn names<'s>(scope: &mut Scope<'s, '_>, _: Info<'s>, mut returned: ReturnValue<v8::Array>) {
    let names = List(Agent::current().environment.entries().into_iter().map(|(name, _)| name).collect());
    if let Some(names) = names.to_js(scope).ok().and_then(|names| names.try_cast().ok()) {
        returned.set(names);
    }
}

/// A variable ends at its first NUL, as it would in C.
fn to_text(scope: &Scope, value: Value) -> Result<String> {
    let mut text = value.to_string(scope).ok_or(Error::THROWN)?.to_rust_string_lossy(scope);
    text.truncate(text.find('\0').unwrap_or(text.len()));
    Ok(text)
}

/// As in Node, the main program sets the time zone through `TZ`.
fn follow_time_zone(scope: &mut Scope, name: &str, zone: Option<&str>) {
    if name != "TZ" {
        return;
    }
    if Agent::current().is_main() {
        let is_set = zone.is_some_and(|zone| [zone, "UTC"].into_iter().any(v8::icu::set_default_time_zone));
        let detection = if is_set { v8::TimeZoneDetection::Skip } else { v8::TimeZoneDetection::Redetect };
        scope.date_time_configuration_change_notification(detection);
        heddle_runtime::announce_time_zone();
    } else if Agent::current().environment.get(name).as_deref() != zone {
        _ = heddle_runtime::call_builtin(scope, "node/internal/process/members", "needsProcess", ("set TZ",));
    }
}

fn set<'s>(scope: &mut Scope<'s, '_>, key: Key<'s>, value: Value, _: Info<'s>, _: ReturnValue<Boolean>) -> Intercepted {
    if let Ok(name) = to_text(scope, key.into())
        && let Ok(value) = to_text(scope, value)
        && !name.is_empty()
        && !name.contains('=')
    {
        follow_time_zone(scope, &name, Some(&value));
        Agent::current().environment.set(name, value);
    }
    Intercepted::kYes
}

fn define<'s>(
    scope: &mut Scope<'s, '_>,
    key: Key<'s>,
    property: &v8::PropertyDescriptor,
    info: Info<'s>,
    returned: ReturnValue<Boolean>,
) -> Intercepted {
    let is_complete =
        property.has_value() && property.has_writable() && property.has_enumerable() && property.has_configurable();
    if is_complete && property.writable() && property.enumerable() && property.configurable() {
        return set(scope, key, property.value(), info, returned);
    }
    let message = match property.has_get() || property.has_set() {
        true => "'process.env' does not accept an accessor(getter/setter) descriptor",
        false => "'process.env' only accepts a configurable, writable, and enumerable data descriptor",
    };
    Error::type_error(message).code("ERR_INVALID_OBJECT_DEFINE_PROPERTY").throw(scope);
    Intercepted::kYes
}

fn remove<'s>(scope: &mut Scope<'s, '_>, key: Key<'s>, _: Info<'s>, mut returned: ReturnValue<Boolean>) -> Intercepted {
    if let Some(name) = name_of(scope, key) {
        follow_time_zone(scope, &name, None);
        Agent::current().environment.remove(&name);
    }
    returned.set_bool(true);
    Intercepted::kYes
}
