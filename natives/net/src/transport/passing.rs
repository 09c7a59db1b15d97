//! Descriptors that travel with the bytes of a Unix socket.
#![allow(unsafe_code, reason = "takes the descriptors that the kernel has just made")]

use nix::sys::socket::{self, ControlMessage, ControlMessageOwned, MsgFlags};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{IoSlice, IoSliceMut};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

/// The most that the kernel lets one message carry.
const MOST_AT_ONCE: usize = 253;

#[derive(Default)]
pub struct Passing {
    pub incoming: VecDeque<OwnedFd>,
    /// Goes with the next byte that is sent.
    pub outgoing: RefCell<Option<OwnedFd>>,
}

impl Passing {
    pub(super) fn has_outgoing(&self) -> bool {
        self.outgoing.borrow().is_some()
    }

    pub(super) fn send(&self, socket: RawFd, pieces: &[IoSlice]) -> nix::Result<usize> {
        let passed = self.outgoing.borrow().as_ref().map(AsRawFd::as_raw_fd);
        let control = [ControlMessage::ScmRights(passed.as_slice())];
        let count = socket::sendmsg::<()>(socket, pieces, &control, MsgFlags::MSG_NOSIGNAL, None)?;
        self.outgoing.take();
        Ok(count)
    }

    pub(super) fn receive(&mut self, socket: RawFd, buffer: &mut [u8]) -> nix::Result<usize> {
        let (mut control, mut pieces) = (nix::cmsg_space!([RawFd; MOST_AT_ONCE]), [IoSliceMut::new(buffer)]);
        let message = socket::recvmsg::<()>(socket, &mut pieces, Some(&mut control), MsgFlags::MSG_CMSG_CLOEXEC)?;
        // A process that is out of descriptors still gets the bytes.
        for part in message.cmsgs().into_iter().flatten() {
            if let ControlMessageOwned::ScmRights(numbers) = part {
                // SAFETY: the kernel opened these for this call, so nothing else owns them.
                self.incoming.extend(numbers.into_iter().map(|fd| unsafe { OwnedFd::from_raw_fd(fd) }));
            }
        }
        Ok(message.bytes)
    }
}
