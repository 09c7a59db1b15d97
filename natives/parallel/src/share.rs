//! The native half of `share()`: its strings. `js/heddle/share/` is the other.

use heddle_runtime::bind::{Binding, Call, Error, Result};

pub const BINDING: Binding = Binding {
    name: "share",
    install: |exports| {
        // Whoever asks for this binding has shared values, and may put them in messages.
        heddle_runtime::messaging::expect_proxies();
        exports.function("readText", read_text);
        exports.function("writeText", write_text);
    },
};

fn out_of_bounds() -> Error {
    Error::range("The shared data is damaged")
}

fn as_units(bytes: &mut [u8]) -> Result<&mut [u16]> {
    bytemuck::try_cast_slice_mut(bytes).map_err(|_| out_of_bounds())
}

/// The bytes of a string's characters, from `(memory, byteOffset, length, isWide)`.
fn characters<'s>(call: &mut Call<'_, 's, '_>) -> Result<(&'s mut [u8], bool)> {
    let (start, length, is_wide): (u32, u32, bool) = (call.arg(1)?, call.arg(2)?, call.arg(3)?);
    let memory = heddle_runtime::bind::bytes_of_mut(call.arg(0)?)?;
    let bytes = memory.get_mut(start as usize..start as usize + ((length as usize) << u8::from(is_wide)));
    Ok((bytes.ok_or_else(out_of_bounds)?, is_wide))
}

fn read_text(call: &mut Call) -> Result<()> {
    let text = match characters(call)? {
        (bytes, true) => v8::String::new_from_two_byte(call.scope, as_units(bytes)?, v8::NewStringType::Normal),
        (bytes, false) => v8::String::new_from_one_byte(call.scope, bytes, v8::NewStringType::Normal),
    };
    call.reply(text.ok_or_else(out_of_bounds)?)
}

fn write_text(call: &mut Call) -> Result<()> {
    let text: v8::Local<v8::String> = call.arg(4)?;
    match characters(call)? {
        (bytes, true) => text.write_v2(call.scope, 0, as_units(bytes)?, v8::WriteFlags::empty()),
        (bytes, false) => text.write_one_byte_v2(call.scope, 0, bytes, v8::WriteFlags::empty()),
    }
    Ok(())
}
