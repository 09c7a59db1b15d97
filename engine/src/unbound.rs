//! To V8, an unbound script or module is the part of a function that belongs to no context. Its API hides that.

use v8::{Local, PinScope, UnboundScript};

/// Of a function from `compile_function`. Its code cache is the function's, and it keeps no context alive.
pub fn of_function<'s>(scope: &PinScope<'s, '_>, function: Local<v8::Function>) -> Local<'s, UnboundScript> {
    // SAFETY: a bound script is a function, as the build checks.
    unsafe { std::mem::transmute::<Local<v8::Function>, Local<v8::Script>>(function) }.get_unbound_script(scope)
}

pub fn of_module<'s>(scope: &PinScope<'s, '_>, module: Local<v8::Module>) -> Local<'s, UnboundScript> {
    // SAFETY: the two are the same kind of object, as the build checks.
    unsafe { std::mem::transmute(module.get_unbound_module_script(scope)) }
}
