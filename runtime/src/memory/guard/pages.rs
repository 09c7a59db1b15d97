//! Counts the buffers that V8 maps by itself: resizable ones and WebAssembly memories.
//!
//! V8 reserves the greatest length without access, and then makes the front of it writable as the buffer grows. The
//! platform passes those calls on to here. When one is refused, the script gets a `RangeError`.

use super::allocator::{Allocation, LATEST};
use crate::memory::external::{ExternalMemory, Kind};
use crate::memory::{abandon, heap_limit, malloc};
use parking_lot::Mutex;
use std::cell::Cell;
use std::collections::BTreeMap;
use v8::PagePermission;

/// The alignment of a resizable buffer.
const PAGE: usize = 4 << 10;
/// The alignment of a WebAssembly memory.
const WASM_PAGE: usize = 64 << 10;
/// A buffer's used part is one mapping, and the rest another.
const MAPPINGS_PER_BUFFER: usize = 2;
/// So few need no look at the kernel's limit on mappings.
const SURELY_ALLOWED: usize = 256;
/// A WebAssembly memory of this size gets huge pages. Many modules start with 16 MiB, and use a few pages of them.
const DENSE_MEMORY: usize = 32 << 20;

struct Reservation {
    writable: usize,
    /// `None` for a resizable `ArrayBuffer`, which V8 counts.
    memory: Option<ExternalMemory>,
}

/// By address. Never collect garbage under this lock, since that frees reservations.
static RESERVATIONS: Mutex<BTreeMap<usize, Reservation>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// The alignment of the buffer that this thread is reserving.
    static RESERVING: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Refuses a buffer that would use up the kernel's mappings, without which V8 would end the process.
pub fn may_allocate(alignment: usize, access: PagePermission) -> bool {
    if access != PagePermission::NoAccess || !matches!(alignment, PAGE | WASM_PAGE) || !abandon::is_running() {
        return true;
    }
    let count = RESERVATIONS.lock().len();
    if count >= SURELY_ALLOWED && count >= crate::most_mappings() / 8 * 7 / MAPPINGS_PER_BUFFER {
        heap_limit::note_refusal(true);
        return false;
    }
    RESERVING.set(Some(alignment));
    true
}

/// `start` is 0 if the kernel refused.
pub fn note_allocated(start: usize) {
    let Some(alignment) = RESERVING.take() else { return };
    if start == 0 {
        heap_limit::note_refusal(true);
        return;
    }
    let memory = (alignment == WASM_PAGE).then(|| ExternalMemory::of_kind(Kind::Mapped, 0));
    RESERVATIONS.lock().insert(start, Reservation { writable: 0, memory });
    LATEST.set(Some(Allocation::Reservation { start }));
}

pub fn note_freed(start: usize) {
    RESERVATIONS.lock().remove(&start);
}

/// Refuses growth past the agent's limit.
pub fn may_set_access(start: usize, bytes: usize, access: PagePermission) -> bool {
    if !abandon::is_running() {
        return true;
    }
    if access == PagePermission::NoAccess {
        // A resizable buffer shrinks by giving up its end.
        if let Some((&front, reservation)) = RESERVATIONS.lock().range_mut(..=start).next_back()
            && start + bytes == front + reservation.writable
        {
            reservation.writable = start - front;
        }
        return true;
    }
    let growth = RESERVATIONS.lock().get(&start).map_or(0, |reservation| bytes.saturating_sub(reservation.writable));
    if growth == 0 {
        return true;
    }
    if !super::admit_pages(growth) {
        heap_limit::note_refusal(true);
        return false;
    }
    if let Some(Reservation { writable, memory }) = RESERVATIONS.lock().get_mut(&start) {
        *writable = bytes.max(*writable);
        memory.iter_mut().for_each(|memory| memory.set(*writable));
        if memory.is_some() && bytes >= DENSE_MEMORY {
            malloc::prefer_huge_pages(std::ptr::without_provenance_mut(start), bytes);
        }
    }
    true
}

/// The reservation belongs to a `SharedArrayBuffer`. Returns its length.
pub(super) fn count_as_shared(start: usize) -> usize {
    RESERVATIONS.lock().get_mut(&start).map_or(0, |Reservation { writable, memory }| {
        memory.get_or_insert_with(|| ExternalMemory::of_kind(Kind::Mapped, *writable));
        *writable
    })
}
