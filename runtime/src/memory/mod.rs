//! How much memory an agent may use, and what happens when it asks for more.

pub(crate) mod abandon;
pub(crate) mod external;
pub(crate) mod guard;
pub(crate) mod heap_limit;
pub(crate) mod limits;
pub(crate) mod malloc;
pub(crate) mod tidy;
