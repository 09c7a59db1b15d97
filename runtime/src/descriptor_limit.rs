//! The soft limit on descriptors. heddle raises its own, but programs that use `select` need the usual one.

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use once_cell::sync::Lazy;

static AT_START: Lazy<(u64, u64)> = Lazy::new(|| getrlimit(Resource::RLIMIT_NOFILE).unwrap_or((1024, 1024)));

/// Raises it from what is commonly 1,024 to the hard limit.
pub fn raise_descriptor_limit() {
    static RAISED: std::sync::Once = std::sync::Once::new();
    RAISED.call_once(|| _ = setrlimit(Resource::RLIMIT_NOFILE, AT_START.1, AT_START.1));
}

/// What a child process gets.
pub fn descriptor_limit_at_start() -> u64 {
    AT_START.0
}
