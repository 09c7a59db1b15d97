//! V8's way to the kernel's pages.

use super::{functions::PAGE, heap_pages, mappings};
use crate::layout::{HEAP_PAGE, NO_ACCESS, READ_WRITE};
use nix::libc::c_void;

unsafe extern "C" {
    #[link_name = concat!("__real_", symbol!(allocate_pages))]
    fn map(allocator: *mut c_void, hint: *mut c_void, bytes: usize, alignment: usize, access: i32) -> *mut c_void;
    #[link_name = concat!("__real_", symbol!(free_pages))]
    fn unmap(allocator: *mut c_void, start: *mut c_void, bytes: usize) -> bool;
}

// SAFETY: the signature is that of `void* v8::base::PageAllocator::AllocatePages(void*, size_t, size_t, Permission)`.
#[unsafe(export_name = concat!("__wrap_", symbol!(allocate_pages)))]
unsafe extern "C" fn allocate(
    this: *mut c_void,
    hint: *mut c_void,
    bytes: usize,
    alignment: usize,
    access: i32,
) -> *mut c_void {
    // SAFETY: the allocator is the caller's, and it maps only what is free.
    let map_at = |hint, bytes, alignment| unsafe { map(this, hint, bytes, alignment, access) };
    match (access, alignment) {
        (NO_ACCESS, PAGE) => mappings::reserve_buffer(|| map_at(hint, bytes, alignment)),
        (READ_WRITE, HEAP_PAGE) => {
            heap_pages::allocate(bytes, |bytes, alignment| map_at(std::ptr::null_mut(), bytes, alignment))
        }
        _ => map_at(hint, bytes, alignment),
    }
}

// SAFETY: the signature is that of `bool v8::base::PageAllocator::FreePages(void*, size_t)`.
#[unsafe(export_name = concat!("__wrap_", symbol!(free_pages)))]
unsafe extern "C" fn free(this: *mut c_void, start: *mut c_void, bytes: usize) -> bool {
    mappings::forget(start);
    // SAFETY: the arguments are the caller's.
    unsafe { unmap(this, start, bytes) }
}
