/// See src/v8_overrides.rs.
const OVERRIDDEN: &[&str] = &[
    "_ZN4absl13base_internal19NominalCPUFrequencyEv",
    "_ZN2v88internal9StubCache10InitializeEv",
    "fmod",
    "_ZNK2v85debug6Script9ContextIdEv",
    "_ZN2v88internal2V823FatalProcessOutOfMemoryEPNS0_7IsolateEPKcRKNS_10OOMDetailsE",
    "_ZN2v84base21FatalNoSecurityImpactEPKcz",
];

fn main() {
    for symbol in OVERRIDDEN {
        println!("cargo::rustc-link-arg-bins=-Wl,--wrap={symbol}");
    }
    // Relocating a position-independent executable of this size adds a millisecond to every start.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    println!("cargo::rerun-if-changed=build.rs");
}
