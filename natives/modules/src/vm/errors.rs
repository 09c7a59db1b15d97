//! `displayErrors`: puts the line that failed at the head of an error's stack.

use heddle_runtime::bind::{Error, Result, Scope, Value, name};

pub fn displaying<'s, T>(scope: &mut Scope<'s, '_>, step: impl FnOnce(&mut Scope<'s, '_>) -> Option<T>) -> Result<T> {
    v8::tc_scope!(let scope, scope);
    if let Some(value) = step(scope) {
        return Ok(value);
    }
    if let (false, Some(exception), Some(message)) = (scope.has_terminated(), scope.exception(), scope.message()) {
        // A getter of the error may throw too, and must not replace it.
        v8::tc_scope!(let scope, scope);
        add_line(scope, exception, message);
    }
    scope.rethrow();
    Err(Error::THROWN)
}

fn add_line(scope: &mut Scope, exception: Value, message: v8::Local<v8::Message>) -> Option<()> {
    let error = exception.try_cast::<v8::Object>().ok()?;
    let mark = v8::Private::for_api(scope, Some(name(scope, "heddle:displayed")));
    if error.has_private(scope, mark)? {
        return None;
    }
    error.set_private(scope, mark, exception)?;
    let place = (message.get_script_resource_name(scope), message.get_line_number(scope).map(|line| line as i32));
    // On the first line, a column includes `columnOffset` and a position does not.
    let start = (message.get_start_column() as i32).min(message.get_start_position());
    let columns =
        (start, start.saturating_add(message.get_end_column().wrapping_sub(message.get_start_column()) as i32));
    let arguments = (error, place, columns, message.get_source_line(scope));
    heddle_runtime::call_builtin(scope, "node/internal/vm/compiling", "addSourceLine", arguments).ok().map(drop)
}
