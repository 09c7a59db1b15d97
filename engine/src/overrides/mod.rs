//! Functions that the linker puts in place of V8's own, in a binary that wraps [`crate::symbols::WRAPPED`].
//!
//! Those that call the function which they replace need the feature `overrides`. A host program links without it.

mod fatal;
#[cfg(feature = "overrides")]
mod functions;
#[cfg(feature = "overrides")]
mod heap_pages;
#[cfg(feature = "overrides")]
mod mappings;
#[cfg(feature = "overrides")]
mod pages;

pub use fatal::{FatalError, set_fatal_handler};

use std::sync::OnceLock;

static MOST_MAPPINGS: OnceLock<fn() -> usize> = OnceLock::new();

/// `most` says how many mappings the kernel allows. It is called only once there are many resizable buffers.
pub fn set_mapping_limit(most: fn() -> usize) {
    MOST_MAPPINGS.get_or_init(|| most);
}
