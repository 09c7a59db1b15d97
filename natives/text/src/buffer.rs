//! What `Buffer` does to whole ranges of bytes.

use crate::strings::{self, JsString};
use crate::{base64, fast, simd, utf8};
use heddle_runtime::bind::{Call, Error, Exports, FromJs, List, Result, Scope, Value, bytes_of, bytes_of_mut};
use memchr::memmem;
use std::ops::Range;
use v8::ValueViewData;
use v8::simdutf::{self, Base64Options};

pub fn install(exports: &mut Exports) {
    exports.value("encodings", List(ENCODINGS.map(|(name, _)| name).to_vec()));
    exports.value("maxStringLength", v8::String::MAX_LENGTH);
    exports.function("allocate", allocate);
    exports.function("decode", decode);
    exports.fast_function("write", write, fast::WRITE);
    exports.fast_function("indexOfText", index_of_text, fast::INDEX_OF_TEXT);
    exports.function("indexOf", index_of);
    exports.function("swap", swap);
    exports.fast_function("compare", |call| call.reply(call.bytes(0)?.cmp(call.bytes(1)?) as i32), fast::COMPARE);
    exports.function("isAscii", |call| call.reply(utf8::is_ascii(call.bytes(0)?)));
    exports.function("isUtf8", |call| call.reply(simdutf::validate_utf8(call.bytes(0)?)));
}

#[derive(Clone, Copy)]
pub enum Encoding {
    Utf8,
    Latin1,
    Ascii,
    Utf16,
    Hex,
    Base64(Base64Options),
}

/// Scripts name an encoding by its index here.
const ENCODINGS: [(&str, Encoding); 7] = [
    ("utf8", Encoding::Utf8),
    ("latin1", Encoding::Latin1),
    ("ascii", Encoding::Ascii),
    ("utf16le", Encoding::Utf16),
    ("hex", Encoding::Hex),
    ("base64", Encoding::Base64(Base64Options::Default)),
    ("base64url", Encoding::Base64(Base64Options::Url)),
];

impl<'s> FromJs<'s> for Encoding {
    #[inline]
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        Self::at(usize::from_js(scope, value)?).ok_or_else(|| Error::type_error("Unknown encoding"))
    }
}

impl Encoding {
    pub fn at(index: usize) -> Option<Self> {
        ENCODINGS.get(index).map(|&(_, encoding)| encoding)
    }

    /// Writes as many whole characters as fit, and gives the count of bytes.
    pub fn write(self, text: ValueViewData, output: &mut [u8]) -> usize {
        match self {
            Self::Utf8 => utf8::write(text, output).1,
            Self::Latin1 | Self::Ascii => convert(&strings::low_bytes(text), output, |byte| byte),
            Self::Utf16 => {
                let pairs = output.as_chunks_mut().0;
                2 * match text {
                    ValueViewData::OneByte(bytes) => convert(bytes, pairs, |byte| [byte, 0]),
                    ValueViewData::TwoByte(units) => convert(units, pairs, u16::to_le_bytes),
                }
            }
            Self::Hex => decode_hex(&strings::low_bytes(text), output),
            Self::Base64(alphabet) => base64::decode_leniently(&strings::low_bytes(text), output, alphabet),
        }
    }
}

/// Decodes up to the first pair that is not two digits, and gives the count written.
fn decode_hex(text: &[u8], output: &mut [u8]) -> usize {
    let count = output.len().min(text.len() / 2);
    if faster_hex::hex_decode(&text[..2 * count], &mut output[..count]).is_ok() {
        return count;
    }
    let digits = text[..2 * count].iter().take_while(|digit| digit.is_ascii_hexdigit()).count();
    faster_hex::hex_decode(&text[..digits & !1], &mut output[..digits / 2]).map_or(0, |bytes| bytes.len())
}

pub fn clamp(start: usize, end: usize, length: usize) -> Range<usize> {
    let end = end.min(length);
    start.min(end)..end
}

/// The start and end in the arguments at `index` and after it, kept within `length`. Either may be left out.
#[inline(always)]
fn range(call: &mut Call, index: i32, length: usize) -> Result<Range<usize>> {
    let (start, end): (Option<usize>, Option<usize>) = (call.arg(index)?, call.arg(index + 1)?);
    Ok(clamp(start.unwrap_or(0), end.unwrap_or(length), length))
}

fn allocate(call: &mut Call) -> Result<()> {
    let length = call.arg(0)?;
    let buffer = simd::uncleared_buffer(call.scope, length)?;
    if call.arg(1)? {
        // No script knows the key, so none can detach the buffer.
        buffer.set_detach_key(v8::Symbol::new(call.scope, None).into());
    }
    call.reply(buffer)
}

