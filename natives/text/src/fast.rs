//! Twins of the natives that scripts call most with little data. Optimised code calls these directly, given a flat
//! Latin-1 string. They cannot throw, so scripts check the arguments, and anything but a view counts as no bytes.
#![allow(unsafe_code, reason = "borrows the memory behind a view")]

use crate::{buffer, utf8};
use heddle_runtime::bind::Value;
use v8::ValueViewData::OneByte;
use v8::fast_api::{CFunction, CFunctionInfo, FastApiOneByteString, Int64Representation, Type};

/// The receiver comes first.
macro_rules! signature {
    ($function:ident($($parameter:ident),*) -> $result:ident) => {
        &[CFunction::new(
            $function as _,
            &CFunctionInfo::new(
                Type::$result.as_info(),
                &[Type::V8Value.as_info(), $(Type::$parameter.as_info()),*],
                Int64Representation::Number,
            ),
        )]
    };
}

pub const WRITE: &[CFunction] = signature!(write(SeqOneByteString, V8Value, Float64, Float64, Uint32) -> Uint32);
pub const ENCODE_INTO: &[CFunction] = signature!(encode_into(SeqOneByteString, V8Value) -> Float64);
pub const INDEX_OF_TEXT: &[CFunction] = signature!(index_of_text(V8Value, SeqOneByteString, Float64) -> Float64);
pub const COMPARE: &[CFunction] = signature!(compare(V8Value, V8Value) -> Int32);
pub const UTF8_LENGTH: &[CFunction] = signature!(utf8_length(SeqOneByteString) -> Uint32);
pub const IS_PROXY: &[CFunction] = signature!(is_proxy(V8Value) -> Bool);
pub const NAMED_PROPERTY_COUNT: &[CFunction] = signature!(named_property_count(V8Value) -> Int32);

/// Makes no handle, as a fast call has no scope for one.
fn contents(value: Value) -> *mut [u8] {
    // SAFETY: this build of V8 keeps all contents off the heap, so none is copied to the empty storage.
    let parts = value.try_cast::<v8::ArrayBufferView>().map(|view| unsafe { view.get_contents_raw_parts(&mut []) });
    let (start, length) = parts.ok().filter(|&(_, length)| length > 0).unwrap_or((std::ptr::dangling_mut(), 0));
    std::ptr::slice_from_raw_parts_mut(start, length)
}

fn bytes<'s>(value: Value<'s>) -> &'s [u8] {
    // SAFETY: no script runs during the call, so the buffer stays attached.
    unsafe { &*contents(value) }
}

/// Nothing for an immutable buffer. The caller then gives a result that no write has, for which the script throws.
fn room<'s>(value: Value<'s>) -> Option<&'s mut [u8]> {
    // SAFETY: as in `bytes`, and each caller has no other slice of a buffer.
    (!heddle_engine::heap::is_immutable(value)).then(|| unsafe { &mut *contents(value) })
}

extern "C" fn write(_: Value, text: &FastApiOneByteString, target: Value, start: f64, end: f64, encoding: u32) -> u32 {
    let Some(output) = room(target) else { return u32::MAX };
    let range = buffer::clamp(start as usize, end as usize, output.len());
    let encoding = buffer::Encoding::at(encoding as usize);
    encoding.map_or(0, |encoding| encoding.write(OneByte(text.as_bytes()), &mut output[range])) as u32
}

extern "C" fn encode_into(_: Value, text: &FastApiOneByteString, target: Value) -> f64 {
    room(target).map_or(f64::NAN, |output| utf8::write_counting(OneByte(text.as_bytes()), output))
}

extern "C" fn index_of_text(_: Value, haystack: Value, needle: &FastApiOneByteString, start: f64) -> f64 {
    buffer::find_text(bytes(haystack), OneByte(needle.as_bytes()), start as usize)
}

extern "C" fn compare(_: Value, a: Value, b: Value) -> i32 {
    bytes(a).cmp(bytes(b)) as i32
}

extern "C" fn utf8_length(_: Value, text: &FastApiOneByteString) -> u32 {
    utf8::measure(OneByte(text.as_bytes())) as u32
}

extern "C" fn named_property_count(_: Value, value: Value) -> i32 {
    heddle_engine::heap::named_property_count(value)
}

extern "C" fn is_proxy(_: Value, value: Value) -> bool {
    value.is_proxy()
}
