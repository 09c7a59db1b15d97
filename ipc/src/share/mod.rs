//! Data that is written once, outside every heap, and from which each agent makes only the objects that it reads.
//!
//! A container that is cheap to make, with all that it holds, becomes a real frozen object. Any other is *lazy*: a proxy,
//! or for a map or set an object with methods, which `js/heddle/share/` answers for. Each object has two private marks:
//! its agent's handle for the memory, and its slot there. Structured clone sends those in its place.

mod format;
mod lend;
mod reader;
mod table;
mod writer;

pub use reader::{Memory, Reader, Setup};
pub(crate) use writer::write;
pub use writer::{Refusal, Written};

/// The first mark is the brand of platform objects, so that V8's serializer also asks about them.
pub fn marks<'s>(scope: &v8::PinScope<'s, '_>) -> [v8::Local<'s, v8::Private>; 2] {
    [heddle_engine::heap::PLATFORM_BRAND, "heddle#sharedSlot"]
        .map(|name| v8::Private::for_api(scope, v8::String::new(scope, name)))
}

/// An ordinary object with the marks of `value`, if that is shared. V8's serializer asks only about ordinary objects.
pub(crate) fn stand_in<'s>(
    scope: &v8::PinScope<'s, '_>,
    marks: [v8::Local<v8::Private>; 2],
    value: v8::Local<v8::Value>,
) -> Option<v8::Local<'s, v8::Value>> {
    let marked = value.try_cast::<v8::Proxy>().map_or(value, |proxy| proxy.get_target(scope));
    let marked = marked.try_cast::<v8::Object>().ok()?;
    marked.has_private(scope, marks[1]).filter(|&has| has)?;
    let object = v8::Object::new(scope);
    for mark in marks {
        object.set_private(scope, mark, marked.get_private(scope, mark)?)?;
    }
    Some(object.into())
}
