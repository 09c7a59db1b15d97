//! The `with { ... }` of an import.

use heddle_runtime::bind::{Error, List, Result, Scope};

/// Keys, each followed by its value.
pub type Attributes = List<String>;

/// V8 lists them in groups of `stride` that begin with a key and a value.
pub fn read(scope: &Scope, listed: v8::Local<v8::FixedArray>, stride: usize) -> Attributes {
    let text = |index| Some(listed.get(scope, index)?.try_cast::<v8::String>().ok()?.to_rust_string_lossy(scope));
    List((0..listed.length()).step_by(stride).flat_map(|start| [start, start + 1]).filter_map(text).collect())
}

/// Without hooks, `type: 'json'` is the only attribute.
pub fn wants_json(attributes: &Attributes) -> Result<bool> {
    match attributes.0.as_chunks().0.iter().find(|[key, value]| key != "type" || value != "json") {
        Some([key, value]) => Err(Error::type_error(format!("The import attribute {key}: '{value}' is not supported"))
            .code("ERR_IMPORT_ATTRIBUTE_UNSUPPORTED")),
        None => Ok(!attributes.0.is_empty()),
    }
}

pub fn check_phase(request: v8::Local<v8::ModuleRequest>) -> Result<()> {
    match request.get_phase() {
        v8::ModuleImportPhase::kEvaluation => Ok(()),
        _ => Err(Error::syntax("heddle does not implement `import source` and `import defer`")),
    }
}
