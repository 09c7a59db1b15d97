//! Deflate: bare, or in the zlib or gzip wrapper.

use crate::coder::{Codec, Progress, Settings, bad_settings, failure};
use crate::spares::Spares;
use heddle_runtime::bind::{Error, Result};
use libdeflater::{CompressionLvl, Compressor};
use std::ops::Range;
use zlib_rs::{Deflate, DeflateConfig, DeflateError, DeflateFlush, Inflate, InflateError, InflateFlush, Status};

const GZIP_FIRST_BYTE: u8 = 0x1f;
/// zlib leaves its fast loop when there is less room than this.
const FAST_MARGIN: usize = 320;
/// libdeflate leaves shorter input uncompressed, and cannot be stopped in the middle of longer input.
const WHOLE_LENGTHS: Range<usize> = 256..64 << 20;

/// What zlib takes besides its window and its pending output: the hash table of an encoder, the codes of a decoder.
const ENCODER_BYTES: usize = 136 << 10;
const DECODER_BYTES: usize = 16 << 10;
const LARGEST_WINDOW: usize = 32 << 10;

/// Each with its level. libdeflate carries nothing over from one call to the next.
static COMPRESSORS: Spares<(i32, Compressor)> = Spares::new();

#[derive(Clone, Copy, PartialEq)]
pub enum Wrapper {
    None,
    Zlib,
    Gzip,
    /// Zlib or gzip, as the header says.
    Either,
}

impl Wrapper {
    /// zlib takes the wrapper as an offset to the size of the window.
    fn offset(self) -> i32 {
        match self {
            Self::None | Self::Zlib => 0,
            Self::Gzip => 16,
            Self::Either => 32,
        }
    }
}

/// zlib has no numbers for its parameters, so these are ours.
fn configure(settings: &Settings) -> Result<DeflateConfig> {
    let mut config = DeflateConfig::default();
    for &(key, value) in &settings.parameters {
        match (key, value as i32) {
            (0, bits @ (0 | 8..=15)) => config.window_bits = bits,
            (1, level @ -1..=9) => config.level = level,
            (2, level @ 1..=9) => config.mem_level = level,
            (3, strategy) => config.strategy = strategy.try_into().map_err(|()| bad_settings())?,
            _ => return Err(bad_settings()),
        }
    }
    Ok(config)
}

pub struct Encoder {
    wrapper: Wrapper,
    config: DeflateConfig,
    /// Made on first use, since `run_whole` does without it.
    stream: Option<Deflate>,
}

fn stream_error(error: DeflateError) -> Error {
    failure(error.as_str(), "Z_STREAM_ERROR", error as i32)
}

impl Encoder {
    pub fn new(wrapper: Wrapper, settings: Settings) -> Result<Self> {
        let mut encoder = Self { wrapper, config: configure(&settings)?, stream: None };
        if !settings.dictionary.is_empty() && wrapper != Wrapper::Gzip {
            encoder.stream().set_dictionary(&settings.dictionary).map_err(stream_error)?;
        }
        Ok(encoder)
    }

    fn stream(&mut self) -> &mut Deflate {
        self.stream.get_or_insert_with(|| {
            let bits = self.config.window_bits.max(9);
            let window_bits = if self.wrapper == Wrapper::None { -bits } else { bits + self.wrapper.offset() };
            Deflate::new_with_config(DeflateConfig { window_bits, ..self.config })
        })
    }
}

impl Codec for Encoder {
    fn bytes(&self) -> usize {
        let DeflateConfig { window_bits, mem_level, .. } = self.config;
        if self.stream.is_some() { ENCODER_BYTES + (4 << window_bits) + (256 << mem_level) } else { 0 }
    }

