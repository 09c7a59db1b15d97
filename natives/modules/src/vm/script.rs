//! Scripts and functions. `js/bindings/vm.d.ts` gives the arguments.

use super::{cache, context, errors, handle};
use crate::cache::{Key, bytecode, key_of};
use crate::failure::{self, attempt};
use heddle_engine::unbound;
use heddle_runtime::bind::{Bytes, Call, Error, Exports, List, Result, Scope, Value};
use v8::script_compiler::{self, CachedData, CompileOptions, NoCacheReason, Source};

pub fn install(exports: &mut Exports) {
    exports.function("compileScript", compile_script);
    exports.function("compileFunction", compile_function);
    exports.function("runScript", run_script);
    exports.function("createCodeCache", create_code_cache);
}

/// A shorter text is not worth an entry in the disk cache.
const LEAST_CACHED_LENGTH: usize = 512;

/// How a text is read.
#[derive(Debug, PartialEq)]
pub enum Goal {
    Script,
    Module,
    Function { parameters: Vec<String>, extensions: usize },
}

fn disk_key(isolate: &mut v8::Isolate, text: v8::Local<v8::String>, goal: &Goal) -> Key {
    let goal = format!("{goal:?}");
    match v8::ValueView::new(isolate, text).data() {
        v8::ValueViewData::OneByte(bytes) => key_of(&[bytes, goal.as_bytes()]),
        v8::ValueViewData::TwoByte(units) => {
            let units: Vec<_> = units.iter().map(|unit| unit.to_le_bytes()).collect();
            key_of(&[units.as_flattened(), goal.as_bytes(), b"UTF-16"])
        }
    }
}

/// Compiles what the first eight arguments describe, and says whether their cache, if any, was rejected.
/// A text that is named as a file, and comes with no cache, uses the one on disk.
pub fn compile<'s, T: Copy>(
    call: &mut Call<'_, 's, '_>,
    goal: Goal,
    run_compiler: impl FnOnce(&mut Scope<'s, '_>, &mut Source, CompileOptions) -> Option<T>,
    unbind: impl FnOnce(&Scope<'s, '_>, T) -> v8::Local<'s, v8::UnboundScript>,
) -> Result<(T, bool)> {
    let (text, filename, line, column): (v8::Local<v8::String>, Value, _, _) =
        (call.arg(0)?, call.arg(1)?, call.arg(2)?, call.arg(3)?);
    let id: Option<v8::Local<v8::Symbol>> = call.arg(4)?;
    let context = context::argument(call, 5)?;
    let sealed: Option<Bytes> = call.arg(6)?;
    let subject: Option<String> = call.arg(7)?;
    let payload = sealed.as_ref().zip(subject).and_then(|(sealed, subject)| cache::open(&subject, &sealed.0));

    let is_cacheable = sealed.is_none()
        && text.length() >= LEAST_CACHED_LENGTH
        && !matches!(goal, Goal::Function { extensions: 1.., .. });
    let path = is_cacheable.then(|| call.arg::<String>(1).ok()).flatten();
    let path =
        path.filter(|path| (path.starts_with('/') || path.starts_with("file:")) && bytecode::admit(text.length()));
    let key = path.as_ref().map(|_| disk_key(call.scope, text, &goal)).unwrap_or_default();
    let key = || key;
    let request = path.and_then(|path| bytecode::Request::for_vm(&path, text.length(), &key));
    let saved = request.as_ref().and_then(|request| request.read(call.scope));

    let is_module = goal == Goal::Module;
    let scope = &mut v8::ContextScope::new(call.scope, context);
    let host_options = id.map(|id| {
        let options = v8::PrimitiveArray::new(scope, 1);
        options.set(scope, 0, id.into());
        options.into()
    });
    let origin =
        v8::ScriptOrigin::new(scope, filename, line, column, false, 0, None, false, false, is_module, host_options);
    let (mut source, options) = match payload.or(saved.as_deref().map(Vec::as_slice)) {
        Some(payload) => (
            Source::new_with_cached_data(text, Some(&origin), CachedData::new(payload)),
            CompileOptions::ConsumeCodeCache,
        ),
        None => (Source::new(text, Some(&origin)), CompileOptions::NoCompileOptions),
    };
    let step = |scope: &mut Scope<'s, '_>| run_compiler(scope, &mut source, options);
    let compiled = if id.is_some() { errors::displaying(scope, step) } else { placing_errors(scope, step) }?;
    let is_rejected = source.get_cached_data().is_none_or(CachedData::rejected);
    if let Some(request) = request {
        let script = unbind(scope, compiled);
        request.watch(scope, script, saved.as_ref().filter(|_| !is_rejected).map(|saved| saved.len()));
    }
    Ok((compiled, is_rejected || payload.is_none()))
}

/// For text that heddle itself evaluates, whose errors are reported as those of a file are.
fn placing_errors<'s, T>(scope: &mut Scope<'s, '_>, step: impl FnOnce(&mut Scope<'s, '_>) -> Option<T>) -> Result<T> {
    attempt(scope, |scope| step(scope).ok_or(Error::THROWN))?.map_err(|caught| {
        match caught.message.and_then(|message| failure::place_of(scope, message)) {
            Some((filename, position)) => failure::throw_at(scope, caught.exception, &filename, position),
            None => failure::throw(scope, caught.exception),
        }
    })
}

fn compile_script(call: &mut Call) -> Result<()> {
    let (script, is_rejected) = compile(
        call,
        Goal::Script,
        |scope, source, options| {
            script_compiler::compile_unbound_script(scope, source, options, NoCacheReason::NoReason)
        },
        |_, script| script,
    )?;
    let handle = handle::new(call.scope, script.into())?;
    let map_url = script.get_source_mapping_url(call.scope);
    for (key, value) in [("isRejected", v8::Boolean::new(call.scope, is_rejected).into()), ("sourceMapURL", map_url)] {
        failure::set_hidden(call.scope, handle.into(), key, value)?;
    }
    call.reply(handle)
}

fn compile_function(call: &mut Call) -> Result<()> {
    let (List(parameters), List(extensions)) = (call.arg(8)?, call.arg(9)?);
    let goal = Goal::Function { parameters: call.arg::<List<String>>(8)?.0, extensions: extensions.len() };
    let outcome = compile(
        call,
        goal,
        |scope, source, options| {
            script_compiler::compile_function(scope, source, &parameters, &extensions, options, NoCacheReason::NoReason)
        },
        unbound::of_function,
    )?;
    call.reply(outcome)
}

fn run_script(call: &mut Call) -> Result<()> {
    let (handle, context, displays_errors) = (call.arg(0)?, context::argument(call, 1)?, call.arg(2)?);
    let result = {
        let scope = &mut v8::ContextScope::new(call.scope, context);
        let script = handle::script(scope, handle)?.bind_to_current_context(scope);
        match displays_errors {
            true => errors::displaying(scope, |scope| script.run(scope))?,
            false => script.run(scope).ok_or(Error::THROWN)?,
        }
    };
    call.reply(result)
}

fn create_code_cache(call: &mut Call) -> Result<()> {
    let (compiled, subject): (Value, String) = (call.arg(0)?, call.arg(1)?);
    let cache = match compiled.try_cast::<v8::Function>() {
        Ok(function) => function.create_code_cache(),
        Err(_) => {
            let handle = call.arg(0)?;
            match handle::module(call.scope, handle) {
                Ok(module) => module.get_unbound_module_script(call.scope).create_code_cache(),
                Err(_) => handle::script(call.scope, handle)?.create_code_cache(),
            }
        }
    };
    call.reply(cache::seal(&subject, cache))
}
