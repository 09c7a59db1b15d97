//! Base64, strictly for `atob` and leniently for `Buffer`.

use crate::simd;
use crate::strings::{self, JsString};
use heddle_runtime::bind::{Call, Result, Scope};
use v8::simdutf::{self, Base64Options};

pub fn encode<'s>(scope: &mut Scope<'s, '_>, bytes: &[u8], alphabet: Base64Options) -> Result<JsString<'s>> {
    let length = simdutf::base64_length_from_binary(bytes.len(), alphabet);
    strings::build(scope, length, |output| _ = simd::to_base64(bytes, output, alphabet))
}

fn sextet(character: u8) -> Option<u8> {
    match character {
        b'A'..=b'Z' => Some(character - b'A'),
        b'a'..=b'z' => Some(character - b'a' + 26),
        b'0'..=b'9' => Some(character - b'0' + 52),
        b'+' | b'-' => Some(62),
        b'/' | b'_' => Some(63),
        _ => None,
    }
}

/// Takes either alphabet, skips other characters and stops at padding. Gives the count written.
pub fn decode_leniently(text: &[u8], output: &mut [u8], likely: Base64Options) -> usize {
    let other = if matches!(likely, Base64Options::Url) { Base64Options::Default } else { Base64Options::Url };
    if let Some(written) = simd::from_base64(text, output, likely).or_else(|| simd::from_base64(text, output, other)) {
        return written;
    }
    let (mut bits, mut bit_count) = (0_u16, 0);
    let sextets = text.iter().take_while(|&&character| character != b'=').filter_map(|&character| sextet(character));
    let bytes = sextets.filter_map(|sextet| {
        bits = bits << 6 | u16::from(sextet);
        bit_count += 6;
        (bit_count >= 8).then(|| {
            bit_count -= 8;
            (bits >> bit_count) as u8
        })
    });
    output.iter_mut().zip(bytes).map(|(slot, byte)| *slot = byte).count()
}

/// Answers with the string of at most `capacity(length)` characters that `convert` makes of a Latin-1 string.
/// The answer is `undefined` if the argument is not Latin-1, or `convert` refuses it.
fn convert_latin1(
    call: &mut Call,
    capacity: fn(usize) -> usize,
    convert: fn(&[u8], &mut [u8], Base64Options) -> Option<usize>,
) -> Result<()> {
    let string: JsString = call.arg(0)?;
    if !string.contains_only_onebyte() {
        return Ok(());
    }
    let capacity = capacity(string.length());
    strings::check_length(capacity)?;
    let result = strings::try_build(call.scope, capacity, |scope, output| {
        strings::view(scope, string, |text| convert(&strings::low_bytes(text), output, Base64Options::Default))
    })?;
    call.reply(result)
}

pub fn atob(call: &mut Call) -> Result<()> {
    convert_latin1(call, |length| length.div_ceil(4) * 3, simd::from_base64)
}

pub fn btoa(call: &mut Call) -> Result<()> {
    convert_latin1(call, |length| length.div_ceil(3) * 4, simd::to_base64)
}
