//! UDP: one datagram for each call, and multicast groups.
#![allow(unsafe_code, reason = "fills in the kernel's structures, and connects to no address")]

use super::{Sockets, address, on_descriptor, options, reply};
use heddle_runtime::bind::{Call, Exports, Result, Value, bytes_of, bytes_of_mut};
use nix::errno::Errno;
use nix::libc::{self, IPPROTO_IP, IPPROTO_IPV6};
use nix::sys::socket::{self, MsgFlags, SockaddrLike, SockaddrStorage};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::{AsRawFd, BorrowedFd};

pub fn install(exports: &mut Exports) {
    exports.function("sendTo", send);
    exports.function("receiveFrom", |call| {
        let (sockets, room) = (call.state::<Sockets>(), bytes_of_mut(call.arg::<Value>(1)?)?);
        let received =
            sockets.with_descriptor(call.arg(0)?, |descriptor| socket::recvfrom(descriptor.as_raw_fd(), room));
        let described = received.map(|(count, sender)| {
            sockets.count((0, count as u64));
            let (host, port, version) = sender.map(address::describe).unwrap_or_default();
            (host, port, version, count)
        });
        reply(call, described)
    });
    exports.function("disconnect", |call| on_descriptor(call, disconnect));
    exports.function("setMembership", |call| {
        let (joins, group, interface, source): (bool, String, Option<String>, Option<String>) =
            (call.arg(1)?, call.arg(2)?, call.arg(3)?, call.arg(4)?);
        on_descriptor(call, |descriptor| {
            let parse = |host: Option<String>| host.map(|host| address::parse(&host, 0)).transpose();
            set_membership(descriptor, joins, address::parse(&group, 0)?, parse(interface)?, parse(source)?)
        })
    });
    exports.function("setMulticastInterface", |call| {
        let interface = address::parse(&call.arg::<String>(1)?, 0);
        on_descriptor(call, |descriptor| match interface? {
            SocketAddr::V4(v4) => options::set(descriptor, (IPPROTO_IP, libc::IP_MULTICAST_IF), &v4.ip().octets()),
            SocketAddr::V6(v6) => options::set(descriptor, (IPPROTO_IPV6, libc::IPV6_MULTICAST_IF), &v6.scope_id()),
        })
    });
}

/// `sendTo(id, bytes, host, port)`, with no host on a connected socket.
fn send(call: &mut Call) -> Result<()> {
    let (sockets, bytes) = (call.state::<Sockets>(), bytes_of(call.arg::<Value>(1)?)?);
    let receiver = if call.arg::<Value>(2)?.is_string() { Some(address::argument(call, 2)?) } else { None };
    let sent = sockets.with_descriptor(call.arg(0)?, |descriptor| match receiver {
        Some(receiver) => socket::sendto(descriptor.as_raw_fd(), bytes, &*receiver?, MsgFlags::empty()),
        None => socket::send(descriptor.as_raw_fd(), bytes, MsgFlags::empty()),
    });
    reply(call, sent.inspect(|&count| sockets.count((count as u64, 0))))
}

fn disconnect(descriptor: BorrowedFd) -> nix::Result<i32> {
    let nowhere = libc::sockaddr { sa_family: libc::AF_UNSPEC as _, sa_data: [0; 14] };
    // SAFETY: the kernel reads no more than the length given.
    Errno::result(unsafe { libc::connect(descriptor.as_raw_fd(), &nowhere, size_of_val(&nowhere) as _) })
}

fn set_membership(
    descriptor: BorrowedFd,
    joins: bool,
    group: SocketAddr,
    interface: Option<SocketAddr>,
    source: Option<SocketAddr>,
) -> nix::Result<i32> {
    if interface.iter().chain(&source).any(|other| other.is_ipv4() != group.is_ipv4()) {
        return Err(Errno::EINVAL);
    }
    let either = |join, leave| if joins { join } else { leave };
    let octets =
        |address| if let Some(SocketAddr::V4(v4)) = address { *v4.ip() } else { Ipv4Addr::UNSPECIFIED }.octets();
    let index = if let Some(SocketAddr::V6(v6)) = interface { v6.scope_id() } else { 0 };
    match (group, source) {
        (SocketAddr::V4(_), None) => {
            let name = either(libc::IP_ADD_MEMBERSHIP, libc::IP_DROP_MEMBERSHIP);
            options::set(descriptor, (IPPROTO_IP, name), &[Some(group), interface].map(octets))
        }
        (SocketAddr::V4(_), Some(_)) => {
            let name = either(libc::IP_ADD_SOURCE_MEMBERSHIP, libc::IP_DROP_SOURCE_MEMBERSHIP);
            options::set(descriptor, (IPPROTO_IP, name), &[Some(group), interface, source].map(octets))
        }
        (SocketAddr::V6(v6), None) => {
            let request = libc::ipv6_mreq {
                ipv6mr_multiaddr: libc::in6_addr { s6_addr: v6.ip().octets() },
                ipv6mr_interface: index,
            };
            let name = either(libc::IPV6_ADD_MEMBERSHIP, libc::IPV6_DROP_MEMBERSHIP);
            options::set(descriptor, (IPPROTO_IPV6, name), &request)
        }
        (SocketAddr::V6(_), Some(source)) => {
            // SAFETY: `SockaddrStorage` is a union that holds a whole `sockaddr_storage`.
            let stored =
                |address| unsafe { SockaddrStorage::from(address).as_ptr().cast::<libc::sockaddr_storage>().read() };
            let request =
                libc::group_source_req { gsr_interface: index, gsr_group: stored(group), gsr_source: stored(source) };
            let name = either(libc::MCAST_JOIN_SOURCE_GROUP, libc::MCAST_LEAVE_SOURCE_GROUP);
            options::set(descriptor, (IPPROTO_IPV6, name), &request)
        }
    }
}
