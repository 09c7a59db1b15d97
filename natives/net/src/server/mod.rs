//! The HTTP server. The process owns the listening sockets; each serving agent accepts from them and runs its own
//! connections on its own loop. `js/heddle/serve/` starts, watches and replaces those agents.

mod connection;
mod exchange;
mod handover;
mod head;
mod http1;
mod http2;
mod listener;

use crate::body::Limits;
use crate::executor::{self, Promise, TaskId};
use crate::transport::tls;
use exchange::Exchange;
use heddle_runtime::bind::{Call, Callback, Exports, Result};
use heddle_runtime::{Agent, Hold};
use listener::{Acceptor, Assignment};
use openssl::ssl::SslContext;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use slab::Slab;
use std::cell::{Cell, OnceCell, RefCell};
use std::os::fd::OwnedFd;
use std::rc::Rc;
use std::time::Duration;

/// What agents that start from now on serve with.
static TLS: Mutex<Option<SslContext>> = Mutex::new(None);

pub fn install(exports: &mut Exports) {
    exports.function("readCertificate", read_certificate);
    exports.function("share", listener::share);
    exports.function("join", handover::join);
    exports.function("leave", handover::leave);
    exports.function("release", handover::release);
    exports.function("listen", listener::listen);
    exports.function("stopListening", listener::stop_listening);
    exports.function("start", start);
    exports.function("drain", drain);
    exports.function("respond", exchange::respond);
    exports.function("upgrade", exchange::upgrade);
    exports.function("remoteAddress", exchange::remote_address);
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Serving,
    /// No new connections; the others end after their current exchanges.
    Draining,
    /// The agent is being destroyed, and no script will run again.
    Terminating,
}

/// One agent's part of the server.
struct Server {
    on_request: Callback,
    on_abort: Callback,
    limits: Limits,
    tls: Option<SslContext>,
    acceptor: Rc<Acceptor>,
    phase: Cell<Phase>,
    /// One for each connection.
    tasks: RefCell<Slab<TaskId>>,
    emptied: Rc<Promise<()>>,
    exchanges: RefCell<FxHashMap<u32, Exchange>>,
    last_exchange: Cell<u32>,
    _hold: Hold,
}

#[derive(Default)]
struct Current(OnceCell<Rc<Server>>);

impl Server {
    fn current() -> Option<Rc<Self>> {
        Agent::current().state::<Current>().0.get().cloned()
    }

    /// Starts a task that draining waits for.
    fn spawn(self: &Rc<Self>, work: impl Future<Output = ()> + 'static) {
        let entry = Entry { server: self.clone(), key: self.tasks.borrow().vacant_key() };
        let task = executor::spawn(async move {
            work.await;
            drop(entry);
        });
        self.tasks.borrow_mut().insert(task);
    }

    fn enter(&self, phase: Phase) {
        self.acceptor.stop();
        self.phase.set(phase);
        self.tasks.borrow().iter().for_each(|(_, task)| task.wake());
    }
}

struct Entry {
    server: Rc<Server>,
    key: usize,
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.server.tasks.borrow_mut().try_remove(self.key);
        if self.server.phase.get() == Phase::Draining && self.server.tasks.borrow().is_empty() {
            self.server.emptied.resolve(());
        }
    }
}

/// `readCertificate(certificatePath, keyPath)`
fn read_certificate(call: &mut Call) -> Result<()> {
    let (certificate, key): (String, String) = (call.arg(0)?, call.arg(1)?);
    let config = tls::server_config(certificate.as_ref(), key.as_ref())?;
    *TLS.lock() = Some(config);
    Ok(())
}

fn serve_connection(stream: OwnedFd, assignment: Assignment) {
    if let Some(server) = Server::current() {
        server.spawn(connection::serve(server.clone(), stream.into(), assignment));
    }
}

/// `start(onRequest, onAbort, maxBodyBytes, timeoutMs, maxConnections, listener)`
fn start(call: &mut Call) -> Result<()> {
    let limits = Limits { max_bytes: call.arg(2)?, timeout: Duration::from_millis(call.arg(3)?) };
    let (on_request, on_abort, max_connections) = (call.arg(0)?, call.arg(1)?, call.arg(4)?);
    let acceptor = Acceptor::join(call.arg(5)?, max_connections, serve_connection)?;
    let server = Rc::new(Server {
        on_request,
        on_abort,
        limits,
        tls: TLS.lock().clone(),
        acceptor,
        phase: Cell::new(Phase::Serving),
        tasks: RefCell::default(),
        emptied: Promise::new(),
        exchanges: RefCell::default(),
        last_exchange: Cell::new(0),
        _hold: Agent::current().hold(),
    });
    call.state::<Current>().0.get_or_init(|| server.clone());
    executor::on_agent_end(move || {
        server.enter(Phase::Terminating);
        server.exchanges.borrow().values().for_each(Exchange::wake);
    });
    Ok(())
}

/// `drain(callback)` stops accepting at once, and calls back when the last connection has closed.
fn drain(call: &mut Call) -> Result<()> {
    let callback: Callback = call.arg(0)?;
    let server = Server::current();
    if let Some(server) = &server {
        server.acceptor.leave();
        server.enter(Phase::Draining);
    }
    executor::spawn(async move {
        if let Some(server) = server.filter(|server| !server.tasks.borrow().is_empty()) {
            server.emptied.get().await;
        }
        executor::emit(move |scope| callback.run(scope, ()));
    });
    Ok(())
}
