//! What only the engine knows about a value. Nothing here runs a script.

use heddle_runtime::bind::{Call, Error, Exports, List, Result, Value};
use v8::{Local, PromiseState, PropertyFilter};

pub fn install(exports: &mut Exports) {
    exports.value("kinds", List(KINDS.iter().map(|&(name, _)| name).collect()));
    exports.function("kindIndex", |call| {
        let value: Value = call.arg(0)?;
        call.reply(KINDS.iter().position(|(_, test)| test(&value)))
    });
    exports.fast_function(
        "isProxy",
        |call| {
            let value: Value = call.arg(0)?;
            call.reply(value.is_proxy())
        },
        crate::fast::IS_PROXY,
    );
    exports.fast_function(
        "namedPropertyCount",
        |call| {
            let value = call.arg(0)?;
            call.reply(heddle_engine::heap::named_property_count(value))
        },
        crate::fast::NAMED_PROPERTY_COUNT,
    );
    exports.function("constructorName", |call| {
        let object: Local<v8::Object> = call.arg(0)?;
        call.reply(object.get_constructor_name())
    });
    exports.function("callSites", call_sites);
    exports.function("namedKeys", named_keys);
    exports.function("previewEntries", |call| {
        let preview = call.arg::<Local<v8::Object>>(0)?.preview_entries(call.scope);
        call.reply(preview)
    });
    exports.function("promiseState", promise_state);
    exports.function("proxyParts", |call| {
        let proxy: Local<v8::Proxy> = call.arg(0)?;
        let parts = (proxy.get_target(call.scope), proxy.get_handler(call.scope));
        call.reply(parts)
    });
}

type Test = fn(&v8::Value) -> bool;

/// A value is of the first kind whose test it passes.
const KINDS: &[(&str, Test)] = &[
    ("Array", v8::Value::is_array),
    ("External", v8::Value::is_external),
    ("primitive", |value| !value.is_object()),
    ("Proxy", v8::Value::is_proxy),
    ("Function", v8::Value::is_function),
    ("TypedArray", v8::Value::is_typed_array),
    ("Error", v8::Value::is_native_error),
    ("Map", v8::Value::is_map),
    ("Set", v8::Value::is_set),
    ("Date", v8::Value::is_date),
    ("RegExp", v8::Value::is_reg_exp),
    ("Promise", v8::Value::is_promise),
    ("ArrayBuffer", v8::Value::is_array_buffer),
    ("SharedArrayBuffer", v8::Value::is_shared_array_buffer),
    ("DataView", v8::Value::is_data_view),
    ("WeakMap", v8::Value::is_weak_map),
    ("WeakSet", v8::Value::is_weak_set),
    ("WeakRef", v8::Value::is_weak_ref),
    ("MapIterator", v8::Value::is_map_iterator),
    ("SetIterator", v8::Value::is_set_iterator),
    ("Generator", v8::Value::is_generator_object),
    ("Arguments", v8::Value::is_arguments_object),
    ("Module", v8::Value::is_module_namespace_object),
    ("Number", v8::Value::is_number_object),
    ("String", v8::Value::is_string_object),
    ("Boolean", v8::Value::is_boolean_object),
    ("BigInt", v8::Value::is_big_int_object),
    ("Symbol", v8::Value::is_symbol_object),
    ("Object", |_| true),
];

fn named_keys(call: &mut Call) -> Result<()> {
    let object: Local<v8::Object> = call.arg(0)?;
    let wanted = v8::GetPropertyNamesArgs {
        mode: v8::KeyCollectionMode::OwnOnly,
        property_filter: if call.arg(1)? { PropertyFilter::ALL_PROPERTIES } else { PropertyFilter::ONLY_ENUMERABLE },
        index_filter: v8::IndexFilter::SkipIndices,
        key_conversion: v8::KeyConversionMode::ConvertToString,
    };
    let keys = object.get_property_names(call.scope, wanted).ok_or(Error::THROWN)?;
    call.reply(keys)
}

fn promise_state(call: &mut Call) -> Result<()> {
    let promise: Local<v8::Promise> = call.arg(0)?;
    let state = match promise.state() {
        PromiseState::Pending => return call.reply(("pending",)),
        PromiseState::Fulfilled => "fulfilled",
        PromiseState::Rejected => "rejected",
    };
    let result = promise.result(call.scope);
    call.reply((state, result))
}

fn call_sites(call: &mut Call) -> Result<()> {
    let count = call.arg(0)?;
    let scope = &*call.scope;
    let trace = v8::StackTrace::current_stack_trace(scope, count).ok_or(Error::THROWN)?;
    let empty = v8::String::empty(scope);
    let sites = (0..trace.get_frame_count()).filter_map(|index| trace.get_frame(scope, index)).map(|frame| {
        let name = frame.get_function_name(scope).unwrap_or(empty);
        let script = frame.get_script_name(scope).unwrap_or(empty);
        let source = frame.get_script_source(scope).unwrap_or(empty);
        (name, script, frame.get_script_id(), frame.get_line_number(), frame.get_column(), source)
    });
    let sites = List(sites.collect());
    call.reply(sites)
}
