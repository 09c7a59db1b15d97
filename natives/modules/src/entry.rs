//! The binding with which the core starts an agent's script, and finds places in it.

use crate::compile::{self, Compiled};
use crate::failure::{self, attempt};
use crate::graph::{self, Graph};
use crate::hooks::{self, Loaded};
use crate::source::{Format, Position, Source};
use crate::{address, host, resolve};
use heddle_runtime::Agent;
use heddle_runtime::bind::{Call, Error, Exports, FromJs, List, Record, Result, Scope, ToJs, Value, name};
use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

pub fn install(exports: &mut Exports) {
    exports.function("runEntry", run_entry);
    exports.function("entryFormat", entry_format);
    exports.function("resolveEntry", resolve_entry);
    exports.function("importModule", import_module);
    exports.function("stalledAwait", stalled_await);
    exports.function("locate", locate);
    exports.function("sourceLine", source_line);
    exports.function("loadedFiles", |call| call.reply(List(Vec::from_iter(Graph::current().loaded_files()))));
}

/// The source that `entryFormat` read, kept for `runEntry` because a pipe can be read only once.
#[derive(Default)]
struct ReadAhead(Cell<Option<(String, Entry)>>);

#[derive(Clone)]
struct Entry {
    source: Arc<Source>,
    /// Hooks have left it to `require`.
    is_required: bool,
}

fn has_scheme(location: &str) -> bool {
    ["file:", "data:", "blob:", "http:", "https:", "node:"].iter().any(|scheme| location.starts_with(scheme))
}

fn to_url(location: String) -> Result<String> {
    if has_scheme(&location) { Ok(location) } else { address::file_url(Path::new(&location)) }
}

fn resolve_entry(call: &mut Call) -> Result<()> {
    let location: String = call.arg(0)?;
    let url = match call.arg::<Option<String>>(1)? {
        Some(base) if base.starts_with("file:") && !has_scheme(&location) => {
            // A path's own characters must not be read as a query or a fragment.
            address::join(&base, &location.replace('#', "%23").replace('?', "%3F"))
                .ok_or_else(|| Error::type_error(format!("Invalid URL '{location}'")).code("ERR_INVALID_URL"))?
        }
        _ => to_url(location)?,
    };
    call.reply(url)
}

fn read_entry(scope: &mut Scope, location: &str) -> Result<Entry> {
    if let Some((_, entry)) = Agent::current().state::<ReadAhead>().0.take().filter(|(read, _)| read == location) {
        return Ok(entry);
    }
    let url = to_url(location.into())?;
    if !hooks::are_on() {
        return Ok(Entry { source: graph::read(scope, &resolve::for_entry(&url)?)?, is_required: false });
    }
    // A hook may find what is no file.
    let url = hooks::resolve(scope, resolve::for_entry(&url).as_deref().unwrap_or(&url), None, List(Vec::new()))?;
    match hooks::load(scope, &url)? {
        Loaded::Builtin => Err(Error::new(format!("Cannot run the built-in module {url} as a program"))),
        Loaded::Required(source) => Ok(Entry { source, is_required: true }),
        Loaded::Source(source) => Ok(Entry { source, is_required: false }),
    }
}

/// Marks what `step` throws as a failure to load, so that the core can tell it from a script's own exception.
fn loading<'s, T>(scope: &mut Scope<'s, '_>, step: impl FnOnce(&mut Scope<'s, '_>) -> Result<T>) -> Result<T> {
    attempt(scope, step)?.or_else(|caught| {
        failure::set_hidden(scope, caught.exception, "loadFailed", true)?;
        Err(failure::throw(scope, caught.exception))
    })
}

fn entry_format(call: &mut Call) -> Result<()> {
    let (location, text): (String, Option<String>) = (call.arg(0)?, call.arg(1)?);
    let format = loading(call.scope, |scope| {
        if let Some(text) = text {
            let source = Arc::new(Source::new(&to_url(location)?, &text));
            compile::by_syntax(scope, &source)?;
            return source.declared_format();
        }
        let entry = read_entry(scope, &location)?;
        let source = entry.source.clone();
        if source.declared_format()?.is_none() {
            compile::detecting(scope, &source)?;
        }
        Agent::current().state::<ReadAhead>().0.set(Some((location, entry)));
        source.declared_format()
    })?;
    call.reply(if format == Some(Format::Module) { "module" } else { "commonjs" })
}

