//! Objects through which a script holds a compiled script or module.
//! Unlike a `Resource`, they are no roots, so a cycle through a callback and a context is collected.
#![allow(unsafe_code, reason = "V8 has no checked cast to an unbound script")]

use heddle_runtime::Agent;
use heddle_runtime::bind::{Error, Result, Scope};
use std::cell::OnceCell;
use v8::{Data, Local, Object};

#[derive(Default)]
struct Template(OnceCell<v8::Global<v8::ObjectTemplate>>);

pub fn new<'s>(scope: &mut Scope<'s, '_>, compiled: Local<Data>) -> Result<Local<'s, Object>> {
    let state = Agent::current().state::<Template>();
    let template = state.0.get_or_init(|| {
        let template = v8::ObjectTemplate::new(scope);
        template.set_internal_field_count(1);
        v8::Global::new(scope, template)
    });
    let handle = Local::new(scope, template).new_instance(scope).ok_or(Error::THROWN)?;
    handle.set_internal_field(0, compiled);
    Ok(handle)
}

pub fn module<'s>(scope: &Scope<'s, '_>, handle: Local<Object>) -> Result<Local<'s, v8::Module>> {
    let module = handle.get_internal_field(scope, 0).and_then(|held| held.try_cast().ok());
    module.ok_or_else(|| Error::type_error("Expected a module"))
}

pub fn script<'s>(scope: &Scope<'s, '_>, handle: Local<Object>) -> Result<Local<'s, v8::UnboundScript>> {
    let held = handle.get_internal_field(scope, 0).filter(|held| !held.is_module());
    let held = held.ok_or_else(|| Error::type_error("Expected a script"))?;
    // SAFETY: handles stay in private fields of `js/node/`, and hold a module or an unbound script.
    // All kinds of `Local` have one layout.
    Ok(unsafe { std::mem::transmute::<Local<'s, Data>, Local<'s, v8::UnboundScript>>(held) })
}
