//! When the C library's allocator gives memory back to the kernel.
//!
//! A garbage collection frees many buffers at once. By default their pages are returned at once, and the next buffers
//! fault them in again, which doubles their cost. So freed memory is kept while the process is busy.
#![allow(unsafe_code, reason = "calls glibc")]

mod recycle;

pub use recycle::{allocate_block, allocate_zeroed_block, free_block, start_keeping, stop_keeping};

use nix::libc;
use parking_lot::Mutex;
use std::time::{Duration, Instant};

const TRIM_INTERVAL: Duration = Duration::from_millis(20);
/// A block of this size is mapped afresh, and unmapped when it is freed.
const OWN_MAPPING: usize = 16 << 20;
const PAGE: usize = 4096;

/// For a new block that will be filled in order. Huge pages take a fraction of the time to fault in.
#[inline]
pub fn prefer_huge_pages(block: *mut libc::c_void, bytes: usize) -> *mut libc::c_void {
    if bytes >= OWN_MAPPING && !block.is_null() {
        // All of the mapping, since `realloc` cannot extend one that has been split.
        let head = block.addr() % PAGE;
        // SAFETY: this advice changes no contents, whatever the range. The kernel may ignore it.
        unsafe { libc::madvise(block.wrapping_byte_sub(head), head + bytes, libc::MADV_HUGEPAGE) };
    }
    block
}

/// For a new buffer of zeros, of which a script may use only the front. That part keeps its small pages.
#[inline]
pub(crate) fn prefer_huge_pages_past_front(block: *mut libc::c_void, bytes: usize) -> *mut libc::c_void {
    const FRONT: usize = 2 << 20;
    if !block.is_null() {
        prefer_huge_pages(block.wrapping_byte_add(FRONT), bytes.saturating_sub(FRONT));
    }
    block
}

pub fn keep_freed_memory() {
    // SAFETY: these have no preconditions.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, OWN_MAPPING as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
        // A new isolate would otherwise extend its thread's arena dozens of times, with a system call for each.
        libc::mallopt(libc::M_TOP_PAD, 1 << 20);
    }
}

/// Call when an agent has gone quiet or away. The kernel gets nothing back if it was called just before.
pub fn return_freed_memory() {
    static LAST: Mutex<Option<Instant>> = Mutex::new(None);
    stop_keeping();
    if let Some(mut last) = LAST.try_lock().filter(|last| last.is_none_or(|last| last.elapsed() > TRIM_INTERVAL)) {
        // SAFETY: it has no preconditions.
        unsafe { libc::malloc_trim(0) };
        *last = Some(Instant::now());
    }
}
