//! The `process` object. Nearly every worker makes one, so it comes from templates that the isolate keeps,
//! and `node/internal/process/members` makes each property only when it is first read.

use crate::environment;
use heddle_runtime::bind::{Exports, Scope, name};
use heddle_runtime::call_builtin;

const MEMBERS: &str = "abort allowedNodeEnvironmentFlags arch argv argv0 availableMemory binding chdir config \
    constrainedMemory cpuUsage cwd dlopen emitWarning execArgv execPath exit features getBuiltinModule getegid geteuid \
    getgid getgroups getuid hrtime kill memoryUsage nextTick pid platform ppid release resourceUsage stderr stdin stdout \
    threadCpuUsage title umask uptime version versions";

struct Template(v8::Global<v8::ObjectTemplate>);

pub fn install(exports: &mut Exports) {
    let scope = &mut *exports.scope;
    let template = match scope.get_slot::<Template>() {
        Some(kept) => v8::Local::new(scope, &kept.0),
        None => create_template(scope),
    };
    let process = template.new_instance(scope);
    exports.value("process", process);
}

fn create_template<'s>(scope: &mut Scope<'s, '_>) -> v8::Local<'s, v8::ObjectTemplate> {
    let template = v8::ObjectTemplate::new(scope);
    template.set(name(scope, "env").into(), environment::template(scope).into());
    for key in MEMBERS.split(' ') {
        template.set_lazy_data_property(name(scope, key).into(), create_member, None, v8::PropertyAttribute::NONE);
    }
    let kept = Template(v8::Global::new(scope, template));
    scope.set_slot(kept);
    template
}

fn create_member<'s>(
    scope: &mut Scope<'s, '_>,
    key: v8::Local<'s, v8::Name>,
    _: v8::PropertyCallbackArguments<'s>,
    mut returned: v8::ReturnValue,
) {
    match call_builtin(scope, "node/internal/process/members", "create", (key,)) {
        Ok(value) => returned.set(value),
        Err(error) => error.throw(scope),
    }
}
