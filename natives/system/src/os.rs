//! Facts about the machine.

use crate::errno::During;
use crate::sys;
use heddle_runtime::bind::{Call, Error, Exports, List, Result};
use nix::net::if_::InterfaceFlags;
use nix::sys::socket::SockaddrStorage;
use nix::unistd::{User, geteuid};
use std::ffi::OsStr;
use std::net::IpAddr;

pub fn install(exports: &mut Exports) {
    exports.function("availableCores", |call| call.reply(heddle_runtime::available_cores()));
    exports.function("names", |call| {
        let names = nix::sys::utsname::uname().during("uname")?;
        call.reply(List(
            [names.sysname(), names.nodename(), names.release(), names.version(), names.machine()].map(text).into(),
        ))
    });
    exports.function("user", |call| {
        let user = User::from_uid(geteuid()).during("getpwuid")?;
        let user = user.ok_or_else(|| Error::new("This process's user has no account").code("ENOENT"))?;
        call.reply((
            user.uid.as_raw(),
            user.gid.as_raw(),
            user.name,
            text(user.dir.as_ref()),
            text(user.shell.as_ref()),
        ))
    });
    exports.function("addresses", addresses);
    exports.function("priority", |call| {
        let pid = call.arg(0)?;
        call.reply(sys::priority(pid).during("getpriority")?)
    });
    exports.function("setPriority", |call| sys::set_priority(call.arg(0)?, call.arg(1)?).during("setpriority"));
}

fn text(name: &OsStr) -> String {
    name.to_string_lossy().into_owned()
}

fn ip(address: Option<SockaddrStorage>) -> Option<IpAddr> {
    let address = address?;
    address.as_sockaddr_in().map(|v4| v4.ip().into()).or_else(|| Some(address.as_sockaddr_in6()?.ip().into()))
}

/// For each address that is up: interface, address, mask, prefix length, MAC, whether it is loopback, IPv6 scope.
fn addresses(call: &mut Call) -> Result<()> {
    let all: Vec<_> = nix::ifaddrs::getifaddrs().during("getifaddrs")?.collect();
    let running = all.iter().filter(|entry| entry.flags.contains(InterfaceFlags::IFF_UP | InterfaceFlags::IFF_RUNNING));
    let rows = running.filter_map(|entry| {
        let (address, mask) = (ip(entry.address)?, ip(entry.netmask)?);
        let prefix = match mask {
            IpAddr::V4(mask) => mask.to_bits().count_ones(),
            IpAddr::V6(mask) => mask.to_bits().count_ones(),
        };
        let mut same = all.iter().filter(|other| other.interface_name == entry.interface_name);
        let mac = same.find_map(|other| other.address?.as_link_addr()?.addr()).unwrap_or_default();
        let mac = mac.map(|byte| format!("{byte:02x}")).join(":");
        let is_loopback = entry.flags.contains(InterfaceFlags::IFF_LOOPBACK);
        let scope_id = entry.address?.as_sockaddr_in6().map(|v6| v6.scope_id());
        Some((entry.interface_name.as_str(), address.to_string(), mask.to_string(), prefix, mac, is_loopback, scope_id))
    });
    call.reply(List(rows.collect()))
}
