//! What V8's inspector calls.
#![allow(unsafe_code, reason = "V8 asks for a handle, and gives no scope to make it in")]

use crate::inspected::{Inspected, utf16};
use crate::target::Listener;
use heddle_runtime::Agent;
use heddle_runtime::bind::Scope;
use std::rc::Rc;
use v8::UniquePtr;
use v8::inspector::{ChannelImpl, StringBuffer, StringView, V8InspectorClientImpl};

pub struct Messages(pub Listener);

impl ChannelImpl for Messages {
    fn send_response(&self, _: i32, message: UniquePtr<StringBuffer>) {
        self.send_notification(message);
    }

    fn send_notification(&self, message: UniquePtr<StringBuffer>) {
        message.as_ref().inspect(|message| (self.0)(message.string().to_string()));
    }

    fn flush_protocol_notifications(&self) {}
}

pub struct Callbacks {
    isolate: v8::UnsafeRawIsolatePtr,
    context: v8::Global<v8::Context>,
}

impl Callbacks {
    pub fn new(scope: &Scope) -> Self {
        // SAFETY: only the isolate's own inspector uses the pointer, and that is dropped first.
        let isolate = unsafe { scope.as_raw_isolate_ptr() };
        Self { isolate, context: v8::Global::new(scope, scope.get_current_context()) }
    }
}

impl V8InspectorClientImpl for Callbacks {
    fn run_message_loop_on_pause(&self, _: i32) {
        Inspected::current().inspect(|inspected| inspected.pause());
    }

    fn quit_message_loop_on_pause(&self) {
        Inspected::current().inspect(|inspected| inspected.resume());
    }

    fn run_if_waiting_for_debugger(&self, _: i32) {
        Inspected::current().inspect(|inspected| inspected.note_ready());
    }

    fn ensure_default_context_in_group(&self, _: i32) -> Option<v8::Local<'_, v8::Context>> {
        // SAFETY: V8 calls this on the isolate's thread. A callback scope opens no handle scope of its own, so the
        // handle lives in the caller's.
        unsafe {
            let mut isolate = v8::Isolate::from_raw_isolate_ptr(self.isolate);
            let scope = std::pin::pin!(v8::CallbackScope::new(&mut isolate));
            Some(v8::Local::new(&scope.init(), &self.context).extend_lifetime_unchecked())
        }
    }

    /// A CommonJS module is named by its path, and debuggers expect a URL.
    fn resource_name_to_url(&self, name: &StringView) -> Option<UniquePtr<StringBuffer>> {
        let url = url::Url::from_file_path(name.to_string()).ok()?;
        Some(StringBuffer::create(utf16(url.as_str())[..].into()))
    }
}

/// Hands a session's messages to a script's function at once, as `node:inspector` promises.
pub struct ScriptChannel {
    home: Callbacks,
    listener: Rc<v8::Global<v8::Value>>,
}

impl ScriptChannel {
    pub fn new(scope: &Scope, listener: v8::Local<v8::Value>) -> Self {
        Self { home: Callbacks::new(scope), listener: Rc::new(v8::Global::new(scope, listener)) }
    }
}

/// The end of the one response that V8 sends from inside the collector, where no script may run.
const COLLECTED: &str = r#""message":"Promise was collected"}}"#;

fn tell(scope: &mut Scope, listener: &v8::Global<v8::Value>, text: &str) {
    let listener = v8::Local::new(scope, listener).try_cast::<v8::Function>();
    if let (Ok(listener), Some(text)) = (listener, v8::String::new(scope, text)) {
        listener.call(scope, v8::undefined(scope).into(), &[text.into()]);
    }
}

impl ChannelImpl for ScriptChannel {
    fn send_response(&self, _: i32, message: UniquePtr<StringBuffer>) {
        self.send_notification(message);
    }

    fn send_notification(&self, message: UniquePtr<StringBuffer>) {
        let Some(text) = message.as_ref().map(|message| message.string().to_string()) else { return };
        if text.ends_with(COLLECTED) {
            let listener = self.listener.clone();
            if let Some(agent) = Agent::try_current() {
                agent.defer(move |scope| tell(scope, &listener, &text));
            }
            return;
        }
        // SAFETY: V8 calls this on the isolate's thread, and the session is dropped before the isolate.
        let mut isolate = unsafe { v8::Isolate::from_raw_isolate_ptr(self.home.isolate) };
        v8::scope!(let scope, &mut isolate);
        let context = v8::Local::new(scope, &self.home.context);
        tell(&mut v8::ContextScope::new(scope, context), &self.listener, &text);
    }

    fn flush_protocol_notifications(&self) {}
}
