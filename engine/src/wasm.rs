//! Saving and restoring compiled WebAssembly, which V8's API allows only for a module that is streamed.

use std::ffi::c_void;
use std::sync::OnceLock;

/// A `base::UniqueArray<const uint8_t>` or an `OwnedBuffer`.
#[repr(C)]
pub struct OwnedBytes {
    start: *mut u8,
    length: usize,
}

unsafe extern "C" {
    #[link_name = symbol!(new_array)]
    safe fn new_array(bytes: usize) -> *mut u8;
    #[link_name = symbol!(delete_array)]
    fn delete_array(start: *mut u8);
    #[link_name = symbol!(serialize_wasm)]
    fn serialize_module(result: *mut OwnedBytes, module: *mut c_void);
    #[link_name = symbol!(deserialize_wasm)]
    fn deserialize_module(
        isolate: v8::UnsafeRawIsolatePtr,
        features: u32,
        serialized: *const u8,
        length: usize,
        bytes: &mut OwnedBytes,
        imports: *const c_void,
        url: StringView,
    ) -> *const c_void;
}

/// `std::string_view`
#[repr(C)]
pub(crate) struct StringView(*const u8, usize);

impl std::ops::Deref for OwnedBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: it owns that many bytes.
        if self.start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(self.start, self.length) } }
    }
}

impl Drop for OwnedBytes {
    fn drop(&mut self) {
        // SAFETY: it came from `new[]`, or is null.
        unsafe { delete_array(self.start) }
    }
}

/// The module's optimized code. Empty if it has none. Any thread may call this, also while the module runs.
pub fn serialize(module: &v8::CompiledWasmModule) -> OwnedBytes {
    const _: () = assert!(size_of::<v8::CompiledWasmModule>() == size_of::<*mut c_void>());
    let mut result = OwnedBytes { start: std::ptr::null_mut(), length: 0 };
    // SAFETY: the crate's type is a pointer to V8's, and the signature is that of `CompiledWasmModule::Serialize`.
    unsafe { serialize_module(&mut result, std::mem::transmute_copy(module)) };
    result
}

/// What V8 is about to compile.
pub struct Compilation<'a> {
    pub bytes: &'a [u8],
    pub(crate) isolate: v8::UnsafeRawIsolatePtr,
    pub(crate) features: u32,
    pub(crate) imports: *const c_void,
}

impl Compilation<'_> {
    /// Makes a module from saved code, unless that is for another CPU or other options. While the module lives, V8 uses
    /// it for each compilation of the same bytes, on any thread.
    ///
    /// # Safety
    /// [`serialize`] must have given `serialized` for just these bytes. V8 checks neither.
    pub unsafe fn restore(&self, serialized: &[u8]) -> bool {
        let mut bytes = OwnedBytes { start: new_array(self.bytes.len()), length: self.bytes.len() };
        let (&Self { isolate, features, imports, .. }, url) = (self, StringView(std::ptr::null(), 0));
        // SAFETY: the array is new and of that length. The rest are the arguments that V8 itself is compiling with.
        unsafe {
            bytes.start.copy_from_nonoverlapping(self.bytes.as_ptr(), bytes.length);
            !deserialize_module(isolate, features, serialized.as_ptr(), serialized.len(), &mut bytes, imports, url)
                .is_null()
        }
    }
}

/// Only a binary that has the overrides calls these, on the agent's thread.
pub struct Hooks {
    pub before_compiling: fn(&Compilation),
    /// For each `WebAssembly.Module`, be it compiled, restored or received.
    pub on_module: fn(v8::CompiledWasmModule),
}

pub(crate) static HOOKS: OnceLock<Hooks> = OnceLock::new();

/// Later calls do nothing.
pub fn set_hooks(hooks: Hooks) {
    HOOKS.get_or_init(|| hooks);
}
