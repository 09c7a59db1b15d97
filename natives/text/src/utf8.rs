//! UTF-8 to and from strings. What is malformed becomes U+FFFD.

use crate::simd;
use crate::strings::{self, JsString};
use encoding_rs::mem::{convert_latin1_to_utf8_partial, convert_utf16_to_utf8, convert_utf16_to_utf8_partial};
use heddle_runtime::bind::{Call, Result, Scope, bytes_of_mut};
use v8::{ValueViewData, simdutf};

/// Below this many units a plain loop beats a call into simdutf.
const SHORT: usize = 48;
/// Text that begins with this much ASCII is taken to be all ASCII, and is checked while it is copied.
const CONVINCING: usize = 8 * 1024;

pub fn is_ascii(bytes: &[u8]) -> bool {
    if bytes.len() < 128 { bytes.is_ascii() } else { simdutf::validate_ascii_with_errors(bytes).is_ok() }
}

/// Copies blocks until one is not ASCII, as fast as a plain copy. Gives the count of bytes.
#[inline]
fn copy_ascii(input: &[u8], output: &mut [u8]) -> usize {
    const BLOCK: usize = 128;
    let input = &input[..input.len().min(output.len())];
    let (blocks, tail) = input.as_chunks::<BLOCK>();
    for (index, (&block, slot)) in blocks.iter().zip(output.as_chunks_mut().0).enumerate() {
        if !block.is_ascii() {
            return index * BLOCK;
        }
        *slot = block;
    }
    let copied = blocks.len() * BLOCK;
    if !tail.is_ascii() {
        return copied;
    }
    output[copied..input.len()].copy_from_slice(tail);
    input.len()
}

fn decode_ascii<'s>(scope: &mut Scope<'s, '_>, bytes: &[u8]) -> Result<Option<JsString<'s>>> {
    if !(CONVINCING..strings::EXTERNAL_UNITS).contains(&bytes.len()) {
        return is_ascii(bytes).then(|| strings::from_latin1(scope, bytes)).transpose();
    }
    if !is_ascii(&bytes[..CONVINCING]) {
        return Ok(None);
    }
    let mut copied = 0;
    let string = strings::build_latin1(scope, bytes.len(), None, |_, text| copied = copy_ascii(bytes, text))?;
    Ok((copied == bytes.len()).then_some(string))
}

/// `None` if the bytes are malformed.
pub fn decode_strictly<'s>(scope: &mut Scope<'s, '_>, bytes: &[u8]) -> Result<Option<JsString<'s>>> {
    if let Some(string) = decode_ascii(scope, bytes)? {
        return Ok(Some(string));
    }
    strings::check_length(bytes.len() / 3)?;
    strings::try_build(scope, bytes.len(), |_, units| simd::utf8_to_utf16(bytes, units))
}

pub fn decode<'s>(scope: &mut Scope<'s, '_>, bytes: &[u8]) -> Result<JsString<'s>> {
    if let Some(string) = decode_strictly(scope, bytes)? {
        return Ok(string);
    }
    let repair = |_: &mut Scope, units: &mut [u16]| Some(encoding_rs::mem::convert_utf8_to_utf16(bytes, units));
    Ok(strings::try_build(scope, bytes.len() + 1, repair)?.unwrap_or_else(|| v8::String::empty(scope)))
}

fn characters(units: &[u16]) -> impl Iterator<Item = char> {
    char::decode_utf16(units.iter().copied()).map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
}

pub fn measure(text: ValueViewData) -> usize {
    match text {
        ValueViewData::OneByte(bytes) if bytes.len() < SHORT && bytes.is_ascii() => bytes.len(),
        ValueViewData::OneByte(bytes) => simdutf::utf8_length_from_latin1(bytes),
        ValueViewData::TwoByte(units) if simdutf::validate_utf16le(units) => simdutf::utf8_length_from_utf16le(units),
        ValueViewData::TwoByte(units) => characters(units).map(char::len_utf8).sum(),
    }
}

/// Writes whole characters while they fit. Gives the counts of units read and bytes written.
/// simdutf takes pieces that fit whatever they hold, so nothing is measured first, and encoding_rs takes the rest.
#[inline]
pub fn write(text: ValueViewData, output: &mut [u8]) -> (usize, usize) {
    let (mut read, mut written) = (0, 0);
    let (last_read, last_written) = match text {
        ValueViewData::OneByte(bytes) => {
            read = copy_ascii(bytes, output);
            written = read;
            if read == bytes.len() {
                return (read, written);
            }
            while let count @ SHORT.. = (bytes.len() - read).min((output.len() - written) / 2) {
                written += simd::latin1_to_utf8(&bytes[read..read + count], &mut output[written..]).unwrap_or(0);
                read += count;
            }
            convert_latin1_to_utf8_partial(&bytes[read..], &mut output[written..])
        }
        ValueViewData::TwoByte(units) => {
            while let count @ SHORT.. = (units.len() - read).min((output.len() - written) / 3) {
                let splits_pair = units[read + count - 1] & 0xFC00 == 0xD800;
                let piece = &units[read..read + count - usize::from(splits_pair)];
                let room = &mut output[written..];
                written += simd::utf16_to_utf8(piece, room).unwrap_or_else(|| convert_utf16_to_utf8(piece, room));
                read += piece.len();
            }
            convert_utf16_to_utf8_partial(&units[read..], &mut output[written..])
        }
    };
    (read + last_read, written + last_written)
}

pub fn length(call: &mut Call) -> Result<()> {
    let string = call.arg(0)?;
    let length = strings::view(call.scope, string, measure);
    call.reply(length)
}

pub fn encode(call: &mut Call) -> Result<()> {
    let string: JsString = call.arg(0)?;
    if string.length() < SHORT {
        let mut bytes = [0; 3 * SHORT];
        let (_, length) = strings::view(call.scope, string, |text| write(text, &mut bytes));
        let buffer = simd::uncleared_buffer(call.scope, length)?;
        bytes_of_mut(buffer.into())?.copy_from_slice(&bytes[..length]);
        return call.reply(buffer);
    }
    let length = strings::view(call.scope, string, measure);
    let buffer = simd::uncleared_buffer(call.scope, length)?;
    let output = bytes_of_mut(buffer.into())?;
    strings::view(call.scope, string, |text| match text {
        ValueViewData::OneByte(ascii) if ascii.len() == length => output.copy_from_slice(ascii),
        text => _ = write(text, output),
    });
    call.reply(buffer)
}

/// As [`write`], with both counts in one number, since a fast call can give no more: see `encodeUtf8Into`.
pub fn write_counting(text: ValueViewData, output: &mut [u8]) -> f64 {
    let length = match text {
        ValueViewData::OneByte(bytes) => bytes.len(),
        ValueViewData::TwoByte(units) => units.len(),
    };
    let (read, written) = write(text, output);
    if read == length { written as f64 } else { -1.0 - (read * 4 + (output.len() - written)) as f64 }
}

pub fn encode_into(call: &mut Call) -> Result<()> {
    let string: JsString = call.arg(0)?;
    let output = bytes_of_mut(call.arg(1)?)?;
    let counts = strings::view(call.scope, string, |text| write_counting(text, output));
    call.reply(counts)
}
