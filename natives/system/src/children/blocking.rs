//! `spawnSync`: feeds a child and gathers its output, while the agent's loop stands still.

use super::launch::Command;
use super::process::{Process, Status};
use crate::sys;
use nix::errno::Errno;
use nix::libc;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::socket::{MsgFlags, Shutdown, send, shutdown};
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

/// In [`Command::descriptors`]: one that [`run`] is to make.
const PIPE: RawFd = -2;
const READ_SIZE: usize = 64 << 10;

pub struct Bounds {
    pub time: Option<Duration>,
    /// Of all output together.
    pub bytes: usize,
    /// Sent when either is passed.
    pub signal: i32,
}

pub struct Outcome {
    pub pid: i32,
    pub status: Status,
    pub failure: Option<Errno>,
    /// For each descriptor.
    pub outputs: Vec<Option<Vec<u8>>>,
}

/// Our end. Descriptor 0 is written, and the others are read.
struct Pipe {
    index: usize,
    end: File,
}

/// If the agent is terminated meanwhile, the child is killed.
pub fn run(mut command: Command, mut input: &[u8], bounds: &Bounds) -> nix::Result<Outcome> {
    let mut outputs = vec![None; command.descriptors.len()];
    let (mut pipes, mut far_ends) = (Vec::new(), Vec::new());
    for (index, descriptor) in command.descriptors.iter_mut().enumerate().filter(|(_, given)| **given == PIPE) {
        let (near, far) = UnixStream::pair().map_err(|_| Errno::last())?;
        *descriptor = far.as_raw_fd();
        far_ends.push(far);
        if index > 0 {
            outputs[index] = Some(Vec::new());
            shutdown(near.as_raw_fd(), Shutdown::Write)?;
        }
        if index > 0 || !input.is_empty() {
            pipes.push(Pipe { index, end: OwnedFd::from(near).into() });
        }
    }
    let mut process = Process::start(&command)?;
    drop(far_ends);

    let mut deadline = bounds.time.and_then(|time| Instant::now().checked_add(time));
    let (mut status, mut failure, mut total) = (None, None, 0);
    while status.is_none() || !pipes.is_empty() {
        let ready = wait_for_any(&pipes, status.is_none().then_some(&process), deadline);
        if sys::is_terminating() {
            _ = process.kill(libc::SIGKILL);
            return Err(Errno::EINTR);
        }
        let mut stop = ready.as_ref().err().copied().filter(|&errno| errno != Errno::EINTR);
        let mut ready = ready.unwrap_or_default().into_iter();
        pipes.retain(|Pipe { index, end }| {
            if ready.next() != Some(true) {
                return true;
            }
            let step = match &mut outputs[*index] {
                None => feed(end, &mut input),
                Some(output) => match output.try_reserve(READ_SIZE) {
                    // It is ready and has no other reader, so this does not block.
                    Ok(()) => sys::read_more(end, output).inspect(|count| total += count).map(|count| count > 0),
                    Err(_) => Err(*stop.insert(Errno::ENOMEM)),
                },
            };
            step.unwrap_or_else(|errno| {
                failure.get_or_insert(errno);
                false
            })
        });
        if ready.next() == Some(true) {
            status = process.reap();
        }
        let is_done = status.is_some() && pipes.is_empty();
        if total > bounds.bytes {
            stop = Some(Errno::ENOBUFS);
        } else if !is_done && deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            stop = Some(Errno::ETIMEDOUT);
        }
        if stop.is_some() {
            (failure, deadline, total) = (stop, None, 0);
            _ = process.kill(bounds.signal).or_else(|_| process.kill(libc::SIGKILL));
            pipes.clear();
        }
    }
    outputs.iter_mut().flatten().for_each(Vec::shrink_to_fit);
    Ok(Outcome { pid: process.pid, status: status.unwrap_or_default(), failure, outputs })
}

/// Which of the pipes, and then the process, are ready.
fn wait_for_any(pipes: &[Pipe], process: Option<&Process>, deadline: Option<Instant>) -> nix::Result<Vec<bool>> {
    let interest = |pipe: &Pipe| if pipe.index == 0 { PollFlags::POLLOUT } else { PollFlags::POLLIN };
    let mut watched: Vec<_> = pipes.iter().map(|pipe| PollFd::new(pipe.end.as_fd(), interest(pipe))).collect();
    watched.extend(process.map(|process| PollFd::new(process.pidfd(), PollFlags::POLLIN)));
    ppoll(&mut watched, deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()).into()), None)?;
    Ok(watched.iter().map(|entry| entry.any() != Some(false)).collect())
}

/// Returns whether there is more to write.
fn feed(end: &File, input: &mut &[u8]) -> nix::Result<bool> {
    match send(end.as_raw_fd(), input, MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL) {
        Ok(count) => *input = &input[count..],
        Err(Errno::EAGAIN | Errno::EINTR) => {}
        Err(errno) => return Err(errno),
    }
    Ok(!input.is_empty())
}
