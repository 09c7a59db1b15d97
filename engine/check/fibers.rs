//! Fibers.

pub const CHECKS: &[super::probe::Check] = &[];