enum Ready<'s> {
    Module(v8::Local<'s, v8::Module>),
    Script(v8::Local<'s, v8::Script>),
    File(Arc<Source>),
}

fn run_entry(call: &mut Call) -> Result<()> {
    let location = call.arg(0)?;
    let options: Option<v8::Local<v8::Object>> = call.arg(1)?;
    let scope = &mut *call.scope;
    let mut option = |key| match options {
        Some(options) => {
            let value = options.get(scope, name(scope, key).into()).ok_or(Error::THROWN)?;
            Option::<String>::from_js(scope, value)
        }
        None => Ok(None),
    };
    let (text, format) = (option("source")?, option("format")?);
    let ready = loading(scope, |scope| load_entry(scope, location, text, format.as_deref()))?;
    heddle_runtime::observer().inspect(|observer| (observer.before_script)());
    match ready {
        Ready::Module(module) => {
            let finished = graph::evaluate(scope, module)?;
            call.reply(finished)
        }
        Ready::Script(script) => script.run(scope).map(drop).ok_or(Error::THROWN),
        Ready::File(source) => {
            heddle_runtime::call_builtin(scope, "node/internal/modules/commonjs", "runMain", (source.filename(),))
                .map(drop)
        }
    }
}

fn load_entry<'s>(
    scope: &mut Scope<'s, '_>,
    location: String,
    text: Option<String>,
    format: Option<&str>,
) -> Result<Ready<'s>> {
    let source = match &text {
        Some(text) => Arc::new(Source::new(&to_url(location)?, text)),
        None => match read_entry(scope, &location)? {
            Entry { source, is_required: true } if matches!(format, None | Some("commonjs")) => {
                return Ok(Ready::File(source));
            }
            Entry { source, .. } => source,
        },
    };
    let compiled = match format {
        Some("classic") => return compile::script(scope, &source).map(Ready::Script),
        Some("module") => Compiled::Module(compile::module(scope, &source)?),
        Some(_) if text.is_some() => return load_snippet(scope, &source),
        Some(_) => Compiled::CommonJs(compile::commonjs(scope, &source)?),
        None if text.is_some() => compile::by_syntax(scope, &source)?,
        None => compile::detecting(scope, &source)?,
    };
    let graph = Graph::current();
    match compiled {
        Compiled::Module(module) => {
            let record = graph.add_module(scope, source, module);
            graph.entry.get_or_init(|| record.clone());
            graph.link(scope, record).map(Ready::Module)
        }
        _ if text.is_some() => load_snippet(scope, &source),
        Compiled::CommonJs(function) => {
            graph.prepare(scope, &source, function);
            Ok(Ready::File(source))
        }
        Compiled::Json(_) => Ok(Ready::File(source)),
    }
}

/// CommonJS that comes from no file runs as a script, with `require` and its companions as globals.
fn load_snippet<'s>(scope: &mut Scope<'s, '_>, source: &Arc<Source>) -> Result<Ready<'s>> {
    let script = compile::script(scope, source)?;
    heddle_runtime::call_builtin(scope, "node/internal/modules/commonjs", "exposeGlobals", (source.filename(),))?;
    Ok(Ready::Script(script))
}

fn import_module(call: &mut Call) -> Result<()> {
    let (specifier, referrer, attributes) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let namespace = host::import_later(call.scope, specifier, referrer, attributes, true)?;
    call.reply(namespace)
}

fn describe<'s>(scope: &mut Scope<'s, '_>, script_name: &str, position: Position) -> Result<Value<'s>> {
    let Some(source) = Graph::current().source_named(script_name) else { return ().to_js(scope) };
    let Position { line, column } = source.original_position(position);
    let fields = vec![
        ("url", source.url.to_js(scope)?),
        ("line", line.to_js(scope)?),
        ("column", column.to_js(scope)?),
        ("sourceLine", source.line(line).unwrap_or("").to_js(scope)?),
    ];
    Record(fields).to_js(scope)
}

fn stalled_await(call: &mut Call) -> Result<()> {
    let scope = &mut *call.scope;
    let Some(module) = Graph::current().entry.get().map(|entry| v8::Local::new(scope, &entry.module)) else {
        return Ok(());
    };
    if module.get_status() != v8::ModuleStatus::Evaluated {
        return Ok(());
    }
    let stalled = module.get_stalled_top_level_await_message(scope);
    let Some((script, position)) = stalled.first().and_then(|(_, message)| failure::place_of(scope, *message)) else {
        return Ok(());
    };
    let place = describe(scope, &script, position)?;
    call.reply(place)
}

fn locate(call: &mut Call) -> Result<()> {
    let script_name: String = call.arg(0)?;
    let position = Position { line: call.arg(1)?, column: call.arg(2)? };
    let place = describe(call.scope, &script_name, position)?;
    call.reply(place)
}

fn source_line(call: &mut Call) -> Result<()> {
    let source = Graph::current().source_named(&call.arg::<String>(0)?);
    let number = call.arg(1)?;
    call.reply(source.as_ref().and_then(|source| source.line(number)))
}
