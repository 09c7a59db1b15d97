//! What an ES module sees when it imports a built-in, CommonJS or JSON.
//!
//! An importer that lists names gets a small module of its own with just those. The whole namespace is made
//! only for `import *`, `export from` and `import()`.

use crate::source::{Position, Source};
use crate::text::string;
use crate::{commonjs_names, failure, import_clause};
use heddle_runtime::Agent;
use heddle_runtime::bind::{Error, FromJs, List, Result, Scope, ToJs, Value, name};
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

enum Kind {
    Builtin(v8::Global<v8::Value>),
    Json(v8::Global<v8::Value>),
    CommonJs(Arc<Source>),
}

pub struct Provider {
    url: Arc<str>,
    kind: Kind,
    namespace: OnceCell<v8::Global<v8::Module>>,
}

impl Provider {
    fn new(url: &Arc<str>, kind: Kind) -> Self {
        Self { url: url.clone(), kind, namespace: OnceCell::new() }
    }

    pub fn builtin(scope: &Scope, url: &Arc<str>, exports: Value) -> Self {
        Self::new(url, Kind::Builtin(v8::Global::new(scope, exports)))
    }

    pub fn json(scope: &Scope, url: &Arc<str>, value: Value) -> Self {
        Self::new(url, Kind::Json(v8::Global::new(scope, value)))
    }

    pub fn commonjs(source: Arc<Source>) -> Self {
        Self::new(&source.url.clone(), Kind::CommonJs(source))
    }

    pub fn is_json(&self) -> bool {
        matches!(self.kind, Kind::Json(_))
    }

    /// Those of `wanted` that can be linked, or every name there is.
    fn names(&self, scope: &mut Scope, wanted: Option<&[String]>) -> Result<Vec<String>> {
        let exports = match (&self.kind, wanted) {
            (Kind::Json(_), _) => return Ok(vec!["default".into()]),
            (Kind::CommonJs(_), Some(wanted)) => return Ok(wanted.to_vec()),
            (Kind::CommonJs(source), None) => return Ok(commonjs_names::export_names(source).into_iter().collect()),
            (Kind::Builtin(exports), _) => v8::Local::new(scope, exports).to_object(scope).ok_or(Error::THROWN)?,
        };
        let mut names = match wanted {
            Some(wanted) => {
                let exists = |key: &&String| exports.has(scope, name(scope, key).into()) == Some(true);
                wanted.iter().filter(exists).cloned().collect()
            }
            None => {
                let options = v8::GetPropertyNamesArgsBuilder::new()
                    .key_conversion(v8::KeyConversionMode::ConvertToString)
                    .build();
                let keys = exports.get_own_property_names(scope, options).ok_or(Error::THROWN)?;
                List::<String>::from_js(scope, keys.into())?.0
            }
        };
        names.retain(|key| key != "default");
        names.push("default".into());
        Ok(names)
    }
}

struct View {
    provider: Rc<Provider>,
    names: Vec<String>,
    /// Absent for the whole namespace.
    importer: Option<Importer>,
}

/// The statement for which a view was made.
pub struct Importer {
    pub source: Arc<Source>,
    pub specifier: String,
    pub position: Position,
}

impl View {
    /// A name that the exports lack is an error, unless the module means to assign it later.
    fn absent_export<'s>(&self, scope: &mut Scope<'s, '_>, key: &str) -> Result<Value<'s>> {
        if let (Kind::CommonJs(source), Some(importer)) = (&self.provider.kind, &self.importer)
            && !commonjs_names::export_names(source).contains(key)
            && let Ok(code) = importer.source.code()
            && import_clause::is_imported(&code.text.utf8, &importer.specifier, key)
        {
            let message = format!("The CommonJS module '{}' has no export named '{key}'", importer.specifier);
            let error = Error::syntax(message).to_js(scope)?;
            return Err(failure::throw_at(scope, error, &importer.source.url, importer.position));
        }
        ().to_js(scope)
    }
}

#[derive(Default)]
struct Views(RefCell<FxHashMap<v8::Global<v8::Module>, Rc<View>>>);

pub fn view<'s>(
    scope: &mut Scope<'s, '_>,
    provider: &Rc<Provider>,
    request: Option<(&[String], Importer)>,
) -> Result<v8::Local<'s, v8::Module>> {
    let (wanted, importer) = request.unzip();
    if let (None, Some(namespace)) = (wanted, provider.namespace.get()) {
        return Ok(v8::Local::new(scope, namespace));
    }
    let names = provider.names(scope, wanted)?;
    let keys: Vec<_> = names.iter().map(|key| name(scope, key)).collect();
    let url = string(scope, &provider.url)?;
    let module = v8::Module::create_synthetic_module(scope, url, &keys, crate::host::evaluate_synthetic);
    let handle = v8::Global::new(scope, module);
    if wanted.is_none() {
        provider.namespace.get_or_init(|| handle.clone());
    }
    let view = View { provider: provider.clone(), names, importer };
    Agent::current().state::<Views>().0.borrow_mut().insert(handle, Rc::new(view));
    Ok(module)
}

/// Gives a view its values. This is when a CommonJS module runs.
pub fn fill(scope: &mut Scope, module: v8::Local<v8::Module>) -> Result<()> {
    let view = Agent::current().state::<Views>().0.borrow().get(&v8::Global::new(scope, module)).cloned();
    let view = view.ok_or_else(|| Error::new("The module belongs to another agent"))?;
    let exports = match &view.provider.kind {
        Kind::Builtin(value) | Kind::Json(value) => v8::Local::new(scope, value),
        Kind::CommonJs(source) => {
            heddle_runtime::call_builtin(scope, "node/internal/modules/commonjs", "importFile", (source.filename(),))?
        }
    };
    let object = exports.try_cast::<v8::Object>().ok();
    for key_text in &view.names {
        let key = name(scope, key_text);
        let value = match (key_text.as_str(), object) {
            ("default" | "module.exports", _) => exports,
            (_, Some(object)) if object.has(scope, key.into()).ok_or(Error::THROWN)? => {
                let is_asked_for = view.importer.is_some() || !matches!(view.provider.kind, Kind::CommonJs(_));
                if is_asked_for { object.get(scope, key.into()) } else { get_quietly(scope, object, key.into()) }
                    .ok_or(Error::THROWN)?
            }
            _ => view.absent_export(scope, key_text)?,
        };
        module.set_synthetic_module_export(scope, key, value).ok_or(Error::THROWN)?;
    }
    Ok(())
}

/// As in Node, a getter that throws gives `undefined`, and does not keep the other exports from being used.
fn get_quietly<'s>(scope: &mut Scope<'s, '_>, object: v8::Local<v8::Object>, key: Value) -> Option<Value<'s>> {
    v8::tc_scope!(let scope, scope);
    let value = object.get(scope, key);
    if scope.has_terminated() {
        scope.rethrow();
        return None;
    }
    value.or_else(|| Some(v8::undefined(scope).into()))
}

/// Copies the built-ins' current exports to the modules that have imported them.
pub fn refresh_builtins(scope: &mut Scope) -> Result<()> {
    let views = Agent::current().state::<Views>();
    let of_builtin = |(module, view): (&v8::Global<v8::Module>, &Rc<View>)| {
        matches!(view.provider.kind, Kind::Builtin(_)).then(|| v8::Local::new(scope, module))
    };
    let mut modules: Vec<_> = views.0.borrow().iter().filter_map(of_builtin).collect();
    modules.retain(|module| module.get_status() == v8::ModuleStatus::Evaluated);
    modules.into_iter().try_for_each(|module| fill(scope, module))
}
