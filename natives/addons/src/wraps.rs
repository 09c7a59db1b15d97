//! Native pointers and type tags that JavaScript values carry.

use crate::abi::{Data, Finalize, Key, Local, OrStatus, Out, Result, Scope, Status, Value, ensure};
use crate::env::Env;
use crate::references::{Finalizer, Reference};

/// The key of the reference that an object's wrap is kept in.
#[inline]
fn wrap_of(env: &Env, scope: &Scope, object: Local<v8::Object>) -> Option<usize> {
    let key = object.get_private(scope, v8::Local::new(scope, &env.host.wrap_key))?;
    Some(key.try_cast::<v8::Uint32>().ok()?.value() as usize)
}

/// The key of the reference that describes an external value.
fn external_of(object: Local<v8::Object>) -> Option<usize> {
    Local::<v8::Value>::from(object).try_cast::<v8::External>().ok().map(|external| external.value().addr())
}

fn tag_of(env: &Env, scope: &Scope, object: Local<v8::Object>) -> Result<Option<[u64; 2]>> {
    if let Some(index) = external_of(object) {
        return Ok(env.host.references.with(index, |reference| reference.external)?.required()?.1);
    }
    let tag = object.get_private(scope, v8::Local::new(scope, &env.host.tag_key)).or_fail()?;
    Ok(tag.try_cast::<v8::BigInt>().ok().map(|tag| {
        let mut words = [0; 2];
        tag.to_words_array(&mut words);
        words
    }))
}

api! {
    unless_throwing fn napi_wrap(
        env, scope, object: Value, data: Data, callback: Option<Finalize>, hint: Data, result: Out<Key>,
    ) {
        let (object, is_addons) = (object.cast::<v8::Object>(Status::InvalidArg)?, result.is_wanted());
        ensure(!object.is_external(), Status::InvalidArg)?;
        ensure(wrap_of(env, scope, object).is_none() && (callback.is_some() || !is_addons), Status::InvalidArg)?;
        let finalizer = Finalizer::new(env, callback, data, hint);
        let reference = Reference { finalizer, is_addons, wrapped: Some(data), ..Default::default() };
        let index = env.host.references.add(scope, object.into(), reference);
        let key = v8::Integer::new_from_unsigned(scope, index as u32).into();
        if object.set_private(scope, v8::Local::new(scope, &env.host.wrap_key), key).is_none() {
            env.host.references.remove(index);
            return Err(Status::GenericFailure);
        }
        result.offer(index);
        Ok(())
    }

    unless_throwing fn napi_unwrap(env, scope, object: Value, result: Out<Data>) {
        let index = wrap_of(env, scope, object.cast(Status::InvalidArg)?).required()?;
        result.set(env.host.references.with(index, |reference| reference.wrapped)?.required()?)
    }

    unless_throwing fn napi_remove_wrap(env, scope, object: Value, result: Out<Data>) {
        let object = object.cast(Status::InvalidArg)?;
        let index = wrap_of(env, scope, object).required()?;
        object.delete_private(scope, v8::Local::new(scope, &env.host.wrap_key)).or_fail()?;
        let (data, is_addons) = env.host.references.with(index, |reference| {
            reference.wrapped.take().inspect(|_| reference.finalizer = None).map(|data| (data, reference.is_addons))
        })?.required()?;
        if !is_addons {
            env.host.references.remove(index);
        }
        result.offer(data);
        Ok(())
    }

    unless_throwing fn napi_create_external(
        env, scope, data: Data, callback: Option<Finalize>, hint: Data, result: Out<Value>,
    ) {
        result.check()?;
        let (references, finalizer) = (&env.host.references, Finalizer::new(env, callback, data, hint));
        let index = references.insert(Reference { finalizer, external: Some((data, None)), ..Default::default() });
        let external = v8::External::new(scope, std::ptr::without_provenance_mut(index));
        references.with(index, |reference| reference.weaken(scope, index, external.into()))?;
        result.set(external)
    }

    plain fn napi_get_value_external(env, _, value: Value, result: Out<Data>) {
        let index = value.cast::<v8::External>(Status::InvalidArg)?.value().addr();
        result.set(env.host.references.with(index, |reference| reference.external)?.required()?.0)
    }

    script fn napi_type_tag_object(env, scope, object: Value, tag: Option<&[u64; 2]>) {
        let (object, tag) = (object.object(scope)?, tag.required()?);
        ensure(tag_of(env, scope, object)?.is_none(), Status::InvalidArg)?;
        if let Some(index) = external_of(object) {
            return env.host.references.with(index, |reference| reference.external.as_mut().map(|it| it.1 = Some(*tag)))?.required();
        }
        let tag = v8::BigInt::new_from_words(scope, false, tag).or_fail()?;
        object.set_private(scope, v8::Local::new(scope, &env.host.tag_key), tag.into()).map(drop).or_fail()
    }

    script fn napi_check_object_type_tag(env, scope, object: Value, tag: Option<&[u64; 2]>, result: Out<bool>) {
        result.set(tag_of(env, scope, object.object(scope)?)? == Some(*tag.required()?))
    }
}
