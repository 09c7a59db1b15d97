//! What an embedded script calls to reach its host.

use heddle_runtime::Agent;
use heddle_runtime::bind::{Binding, Call, Error, Result};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A script may not queue more than this for a host that does not read.
const MOST_UNREAD_BYTES: usize = 64 << 20;

pub const BINDING: Binding = Binding {
    name: "embedded",
    install: |exports| {
        exports.function("send", send);
        exports.function("fail", |call| {
            _ = current()?.0.failure.set(call.arg(0)?);
            Ok(())
        });
    },
};

type Sender = flume::Sender<(Value, usize)>;

/// The scripts that run, by agent id.
static OUTBOXES: Mutex<BTreeMap<u32, (Arc<Outbox>, Sender)>> = Mutex::new(BTreeMap::new());

/// What a script has sent to its host, as both see it.
#[derive(Default)]
pub struct Outbox {
    pub unread_bytes: AtomicUsize,
    pub failure: OnceCell<String>,
}

impl Outbox {
    /// Returns the script's messages too, each with its size.
    pub fn open(agent: u32) -> (Arc<Self>, flume::Receiver<(Value, usize)>) {
        let (outbox, (sender, messages)) = (Arc::<Self>::default(), flume::unbounded());
        OUTBOXES.lock().insert(agent, (outbox.clone(), sender));
        (outbox, messages)
    }

    /// Ends the script's messages.
    pub fn close(agent: u32) {
        OUTBOXES.lock().remove(&agent);
    }
}

fn current() -> Result<(Arc<Outbox>, Sender)> {
    OUTBOXES.lock().get(&Agent::current().id).cloned().ok_or_else(|| Error::new("This agent has no host"))
}

fn send(call: &mut Call) -> Result<()> {
    let ((outbox, sender), text) = (current()?, call.arg::<String>(0)?);
    if outbox.unread_bytes.load(Relaxed) >= MOST_UNREAD_BYTES {
        let message = format!("The host has {} MiB of messages that it has not read yet", MOST_UNREAD_BYTES >> 20);
        return Err(Error::range(message).code("ERR_MESSAGE_QUEUE_FULL"));
    }
    let message =
        text.parse().map_err(|cause| Error::type_error(format!("The host cannot read this JSON: {cause}")))?;
    let size = text.len() + size_of::<Value>();
    outbox.unread_bytes.fetch_add(size, Relaxed);
    _ = sender.send((message, size));
    Ok(())
}
