//! Makes and reads V8's strings with as few copies as can be.

use crate::simd::{self, Unit};
use heddle_runtime::bind::{Error, Result, Scope};
use std::borrow::Cow;
use v8::{NewStringType::Normal, ValueViewData};

pub type JsString<'s> = v8::Local<'s, v8::String>;

/// Text of up to this many units is built on the stack.
const STACK_UNITS: usize = 256;
/// From this many units V8 adopts our memory. Below it a copy is faster: V8 reuses the pages of young strings at once,
/// while it frees adopted memory late, so that each new string faults fresh pages in.
pub const EXTERNAL_UNITS: usize = 16 * 1024 * 1024;

fn too_long() -> Error {
    let message = format!("Cannot create a string longer than {:#x} characters", v8::String::MAX_LENGTH);
    Error::new(message).code("ERR_STRING_TOO_LONG")
}

pub fn check_length(length: usize) -> Result<()> {
    if length > v8::String::MAX_LENGTH { Err(too_long()) } else { Ok(()) }
}

/// Latin-1 or UTF-16.
pub trait Character: Unit {
    fn copy<'s>(scope: &Scope<'s, '_>, text: &[Self]) -> Option<JsString<'s>>;
    fn adopt<'s>(scope: &Scope<'s, '_>, text: Vec<Self>) -> Option<JsString<'s>>;
}

impl Character for u8 {
    fn copy<'s>(scope: &Scope<'s, '_>, text: &[u8]) -> Option<JsString<'s>> {
        v8::String::new_from_one_byte(scope, text, Normal)
    }

    fn adopt<'s>(scope: &Scope<'s, '_>, text: Vec<u8>) -> Option<JsString<'s>> {
        v8::String::new_external_onebyte(scope, text.into())
    }
}

impl Character for u16 {
    fn copy<'s>(scope: &Scope<'s, '_>, text: &[u16]) -> Option<JsString<'s>> {
        v8::String::new_from_two_byte(scope, text, Normal)
    }

    fn adopt<'s>(scope: &Scope<'s, '_>, text: Vec<u16>) -> Option<JsString<'s>> {
        // A copy narrows such text to half the size.
        if encoding_rs::mem::is_utf16_latin1(&text) {
            return Self::copy(scope, &text);
        }
        v8::String::new_external_twobyte(scope, text.into())
    }
}

/// The string of the units that `fill` writes and counts, or `None` if it gives up.
pub fn try_build<'s, T: Character>(
    scope: &mut Scope<'s, '_>,
    capacity: usize,
    fill: impl FnOnce(&mut Scope<'s, '_>, &mut [T]) -> Option<usize>,
) -> Result<Option<JsString<'s>>> {
    let string = if capacity <= STACK_UNITS {
        let mut units = [T::default(); STACK_UNITS];
        let Some(count) = fill(scope, &mut units[..capacity]) else { return Ok(None) };
        T::copy(scope, &units[..count])
    } else {
        let Some(units) = simd::filled(capacity, |units| fill(scope, units))? else { return Ok(None) };
        check_length(units.len())?;
        if units.len() < EXTERNAL_UNITS { T::copy(scope, &units) } else { T::adopt(scope, units) }
    };
    string.map(Some).ok_or_else(too_long)
}

/// The string of exactly `length` units that `fill` writes.
pub fn build<'s, T: Character>(
    scope: &mut Scope<'s, '_>,
    length: usize,
    fill: impl FnOnce(&mut [T]),
) -> Result<JsString<'s>> {
    check_length(length)?;
    let string = try_build(scope, length, |_, units| {
        fill(units);
        Some(length)
    });
    string?.ok_or_else(too_long)
}

/// As [`build`], and `fill` is lent the characters of `source`, if there is one.
pub fn build_latin1<'s>(
    scope: &mut Scope<'s, '_>,
    length: usize,
    source: Option<JsString>,
    fill: impl FnOnce(ValueViewData, &mut [u8]),
) -> Result<JsString<'s>> {
    if (STACK_UNITS..EXTERNAL_UNITS).contains(&length) {
        return heddle_engine::latin1::latin1_string(scope, length, source, fill).ok_or_else(too_long);
    }
    check_length(length)?;
    let string = try_build(scope, length, |scope, units| {
        match source {
            Some(source) => view(scope, source, |text| fill(text, units)),
            None => fill(ValueViewData::OneByte(&[]), units),
        }
        Some(length)
    });
    string?.ok_or_else(too_long)
}

pub fn from_latin1<'s>(scope: &mut Scope<'s, '_>, text: &[u8]) -> Result<JsString<'s>> {
    if text.len() >= EXTERNAL_UNITS {
        return build(scope, text.len(), |units| units.copy_from_slice(text));
    }
    u8::copy(scope, text).ok_or_else(too_long)
}

/// Lends a string's characters to `read`, during which V8 must not allocate.
#[inline]
pub fn view<T>(scope: &mut Scope, string: JsString, read: impl FnOnce(ValueViewData) -> T) -> T {
    read(v8::ValueView::new(scope, string).data())
}

/// The low byte of each character.
pub fn low_bytes(text: ValueViewData<'_>) -> Cow<'_, [u8]> {
    match text {
        ValueViewData::OneByte(bytes) => Cow::Borrowed(bytes),
        ValueViewData::TwoByte(units) => units.iter().map(|&unit| unit as u8).collect(),
    }
}
