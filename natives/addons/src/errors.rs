//! Statuses, exceptions and fatal errors.

use crate::abi::{Items, Local, OrStatus, Out, Result, Scope, Status, Value};
use crate::env::{Env, LastError};
use crate::strings::utf8;
use heddle_runtime::bind::{Error, ToJs, name};
use heddle_runtime::{call_builtin, warn};
use std::ffi::CStr;

/// Addons put these in their own errors, so they are worded as in Node.
fn describe(status: Status) -> Option<&'static CStr> {
    Some(match status {
        Status::Ok => return None,
        Status::InvalidArg => c"Invalid argument",
        Status::ObjectExpected => c"An object was expected",
        Status::StringExpected => c"A string was expected",
        Status::NameExpected => c"A string or symbol was expected",
        Status::FunctionExpected => c"A function was expected",
        Status::NumberExpected => c"A number was expected",
        Status::BooleanExpected => c"A boolean was expected",
        Status::ArrayExpected => c"An array was expected",
        Status::GenericFailure => c"Unknown failure",
        Status::PendingException => c"An exception is pending",
        Status::Cancelled => c"The async work item was cancelled",
        Status::EscapeCalledTwice => c"napi_escape_handle already called on scope",
        Status::HandleScopeMismatch => c"Invalid handle scope usage",
        Status::CallbackScopeMismatch => c"Invalid callback scope usage",
        Status::QueueFull => c"Thread-safe function queue is full",
        Status::Closing => c"Thread-safe function handle is closing",
        Status::BigintExpected => c"A bigint was expected",
        Status::DateExpected => c"A date was expected",
        Status::ArraybufferExpected => c"An arraybuffer was expected",
        Status::DetachableArraybufferExpected => c"A detachable arraybuffer was expected",
        Status::WouldDeadlock => c"Main thread would deadlock",
        Status::CannotRunJs => c"Cannot run JavaScript",
    })
}

/// Makes one of our own errors the pending exception.
#[cold]
pub fn raise(env: &Env, error: Error) -> Status {
    if let Ok(exception) = error.to_js(&mut env.host.scope()) {
        env.throw(exception);
    }
    Status::PendingException
}

type Class = fn(&Scope, Local<v8::String>) -> Local;

fn new_error(scope: &Scope, class: Class, code: Option<Local<v8::String>>, message: Local<v8::String>) -> Local {
    let error = class(scope, message);
    if let (Some(code), Ok(object)) = (code, error.try_cast::<v8::Object>()) {
        object.create_data_property(scope, name(scope, "code").into(), code.into());
    }
    error
}

fn create(scope: &Scope, class: Class, code: Value, message: Value) -> Result<Local> {
    let message = message.cast(Status::StringExpected)?;
    let code = code.optional().map(|_| code.cast(Status::StringExpected)).transpose()?;
    Ok(new_error(scope, class, code, message))
}

fn throw(env: &Env, scope: &Scope, class: Class, code: Items<u8>, message: Items<u8>) -> Result {
    let code = code.until_zero().ok().map(|code| utf8(scope, code)).transpose()?;
    env.throw(new_error(scope, class, code, utf8(scope, message.until_zero()?)?));
    Ok(())
}

macro_rules! error_classes {
    ($($class:ident: $create:ident, $throw:ident;)*) => {
        api! {$(
            plain fn $create(_, scope, code: Value, message: Value, result: Out<Value>) {
                result.set(create(scope, v8::Exception::$class, code, message)?)
            }

            unless_throwing fn $throw(env, scope, code: Items<u8>, message: Items<u8>) {
                throw(env, scope, v8::Exception::$class, code, message)
            }
        )*}
    };
}

error_classes! {
    error: napi_create_error, napi_throw_error;
    type_error: napi_create_type_error, napi_throw_type_error;
    range_error: napi_create_range_error, napi_throw_range_error;
    syntax_error: node_api_create_syntax_error, node_api_throw_syntax_error;
}

api! {
    // It succeeds in an agent that is being terminated too, since C++ addons abort the process if it does not.
    unless_throwing fn napi_throw(env, _, error: Value) {
        env.throw(error.get()?);
        Ok(())
    }

    plain fn napi_is_exception_pending(env, _, result: Out<bool>) {
        result.set(env.is_throwing())
    }

    plain fn napi_get_and_clear_last_exception(env, scope, result: Out<Value>) {
        result.check()?;
        result.set(env.exception.take().map_or(v8::undefined(scope).into(), |error| v8::Local::new(scope, error)))
    }

    script fn napi_fatal_exception(_, scope, error: Value) {
        call_builtin(scope, "base/uncaught", "reportException", (error.get()?,)).ok().map(drop).or_fail()
    }
}

export! {
    fn napi_get_last_error_info(env: Option<&Env>, result: Out<*const LastError>) -> Status {
        let Some(Env { last_error, .. }) = env else { return Status::InvalidArg };
        last_error.message.set(describe(last_error.status.get()).map_or(std::ptr::null(), CStr::as_ptr));
        result.set(std::ptr::from_ref(last_error)).into()
    }

    fn napi_fatal_error(place: Items<u8>, place_length: usize, message: Items<u8>, message_length: usize) -> ! {
        let [place, message] = [place.text(place_length), message.text(message_length)]
            .map(|text| String::from_utf8_lossy(text.unwrap_or_default()));
        warn(&format!("an addon gave up. FATAL ERROR: {place} {message}"));
        std::process::abort()
    }
}
