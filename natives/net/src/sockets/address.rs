//! Socket addresses as scripts write them.

use super::on_descriptor;
use heddle_runtime::bind::{Call, Exports, Result};
use nix::errno::Errno;
use nix::net::if_::{if_indextoname, if_nametoindex};
use nix::sys::socket::{self, SockaddrLike, SockaddrStorage, UnixAddr};
use std::net::{IpAddr, SocketAddr};
use std::os::fd::AsRawFd;

pub fn install(exports: &mut Exports) {
    exports.function("localAddress", |call| {
        on_descriptor(call, |descriptor| socket::getsockname(descriptor.as_raw_fd()).map(describe))
    });
    exports.function("peerAddress", |call| {
        on_descriptor(call, |descriptor| socket::getpeername(descriptor.as_raw_fd()).map(describe))
    });
    exports.function("addressBits", |call| {
        let bits = parse(&call.arg::<String>(0)?, 0).ok().map(|address| match address.ip() {
            IpAddr::V4(v4) => (v4.to_string(), format!("{:032x}", v4.to_ipv6_mapped().to_bits())),
            IpAddr::V6(v6) => (v6.to_string(), format!("{:032x}", v6.to_bits())),
        });
        call.reply(bits)
    });
}

/// An IPv6 address may end in `%` and the name or number of an interface.
pub fn parse(host: &str, port: u16) -> nix::Result<SocketAddr> {
    let (ip, zone) = host.split_once('%').map_or((host, None), |(ip, zone)| (ip, Some(zone)));
    let mut address = SocketAddr::new(ip.parse().map_err(|_| Errno::EINVAL)?, port);
    if let (SocketAddr::V6(v6), Some(zone)) = (&mut address, zone) {
        v6.set_scope_id(if_nametoindex(zone).ok().or_else(|| zone.parse().ok()).unwrap_or(0));
    }
    Ok(address)
}

/// The host and port at `index` and after it. A negative port makes the host the path of a Unix socket.
pub fn argument(call: &mut Call, index: i32) -> Result<nix::Result<Box<dyn SockaddrLike>>> {
    let (host, port): (String, i32) = (call.arg(index)?, call.arg(index + 1)?);
    if let Ok(port) = u16::try_from(port) {
        return Ok(parse(&host, port).map(|address| Box::new(SockaddrStorage::from(address)) as _));
    }
    let address = match host.strip_prefix('\0') {
        Some(name) => UnixAddr::new_abstract(name.as_bytes()),
        None => UnixAddr::new(&*host),
    };
    Ok(address.map(|address| Box::new(address) as _).map_err(|_| Errno::EINVAL))
}

/// The host, the port, and the version of IP, which is 0 for the path of a Unix socket.
pub fn describe(address: SockaddrStorage) -> (String, u16, u8) {
    if let Some(v4) = address.as_sockaddr_in() {
        return (v4.ip().to_string(), v4.port(), 4);
    }
    if let Some(v6) = address.as_sockaddr_in6() {
        let zone = v6.ip().is_unicast_link_local().then(|| if_indextoname(v6.scope_id()).ok()).flatten();
        let zone = zone.map(|name| format!("%{}", name.to_string_lossy())).unwrap_or_default();
        return (format!("{}{zone}", v6.ip()), v6.port(), 6);
    }
    let path = address.as_unix_addr().and_then(|unix| match unix.as_abstract() {
        Some(name) => Some(format!("\0{}", String::from_utf8_lossy(name))),
        None => Some(unix.path()?.to_string_lossy().into_owned()),
    });
    (path.unwrap_or_default(), 0, 0)
}
