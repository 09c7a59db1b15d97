//! Random bytes, from a ChaCha generator for each thread that the kernel seeds and reseeds.

use crate::library::{OrThrow, with_library};
use crate::zeroed;
use heddle_runtime::bind::{Bytes, Call, Error, Result};
use rand::Rng;

/// From this length, OpenSSL's AES generator makes up for the cost of calling it.
const LONG: usize = 4096;

fn fill_bytes(bytes: &mut [u8]) -> Result<()> {
    if bytes.len() >= LONG {
        return with_library(|| bytes.chunks_mut(1 << 30).try_for_each(openssl::rand::rand_bytes).or_throw());
    }
    rand::rng().fill_bytes(bytes);
    Ok(())
}

pub fn fill(call: &mut Call) -> Result<()> {
    fill_bytes(call.bytes_mut(0)?)
}

pub fn job(call: &mut Call) -> Result<()> {
    let length = call.arg(0)?;
    call.offload(1, move || {
        let mut bytes = zeroed(length)?;
        fill_bytes(&mut bytes)?;
        Ok(Bytes(bytes))
    })
}

/// Sixteen version 4 UUIDs (RFC 9562) in one string, since making a string costs more than making a UUID.
pub fn uuids(call: &mut Call) -> Result<()> {
    const PLACES: [usize; 16] = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let mut random = [[0; 16]; 16];
    fill_bytes(random.as_flattened_mut())?;
    let mut texts = [[b'-'; 36]; 16];
    for (text, mut bytes) in texts.iter_mut().zip(random) {
        bytes[6] = bytes[6] & 0x0f | 0x40;
        bytes[8] = bytes[8] & 0x3f | 0x80;
        for (place, byte) in PLACES.into_iter().zip(bytes) {
            text[place] = DIGITS[usize::from(byte >> 4)];
            text[place + 1] = DIGITS[usize::from(byte & 15)];
        }
    }
    let all = v8::String::new_from_one_byte(call.scope, texts.as_flattened(), v8::NewStringType::Normal);
    call.reply(all.ok_or(Error::THROWN)?)
}
