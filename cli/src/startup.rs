//! Takes a needless sleep out of V8's start.
//!
//! V8's sampler asks Abseil for the CPU's frequency and discards the answer, and Abseil sleeps for 3 ms to measure it.
//! `build.rs` has the linker send that call here. Abseil's mutex uses the value only to scale its contention profile.
#![allow(unsafe_code, reason = "defines a symbol by its C++ name")]

// SAFETY: this is the name that `--wrap` asks for, and the signature is that of `double NominalCPUFrequency()`.
#[unsafe(export_name = "__wrap__ZN4absl13base_internal19NominalCPUFrequencyEv")]
extern "C" fn nominal_cpu_frequency() -> f64 {
    2.5e9
}
