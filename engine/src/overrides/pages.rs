//! V8's way to the kernel's pages.

use super::{code_range, heap_pages};
use crate::layout::{HEAP_PAGE, READ_WRITE};
use nix::libc::c_void;

unsafe extern "C" {
    #[link_name = concat!("__real_", symbol!(allocate_pages))]
    fn map(allocator: *mut c_void, hint: *mut c_void, bytes: usize, alignment: usize, access: i32) -> *mut c_void;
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
        (READ_WRITE, HEAP_PAGE) => {
            heap_pages::allocate(bytes, |bytes, alignment| map_at(std::ptr::null_mut(), bytes, alignment))
        }
        _ => map_at(code_range::improve_hint(hint, bytes, alignment), bytes, alignment),
    }
}
