//! The `process` object. Nearly every worker makes one, so it comes from templates that the isolate keeps,
//! and each property is made only when it is first read.

use crate::environment;
use crate::errno::During;
use crate::process::{text, title};
use heddle_runtime::bind::{Exports, Record, Result, Scope, ToJs, Value, name};
use heddle_runtime::call_builtin;

const MEMBERS: &str = "_getActiveHandles _rawDebug abort allowedNodeEnvironmentFlags arch argv argv0 availableMemory \
    binding chdir config constrainedMemory cpuUsage cwd dlopen emitWarning execArgv execPath execve exit features \
    finalization getActiveResourcesInfo getBuiltinModule getegid geteuid getgid getgroups getuid \
    hasUncaughtExceptionCaptureCallback hrtime initgroups kill loadEnvFile mainModule memoryUsage nextTick openStdin \
    pid platform ppid reallyExit ref release report resourceUsage setSourceMapsEnabled \
    setUncaughtExceptionCaptureCallback setegid seteuid setgid setgroups setuid sourceMapsEnabled stderr stdin stdout \
    threadCpuUsage title umask unref uptime version versions";

/// The release of Node whose behaviour heddle follows.
pub const NODE_VERSION: &str = "26.10.0";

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
    // V8 adds them last first.
    for key in MEMBERS.rsplit(' ') {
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
    match member(scope, &key.try_cast::<v8::String>().map(|key| key.to_rust_string_lossy(scope)).unwrap_or_default()) {
        Ok(value) => returned.set(value),
        Err(error) => error.throw(scope),
    }
}

/// The plain facts are made here, so that reading one loads no module.
fn member<'s>(scope: &mut Scope<'s, '_>, key: &str) -> Result<Value<'s>> {
    match key {
        "arch" => if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" }.to_js(scope),
        "argv0" => title::PROGRAM.clone().to_js(scope),
        "execPath" => text(std::env::current_exe().during("readlink")?).to_js(scope),
        "pid" => std::process::id().to_js(scope),
        "platform" => std::env::consts::OS.to_js(scope),
        "ppid" => std::os::unix::process::parent_id().to_js(scope),
        "release" => Record(vec![("name", "node")]).to_js(scope),
        "title" => title::get().to_js(scope),
        "version" => format!("v{NODE_VERSION}").to_js(scope),
        "versions" => {
            // "OpenSSL", the number, then a date. Asking does not initialise the library.
            let openssl = openssl::version::version().split(' ').nth(1).unwrap_or_default();
            let versions = [
                ("napi", "10"),
                ("node", NODE_VERSION),
                ("heddle", env!("CARGO_PKG_VERSION")),
                ("v8", v8::V8::get_version()),
                ("openssl", openssl),
            ];
            Record(versions.into()).to_js(scope)
        }
        _ => call_builtin(scope, "node/internal/process/members", "create", (key,)),
    }
}
