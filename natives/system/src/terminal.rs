//! Terminals, and waiting for input on whatever the kernel can poll.

use crate::errno::During;
use crate::sys;
use heddle_runtime::bind::{Call, Callback, Exports, Result};
use heddle_runtime::{Agent, Watch};
use nix::sys::epoll::EpollFlags;
use nix::sys::signal::{Signal, raise};
use nix::sys::termios::{self, OutputFlags, SetArg, Termios};
use parking_lot::{Mutex, MutexGuard};
use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{ErrorKind, IsTerminal};
use std::os::fd::AsFd;

/// The terminal that is in raw mode, and its settings from before.
static ORIGINAL: Mutex<Option<(i32, Termios)>> = Mutex::new(None);

#[derive(Default)]
struct Inputs(RefCell<HashMap<i32, Watch>>);

/// Ends raw mode with the agent that began it.
#[derive(Default)]
struct RawMode;

impl Drop for RawMode {
    fn drop(&mut self) {
        restore();
    }
}

pub fn install(exports: &mut Exports) {
    exports.function("isTerminal", |call| {
        let fd = call.arg(0)?;
        call.reply(sys::borrow(fd).is_terminal())
    });
    exports.function("windowSize", |call| {
        let fd = call.arg(0)?;
        call.reply(sys::window_size(fd))
    });
    exports.function("readLine", crate::line_editor::read_line);
    exports.function("setRawMode", set_raw_mode);
    exports.function("watchInput", watch_input);
    exports.function("unwatchInput", |call| {
        let fd: i32 = call.arg(0)?;
        call.state::<Inputs>().0.borrow_mut().remove(&fd);
        Ok(())
    });
}

pub fn restore() {
    if let Some((fd, settings)) = ORIGINAL.lock().take() {
        // Nothing more can be done for a terminal that has gone.
        let _ = termios::tcsetattr(&*sys::borrow(fd), SetArg::TCSANOW, &settings);
    }
}

/// While raw mode is on, has the signals that would end the process restore the terminal first.
pub fn restore_on_signals() {
    extern "C" fn restore_and_end(number: i32) {
        // A handler can neither wait for the lock nor wake those who do.
        if let Some(original) = ORIGINAL.try_lock()
            && let Some((fd, settings)) = MutexGuard::leak(original)
        {
            _ = termios::tcsetattr(&*sys::borrow(*fd), SetArg::TCSANOW, settings);
        }
        _ = Signal::try_from(number).and_then(raise);
    }
    if ORIGINAL.lock().is_some() && !heddle_runtime::is_embedded() {
        use Signal::{SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM] {
            sys::handle_once_if_default(signal, restore_and_end);
        }
    }
}

fn set_raw_mode(call: &mut Call) -> Result<()> {
    let fd = call.arg(0)?;
    restore();
    if !call.arg::<bool>(1)? {
        return Ok(());
    }
    let original = termios::tcgetattr(&*sys::borrow(fd)).during("setRawMode")?;
    let mut raw = original.clone();
    termios::cfmakeraw(&mut raw);
    // A line feed still begins a new line.
    raw.output_flags |= OutputFlags::OPOST | OutputFlags::ONLCR;
    termios::tcsetattr(&*sys::borrow(fd), SetArg::TCSADRAIN, &raw).during("setRawMode")?;
    *ORIGINAL.lock() = Some((fd, original));
    call.state::<RawMode>();
    restore_on_signals();
    heddle_runtime::on_exit(restore);
    Ok(())
}

/// Calls back whenever a read would not block. Returns false for a plain file, which cannot be polled.
fn watch_input(call: &mut Call) -> Result<()> {
    let fd: i32 = call.arg(0)?;
    let callback: Callback = call.arg(1)?;
    let inputs = call.state::<Inputs>();
    inputs.0.borrow_mut().remove(&fd);
    match Agent::current().watch(sys::borrow(fd).as_fd(), EpollFlags::EPOLLIN, move |scope, _| callback.run(scope, ()))
    {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => call.reply(false),
        watch => {
            inputs.0.borrow_mut().insert(fd, watch.during("read")?);
            call.reply(true)
        }
    }
}

/// Has the terminal's present settings put back when the agent ends, even if that is in the middle of a line's editing.
pub fn restore_at_end(call: &mut Call, fd: i32) {
    let is_saved = ORIGINAL.lock().is_some();
    if !is_saved && let Ok(settings) = termios::tcgetattr(&*sys::borrow(fd)) {
        *ORIGINAL.lock() = Some((fd, settings));
        call.state::<RawMode>();
        restore_on_signals();
        heddle_runtime::on_exit(restore);
    }
}
