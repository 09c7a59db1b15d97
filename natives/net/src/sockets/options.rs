//! The socket options that are one integer, by name.
#![allow(unsafe_code, reason = "one call serves all the options")]

use super::on_descriptor;
use heddle_runtime::bind::{Call, Error, Exports, Result};
use nix::errno::Errno;
use nix::libc::{self, IPPROTO_IP, IPPROTO_IPV6, IPPROTO_TCP, SOL_SOCKET, c_int};
use std::os::fd::{AsRawFd, BorrowedFd};

fn option(call: &mut Call) -> Result<(c_int, c_int)> {
    Ok(match &*call.arg::<String>(1)? {
        "noDelay" => (IPPROTO_TCP, libc::TCP_NODELAY),
        "keepAlive" => (SOL_SOCKET, libc::SO_KEEPALIVE),
        "keepAliveDelay" => (IPPROTO_TCP, libc::TCP_KEEPIDLE),
        "keepAliveInterval" => (IPPROTO_TCP, libc::TCP_KEEPINTVL),
        "keepAliveCount" => (IPPROTO_TCP, libc::TCP_KEEPCNT),
        "error" => (SOL_SOCKET, libc::SO_ERROR),
        "reuseAddress" => (SOL_SOCKET, libc::SO_REUSEADDR),
        "reusePort" => (SOL_SOCKET, libc::SO_REUSEPORT),
        "broadcast" => (SOL_SOCKET, libc::SO_BROADCAST),
        "receiveBuffer" => (SOL_SOCKET, libc::SO_RCVBUF),
        "sendBuffer" => (SOL_SOCKET, libc::SO_SNDBUF),
        "ipv6Only" => (IPPROTO_IPV6, libc::IPV6_V6ONLY),
        "typeOfService4" => (IPPROTO_IP, libc::IP_TOS),
        "typeOfService6" => (IPPROTO_IPV6, libc::IPV6_TCLASS),
        "hops4" => (IPPROTO_IP, libc::IP_TTL),
        "hops6" => (IPPROTO_IPV6, libc::IPV6_UNICAST_HOPS),
        "multicastHops4" => (IPPROTO_IP, libc::IP_MULTICAST_TTL),
        "multicastHops6" => (IPPROTO_IPV6, libc::IPV6_MULTICAST_HOPS),
        "multicastLoop4" => (IPPROTO_IP, libc::IP_MULTICAST_LOOP),
        "multicastLoop6" => (IPPROTO_IPV6, libc::IPV6_MULTICAST_LOOP),
        name => return Err(Error::type_error(format!("There is no socket option {name}"))),
    })
}

pub fn set<T>(descriptor: BorrowedFd, (level, name): (c_int, c_int), value: &T) -> nix::Result<i32> {
    let (start, length) = (std::ptr::from_ref(value).cast(), size_of::<T>() as libc::socklen_t);
    // SAFETY: the kernel only reads, and no more than `length` bytes.
    Errno::result(unsafe { libc::setsockopt(descriptor.as_raw_fd(), level, name, start, length) })
}

fn get(descriptor: BorrowedFd, (level, name): (c_int, c_int)) -> nix::Result<c_int> {
    let (mut value, mut length) = (0, size_of::<c_int>() as libc::socklen_t);
    // SAFETY: the kernel writes no more than `length` bytes.
    let status = unsafe { libc::getsockopt(descriptor.as_raw_fd(), level, name, (&raw mut value).cast(), &mut length) };
    Errno::result(status).map(|_| value)
}

pub fn install(exports: &mut Exports) {
    exports.function("setOption", |call| {
        let (option, value): (_, c_int) = (option(call)?, call.arg(2)?);
        on_descriptor(call, |descriptor| set(descriptor, option, &value))
    });
    exports.function("getOption", |call| {
        let option = option(call)?;
        on_descriptor(call, |descriptor| get(descriptor, option))
    });
    exports.function("resetOnClose", |call| {
        let linger = libc::linger { l_onoff: 1, l_linger: 0 };
        on_descriptor(call, |descriptor| set(descriptor, (SOL_SOCKET, libc::SO_LINGER), &linger))
    });
}
