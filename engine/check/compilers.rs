//! What the cache of compiled code assumes, including how arguments are passed, which a symbol's name does not spell.

use super::calls::{call, raw};
use super::linked::weak_address;
use super::probe::{Check, Probe, Scope, run, word};

type Isolate = v8::UnsafeRawIsolatePtr;

pub const CHECKS: &[Check] = &[("what scripts are", scripts), ("how it is given WebAssembly", wasm)];

/// A module with one function, `f`, which counts down from its argument.
const MODULE: &[u8] = b"\0asm\x01\0\0\0\x01\x05\x01\x60\x01\x7f\0\x03\x02\x01\0\x07\x05\x01\x01f\0\0\
    \x0a\x10\x01\x0e\0\x03\x40\x20\0\x41\x01\x6b\x22\0\x0d\0\x0b\x0b";

/// An array, a view or a shared pointer.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
struct Pair(usize, usize);

fn scripts(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let text = v8::String::new(scope, "0")?;
    let origin = v8::ScriptOrigin::new(scope, text.into(), 0, 0, false, 0, None, false, false, true, None);
    let module =
        v8::script_compiler::compile_module(scope, &mut v8::script_compiler::Source::new(text, Some(&origin)))?;
    let script = v8::Script::compile(scope, text, None)?;
    let (of_script, of_module) = (script.get_unbound_script(scope), module.get_unbound_module_script(scope));
    // SAFETY: only its type is read, which any object on the heap has.
    let is_function =
        unsafe { std::mem::transmute::<v8::Local<v8::Script>, v8::Local<v8::Value>>(script) }.is_function();
    probe.require(is_function && probe.instance_type(word(of_script))? == probe.instance_type(word(of_module))?)
}

fn owned_module() -> Pair {
    let start = call!(new_array(MODULE.len() => usize) -> *mut u8);
    // SAFETY: that much was just allocated.
    unsafe { start.copy_from_nonoverlapping(MODULE.as_ptr(), MODULE.len()) };
    Pair(start.expose_provenance(), MODULE.len())
}

fn wasm(probe: &Probe, scope: &mut Scope) -> Option<()> {
    type Module = Option<v8::Local<'static, v8::WasmModuleObject>>;
    let (isolate, engine) = (raw(scope), call!(wasm_engine() -> usize));
    let features = call!(wasm_features(isolate => Isolate) -> u32);
    let (mut imports, none) = ([0_usize; 8], Pair::default());
    let imports = imports.as_mut_ptr();

    // Zeros are no imports, and a thrower with no error.
    // Each function shows that it has found the bytes by taking them.
    let mut bytes = owned_module();
    let module = call!(compile_wasm(engine => usize, isolate => Isolate, features => u32, imports => *mut usize,
        &[0; 8] => &[usize; 8], &raw mut bytes => *mut Pair, none => Pair) -> Module)?;
    let compiled = module.get_compiled_module();
    probe.require(bytes == none && compiled.get_wire_bytes_ref() == MODULE)?;

    let heat = run(scope, "(module) => new WebAssembly.Instance(module).exports.f(3e6)")?;
    let (heat, mut saved) = (heat.try_cast::<v8::Function>().ok()?, none);
    for _ in 0..5000 {
        heat.call(scope, heat.into(), &[module.into()])?;
        // SAFETY: the crate's type is a pointer to V8's.
        let address: usize = unsafe { std::mem::transmute_copy(&compiled) };
        call!(serialize_wasm(&mut saved => &mut Pair, address => usize) -> ());
        if saved != none {
            break;
        }
    }
    bytes = owned_module();
    let restored = call!(deserialize_wasm(isolate => Isolate, features => u32, saved => Pair, &raw mut bytes => *mut Pair,
        imports => *mut usize, none => Pair) -> Module)?;
    call!(delete_array(saved.0 => usize) -> ());
    probe.require(bytes == none && restored.get_compiled_module().get_wire_bytes_ref() == MODULE)?;

    // The resolver is not used, since nothing here runs V8's tasks.
    bytes = owned_module();
    call!(compile_wasm_later(engine => usize, isolate => Isolate, features => u32, imports => *mut usize,
        none => Pair, &raw mut bytes => *mut Pair, c"check".as_ptr() => *const std::ffi::c_char) -> ());
    probe.require(bytes == none)
}
