//! The way from the loader to `module.registerHooks` and `module.register`, and back to its own steps for them.
//!
//! What a hook gives belongs to one agent, and enters none of the process's caches.

use crate::attributes::Attributes;
use crate::source::{Format, Source};
use crate::{address, compile, failure, graph, resolve, tsconfig};
use heddle_runtime::bind::{Call, Exports, FromJs, List, Result, Scope, Value};
use heddle_runtime::{Agent, call_builtin};
use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

#[derive(Default)]
struct AreOn(Cell<bool>);

pub fn install(exports: &mut Exports) {
    exports.function("turnOn", |call| call.arg(0).map(|are_on| call.state::<AreOn>().0.set(are_on)));
    exports.function("conditions", |call| call.reply(List(resolve::added_conditions())));
    exports.function("setConditions", |call| {
        let List(names) = call.arg(0)?;
        call.state::<resolve::Conditions>().0.replace(names);
        Ok(())
    });
    exports.function("resolve", |call| {
        let url = resolve::for_import(&call.arg::<String>(0)?, &call.arg::<String>(1)?)?;
        call.reply(&*url)
    });
    exports.function("resolveAlias", |call| {
        let (specifier, importer): (String, String) = (call.arg(0)?, call.arg(1)?);
        call.reply(tsconfig::resolve_alias(&specifier, Path::new(&importer)).as_deref().and_then(Path::to_str))
    });
    exports.function("declaredFormat", |call| {
        let source = Source::new(&call.arg::<String>(0)?, "");
        call.reply(name_of(&source, source.declared_format()?.filter(|_| source.has_known_extension())))
    });
    exports.function("read", read);
}

pub fn are_on() -> bool {
    Agent::current().state::<AreOn>().0.get()
}

fn name_of(source: &Source, format: Option<Format>) -> Option<&'static str> {
    Some(match (format?, source.is_transformed) {
        (Format::Json, _) => "json",
        (Format::Module, false) => "module",
        (Format::CommonJs, false) => "commonjs",
        (Format::Module, true) => "module-typescript",
        (Format::CommonJs, true) => "commonjs-typescript",
    })
}

/// The text at a URL and, if asked for, its format.
fn read(call: &mut Call) -> Result<()> {
    let (url, wants_format): (String, bool) = (call.arg(0)?, call.arg(1)?);
    let source = graph::read(call.scope, &resolve::check_scheme_of(&url)?)?;
    if !wants_format || !source.has_known_extension() {
        return call.reply((&*source.original, ()));
    }
    if source.declared_format()?.is_none() {
        // What does not parse may be meant for a hook.
        _ = failure::attempt(call.scope, |scope| compile::by_syntax(scope, &source).map(drop))?;
    }
    let format = source.declared_format()?.unwrap_or(Format::CommonJs);
    call.reply((&*source.original, name_of(&source, Some(format))))
}

pub fn resolve(scope: &mut Scope, specifier: &str, referrer: Option<&str>, attributes: Attributes) -> Result<Arc<str>> {
    let url = call_builtin(scope, "node/internal/modules/hooks", "resolveImport", (specifier, referrer, attributes))?;
    String::from_js(scope, url).map(Into::into)
}

pub enum Loaded {
    Builtin,
    /// CommonJS that is left to `require`, and to whatever has been put in `require.extensions`.
    Required(Arc<Source>),
    Source(Arc<Source>),
}

pub fn load(scope: &mut Scope, url: &str) -> Result<Loaded> {
    let answer = call_builtin(scope, "node/internal/modules/hooks", "loadImport", (url,))?;
    let List(answer) = List::<Value>::from_js(scope, answer)?;
    let (format, text) = (String::from_js(scope, answer[0])?, Option::<String>::from_js(scope, answer[1])?);
    Ok(match text {
        _ if format == "builtin" => Loaded::Builtin,
        Some(text) => Loaded::Source(source_of(url, &format, &text)),
        None if format == "addon" => Loaded::Required(source_of(url, "commonjs", "")),
        None => Loaded::Required(source_of(url, &format, &graph::read(scope, url)?.original)),
    })
}

/// A source for this agent alone. `format` is one of Node's names.
pub fn source_of(url: &str, format: &str, text: &str) -> Arc<Source> {
    let mut source = Source::new(url, text);
    // A hook that only passes a TypeScript file on need not know the names of its formats.
    let is_as_saved = || {
        address::file_path(url).and_then(|path| std::fs::read(path).ok()).is_some_and(|saved| saved == text.as_bytes())
    };
    source.is_transformed = format.ends_with("typescript") || source.is_transformed && is_as_saved();
    match format.trim_end_matches("-typescript") {
        "module" => source.format = Format::Module.into(),
        "commonjs" => source.format = Format::CommonJs.into(),
        "json" => source.format = Format::Json.into(),
        _ => {}
    }
    Arc::new(source)
}
