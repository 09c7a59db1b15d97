//! Child processes. Each agent's loop watches the pidfds of its own, so there is no handler for `SIGCHLD`.

mod blocking;
mod launch;
mod process;

use heddle_runtime::bind::{Bytes, Call, Callback, Error, Exports, List, Result, Scope, Value, bytes_of};
use heddle_runtime::{Agent, CollectionGuard, Watch};
use launch::Command;
use nix::sys::epoll::EpollFlags;
use process::Process;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::CString;
use std::os::unix::fs::FileTypeExt;
use std::time::Duration;

struct Child {
    /// First, so that it is dropped while the descriptor is still open.
    _watch: Watch,
    process: Process,
    _guard: CollectionGuard,
}

#[derive(Default)]
struct Children(RefCell<HashMap<i32, Child>>);

pub fn install(exports: &mut Exports) {
    heddle_runtime::raise_descriptor_limit();
    exports.function("spawn", spawn);
    exports.function("run", run);
    exports.function("isInheritedSocket", |call| {
        let fd = call.arg(0)?;
        let is_socket = || crate::sys::borrow(fd).metadata().is_ok_and(|about| about.file_type().is_socket());
        call.reply(crate::sys::is_inherited(fd) && is_socket())
    });
    exports.function("kill", |call| {
        let (pid, signal) = (call.arg(0)?, call.arg(1)?);
        let outcome = call.state::<Children>().0.borrow().get(&pid).map(|child| child.process.kill(signal));
        call.reply(outcome.unwrap_or(Err(nix::Error::ESRCH)).err().map_or(0, negative))
    });
}

fn negative(errno: nix::Error) -> i32 {
    -(errno as i32)
}

/// The first eight arguments of `spawn` and `run`: see `js/bindings/children.d.ts`.
fn read_command(call: &mut Call) -> Result<Command> {
    let text = |text: String| {
        CString::new(text)
            .map_err(|_| Error::type_error("A child's arguments must have no null bytes").code("ERR_INVALID_ARG_VALUE"))
    };
    let texts = |list: Vec<String>| list.into_iter().map(text).collect::<Result<Vec<_>>>();
    let environment = match call.arg::<Option<List<String>>>(2)? {
        Some(List(given)) => given,
        None => Agent::current().environment.entries().into_iter().map(|(name, value)| name + "=" + &value).collect(),
    };
    Ok(Command {
        file: text(call.arg(0)?)?,
        arguments: texts(call.arg::<List<_>>(1)?.0)?,
        environment: texts(environment)?,
        directory: call.arg::<Option<_>>(3)?.map(text).transpose()?,
        descriptors: call.arg::<List<_>>(4)?.0,
        is_detached: call.arg(5)?,
        user: call.arg::<Option<i32>>(6)?.map(i32::cast_unsigned),
        group: call.arg::<Option<i32>>(7)?.map(i32::cast_unsigned),
    })
}

fn spawn(call: &mut Call) -> Result<()> {
    let (command, on_exit): (_, Callback) = (read_command(call)?, call.arg(8)?);
    let process = match Process::start(&command) {
        Ok(process) => process,
        Err(errno) => return call.reply(negative(errno)),
    };
    let (agent, pid) = (Agent::current(), process.pid);
    match agent.watch(process.pidfd(), EpollFlags::EPOLLIN, move |scope, _| report_exit(scope, pid, &on_exit)) {
        Ok(watch) => {
            let child = Child { _watch: watch, process, _guard: agent.remote().prevent_collection() };
            call.state::<Children>().0.borrow_mut().insert(pid, child);
            call.reply(pid)
        }
        Err(error) => {
            _ = process.kill(nix::libc::SIGKILL);
            call.reply(-error.raw_os_error().unwrap_or(nix::libc::ENOMEM))
        }
    }
}

fn report_exit(scope: &mut Scope, pid: i32, on_exit: &Callback) {
    let children = Agent::current().state::<Children>();
    let Some(status) = children.0.borrow_mut().get_mut(&pid).and_then(|child| child.process.reap()) else { return };
    children.0.borrow_mut().remove(&pid);
    on_exit.run(scope, status);
}

fn run(call: &mut Call) -> Result<()> {
    let (command, input, milliseconds): (_, Option<Value>, u64) = (read_command(call)?, call.arg(8)?, call.arg(9)?);
    let time = (milliseconds > 0).then(|| Duration::from_millis(milliseconds));
    let bounds = blocking::Bounds { time, bytes: call.arg(10)?, signal: call.arg(11)? };
    Agent::current().expect_blocking();
    match blocking::run(command, input.map(bytes_of).transpose()?.unwrap_or_default(), &bounds) {
        Ok(blocking::Outcome { pid, status: (code, signal), failure, outputs }) => {
            let outputs = List(outputs.into_iter().map(|output| output.map(Bytes)).collect());
            call.reply((failure.map_or(0, negative), pid, code, signal, outputs))
        }
        Err(_) if crate::sys::is_terminating() => Err(Error::new("The agent was terminated")),
        Err(errno) => call.reply((negative(errno),)),
    }
}
