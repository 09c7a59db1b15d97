//! Making, binding, connecting and accepting.
#![allow(unsafe_code, reason = "takes descriptors by their numbers")]

use super::{SocketFile, Sockets, address, on_descriptor, reply};
use heddle_runtime::bind::{Call, Exports, Result};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::libc;
use nix::sys::socket::{self, AddressFamily, Backlog, SockFlag, SockType, SockaddrLike, SockaddrStorage, sockopt};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

const FLAGS: SockFlag = SockFlag::SOCK_NONBLOCK.union(SockFlag::SOCK_CLOEXEC);

pub fn install(exports: &mut Exports) {
    exports.function("open", |call| {
        let family = match call.arg(0)? {
            4 => AddressFamily::Inet,
            6 => AddressFamily::Inet6,
            _ => AddressFamily::Unix,
        };
        let kind = if call.arg(1)? { SockType::Datagram } else { SockType::Stream };
        reply_with_id(call, socket::socket(family, kind, FLAGS, None))
    });
    exports.function("pair", |call| {
        let pair = socket::socketpair(AddressFamily::Unix, SockType::Stream, None, SockFlag::SOCK_CLOEXEC);
        let sockets = call.state::<Sockets>();
        reply(call, pair.map(|(first, second)| (sockets.insert(first), sockets.insert(second))))
    });
    exports.function("adopt", |call| {
        let (fd, copies): (RawFd, bool) = (call.arg(0)?, call.arg(1)?);
        // SAFETY: a caller that asks for no copy gives the descriptor away.
        reply_with_id(call, if copies || fd <= 2 { duplicate(fd) } else { Ok(unsafe { OwnedFd::from_raw_fd(fd) }) })
    });
    exports.function("kind", |call| on_descriptor(call, kind));
    exports.function("unblock", |call| on_descriptor(call, unblock));
    exports.function("bind", bind);
    exports.function("connect", |call| {
        let address = address::argument(call, 1)?;
        on_descriptor(call, |descriptor| match socket::connect(descriptor.as_raw_fd(), &*address?) {
            Ok(()) | Err(Errno::EINPROGRESS) => Ok(0),
            Err(errno) => Err(errno),
        })
    });
    exports.function("listen", |call| {
        let backlog = Backlog::new(call.arg::<i32>(1)?).unwrap_or(Backlog::MAXALLOWABLE);
        on_descriptor(call, |descriptor| socket::listen(&descriptor, backlog).map(|()| 0))
    });
    exports.function("accept", |call| {
        let accepted = call.state::<Sockets>().with_descriptor(call.arg(0)?, |fd| socket::accept4(fd, FLAGS));
        reply_with_id(call, accepted)
    });
}

fn reply_with_id(call: &mut Call, opened: nix::Result<OwnedFd>) -> Result<()> {
    let sockets = call.state::<Sockets>();
    reply(call, opened.map(|descriptor| sockets.insert(descriptor)))
}

pub fn duplicate(fd: RawFd) -> nix::Result<OwnedFd> {
    // SAFETY: the kernel checks the number, and the copy has no other owner.
    unsafe { Errno::result(libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 3)).map(|copy| OwnedFd::from_raw_fd(copy)) }
}

fn unblock(descriptor: BorrowedFd) -> nix::Result<i32> {
    let flags = OFlag::from_bits_retain(fcntl(descriptor, FcntlArg::F_GETFL)?);
    fcntl(descriptor, FcntlArg::F_SETFL(flags | OFlag::O_NONBLOCK))
}

fn kind(descriptor: BorrowedFd) -> nix::Result<&'static str> {
    let Ok(kind) = socket::getsockopt(&descriptor, sockopt::SockType) else {
        let is_pipe = nix::sys::stat::fstat(descriptor)?.st_mode & libc::S_IFMT == libc::S_IFIFO;
        return Ok(if is_pipe || nix::unistd::isatty(descriptor) == Ok(true) { "pipe" } else { "other" });
    };
    let is_unix = socket::getsockname::<SockaddrStorage>(descriptor.as_raw_fd())?.family() == Some(AddressFamily::Unix);
    Ok(match (kind, is_unix, socket::getsockopt(&descriptor, sockopt::AcceptConn)?) {
        (SockType::Stream, false, false) => "tcp",
        (SockType::Stream, false, true) => "tcp-listener",
        (SockType::Stream, true, false) => "pipe",
        (SockType::Stream, true, true) => "pipe-listener",
        (SockType::Datagram, false, _) => "udp",
        _ => "other",
    })
}

fn bind(call: &mut Call) -> Result<()> {
    let (id, address, sockets) = (call.arg(0)?, address::argument(call, 1)?, call.state::<Sockets>());
    let outcome = sockets.with_descriptor(id, |descriptor| socket::bind(descriptor.as_raw_fd(), &*address?));
    if outcome.is_ok() && call.arg::<i32>(2)? < 0 {
        let path = Some(call.arg::<String>(1)?).filter(|path| !path.starts_with('\0'));
        let file = path.and_then(|path| std::path::absolute(path).ok()).map(SocketFile);
        sockets.entries.borrow_mut()[id as usize].file = file;
    }
    reply(call, outcome.map(|()| 0))
}
