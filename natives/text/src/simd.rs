//! V8's copy of simdutf behind checked calls. Each gives the count written, or `None` for bad input or too little room.
#![allow(unsafe_code, reason = "simdutf writes through raw pointers")]

use heddle_runtime::bind::{Error, Result};
use v8::simdutf::{self, Base64Options, LastChunkHandling};

pub fn latin1_to_utf8(input: &[u8], output: &mut [u8]) -> Option<usize> {
    // SAFETY: a Latin-1 character takes at most two bytes.
    (output.len() / 2 >= input.len()).then(|| unsafe { simdutf::convert_latin1_to_utf8(input, output) })
}

pub fn utf16_to_utf8(input: &[u16], output: &mut [u8]) -> Option<usize> {
    // SAFETY: a UTF-16 unit takes at most three bytes.
    let count = (output.len() / 3 >= input.len()).then(|| unsafe { simdutf::convert_utf16le_to_utf8(input, output) });
    count.filter(|&count| count > 0)
}

pub fn utf8_to_utf16(input: &[u8], output: &mut [u16]) -> Option<usize> {
    // SAFETY: a byte makes at most one unit, even if another thread changes the input meanwhile.
    let count = (output.len() >= input.len()).then(|| unsafe { simdutf::convert_utf8_to_utf16le(input, output) });
    count.filter(|&count| count > 0)
}

pub fn to_base64(input: &[u8], output: &mut [u8], alphabet: Base64Options) -> Option<usize> {
    let has_room = output.len() >= simdutf::base64_length_from_binary(input.len(), alphabet);
    // SAFETY: there is room for the length that simdutf asks for.
    has_room.then(|| unsafe { simdutf::binary_to_base64(input, output, alphabet) })
}

/// Infra's forgiving-base64 decode.
pub fn from_base64(input: &[u8], output: &mut [u8], alphabet: Base64Options) -> Option<usize> {
    if output.len() < simdutf::maximal_binary_length_from_base64(input) {
        return None;
    }
    // SAFETY: there is room for the length that simdutf asks for.
    let result = unsafe { simdutf::base64_to_binary(input, output, alphabet, LastChunkHandling::Loose) };
    result.is_ok().then_some(result.count)
}

/// Integers, for which any bits are a value.
pub trait Unit: Copy + Default {}
impl Unit for u8 {}
impl Unit for u16 {}

/// The first units that `fill` writes into fresh memory, which is not cleared first: that would cost as much as the
/// conversion. `fill` returns their count, and reads nothing that it has not written.
pub fn filled<T: Unit>(capacity: usize, fill: impl FnOnce(&mut [T]) -> Option<usize>) -> Result<Option<Vec<T>>> {
    let mut units = Vec::<T>::new();
    units.try_reserve_exact(capacity).map_err(|_| Error::range("Not enough memory for the text"))?;
    // SAFETY: the memory was just reserved, and is only written through this slice.
    let count = fill(unsafe { std::slice::from_raw_parts_mut(units.as_mut_ptr(), capacity) });
    Ok(count.map(|count| {
        // SAFETY: `fill` wrote that many.
        unsafe { units.set_len(count.min(capacity)) };
        units
    }))
}

/// An `ArrayBuffer` whose contents are whatever the allocator left there.
pub fn uncleared_buffer<'s>(scope: &v8::PinScope<'s, '_>, length: usize) -> Result<v8::Local<'s, v8::ArrayBuffer>> {
    // SAFETY: Rust only writes to the contents, or hands them to scripts.
    let buffer = unsafe { v8::ArrayBuffer::maybe_new_uninitialized(scope, length) };
    buffer.ok_or_else(|| Error::range("Array buffer allocation failed"))
}