    /// libdeflate is faster than zlib, but cannot stream and has only a level to set.
    fn run_whole(&mut self, input: &[u8], flush: i32) -> Option<Vec<u8>> {
        let DeflateConfig { level, .. } = self.config;
        let is_plain = self.stream.is_none() && self.config == DeflateConfig { level, ..Default::default() };
        if !is_plain || flush != DeflateFlush::Finish as i32 || !WHOLE_LENGTHS.contains(&input.len()) {
            return None;
        }
        let level = if level == -1 { 6 } else { level };
        let mut compressor = match COMPRESSORS.take(|spare| spare.0 == level) {
            Some((_, spare)) => spare,
            None => Compressor::new(CompressionLvl::new(level).ok()?),
        };
        let mut output = vec![0; compressor.gzip_compress_bound(input.len())];
        let written = match self.wrapper {
            Wrapper::None => compressor.deflate_compress(input, &mut output),
            Wrapper::Gzip => compressor.gzip_compress(input, &mut output),
            Wrapper::Zlib | Wrapper::Either => compressor.zlib_compress(input, &mut output),
        };
        COMPRESSORS.keep((level, compressor));
        output.truncate(written.ok()?);
        output.shrink_to_fit();
        Some(output)
    }

    fn run(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> Result<Progress> {
        let stream = self.stream();
        let (read_before, written_before) = (stream.total_in(), stream.total_out());
        let status = stream.compress(input, output, flush.try_into().unwrap_or_default()).map_err(stream_error)?;
        Ok(Progress {
            read: (stream.total_in() - read_before) as usize,
            written: (stream.total_out() - written_before) as usize,
            has_ended: status == Status::StreamEnd,
        })
    }

    fn bite(&self) -> usize {
        4 << 20
    }

    fn set_level(&mut self, level: i32) -> Result<()> {
        self.stream().set_level(level).map(drop).map_err(stream_error)
    }
}

pub struct Decoder {
    stream: Inflate,
    wrapper: Wrapper,
    window_bits: u8,
    dictionary: Vec<u8>,
}

impl Decoder {
    pub fn new(wrapper: Wrapper, settings: Settings) -> Result<Self> {
        let bits = match configure(&settings)?.window_bits {
            0 if wrapper == Wrapper::None => 15,
            bits => bits,
        };
        let window_bits = (bits + wrapper.offset()) as u8;
        let stream = Inflate::new(wrapper != Wrapper::None, window_bits);
        let mut decoder = Self { stream, wrapper, window_bits, dictionary: settings.dictionary };
        if wrapper == Wrapper::None && !decoder.dictionary.is_empty() {
            decoder.use_dictionary()?;
        }
        Ok(decoder)
    }

    fn use_dictionary(&mut self) -> Result<()> {
        if self.dictionary.is_empty() {
            return Err(failure("Missing dictionary", "Z_NEED_DICT", 2));
        }
        self.stream.set_dictionary(&self.dictionary).map(drop).map_err(|_| failure("Bad dictionary", "Z_NEED_DICT", 2))
    }
}

impl Codec for Decoder {
    fn bytes(&self) -> usize {
        DECODER_BYTES + LARGEST_WINDOW + self.dictionary.len()
    }

    fn run(&mut self, input: &[u8], output: &mut [u8], _flush: i32) -> Result<Progress> {
        let (read_before, written_before) = (self.stream.total_in(), self.stream.total_out());
        if self.wrapper == Wrapper::Either && read_before == 0 && input.first() == Some(&GZIP_FIRST_BYTE) {
            self.wrapper = Wrapper::Gzip;
        }
        let has_ended = match self.stream.decompress(input, output, InflateFlush::NoFlush) {
            Ok(status) => status == Status::StreamEnd,
            Err(InflateError::NeedDict { .. }) => self.use_dictionary().map(|()| false)?,
            Err(error) => {
                return Err(failure(self.stream.error_message().unwrap_or(error.as_str()), "Z_DATA_ERROR", -3));
            }
        };
        Ok(Progress {
            read: (self.stream.total_in() - read_before) as usize,
            written: (self.stream.total_out() - written_before) as usize,
            has_ended,
        })
    }

    /// A gzip member ends with the length of its content.
    fn expected_output(&self, input: &[u8]) -> Option<usize> {
        let is_gzip = self.stream.total_in() == 0 && input.first() == Some(&GZIP_FIRST_BYTE);
        input.last_chunk().filter(|_| is_gzip).map(|&length| u32::from_le_bytes(length) as usize + FAST_MARGIN)
    }

    /// Zeros after a gzip member are padding.
    fn restart(&mut self, first: u8) -> bool {
        let continues = self.wrapper == Wrapper::Gzip && first != 0;
        if continues {
            self.stream = Inflate::new(true, self.window_bits);
        }
        continues
    }
}
