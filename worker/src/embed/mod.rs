//! Runs scripts inside another Rust program. `docs/embedding.md` is the manual, and `js/agents/embedded.js` the
//! script's half.

mod natives;
#[cfg(test)]
mod tests;

pub(crate) use natives::BINDING;

use crate::directory;
use crate::threads::{self, Job};
use heddle_runtime::{Environment, Exit, Launch, Limits, Remote};
use natives::Outbox;
use serde_json::{Value, json};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

const MODULE: &str = "agents/embedded";

/// How a script ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// It had nothing left to do, or called `close()` or `process.exit()`. This is its exit status.
    Exited(i32),
    /// It could not be loaded, or had an error that it did not listen for. This is the report, with its stack.
    Failed(String),
    /// [`Script::stop`] ended it.
    Stopped,
    /// It reached a memory limit.
    OutOfMemory,
}

/// What a [`Script`] starts with.
#[derive(Clone, Default)]
pub struct Options {
    /// What follows the script's name in `process.argv`.
    pub args: Vec<String>,
    /// Its `process.env`. By default, a copy of the host's.
    pub env: Option<Vec<(String, String)>>,
    /// By default, those of any worker.
    pub limits: Limits,
}

/// A script that runs on a thread of its own. Dropping this stops it.
pub struct Script {
    pub(crate) remote: Remote,
    outbox: Arc<Outbox>,
    /// Each with its size.
    messages: flume::Receiver<(Value, usize)>,
    exit: flume::Receiver<Exit>,
}

impl Script {
    /// Starts a JavaScript or TypeScript file, and does not wait for it to load.
    /// This fails only if no thread can be started; a fault of the script is its [`Outcome`].
    pub fn start(path: impl AsRef<Path>, options: Options) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        Self::launch(json!({ "url": path.to_string_lossy() }), options)
    }

    /// As [`Self::start`], for the text of a JavaScript module. Its imports are relative to the current directory.
    pub fn eval(source: &str, options: Options) -> io::Result<Self> {
        Self::launch(json!({ "url": "[eval]", "source": source, "format": "module" }), options)
    }

    fn launch(mut record: Value, Options { args, env, limits }: Options) -> io::Result<Self> {
        crate::start_engine(Vec::new(), &[], true);
        (record["kind"], record["argv"]) = (json!("embedded"), json!(args));
        let remote = directory::enrol(None);
        let id = remote.id();
        let ((outbox, messages), (tell_exit, exit)) = (Outbox::open(id), flume::bounded(1));
        let on_exit = Box::new(move |exit| {
            directory::terminate_program(id);
            _ = tell_exit.send(exit);
            Outbox::close(id);
        });
        let environment = env.map(Environment::of).unwrap_or_default();
        let launch = Launch { remote: remote.clone(), environment, port: None, record: Some(record.to_string()) };
        threads::start(Job { launch, limits: limits.viable(), on_exit }).map_err(|_| {
            Outbox::close(id);
            io::Error::other("cannot start a thread for the script")
        })?;
        Ok(Self { remote, outbox, messages, exit })
    }

    /// Gives the script a `message` event. It never blocks, and does nothing once the script has ended.
    pub fn send(&self, message: &Value) {
        self.remote.post_call(MODULE, "receive", (message.to_string(),));
    }

    /// Waits for what the script passes to `postMessage`. `None` once it has ended and all its messages are read.
    pub fn recv(&self) -> Option<Value> {
        self.messages.recv().ok().map(|message| self.note_read(message))
    }

    /// As [`Self::recv`], but also `None` after `timeout`.
    pub fn recv_timeout(&self, timeout: Duration) -> Option<Value> {
        self.messages.recv_timeout(timeout).ok().map(|message| self.note_read(message))
    }

    /// Whether it has ended, so that [`Self::wait`] would not block.
    pub fn has_ended(&self) -> bool {
        !self.exit.is_empty()
    }

    /// Ends the script and its workers, even in the middle of a loop. It does not wait for that.
    pub fn stop(&self) {
        self.remote.terminate();
    }

    /// Tells the script that no more messages will come, so that listening no longer keeps it alive, and waits for
    /// its end. Messages that the host has not read are dropped.
    pub fn wait(self) -> Outcome {
        self.remote.post_call(MODULE, "endInput", ());
        while self.recv().is_some() {}
        match (self.outbox.failure.get(), self.exit.recv()) {
            (Some(report), _) => Outcome::Failed(report.clone()),
            (_, Ok(Exit::Code(code))) => Outcome::Exited(code),
            (_, Ok(Exit::OutOfMemory)) => Outcome::OutOfMemory,
            _ => Outcome::Stopped,
        }
    }

    fn note_read(&self, (message, size): (Value, usize)) -> Value {
        self.outbox.unread_bytes.fetch_sub(size, Relaxed);
        message
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        self.stop();
    }
}
