//! Receives with the time at which the kernel got the bytes. Unlike the time of the read, that does not depend on what
//! the thread was doing meanwhile, such as collecting garbage.
#![allow(unsafe_code, reason = "calls recvmsg on memory that is not initialised")]

use nix::errno::Errno;
use nix::libc;
use std::time::{Duration, Instant, SystemTime};

/// The one control message that a TCP socket with `SO_TIMESTAMPNS` gives.
#[repr(C)]
struct Stamp {
    header: libc::cmsghdr,
    time: libc::timespec,
}

/// Gives the count, and when the last of those bytes arrived. Without a stamp, as at the end of the input, that is now.
///
/// # Safety
/// `room` is valid for writes of `length` bytes.
pub unsafe fn receive(socket: i32, room: *mut libc::c_void, length: usize) -> nix::Result<(usize, Instant)> {
    let mut piece = libc::iovec { iov_base: room, iov_len: length };
    // SAFETY: zeros are valid for both structures, and the message points at what outlives the call.
    let (count, stamp) = unsafe {
        let (mut stamp, mut message): (Stamp, libc::msghdr) = std::mem::zeroed();
        (message.msg_iov, message.msg_iovlen) = (&raw mut piece, 1);
        (message.msg_control, message.msg_controllen) = ((&raw mut stamp).cast(), size_of::<Stamp>());
        (Errno::result(libc::recvmsg(socket, &raw mut message, libc::MSG_DONTWAIT))?, stamp)
    };
    // The stamp is on the wall clock, so only its age is used.
    let (wall, now) = (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), Instant::now());
    let is_stamped = (stamp.header.cmsg_level, stamp.header.cmsg_type) == (libc::SOL_SOCKET, libc::SO_TIMESTAMPNS);
    let age = wall.saturating_sub(Duration::new(stamp.time.tv_sec as u64, stamp.time.tv_nsec as u32));
    Ok((count as usize, now.checked_sub(age).filter(|_| is_stamped).unwrap_or(now)))
}
