//! Where agents find the registrar of service workers, and what it last published.
//! js/web/service-worker/registrar.js has the life cycle itself.

use crate::memory;
use heddle_runtime::bind::{Call, Result};
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};

static REGISTRAR: OnceLock<u32> = OnceLock::new();
static PUBLISHED: Mutex<String> = Mutex::new(String::new());
static VERSION: AtomicI32 = AtomicI32::new(0);

/// `registrar(candidate)`: the id of the registrar's agent. The first candidate becomes it.
pub fn registrar(call: &mut Call) -> Result<()> {
    let chosen = match call.arg::<Option<u32>>(0)? {
        Some(candidate) => Some(REGISTRAR.get_or_init(|| candidate)),
        None => REGISTRAR.get(),
    };
    call.reply(chosen.copied())
}

pub fn publish(call: &mut Call) -> Result<()> {
    let text = call.arg(0)?;
    *PUBLISHED.lock() = text;
    VERSION.fetch_add(1, Ordering::SeqCst);
    Ok(())
}

pub fn published(call: &mut Call) -> Result<()> {
    let text = PUBLISHED.lock().clone();
    call.reply(text)
}

pub fn version(call: &mut Call) -> Result<()> {
    let view = memory::view_of(call.scope, &VERSION);
    call.reply(view)
}
