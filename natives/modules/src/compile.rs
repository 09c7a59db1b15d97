//! Hands sources to V8. What one isolate has compiled, the others load from a code cache, as do later runs.

use crate::cache::{self, bytecode};
use crate::failure::{self, attempt};
use crate::graph::Graph;
use crate::source::{Format, Source};
use crate::text::string;
use heddle_engine::unbound;
use heddle_runtime::bind::{Error, Result, Scope, ToJs, Value, name};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::ThreadId;
use v8::script_compiler::{self, CachedData, CompileOptions, NoCacheReason};

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Module,
    Function,
    Script,
}

#[derive(Default)]
pub struct CodeCaches {
    /// One for each [`Goal`]. The lock is held while the source is compiled, so that other threads wait for the cache.
    by_goal: [Mutex<Option<Arc<Vec<u8>>>>; 3],
    first_thread: OnceCell<ThreadId>,
    /// A cache is made only once a second thread has asked. A thread's own isolate remembers what it compiled.
    is_shared: AtomicBool,
    uses_disk: OnceCell<bool>,
    key: OnceCell<cache::Key>,
}

fn origin<'s>(scope: &Scope<'s, '_>, name: Value<'s>, offset: (i32, i32), is_module: bool) -> v8::ScriptOrigin<'s> {
    v8::ScriptOrigin::new(scope, name, offset.0, offset.1, false, 0, None, false, false, is_module, None)
}

fn compile<'s, T: Copy>(
    scope: &mut Scope<'s, '_>,
    source: &Arc<Source>,
    goal: Goal,
    run_compiler: impl FnOnce(&Scope<'s, '_>, &mut script_compiler::Source, CompileOptions) -> Option<T>,
    unbind: impl Fn(&Scope<'s, '_>, T) -> v8::Local<'s, v8::UnboundScript>,
) -> Result<T> {
    let script_name = if goal == Goal::Function { source.filename() } else { &source.url };
    Graph::current().name_source(script_name, source);
    let caches = &source.code_caches;
    let thread = std::thread::current().id();
    if *caches.first_thread.get_or_init(|| thread) != thread {
        caches.is_shared.store(true, Ordering::Relaxed);
    }
    cache::enrol(scope);
    let (text, bytes) = match source.code() {
        Ok(code) => (code.text.to_v8(scope)?, code.text.utf8.as_bytes()),
        Err(refusal) => {
            let error = Error::syntax(refusal.message).code("ERR_INVALID_TYPESCRIPT_SYNTAX").to_js(scope)?;
            return Err(failure::throw_at(scope, error, &source.url, refusal.position));
        }
    };
    if source.is_transformed {
        heddle_runtime::require(scope, "base/stack-trace")?;
    }
    let script_name = script_name.to_js(scope)?;
    let origin = origin(scope, script_name, (0, 0), goal == Goal::Module);

    let uses_disk = source.path.is_some() && *caches.uses_disk.get_or_init(|| bytecode::admit(bytes.len()));
    let key = || *caches.key.get_or_init(|| cache::key_of(&[bytes]));
    let request =
        uses_disk.then(|| bytecode::Request::for_file(source.filename(), goal as u8, bytes.len(), &key)).flatten();
    let saved = request.as_ref().and_then(|request| request.read(scope));
    // Coverage counts blocks only in what is compiled for it, and such code suits no other agent.
    let may_share = !heddle_runtime::is_inspected();

    let outcome = attempt(scope, |scope| {
        let slot = caches.by_goal[goal as usize].lock();
        if let Some(cache) = saved.clone().or_else(|| slot.clone()).filter(|_| may_share) {
            drop(slot);
            let mut input = script_compiler::Source::new_with_cached_data(text, Some(&origin), CachedData::new(&cache));
            let compiled = run_compiler(scope, &mut input, CompileOptions::ConsumeCodeCache).ok_or(Error::THROWN)?;
            return Ok((compiled, !input.get_cached_data().is_some_and(CachedData::rejected)));
        }
        heddle_runtime::drop_even_if_abandoned(slot, |slot| {
            let mut input = script_compiler::Source::new(text, Some(&origin));
            let compiled = run_compiler(scope, &mut input, CompileOptions::NoCompileOptions).ok_or(Error::THROWN)?;
            if may_share && caches.is_shared.load(Ordering::Relaxed) {
                **slot = unbind(scope, compiled).create_code_cache().map(|bytes| bytes.to_vec().into());
            }
            Ok((compiled, false))
        })
    })?;
    let (compiled, is_from_cache) = outcome.map_err(|caught| caught.throw_placed(scope))?;
    if let Some(request) = request {
        let script = unbind(scope, compiled);
        request.watch(scope, script, saved.filter(|_| is_from_cache).map(|saved| saved.len()));
    }
    Ok(compiled)
}

