/// See src/v8_overrides/.
const OVERRIDDEN: &[&str] = &[
    "_ZN4absl13base_internal19NominalCPUFrequencyEv",
    "_ZN2v88internal9StubCache10InitializeEv",
    "_ZN2v88internal9StubCacheC1EPNS0_7IsolateE",
    "_ZN2v88internal8compiler10turboshaft21LoopUnrollingAnalyzer21DetectUnrollableLoopsEv",
    "_ZN2v84base13PageAllocator13AllocatePagesEPvmmNS_13PageAllocator10PermissionE",
    "_ZN2v84base13PageAllocator9FreePagesEPvm",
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
    // With the functions that a start runs side by side, it takes a quarter as many faults for code.
    let order = concat!(env!("CARGO_MANIFEST_DIR"), "/startup-order.txt");
    for argument in [&format!("--symbol-ordering-file={order}"), "--no-warn-symbol-ordering"] {
        println!("cargo::rustc-link-arg-bins=-Xlinker\ncargo::rustc-link-arg-bins={argument}");
    }
    println!("cargo::rerun-if-changed={order}");
}
