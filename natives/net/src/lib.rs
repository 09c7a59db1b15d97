//! Sockets, HTTP and WebSocket on an agent's own loop.
//!
//! From the bottom up: `executor` and `time` run futures, `transport` moves bytes, `wire` and `body` carry messages to
//! and from JavaScript, `codec` frames those of HTTP/1, and `client`, `websocket` and `server` speak the protocols.
//! `sockets` gives the transport to `node:net` and its kin, whose queues and events are in JavaScript.
//! `secure` is the part of `node:tls` that configures the transport's TLS.
//! Policy that needs no socket (redirects, decoding, supervision) is in `js/web/http/` and `js/heddle/serve/`.

mod body;
mod client;
mod codec;
mod executor;
mod failure;
mod http1;
mod http2;
mod secure;
mod server;
mod sockets;
mod time;
mod transport;
mod websocket;
mod wire;

use heddle_runtime::bind::{Binding, Exports};

pub use sockets::adopt_descriptor;

pub const BINDINGS: &[Binding] = &[
    Binding { name: "net", install },
    Binding { name: "websocket", install: websocket::install },
    Binding { name: "sockets", install: sockets::install },
    Binding { name: "tls", install: secure::install },
    Binding { name: "serve", install: server::install },
    Binding { name: "http1", install: http1::install },
    Binding { name: "http2", install: http2::install },
];

fn install(exports: &mut Exports) {
    body::install(exports);
    client::install(exports);
}
