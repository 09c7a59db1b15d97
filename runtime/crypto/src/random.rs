//! Random bytes, from a ChaCha generator for each thread that the kernel seeds and reseeds.

use crate::zeroed;
use heddle_runtime::bind::{Bytes, Call, Error, Result};
use rand::Rng;

pub fn fill_bytes(bytes: &mut [u8]) {
    rand::rng().fill_bytes(bytes);
}

pub fn fill(call: &mut Call) -> Result<()> {
    fill_bytes(call.bytes_mut(0)?);
    Ok(())
}

pub fn job(call: &mut Call) -> Result<()> {
    let length = call.arg(0)?;
    call.offload(1, move || {
        let mut bytes = zeroed(length)?;
        fill_bytes(&mut bytes);
        Ok(Bytes(bytes))
    })
}

/// A version 4 UUID, RFC 9562.
pub fn uuid(call: &mut Call) -> Result<()> {
    const PLACES: [usize; 16] = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let mut bytes = [0; 16];
    fill_bytes(&mut bytes);
    bytes[6] = bytes[6] & 0x0f | 0x40;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    let mut text = [b'-'; 36];
    for (place, byte) in PLACES.into_iter().zip(bytes) {
        text[place] = DIGITS[usize::from(byte >> 4)];
        text[place + 1] = DIGITS[usize::from(byte & 15)];
    }
    let text = v8::String::new_from_one_byte(call.scope, &text, v8::NewStringType::Normal).ok_or(Error::THROWN)?;
    call.reply(text)
}
