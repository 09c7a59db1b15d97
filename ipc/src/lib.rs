//! What passes between agents: structured clone, ports, broadcast and locks.
//! This crate knows an event loop only as a [`Mailbox`] to wake.

pub mod broadcast;
mod bulk;
pub mod clone;
pub mod cores;
mod handoff;
pub mod locks;
mod mailbox;
mod page;
mod port;
mod prefetch;
pub mod share;
mod tally;
mod wake;
pub mod work_queue;

pub use handoff::Handed;
pub use mailbox::{Letter, Mailbox};
pub use page::{Message, Page};
pub use port::{Gauge, Listener, MAX_QUEUED_BYTES, Port, QueueFull};
pub use tally::Tally;
pub use wake::{Group, Rest, Sleeper};
