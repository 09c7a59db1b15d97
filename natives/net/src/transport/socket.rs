//! A non-blocking stream socket, or a pipe. An operation that would block arranges for the calling task to be woken.
//!
//! Readiness is edge-triggered and remembered, and a short read counts as "would block" for the next one,
//! so a request and its answer cost one system call each.
#![allow(unsafe_code, reason = "receives into memory that is not initialised, and uses a descriptor by its number")]

use super::{Passing, arrival};
use crate::executor::{TaskId, current_task};
use heddle_runtime::bind::Scope;
use heddle_runtime::{Agent, Watch};
use hyper::rt::ReadBufCursor;
use nix::errno::Errno;
use nix::sys::epoll::EpollFlags;
use nix::sys::socket::{self, MsgFlags, SockFlag, SockType, SockaddrLike, SockaddrStorage, sockopt};
use std::cell::{Cell, OnceCell};
use std::io::{self, ErrorKind::WouldBlock, IoSlice};
use std::net::SocketAddr;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::rc::Rc;
use std::time::Instant;

/// A child process that shares a socket as its standard stream has made it blocking, so each call says not to wait.
const SEND_FLAGS: MsgFlags = MsgFlags::MSG_NOSIGNAL.union(MsgFlags::MSG_DONTWAIT);
/// Pieces this small are joined, because `send` is cheaper than `sendmsg`.
const JOIN_LIMIT: usize = 1024;
const SECONDS_BEFORE_PROBES: u32 = 60;
const SECONDS_BETWEEN_PROBES: u32 = 10;

/// What can be known about a socket after it has been handed to a protocol.
#[derive(Default)]
pub struct SocketState {
    task: Cell<TaskId>,
    readable: Cell<bool>,
    writable: Cell<bool>,
    hung_up: Cell<bool>,
    /// Whether a read can stop before the end of the input: at urgent data, a passed descriptor or a terminal's line.
    stops_short: Cell<bool>,
    timed_out: Cell<bool>,
    descriptor: Cell<Option<i32>>,
    pub sent: Cell<u64>,
    pub received: Cell<u64>,
    counted: Cell<(u64, u64)>,
    /// Whether to keep `last_write` and `first_read`.
    pub timed: Cell<bool>,
    pub last_write: Cell<Option<Instant>>,
    /// Of the protocol above TLS, whose own messages are no answer.
    pub first_read: Cell<Option<Instant>>,
    is_stamped: Cell<bool>,
    /// After [`Self::stamp_arrivals`], when the kernel got the last byte that has been read.
    pub last_arrival: Cell<Option<Instant>>,
    /// For a client that reports it: the peer's address and port, and any TLS version and cipher, between spaces.
    pub description: OnceCell<Rc<[u8]>>,
}

impl SocketState {
    fn would_block<T>(&self) -> io::Result<T> {
        self.task.set(current_task());
        Err(WouldBlock.into())
    }

    pub fn note_read(&self) {
        if self.timed.get() && self.first_read.get().is_none() {
            self.first_read.set(Some(self.last_arrival.get().unwrap_or_else(Instant::now)));
        }
    }

    pub fn stamp_arrivals(&self) {
        if !self.is_stamped.get() {
            let outcome = self.with_descriptor(|it| socket::setsockopt(&it, sockopt::ReceiveTimestampns, &true));
            self.is_stamped.set(outcome.is_ok());
        }
    }

    pub fn is_open(&self) -> bool {
        self.descriptor.get().is_some()
    }

    pub fn peer_address(&self) -> Option<SocketAddr> {
        let address: SockaddrStorage = socket::getpeername(self.descriptor.get()?).ok()?;
        address.as_sockaddr_in().map(|&v4| v4.into()).or_else(|| address.as_sockaddr_in6().map(|&v6| v6.into()))
    }

    pub fn has_hung_up(&self) -> bool {
        self.hung_up.get()
    }

    pub fn has_unread_input(&self) -> bool {
        self.readable.get()
    }

    /// What the kernel has taken, but the peer has not acknowledged.
    pub fn unsent_bytes(&self) -> i32 {
        let Some(fd) = self.descriptor.get() else { return 0 };
        let mut count = 0;
        // SAFETY: this request writes one `int`.
        unsafe { nix::libc::ioctl(fd, nix::libc::TIOCOUTQ, &raw mut count) };
        count
    }

    /// While set, closing the socket resets the connection, so the peer cannot take that for the end of a message.
    pub fn set_reset_on_close(&self, resets: bool) {
        let linger = nix::libc::linger { l_onoff: resets.into(), l_linger: 0 };
        _ = self.with_descriptor(|descriptor| socket::setsockopt(&descriptor, sockopt::Linger, &linger));
    }

    /// `action` must not drop the socket.
    pub fn with_descriptor<T>(&self, action: impl FnOnce(BorrowedFd) -> nix::Result<T>) -> nix::Result<T> {
        // SAFETY: the socket clears `descriptor` before it closes it.
        action(unsafe { BorrowedFd::borrow_raw(self.descriptor.get().ok_or(Errno::EBADF)?) })
    }

