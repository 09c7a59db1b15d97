fn main() {
    let wrapped = std::env::var("DEP_HEDDLE_ENGINE_WRAPPED").expect("engine/build.rs lists the overrides");
    for symbol in wrapped.split(' ') {
        println!("cargo::rustc-link-arg-bins=-Wl,--wrap={symbol}");
    }
    // Addons find Node-API in the binary. They must not find its C++ symbols, which are not those of libstdc++.
    let exports = concat!(env!("CARGO_MANIFEST_DIR"), "/exports.map");
    println!("cargo::rustc-link-arg-bins=-Xlinker\ncargo::rustc-link-arg-bins=--version-script={exports}");
    println!("cargo::rerun-if-changed={exports}");
    for names in ["napi_*", "node_api_*", "uv_default_loop"] {
        println!("cargo::rustc-link-arg-bins=-Wl,--undefined-glob={names},--export-dynamic-symbol={names}");
    }
    // The cache of compiled code tells builds apart by this.
    println!("cargo::rustc-link-arg-bins=-Wl,--build-id");
    // Relocating a position-independent executable of this size adds a millisecond to every start.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // With the functions that a start runs side by side, it takes a quarter as many faults for code.
    let order = concat!(env!("CARGO_MANIFEST_DIR"), "/startup-order.txt");
    for argument in [&format!("--symbol-ordering-file={order}"), "--no-warn-symbol-ordering"] {
        println!("cargo::rustc-link-arg-bins=-Xlinker\ncargo::rustc-link-arg-bins={argument}");
    }
    println!("cargo::rerun-if-changed={order}");
}
