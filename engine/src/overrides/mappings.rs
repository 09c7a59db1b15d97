//! Keeps resizable buffers from using up the kernel's mappings, without which V8 would end the process.
//!
//! Each is a reservation of its own. When one is refused, V8 collects garbage, tries again, and throws a `RangeError`.

use nix::libc::c_void;
use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A buffer's used part is one mapping, and the rest another.
const MAPPINGS_PER_BUFFER: usize = 2;
/// So few need no look at the kernel's setting.
const SURELY_ALLOWED: usize = 256;

static BUFFERS: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

fn buffers() -> MutexGuard<'static, BTreeSet<usize>> {
    BUFFERS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn reserve_buffer(reserve: impl FnOnce() -> *mut c_void) -> *mut c_void {
    let count = buffers().len();
    let is_too_many = |most: &fn() -> usize| count >= most() / 8 * 7 / MAPPINGS_PER_BUFFER;
    if count >= SURELY_ALLOWED && super::MOST_MAPPINGS.get().is_some_and(is_too_many) {
        return std::ptr::null_mut();
    }
    let start = reserve();
    buffers().extend((!start.is_null()).then(|| start.addr()));
    start
}

pub fn forget(start: *mut c_void) {
    buffers().remove(&start.addr());
}