    /// Makes the next read ask the kernel, without waiting for the poller.
    pub fn assume_readable(&self) {
        self.readable.set(true);
    }

    /// Whether the peer has neither sent anything nor closed. This asks the kernel: the poller may be behind.
    pub fn is_silent(&self) -> bool {
        self.descriptor.get().is_some_and(|fd| socket::recv(fd, &mut [0], MsgFlags::MSG_PEEK) == Err(Errno::EAGAIN))
    }

    /// Fails every later read with `ETIMEDOUT`.
    pub fn time_out(&self) {
        self.timed_out.set(true);
        self.task.get().wake();
    }

    pub fn bytes_moved(&self) -> u64 {
        self.sent.get() + self.received.get()
    }

    /// The bytes sent and received since the last call.
    pub fn take_counts(&self) -> (u64, u64) {
        let (sent, received) = self.counted.replace((self.sent.get(), self.received.get()));
        (self.sent.get() - sent, self.received.get() - received)
    }
}

pub struct Socket {
    // Declared first, so that it is dropped before the descriptor is closed.
    _watch: Watch,
    descriptor: OwnedFd,
    is_socket: bool,
    passing: Option<Box<Passing>>,
    pub state: Rc<SocketState>,
}

/// Raises the soft limit on descriptors, commonly 1,024, to the hard one.
pub fn allow_many_sockets() {
    heddle_runtime::raise_descriptor_limit();
}

/// Has the kernel find out when a silent peer has vanished. Accepted sockets inherit it from their listener.
pub fn probe_while_silent(socket: &impl AsFd) -> nix::Result<()> {
    socket::setsockopt(socket, sockopt::TcpKeepIdle, &SECONDS_BEFORE_PROBES)?;
    socket::setsockopt(socket, sockopt::TcpKeepInterval, &SECONDS_BETWEEN_PROBES)?;
    socket::setsockopt(socket, sockopt::KeepAlive, &true)
}

impl Socket {
    /// `descriptor` must be non-blocking.
    pub fn new(descriptor: impl Into<OwnedFd>) -> io::Result<Self> {
        Self::watched_by(descriptor.into(), |_, state, _| state.task.get().wake())
    }

    /// For a user that is no task: `on_ready` is called in the poll phase, and told whether a blocked write can go on.
    pub fn watched_by(
        descriptor: OwnedFd,
        on_ready: impl Fn(&mut Scope, &SocketState, bool) + 'static,
    ) -> io::Result<Self> {
        let state = Rc::new(SocketState::default());
        state.task.set(current_task());
        state.writable.set(true);
        state.descriptor.set(Some(descriptor.as_raw_fd()));
        let watched = state.clone();
        let note = move |scope: &mut Scope, events: EpollFlags| {
            let broken = EpollFlags::EPOLLHUP | EpollFlags::EPOLLERR;
            if events.intersects(broken | EpollFlags::EPOLLRDHUP) {
                watched.hung_up.set(true);
            }
            if events.contains(EpollFlags::EPOLLPRI) {
                watched.stops_short.set(true);
            }
            if events.contains(EpollFlags::EPOLLIN) || watched.hung_up.get() {
                watched.readable.set(true);
            }
            let is_unblocked = events.intersects(broken | EpollFlags::EPOLLOUT) && !watched.writable.replace(true);
            on_ready(scope, &watched, is_unblocked);
        };
        let input = EpollFlags::EPOLLIN | EpollFlags::EPOLLPRI | EpollFlags::EPOLLRDHUP;
        let watch =
            Agent::current().watch(descriptor.as_fd(), input | EpollFlags::EPOLLOUT | EpollFlags::EPOLLET, note)?;
        Ok(Self { _watch: watch, descriptor, is_socket: true, passing: None, state })
    }

    /// For a pipe or a terminal, which takes other system calls.
    pub fn treat_as_file(&mut self) {
        self.is_socket = false;
        self.state.stops_short.set(true);
    }

    /// The descriptors that travel with the bytes of a Unix socket. None is received before the first call.
    pub fn passing(&mut self) -> &mut Passing {
        self.state.stops_short.set(true);
        self.passing.get_or_insert_default()
    }

    /// Writes are refused until the connection has been made, or has failed.
    pub fn await_connection(&self) {
        self.state.writable.set(false);
    }

    /// Starts connecting; once that has finished, [`Self::connected`] tells the outcome.
    pub fn connect(address: SocketAddr) -> io::Result<Self> {
        allow_many_sockets();
        let address = SockaddrStorage::from(address);
        let family = address.family().ok_or(Errno::EAFNOSUPPORT)?;
        let flags = SockFlag::SOCK_NONBLOCK | SockFlag::SOCK_CLOEXEC;
        let descriptor = socket::socket(family, SockType::Stream, flags, None)?;
        socket::setsockopt(&descriptor, sockopt::TcpNoDelay, &true)?;
        match socket::connect(descriptor.as_raw_fd(), &address) {
            Ok(()) | Err(Errno::EINPROGRESS) => Self::new(descriptor).inspect(Self::await_connection),
            Err(errno) => Err(errno.into()),
        }
    }

