//! Objects, arrays, their properties, and promises.

use crate::abi::{Items, Key, Local, OrStatus, Out, Result, Scope, Status, Value, ensure};
use crate::env::Env;
use crate::errors::raise;
use crate::strings::key;
use heddle_runtime::bind::Error;
use v8::{KeyCollectionMode, KeyConversionMode, PropertyFilter};

/// In the order of the bits of `napi_key_filter`.
const FILTERS: [PropertyFilter; 5] = [
    PropertyFilter::ONLY_WRITABLE,
    PropertyFilter::ONLY_ENUMERABLE,
    PropertyFilter::ONLY_CONFIGURABLE,
    PropertyFilter::SKIP_STRINGS,
    PropertyFilter::SKIP_SYMBOLS,
];
/// V8 aborts when asked for an array with room for many more elements. A longer one starts sparse.
const LONGEST_DENSE_ARRAY: usize = 1 << 25;

fn property_names(scope: &Scope, object: Value, mode: u32, filter: u32, conversion: u32) -> Result<Local<v8::Array>> {
    ensure(mode <= 1 && conversion <= 1, Status::InvalidArg)?;
    let chosen = FILTERS.into_iter().enumerate().filter(|(bit, _)| filter >> bit & 1 != 0);
    let arguments = v8::GetPropertyNamesArgs {
        mode: if mode == 0 { KeyCollectionMode::IncludePrototypes } else { KeyCollectionMode::OwnOnly },
        property_filter: chosen.fold(PropertyFilter::ALL_PROPERTIES, |all, (_, one)| all | one),
        index_filter: v8::IndexFilter::IncludeIndices,
        key_conversion: if conversion == 0 {
            KeyConversionMode::KeepNumbers
        } else {
            KeyConversionMode::ConvertToString
        },
    };
    object.object(scope)?.get_property_names(scope, arguments).or_fail()
}

#[inline]
fn named(scope: &Scope, name: Items<u8>) -> Result<Local> {
    key(scope, name.until_zero()?).map(Into::into)
}

fn take_resolver(env: &Env, scope: &Scope, deferred: Key) -> Result<Local<v8::PromiseResolver>> {
    Ok(v8::Local::new(scope, env.host.resolvers.borrow_mut().try_remove(deferred.index()?).required()?))
}

