//! Tells the build script of a binary which symbols to wrap.

#[allow(dead_code, reason = "shared with the crate")]
#[path = "src/symbols.rs"]
mod symbols;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=wrapped={}", symbols::WRAPPED.join(" "));
}
