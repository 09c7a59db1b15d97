//! Runs a recursive parser, which has no depth check of its own, on a stack that its input cannot exhaust.
#![allow(unsafe_code, reason = "maps a stack and switches to it")]

use nix::sys::mman::{MapFlags, ProtFlags, mmap_anonymous, mprotect, munmap};
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};

const GUARD_BYTES: usize = 1 << 16;

/// Only the pages that `job` touches cost memory. `None` means that there was no room, or that `job` panicked.
pub fn run<T>(bytes: usize, job: impl FnOnce() -> T) -> Option<T> {
    let size = NonZeroUsize::new(bytes.next_multiple_of(GUARD_BYTES) + GUARD_BYTES)?;
    let flags = MapFlags::MAP_PRIVATE | MapFlags::MAP_NORESERVE | MapFlags::MAP_STACK;
    // SAFETY: the mapping is new, aligned and ours alone. Nothing unwinds out of it, or refers to it once it is unmapped.
    unsafe {
        let base = mmap_anonymous(None, size, ProtFlags::PROT_READ | ProtFlags::PROT_WRITE, flags).ok()?;
        let outcome = mprotect(base, GUARD_BYTES, ProtFlags::PROT_NONE).ok().and_then(|()| {
            psm::on_stack(base.as_ptr().cast(), size.get(), || catch_unwind(AssertUnwindSafe(job)).ok())
        });
        munmap(base, size.get()).ok().and(outcome)
    }
}
