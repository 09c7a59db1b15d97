//! Brotli decoding, in safe Rust since its input may come from anyone.

use crate::coder::{Codec, Progress, Settings, bad_settings, failure};
use brotli_decompressor::{BrotliDecompressStream, BrotliResult, BrotliState, StandardAlloc};
use heddle_runtime::bind::Result;

/// About what the tables of codes take.
const TABLE_BYTES: usize = 32 << 10;

pub struct Decoder(BrotliState<StandardAlloc, StandardAlloc, StandardAlloc>);

impl Decoder {
    pub fn new(settings: Settings) -> Result<Self> {
        let mut state = BrotliState::new_strict(StandardAlloc::default(), Default::default(), Default::default());
        for (key, value) in settings.parameters {
            match key {
                // A hint about when to allocate, which cannot change the result.
                0 => {}
                1 => state.large_window = value != 0,
                _ => return Err(bad_settings()),
            }
        }
        if !settings.dictionary.is_empty() && !state.attach_dictionary(settings.dictionary.into()) {
            return Err(bad_settings());
        }
        Ok(Self(state))
    }
}

impl Codec for Decoder {
    fn bytes(&self) -> usize {
        TABLE_BYTES + self.0.ringbuffer_size as usize
    }

    fn run(&mut self, input: &[u8], output: &mut [u8], _flush: i32) -> Result<Progress> {
        let (mut read, mut written) = (0, 0);
        let (mut unread, mut room) = (input.len(), output.len());
        let state = &mut self.0;
        match BrotliDecompressStream(&mut unread, &mut read, input, &mut room, &mut written, output, &mut 0, state) {
            BrotliResult::ResultFailure => {
                let code = format!("{:?}", state.error_code).replace("BROTLI_DECODER", "ERR_");
                Err(failure("Decompression failed", code, state.error_code as i32))
            }
            result => Ok(Progress { read, written, has_ended: matches!(result, BrotliResult::ResultSuccess) }),
        }
    }

    fn bite(&self) -> usize {
        1 << 30
    }
}
