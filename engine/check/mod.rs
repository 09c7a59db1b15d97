//! Compares what this crate assumes with the V8 that is being linked. The build script runs it.
//!
//! The checks read `layout.rs` through a table, and memory through the kernel. So a wrong entry gives a sentence
//! rather than a crash, and the tests can try one.

mod calls;
mod compilers;
mod fibers;
mod linked;
mod objects;
mod primitives;
mod probe;
#[cfg(test)]
mod tests;

use crate::layout::{self, Entry};
use probe::Probe;

const ADVICE: &str = "See \"What depends on V8's version\" in docs/architecture.md.";

/// The first sentence says what is wrong.
pub fn all(host: &str, target: &str) -> Result<(), String> {
    platform(host, target)
        .and_then(|()| version(v8::V8::get_version()))
        .and_then(|()| linked::all_exist(linked::symbols()))
        .and_then(|()| table(layout::TABLE))
        .map_err(|problem| format!("{problem} {ADVICE}"))
}

fn platform(host: &str, target: &str) -> Result<(), String> {
    match layout::TARGET {
        supported if target != supported => Err(format!("heddle supports only the target {supported}, not {target}.")),
        _ if host != target => Err(format!("heddle's build runs V8, so it must run on {target}, not on {host}.")),
        _ => Ok(()),
    }
}

fn version(linked: &str) -> Result<(), String> {
    // The embedder's name follows a hyphen.
    match linked.split('-').next() == Some(layout::VERSION) {
        true => Ok(()),
        false => Err(format!("heddle knows the layout of V8 {}, but this is V8 {linked}.", layout::VERSION)),
    }
}

fn table(entries: &[(Entry, usize)]) -> Result<(), String> {
    static STARTED: std::sync::Once = std::sync::Once::new();
    STARTED.call_once(|| {
        v8::V8::initialize_platform(v8::new_unprotected_default_platform(1, false).make_shared());
        v8::V8::initialize();
    });
    let isolate = &mut v8::Isolate::new(Default::default());
    v8::scope!(let scope, isolate);
    let context = v8::Context::new(scope, Default::default());
    let scope = &mut v8::ContextScope::new(scope, context);
    let probe = Probe::new(entries);
    // Each relies on those before it.
    for &(subject, check) in
        [primitives::CHECKS, objects::CHECKS, calls::CHECKS, fibers::CHECKS, compilers::CHECKS].concat().iter()
    {
        if check(&probe, scope).is_none() {
            return Err(format!("This V8 differs from engine/src/layout.rs in {subject}: {}.", probe.suspects()));
        }
    }
    Ok(())
}
