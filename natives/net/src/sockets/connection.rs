//! A byte stream in the table, and reading from it.

use super::{Entry, READABLE, Role, Sockets, WRITABLE, errno_of, open, reply};
use crate::failure::from_node_stream;
use crate::transport::{Socket, SocketState, Stream};
use heddle_runtime::Agent;
use heddle_runtime::bind::{Call, Error, Exports, FromJs, Result, Scope, Value};
use nix::errno::Errno;
use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind::WouldBlock, Read};
use std::rc::Rc;

/// Added to a count of bytes if another read may give more without a further event.
const MORE: usize = 1 << 29;

pub struct Connection {
    /// Absent only while a layer is being added.
    pub stream: RefCell<Option<Stream>>,
    pub state: Rc<SocketState>,
    /// What stopped a read that had bytes to give first.
    read_failure: Cell<Option<io::Error>>,
    /// The last failure that had no errno.
    unexplained: Cell<Option<io::Error>>,
}

/// An argument that is the id of a stream.
pub struct ConnectionRef(pub Rc<Connection>);

impl std::ops::Deref for ConnectionRef {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0
    }
}

impl<'s> FromJs<'s> for ConnectionRef {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        Agent::current().state::<Sockets>().connection(i32::from_js(scope, value)?)
    }
}

impl Sockets {
    pub(super) fn connection(&self, id: i32) -> Result<ConnectionRef> {
        match self.entries.borrow().get(id as usize) {
            Some(Entry { role: Role::Stream(connection), .. }) => Ok(ConnectionRef(connection.clone())),
            _ => Err(Error::new("The socket is closed").code("EBADF")),
        }
    }
}

impl Connection {
    /// Fails while the stream is in use, as it is when a layer calls a script.
    pub fn with_stream<T>(&self, action: impl FnOnce(&mut Stream) -> io::Result<T>) -> io::Result<T> {
        action(self.stream.try_borrow_mut().map_err(|_| Errno::EBUSY)?.as_mut().ok_or(Errno::EBADF)?)
    }

    pub(super) fn errno(&self, error: io::Error) -> Errno {
        match error.raw_os_error() {
            Some(number) => Errno::from_raw(number),
            None if error.kind() == WouldBlock => Errno::EAGAIN,
            None => {
                self.unexplained.set(Some(error));
                Errno::EPROTO
            }
        }
    }

    /// A layer gives one record at a time. For a plain socket, the second read is refused without a system call.
    fn fill(&self, stream: &mut Stream, room: &mut [u8]) -> io::Result<usize> {
        self.read_failure.take().map_or(Ok(()), Err)?;
        let mut filled = 0;
        while filled < room.len() {
            match stream.read(&mut room[filled..]) {
                Ok(0) if filled == 0 => return Ok(0),
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if filled == 0 => return Err(error),
                Err(error) if error.kind() == WouldBlock => return Ok(filled),
                Err(error) => {
                    self.read_failure.set(Some(error));
                    break;
                }
            }
        }
        Ok(filled + MORE)
    }
}

pub fn install(exports: &mut Exports) {
    exports.function("stream", start);
    exports.function("read", |call| {
        let (connection, start): (ConnectionRef, usize) = (call.arg(0)?, call.arg(2)?);
        let room = call.bytes_mut(1)?.get_mut(start..).unwrap_or_default();
        let length = room.len().min(MORE - 1);
        let outcome = connection.with_stream(|stream| connection.fill(stream, &mut room[..length]));
        reply(call, outcome.map_err(|error| connection.errno(error)))
    });
    exports.function("connected", |call| {
        let has_failed = call.arg::<ConnectionRef>(0)?.state.has_hung_up();
        super::on_descriptor(call, |descriptor| {
            use nix::sys::socket::{getsockopt, sockopt::SocketError};
            Ok(if has_failed { -getsockopt(&descriptor, SocketError)? } else { 0 })
        })
    });
    exports.function("takeError", |call| {
        let error = call.arg::<ConnectionRef>(0)?.unexplained.take();
        call.reply(error.map(from_node_stream))
    });
    exports.function("traffic", |call| {
        let state = call.arg::<ConnectionRef>(0)?.state.clone();
        call.reply((state.sent.get(), state.received.get()))
    });
    exports.function("takeDescriptor", |call| {
        let connection: ConnectionRef = call.arg(0)?;
        let passed = connection.with_stream(|stream| Ok(stream.socket_mut().passing().incoming.pop_front()));
        call.reply(passed.ok().flatten().map_or(-1, |descriptor| i64::from(super::adopt_descriptor(descriptor))))
    });
    exports.function("passDescriptor", |call| {
        let (connection, copy): (ConnectionRef, _) = (call.arg(0)?, open::duplicate(call.arg(1)?));
        let outcome = connection.with_stream(|stream| Ok(stream.socket_mut().passing().outgoing.replace(Some(copy?))));
        reply(call, outcome.map(|_| 0).map_err(errno_of))
    });
}

/// `stream(id, mayBeFile, isConnecting)` starts to watch a non-blocking descriptor. If that fails, the id is gone.
fn start(call: &mut Call) -> Result<()> {
    let (id, may_be_file, is_connecting): (i32, bool, bool) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let sockets = call.state::<Sockets>();
    let mut entries = sockets.entries.borrow_mut();
    let Some(Entry { file, role }) = entries.try_remove(id as usize) else { return call.reply(-(Errno::EBADF as i32)) };
    let connection = match role {
        Role::Stream(connection) => Ok(connection),
        Role::Plain(watch, descriptor) => {
            drop(watch);
            let is_file =
                may_be_file && nix::sys::socket::getsockopt(&descriptor, nix::sys::socket::sockopt::SockType).is_err();
            Socket::watched_by(descriptor, move |scope, state, is_unblocked| announce(scope, id, state, is_unblocked))
                .map(|socket| Rc::new(connection_of(socket, is_file)))
        }
    };
    let outcome = connection.map(|connection| {
        if is_connecting {
            connection.stream.borrow().iter().for_each(|stream| stream.socket().await_connection());
        }
        // A slab fills the place that was freed last.
        entries.insert(Entry { file, role: Role::Stream(connection) });
        0
    });
    reply(call, outcome.map_err(errno_of))
}

fn connection_of(mut socket: Socket, is_file: bool) -> Connection {
    if is_file {
        socket.treat_as_file();
    }
    let state = socket.state.clone();
    Connection {
        stream: RefCell::new(Some(socket.into())),
        state,
        read_failure: Cell::new(None),
        unexplained: Cell::new(None),
    }
}

fn announce(scope: &mut Scope, id: i32, state: &SocketState, is_unblocked: bool) {
    let events = i32::from(state.has_unread_input()) * READABLE + i32::from(is_unblocked) * WRITABLE;
    if events != 0 {
        Sockets::announce(scope, id, events);
    }
}
