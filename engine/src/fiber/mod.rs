//! Fibers.

pub fn prepare_isolate(_: &mut v8::Isolate) {}
