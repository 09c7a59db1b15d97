//! Fibers.

pub const BINDING: crate::bind::Binding = crate::bind::Binding { name: "fibers", install: |_| {} };
