//! Where this program's memory comes from: `malloc`, by way of the runtime's lists of small blocks.
#![allow(unsafe_code, reason = "defines the allocators of Rust and C++")]

use heddle_runtime::{allocate_block, allocate_zeroed_block, free_block, prefer_huge_pages};
use nix::libc;
use std::alloc::{GlobalAlloc, Layout};

/// What `malloc` gives.
const ALIGNMENT: usize = 16;

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// Before version 2.38, glibc's `posix_memalign` does not reuse a block that it gave, so a program that makes and drops
/// one in a loop faults in new pages each time. So this takes a larger block, and notes its start before the result.
fn allocate_aligned(layout: Layout) -> *mut u8 {
    let block = allocate_block(layout.size() + layout.align()).cast::<u8>();
    if block.is_null() {
        return block;
    }
    // SAFETY: the step is at most the alignment that was added, and at least `ALIGNMENT`, which holds a pointer.
    unsafe {
        let aligned = block.add(layout.align() - block.addr() % layout.align());
        aligned.cast::<*mut u8>().sub(1).write(block);
        aligned
    }
}

// SAFETY: each block is one of `malloc`'s with at least the size and alignment of its layout.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() > ALIGNMENT {
            return allocate_aligned(layout);
        }
        prefer_huge_pages(allocate_block(layout.size()), layout.size()).cast()
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= ALIGNMENT {
            return prefer_huge_pages(allocate_zeroed_block(layout.size()), layout.size()).cast();
        }
        let memory = allocate_aligned(layout);
        if !memory.is_null() {
            // SAFETY: that much was just allocated.
            unsafe { memory.write_bytes(0, layout.size()) };
        }
        memory
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: `alloc` gave this memory for the same layout.
        unsafe {
            let block = if layout.align() > ALIGNMENT { memory.cast::<*mut u8>().sub(1).read() } else { memory };
            free_block(block.cast());
        }
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: `alloc` gave this memory for `layout`, and the caller promises that the new size makes a layout.
        unsafe {
            if layout.align() <= ALIGNMENT {
                return libc::realloc(memory.cast(), bytes).cast();
            }
            let moved = allocate_aligned(Layout::from_size_align_unchecked(bytes, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(memory, layout.size().min(bytes));
                self.dealloc(memory, layout);
            }
            moved
        }
    }
}

heddle_engine::replace_cxx_allocator!(allocate_block, free_block);
