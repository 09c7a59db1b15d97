//! Brotli encoding, on the reference library: its port to Rust is slower.
#![allow(unsafe_code, reason = "calls the C library")]

use crate::coder::{Codec, Progress, Settings, bad_settings, failure};
use compu_brotli_sys as sys;
use heddle_runtime::bind::Result;
use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const RAW_DICTIONARY: sys::BrotliSharedDictionaryType = 0;
const BEST_QUALITY: i32 = 11;

unsafe extern "C" {
    safe fn malloc(bytes: usize) -> *mut c_void;
    fn malloc_usable_size(block: *mut c_void) -> usize;
    fn free(block: *mut c_void);
}

/// `malloc`, but it adds to the encoder's `allocated`. The library has no other way to tell its size.
unsafe extern "C" fn allocate_counted(allocated: *mut c_void, bytes: usize) -> *mut c_void {
    let block = malloc(bytes);
    // SAFETY: the count outlives the library's objects, and the block is `malloc`'s or null.
    unsafe { (*allocated.cast::<AtomicUsize>()).fetch_add(malloc_usable_size(block), Relaxed) };
    block
}

unsafe extern "C" fn free_counted(allocated: *mut c_void, block: *mut c_void) {
    // SAFETY: as in `allocate_counted`, which gave the block.
    unsafe {
        (*allocated.cast::<AtomicUsize>()).fetch_sub(malloc_usable_size(block), Relaxed);
        free(block);
    }
}

pub struct Encoder {
    state: NonNull<sys::BrotliEncoderState>,
    /// Null without a dictionary. The state points into this, and this into `dictionary`.
    prepared: *mut sys::BrotliEncoderPreparedDictionary,
    dictionary: Vec<u8>,
    allocated: Arc<AtomicUsize>,
}

// SAFETY: the encoder alone owns what it points to, and the library keeps nothing for each thread.
unsafe impl Send for Encoder {}

impl Encoder {
    pub fn new(Settings { parameters, dictionary }: Settings) -> Result<Self> {
        let allocated = Arc::<AtomicUsize>::default();
        let count = Arc::as_ptr(&allocated).cast_mut().cast();
        // SAFETY: the count is dropped after the state.
        let state = NonNull::new(unsafe {
            sys::BrotliEncoderCreateInstance(Some(allocate_counted), Some(free_counted), count)
        });
        let mut encoder = Self { state: state.ok_or_else(bad_settings)?, prepared: null_mut(), dictionary, allocated };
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
                Some(allocate_counted),
                Some(free_counted),
                Arc::as_ptr(&self.allocated).cast_mut().cast(),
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
    fn bytes(&self) -> usize {
        self.allocated.load(Relaxed) + self.dictionary.len()
    }

    fn run(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> Result<Progress> {
        let state = self.state.as_ptr();
        let (mut unread, mut room) = (input.len(), output.len());
        let (from, to) = (&mut input.as_ptr(), &mut output.as_mut_ptr());
        // SAFETY: the pointers and lengths describe the two slices, which the library does not keep.
        let (succeeded, has_ended) = unsafe {
            let status = sys::BrotliEncoderCompressStream(
                state,
                flush.clamp(0, 3),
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
