//! The native functions that every agent starts with, apart from those for messages.
//! `js/bindings/core.d.ts` describes them.

use crate::bind::{Binding, Call, Error, Exports, List, Result, Scope, ToJs, Value};
use crate::{Agent, Exit, Identity, agent::builtins, call_builtin, observer, trace};
use std::time::Instant;
use v8::fast_api::{CFunction, CFunctionInfo, Int64Representation, Type};

/// What only rare paths of the core need.
pub const BINDING: Binding = Binding {
    name: "agent",
    install: |exports| {
        exports.value("version", env!("CARGO_PKG_VERSION"));
        exports.function("builtinIds", |call| call.reply(List(builtins::builtin_ids().collect())));
        exports
            .function("idleTime", |call| call.reply(Agent::current().remote.vitals().idle_time().as_secs_f64() * 1e3));
        exports.function("isHeld", |call| call.reply(Agent::current().is_held()));
        exports.function("availableCores", |call| call.reply(crate::available_cores()));
        exports.function("exit", |call| call.arg(0).map(|code| Agent::current().exit(code)));
        exports.function("close", |_| {
            let agent = Agent::current();
            agent.realm.cells.closing.set(1);
            agent.remote.end_after_this_task(Exit::Code(0));
            agent.messaging.settle(&agent);
            Ok(())
        });
        exports.function("placeOf", |call| {
            let error = call.arg(0)?;
            let message = v8::Exception::create_message(call.scope, error);
            let place = place_of(call.scope, message);
            call.reply(place)
        });
        exports.function("waitOn", crate::event_loop::atomics_wait::wait_on);
        exports.function("callCatching", call_catching);
    },
};

pub fn install(exports: &mut Exports) {
    const FAST_NOW: &[CFunction] = &[CFunction::new(
        fast_now as *const _,
        &CFunctionInfo::new(Type::Float64.as_info(), &[Type::V8Value.as_info()], Int64Representation::Number),
    )];
    exports.fast_function("now", |call| call.reply(now()), FAST_NOW);
    exports.function("identify", identify);
    if trace::is_on() {
        exports.function("noteTask", trace::note_task);
    }
    if observer().is_some() {
        exports.function("noteLoading", |call| {
            let is_beginning = call.arg(0)?;
            observer().inspect(|observer| (observer.note_loading)(is_beginning));
            Ok(())
        });
    }
    exports.function("definition", builtins::definition);
    exports.function("binding", builtins::binding);
    exports.function("runMicrotasks", |call| {
        call.scope.perform_microtask_checkpoint();
        // V8 swallows a termination that strikes inside a checkpoint.
        if Agent::current().remote.is_terminating() {
            call.scope.terminate_execution();
        }
        Ok(())
    });
}

fn identify(call: &mut Call) -> Result<()> {
    let (agent, identity) = (Agent::current(), Identity { kind: call.arg(0)?, name: call.arg(1)?, url: call.arg(2)? });
    trace::name_agent(agent.id, &identity);
    let observed = observer().map(|observer| (observer, identity.clone()));
    *agent.remote.vitals().identity.lock() = identity;
    observed.inspect(|(observer, identity)| (observer.begin)(call.scope, identity));
    Ok(())
}

fn now() -> f64 {
    Agent::current().clock(Instant::now())
}

extern "C" fn fast_now(_receiver: Value) -> f64 {
    now()
}

/// The URL, line and column (both from 1) and source line that a message points at.
pub fn place_of<'s>(scope: &mut Scope<'s, '_>, message: v8::Local<v8::Message>) -> impl ToJs + use<'s> {
    let url = message.get_script_resource_name(scope);
    (url, message.get_line_number(scope), message.get_start_column().wrapping_add(1), message.get_source_line(scope))
}

/// Calls a function and, if it throws, returns the exception and its place, which a `catch` in JavaScript would lose.
fn call_catching(call: &mut Call) -> Result<()> {
    let function: v8::Local<v8::Function> = call.arg(0)?;
    let caught = {
        v8::tc_scope!(let scope, call.scope);
        function.call(scope, v8::undefined(scope).into(), &[]);
        if scope.has_terminated() {
            scope.rethrow();
            return Err(Error::THROWN);
        }
        scope.exception().map(|exception| (exception, scope.message()))
    };
    let caught = caught.map(|(exception, message)| (exception, message.map(|message| place_of(call.scope, message))));
    call.reply(caught)
}

pub extern "C" fn on_rejection(message: v8::PromiseRejectMessage) {
    let export = match message.get_event() {
        v8::PromiseRejectEvent::PromiseRejectWithNoHandler => "onUnhandled",
        v8::PromiseRejectEvent::PromiseHandlerAddedAfterReject => "onHandled",
        _ => return,
    };
    #[allow(unsafe_code, reason = "V8 gives this callback no scope")]
    // SAFETY: V8 calls this on the isolate's thread, with the promise's context entered.
    let scope = std::pin::pin!(unsafe { v8::CallbackScope::new(&message) });
    let scope = &mut scope.init();
    let Some(agent) = Agent::try_current() else { return };
    if !agent.remote.is_terminating() && !scope.is_execution_terminating() {
        // At the very end of the stack this call fails too, and must not replace the script's exception.
        v8::tc_scope!(let scope, scope);
        _ = call_builtin(scope, "core/rejections", export, (message.get_promise(), message.get_value()));
    }
    // V8 swallows a termination that strikes inside this callback.
    if agent.remote.is_terminating() {
        scope.terminate_execution();
    }
}
