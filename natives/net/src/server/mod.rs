//! The HTTP server. The process has one listening socket; each serving agent accepts from it and runs its own
//! connections on its own loop. `js/heddle/serve/` starts, watches and replaces those agents.

mod connection;
mod exchange;
mod head;
mod http2;
mod listener;

use crate::body::Limits;
use crate::executor::{self, Promise, TaskId};
use exchange::Exchange;
use heddle_runtime::bind::{Call, Callback, Exports, Result};
use heddle_runtime::{Agent, Hold};
use listener::Acceptor;
use rustc_hash::FxHashMap;
use slab::Slab;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

pub fn install(exports: &mut Exports) {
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
    max_connections: usize,
    tls: Option<openssl::ssl::SslContext>,
    acceptor: Acceptor,
    phase: Cell<Phase>,
    /// One for each connection, including those on their way to another agent.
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

/// `start(onRequest, onAbort, maxBodyBytes, timeoutMs, maxConnections)`
fn start(call: &mut Call) -> Result<()> {
    let limits = Limits { max_bytes: call.arg(2)?, timeout: Duration::from_millis(call.arg(3)?) };
    let (on_request, on_abort, max_connections) = (call.arg(0)?, call.arg(1)?, call.arg(4)?);
    let (acceptor, tls) = Acceptor::join()?;
    let server = Rc::new(Server {
        on_request,
        on_abort,
        limits,
        max_connections,
        tls,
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
        // A connection in the queue may have woken this agent alone.
        listener::accept(server, usize::MAX);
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
