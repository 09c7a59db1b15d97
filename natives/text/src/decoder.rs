//! The decoders behind `TextDecoder`. Where errors are fatal, malformed input is answered with `undefined`.

use crate::{strings, utf8};
use encoding_rs::{Decoder, DecoderResult, Encoding};
use heddle_runtime::bind::{Call, Error, Exports, Resource, Result, bytes_of};
use std::cell::RefCell;

pub fn install(exports: &mut Exports) {
    exports.function("encodingName", |call| {
        let encoding = encoding_of(call)?;
        call.reply(encoding.map(|encoding| encoding.name().to_ascii_lowercase()))
    });
    exports.function("decodeUtf8", decode_utf8);
    exports.function("createDecoder", |call| {
        let decoder = new_decoder(call)?;
        call.reply(Resource::new(RefCell::new(decoder)))
    });
    exports.function("decodeChunk", |call| {
        let decoder: Resource<RefCell<Decoder>> = call.arg(0)?;
        let is_last = call.arg(1)?;
        decode(call, &mut decoder.borrow_mut(), is_last)
    });
    exports.function("decodeWhole", |call| {
        let mut decoder = new_decoder(call)?;
        decode(call, &mut decoder, true)
    });
}

fn encoding_of(call: &mut Call) -> Result<Option<&'static Encoding>> {
    Ok(Encoding::for_label_no_replacement(call.arg::<String>(0)?.as_bytes()))
}

fn new_decoder(call: &mut Call) -> Result<Decoder> {
    let encoding = encoding_of(call)?.ok_or_else(|| Error::range("Unknown encoding"))?;
    let keeps_bom: bool = call.arg(1)?;
    Ok(if keeps_bom { encoding.new_decoder_without_bom_handling() } else { encoding.new_decoder_with_bom_removal() })
}

fn decode(call: &mut Call, decoder: &mut Decoder, is_last: bool) -> Result<()> {
    let bytes = bytes_of(call.arg(2)?)?;
    let is_fatal: bool = call.arg(3)?;
    strings::check_length(bytes.len() / 4)?;
    let capacity = decoder.max_utf16_buffer_length(bytes.len()).unwrap_or(usize::MAX);
    let string = strings::try_build(call.scope, capacity, |_, units| {
        if !is_fatal {
            return Some(decoder.decode_to_utf16(bytes, units, is_last).2);
        }
        let (result, _, written) = decoder.decode_to_utf16_without_replacement(bytes, units, is_last);
        (result == DecoderResult::InputEmpty).then_some(written)
    })?;
    call.reply(string)
}

fn decode_utf8(call: &mut Call) -> Result<()> {
    let mut bytes = bytes_of(call.arg(0)?)?;
    let (keeps_bom, is_fatal): (bool, bool) = (call.arg(1)?, call.arg(2)?);
    if !keeps_bom {
        bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
    }
    let string =
        if is_fatal { utf8::decode_strictly(call.scope, bytes)? } else { Some(utf8::decode(call.scope, bytes)?) };
    call.reply(string)
}
