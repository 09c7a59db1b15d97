//! Brotli.

use crate::coder::{Codec, Progress, Settings, bad_settings, failure};
use brotli::enc::StandardAlloc;
use brotli::enc::encode::{BrotliEncoderOperation as Operation, BrotliEncoderParameter, BrotliEncoderStateStruct};
use brotli::{BrotliDecompressStream, BrotliResult, BrotliState};
use heddle_runtime::bind::Result;

pub struct Encoder(BrotliEncoderStateStruct<StandardAlloc>);

impl Encoder {
    pub fn new(settings: Settings) -> Result<Self> {
        use BrotliEncoderParameter::*;
        let mut state = BrotliEncoderStateStruct::new(StandardAlloc::default());
        for (key, value) in settings.parameters {
            let parameter = match key {
                0 => BROTLI_PARAM_MODE,
                1 => BROTLI_PARAM_QUALITY,
                2 => BROTLI_PARAM_LGWIN,
                3 => BROTLI_PARAM_LGBLOCK,
                4 => BROTLI_PARAM_DISABLE_LITERAL_CONTEXT_MODELING,
                5 => BROTLI_PARAM_SIZE_HINT,
                6 => BROTLI_PARAM_LARGE_WINDOW,
                _ => return Err(bad_settings()),
            };
            if !state.set_parameter(parameter, value as u32) {
                return Err(bad_settings());
            }
        }
        if !settings.dictionary.is_empty() {
            return Err(bad_settings());
        }
        Ok(Self(state))
    }
}

impl Codec for Encoder {
    fn run(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> Result<Progress> {
        let operation = match flush {
            1 => Operation::BROTLI_OPERATION_FLUSH,
            2 => Operation::BROTLI_OPERATION_FINISH,
            _ => Operation::BROTLI_OPERATION_PROCESS,
        };
        let (mut read, mut written) = (0, 0);
        let succeeded = self.0.compress_stream(
            operation,
            &mut input.len(),
            input,
            &mut read,
            &mut output.len(),
            output,
            &mut written,
            &mut None,
            &mut |_, _, _, _| (),
        );
        if !succeeded {
            return Err(failure("Compression failed", "ERR_BROTLI_COMPRESSION_FAILED", -1));
        }
        Ok(Progress { read, written, has_ended: self.0.is_finished() })
    }

    fn bite(&self) -> usize {
        1 << 20
    }
}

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
