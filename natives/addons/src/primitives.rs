//! Numbers, booleans, big integers and dates, and the questions that can be asked of any value.

use crate::abi::{Items, OrStatus, Out, Result, Status, Value, ensure};

#[inline(always)]
fn number(value: Value) -> Result<f64> {
    Ok(value.cast::<v8::Number>(Status::NumberExpected)?.value())
}

/// JavaScript's `ToUint32`.
#[inline(always)]
fn low_bits(number: f64) -> u32 {
    const WORD: f64 = (1u64 << 32) as f64;
    (if number.abs() < WORD { number } else { number % WORD }) as i64 as u32
}

/// `napi_valuetype`.
#[repr(C)]
enum Type {
    Undefined,
    Null,
    Boolean,
    Number,
    String,
    Symbol,
    Object,
    Function,
    External,
    Bigint,
}

#[inline]
fn type_of(value: &v8::Value) -> Type {
    match value {
        _ if value.is_number() => Type::Number,
        _ if value.is_string() => Type::String,
        _ if value.is_function() => Type::Function,
        _ if value.is_external() => Type::External,
        _ if value.is_object() => Type::Object,
        _ if value.is_undefined() => Type::Undefined,
        _ if value.is_boolean() => Type::Boolean,
        _ if value.is_big_int() => Type::Bigint,
        _ if value.is_symbol() => Type::Symbol,
        _ => Type::Null,
    }
}

macro_rules! predicates {
    ($($name:ident: $is:ident,)*) => {
        api! {$(
            plain fn $name(_, _, value: Value, result: Out<bool>) {
                result.set(value.get()?.$is())
            }
        )*}
    };
}

predicates! {
    napi_is_array: is_array,
    napi_is_arraybuffer: is_array_buffer,
    napi_is_buffer: is_array_buffer_view,
    napi_is_dataview: is_data_view,
    napi_is_date: is_date,
    napi_is_error: is_native_error,
    napi_is_promise: is_promise,
    napi_is_typedarray: is_typed_array,
    node_api_is_sharedarraybuffer: is_shared_array_buffer,
}

api! {
    plain fn napi_typeof(_, _, value: Value, result: Out<Type>) {
        result.set(type_of(&*value.get()?))
    }

    unless_throwing fn napi_strict_equals(_, _, left: Value, right: Value, result: Out<bool>) {
        result.set(left.get()?.strict_equals(right.get()?))
    }

    plain fn napi_get_undefined(_, scope, result: Out<Value>) {
        result.set(v8::undefined(scope))
    }

    plain fn napi_get_null(_, scope, result: Out<Value>) {
        result.set(v8::null(scope))
    }

    plain fn napi_get_global(_, scope, result: Out<Value>) {
        result.set(scope.get_current_context().global(scope))
    }

    plain fn napi_get_boolean(_, scope, value: u8, result: Out<Value>) {
        result.set(v8::Boolean::new(scope, value != 0))
    }

    plain fn napi_create_double(_, scope, value: f64, result: Out<Value>) {
        result.set(v8::Number::new(scope, value))
    }

    plain fn napi_create_int32(_, scope, value: i32, result: Out<Value>) {
        result.set(v8::Integer::new(scope, value))
    }

    plain fn napi_create_uint32(_, scope, value: u32, result: Out<Value>) {
        result.set(v8::Integer::new_from_unsigned(scope, value))
    }

    plain fn napi_create_int64(_, scope, value: i64, result: Out<Value>) {
        result.set(v8::Number::new(scope, value as f64))
    }

    plain fn napi_get_value_bool(_, _, value: Value, result: Out<bool>) {
        result.check()?;
        result.set(value.cast::<v8::Boolean>(Status::BooleanExpected)?.is_true())
    }

    plain fn napi_get_value_double(_, _, value: Value, result: Out<f64>) {
        result.check()?;
        result.set(number(value)?)
    }

    plain fn napi_get_value_int32(_, _, value: Value, result: Out<i32>) {
        result.check()?;
        result.set(low_bits(number(value)?) as i32)
    }

    plain fn napi_get_value_uint32(_, _, value: Value, result: Out<u32>) {
        result.check()?;
        result.set(low_bits(number(value)?))
    }

    plain fn napi_get_value_int64(_, _, value: Value, result: Out<i64>) {
        result.check()?;
        let number = number(value)?;
        result.set(if number.is_finite() { number as i64 } else { 0 })
    }

    plain fn napi_create_bigint_int64(_, scope, value: i64, result: Out<Value>) {
        result.set(v8::BigInt::new_from_i64(scope, value))
    }

    plain fn napi_create_bigint_uint64(_, scope, value: u64, result: Out<Value>) {
        result.set(v8::BigInt::new_from_u64(scope, value))
    }

    script fn napi_create_bigint_words(_, scope, sign: i32, count: usize, words: Items<u64>, result: Out<Value>) {
        ensure(!words.is_null() && count <= i32::MAX as usize, Status::InvalidArg)?;
        result.set(v8::BigInt::new_from_words(scope, sign & 1 != 0, words.slice(count)?).or_fail()?)
    }

    plain fn napi_get_value_bigint_int64(_, _, value: Value, result: Out<i64>, is_lossless: Out<bool>) {
        let (low, is_whole) = value.cast::<v8::BigInt>(Status::BigintExpected)?.i64_value();
        result.set(low).and(is_lossless.set(is_whole))
    }

    plain fn napi_get_value_bigint_uint64(_, _, value: Value, result: Out<u64>, is_lossless: Out<bool>) {
        let (low, is_whole) = value.cast::<v8::BigInt>(Status::BigintExpected)?.u64_value();
        result.set(low).and(is_lossless.set(is_whole))
    }

    plain fn napi_get_value_bigint_words(_, _, value: Value, sign: Out<i32>, count: Out<usize>, words: Out<u64>) {
        let (value, mut words) = (value.cast::<v8::BigInt>(Status::BigintExpected)?, words);
        if sign.is_wanted() || words.is_wanted() {
            words.check()?;
            sign.set(value.to_words_array(words.zeroed(count.read()?.min(value.word_count()))).0)?;
        }
        count.set(value.word_count())
    }

    unless_throwing fn napi_create_date(_, scope, time: f64, result: Out<Value>) {
        result.set(v8::Date::new(scope, time).or_fail()?)
    }

    unless_throwing fn napi_get_date_value(_, _, value: Value, result: Out<f64>) {
        result.set(value.cast::<v8::Date>(Status::DateExpected)?.value_of())
    }

    unless_throwing fn napi_coerce_to_bool(_, scope, value: Value, result: Out<Value>) {
        result.set(value.get()?.to_boolean(scope))
    }

    script fn napi_coerce_to_number(_, scope, value: Value, result: Out<Value>) {
        result.set(value.get()?.to_number(scope).ok_or(Status::NumberExpected)?)
    }

    script fn napi_coerce_to_string(_, scope, value: Value, result: Out<Value>) {
        result.set(value.get()?.to_string(scope).ok_or(Status::StringExpected)?)
    }

    script fn napi_coerce_to_object(_, scope, value: Value, result: Out<Value>) {
        result.set(value.object(scope)?)
    }
}
