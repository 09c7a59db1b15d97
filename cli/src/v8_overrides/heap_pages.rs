//! Cuts the pages of V8's heaps from larger blocks, and gives a heap that is growing huge pages.
//!
//! V8 maps each 256 KiB at a random address. That takes four system calls and three pages of page tables, and the page
//! is faulted in, and takes up the TLB, 4 KiB at a time. Only that last stays so for a thread's first pages, because
//! an idle worker uses little of each.

use nix::libc::{self, c_void};
use std::cell::Cell;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

const HEAP_PAGE: usize = 256 << 10;
const HUGE_PAGE: usize = 2 << 20;
const SPARSE_PAGES: usize = 24;
/// `OS::MemoryPermission::kReadWrite`
const READ_WRITE: i32 = 2;

/// What is left of the last block without huge pages, and of the last with. V8 unmaps each piece by itself.
static UNUSED: [Mutex<Range<usize>>; 2] = [const { Mutex::new(0..0) }; 2];

thread_local!(static PAGES_TAKEN: Cell<usize> = const { Cell::new(0) });

unsafe extern "C" {
    #[link_name = "__real__ZN2v84base2OS8AllocateEPvmmNS1_16MemoryPermissionENSt4__Cr8optionalINS_18SharedMemoryHandleEEE"]
    safe fn map(hint: *mut c_void, bytes: usize, alignment: usize, access: i32, file: OptionalFile) -> *mut c_void;
}

/// `std::optional<SharedMemoryHandle>`
#[repr(C)]
#[derive(Clone, Copy)]
struct OptionalFile {
    descriptor: std::mem::MaybeUninit<i32>,
    is_present: bool,
}

// SAFETY: the signature is that of `void* v8::base::OS::Allocate(void*, size_t, size_t, MemoryPermission, optional<..>)`.
#[unsafe(export_name = "__wrap__ZN2v84base2OS8AllocateEPvmmNS1_16MemoryPermissionENSt4__Cr8optionalINS_18SharedMemoryHandleEEE")]
extern "C" fn allocate(
    hint: *mut c_void,
    bytes: usize,
    alignment: usize,
    access: i32,
    file: OptionalFile,
) -> *mut c_void {
    let is_for_heap = alignment == HEAP_PAGE && access == READ_WRITE && !file.is_present;
    if is_for_heap && bytes >= HUGE_PAGE {
        return map_block(hint, bytes, true, file);
    }
    if !is_for_heap || bytes != HEAP_PAGE {
        return map(hint, bytes, alignment, access, file);
    }
    let is_growing = PAGES_TAKEN.replace(PAGES_TAKEN.get() + 1) >= SPARSE_PAGES;
    let mut unused = UNUSED[usize::from(is_growing)].lock().unwrap_or_else(PoisonError::into_inner);
    if unused.is_empty() {
        let start = map_block(std::ptr::null_mut(), HUGE_PAGE, is_growing, file);
        if start.is_null() {
            return start;
        }
        *unused = start.expose_provenance()..start.addr() + HUGE_PAGE;
    }
    unused.start += HEAP_PAGE;
    std::ptr::with_exposed_provenance_mut(unused.start - HEAP_PAGE)
}

fn map_block(hint: *mut c_void, bytes: usize, is_huge: bool, no_file: OptionalFile) -> *mut c_void {
    let start = map(hint, bytes, HUGE_PAGE, READ_WRITE, no_file);
    if !start.is_null() {
        // SAFETY: the range was just mapped, and this advice changes no contents. The kernel may ignore it.
        unsafe { libc::madvise(start, bytes, if is_huge { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE }) };
    }
    start
}
