//! The names of the built-in modules, and the way to their exports.

use heddle_runtime::bind::{Result, Scope, Value};

/// Node's modules that also answer without the `node:` prefix.
pub const UNPREFIXED: &str = "_http_agent _http_client _http_common _http_incoming _http_outgoing _http_server \
    _tls_common _tls_wrap assert assert/strict async_hooks buffer child_process cluster console constants crypto \
    dgram diagnostics_channel dns dns/promises domain events fs fs/promises http http2 https inspector \
    inspector/promises module net os path path/posix path/win32 perf_hooks process punycode querystring readline \
    readline/promises repl stream stream/consumers stream/promises stream/web string_decoder sys timers \
    timers/promises tls trace_events tty url util util/types v8 vm wasi worker_threads zlib";

pub const PREFIXED: &str = "node:sea node:sqlite node:test node:test/reporters";

fn has_file(id: &str) -> bool {
    heddle_runtime::builtin_ids().any(|known| known == id)
}

/// The URL of the built-in that `specifier` names, if it names one.
pub fn url_of(specifier: &str) -> Option<String> {
    let bare = specifier.strip_prefix("node:").unwrap_or(specifier);
    if UNPREFIXED.split(' ').any(|known| known == bare) {
        Some(format!("node:{bare}"))
    } else if PREFIXED.split(' ').any(|known| known == specifier) {
        Some(specifier.to_owned())
    } else {
        (matches!(specifier, "heddle" | "heddle/load" | "heddle/serve") && has_file(specifier))
            .then(|| format!("heddle:{specifier}"))
    }
}

pub fn is_builtin_url(url: &str) -> bool {
    url.starts_with("node:") || url.starts_with("heddle:")
}

/// The exports of the built-in at a URL that [`url_of`] gave.
pub fn exports<'s>(scope: &mut Scope<'s, '_>, url: &str) -> Result<Value<'s>> {
    let Some(bare) = url.strip_prefix("node:") else {
        return heddle_runtime::require(scope, url.trim_start_matches("heddle:"));
    };
    let id = format!("node/{bare}");
    if has_file(&id) {
        heddle_runtime::require(scope, &id)
    } else {
        heddle_runtime::call_builtin(scope, "node/internal/modules/unbuilt", "standIn", (bare,))
    }
}
