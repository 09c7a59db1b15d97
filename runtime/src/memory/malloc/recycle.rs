//! Small blocks that a collection frees, kept for the same thread's next allocations.
//!
//! An `ArrayBuffer` takes four blocks, and a collection frees thousands of buffers at once. glibc keeps only seven
//! blocks of a size at hand, and goes through its locks and bins for the rest, which is half the cost of a buffer.
//! Every block here is one of `malloc`'s, so any thread may free it either way.
#![allow(unsafe_code, reason = "keeps lists in freed memory")]

use nix::libc::{self, c_void};
use std::cell::Cell;
use std::ptr::null_mut;

/// glibc's blocks hold 24 bytes, 40, 56 and so on. Those in list `n` hold at least `16 * n + 8`.
const STEP: usize = 16;
const LISTS: usize = 66;
const LARGEST: usize = (LISTS - 1) * STEP + 8;
const MOST_KEPT_BYTES: usize = 4 << 20;

struct Kept {
    /// Each block begins with the address of the next.
    lists: [Cell<*mut c_void>; LISTS],
    /// Zero until the thread's first collection, and again once it has gone quiet.
    room: Cell<usize>,
}

thread_local! {
    static KEPT: Kept = const { Kept { lists: [const { Cell::new(null_mut()) }; LISTS], room: Cell::new(0) } };
}

/// As `malloc`.
#[inline]
pub fn allocate_block(bytes: usize) -> *mut c_void {
    // SAFETY: `malloc` has no preconditions.
    take(bytes).unwrap_or_else(|| unsafe { libc::malloc(bytes.max(1)) })
}

/// As `calloc`.
#[inline]
pub fn allocate_zeroed_block(bytes: usize) -> *mut c_void {
    match take(bytes) {
        // SAFETY: the block holds that many bytes.
        Some(block) => unsafe { libc::memset(block, 0, bytes) },
        // SAFETY: `calloc` has no preconditions.
        None => unsafe { libc::calloc(bytes.max(1), 1) },
    }
}

#[inline]
fn take(bytes: usize) -> Option<*mut c_void> {
    if bytes > LARGEST {
        return None;
    }
    KEPT.with(|kept| {
        let index = (bytes.max(STEP) + 7) / STEP;
        let block = Some(kept.lists[index].get()).filter(|block| !block.is_null())?;
        // SAFETY: a block in a list is ours, and begins with the link.
        kept.lists[index].set(unsafe { block.cast::<*mut c_void>().read() });
        kept.room.set(kept.room.get() + index * STEP);
        Some(block)
    })
}

/// As `free`.
///
/// # Safety
/// `block` must be null, or come from `malloc` or its kin and not be used again.
#[inline]
pub unsafe fn free_block(block: *mut c_void) {
    KEPT.with(|kept| {
        let room = kept.room.get();
        // SAFETY: the caller's promise. The size of null is zero, and any block that is kept has room for the link.
        unsafe {
            match if room > LARGEST { libc::malloc_usable_size(block) } else { 0 } {
                bytes @ 24..=LARGEST => {
                    let index = (bytes - 8) / STEP;
                    block.cast::<*mut c_void>().write(kept.lists[index].replace(block));
                    kept.room.set(room - index * STEP);
                }
                _ => libc::free(block),
            }
        }
    });
}

/// Call before a collection. What nobody has wanted since the last one makes room.
pub fn start_keeping() {
    stop_keeping();
    KEPT.with(|kept| kept.room.set(MOST_KEPT_BYTES));
}

/// Frees all that this thread keeps. A thread that has collected garbage must call this before it ends.
pub fn stop_keeping() {
    for index in 1..LISTS {
        while let Some(block) = take(index * STEP + 8) {
            // SAFETY: the block is ours, and came from `malloc`.
            unsafe { libc::free(block) };
        }
    }
    KEPT.with(|kept| kept.room.set(0));
}
