//! Keys as bytes, which are equal just when `Map` would take the keys for the same.

use heddle_runtime::bind::{Error, Result, Scope, Value};
use smallvec::SmallVec;
use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A key's first byte. A string is `UTF16` only if it has a character that `LATIN1` lacks.
const NUMBER: u8 = 0;
const LATIN1: u8 = 1;
const UTF16: u8 = 2;

const SHORT_BYTES: usize = 22;

/// The key of one call.
pub type KeyBytes = SmallVec<[u8; 96]>;

#[inline]
pub fn encode(scope: &mut Scope, key: Value, bytes: &mut KeyBytes) -> Result<()> {
    if let Ok(text) = key.try_cast::<v8::String>() {
        match v8::ValueView::new(scope, text).data() {
            v8::ValueViewData::OneByte(units) => {
                bytes.push(LATIN1);
                bytes.extend_from_slice(units);
            }
            v8::ValueViewData::TwoByte(units) if units.iter().all(|&unit| unit <= 0xff) => {
                bytes.push(LATIN1);
                bytes.extend(units.iter().map(|&unit| unit as u8));
            }
            v8::ValueViewData::TwoByte(units) => {
                bytes.push(UTF16);
                bytes.extend_from_slice(bytemuck::cast_slice(units));
            }
        }
        return Ok(());
    }
    let number = key.try_cast::<v8::Number>().map_err(|_| refuse(scope, key))?.value();
    // Adding zero turns -0 into 0.
    let number = if number.is_nan() { f64::NAN } else { number + 0.0 };
    bytes.push(NUMBER);
    bytes.extend_from_slice(&number.to_ne_bytes());
    Ok(())
}

#[cold]
fn refuse(scope: &mut Scope, key: Value) -> Error {
    let kind = if key.is_null() { "null".into() } else { key.type_of(scope).to_rust_string_lossy(scope) };
    Error::type_error(format!("A key of a SharedMap must be a string or a number. Received {kind}"))
        .code("ERR_INVALID_ARG_TYPE")
}

pub fn decode<'s>(scope: &mut Scope<'s, '_>, bytes: &[u8]) -> Result<Value<'s>> {
    let (rest, kind) = (&bytes[1..], v8::NewStringType::Normal);
    let text = match bytes[0] {
        NUMBER => return Ok(v8::Number::new(scope, bytemuck::pod_read_unaligned(rest)).into()),
        LATIN1 => v8::String::new_from_one_byte(scope, rest, kind),
        _ => {
            let units: Vec<u16> = rest.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect();
            v8::String::new_from_two_byte(scope, &units, kind)
        }
    };
    text.map(Into::into).ok_or(Error::THROWN)
}

/// The key of an entry. A short one lies in the entry, which saves each look-up a cache miss.
#[derive(Clone)]
pub enum Key {
    Short(u8, [u8; SHORT_BYTES]),
    Long(Arc<[u8]>),
}

impl Key {
    pub fn new(bytes: &[u8]) -> Self {
        if bytes.len() > SHORT_BYTES {
            return Self::Long(bytes.into());
        }
        let mut short = [0; SHORT_BYTES];
        short[..bytes.len()].copy_from_slice(bytes);
        Self::Short(bytes.len() as u8, short)
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Short(length, bytes) => &bytes[..usize::from(*length)],
            Self::Long(bytes) => bytes,
        }
    }
}

impl Borrow<[u8]> for Key {
    #[inline]
    fn borrow(&self) -> &[u8] {
        self.bytes()
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.bytes().hash(hasher);
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
    }
}

impl Eq for Key {}
