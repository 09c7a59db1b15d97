//! Wakes the open model for its next arrival. The loop's own timers count whole milliseconds, and since latency counts
//! from the intended start, they would add half of one to every measurement.

use heddle_runtime::bind::{Call, Callback, Error, Result};
use heddle_runtime::{Agent, Watch};
use nix::sys::epoll::EpollFlags;
use nix::sys::time::TimeSpec;
use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};
use std::cell::RefCell;
use std::os::fd::AsFd;
use std::time::Duration;

#[derive(Default)]
struct Pacer(RefCell<Option<(Watch, TimerFd)>>);

fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(format!("Cannot set a timer: {error}"))
}

pub fn start(call: &mut Call) -> Result<()> {
    let callback: Callback = call.arg(0)?;
    let timer = TimerFd::new(ClockId::CLOCK_MONOTONIC, TimerFlags::TFD_CLOEXEC).map_err(failed)?;
    // Each expiry is an edge, so the descriptor need never be read.
    let edges = EpollFlags::EPOLLIN | EpollFlags::EPOLLET;
    let watch =
        Agent::current().watch(timer.as_fd(), edges, move |scope, _| callback.run(scope, ())).map_err(failed)?;
    call.state::<Pacer>().0.replace(Some((watch, timer)));
    Ok(())
}

pub fn wake_after(call: &mut Call) -> Result<()> {
    let milliseconds: f64 = call.arg(0)?;
    // A delay of zero would switch the timer off.
    let delay = Duration::from_nanos(((milliseconds * 1e6) as u64).max(1));
    let expiration = Expiration::OneShot(TimeSpec::from_duration(delay));
    match &*call.state::<Pacer>().0.borrow() {
        Some((_, timer)) => timer.set(expiration, TimerSetTimeFlags::empty()).map_err(failed),
        None => Err(failed("the pacer has not been started")),
    }
}
