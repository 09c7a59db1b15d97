//! Cuts the pages of V8's heaps from larger blocks, and gives a heap that is growing huge pages.
//!
//! V8 maps each 256 KiB at a random address. That takes four system calls and three pages of page tables, and the page
//! is faulted in, and takes up the TLB, 4 KiB at a time. Only that last stays so for a thread's first pages, because
//! an idle worker uses little of each.

use crate::layout::HEAP_PAGE;
use nix::libc::{self, c_void};
use std::cell::Cell;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

const HUGE_PAGE: usize = 2 << 20;
const SPARSE_PAGES: usize = 24;

/// What is left of the last block without huge pages, and of the last with. V8 unmaps each piece by itself.
static UNUSED: [Mutex<Range<usize>>; 2] = [const { Mutex::new(0..0) }; 2];

thread_local!(static PAGES_TAKEN: Cell<usize> = const { Cell::new(0) });

/// `map` takes a size and an alignment, and returns null if it fails.
pub fn allocate(bytes: usize, map: impl Fn(usize, usize) -> *mut c_void) -> *mut c_void {
    if bytes >= HUGE_PAGE {
        return advised(map(bytes, HUGE_PAGE), bytes, true);
    }
    if bytes != HEAP_PAGE {
        return map(bytes, HEAP_PAGE);
    }
    let is_growing = PAGES_TAKEN.replace(PAGES_TAKEN.get() + 1) >= SPARSE_PAGES;
    let mut unused = UNUSED[usize::from(is_growing)].lock().unwrap_or_else(PoisonError::into_inner);
    if unused.is_empty() {
        let start = advised(map(HUGE_PAGE, HUGE_PAGE), HUGE_PAGE, is_growing);
        if start.is_null() {
            return start;
        }
        *unused = start.expose_provenance()..start.addr() + HUGE_PAGE;
    }
    unused.start += HEAP_PAGE;
    std::ptr::with_exposed_provenance_mut(unused.start - HEAP_PAGE)
}

fn advised(start: *mut c_void, bytes: usize, is_huge: bool) -> *mut c_void {
    if !start.is_null() {
        // SAFETY: the range was just mapped, and this advice changes no contents. The kernel may ignore it.
        unsafe { libc::madvise(start, bytes, if is_huge { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE }) };
    }
    start
}
