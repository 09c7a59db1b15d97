//! Zstandard.

use crate::coder::{Codec, Progress, Settings, bad_settings, failure};
use crate::spares::Spares;
use heddle_runtime::bind::{Error, Result};
use zstd_safe::zstd_sys::ZSTD_EndDirective as Directive;
use zstd_safe::{CCtx, CParameter, DCtx, DParameter, ErrorCode, InBuffer, OutBuffer, ResetDirective, Strategy};

/// Not one of the library's parameters: the length that the input is promised to have.
const PLEDGED_SIZE: i64 = -1;

/// A context grows with its work. A larger one than this is freed: its work dwarfed the cost of making it.
const LARGEST_SPARE_BYTES: usize = 1 << 20;

static ENCODERS: Spares<CCtx<'static>> = Spares::new();
static DECODERS: Spares<DCtx<'static>> = Spares::new();

/// The JavaScript half turns `errno` into the error's name.
fn zstd_error(code: ErrorCode) -> Error {
    failure(zstd_safe::get_error_name(code), "ZSTD_error", code.wrapping_neg() as i32)
}

fn strategy(number: i64) -> Option<Strategy> {
    use Strategy::*;
    [ZSTD_fast, ZSTD_dfast, ZSTD_greedy, ZSTD_lazy, ZSTD_lazy2, ZSTD_btlazy2, ZSTD_btopt, ZSTD_btultra, ZSTD_btultra2]
        .into_iter()
        .find(|&strategy| strategy as i64 == number)
}

fn parameter(key: i64, value: i64) -> Option<CParameter> {
    let (number, flag) = (value as u32, value != 0);
    Some(match key {
        100 => CParameter::CompressionLevel(value as i32),
        101 => CParameter::WindowLog(number),
        102 => CParameter::HashLog(number),
        103 => CParameter::ChainLog(number),
        104 => CParameter::SearchLog(number),
        105 => CParameter::MinMatch(number),
        106 => CParameter::TargetLength(number),
        107 => CParameter::Strategy(strategy(value)?),
        160 => CParameter::EnableLongDistanceMatching(flag),
        161 => CParameter::LdmHashLog(number),
        162 => CParameter::LdmMinMatch(number),
        163 => CParameter::LdmBucketSizeLog(number),
        164 => CParameter::LdmHashRateLog(number),
        200 => CParameter::ContentSizeFlag(flag),
        201 => CParameter::ChecksumFlag(flag),
        202 => CParameter::DictIdFlag(flag),
        400 => CParameter::NbWorkers(number),
        401 => CParameter::JobSize(number),
        402 => CParameter::OverlapSizeLog(number),
        _ => return None,
    })
}

pub struct Encoder {
    /// Taken only by `drop`.
    context: Option<CCtx<'static>>,
    /// Other settings can make the work very slow, and then it must come in small steps.
    is_plain: bool,
}

impl Encoder {
    pub fn new(settings: Settings) -> Result<Self> {
        let mut context = ENCODERS.take(|_| true).or_else(CCtx::try_create).ok_or_else(bad_settings)?;
        for &(key, value) in &settings.parameters {
            match key {
                PLEDGED_SIZE => context.set_pledged_src_size(Some(value as u64)),
                _ => context.set_parameter(parameter(key, value).ok_or_else(bad_parameter)?),
            }
            .map_err(|_| bad_parameter())?;
        }
        if !settings.dictionary.is_empty() {
            context.load_dictionary(&settings.dictionary).map_err(zstd_error)?;
        }
        let mut encoder = Self { context: Some(context), is_plain: settings.parameters.is_empty() };
        // The library ignores the promise if its first call is also its last.
        if settings.parameters.iter().any(|&(key, _)| key == PLEDGED_SIZE) {
            encoder.run(&[], &mut [], 0)?;
        }
        Ok(encoder)
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        if let Some(mut context) = self.context.take().filter(|context| context.sizeof() <= LARGEST_SPARE_BYTES)
            && context.reset(ResetDirective::SessionAndParameters).is_ok()
        {
            ENCODERS.keep(context);
        }
    }
}

impl Codec for Encoder {
    fn bytes(&self) -> usize {
        self.context.as_ref().map_or(0, CCtx::sizeof)
    }

    fn run(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> Result<Progress> {
        let directive = match flush {
            1 => Directive::ZSTD_e_flush,
            2 => Directive::ZSTD_e_end,
            _ => Directive::ZSTD_e_continue,
        };
        let (mut input, mut output) = (InBuffer::around(input), OutBuffer::around(output));
        let context = self.context.as_mut().ok_or_else(bad_settings)?;
        let unflushed = context.compress_stream2(&mut output, &mut input, directive).map_err(zstd_error)?;
        Ok(Progress { read: input.pos(), written: output.pos(), has_ended: flush == 2 && unflushed == 0 })
    }

    fn expected_output(&self, input: &[u8]) -> Option<usize> {
        self.is_plain.then(|| zstd_safe::compress_bound(input.len()))
    }
}

pub struct Decoder {
    /// Taken only by `drop`.
    context: Option<DCtx<'static>>,
    /// Given room for a whole frame, the library does not look at its limit on the window.
    has_window_limit: bool,
}

impl Decoder {
    pub fn new(settings: Settings) -> Result<Self> {
        let mut context = DECODERS.take(|_| true).or_else(DCtx::try_create).ok_or_else(bad_settings)?;
        for &(key, value) in &settings.parameters {
            if key != 100 || context.set_parameter(DParameter::WindowLogMax(value as u32)).is_err() {
                return Err(bad_parameter());
            }
        }
        if !settings.dictionary.is_empty() {
            context.load_dictionary(&settings.dictionary).map_err(zstd_error)?;
        }
        Ok(Self { context: Some(context), has_window_limit: !settings.parameters.is_empty() })
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        if let Some(mut context) = self.context.take().filter(|context| context.sizeof() <= LARGEST_SPARE_BYTES)
            && context.reset(ResetDirective::SessionAndParameters).is_ok()
        {
            DECODERS.keep(context);
        }
    }
}

impl Codec for Decoder {
    fn bytes(&self) -> usize {
        self.context.as_ref().map_or(0, DCtx::sizeof)
    }

    fn run(&mut self, input: &[u8], output: &mut [u8], _flush: i32) -> Result<Progress> {
        let (mut input, mut output) = (InBuffer::around(input), OutBuffer::around(output));
        let context = self.context.as_mut().ok_or_else(bad_settings)?;
        let wanted = context.decompress_stream(&mut output, &mut input).map_err(zstd_error)?;
        Ok(Progress { read: input.pos(), written: output.pos(), has_ended: wanted == 0 })
    }

    fn expected_output(&self, input: &[u8]) -> Option<usize> {
        zstd_safe::get_frame_content_size(input).ok()?.filter(|_| !self.has_window_limit)?.try_into().ok()
    }

    /// The first bytes of the magic numbers of a frame, and of one that is skipped.
    fn restart(&mut self, first: u8) -> bool {
        matches!(first, 0x28 | 0x50..=0x5f)
    }
}

fn bad_parameter() -> Error {
    Error::new("Setting parameter failed").code("ERR_ZLIB_INITIALIZATION_FAILED")
}