fn decode(call: &mut Call) -> Result<()> {
    let bytes = bytes_of(call.arg(0)?)?;
    let bytes = &bytes[range(call, 1, bytes.len())?];
    let encoding = call.arg(3)?;
    let scope = &mut *call.scope;
    let string = match encoding {
        Encoding::Utf8 => utf8::decode(scope, bytes),
        Encoding::Latin1 => strings::from_latin1(scope, bytes),
        Encoding::Ascii => {
            strings::build_latin1(scope, bytes.len(), None, |_, text| _ = convert(bytes, text, |byte| byte & 0x7F))
        }
        Encoding::Utf16 => {
            strings::build(scope, bytes.len() / 2, |text| _ = convert(bytes.as_chunks().0, text, u16::from_le_bytes))
        }
        Encoding::Hex => {
            strings::build_latin1(scope, bytes.len() * 2, None, |_, text| _ = faster_hex::hex_encode(bytes, text))
        }
        Encoding::Base64(alphabet) => base64::encode(scope, bytes, alphabet),
    }?;
    call.reply(string)
}

/// Converts as many items as both sides have, and gives their count.
fn convert<A: Copy, B>(input: &[A], output: &mut [B], each: impl Fn(A) -> B) -> usize {
    output.iter_mut().zip(input).for_each(|(slot, &item)| *slot = each(item));
    input.len().min(output.len())
}

fn write(call: &mut Call) -> Result<()> {
    let string: JsString = call.arg(0)?;
    let output = bytes_of_mut(call.arg(1)?)?;
    let range = range(call, 2, output.len())?;
    let output = &mut output[range];
    let encoding: Encoding = call.arg(4)?;
    let written = strings::view(call.scope, string, |text| encoding.write(text, output));
    call.reply(written)
}

/// Short needles are mostly delimiters. Jumping to their first byte needs no set-up, and is faster while it is rare.
fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    let Some(&first) = needle.first() else { return Some(0) };
    let start = memchr::memchr(first, haystack)?;
    let rest = &haystack[start..];
    Some(start + if rest.starts_with(needle) { 0 } else { memmem::find(rest, needle)? })
}

/// The first match of the text's UTF-8 from `start` on, or -1.
pub fn find_text(haystack: &[u8], needle: ValueViewData, start: usize) -> f64 {
    let start = start.min(haystack.len());
    let found = match needle {
        ValueViewData::OneByte(ascii) if ascii.is_ascii() => find(&haystack[start..], ascii),
        ValueViewData::OneByte(latin1) => find(&haystack[start..], encoding_rs::mem::decode_latin1(latin1).as_bytes()),
        ValueViewData::TwoByte(units) => find(&haystack[start..], String::from_utf16_lossy(units).as_bytes()),
    };
    found.map_or(-1.0, |index| (start + index) as f64)
}

fn index_of_text(call: &mut Call) -> Result<()> {
    let (haystack, needle, start) = (bytes_of(call.arg(0)?)?, call.arg(1)?, call.arg(2)?);
    let found = strings::view(call.scope, needle, |text| find_text(haystack, text, start));
    call.reply(found)
}

/// The first or last match that lies within a range. The needle is bytes, or the value of one byte.
fn index_of(call: &mut Call) -> Result<()> {
    let haystack = bytes_of(call.arg(0)?)?;
    let needle: Value = call.arg(1)?;
    let range = range(call, 2, haystack.len())?;
    let (start, haystack) = (range.start, &haystack[range]);
    let found = match (needle.is_number(), call.arg(4)?) {
        (true, true) => memchr::memchr(call.arg(1)?, haystack),
        (true, false) => memchr::memrchr(call.arg(1)?, haystack),
        (false, true) => find(haystack, bytes_of(needle)?),
        (false, false) => memmem::rfind(haystack, bytes_of(needle)?),
    };
    call.reply(found.map_or(-1.0, |index| (start + index) as f64))
}

fn swap(call: &mut Call) -> Result<()> {
    let width: usize = call.arg(1)?;
    let bytes = call.bytes_mut(0)?;
    match width {
        2 => bytes.as_chunks_mut().0.iter_mut().for_each(|group| *group = u16::from_be_bytes(*group).to_le_bytes()),
        4 => bytes.as_chunks_mut().0.iter_mut().for_each(|group| *group = u32::from_be_bytes(*group).to_le_bytes()),
        _ => bytes.as_chunks_mut().0.iter_mut().for_each(|group| *group = u64::from_be_bytes(*group).to_le_bytes()),
    }
    Ok(())
}
