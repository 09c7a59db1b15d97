//! Factories.

pub struct Factory;

pub fn install(_: &mut heddle_runtime::bind::Exports) {}
