//! Large buffers ask for huge pages. Faulting 100 MB in, 4 KiB at a time, takes several times as long as copying it.

use nix::sys::mman::{MmapAdvise, madvise};
use std::ptr::NonNull;

const HUGE_PAGE: usize = 2 << 20;
const SMALLEST_BUFFER: usize = 4 * HUGE_PAGE;

/// For fresh memory that is about to be written in full.
pub fn prefer<T>(memory: &mut [std::mem::MaybeUninit<T>]) {
    let (start, bytes) = (memory.as_mut_ptr().cast::<u8>(), size_of_val(memory));
    let head = start.align_offset(HUGE_PAGE);
    if let Some(aligned) = NonNull::new(start.wrapping_add(head)).filter(|_| bytes >= SMALLEST_BUFFER) {
        #[allow(unsafe_code, reason = "calls madvise")]
        // SAFETY: the range is the caller's own, and this advice changes no contents. The kernel may ignore it.
        let _ = unsafe { madvise(aligned.cast(), (bytes - head) / HUGE_PAGE * HUGE_PAGE, MmapAdvise::MADV_HUGEPAGE) };
    }
}
