//! What the build script that makes the start-up snapshot and the runtime that loads it must agree on.
//!
//! Only the two callbacks here are in the snapshot. Every other native function is added after loading,
//! so the build script need not link the runtime.

use v8::MapFnTo;

/// V8 rejects a code cache that was made under other flags.
pub const V8_FLAGS: &[&str] = &[
    // Otherwise the hash seed is a constant of the binary, and open to hash flooding.
    "--rehash-snapshot",
    // Otherwise a small heap is collected in full for every few megabytes of long strings that pass through it.
    "--initial-old-space-size=48",
    // Freeing buffers on another thread contends for malloc's locks: it doubles the CPU cost of a small one.
    "--no-concurrent-array-buffer-sweeping",
    // That pass can make a loop impossible to terminate: see `detect_unrollable_loops` in engine/src/overrides/.
    #[cfg(not(feature = "loop-unrolling"))]
    "--no-turboshaft-loop-unrolling",
];

/// The private property on a prototype whose instances are platform objects.
pub const PLATFORM_BRAND: &str = "heddle#platformBrand";
/// The private property of an object that must not be cloned. Unlike the brand, it does not pass to the object's heirs.
pub const UNCLONEABLE_MARK: &str = "heddle#uncloneableMark";
/// The private property of the global object that holds the function which loads a global by name.
pub const GLOBAL_LOADER: &str = "heddle#globalLoader";

/// What the build script made.
pub struct Image {
    pub snapshot: &'static [u8],
    /// The source of `js/core/`, which the snapshot refers to rather than copies into each heap.
    pub core: &'static v8::OneByteConst,
    /// Sorted by id.
    pub builtins: &'static [Builtin],
}

/// A module of `js/` that is not in the snapshot.
pub struct Builtin {
    pub id: &'static str,
    /// ASCII, and [`wrap`]ped.
    pub source: &'static [u8],
    pub code_cache: &'static [u8],
}

/// A module's source as a function expression, with its line numbers unchanged.
pub fn wrap(source: &str) -> String {
    format!("(function (require, module, binding) {{'use strict';{source}\n}})")
}

/// Compiles the wrapped `source` of a built-in module. With no cache, or one that V8 rejects, it parses it.
pub fn compile<'s>(
    scope: &v8::PinScope<'s, '_>,
    id: &str,
    source: v8::Local<v8::String>,
    code_cache: &[u8],
    otherwise: v8::script_compiler::CompileOptions,
) -> Option<v8::Local<'s, v8::UnboundScript>> {
    use v8::script_compiler::{CachedData, CompileOptions, NoCacheReason, Source, compile_unbound_script};
    let name = v8::String::new(scope, &format!("heddle:{id}"))?;
    let origin = v8::ScriptOrigin::new(scope, name.into(), 0, 0, false, 0, None, false, false, false, None);
    let (mut source, options) = match code_cache {
        [] => (Source::new(source, Some(&origin)), otherwise),
        _ => (
            Source::new_with_cached_data(source, Some(&origin), CachedData::new(code_cache)),
            CompileOptions::ConsumeCodeCache,
        ),
    };
    compile_unbound_script(scope, &mut source, options, NoCacheReason::NoReason)
}

pub fn private<'s>(scope: &v8::PinScope<'s, '_>, name: &str) -> v8::Local<'s, v8::Private> {
    v8::Private::for_api(scope, v8::String::new(scope, name))
}

pub fn external_references(core: &'static v8::OneByteConst) -> Vec<v8::ExternalReference> {
    let getter: v8::AccessorNameGetterCallback = load_global.map_fn_to();
    vec![
        v8::ExternalReference { function: define_lazy_global.map_fn_to() },
        v8::ExternalReference { pointer: getter as *mut _ },
        v8::ExternalReference { pointer: std::ptr::from_ref(core).cast_mut().cast() },
        v8::ExternalReference { pointer: std::ptr::null_mut() },
    ]
}

/// `engine.defineLazyGlobal(name, enumerable)`: a global that is a data property to scripts, but loads on first use.
pub fn define_lazy_global(scope: &mut v8::PinScope, arguments: v8::FunctionCallbackArguments, _: v8::ReturnValue) {
    let Ok(name) = arguments.get(0).try_cast::<v8::Name>() else { return };
    let attributes =
        if arguments.get(1).is_true() { v8::PropertyAttribute::NONE } else { v8::PropertyAttribute::DONT_ENUM };
    let (no_data, effects) = (v8::undefined(scope).into(), || v8::SideEffectType::HasSideEffect);
    let global = scope.get_current_context().global(scope);
    global.set_lazy_data_property_with_data(scope, name, load_global, no_data, attributes, effects(), effects());
}

fn load_global(
    scope: &mut v8::PinScope,
    name: v8::Local<v8::Name>,
    arguments: v8::PropertyCallbackArguments,
    mut out: v8::ReturnValue,
) {
    // The reader may be in a `node:vm` context.
    let Some(context) = arguments.holder().get_creation_context(scope) else { return };
    let global = context.global(scope);
    if let Some(loader) = global.get_private(scope, private(scope, GLOBAL_LOADER))
        && let Ok(loader) = loader.try_cast::<v8::Function>()
        && let Some(value) = loader.call(scope, global.into(), &[name.into()])
    {
        out.set(value);
    }
}
