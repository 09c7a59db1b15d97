//! A program may replace C++'s `operator new` and `operator delete`, and so V8's. The library's forms for arrays call
//! these, and those with an alignment use `malloc`'s kin by themselves.

/// Takes functions that behave as `malloc` and `free` do. It is a macro so that only a binary which asks for it
/// defines these symbols, and so that both functions are inlined.
#[macro_export]
macro_rules! replace_cxx_allocator {
    ($allocate:path, $free:path) => {
        const _: () = {
            // SAFETY: the signature is that of `void* operator new(size_t)`, which aborts where exceptions are off.
            #[unsafe(export_name = "_Znwm")]
            extern "C" fn new(bytes: usize) -> *mut std::ffi::c_void {
                let block = $allocate(bytes);
                if block.is_null() {
                    use std::alloc::{Layout, handle_alloc_error};
                    handle_alloc_error(Layout::array::<u8>(bytes).unwrap_or(Layout::new::<u8>()));
                }
                block
            }

            // SAFETY: the signature begins that of `void* operator new(size_t, const std::nothrow_t&)`.
            #[unsafe(export_name = "_ZnwmRKSt9nothrow_t")]
            extern "C" fn try_new(bytes: usize) -> *mut std::ffi::c_void {
                $allocate(bytes)
            }

            // SAFETY: the signature is that of `void operator delete(void*)`.
            #[unsafe(export_name = "_ZdlPv")]
            unsafe extern "C" fn delete(block: *mut std::ffi::c_void) {
                // SAFETY: C++ deletes only null, or what `new` gave.
                unsafe { $free(block) }
            }

            // SAFETY: the signature begins that of `void operator delete(void*, size_t)`.
            #[unsafe(export_name = "_ZdlPvm")]
            unsafe extern "C" fn delete_sized(block: *mut std::ffi::c_void) {
                // SAFETY: as in `delete`.
                unsafe { $free(block) }
            }
        };
    };
}
