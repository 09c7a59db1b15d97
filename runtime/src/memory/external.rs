//! Memory outside the heap that V8 does not count: shared buffers, WebAssembly memories and the state of natives.
//!
//! Each piece counts towards the limit of the agent that made it, until it is freed. V8 is told of it too, so that it
//! collects the small objects that keep such memory alive.

use super::guard;
use crate::bind::Result;
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// V8 aborts if it is told of 32 GiB at once.
const MOST_REPORTED: usize = 16 << 30;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Native,
    /// A `SharedArrayBuffer` of fixed length.
    Shared,
    /// A WebAssembly memory, or a growable `SharedArrayBuffer`.
    Mapped,
}

/// The bytes of each [`Kind`] that one agent has made.
type Account = Arc<[AtomicUsize; 3]>;

/// The bytes in the process that several agents may hold.
static SHAREABLE_BYTES: AtomicUsize = AtomicUsize::new(0);

/// What this thread's isolate knows.
struct Usage {
    account: RefCell<Option<Account>>,
    /// The native bytes when a value was last admitted, with that value's.
    admitted: Cell<usize>,
    /// What V8 has been told.
    reported: Cell<usize>,
    /// The least of [`SHAREABLE_BYTES`] that it has seen since its last full collection.
    low_water: Cell<Option<usize>>,
    /// Shared bytes that it has received, or that its earlier agents made. Garbage may be keeping them alive.
    retained: Cell<usize>,
}

thread_local! {
    static USAGE: Usage = const {
        Usage {
            account: RefCell::new(None),
            admitted: Cell::new(0),
            reported: Cell::new(0),
            low_water: Cell::new(None),
            retained: Cell::new(0),
        }
    };
}

/// Declares memory that a native value holds, for as long as this lives. Keep it in the value, beside that memory.
///
/// The bytes count towards the agent's `maxArrayBufferSizeMb`, and bring on the collection that frees a dropped
/// [`Resource`](crate::bind::Resource). Any thread may change or drop it.
pub struct ExternalMemory {
    account: Account,
    kind: Kind,
    bytes: usize,
}

impl ExternalMemory {
    /// Fails with a `RangeError` if the agent has no room for `bytes`. May collect garbage.
    pub fn new(isolate: &mut v8::Isolate, bytes: usize) -> Result<Self> {
        report(isolate);
        let held = made(&[Kind::Native]);
        let growth = held.saturating_sub(USAGE.with(|usage| usage.admitted.replace(held.saturating_add(bytes))));
        guard::admit_native(isolate, bytes, growth)?;
        Ok(Self::of_kind(Kind::Native, bytes))
    }

    /// For memory that counts towards no agent's limit. Those who hold it hear of it as of a shared buffer, through
    /// [`admit_shared_buffer`](crate::admit_shared_buffer).
    pub fn shared(bytes: usize) -> Self {
        let mut memory = Self { account: Account::default(), kind: Kind::Shared, bytes: 0 };
        memory.set(bytes);
        memory
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn of_kind(kind: Kind, bytes: usize) -> Self {
        let account = USAGE.with(|usage| usage.account.borrow_mut().get_or_insert_default().clone());
        let mut memory = Self { account, kind, bytes: 0 };
        memory.set(bytes);
        memory
    }

    /// Call when the value has grown or shrunk. It never fails: past the limit, later allocations do.
    pub fn set(&mut self, bytes: usize) {
        let change = bytes.wrapping_sub(std::mem::replace(&mut self.bytes, bytes));
        if change != 0 {
            self.account[self.kind as usize].fetch_add(change, Relaxed);
            if self.kind != Kind::Native {
                SHAREABLE_BYTES.fetch_add(change, Relaxed);
            }
        }
    }
}

impl Drop for ExternalMemory {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// The live bytes of these kinds that this thread's agent has made.
pub(crate) fn made(kinds: &[Kind]) -> usize {
    let sum = |account: &Account| kinds.iter().map(|&kind| account[kind as usize].load(Relaxed)).sum();
    USAGE.with(|usage| usage.account.borrow().as_ref().map_or(0, sum))
}

pub(crate) fn made_in_all() -> usize {
    made(&[Kind::Native, Kind::Shared, Kind::Mapped])
}

/// Nobody knows which isolates hold a shared buffer, and the same one may come with every message. So each isolate
/// that deals in them reports how much the process's total has grown since its own last full collection.
fn to_report() -> usize {
    let total = SHAREABLE_BYTES.load(Relaxed);
    let growth = USAGE.with(|usage| {
        usage.low_water.set(usage.low_water.get().map(|low| low.min(total)));
        usage.low_water.get().map_or(0, |low| total - low)
    });
    (made(&[Kind::Native]) + growth).min(MOST_REPORTED)
}

fn set_reported(isolate: &mut v8::Isolate, bytes: usize) {
    let before = USAGE.with(|usage| usage.reported.replace(bytes));
    if bytes != before {
        isolate.adjust_amount_of_external_allocated_memory(bytes as i64 - before as i64);
    }
}

/// May collect garbage.
fn report(isolate: &mut v8::Isolate) {
    set_reported(isolate, to_report());
}

/// The isolate has a further shared buffer, of which `new_bytes` have just been allocated. May collect garbage.
pub(crate) fn note_shared(isolate: &mut v8::Isolate, new_bytes: usize) {
    let before = SHAREABLE_BYTES.load(Relaxed).saturating_sub(new_bytes);
    USAGE.with(|usage| usage.low_water.set(Some(usage.low_water.get().map_or(before, |low| low.min(before)))));
    report(isolate);
}

pub(crate) fn note_retained(bytes: usize) {
    USAGE.with(|usage| usage.retained.set(usage.retained.get().saturating_add(bytes)));
}

/// It only ever lowers V8's figure, since raising it could start another collection.
pub(crate) fn after_collection(isolate: &mut v8::Isolate, was_full: bool) {
    let reported = USAGE.with(|usage| {
        if was_full {
            usage.low_water.set(usage.low_water.get().map(|_| SHAREABLE_BYTES.load(Relaxed)));
        }
        usage.reported.get()
    });
    if reported > 0 {
        set_reported(isolate, to_report().min(reported));
    }
}

/// Call when an agent has ended. Returns the most that the isolate's garbage can be keeping alive.
pub(crate) fn close_account(isolate: &mut v8::Isolate) -> usize {
    note_retained(made(&[Kind::Shared, Kind::Mapped]));
    set_reported(isolate, 0);
    USAGE.with(|usage| {
        usage.account.take();
        usage.low_water.take();
        usage.retained.set(usage.retained.get().min(SHAREABLE_BYTES.load(Relaxed)));
        usage.retained.get()
    })
}
