//! Reads the source maps that compilers write, for `--enable-source-maps` and `module.SourceMap`.

use heddle_runtime::bind::{Bytes, Call, Exports, Result};
use oxc_sourcemap::SourceMap;

pub fn install(exports: &mut Exports) {
    exports.function("decode", decode);
}

/// `undefined` if the text is no source map. See `js/bindings/modules.d.ts`.
fn decode(call: &mut Call) -> Result<()> {
    let text: String = call.arg(0)?;
    let Ok(map) = SourceMap::from_json_string(&text) else { return Ok(()) };
    let mut places: Vec<_> = map
        .get_tokens()
        .map(|at| {
            let source = at.get_source_id().unwrap_or(u32::MAX);
            let name = at.get_name_id().unwrap_or(u32::MAX);
            [at.get_dst_line(), at.get_dst_col(), source, at.get_src_line(), at.get_src_col(), name]
        })
        .collect();
    places.sort_unstable();
    let bytes: Vec<u8> = places.into_iter().flatten().flat_map(u32::to_ne_bytes).collect();
    call.reply(Bytes(bytes))
}
