//! The thread that frees expired entries. It starts with the first map that has a `ttl`, and sleeps until one is due.

use super::clock::{self, NEVER};
use super::store::Store;
use heddle_runtime::bind::{Error, Result};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Weak};

/// A map is visited this long after its first deadline, so that one visit serves for many entries.
const GRACE: u64 = 250_000_000;
/// Freeing this much is worth a return to the kernel.
const WORTH_RETURNING: usize = 1 << 20;

/// By their deadlines, and then the addresses of their appointments.
static WAITING: Mutex<BTreeMap<(u64, usize), Weak<Store>>> = Mutex::new(BTreeMap::new());
static HAS_CHANGED: Condvar = Condvar::new();

/// The deadline under which a map is in [`WAITING`], or [`NEVER`]. It changes only under that lock.
pub struct Appointment(AtomicU64);

impl Appointment {
    pub fn new() -> Self {
        Self(NEVER.into())
    }

    fn key(&self) -> (u64, usize) {
        (self.0.load(SeqCst), std::ptr::from_ref(self).addr())
    }
}

impl Drop for Appointment {
    fn drop(&mut self) {
        if *self.0.get_mut() != NEVER {
            WAITING.lock().remove(&self.key());
        }
    }
}

pub fn start() -> Result<()> {
    static HAS_STARTED: Mutex<bool> = Mutex::new(false);
    let mut has_started = HAS_STARTED.lock();
    if !*has_started {
        std::thread::Builder::new().name("heddle-expiry".into()).spawn(run).map_err(Error::no_thread)?;
        *has_started = true;
    }
    Ok(())
}

/// Call after an entry with this deadline has been queued.
#[inline]
pub fn expect(store: &Arc<Store>, deadline: u64) {
    let appointment = &store.appointment;
    if deadline < appointment.0.load(SeqCst) {
        let mut waiting = WAITING.lock();
        waiting.remove(&appointment.key());
        appointment.0.fetch_min(deadline, SeqCst);
        waiting.insert(appointment.key(), Arc::downgrade(store));
        HAS_CHANGED.notify_one();
    }
}

fn run() {
    let (mut waiting, mut freed) = (WAITING.lock(), 0);
    loop {
        match waiting.first_key_value().map(|(&(deadline, _), _)| deadline.saturating_add(GRACE)) {
            Some(time) if time <= clock::now() => {
                let Some(store) = waiting.pop_first().and_then(|(_, store)| store.upgrade()) else { continue };
                store.appointment.0.store(NEVER, SeqCst);
                freed += MutexGuard::unlocked(&mut waiting, move || visit(&store));
            }
            _ if freed >= WORTH_RETURNING => {
                freed = 0;
                MutexGuard::unlocked(&mut waiting, heddle_runtime::return_freed_memory);
            }
            Some(time) => _ = HAS_CHANGED.wait_until(&mut waiting, clock::instant(time)),
            None => HAS_CHANGED.wait(&mut waiting),
        }
    }
}

/// Returns by how many bytes the map has shrunk.
fn visit(store: &Arc<Store>) -> usize {
    let before = store.budget.taken();
    store.expire();
    store.budget.declare();
    expect(store, store.first_deadline());
    before.saturating_sub(store.budget.taken())
}
