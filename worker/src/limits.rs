//! A worker's `resourceLimits`, which JavaScript gives in MiB.

use heddle_runtime::Limits;
use heddle_runtime::bind::{Call, Record, Result, Value};

const MIB: f64 = (1 << 20) as f64;

fn by_name(limits: &mut Limits) -> [(&'static str, &mut usize); 4] {
    let Limits { old_generation, young_generation, stack, array_buffers } = limits;
    [
        ("maxOldGenerationSizeMb", old_generation),
        ("maxYoungGenerationSizeMb", young_generation),
        ("stackSizeMb", stack),
        ("maxArrayBufferSizeMb", array_buffers),
    ]
}

/// Reads an argument that may be missing, as may any of its sizes.
pub fn limits_at(call: &mut Call, index: i32) -> Result<Limits> {
    let mut limits = Limits::default();
    if !call.arg::<Value>(index)?.is_undefined() {
        for (name, limit) in by_name(&mut limits) {
            *limit = call.field::<Option<f64>>(index, name)?.map_or(*limit, |size| (size * MIB) as usize);
        }
    }
    Ok(limits.viable())
}

/// `effectiveLimits(wanted)`
pub fn effective(call: &mut Call) -> Result<()> {
    let mut limits = limits_at(call, 0)?;
    call.reply(Record(by_name(&mut limits).map(|(name, bytes)| (name, *bytes as f64 / MIB)).into()))
}
