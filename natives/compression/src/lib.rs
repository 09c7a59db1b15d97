//! Deflate, brotli and zstd, behind one streaming interface. `js/web/compression/coder.js` is its other half.

mod brotli_decoder;
mod brotli_encoder;
mod coder;
mod deflate;
mod spares;
mod zstd;

use coder::{Codec, Coder, Output, Settings};
use heddle_runtime::bind::{Binding, Bytes, Call, Error, List, Resource, Result, Value};
use heddle_runtime::{Agent, ExternalMemory};
use parking_lot::Mutex;
use std::sync::Arc;

pub const BINDINGS: &[Binding] = &[Binding {
    name: "compression",
    install: |exports| {
        exports.function("create", create);
        exports.function("step", step);
        exports.function("stepOnPool", step_on_pool);
        exports.function("setLevel", set_level);
        exports.function("close", close);
        exports.function("crc32", crc32);
    },
}];

/// Shared with the pool while a step runs there. Empty once closed.
type Shared = Arc<Mutex<Option<Coder>>>;

/// The modes have the numbers of Node's `zlib.constants`.
fn open(mode: u8, settings: Settings) -> Result<Box<dyn Codec>> {
    use deflate::Wrapper;
    Ok(match mode {
        1 => Box::new(deflate::Encoder::new(Wrapper::Zlib, settings)?),
        2 => Box::new(deflate::Decoder::new(Wrapper::Zlib, settings)?),
        3 => Box::new(deflate::Encoder::new(Wrapper::Gzip, settings)?),
        4 => Box::new(deflate::Decoder::new(Wrapper::Gzip, settings)?),
        5 => Box::new(deflate::Encoder::new(Wrapper::None, settings)?),
        6 => Box::new(deflate::Decoder::new(Wrapper::None, settings)?),
        7 => Box::new(deflate::Decoder::new(Wrapper::Either, settings)?),
        8 => Box::new(brotli_decoder::Decoder::new(settings)?),
        9 => Box::new(brotli_encoder::Encoder::new(settings)?),
        10 => Box::new(zstd::Encoder::new(settings)?),
        11 => Box::new(zstd::Decoder::new(settings)?),
        _ => return Err(Error::range("Unknown compression mode")),
    })
}

fn create(call: &mut Call) -> Result<()> {
    let List(parameters) = call.arg::<List<i64>>(1)?;
    let settings = Settings {
        parameters: parameters.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect(),
        dictionary: call.arg::<Option<Bytes>>(2)?.map_or_else(Vec::new, |Bytes(bytes)| bytes),
    };
    let codec = open(call.arg(0)?, settings)?;
    let memory = ExternalMemory::new(call.scope, codec.bytes())?;
    let coder = Coder::new(codec, call.arg(3)?, memory);
    call.reply(Resource::<Shared>::new(Arc::new(Mutex::new(Some(coder)))))
}

fn closed() -> Error {
    Error::new("The compression stream is closed or busy").code("ERR_INVALID_STATE")
}

/// Never waits for the pool.
fn with_idle<T>(shared: &Shared, action: impl FnOnce(&mut Coder) -> Result<T>) -> Result<T> {
    action(shared.try_lock().ok_or_else(closed)?.as_mut().ok_or_else(closed)?)
}

fn describe(output: Output) -> (Option<Bytes>, bool, bool, usize) {
    ((!output.bytes.is_empty()).then_some(Bytes(output.bytes)), output.has_more, output.has_ended, output.unread)
}

fn step(call: &mut Call) -> Result<()> {
    let shared = call.arg::<Resource<Shared>>(0)?;
    let (flush, limit) = (call.arg(2)?, call.arg(3)?);
    let input = if call.arg::<Option<Value>>(1)?.is_some() { call.bytes(1)? } else { &[] };
    let agent = Agent::current();
    let output = with_idle(&shared, |coder| coder.step(input.into(), flush, limit, &|| agent.is_ending()))?;
    call.reply(describe(output))
}

fn step_on_pool(call: &mut Call) -> Result<()> {
    let shared = Shared::clone(&call.arg::<Resource<Shared>>(0)?.0);
    let input = call.arg::<Option<Bytes>>(1)?.map_or_else(Vec::new, |Bytes(bytes)| bytes);
    let (flush, limit) = (call.arg(2)?, call.arg(3)?);
    call.offload(4, move || {
        let is_abandoned = || Arc::strong_count(&shared) == 1;
        shared.lock().as_mut().ok_or_else(closed)?.step(input.into(), flush, limit, &is_abandoned).map(describe)
    })
}

fn set_level(call: &mut Call) -> Result<()> {
    let level = call.arg(1)?;
    with_idle(&call.arg::<Resource<Shared>>(0)?.0, |coder| coder.codec.set_level(level))
}

/// Frees the memory now, unless a step is running: then it goes with the handle.
fn close(call: &mut Call) -> Result<()> {
    if let Some(mut coder) = call.arg::<Resource<Shared>>(0)?.try_lock() {
        *coder = None;
    }
    Ok(())
}

fn crc32(call: &mut Call) -> Result<()> {
    let sum = zlib_rs::crc32::crc32(call.arg(1)?, call.bytes(0)?);
    call.reply(sum)
}
