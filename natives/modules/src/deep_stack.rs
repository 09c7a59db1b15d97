//! Runs a recursive parser, which has no depth check of its own, on a stack that its input cannot exhaust.
#![allow(unsafe_code, reason = "maps a stack and switches to it")]

use nix::sys::mman::{MapFlags, ProtFlags, mmap_anonymous, mprotect, munmap};
use std::cell::Cell;
use std::ffi::c_void;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

const GUARD_BYTES: usize = 1 << 16;
/// Each byte of a source can open one level of nesting, and no pass needs this much stack for a level.
const STACK_PER_BYTE: usize = 4 << 10;
/// A thread keeps a stack for sources up to this long, since mapping one costs as much as parsing them.
const SHORT_SOURCE_BYTES: usize = 8 << 10;

struct Stack {
    base: NonNull<c_void>,
    bytes: usize,
}

impl Stack {
    fn for_source(length: usize) -> Option<Self> {
        let bytes = ((1 << 20) + length * STACK_PER_BYTE).next_multiple_of(GUARD_BYTES) + GUARD_BYTES;
        let flags = MapFlags::MAP_PRIVATE | MapFlags::MAP_NORESERVE | MapFlags::MAP_STACK;
        // SAFETY: the mapping is new and ours alone.
        unsafe {
            let access = ProtFlags::PROT_READ | ProtFlags::PROT_WRITE;
            let stack = Self { base: mmap_anonymous(None, NonZeroUsize::new(bytes)?, access, flags).ok()?, bytes };
            mprotect(stack.base, GUARD_BYTES, ProtFlags::PROT_NONE).ok().map(|()| stack)
        }
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: nothing runs on it or refers to it.
        _ = unsafe { munmap(self.base, self.bytes) };
    }
}

/// Only the pages that `job` touches cost memory. `None` means that there was no room, or that `job` panicked.
pub fn run<T>(source: &str, job: impl FnOnce() -> T) -> Option<T> {
    thread_local!(static SPARE: Cell<Option<Stack>> = const { Cell::new(None) });
    let is_short = source.len() <= SHORT_SOURCE_BYTES;
    let spare = is_short.then(|| SPARE.take()).flatten();
    let stack = spare.or_else(|| Stack::for_source(source.len().max(SHORT_SOURCE_BYTES)))?;
    // SAFETY: the stack is aligned and in no other use, and nothing unwinds out of it.
    let outcome =
        unsafe { psm::on_stack(stack.base.as_ptr().cast(), stack.bytes, || catch_unwind(AssertUnwindSafe(job)).ok()) };
    if is_short {
        SPARE.set(Some(stack));
    }
    outcome
}
