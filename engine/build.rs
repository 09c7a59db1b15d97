//! Fails the build unless V8 is as this crate assumes, and tells the build script of a binary which symbols to wrap.
//! It runs again only when V8, the checks or the two tables change.
#![allow(unsafe_code, reason = "looks into V8")]

#[macro_use]
#[path = "src/symbols.rs"]
mod symbols;

mod check;
#[allow(dead_code, reason = "the checks use the constants through their table")]
#[path = "src/layout.rs"]
mod layout;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=wrapped={}", symbols::WRAPPED.join(" "));
    let [host, target] = ["HOST", "TARGET"].map(|name| std::env::var(name).expect("Cargo sets it"));
    if let Err(problem) = check::all(&host, &target) {
        println!("cargo::error={problem}");
    }
}
