/// See src/v8_overrides.rs.
const OVERRIDDEN: [&str; 3] =
    ["_ZN4absl13base_internal19NominalCPUFrequencyEv", "_ZN2v88internal9StubCache10InitializeEv", "fmod"];

fn main() {
    for symbol in OVERRIDDEN {
        println!("cargo::rustc-link-arg-bins=-Wl,--wrap={symbol}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
