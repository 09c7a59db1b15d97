//! Sockets, HTTP and WebSocket on an agent's own loop.
//!
//! Each layer uses only those before it: `executor` and `time` run futures, `transport` moves bytes, `wire` and
//! `body` carry messages to and from JavaScript, and `client`, `websocket` and `server` speak the protocols.
//! Policy that needs no socket (redirects, decoding, supervision) is in `js/web/http/` and `js/heddle/serve/`.

mod body;
mod client;
mod executor;
mod failure;
mod server;
mod time;
mod transport;
mod websocket;
mod wire;

use heddle_runtime::bind::{Binding, Exports};

pub const BINDINGS: &[Binding] = &[
    Binding { name: "net", install },
    Binding { name: "websocket", install: websocket::install },
    Binding { name: "serve", install: server::install },
];

fn install(exports: &mut Exports) {
    body::install(exports);
    client::install(exports);
}
