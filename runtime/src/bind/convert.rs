//! Conversions between Rust and JavaScript values.

use super::{Error, Result, Scope, Value};
use heddle_engine::heap::small_integer;

pub trait ToJs: Sized {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>>;

    /// Makes this the result of a call. Some types can do so without a new handle.
    #[inline]
    fn return_to(self, scope: &mut Scope, returned: &mut v8::ReturnValue) -> Result<()> {
        returned.set(self.to_js(scope)?);
        Ok(())
    }
}

pub trait FromJs<'s>: Sized {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self>;
}

/// A property name that our own source spells out.
pub fn name<'s>(scope: &Scope<'s, '_>, text: &str) -> v8::Local<'s, v8::String> {
    v8::String::new_from_utf8(scope, text.as_bytes(), v8::NewStringType::Internalized)
        .unwrap_or_else(|| v8::String::empty(scope))
}

#[cold]
pub(super) fn expected(what: &str) -> Error {
    Error::type_error(format!("Expected {what}")).code("ERR_INVALID_ARG_TYPE")
}

fn too_long() -> Error {
    Error::range("The text is too long for a string").code("ERR_STRING_TOO_LONG")
}

impl ToJs for () {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        Ok(v8::undefined(scope).into())
    }
}

impl ToJs for bool {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        Ok(v8::Boolean::new(scope, self).into())
    }

    #[inline]
    fn return_to(self, _: &mut Scope, returned: &mut v8::ReturnValue) -> Result<()> {
        returned.set_bool(self);
        Ok(())
    }
}

impl<'s> FromJs<'s> for bool {
    #[inline]
    fn from_js(_: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        Ok(value.is_true())
    }
}

/// Numbers cross as doubles. Into an integer type they are truncated and clamped.
macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl ToJs for $number {
            #[inline]
            fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
                Ok(v8::Number::new(scope, self as f64).into())
            }

            #[inline]
            fn return_to(self, _: &mut Scope, returned: &mut v8::ReturnValue) -> Result<()> {
                let (number, integer) = (self as f64, self as f64 as i32);
                let is_integer = f64::from(integer).to_bits() == number.to_bits();
                if is_integer { returned.set_int32(integer) } else { returned.set_double(number) }
                Ok(())
            }
        }

        impl<'s> FromJs<'s> for $number {
            #[inline]
            fn from_js(_: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
                if let Some(Ok(number)) = small_integer(value).map(<$number>::try_from) {
                    return Ok(number);
                }
                Ok(value.try_cast::<v8::Number>().map_err(|_| expected("a number"))?.value() as $number)
            }
        }
    )*};
}
numbers!(u8, u16, i32, u32, i64, u64, usize, f64);

impl ToJs for &str {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        v8::String::new(scope, self).map(Into::into).ok_or_else(too_long)
    }
}

impl ToJs for String {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        self.as_str().to_js(scope)
    }
}

impl<'s> FromJs<'s> for String {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        Ok(value.try_cast::<v8::String>().map_err(|_| expected("a string"))?.to_rust_string_lossy(scope))
    }
}

/// A string with its lone surrogates intact.
pub struct Utf16(pub Vec<u16>);

impl ToJs for Utf16 {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        v8::String::new_from_two_byte(scope, &self.0, v8::NewStringType::Normal).map(Into::into).ok_or_else(too_long)
    }
}

impl<'s> FromJs<'s> for Utf16 {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        let text = value.try_cast::<v8::String>().map_err(|_| expected("a string"))?;
        let mut units = vec![0; text.length()];
        text.write_v2(scope, 0, &mut units, v8::WriteFlags::empty());
        Ok(Self(units))
    }
}

impl<'l, T> ToJs for v8::Local<'l, T>
where
    v8::Local<'l, T>: Into<Value<'l>>,
{
    #[inline]
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        Ok(v8::Local::new(scope, self.into()))
    }

    #[inline]
    fn return_to(self, _: &mut Scope, returned: &mut v8::ReturnValue) -> Result<()> {
        returned.set(self.into());
        Ok(())
    }
}

impl<'s, T> FromJs<'s> for v8::Local<'s, T>
where
    Value<'s>: TryInto<Self>,
{
    #[inline]
    fn from_js(_: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        value.try_into().map_err(|_| expected(std::any::type_name::<T>()))
    }
}

/// `None` is `undefined`.
impl<T: ToJs> ToJs for Option<T> {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        match self {
            Some(value) => value.to_js(scope),
            None => ().to_js(scope),
        }
    }

    #[inline]
    fn return_to(self, scope: &mut Scope, returned: &mut v8::ReturnValue) -> Result<()> {
        match self {
            Some(value) => value.return_to(scope, returned),
            None => ().return_to(scope, returned),
        }
    }
}

/// `undefined` and `null` are `None`.
impl<'s, T: FromJs<'s>> FromJs<'s> for Option<T> {
    #[inline]
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        let is_absent = small_integer(value).is_none() && value.is_null_or_undefined();
        if is_absent { Ok(None) } else { T::from_js(scope, value).map(Some) }
    }
}

/// An array.
pub struct List<T>(pub Vec<T>);

impl<T: ToJs> ToJs for List<T> {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        let items = self.0.into_iter().map(|item| item.to_js(scope)).collect::<Result<Vec<_>>>()?;
        Ok(v8::Array::new_with_elements(scope, &items).into())
    }
}

impl<'s, T: FromJs<'s>> FromJs<'s> for List<T> {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        let array = value.try_cast::<v8::Array>().map_err(|_| expected("an array"))?;
        let item = |index| {
            let item = array.get_index(scope, index).ok_or(Error::THROWN)?;
            T::from_js(scope, item)
        };
        (0..array.length()).map(item).collect::<Result<_>>().map(List)
    }
}

/// A plain object, from its keys and values.
pub struct Record<K, T>(pub Vec<(K, T)>);

impl<K: AsRef<str>, T: ToJs> ToJs for Record<K, T> {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        let object = v8::Object::new(scope);
        for (key, value) in self.0 {
            let value = value.to_js(scope)?;
            object.create_data_property(scope, name(scope, key.as_ref()).into(), value).ok_or(Error::THROWN)?;
        }
        Ok(object.into())
    }
}

/// A tuple is an array as a value, and is spread as a callback's arguments.
macro_rules! tuples {
    ($(($($item:ident $index:tt),+))*) => {$(
        impl<$($item: ToJs),+> ToJs for ($($item,)+) {
            fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
                let items = super::Arguments::spread(self, scope)?;
                Ok(v8::Array::new_with_elements(scope, items.as_ref()).into())
            }
        }

        impl<$($item: ToJs),+> super::Arguments for ($($item,)+) {
            fn spread<'s>(self, scope: &mut Scope<'s, '_>) -> Result<impl AsRef<[Value<'s>]> + use<'s, $($item),+>> {
                Ok([$(self.$index.to_js(scope)?),+])
            }
        }
    )*};
}
tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8)
}