api! {
    plain fn napi_create_object(_, scope, result: Out<Value>) {
        result.set(v8::Object::new(scope))
    }

    plain fn node_api_create_object_with_properties(
        _, scope, prototype: Value, names: Items<Value>, values: Items<Value>, count: usize, result: Out<Value>,
    ) {
        let prototype = prototype.optional().unwrap_or_else(|| v8::null(scope).into());
        ensure(prototype.is_null() || prototype.is_object(), Status::ObjectExpected)?;
        let names: Result<Vec<_>> = names.slice(count)?.iter().map(|name| name.cast(Status::NameExpected)).collect();
        result.set(v8::Object::with_prototype_and_properties(scope, prototype, &names?, values.locals(count)?))
    }

    plain fn napi_create_array(_, scope, result: Out<Value>) {
        result.set(v8::Array::new(scope, 0))
    }

    plain fn napi_create_array_with_length(_, scope, length: usize, result: Out<Value>) {
        if length <= LONGEST_DENSE_ARRAY {
            return result.set(v8::Array::new(scope, length as i32));
        }
        let array = v8::Array::new(scope, 0);
        // As in Node, a length that is negative as an `int` counts as zero.
        let length = v8::Integer::new(scope, (length as i32).max(0));
        array.set(scope, key(scope, b"length")?.into(), length.into()).or_fail()?;
        result.set(array)
    }

    unless_throwing fn napi_get_array_length(_, _, array: Value, result: Out<u32>) {
        result.set(array.cast::<v8::Array>(Status::ArrayExpected)?.length())
    }

    script fn napi_get_prototype(_, scope, object: Value, result: Out<Value>) {
        result.set(object.object(scope)?.get_prototype(scope).or_fail()?)
    }

    script fn node_api_set_prototype(_, scope, object: Value, prototype: Value) {
        object.object(scope)?.set_prototype(scope, prototype.get()?).map(drop).or_fail()
    }

    script fn napi_get_property_names(_, scope, object: Value, result: Out<Value>) {
        // As `for...in`: with prototypes, enumerable, without symbols, and as strings.
        result.set(property_names(scope, object, 0, 0b10010, 1)?)
    }

    script fn napi_get_all_property_names(
        _, scope, object: Value, mode: u32, filter: u32, conversion: u32, result: Out<Value>,
    ) {
        result.set(property_names(scope, object, mode, filter, conversion)?)
    }

    script fn napi_set_property(_, scope, object: Value, name: Value, value: Value) {
        object.object(scope)?.set(scope, name.get()?, value.get()?).map(drop).or_fail()
    }

    script fn napi_get_property(_, scope, object: Value, name: Value, result: Out<Value>) {
        result.set(object.object(scope)?.get(scope, name.get()?).or_fail()?)
    }

    script fn napi_has_property(_, scope, object: Value, name: Value, result: Out<bool>) {
        result.set(object.object(scope)?.has(scope, name.get()?).or_fail()?)
    }

    script fn napi_has_own_property(_, scope, object: Value, name: Value, result: Out<bool>) {
        result.set(object.object(scope)?.has_own_property(scope, name.cast(Status::NameExpected)?).or_fail()?)
    }

    script fn napi_delete_property(_, scope, object: Value, name: Value, result: Out<bool>) {
        result.offer(object.object(scope)?.delete(scope, name.get()?).or_fail()?);
        Ok(())
    }

    script fn napi_set_named_property(_, scope, object: Value, name: Items<u8>, value: Value) {
        object.object(scope)?.set(scope, named(scope, name)?, value.get()?).map(drop).or_fail()
    }

    script fn napi_get_named_property(_, scope, object: Value, name: Items<u8>, result: Out<Value>) {
        result.set(object.object(scope)?.get(scope, named(scope, name)?).or_fail()?)
    }

    script fn napi_has_named_property(_, scope, object: Value, name: Items<u8>, result: Out<bool>) {
        result.set(object.object(scope)?.has(scope, named(scope, name)?).or_fail()?)
    }

    script fn napi_set_element(_, scope, object: Value, index: u32, value: Value) {
        object.object(scope)?.set_index(scope, index, value.get()?).map(drop).or_fail()
    }

    script fn napi_get_element(_, scope, object: Value, index: u32, result: Out<Value>) {
        result.set(object.object(scope)?.get_index(scope, index).or_fail()?)
    }

    script fn napi_has_element(_, scope, object: Value, index: u32, result: Out<bool>) {
        result.set(object.object(scope)?.has_index(scope, index).or_fail()?)
    }

    script fn napi_delete_element(_, scope, object: Value, index: u32, result: Out<bool>) {
        result.offer(object.object(scope)?.delete_index(scope, index).or_fail()?);
        Ok(())
    }

    script fn napi_object_freeze(_, scope, object: Value) {
        object.object(scope)?.set_integrity_level(scope, v8::IntegrityLevel::Frozen).map(drop).or_fail()
    }

    script fn napi_object_seal(_, scope, object: Value) {
        object.object(scope)?.set_integrity_level(scope, v8::IntegrityLevel::Sealed).map(drop).or_fail()
    }

    script fn napi_instanceof(env, scope, value: Value, class: Value, result: Out<bool>) {
        let (value, class) = (value.get()?, class.object(scope)?);
        result.set(false)?;
        if !class.is_function() {
            raise(env, Error::type_error("Constructor must be a function").code("ERR_NAPI_CONS_FUNCTION"));
            return Err(Status::FunctionExpected);
        }
        result.set(value.instance_of(scope, class).or_fail()?)
    }

    unless_throwing fn napi_create_promise(env, scope, deferred: Out<Key>, result: Out<Value>) {
        deferred.check()?;
        let resolver = v8::PromiseResolver::new(scope).or_fail()?;
        result.set(resolver.get_promise(scope))?;
        deferred.set(env.host.resolvers.borrow_mut().insert(v8::Global::new(scope, resolver)))
    }

    script fn napi_resolve_deferred(env, scope, deferred: Key, value: Value) {
        let value = value.get()?;
        take_resolver(env, scope, deferred)?.resolve(scope, value).map(drop).or_fail()
    }

    script fn napi_reject_deferred(env, scope, deferred: Key, reason: Value) {
        let reason = reason.get()?;
        take_resolver(env, scope, deferred)?.reject(scope, reason).map(drop).or_fail()
    }
}
