//! How Rust functions become callable from `js/`. A script reaches them with `binding(name)`.

mod bytes;
mod callback;
mod convert;
mod error;
mod resource;

pub use bytes::{Bytes, adopt_buffer, bytes_of, bytes_of_mut, check_writable};
pub use callback::{Arguments, Callback};
pub use convert::{FromJs, List, Record, ToJs, Utf16, name};
pub use error::{Error, Result};
pub use resource::Resource;

use crate::{Agent, io_pool};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

pub type Scope<'s, 'i> = v8::PinScope<'s, 'i>;
pub type Value<'s> = v8::Local<'s, v8::Value>;

/// A named group of native functions, installed in an agent when a script first asks for it.
#[derive(Clone, Copy)]
pub struct Binding {
    pub name: &'static str,
    pub install: fn(&mut Exports),
}

impl Binding {
    /// A new object with the binding's members.
    pub fn instantiate<'s>(&self, scope: &mut Scope<'s, '_>) -> v8::Local<'s, v8::Object> {
        let object = v8::Object::new(scope);
        (self.install)(&mut Exports { scope, object });
        object
    }
}

/// The object that `binding(name)` returns, while it is being filled.
pub struct Exports<'a, 's, 'i> {
    pub scope: &'a mut Scope<'s, 'i>,
    pub(crate) object: v8::Local<'s, v8::Object>,
}

impl Exports<'_, '_, '_> {
    /// `native` must be a plain `fn` item or a closure that captures nothing.
    pub fn function(&mut self, key: &str, native: impl Fn(&mut Call) -> Result<()> + Copy) {
        let function = v8::Function::builder(trampoline(native))
            .constructor_behavior(v8::ConstructorBehavior::Throw)
            .build(self.scope);
        self.value(key, function);
    }

    /// As [`Self::function`], with a twin that optimised code calls directly.
    pub fn fast_function(
        &mut self,
        key: &str,
        native: impl Fn(&mut Call) -> Result<()> + Copy,
        fast: &'static [v8::fast_api::CFunction],
    ) {
        let template = v8::FunctionTemplate::builder(trampoline(native)).build_fast(self.scope, fast);
        let function = template.get_function(self.scope);
        self.value(key, function);
    }

    pub fn value(&mut self, key: &str, value: impl ToJs) {
        // Fails only while the agent is being terminated, when nothing will read the object.
        if let Ok(value) = value.to_js(self.scope) {
            self.object.create_data_property(self.scope, name(self.scope, key).into(), value);
        }
    }
}

fn trampoline(
    native: impl Fn(&mut Call) -> Result<()> + Copy,
) -> impl for<'s, 'i> Fn(&mut Scope<'s, 'i>, v8::FunctionCallbackArguments<'s>, v8::ReturnValue<'s>) + Copy {
    move |scope, arguments, returned| {
        let mut call = Call { scope, arguments, returned };
        // A panic must not cross V8's frames: that would abort every agent.
        let outcome = catch_unwind(AssertUnwindSafe(|| native(&mut call)));
        if let Err(error) = outcome.unwrap_or_else(|_| Err(Error::new("Internal error in heddle"))) {
            throw_unless_terminated(call.scope, error);
        }
    }
}

/// A native may fail because its agent is being terminated, and then no `catch` may run.
#[cold]
fn throw_unless_terminated(scope: &mut Scope, error: Error) {
    let is_terminated = Agent::try_current().is_some_and(|agent| agent.remote.is_terminating());
    // Entering JavaScript makes V8 notice.
    if error.is_thrown() || !is_terminated || crate::call_builtin(scope, "core/agent", "now", ()).is_ok() {
        error.throw(scope);
    }
}

/// One call from JavaScript. An `Err` returned by the native function is thrown.
pub struct Call<'a, 's, 'i> {
    pub scope: &'a mut Scope<'s, 'i>,
    arguments: v8::FunctionCallbackArguments<'s>,
    returned: v8::ReturnValue<'s>,
}

impl<'s> Call<'_, 's, '_> {
    /// The argument at `index`, or a `TypeError`. Nothing is coerced, so no script runs.
    #[inline]
    pub fn arg<T: FromJs<'s>>(&mut self, index: i32) -> Result<T> {
        T::from_js(self.scope, self.arguments.get(index))
    }

    /// A property of an argument, which must be an object that our own JavaScript made.
    pub fn field<T: FromJs<'s>>(&mut self, index: i32, key: &str) -> Result<T> {
        let object: v8::Local<v8::Object> = self.arg(index)?;
        let value = object.get(self.scope, name(self.scope, key).into()).ok_or(Error::THROWN)?;
        T::from_js(self.scope, value)
    }

    /// The contents of an `ArrayBuffer` or view argument, without a copy.
    #[inline]
    pub fn bytes(&self, index: i32) -> Result<&[u8]> {
        bytes_of(self.arguments.get(index))
    }

    /// As [`Self::bytes`], for writing.
    #[inline]
    pub fn bytes_mut(&mut self, index: i32) -> Result<&mut [u8]> {
        bytes_of_mut(self.arguments.get(index))
    }

    /// Sets the return value.
    #[inline]
    pub fn reply(&mut self, value: impl ToJs) -> Result<()> {
        value.return_to(self.scope, &mut self.returned)
    }

    /// This agent's one `T`, made on first use and dropped when the agent ends.
    #[inline]
    pub fn state<T: Default + 'static>(&self) -> Rc<T> {
        Agent::current().state()
    }

    /// Runs `job` on the I/O pool and passes `(error, result)` to the function at `callback_index`.
    /// Where that argument is `undefined`, runs it here and returns or throws, so one native serves both forms.
    pub fn offload<T: ToJs + Send + 'static>(
        &mut self,
        callback_index: i32,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<()> {
        match self.arg::<Option<Callback>>(callback_index)? {
            None => {
                Agent::current().expect_blocking();
                self.reply(job()?)
            }
            Some(callback) => io_pool::submit(io_pool::Lane::Quick, job, move |scope, outcome| match outcome {
                Ok(value) => callback.run(scope, (v8::null(scope), value)),
                Err(error) => callback.run(scope, (error,)),
            }),
        }
    }

    /// As [`Self::offload`], for a job that may take seconds and cannot be interrupted. Even its synchronous form then
    /// runs on another thread, so that `terminate()` can end the agent and leave the job behind.
    pub fn offload_lengthy<T: ToJs + Send + 'static>(
        &mut self,
        callback_index: i32,
        is_lengthy: bool,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<()> {
        const LOOK_EVERY: std::time::Duration = std::time::Duration::from_millis(20);
        if !is_lengthy || !self.arguments.get(callback_index).is_undefined() {
            return self.offload(callback_index, job);
        }
        let (agent, (sender, outcome)) = (Agent::current(), flume::bounded(1));
        let thread = std::thread::Builder::new().spawn(move || drop(sender.send(job())));
        thread.map_err(Error::no_thread)?;
        loop {
            match outcome.recv_timeout(LOOK_EVERY) {
                Ok(outcome) => return self.reply(outcome?),
                Err(flume::RecvTimeoutError::Disconnected) => return Err(Error::new("Internal error in heddle")),
                Err(flume::RecvTimeoutError::Timeout) if agent.remote.is_terminating() => {
                    return Err(Error::new("The agent was terminated"));
                }
                Err(flume::RecvTimeoutError::Timeout) => {}
            }
        }
    }
}
