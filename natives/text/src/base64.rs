//! Base64, strictly for `atob` and leniently for `Buffer`.

use crate::simd;
use crate::strings::{self, JsString};
use heddle_runtime::bind::{Call, Result, Scope};
use v8::simdutf::{self, Base64Options};

pub fn encode<'s>(scope: &mut Scope<'s, '_>, bytes: &[u8], alphabet: Base64Options) -> Result<JsString<'s>> {
    let length = simdutf::base64_length_from_binary(bytes.len(), alphabet);
    strings::build_latin1(scope, length, None, |_, output| _ = simd::to_base64(bytes, output, alphabet))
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

/// The argument, if it is Latin-1. Otherwise `atob` and `btoa` answer `undefined`.
fn latin1_argument<'s>(call: &mut Call<'_, 's, '_>) -> Result<Option<JsString<'s>>> {
    let string: JsString = call.arg(0)?;
    Ok(string.contains_only_onebyte().then_some(string))
}

/// Also answers `undefined` to malformed input.
pub fn atob(call: &mut Call) -> Result<()> {
    let Some(string) = latin1_argument(call)? else { return Ok(()) };
    let result = strings::try_build(call.scope, string.length().div_ceil(4) * 3, |scope, output| {
        strings::view(scope, string, |text| {
            simd::from_base64(&strings::low_bytes(text), output, Base64Options::Default)
        })
    })?;
    call.reply(result)
}

pub fn btoa(call: &mut Call) -> Result<()> {
    let Some(string) = latin1_argument(call)? else { return Ok(()) };
    let result = strings::build_latin1(call.scope, string.length().div_ceil(3) * 4, Some(string), |text, output| {
        simd::to_base64(&strings::low_bytes(text), output, Base64Options::Default);
    })?;
    call.reply(result)
}
