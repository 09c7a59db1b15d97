//! OpenSSL's named parameters, from a script's object.

use heddle_runtime::bind::{Bytes, Error, FromJs, List, Result, Scope, Value};
use std::ffi::CString;

pub enum Param {
    Integer(i32),
    /// A number of any size, in the machine's byte order. A script gives its big-endian bytes in an array.
    Unsigned(Vec<u8>),
    Text(CString),
    Octets(Vec<u8>),
}

/// Members that are `undefined` are left out.
#[derive(Default)]
pub struct Params(pub Vec<(CString, Param)>);

fn c_string(scope: &mut Scope, value: v8::Local<v8::Value>) -> Result<CString> {
    CString::new(value.to_rust_string_lossy(scope)).map_err(|_| Error::type_error("A name has a NUL in it"))
}

impl<'s> FromJs<'s> for Params {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        let mut params = Self::default();
        let Some(object) = Option::<v8::Local<v8::Object>>::from_js(scope, value)? else { return Ok(params) };
        let names = object.get_own_property_names(scope, Default::default()).ok_or(Error::THROWN)?;
        for name in List::<Value>::from_js(scope, names.into())?.0 {
            let value = object.get(scope, name).ok_or(Error::THROWN)?;
            let param = if value.is_undefined() {
                continue;
            } else if value.is_number() {
                Param::Integer(i32::from_js(scope, value)?)
            } else if value.is_string() {
                Param::Text(c_string(scope, value)?)
            } else if value.is_array() {
                let parts = List::<Bytes>::from_js(scope, value)?.0;
                Param::Unsigned(parts.into_iter().flat_map(|part| part.0).rev().chain([0]).collect())
            } else {
                Param::Octets(Bytes::from_js(scope, value)?.0)
            };
            params.0.push((c_string(scope, name)?, param));
        }
        Ok(params)
    }
}
