//! Turns a module into a function that makes a new instance of it, so that many instances share one compiled code.
//! `js/heddle/k6/instance.js` calls these functions, and `js/bindings/fibers.d.ts` describes the outline.

mod rewrite;

use crate::edits::Origins;
use crate::source::{Position, Source};
use crate::typescript::{self, Failure};
use crate::{compile, deep_stack, failure, files};
use heddle_runtime::bind::{Call, Error, Exports, Result, ToJs};
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub struct Factory {
    source: Arc<Source>,
    outline: String,
}

pub fn install(exports: &mut Exports) {
    exports.function("outline", |call| with_factory(call, |call, factory| call.reply(&*factory.outline)));
    exports.function("compile", |call| {
        with_factory(call, |call, factory| {
            let function = compile::script(call.scope, &factory.source)?.run(call.scope).ok_or(Error::THROWN)?;
            call.reply(function)
        })
    });
}

fn with_factory(call: &mut Call, action: impl FnOnce(&mut Call, &Factory) -> Result<()>) -> Result<()> {
    let url: String = call.arg(0)?;
    let source = match call.arg::<Option<String>>(1)? {
        Some(text) => given(&url, &text),
        None => files::load(&url)?,
    };
    match source.factory.get_or_try_init(|| make(&source)) {
        Ok(factory) => action(call, factory),
        Err(Failure { message, mut position }) => {
            if source.code().is_ok() {
                position = source.original_position(position);
            }
            crate::graph::Graph::current().name_source(&url, &source);
            let error = Error::syntax(message).to_js(call.scope)?;
            Err(failure::throw_at(call.scope, error, &url, position))
        }
    }
}

/// The process's one copy of a module that is no file.
fn given(url: &str, text: &str) -> Arc<Source> {
    static BY_URL: Lazy<Mutex<FxHashMap<String, Arc<Source>>>> = Lazy::new(Mutex::default);
    let mut sources = BY_URL.lock();
    let source = sources.entry(url.into()).or_insert_with(|| {
        let mut source = Source::new(url, text);
        source.is_transformed |= url.ends_with(".ts");
        Arc::new(source)
    });
    source.clone()
}

fn make(source: &Source) -> std::result::Result<Factory, Failure> {
    let code = &*source.code()?.text.utf8;
    // k6 runs even CommonJS in strict mode, but packages were written for Node.
    let is_strict = !source.url.contains("/node_modules/");
    let (edits, outline) = deep_stack::run(code, || rewrite::rewrite(code, is_strict))
        .unwrap_or_else(|| Err(typescript::failure_at(code, 0, "The file is too large to be parsed".into())))?;
    let (text, origins) = edits.apply(code);
    Ok(Factory { source: Arc::new(source.edited(&text, shifts(&text, code, &origins))), outline })
}

fn shifts(text: &str, code: &str, origins: &Origins) -> Vec<(Position, u32)> {
    let (mut in_text, mut in_code) = (positions_in(text), positions_in(code));
    let mut shifts = Vec::new();
    for (new, old) in origins.spans() {
        let (start, column) = (in_text(new.start), in_code(old.start).column);
        let (end, end_column) = (in_text(new.end), in_code(old.end).column);
        shifts.push((start, column));
        // V8 places a call at the function's name, or else at the parenthesis.
        if new.source_text(text).ends_with("()") && text[new.end as usize..].starts_with('(') {
            shifts.extend([(end, column), (Position { column: end.column + 1, ..end }, end_column + 1)]);
        } else {
            shifts.push((end, end_column));
        }
    }
    shifts
}

/// Gives the position of each offset, as long as they do not fall.
fn positions_in(text: &str) -> impl FnMut(u32) -> Position {
    let (mut done, mut position) = (0, Position { line: 1, column: 1 });
    move |offset| {
        let passed = &text[std::mem::replace(&mut done, offset as usize)..offset as usize];
        let (breaks, last) = crate::text::lines(passed).enumerate().last().unwrap_or_default();
        let column = if breaks == 0 { position.column } else { 1 } + last.encode_utf16().count() as u32;
        position = Position { line: position.line + breaks as u32, column };
        position
    }
}
