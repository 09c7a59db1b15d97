//! UTF-8 to and from strings. What is malformed becomes U+FFFD.

use crate::simd;
use crate::strings::{self, JsString};
use heddle_runtime::bind::{Call, Result, Scope, bytes_of_mut};
use v8::{ValueViewData, simdutf};

/// Below this many units a plain loop beats a call into simdutf.
const SHORT: usize = 24;

pub fn is_ascii(bytes: &[u8]) -> bool {
    if bytes.len() < 128 { bytes.is_ascii() } else { simdutf::validate_ascii_with_errors(bytes).is_ok() }
}

/// `None` if the bytes are malformed.
pub fn decode_strictly<'s>(scope: &mut Scope<'s, '_>, bytes: &[u8]) -> Result<Option<JsString<'s>>> {
    if is_ascii(bytes) {
        return strings::from_latin1(scope, bytes).map(Some);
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
fn write_each(characters: impl Iterator<Item = char>, output: &mut [u8]) -> (usize, usize) {
    let (mut read, mut written) = (0, 0);
    for character in characters {
        let Some(room) = output.get_mut(written..written + character.len_utf8()) else { break };
        written += character.encode_utf8(room).len();
        read += character.len_utf16();
    }
    (read, written)
}

/// As [`write_each`]. simdutf takes pieces that fit whatever they hold, so nothing is measured first.
pub fn write(text: ValueViewData, output: &mut [u8]) -> (usize, usize) {
    let (mut read, mut written) = (0, 0);
    let (last_read, last_written) = match text {
        ValueViewData::OneByte(bytes) => {
            let fitting = &bytes[..bytes.len().min(output.len())];
            if is_ascii(fitting) {
                output[..fitting.len()].copy_from_slice(fitting);
                return (fitting.len(), fitting.len());
            }
            while let count @ SHORT.. = (bytes.len() - read).min((output.len() - written) / 2) {
                written += simd::latin1_to_utf8(&bytes[read..read + count], &mut output[written..]).unwrap_or(0);
                read += count;
            }
            write_each(bytes[read..].iter().map(|&byte| char::from(byte)), &mut output[written..])
        }
        ValueViewData::TwoByte(units) => {
            while let count @ SHORT.. = (units.len() - read).min((output.len() - written) / 3) {
                let splits_pair = units[read + count - 1] & 0xFC00 == 0xD800;
                let piece = &units[read..read + count - usize::from(splits_pair)];
                let room = &mut output[written..];
                written += simd::utf16_to_utf8(piece, room).unwrap_or_else(|| write_each(characters(piece), room).1);
                read += piece.len();
            }
            write_each(characters(&units[read..]), &mut output[written..])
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
    let string = call.arg(0)?;
    let length = strings::view(call.scope, string, measure);
    let buffer = simd::uncleared_buffer(call.scope, length)?;
    let output = bytes_of_mut(buffer.into())?;
    strings::view(call.scope, string, |text| match text {
        ValueViewData::OneByte(ascii) if ascii.len() == length => output.copy_from_slice(ascii),
        text => _ = write(text, output),
    });
    call.reply(buffer)
}

pub fn encode_into(call: &mut Call) -> Result<()> {
    let string: JsString = call.arg(0)?;
    let output = bytes_of_mut(call.arg(1)?)?;
    let (read, written) = strings::view(call.scope, string, |text| write(text, output));
    if read == string.length() { call.reply(written) } else { call.reply((read, written)) }
}
