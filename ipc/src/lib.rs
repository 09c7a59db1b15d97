//! What passes between agents: structured clone, ports, broadcast and locks.
//! This crate knows an event loop only as a [`Mailbox`] to wake.

pub mod broadcast;
pub mod clone;
pub mod cores;
mod gather;
pub mod locks;
mod mailbox;
mod page;
mod port;
mod spin;
mod wake;

pub use gather::Gatherer;
pub use mailbox::{Letter, Mailbox};
pub use page::{Page, Shown, WINDOW_WORDS};
pub use port::{Listener, MAX_QUEUED_BYTES, Port, QueueFull};
pub use spin::Spinner;
pub use wake::{Group, Rest, Sleeper};
