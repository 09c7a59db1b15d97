//! A child that has not been reaped. Whatever becomes of its owner, it leaves no zombie.

use super::launch::{Command, launch, wait};
use nix::errno::Errno;
use nix::libc;
use nix::poll::PollTimeout;
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;

pub struct Process {
    pub pid: i32,
    /// Readable once the process has ended. Taken only when this is dropped.
    pidfd: Option<OwnedFd>,
    is_reaped: bool,
}

/// The exit code, or a negative errno if the status was lost, and the signal that ended it or 0.
pub type Status = (i32, i32);

impl Process {
    pub fn start(command: &Command) -> nix::Result<Self> {
        launch(command).map(|(pid, pidfd)| Self { pid, pidfd: Some(pidfd), is_reaped: false })
    }

    pub fn pidfd(&self) -> BorrowedFd<'_> {
        self.pidfd.as_ref().expect("only drop takes it").as_fd()
    }

    /// `None` while it runs.
    pub fn reap(&mut self) -> Option<Status> {
        let status = match wait(self.pid, libc::WNOHANG) {
            Ok(None) => return None,
            Ok(Some(status)) if libc::WIFSIGNALED(status) => (0, libc::WTERMSIG(status)),
            Ok(Some(status)) => (libc::WEXITSTATUS(status), 0),
            // A host program has reaped it.
            Err(errno) => (-(errno as i32), 0),
        };
        self.is_reaped = true;
        Some(status)
    }

    /// Until it is reaped its id cannot be another's.
    pub fn kill(&self, signal: i32) -> nix::Result<()> {
        if self.is_reaped { Ok(()) } else { crate::sys::kill(self.pid, signal) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.is_reaped
            && self.reap().is_none()
            && let Some(pidfd) = self.pidfd.take()
        {
            reap_later(self.pid, pidfd);
        }
    }
}

/// The children that have outlived their agents.
static ORPHANS: Mutex<BTreeMap<i32, OwnedFd>> = Mutex::new(BTreeMap::new());

fn reap_later(pid: i32, pidfd: OwnedFd) {
    static REAPER: OnceCell<Arc<Epoll>> = OnceCell::new();
    let Ok(epoll) = REAPER.get_or_try_init(start_reaper) else { return };
    let mut orphans = ORPHANS.lock();
    if epoll.add(&pidfd, EpollEvent::new(EpollFlags::EPOLLIN | EpollFlags::EPOLLONESHOT, pid as u64)).is_ok() {
        orphans.insert(pid, pidfd);
    }
}

fn start_reaper() -> std::io::Result<Arc<Epoll>> {
    let epoll = Arc::new(Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)?);
    let watched = epoll.clone();
    std::thread::Builder::new().name("heddle-reaper".into()).spawn(move || {
        let mut events = [EpollEvent::empty()];
        loop {
            if watched.wait(&mut events, PollTimeout::NONE) == Ok(1) {
                let pid = events[0].data() as i32;
                ORPHANS.lock().remove(&pid);
                while wait(pid, 0) == Err(Errno::EINTR) {}
            }
        }
    })?;
    Ok(epoll)
}
