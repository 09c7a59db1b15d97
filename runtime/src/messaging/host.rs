//! Platform objects are written in JavaScript, so that is where structured clone asks about them.

use crate::bind::{Arguments, Scope, Value};
use crate::call_builtin;
use crate::memory::guard;
use heddle_ipc::clone::Host;

pub const PLATFORM_MODULE: &str = "web/clone-platform";

pub struct Scripts;

fn ask<'s>(scope: &mut Scope<'s, '_>, export: &str, arguments: impl Arguments) -> Option<Value<'s>> {
    call_builtin(scope, PLATFORM_MODULE, export, arguments).map_err(|error| error.throw(scope)).ok()
}

impl Host for Scripts {
    fn refuse(&self, scope: &mut Scope, message: &str) -> Option<()> {
        ask(scope, "refuse", (message,)).and(None)
    }

    fn allow_interrupts(&self, scope: &mut Scope) -> Option<()> {
        call_builtin(scope, "core/agent", "now", ()).map(drop).map_err(|error| error.throw(scope)).ok()
    }

    fn with_stand_ins<'s>(&self, scope: &mut Scope<'s, '_>, value: Value<'s>) -> Option<Value<'s>> {
        call_builtin(scope, "heddle/share/stand-ins", "withStandIns", (value,)).map_err(|error| error.throw(scope)).ok()
    }

    fn admit_buffer(&self, scope: &mut Scope, bytes: usize) -> bool {
        guard::forget_latest_allocation();
        guard::admit_buffer(scope, bytes).is_ok()
    }

    fn describe<'s>(&self, scope: &mut Scope<'s, '_>, object: v8::Local<'s, v8::Object>) -> Option<Value<'s>> {
        ask(scope, "describe", (object,))
    }

    fn revive<'s>(&self, scope: &mut Scope<'s, '_>, description: Value<'s>) -> Option<Value<'s>> {
        ask(scope, "revive", (description,))
    }
}
