//! Text and byte encodings for scripts, and what `inspect` needs to know about a value.

mod base64;
mod buffer;
mod decoder;
mod fast;
mod simd;
mod strings;
mod utf8;
mod values;

use heddle_runtime::bind::{Binding, Exports};

pub const BINDINGS: &[Binding] =
    &[Binding { name: "text", install }, Binding { name: "values", install: values::install }];

fn install(exports: &mut Exports) {
    buffer::install(exports);
    decoder::install(exports);
    exports.function("encodePunycode", |call| {
        let encoded = idna::punycode::encode_str(&call.arg::<String>(0)?);
        call.reply(encoded)
    });
    exports.function("decodePunycode", |call| {
        let decoded = idna::punycode::decode_to_string(&call.arg::<String>(0)?);
        call.reply(decoded)
    });
    exports.function("atob", base64::atob);
    exports.function("btoa", base64::btoa);
    exports.fast_function("utf8Length", utf8::length, fast::UTF8_LENGTH);
    exports.function("encodeUtf8", utf8::encode);
    exports.fast_function("encodeUtf8Into", utf8::encode_into, fast::ENCODE_INTO);
}
