fn main() {
    // See src/startup.rs.
    println!("cargo::rustc-link-arg-bins=-Wl,--wrap=_ZN4absl13base_internal19NominalCPUFrequencyEv");
    println!("cargo::rerun-if-changed=build.rs");
}
