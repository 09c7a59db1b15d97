//! An agent's table of sockets and pipes, for `js/node/internal/net/`. A script knows each by its index.
//!
//! These are single non-blocking calls that give a negative errno when they fail. Queues, flow control and keeping
//! the agent alive are in JavaScript. The table owns every descriptor, so all are closed when the agent ends.

mod address;
mod connection;
mod datagram;
mod dns;
mod open;
mod options;
mod transfer;
mod write;

pub use connection::{Connection, ConnectionRef};

use crate::transport::allow_many_sockets;
use heddle_runtime::bind::{Call, Callback, Exports, Result, Scope, ToJs};
use heddle_runtime::{Agent, CollectionGuard, Watch};
use nix::errno::Errno;
use nix::sys::epoll::EpollFlags;
use slab::Slab;
use std::cell::{Cell, OnceCell, RefCell};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;
use std::rc::Rc;

const READABLE: i32 = 1;
const WRITABLE: i32 = 2;

enum Role {
    /// A listener, a datagram socket, or a descriptor that is not in use yet. The watch is dropped first.
    Plain(Option<Watch>, OwnedFd),
    Stream(Rc<Connection>),
}

/// The file of a bound Unix socket, which is removed with it.
struct SocketFile(PathBuf);

impl Drop for SocketFile {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.0);
    }
}

struct Entry {
    // Dropped first: once the socket is closed, the path may be another process's.
    file: Option<SocketFile>,
    role: Role,
}

#[derive(Default)]
struct Sockets {
    entries: RefCell<Slab<Entry>>,
    on_ready: OnceCell<Callback>,
    /// A peer would notice if the agent were collected.
    guard: RefCell<Option<CollectionGuard>>,
    /// Bytes sent and received that `takeTraffic` has yet to report, apart from those of open streams.
    traffic: Cell<(u64, u64)>,
    staging: RefCell<write::Staging>,
}

impl Sockets {
    fn insert(&self, descriptor: OwnedFd) -> u32 {
        self.guard.borrow_mut().get_or_insert_with(|| Agent::current().remote().prevent_collection());
        self.entries.borrow_mut().insert(Entry { file: None, role: Role::Plain(None, descriptor) }) as u32
    }

    fn close(&self, id: usize) {
        let entry = self.entries.borrow_mut().try_remove(id);
        if let Some(Entry { role: Role::Stream(connection), .. }) = &entry {
            self.count(connection.state.take_counts());
        }
        if self.entries.borrow().is_empty() {
            self.guard.take();
        }
    }

    fn count(&self, (sent, received): (u64, u64)) {
        self.traffic.update(|total| (total.0 + sent, total.1 + received));
    }

    fn with_descriptor<T>(&self, id: i32, action: impl FnOnce(BorrowedFd) -> nix::Result<T>) -> nix::Result<T> {
        match &self.entries.borrow().get(id as usize).ok_or(Errno::EBADF)?.role {
            Role::Plain(_, descriptor) => action(descriptor.as_fd()),
            Role::Stream(connection) => connection.state.with_descriptor(action),
        }
    }

    fn announce(scope: &mut Scope, id: i32, events: i32) {
        if let Some(on_ready) = Agent::current().state::<Self>().on_ready.get() {
            on_ready.run(scope, (id, events));
        }
    }
}

/// Gives a descriptor to the current agent, and returns the id by which a script makes a handle of it.
pub fn adopt_descriptor(descriptor: OwnedFd) -> u32 {
    Agent::current().state::<Sockets>().insert(descriptor)
}

/// A duplicate of one of the current agent's descriptors.
pub fn duplicate_descriptor(id: i32) -> io::Result<OwnedFd> {
    Agent::current().state::<Sockets>().with_descriptor(id, |descriptor| Ok(descriptor.try_clone_to_owned()))?
}

fn errno_of(error: io::Error) -> Errno {
    error.raw_os_error().map_or(Errno::EINVAL, Errno::from_raw)
}

fn reply(call: &mut Call, outcome: nix::Result<impl ToJs>) -> Result<()> {
    match outcome {
        Ok(value) => call.reply(value),
        Err(errno) => call.reply(-(errno as i32)),
    }
}

/// Replies with what `action` makes of the descriptor whose id is the first argument.
fn on_descriptor<T: ToJs>(call: &mut Call, action: impl FnOnce(BorrowedFd) -> nix::Result<T>) -> Result<()> {
    let outcome = call.state::<Sockets>().with_descriptor(call.arg(0)?, action);
    reply(call, outcome)
}

pub fn install(exports: &mut Exports) {
    allow_many_sockets();
    exports.function("onReady", |call| {
        _ = call.state::<Sockets>().on_ready.set(call.arg(0)?);
        Ok(())
    });
    exports.function("close", |call| {
        call.state::<Sockets>().close(call.arg::<i32>(0)? as usize);
        Ok(())
    });
    exports.function("descriptor", |call| on_descriptor(call, |descriptor| Ok(descriptor.as_raw_fd())));
    exports.function("watch", watch);
    exports.function("takeTraffic", take_traffic);
    open::install(exports);
    options::install(exports);
    address::install(exports);
    connection::install(exports);
    write::install(exports);
    datagram::install(exports);
    dns::install(exports);
    transfer::install(exports);
}

/// `watch(id, events)` announces a listener or a datagram socket in every turn in which it is ready.
fn watch(call: &mut Call) -> Result<()> {
    let (id, events): (i32, i32) = (call.arg(0)?, call.arg(1)?);
    let sockets = call.state::<Sockets>();
    let mut entries = sockets.entries.borrow_mut();
    let Some(Entry { role: Role::Plain(watch, descriptor), .. }) = entries.get_mut(id as usize) else {
        return call.reply(-(Errno::EBADF as i32));
    };
    *watch = None;
    if events == 0 {
        return call.reply(0);
    }
    // Of the agents that share a socket, only one is woken.
    let mut interest = EpollFlags::EPOLLEXCLUSIVE;
    interest.set(EpollFlags::EPOLLIN, events & READABLE != 0);
    interest.set(EpollFlags::EPOLLOUT, events & WRITABLE != 0);
    let on_ready = move |scope: &mut Scope, _| Sockets::announce(scope, id, events);
    let outcome = Agent::current().watch(descriptor.as_fd(), interest, on_ready).map(|new| *watch = Some(new));
    reply(call, outcome.map(|()| 0).map_err(errno_of))
}

fn take_traffic(call: &mut Call) -> Result<()> {
    let sockets = call.state::<Sockets>();
    for (_, entry) in sockets.entries.borrow().iter() {
        if let Role::Stream(connection) = &entry.role {
            sockets.count(connection.state.take_counts());
        }
    }
    call.reply(sockets.traffic.take())
}
