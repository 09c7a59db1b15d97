//! V8's API hides that a private name is a symbol.
#![allow(unsafe_code, reason = "changes a handle's type")]

/// A key that JavaScript can use. Reflection never shows it.
pub fn as_symbol(private: v8::Local<v8::Private>) -> v8::Local<v8::Value> {
    // SAFETY: it is a symbol, as the build checks.
    unsafe { std::mem::transmute(private) }
}
