//! Catches the errors of loading, and tells them where in the source they belong.

use crate::graph::Graph;
use crate::source::Position;
use heddle_runtime::bind::{Error, Result, Scope, ToJs, Value, name};

pub struct Caught<'s> {
    pub exception: Value<'s>,
    pub message: Option<v8::Local<'s, v8::Message>>,
}

/// Runs `step` and catches what it throws. The outer error means that the agent is being terminated.
pub fn attempt<'s, T>(
    scope: &mut Scope<'s, '_>,
    step: impl FnOnce(&mut Scope<'s, '_>) -> Result<T>,
) -> Result<std::result::Result<T, Caught<'s>>> {
    v8::tc_scope!(let catcher, scope);
    let error = match step(catcher) {
        Ok(value) => return Ok(Ok(value)),
        Err(error) => error,
    };
    if catcher.has_terminated() || catcher.is_execution_terminating() {
        return Err(Error::THROWN);
    }
    Ok(Err(match catcher.exception() {
        Some(exception) => Caught { exception, message: catcher.message() },
        None => Caught { exception: error.to_js(catcher)?, message: None },
    }))
}

pub fn throw(scope: &mut Scope, exception: Value) -> Error {
    scope.throw_exception(exception);
    Error::THROWN
}

pub fn set_hidden(scope: &mut Scope, target: Value, key: &str, value: impl ToJs) -> Result<()> {
    if let Ok(object) = target.try_cast::<v8::Object>() {
        let value = value.to_js(scope)?;
        object.define_own_property(scope, name(scope, key).into(), value, v8::PropertyAttribute::DONT_ENUM);
    }
    Ok(())
}

/// The script's name and the position that V8 gives in a message.
pub fn place_of(scope: &mut Scope, message: v8::Local<v8::Message>) -> Option<(String, Position)> {
    let script = message.get_script_resource_name(scope)?.try_cast::<v8::String>().ok()?.to_rust_string_lossy(scope);
    let line = message.get_line_number(scope)? as u32;
    Some((script, Position { line, column: (message.get_start_column() as u32).saturating_add(1) }))
}

impl Caught<'_> {
    /// Throws a syntax or link error again, placed where V8 found it.
    pub fn throw_placed(self, scope: &mut Scope) -> Error {
        let place = self.message.and_then(|message| place_of(scope, message));
        match place.and_then(|(script, position)| Some((Graph::current().source_named(&script)?, position))) {
            Some((source, position)) => {
                throw_at(scope, self.exception, &source.url, source.original_position(position))
            }
            None => throw(scope, self.exception),
        }
    }
}

/// Throws an error that no running code caused: `position` becomes the top frame of its stack.
pub fn throw_at(scope: &mut Scope, exception: Value, url: &str, position: Position) -> Error {
    let mut place = || {
        let Ok(error) = exception.try_cast::<v8::Object>() else { return Ok(()) };
        // An error that has passed through several importers keeps its first place.
        if error.has_own_property(scope, name(scope, "line").into()).ok_or(Error::THROWN)? {
            return Ok(());
        }
        let Position { line, column } = position;
        let stack = error.get(scope, name(scope, "stack").into()).ok_or(Error::THROWN)?;
        if let Ok(stack) = stack.try_cast::<v8::String>() {
            let stack = stack.to_rust_string_lossy(scope);
            let (heading, frames) = stack.split_at(stack.find("\n    at ").unwrap_or(stack.len()));
            set_hidden(scope, exception, "stack", format!("{heading}\n    at {url}:{line}:{column}{frames}"))?;
        }
        set_hidden(scope, exception, "url", url)?;
        set_hidden(scope, exception, "line", line)?;
        set_hidden(scope, exception, "column", column)
    };
    place().err().unwrap_or_else(|| throw(scope, exception))
}
