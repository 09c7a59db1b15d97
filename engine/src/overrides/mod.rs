//! Functions that the linker puts in place of V8's own, in a binary that wraps [`crate::symbols::WRAPPED`].
//!
//! Those that call the function which they replace need the feature `overrides`. A host program links without it.

#[cfg(feature = "overrides")]
mod code_range;
#[cfg(feature = "overrides")]
mod compilers;
mod fatal;
#[cfg(feature = "overrides")]
mod functions;
#[cfg(feature = "overrides")]
mod heap_pages;
#[cfg(feature = "overrides")]
mod map_keys;
#[cfg(feature = "overrides")]
mod pages;
#[cfg(feature = "overrides")]
mod property_reads;
#[cfg(feature = "overrides")]
mod sort;

pub use fatal::{FatalError, set_fatal_handler};
