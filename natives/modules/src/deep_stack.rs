//! Runs a recursive parser, which has no depth check of its own, on a stack that its input cannot exhaust.
#![allow(unsafe_code, reason = "maps a stack and switches to it")]

use nix::sys::mman::{MapFlags, ProtFlags, mmap_anonymous, mprotect, munmap};
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};

const GUARD_BYTES: usize = 1 << 16;
/// Each byte of a source can open one level of nesting, and no pass needs this much stack for a level.
const STACK_PER_BYTE: usize = 4 << 10;

/// Only the pages that `job` touches cost memory. `None` means that there was no room, or that `job` panicked.
pub fn run<T>(source: &str, job: impl FnOnce() -> T) -> Option<T> {
    let bytes = (1 << 20) + source.len() * STACK_PER_BYTE;
    let size = NonZeroUsize::new(bytes.next_multiple_of(GUARD_BYTES) + GUARD_BYTES)?;
    let flags = MapFlags::MAP_PRIVATE | MapFlags::MAP_NORESERVE | MapFlags::MAP_STACK;
    // SAFETY: the mapping is new, aligned and ours alone.
    // Nothing unwinds out of it, or refers to it once it is unmapped.
    unsafe {
        let base = mmap_anonymous(None, size, ProtFlags::PROT_READ | ProtFlags::PROT_WRITE, flags).ok()?;
        let outcome = mprotect(base, GUARD_BYTES, ProtFlags::PROT_NONE).ok().and_then(|()| {
            psm::on_stack(base.as_ptr().cast(), size.get(), || catch_unwind(AssertUnwindSafe(job)).ok())
        });
        munmap(base, size.get()).ok().and(outcome)
    }
}