    pub fn has_finished_connecting(&self) -> bool {
        self.state.writable.get()
    }

    pub fn connected(self) -> io::Result<Self> {
        match if self.state.has_hung_up() { socket::getsockopt(&self, sockopt::SocketError)? } else { 0 } {
            0 => Ok(self),
            errno => Err(io::Error::from_raw_os_error(errno)),
        }
    }

    pub fn shut_down(&self) -> io::Result<()> {
        Ok(socket::shutdown(self.descriptor.as_raw_fd(), socket::Shutdown::Write)?)
    }

    fn receive(&mut self, room: usize, receive: impl FnOnce(&mut Self) -> nix::Result<usize>) -> io::Result<usize> {
        let state = &*self.state;
        if state.timed_out.get() {
            return Err(Errno::ETIMEDOUT.into());
        }
        if !state.readable.get() {
            return state.would_block();
        }
        let outcome = receive(self);
        let state = &*self.state;
        match outcome {
            Ok(count) => {
                state.received.set(state.received.get() + count as u64);
                // An end that has been announced will not be announced again.
                state.readable.set(count == room || count == 0 || state.hung_up.get() || state.stops_short.get());
                Ok(count)
            }
            Err(Errno::EAGAIN) => {
                state.readable.set(false);
                state.would_block()
            }
            Err(errno) => Err(errno.into()),
        }
    }

    /// # Safety
    /// `room` is valid for writes of `length` bytes.
    unsafe fn fill(&self, room: *mut nix::libc::c_void, length: usize) -> nix::Result<usize> {
        let fd = self.descriptor.as_raw_fd();
        if self.state.is_stamped.get() {
            // SAFETY: the caller's.
            let (count, arrival) = unsafe { arrival::receive(fd, room, length) }?;
            self.state.last_arrival.set(Some(arrival));
            return Ok(count);
        }
        // SAFETY: the caller's.
        Errno::result(unsafe { nix::libc::recv(fd, room, length, nix::libc::MSG_DONTWAIT) }).map(|count| count as usize)
    }

    pub fn read_into(&mut self, cursor: &mut ReadBufCursor) -> io::Result<()> {
        // SAFETY: only the kernel writes to this memory, and it initialises what it writes.
        let room = unsafe { cursor.as_mut() };
        // SAFETY: `room` is valid for writes of its own length.
        let count = self.receive(room.len(), |socket| unsafe { socket.fill(room.as_mut_ptr().cast(), room.len()) })?;
        // SAFETY: the kernel has filled that many bytes.
        unsafe { cursor.advance(count) };
        Ok(())
    }

    fn send(&self, send: impl FnOnce(i32) -> nix::Result<usize>) -> io::Result<usize> {
        let state = &*self.state;
        if !state.writable.get() {
            return state.would_block();
        }
        match send(self.descriptor.as_raw_fd()) {
            Ok(count) => {
                state.sent.set(state.sent.get() + count as u64);
                if state.timed.get() {
                    state.last_write.set(Some(Instant::now()));
                }
                Ok(count)
            }
            Err(Errno::EAGAIN) => {
                state.writable.set(false);
                state.would_block()
            }
            Err(errno) => Err(errno.into()),
        }
    }
}

impl AsFd for Socket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.state.descriptor.set(None);
    }
}

impl io::Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.receive(buffer.len(), |socket| match &mut socket.passing {
            _ if !socket.is_socket => nix::unistd::read(&socket.descriptor, buffer),
            Some(passing) => passing.receive(socket.descriptor.as_raw_fd(), buffer),
            // SAFETY: the buffer is valid for writes of its own length.
            None => unsafe { socket.fill(buffer.as_mut_ptr().cast(), buffer.len()) },
        })
    }
}

impl io::Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, pieces: &[IoSlice]) -> io::Result<usize> {
        if !self.is_socket {
            return self.send(|_| nix::sys::uio::writev(&self.descriptor, pieces));
        }
        if let Some(passing) = self.passing.as_deref().filter(|passing| passing.has_outgoing()) {
            return self.send(|fd| passing.send(fd, pieces));
        }
        if let [only] = pieces {
            return self.send(|fd| socket::send(fd, only, SEND_FLAGS));
        }
        if pieces.iter().map(|piece| piece.len()).sum::<usize>() > JOIN_LIMIT {
            return self.send(|fd| socket::sendmsg::<()>(fd, pieces, &[], SEND_FLAGS, None));
        }
        let mut joined = [0; JOIN_LIMIT];
        let length = (&mut joined[..]).write_vectored(pieces)?;
        self.write(&joined[..length])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
