//! `getaddrinfo` and `getnameinfo`, on the I/O pool. A failure is given to the callback as libc's status.
#![allow(unsafe_code, reason = "std's resolver takes no flags, and does not tell its failures apart")]

use crate::sockets::address;
use heddle_runtime::bind::{Call, Callback, Error, List, Result, ToJs};
use heddle_runtime::io_pool::{self, Lane};
use nix::libc::{self, c_int};
use nix::sys::socket::{SockaddrLike, SockaddrStorage};
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

fn submit<T: ToJs + Send + 'static>(
    callback: Callback,
    job: impl FnOnce() -> std::result::Result<T, c_int> + Send + 'static,
) -> Result<()> {
    io_pool::submit(
        Lane::Slow,
        move || Ok(job()),
        move |scope, outcome| match outcome.unwrap_or(Err(libc::EAI_FAIL)) {
            Ok(found) => callback.run(scope, (0, found)),
            Err(status) => callback.run(scope, (status,)),
        },
    )
}

/// `lookup(host, version, flags, callback)`, where version 0 means both.
pub fn lookup(call: &mut Call) -> Result<()> {
    let host = CString::new(call.arg::<String>(0)?).map_err(|_| Error::type_error("The host has a null byte"))?;
    let family = match call.arg(1)? {
        4 => libc::AF_INET,
        6 => libc::AF_INET6,
        _ => libc::AF_UNSPEC,
    };
    let flags = call.arg(2)?;
    submit(call.arg(3)?, move || addresses_of(&host, family, flags).map(List))
}

fn addresses_of(host: &CStr, family: c_int, flags: c_int) -> std::result::Result<Vec<(String, u16, u8)>, c_int> {
    let (mut first, mut found) = (null_mut(), Vec::new());
    // SAFETY: zeros are valid hints. The list is libc's until it is freed, and each entry gives its address's length.
    unsafe {
        let hints =
            libc::addrinfo { ai_flags: flags, ai_family: family, ai_socktype: libc::SOCK_STREAM, ..std::mem::zeroed() };
        let status = libc::getaddrinfo(host.as_ptr(), null(), &hints, &mut first);
        if status != 0 {
            return Err(status);
        }
        for entry in std::iter::successors(first.as_ref(), |entry| entry.ai_next.as_ref()) {
            found.extend(SockaddrStorage::from_raw(entry.ai_addr, Some(entry.ai_addrlen)).map(address::describe));
        }
        libc::freeaddrinfo(first);
    }
    Ok(found)
}

/// `lookupService(address, port, callback)`
pub fn lookup_service(call: &mut Call) -> Result<()> {
    let address = address::parse(&call.arg::<String>(0)?, call.arg(1)?).map(SockaddrStorage::from);
    submit(call.arg(2)?, move || {
        let address = address.map_err(|_| libc::EAI_NONAME)?;
        let (mut host, mut service) = ([0u8; 1025], [0u8; 64]);
        // SAFETY: each pointer comes with its length.
        let status = unsafe {
            libc::getnameinfo(
                address.as_ptr(),
                address.len(),
                host.as_mut_ptr().cast(),
                host.len() as _,
                service.as_mut_ptr().cast(),
                service.len() as _,
                libc::NI_NAMEREQD,
            )
        };
        let text = |bytes: &[u8]| CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned();
        if status == 0 { Ok((text(&host), text(&service))) } else { Err(status) }
    })
}
