//! Signals for the main agent. Any thread may receive one, so a handler passes it through a pipe to the loop.

use crate::errno::During;
use crate::sys;
use heddle_runtime::bind::{Call, Callback, Exports, Record, Result};
use heddle_runtime::{Agent, Watch};
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::epoll::EpollFlags;
use nix::sys::signal::Signal;
use once_cell::sync::OnceCell;
use std::cell::RefCell;
use std::collections::HashMap;
use std::os::fd::{AsFd, OwnedFd};

/// Never closed, since a handler may be running on another thread.
static PIPE: OnceCell<(OwnedFd, OwnedFd)> = OnceCell::new();

#[derive(Default)]
struct Listening {
    watch: RefCell<Option<Watch>>,
    undo: RefCell<HashMap<i32, Box<dyn FnOnce()>>>,
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.undo.get_mut().drain().for_each(|(_, undo)| undo());
    }
}

pub fn install(exports: &mut Exports) {
    exports.value("numbers", Record(Signal::iterator().map(|signal| (signal.as_str(), signal as i32)).collect()));
    exports.function("listen", listen);
    exports.function("unlisten", |call| {
        let undo = call.state::<Listening>().undo.borrow_mut().remove(&call.arg(0)?);
        undo.into_iter().for_each(|undo| undo());
        crate::terminal::restore_on_signals();
        Ok(())
    });
    exports.function("catchOnlyOnce", |call| {
        sys::catch_only_once(Signal::try_from(call.arg::<i32>(0)?).during("sigaction")?);
        Ok(())
    });
    exports.function("kill", kill);
}

fn kill(call: &mut Call) -> Result<()> {
    let (target, signal): (i32, i32) = (call.arg(0)?, call.arg(1)?);
    let reaches_self = || [nix::unistd::getpid().as_raw(), 0, -nix::unistd::getpgrp().as_raw()].contains(&target);
    // The process is a host's, and not the script's to end.
    if heddle_runtime::is_embedded() && signal != 0 && reaches_self() {
        return Err(Errno::EPERM).during("kill");
    }
    sys::kill(target, signal).during("kill")
}

/// The callback of the first call gets the number of every signal that is listened for.
fn listen(call: &mut Call) -> Result<()> {
    let signal = Signal::try_from(call.arg::<i32>(0)?).during("sigaction")?;
    let callback: Callback = call.arg(1)?;
    let (reader, writer) =
        PIPE.get_or_try_init(|| nix::unistd::pipe2(OFlag::O_CLOEXEC | OFlag::O_NONBLOCK)).during("pipe")?;
    let listening = call.state::<Listening>();
    if listening.watch.borrow().is_none() {
        let watch = Agent::current().watch(reader.as_fd(), EpollFlags::EPOLLIN, move |scope, _| {
            let mut numbers = [0; 64];
            let count = nix::unistd::read(reader, &mut numbers).unwrap_or(0);
            numbers[..count].iter().for_each(|&number| callback.run(scope, (number,)));
        });
        listening.watch.replace(Some(watch.during("epoll_ctl")?));
    }
    let undo = sys::forward_signal(signal, writer).during("sigaction")?;
    listening.undo.borrow_mut().entry(signal as i32).or_insert(undo);
    Ok(())
}
