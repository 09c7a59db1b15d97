//! Strings and symbols.

use crate::abi::{Data, Finalize, Items, Local, OrStatus, Out, Result, Scope, Status, Value};
use crate::env::Env;
use crate::loans::lend_string;
use crate::references::Finalizer;
use std::mem::MaybeUninit;
use v8::NewStringType::{Internalized, Normal};
use v8::WriteFlags;

pub fn utf8(scope: &Scope, text: &[u8]) -> Result<Local<v8::String>> {
    v8::String::new_from_utf8(scope, text, Normal).or_fail()
}

/// A string that will be the name of a property.
#[inline]
pub fn key(scope: &Scope, text: &[u8]) -> Result<Local<v8::String>> {
    v8::String::new_from_utf8(scope, text, Internalized).or_fail()
}

macro_rules! constructors {
    ($($name:ident: $unit:ty, $new:ident, $kind:ident;)*) => {
        api! {$(
            plain fn $name(_, scope, text: Items<$unit>, length: usize, result: Out<Value>) {
                result.set(v8::String::$new(scope, text.text(length)?, $kind).or_fail()?)
            }
        )*}
    };
}

constructors! {
    napi_create_string_latin1: u8, new_from_one_byte, Normal;
    napi_create_string_utf8: u8, new_from_utf8, Normal;
    napi_create_string_utf16: u16, new_from_two_byte, Normal;
    node_api_create_property_key_latin1: u8, new_from_one_byte, Internalized;
    node_api_create_property_key_utf8: u8, new_from_utf8, Internalized;
    node_api_create_property_key_utf16: u16, new_from_two_byte, Internalized;
}

fn external<T>(env: &Env, text: &[T], finalizer: Option<Finalizer>, result: Out<Value>, copied: Out<bool>) -> Result {
    result.check()?;
    copied.offer(false);
    if !text.is_empty() {
        return result.set(lend_string(env.host, text, finalizer)?);
    }
    finalizer.inspect(|finalizer| env.host.references.post(*finalizer));
    result.set(v8::String::empty(&env.host.scope()))
}

/// With no buffer, gives the length. Otherwise `write` gets the room before the closing zero, and says what it used.
#[inline]
fn read<T: Default>(
    (mut buffer, capacity): (Out<T>, usize),
    result: Out<usize>,
    measure: impl FnOnce() -> usize,
    write: impl FnOnce(&mut Out<T>, usize) -> usize,
) -> Result {
    if !buffer.is_wanted() {
        return result.set(measure());
    }
    let written = capacity.checked_sub(1).map_or(0, |room| {
        let written = write(&mut buffer, room);
        buffer.room(written + 1)[written] = MaybeUninit::new(T::default());
        written
    });
    result.offer(written);
    Ok(())
}

api! {
    plain fn node_api_create_external_string_latin1(
        env, _, text: Items<u8>, length: usize, callback: Option<Finalize>, hint: Data, result: Out<Value>, copied: Out<bool>,
    ) {
        external(env, text.text(length)?, Finalizer::new(env, callback, text.address(), hint), result, copied)
    }

    plain fn node_api_create_external_string_utf16(
        env, _, text: Items<u16>, length: usize, callback: Option<Finalize>, hint: Data, result: Out<Value>, copied: Out<bool>,
    ) {
        external(env, text.text(length)?, Finalizer::new(env, callback, text.address(), hint), result, copied)
    }

    plain fn napi_get_value_string_latin1(_, scope, value: Value, buffer: Out<u8>, capacity: usize, result: Out<usize>) {
        let string = value.cast::<v8::String>(Status::StringExpected)?;
        read((buffer, capacity), result, || string.length(), |buffer, room| {
            let length = room.min(string.length());
            string.write_one_byte_uninit_v2(scope, 0, buffer.room(length), WriteFlags::empty());
            length
        })
    }

    plain fn napi_get_value_string_utf8(_, scope, value: Value, buffer: Out<u8>, capacity: usize, result: Out<usize>) {
        let string = value.cast::<v8::String>(Status::StringExpected)?;
        read((buffer, capacity), result, || string.utf8_length(scope), |buffer, room| {
            string.write_utf8_uninit_v2(scope, buffer.room(room), WriteFlags::kReplaceInvalidUtf8, None)
        })
    }

    plain fn napi_get_value_string_utf16(_, scope, value: Value, buffer: Out<u16>, capacity: usize, result: Out<usize>) {
        let string = value.cast::<v8::String>(Status::StringExpected)?;
        read((buffer, capacity), result, || string.length(), |buffer, room| {
            let length = room.min(string.length());
            string.write_v2(scope, 0, buffer.zeroed(length), WriteFlags::empty());
            length
        })
    }

    plain fn napi_create_symbol(_, scope, description: Value, result: Out<Value>) {
        let description = description.optional().map(|_| description.cast(Status::StringExpected)).transpose()?;
        result.set(v8::Symbol::new(scope, description))
    }

    plain fn node_api_symbol_for(_, scope, text: Items<u8>, length: usize, result: Out<Value>) {
        result.set(v8::Symbol::for_key(scope, utf8(scope, text.text(length)?)?))
    }
}
