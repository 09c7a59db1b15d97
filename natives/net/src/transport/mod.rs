//! Byte streams: TCP on the agent's poller, and TLS over it.

pub mod dial;
mod socket;
mod stream;
pub mod tls;
mod verifier;

pub use socket::{Socket, SocketState, allow_many_sockets, probe_while_silent};
pub use stream::{Stream, pending_if_blocked};
