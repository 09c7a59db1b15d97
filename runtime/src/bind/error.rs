//! Failures of native functions, and their form as JavaScript errors.

use super::{Scope, ToJs, Value, name};
use std::borrow::Cow;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, Copy)]
enum Class {
    Plain,
    Type,
    Range,
    Syntax,
}

#[derive(Debug, Clone)]
enum Property {
    Text(Cow<'static, str>),
    Number(f64),
}

#[derive(Debug, Clone)]
struct Details {
    class: Class,
    message: String,
    properties: Vec<(&'static str, Property)>,
}

/// An error to throw. It holds no V8 handle, so it can come from any thread.
#[derive(Debug, Clone)]
pub struct Error(Option<Box<Details>>);

impl Error {
    /// V8 already has an exception pending, or is terminating: `result.ok_or(Error::THROWN)?`.
    pub const THROWN: Error = Error(None);

    fn of(class: Class, message: String) -> Self {
        Self(Some(Box::new(Details { class, message, properties: Vec::new() })))
    }

    pub fn new(message: impl Into<String>) -> Self {
        Self::of(Class::Plain, message.into())
    }

    pub fn type_error(message: impl Into<String>) -> Self {
        Self::of(Class::Type, message.into())
    }

    pub fn range(message: impl Into<String>) -> Self {
        Self::of(Class::Range, message.into())
    }

    pub fn syntax(message: impl Into<String>) -> Self {
        Self::of(Class::Syntax, message.into())
    }

    /// The system refused another thread.
    pub fn no_thread(cause: std::io::Error) -> Self {
        Self::new(format!("Cannot start a thread: {cause}")).code("EAGAIN")
    }

    pub fn code(self, code: impl Into<Cow<'static, str>>) -> Self {
        self.with_text("code", code)
    }

    pub fn with_text(self, key: &'static str, text: impl Into<Cow<'static, str>>) -> Self {
        self.with(key, Property::Text(text.into()))
    }

    pub fn with_number(self, key: &'static str, number: impl Into<f64>) -> Self {
        self.with(key, Property::Number(number.into()))
    }

    fn with(mut self, key: &'static str, property: Property) -> Self {
        if let Some(details) = &mut self.0 {
            details.properties.push((key, property));
        }
        self
    }

    pub fn throw(self, scope: &mut Scope) {
        if let Ok(exception) = self.to_js(scope) {
            scope.throw_exception(exception);
        }
    }

    /// Whether this is [`Self::THROWN`].
    pub(super) fn is_thrown(&self) -> bool {
        self.0.is_none()
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.0.as_ref().map_or("An exception was thrown", |details| &details.message))
    }
}

impl std::error::Error for Error {}

impl ToJs for Error {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        let details = self.0.ok_or(Self::THROWN)?;
        let message = v8::String::new(scope, &details.message).unwrap_or_else(|| v8::String::empty(scope));
        let error = match details.class {
            Class::Plain => v8::Exception::error(scope, message),
            Class::Type => v8::Exception::type_error(scope, message),
            Class::Range => v8::Exception::range_error(scope, message),
            Class::Syntax => v8::Exception::syntax_error(scope, message),
        };
        let object = error.try_cast::<v8::Object>().map_err(|_| Self::THROWN)?;
        for (key, property) in details.properties {
            let value = match property {
                Property::Text(text) => text.as_ref().to_js(scope)?,
                Property::Number(number) => number.to_js(scope)?,
            };
            object.create_data_property(scope, name(scope, key).into(), value);
        }
        Ok(error)
    }
}
