//! JavaScript functions that Rust keeps and calls later.

use super::{FromJs, Result, Scope, Value};
use crate::Agent;

/// The arguments of a call: `()` or a tuple of [`super::ToJs`] values.
pub trait Arguments {
    fn spread<'s>(self, scope: &mut Scope<'s, '_>) -> Result<impl AsRef<[Value<'s>]> + use<'s, Self>>;
}

impl Arguments for () {
    fn spread<'s>(self, _: &mut Scope<'s, '_>) -> Result<impl AsRef<[Value<'s>]> + use<'s>> {
        Ok([])
    }
}

/// A function, with the async context in which it was handed over. It must not outlive its agent.
#[derive(Clone)]
pub struct Callback {
    function: v8::Global<v8::Function>,
    async_context: Option<v8::Global<v8::Value>>,
}

impl<'s> FromJs<'s> for Callback {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        let function = v8::Local::<v8::Function>::from_js(scope, value)?;
        let async_context = scope.get_continuation_preserved_embedder_data();
        Ok(Self {
            function: v8::Global::new(scope, function),
            async_context: (!async_context.is_undefined()).then(|| v8::Global::new(scope, async_context)),
        })
    }
}

impl Callback {
    /// Runs the function as one task: what it throws is reported, and a checkpoint follows.
    /// Call this from the loop only, never from inside a native function.
    pub fn run(&self, scope: &mut Scope, arguments: impl Arguments) {
        Agent::current().run_task(scope, |scope| {
            if let Some(async_context) = &self.async_context {
                scope.set_continuation_preserved_embedder_data(v8::Local::new(scope, async_context));
            }
            let arguments = arguments.spread(scope)?;
            v8::Local::new(scope, &self.function).call(scope, v8::undefined(scope).into(), arguments.as_ref());
            Ok(())
        });
    }
}
