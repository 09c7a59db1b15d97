//! The binding behind `require` and the rest of `js/modules/`.

use crate::compile::{self, Compiled};
use crate::graph::Graph;
use crate::source::{Position, Source};
use crate::{address, builtins, files, host, resolve, synthetic, typescript};
use heddle_runtime::bind::{Call, Error, Exports, Result};
use std::net::{Ipv4Addr, Ipv6Addr};
use std::path::Path;
use std::sync::Arc;

pub fn install(exports: &mut Exports) {
    exports.function("resolve", resolve);
    exports.function("addCondition", |call| {
        let name = call.arg(0)?;
        call.state::<resolve::Conditions>().0.borrow_mut().push(name);
        Ok(())
    });
    exports.function("builtinUrl", builtin_url);
    exports.function("builtinNames", |call| call.reply(format!("{} {}", builtins::UNPREFIXED, builtins::PREFIXED)));
    exports.function("loadBuiltin", load_builtin);
    exports.function("loadFile", load_file);
    exports.function("isCompiled", |call| {
        let (filename, graph): (String, _) = (call.arg(0)?, Graph::current());
        let is_module = || address::file_url(Path::new(&filename)).is_ok_and(|url| graph.module_at(&url).is_some());
        call.reply(graph.prepared.borrow().contains_key(&filename) || is_module())
    });
    exports.function("compileText", compile_text);
    exports.function("stripTypes", strip_types);
    exports.function("requireModule", require_module);
    exports.function("toPath", to_path);
    exports.function("originalPosition", original_position);
    exports.function("refreshBuiltins", |call| synthetic::refresh_builtins(call.scope));
    exports.function("ipVersion", ip_version);
}

fn resolve(call: &mut Call) -> Result<()> {
    let (extensions, folders): (Option<String>, Option<String>) = (call.arg(2)?, call.arg(3)?);
    let custom = resolve::Custom { extensions: extensions.as_deref(), folders: folders.as_deref() };
    let found = resolve::for_require(&call.arg::<String>(0)?, &call.arg::<String>(1)?, custom)?;
    call.reply(&*found)
}

fn builtin_url(call: &mut Call) -> Result<()> {
    let url = builtins::url_of(&call.arg::<String>(0)?);
    call.reply(url)
}

fn load_builtin(call: &mut Call) -> Result<()> {
    let url: String = call.arg(0)?;
    let exports = builtins::exports(call.scope, &url)?;
    call.reply(exports)
}

fn load_file(call: &mut Call) -> Result<()> {
    let filename: String = call.arg(0)?;
    let graph = Graph::current();
    let prepared = graph.prepared.borrow_mut().remove(&filename);
    if let Some(function) = prepared {
        let function = v8::Local::new(call.scope, function);
        return call.reply(("commonjs", function));
    }
    // Only hooks give a format and a text, or a URL for a filename.
    let (format, text): (Option<String>, Option<String>) = (call.arg(1)?, call.arg(2)?);
    let url = if address::is_url(&filename) { filename } else { address::file_url(Path::new(&filename))? };
    if graph.module_at(&url).is_none() {
        let source = match text {
            Some(text) => crate::hooks::source_of(&url, &format.unwrap_or_default(), &text),
            None => files::load(&url)?,
        };
        match compile::detecting(call.scope, &source)? {
            Compiled::CommonJs(function) => return call.reply(("commonjs", function)),
            Compiled::Json(value) => return call.reply(("json", value)),
            Compiled::Module(module) => graph.add_module(call.scope, source, module),
        };
    }
    call.reply(("module", url))
}

fn compile_text(call: &mut Call) -> Result<()> {
    let url = address::file_url(Path::new(&call.arg::<String>(1)?))?;
    let source = Arc::new(Source::new(&url, &call.arg::<String>(0)?));
    let function = compile::commonjs(call.scope, &source)?;
    call.reply(function)
}

fn strip_types(call: &mut Call) -> Result<()> {
    let path = Path::new("source.ts");
    let code = typescript::transform(path, &call.arg::<String>(0)?, false, &typescript::Settings::of(path)).map_err(
        |failure| {
            let Position { line, column } = failure.position;
            Error::syntax(format!("{} ({line}:{column})", failure.message)).code("ERR_INVALID_TYPESCRIPT_SYNTAX")
        },
    )?;
    call.reply(&*code.text.utf8)
}

fn require_module(call: &mut Call) -> Result<()> {
    let url: Arc<str> = call.arg::<String>(0)?.into();
    let module = Graph::current().load(call.scope, &url, false)?;
    if module.is_graph_async() {
        let message = format!("Cannot require() {}: it uses top-level await, so use import()", address::display(&url));
        return Err(Error::new(message).code("ERR_REQUIRE_ASYNC_MODULE"));
    }
    let namespace = host::evaluate_now(call.scope, module)?;
    call.reply(namespace)
}

fn to_path(call: &mut Call) -> Result<()> {
    let location: String = call.arg(0)?;
    let url = if location.starts_with("file:") { location } else { address::file_url(Path::new(&location))? };
    let path = address::file_path(&url).ok_or_else(|| files::not_local(&url))?;
    call.reply(&*path.to_string_lossy())
}

fn original_position(call: &mut Call) -> Result<()> {
    let position = Position { line: call.arg(1)?, column: call.arg(2)? };
    let source = Graph::current().source_named(&call.arg::<String>(0)?);
    let Position { line, column } = source.map_or(position, |source| source.original_position(position));
    call.reply((line, column))
}

fn ip_version(call: &mut Call) -> Result<()> {
    let text: String = call.arg(0)?;
    let is_zone =
        |zone: &str| !zone.is_empty() && zone.chars().all(|c| c.is_ascii_alphanumeric() || "-.:_".contains(c));
    let without_zone = text.split_once('%').filter(|(_, zone)| is_zone(zone)).map_or(&*text, |(address, _)| address);
    call.reply(match (text.parse::<Ipv4Addr>(), without_zone.parse::<Ipv6Addr>()) {
        (Ok(_), _) => 4,
        (_, Ok(_)) => 6,
        _ => 0,
    })
}
