//! The start-up snapshot and the compiled built-in modules, which `build.rs` makes from `js/`.

use heddle_snapshot::Image;

static CORE: v8::OneByteConst =
    v8::String::create_external_onebyte_const(include_bytes!(concat!(env!("OUT_DIR"), "/core.js")));

pub fn image() -> Image {
    Image { snapshot: include_bytes!(concat!(env!("OUT_DIR"), "/snapshot.bin")), core: &CORE, builtins: builtins() }
}

#[cfg(not(feature = "live-js"))]
fn builtins() -> &'static [heddle_snapshot::Builtin] {
    use heddle_snapshot::Builtin;
    include!(concat!(env!("OUT_DIR"), "/builtins.rs"))
}

#[cfg(feature = "live-js")]
mod sources;

#[cfg(feature = "live-js")]
fn builtins() -> &'static [heddle_snapshot::Builtin] {
    let builtin = |(id, source): (String, String)| heddle_snapshot::Builtin {
        id: id.leak(),
        source: heddle_snapshot::wrap(&source).leak().as_bytes(),
        code_cache: &[],
    };
    sources::read(false).into_iter().map(builtin).collect::<Vec<_>>().leak()
}
