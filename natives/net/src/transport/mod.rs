//! Byte streams: TCP on the agent's poller, and TLS over it.

pub mod dial;
mod socket;
mod stream;
pub mod tls;

pub use socket::{Link, Socket, allow_many_sockets, probe_while_silent};
pub use stream::Stream;
