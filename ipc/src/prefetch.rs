//! A message's memory was last written by another core. Asking for all of it at once overlaps the waits.

const LINE: usize = 64;

/// Starts to fetch the first `bytes` at `start`, for writing. The address need not be valid.
#[inline(always)]
pub fn prefetch<T>(start: *const T, bytes: usize) {
    for offset in (0..bytes).step_by(LINE) {
        #[allow(unsafe_code, reason = "std has no prefetch for writing")]
        // SAFETY: the instruction is only a hint, and never faults.
        unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) start.wrapping_byte_add(offset), options(nostack, readonly, preserves_flags));
        }
    }
}
