//! Byte streams: sockets and pipes on the agent's poller, and TLS over them.

mod arrival;
pub mod dial;
mod inflow;
mod passing;
mod socket;
mod stream;
pub mod tls;

pub use passing::Passing;
pub use socket::{Socket, SocketState, allow_many_sockets, probe_while_silent};
pub use stream::{Stream, pending_if_blocked};
