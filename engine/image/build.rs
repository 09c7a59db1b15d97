//! Makes the snapshot from `js/core/`, and a code cache for each other module.

// By its path, so that the snapshot is not made again after each change to the engine crate.
#[path = "../src/private_name.rs"]
mod private_name;
#[path = "src/sources.rs"]
mod sources;

use heddle_snapshot::{
    GLOBAL_LOADER, PLATFORM_BRAND, UNCLONEABLE_MARK, V8_FLAGS, compile, external_references, private, wrap,
};
use private_name::as_symbol;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, process};
use v8::script_compiler::CompileOptions;

/// A code cache is valid only for the read-only heap that it was made with, and a process has just one of those.
/// So a second process makes the caches, from the finished snapshot.
const SECOND_PROCESS: &str = "--code-caches";

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    v8::V8::set_flags_from_string(&V8_FLAGS.join(" "));
    let is_second_process = env::args().any(|argument| argument == SECOND_PROCESS);
    if !is_second_process {
        // Functions that were hot while the snapshot was made would be compiled again by every isolate that loads it.
        v8::V8::set_flags_from_string("--no-sparkplug");
    }
    v8::V8::initialize_platform(v8::new_default_platform(1, false).make_shared());
    v8::V8::initialize();
    let core_source = ascii("core", bundle_core()).leak();
    let core = Box::leak(Box::new(v8::String::create_external_onebyte_const(core_source.as_bytes())));
    if is_second_process {
        return write_builtins(&out, core);
    }
    write(&out.join("core.js"), &*core_source);
    write(&out.join("snapshot.bin"), &*make_snapshot(core));
    if cfg!(feature = "live-js") {
        return println!("cargo::rerun-if-changed={}/core", sources::FOLDER);
    }
    println!("cargo::rerun-if-changed={}", sources::FOLDER);
    let this = env::current_exe().expect("the build script has a path");
    assert!(process::Command::new(this).arg(SECOND_PROCESS).status().is_ok_and(|status| status.success()));
}

fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::write(path, contents).expect("OUT_DIR is writable");
}

fn ascii(id: &str, source: String) -> String {
    assert!(source.is_ascii(), "js/{id} is not ASCII");
    source
}

/// One script whose value is a function from `engine` to the exports of `js/core/index.js`.
fn bundle_core() -> String {
    let mut script = String::from("(function (engine) {'use strict'; const definitions = { __proto__: null,\n");
    for (id, source) in sources::read(true) {
        _ = writeln!(script, "{id:?}: {},", wrap(&source));
    }
    script + "}, loader = {}; definitions['core/require'](null, loader); return loader.exports.boot(definitions); })"
}

/// Runs `action`, and fails the build with what it throws.
fn checked<T>(scope: &mut v8::PinScope, id: &str, action: impl FnOnce(&mut v8::PinScope) -> Option<T>) -> T {
    v8::tc_scope!(let scope, scope);
    action(scope).unwrap_or_else(|| {
        let line = scope.message().and_then(|message| message.get_line_number(scope)).unwrap_or_default();
        let error = scope.exception().map(|error| error.to_rust_string_lossy(scope)).unwrap_or_default();
        panic!("js/{id}, line {line}: {error}")
    })
}

fn make_snapshot(core: &'static v8::OneByteConst) -> v8::StartupData {
    let mut isolate = v8::Isolate::snapshot_creator(Some(external_references(core).into()), None);
    {
        v8::scope!(let scope, &mut isolate);
        let unused = v8::Context::new(scope, Default::default());
        scope.set_default_context(unused);
        let context = v8::Context::new(scope, Default::default());
        let scope = &mut v8::ContextScope::new(scope, context);
        checked(scope, "core", |scope| run_core(scope, core));
        scope.add_context(context);
    }
    isolate.create_blob(v8::FunctionCodeHandling::Keep).expect("the snapshot serializes")
}

fn run_core(scope: &mut v8::PinScope, core: &'static v8::OneByteConst) -> Option<()> {
    let context = scope.get_current_context();
    let engine = v8::Object::new(scope);
    let define_lazy_global = v8::Function::new(scope, heddle_snapshot::define_lazy_global)?;
    for (key, value) in [
        ("extras", context.get_extras_binding_object(scope).into()),
        ("defineLazyGlobal", define_lazy_global.into()),
        ("platformBrand", as_symbol(private(scope, PLATFORM_BRAND))),
        ("uncloneableMark", as_symbol(private(scope, UNCLONEABLE_MARK))),
        ("globalLoader", as_symbol(private(scope, GLOBAL_LOADER))),
    ] {
        engine.set(scope, v8::String::new(scope, key)?.into(), value)?;
    }
    let source = v8::String::new_from_onebyte_const(scope, core)?;
    let script = compile(scope, "core", source, &[], CompileOptions::EagerCompile)?.bind_to_current_context(scope);
    let exports = script.run(scope)?.cast::<v8::Function>().call(scope, engine.into(), &[engine.into()])?;
    scope.add_context_data(context, exports);
    Some(())
}

fn write_builtins(out: &Path, core: &'static v8::OneByteConst) {
    let snapshot = fs::read(out.join("snapshot.bin")).expect("the first process wrote the snapshot");
    let params = v8::CreateParams::default().snapshot_blob(snapshot.into());
    let isolate = &mut v8::Isolate::new(params.external_references(external_references(core).into()));
    v8::scope!(let scope, isolate);
    let context = v8::Context::new(scope, Default::default());
    let scope = &mut v8::ContextScope::new(scope, context);
    let mut table = String::from("&[\n");
    for (number, (id, source)) in sources::read(false).into_iter().enumerate() {
        let source = ascii(&id, wrap(&source));
        let cache = checked(scope, &id, |scope| {
            compile(scope, &id, v8::String::new(scope, &source)?, &[], CompileOptions::EagerCompile)?
                .create_code_cache()
        });
        let [source_file, cache_file] = ["js", "cache"].map(|extension| out.join(format!("{number}.{extension}")));
        write(&source_file, source);
        write(&cache_file, &**cache);
        _ = writeln!(
            table,
            "Builtin {{ id: {id:?}, source: include_bytes!({source_file:?}), code_cache: include_bytes!({cache_file:?}) }},"
        );
    }
    write(&out.join("builtins.rs"), table + "]");
}