pub fn module<'s>(scope: &mut Scope<'s, '_>, source: &Arc<Source>) -> Result<v8::Local<'s, v8::Module>> {
    compile(
        scope,
        source,
        Goal::Module,
        |scope, input, options| script_compiler::compile_module2(scope, input, options, NoCacheReason::NoReason),
        unbound::of_module,
    )
}

pub fn script<'s>(scope: &mut Scope<'s, '_>, source: &Arc<Source>) -> Result<v8::Local<'s, v8::Script>> {
    compile(
        scope,
        source,
        Goal::Script,
        |scope, input, options| script_compiler::compile(scope, input, options, NoCacheReason::NoReason),
        |scope, script| script.get_unbound_script(scope),
    )
}

pub fn commonjs<'s>(scope: &mut Scope<'s, '_>, source: &Arc<Source>) -> Result<v8::Local<'s, v8::Function>> {
    let parameters = ["exports", "require", "module", "__filename", "__dirname"].map(|word| name(scope, word));
    compile(
        scope,
        source,
        Goal::Function,
        |scope, input, options| {
            script_compiler::compile_function(scope, input, &parameters, &[], options, NoCacheReason::NoReason)
        },
        unbound::of_function,
    )
}

pub fn json<'s>(scope: &mut Scope<'s, '_>, source: &Arc<Source>) -> Result<Value<'s>> {
    Graph::current().name_source(&source.url, source);
    let text = string(scope, &source.original)?;
    attempt(scope, |scope| v8::json::parse(scope, text).ok_or(Error::THROWN))?.map_err(|caught| {
        let reason = caught.exception.to_rust_string_lossy(scope);
        Error::syntax(format!("{}: {}", source.filename(), reason.trim_start_matches("SyntaxError: ")))
    })
}

pub enum Compiled<'s> {
    Module(v8::Local<'s, v8::Module>),
    CommonJs(v8::Local<'s, v8::Function>),
    Json(Value<'s>),
}

/// Compiles a source in its own format.
pub fn detecting<'s>(scope: &mut Scope<'s, '_>, source: &Arc<Source>) -> Result<Compiled<'s>> {
    match source.declared_format()? {
        Some(Format::Module) => module(scope, source).map(Compiled::Module),
        Some(Format::CommonJs) => commonjs(scope, source).map(Compiled::CommonJs),
        Some(Format::Json) => json(scope, source).map(Compiled::Json),
        None => by_syntax(scope, source),
    }
}

/// Compiles a source as CommonJS, unless only a module parses.
pub fn by_syntax<'s>(scope: &mut Scope<'s, '_>, source: &Arc<Source>) -> Result<Compiled<'s>> {
    let (format, compiled) = match attempt(scope, |scope| commonjs(scope, source))? {
        Ok(function) => (Format::CommonJs, Compiled::CommonJs(function)),
        Err(as_commonjs) => match attempt(scope, |scope| module(scope, source))? {
            Ok(module) => (Format::Module, Compiled::Module(module)),
            Err(as_module) => {
                // The reading that got further is the one that was meant.
                let reach = |error: Value| {
                    let error = error.try_cast::<v8::Object>().ok()?;
                    let number = |key| error.get(scope, name(scope, key).into())?.uint32_value(scope);
                    Some((number("line")?, number("column")?))
                };
                let is_module = reach(as_module.exception) > reach(as_commonjs.exception);
                return Err(failure::throw(scope, if is_module { as_module } else { as_commonjs }.exception));
            }
        },
    };
    source.format.get_or_init(|| format);
    Ok(compiled)
}
