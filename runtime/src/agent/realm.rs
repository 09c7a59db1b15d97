//! A context from the snapshot, with the core's native functions added and its entry points at hand.

use crate::bind::{Error, Exports, Result, Scope, Value, name};
use crate::event_loop::cells::Cells;
use crate::{agent::natives, messaging};

pub type Hook = v8::Global<v8::Function>;

/// The exports of `js/core/index.js` that Rust calls.
pub struct Hooks {
    pub start: Hook,
    pub run_timers: Hook,
    pub run_pending: Hook,
    pub run_frame: Hook,
    pub deliver: Hook,
    pub port_ended: Hook,
    pub run_immediates: Hook,
    pub run_closes: Hook,
    pub checkpoint: Hook,
    pub require: Hook,
}

pub struct Realm {
    pub context: v8::Global<v8::Context>,
    pub cells: Cells,
    pub hooks: Hooks,
}

impl Realm {
    pub fn new(isolate: &mut v8::Isolate) -> Option<Self> {
        v8::scope!(let scope, isolate);
        let context = v8::Context::from_snapshot(scope, 0, Default::default())?;
        let scope = &mut v8::ContextScope::new(scope, context);
        let core = scope.get_context_data_from_snapshot_once::<v8::Object>(0).ok()?;
        let hook = |scope: &Scope, key| {
            let function = core.get(scope, name(scope, key).into())?.try_cast::<v8::Function>().ok()?;
            Some(v8::Global::new(scope, function))
        };

        let cells = Cells::new(core.get(scope, name(scope, "memory").into())?.try_cast().ok()?, context)?;
        let object = core.get(scope, name(scope, "native").into())?.try_cast().ok()?;
        let mut exports = Exports { scope, object };
        natives::install(&mut exports);
        messaging::install(&mut exports);

        let hooks = Hooks {
            start: hook(scope, "start")?,
            run_timers: hook(scope, "runTimers")?,
            run_pending: hook(scope, "runPending")?,
            run_frame: hook(scope, "runFrame")?,
            deliver: hook(scope, "deliver")?,
            port_ended: hook(scope, "portEnded")?,
            run_immediates: hook(scope, "runImmediates")?,
            run_closes: hook(scope, "runCloses")?,
            checkpoint: hook(scope, "checkpoint")?,
            require: hook(scope, "require")?,
        };
        let prepare = hook(scope, "prepare")?;
        let realm = Self { context: v8::Global::new(scope, context), cells, hooks };
        let microtask_count = realm.cells.microtask_count(scope);
        v8::tc_scope!(let scope, scope);
        if realm.call(scope, &prepare, &[microtask_count.into()]).is_err() {
            crate::warn(&scope.exception()?.to_rust_string_lossy(scope));
            return None;
        }
        Some(realm)
    }

    #[inline]
    pub fn call<'s>(&self, scope: &Scope<'s, '_>, hook: &Hook, arguments: &[Value]) -> Result<Value<'s>> {
        v8::Local::new(scope, hook).call(scope, v8::undefined(scope).into(), arguments).ok_or(Error::THROWN)
    }
}
