fn main() {
    let wrapped = std::env::var("DEP_HEDDLE_ENGINE_WRAPPED").expect("engine/build.rs lists the overrides");
    for symbol in wrapped.split(' ') {
        println!("cargo::rustc-link-arg-bins=-Wl,--wrap={symbol}");
    }
    // Relocating a position-independent executable of this size adds a millisecond to every start.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // With the functions that a start runs side by side, it takes a quarter as many faults for code.
    let order = concat!(env!("CARGO_MANIFEST_DIR"), "/startup-order.txt");
    for argument in [&format!("--symbol-ordering-file={order}"), "--no-warn-symbol-ordering"] {
        println!("cargo::rustc-link-arg-bins=-Xlinker\ncargo::rustc-link-arg-bins={argument}");
    }
    println!("cargo::rerun-if-changed={order}");
}
