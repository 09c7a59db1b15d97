//! Rust values that a script holds through an opaque handle.

use super::convert::expected;
use super::{FromJs, Result, Scope, ToJs, Value};
use crate::Agent;
use slab::Slab;
use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

/// A value that lives until its handle is collected or its agent ends. Its `Drop` must not call V8.
///
/// V8 sees only the handle. A value that holds more than a few KiB declares that with an [`ExternalMemory`].
///
/// [`ExternalMemory`]: crate::ExternalMemory
pub struct Resource<T>(pub Rc<T>);

/// A value, and the watch on its handle.
type Entry = (Rc<dyn Any>, v8::Weak<v8::External>);

#[derive(Default)]
struct Resources(RefCell<Slab<Entry>>);

impl<T> Resource<T> {
    pub fn new(value: T) -> Self {
        Self(Rc::new(value))
    }
}

impl<T> std::ops::Deref for Resource<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: 'static> ToJs for Resource<T> {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        let resources = Agent::current().state::<Resources>();
        // Allocating the handle may collect others and free their keys, so claim this one first.
        let key = resources.0.borrow_mut().insert((self.0, v8::Weak::empty(scope)));
        let handle = v8::External::new(scope, std::ptr::without_provenance_mut(key));
        let owner = Rc::downgrade(&resources);
        let release = move |_: &mut v8::Isolate| {
            let released = owner.upgrade().map(|resources| resources.0.borrow_mut().try_remove(key));
            drop(released);
        };
        let watch = v8::Weak::with_finalizer(scope, handle, Box::new(release));
        resources.0.borrow_mut()[key].1 = watch;
        Ok(handle.into())
    }
}

impl<'s, T: 'static> FromJs<'s> for Resource<T> {
    fn from_js(_: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        let find = |handle: v8::Local<v8::External>| {
            let resources = Agent::current().state::<Resources>();
            let value = resources.0.borrow().get(handle.value().addr())?.0.clone();
            value.downcast().ok()
        };
        value.try_cast().ok().and_then(find).map(Self).ok_or_else(|| expected("a native handle"))
    }
}
