//! When a whole message goes through V8's serializer.

use once_cell::sync::Lazy;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static COUNT: AtomicUsize = AtomicUsize::new(0);

/// For bug reports and new versions of V8: whether the environment asks for that with every message.
pub(super) fn is_forced() -> bool {
    static IS_FORCED: Lazy<bool> =
        Lazy::new(|| std::env::var_os("HEDDLE_V8_SERIALIZER").is_some_and(|value| !value.is_empty() && value != "0"));
    *IS_FORCED
}

pub(super) fn note() {
    COUNT.fetch_add(1, Relaxed);
}

/// How many messages of this process have gone that way.
pub fn serialized_messages() -> usize {
    COUNT.load(Relaxed)
}
