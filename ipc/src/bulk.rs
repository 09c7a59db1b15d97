//! Fills large fresh buffers. Faulting 100 MB in, 4 KiB at a time, takes several times as long as copying it.

use crate::cores;
use nix::sys::mman::{MmapAdvise, madvise};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

const HUGE_PAGE: usize = 2 << 20;
const SMALLEST_BUFFER: usize = 4 * HUGE_PAGE;
/// Each takes a thread a millisecond or more.
const PIECE: usize = 4 * HUGE_PAGE;
/// More would only wait for the memory.
const MOST_THREADS: usize = 4;

/// For fresh memory that is about to be written in full.
pub fn prefer_huge_pages<T>(memory: &mut [MaybeUninit<T>]) {
    let (start, bytes) = (memory.as_mut_ptr().cast::<u8>(), size_of_val(memory));
    let head = start.align_offset(HUGE_PAGE);
    if let Some(aligned) = NonNull::new(start.wrapping_add(head)).filter(|_| bytes >= SMALLEST_BUFFER) {
        #[allow(unsafe_code, reason = "calls madvise")]
        // SAFETY: the range is the caller's own, and this advice changes no contents. The kernel may ignore it.
        let _ = unsafe { madvise(aligned.cast(), (bytes - head) / HUGE_PAGE * HUGE_PAGE, MmapAdvise::MADV_HUGEPAGE) };
    }
}

/// Fills `to`, with the help of the cores that are free if it is very large.
pub fn copy(from: &[u8], to: &mut [MaybeUninit<u8>]) {
    prefer_huge_pages(to);
    let threads = (from.len() / PIECE).min(MOST_THREADS);
    if threads < 2 {
        to.write_copy_of_slice(from);
        return;
    }
    let pieces = parking_lot::Mutex::new(to.chunks_mut(PIECE).zip(from.chunks(PIECE)));
    let work = || std::iter::from_fn(|| pieces.lock().next()).for_each(|(to, from)| _ = to.write_copy_of_slice(from));
    std::thread::scope(|scope| {
        for _ in 0..(threads - 1).min(cores::available().saturating_sub(cores::awake())) {
            // If it cannot start, the others do its share.
            _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}
