//! The binding behind `node:vm`: compiles text that the program supplies, in the agent's own context.

use crate::compile::origin;
use crate::failure::{self, attempt};
use heddle_runtime::bind::{Bytes, Call, Error, Exports, List, Resource, Result, Scope};
use v8::script_compiler::{self, CompileOptions, NoCacheReason};

type Script = Resource<v8::Global<v8::UnboundScript>>;

pub fn install(exports: &mut Exports) {
    exports.function("compileScript", compile_script);
    exports.function("runScript", run_script);
    exports.function("createCodeCache", create_code_cache);
    exports.function("compileFunction", compile_function);
}

/// The first four arguments: text, filename, line offset and column offset.
fn input(call: &mut Call) -> Result<script_compiler::Source> {
    let (text, filename) = (call.arg(0)?, call.arg(1)?);
    let offset = (call.arg(2)?, call.arg(3)?);
    Ok(script_compiler::Source::new(text, Some(&origin(call.scope, filename, offset, false))))
}

fn placing_errors<'s, T>(
    scope: &mut Scope<'s, '_>,
    compile: impl FnOnce(&mut Scope<'s, '_>) -> Option<T>,
) -> Result<T> {
    attempt(scope, |scope| compile(scope).ok_or(Error::THROWN))?.map_err(|caught| {
        match caught.message.and_then(|message| failure::place_of(scope, message)) {
            Some((filename, position)) => failure::throw_at(scope, caught.exception, &filename, position),
            None => failure::throw(scope, caught.exception),
        }
    })
}

fn compile_script(call: &mut Call) -> Result<()> {
    let mut input = input(call)?;
    let script = placing_errors(call.scope, |scope| {
        let options = CompileOptions::NoCompileOptions;
        script_compiler::compile_unbound_script(scope, &mut input, options, NoCacheReason::NoReason)
    })?;
    let script = v8::Global::new(call.scope, script);
    call.reply(Resource::new(script))
}

fn run_script(call: &mut Call) -> Result<()> {
    let script: Script = call.arg(0)?;
    let script = v8::Local::new(call.scope, &*script).bind_to_current_context(call.scope);
    let result = script.run(call.scope).ok_or(Error::THROWN)?;
    call.reply(result)
}

fn create_code_cache(call: &mut Call) -> Result<()> {
    let script: Script = call.arg(0)?;
    let cache = v8::Local::new(call.scope, &*script).create_code_cache();
    call.reply(Bytes(cache.map_or_else(Vec::new, |cache| cache.to_vec())))
}

fn compile_function(call: &mut Call) -> Result<()> {
    let mut input = input(call)?;
    let (List(parameters), List(extensions)) = (call.arg(4)?, call.arg(5)?);
    let function = placing_errors(call.scope, |scope| {
        let options = CompileOptions::NoCompileOptions;
        script_compiler::compile_function(scope, &mut input, &parameters, &extensions, options, NoCacheReason::NoReason)
    })?;
    call.reply(function)
}
