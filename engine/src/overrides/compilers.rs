//! Tells what V8 compiles, for the cache of compiled code. Each passes the call on as it came.

use crate::lazy_functions::BY_SCRIPT;
use crate::wasm::{Compilation, HOOKS, OwnedBytes, StringView};
use std::ffi::c_void;

type Isolate = v8::UnsafeRawIsolatePtr;
type Pointer = *const c_void;

/// `std::shared_ptr`, which V8's C++ library passes in registers.
#[repr(C)]
struct SharedPointer(Pointer, Pointer);

/// Defines the replacement for a symbol. Its body is given V8's own function under the same name.
macro_rules! wrap {
    (fn $symbol:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $body:block) => {
        const _: () = {
            unsafe extern "C" {
                #[link_name = concat!("__real_", symbol!($symbol))]
                safe fn $symbol($($argument: $type),*) $(-> $result)?;
            }
            // SAFETY: the signature is V8's, as `engine/check/compilers.rs` shows.
            #[unsafe(export_name = concat!("__wrap_", symbol!($symbol)))]
            extern "C" fn replacement($($argument: $type),*) $(-> $result)? $body
        };
    };
}

// To V8's API, the shared part of a function is an `UnboundScript`.
wrap! {
    fn parse_function(info: Pointer, function: &v8::UnboundScript, isolate: Isolate, mode: bool) -> bool {
        _ = BY_SCRIPT.try_with(|counts| counts.borrow_mut().get_mut(&function.script_id()).map(|count| *count += 1));
        parse_function(info, function, isolate, mode)
    }
}

fn announce(isolate: Isolate, features: u32, imports: Pointer, bytes: *const OwnedBytes) {
    // SAFETY: the array is the caller's until it is passed on.
    let bytes = unsafe { &**bytes };
    HOOKS.get().inspect(|hooks| (hooks.before_compiling)(&Compilation { bytes, isolate, features, imports }));
}

wrap! {
    fn compile_wasm(
        engine: Pointer, isolate: Isolate, features: u32, imports: Pointer, thrower: Pointer, bytes: *mut OwnedBytes,
        url: StringView
    ) -> Pointer {
        announce(isolate, features, imports, bytes);
        compile_wasm(engine, isolate, features, imports, thrower, bytes, url)
    }
}

wrap! {
    fn compile_wasm_later(
        engine: Pointer, isolate: Isolate, features: u32, imports: Pointer, resolver: SharedPointer,
        bytes: *mut OwnedBytes, name: Pointer
    ) {
        announce(isolate, features, imports, bytes);
        compile_wasm_later(engine, isolate, features, imports, resolver, bytes, name);
    }
}

wrap! {
    fn new_wasm_module(isolate: Isolate, script: Pointer) -> &'static v8::WasmModuleObject {
        let module = new_wasm_module(isolate, script);
        HOOKS.get().inspect(|hooks| (hooks.on_module)(module.get_compiled_module()));
        module
    }
}
