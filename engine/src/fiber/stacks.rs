//! The memory of fibers' stacks. Only pages that have been touched cost any, and many stacks share one mapping.

use nix::libc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const PAGE: usize = 4 << 10;
const STACK_BYTES: usize = 1 << 20;
/// Below the scripts' limit, for the native code that they call at their deepest.
const NATIVE_BYTES: usize = 256 << 10;
/// A stack that was used deeper than this gives the memory back when its fiber ends.
const KEPT_BYTES: usize = 64 << 10;
const STACKS_PER_BLOCK: usize = 64;
const BLOCK_BYTES: usize = STACKS_PER_BLOCK * STACK_BYTES;
/// Since Linux 6.13. Unlike `mprotect`, it does not split the mapping.
const MADV_GUARD_INSTALL: i32 = 102;
/// On an older kernel each guard takes two of the process's 65,530 mappings. Further stacks have only V8's limit.
const MOST_SPLITTING_GUARDS: usize = 8192;

static SPLITTING_GUARDS: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub struct Stacks {
    blocks: Vec<usize>,
    made: usize,
    /// The last to be released is the warmest.
    free: Vec<u32>,
    splitting_guards: usize,
}

fn pointer(address: usize) -> *mut libc::c_void {
    std::ptr::with_exposed_provenance_mut(address)
}

/// V8 takes all that lies between the limit and the start of the thread's own stack for that stack. So a block must lie
/// below it.
fn map_block() -> Option<usize> {
    const ATTEMPTS: usize = 16;
    /// Places are used again after 4 TiB.
    const PLACES: usize = 1 << 16;
    static NEXT_PLACE: AtomicUsize = AtomicUsize::new(0);
    let here = 0_u8;
    let here = (&raw const here).addr();
    (0..ATTEMPTS).find_map(|attempt| {
        let place = NEXT_PLACE.fetch_add(1 << attempt, Relaxed) % PLACES;
        let hint = (here / 2).next_multiple_of(BLOCK_BYTES) + place * BLOCK_BYTES;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a hint replaces no mapping, and the new one is ours alone.
        unsafe {
            let block = libc::mmap(pointer(hint), BLOCK_BYTES, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            if block == libc::MAP_FAILED {
                return None;
            }
            if block.addr() > here {
                libc::munmap(block, BLOCK_BYTES);
                return None;
            }
            libc::madvise(block, BLOCK_BYTES, libc::MADV_NOHUGEPAGE);
            Some(block.expose_provenance())
        }
    })
}

impl Stacks {
    /// Call this on the thread's own stack.
    pub fn take(&mut self) -> Option<u32> {
        if let Some(stack) = self.free.pop() {
            return Some(stack);
        }
        if self.made == self.blocks.len() * STACKS_PER_BLOCK {
            self.blocks.push(map_block()?);
        }
        let stack = u32::try_from(self.made).ok()?;
        self.made += 1;
        let guard = pointer(self.bottom(stack));
        // SAFETY: the page is in our block, and nothing is on it.
        unsafe {
            if libc::madvise(guard, PAGE, MADV_GUARD_INSTALL) != 0
                && SPLITTING_GUARDS.load(Relaxed) < MOST_SPLITTING_GUARDS
                && libc::mprotect(guard, PAGE, libc::PROT_NONE) == 0
            {
                SPLITTING_GUARDS.fetch_add(1, Relaxed);
                self.splitting_guards += 1;
            }
        }
        Some(stack)
    }

    /// Nothing may run on the stack any more.
    pub fn release(&mut self, stack: u32) {
        let (bottom, kept) = (self.bottom(stack), self.bottom(stack) + STACK_BYTES - KEPT_BYTES);
        // SAFETY: both ranges are in the stack, above its guard.
        unsafe {
            if pointer(kept - PAGE).cast::<[usize; 16]>().read() != [0; 16] {
                libc::madvise(pointer(bottom + PAGE), STACK_BYTES - 2 * PAGE, libc::MADV_DONTNEED);
            }
        }
        self.free.push(stack);
    }

    fn bottom(&self, stack: u32) -> usize {
        self.blocks[stack as usize / STACKS_PER_BLOCK] + stack as usize % STACKS_PER_BLOCK * STACK_BYTES
    }

    /// The tops differ within a page, or they would all compete for the same few lines of the cache.
    pub fn top(&self, stack: u32) -> usize {
        self.bottom(stack) + STACK_BYTES - stack as usize % 16 * 64
    }

    pub fn limit(&self, stack: u32) -> usize {
        self.bottom(stack) + NATIVE_BYTES
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        SPLITTING_GUARDS.fetch_sub(self.splitting_guards, Relaxed);
        for &block in &self.blocks {
            // SAFETY: the owner drops this only when no stack is in use.
            unsafe { libc::munmap(pointer(block), BLOCK_BYTES) };
        }
    }
}
