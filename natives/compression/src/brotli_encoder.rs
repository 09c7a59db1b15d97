//! Brotli encoding, on the reference library: its port to Rust is slower.
#![allow(unsafe_code, reason = "calls the C library")]

use crate::coder::{Codec, Progress, Settings, bad_settings, failure};
use compu_brotli_sys as sys;
use heddle_runtime::bind::Result;
use std::ptr::{NonNull, null_mut};

const RAW_DICTIONARY: sys::BrotliSharedDictionaryType = 0;
const BEST_QUALITY: i32 = 11;

pub struct Encoder {
    state: NonNull<sys::BrotliEncoderState>,
    /// Null without a dictionary. The state points into this, and this into `dictionary`.
    prepared: *mut sys::BrotliEncoderPreparedDictionary,
    dictionary: Vec<u8>,
}

// SAFETY: the encoder alone owns what it points to, and the library keeps nothing for each thread.
unsafe impl Send for Encoder {}

impl Encoder {
    pub fn new(Settings { parameters, dictionary }: Settings) -> Result<Self> {
        // SAFETY: without allocation functions the library uses malloc.
        let state = NonNull::new(unsafe { sys::BrotliEncoderCreateInstance(None, None, null_mut()) });
        let mut encoder = Self { state: state.ok_or_else(bad_settings)?, prepared: null_mut(), dictionary };
        for (key, value) in parameters {
            // SAFETY: the state is alive, and the library refuses an unknown key and clamps values.
            if unsafe { sys::BrotliEncoderSetParameter(encoder.state.as_ptr(), key as i32, value as u32) } == 0 {
                return Err(bad_settings());
            }
        }
        if encoder.dictionary.is_empty() || encoder.attach_dictionary() { Ok(encoder) } else { Err(bad_settings()) }
    }

    fn attach_dictionary(&mut self) -> bool {
        let (length, bytes) = (self.dictionary.len(), self.dictionary.as_ptr());
        // SAFETY: the bytes neither move nor change, and are freed only after `drop` has freed their users.
        unsafe {
            self.prepared = sys::BrotliEncoderPrepareDictionary(
                RAW_DICTIONARY,
                length,
                bytes,
                BEST_QUALITY,
                None,
                None,
                null_mut(),
            );
            !self.prepared.is_null()
                && sys::BrotliEncoderAttachPreparedDictionary(self.state.as_ptr(), self.prepared) != 0
        }
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        // SAFETY: each is freed once, the state first; a null dictionary is allowed.
        unsafe {
            sys::BrotliEncoderDestroyInstance(self.state.as_ptr());
            sys::BrotliEncoderDestroyPreparedDictionary(self.prepared);
        }
    }
}

impl Codec for Encoder {
    fn run(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> Result<Progress> {
        let state = self.state.as_ptr();
        let (mut unread, mut room) = (input.len(), output.len());
        let (from, to) = (&mut input.as_ptr(), &mut output.as_mut_ptr());
        // SAFETY: the pointers and lengths describe the two slices, which the library does not keep.
        let (succeeded, has_ended) = unsafe {
            let status = sys::BrotliEncoderCompressStream(
                state,
                flush.clamp(0, 2),
                &mut unread,
                from,
                &mut room,
                to,
                null_mut(),
            );
            (status != 0, sys::BrotliEncoderIsFinished(state) != 0)
        };
        if !succeeded {
            return Err(failure("Compression failed", "ERR_BROTLI_COMPRESSION_FAILED", -1));
        }
        Ok(Progress { read: input.len() - unread, written: output.len() - room, has_ended })
    }

    fn bite(&self) -> usize {
        2 << 20
    }
}
