//! One agent's ES modules: fetching, linking and evaluating them.

use crate::attributes::{self, Attributes};
use crate::compile::{self, Compiled};
use crate::failure::{self, attempt};
use crate::hooks::{self, Loaded};
use crate::source::{Format, Position, Source};
use crate::synthetic::{self, Importer, Provider};
use crate::{address, builtins, files, import_clause, resolve};
use heddle_runtime::Agent;
use heddle_runtime::bind::{Error, FromJs, Result, Scope, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

/// One resolved `import` statement.
pub struct Import {
    specifier: String,
    url: Arc<str>,
    wants_json: bool,
    position: Position,
    /// Worked out only for a target that is not an ES module.
    names: once_cell::sync::OnceCell<Option<Vec<String>>>,
}

/// An ES module.
pub struct Record {
    pub module: v8::Global<v8::Module>,
    pub source: Arc<Source>,
    /// By specifier. Set once all of them have been fetched.
    dependencies: OnceCell<FxHashMap<String, v8::Global<v8::Module>>>,
}

#[derive(Clone)]
enum Fetched {
    Module(Rc<Record>),
    Other(Rc<Provider>),
}

#[derive(Default)]
pub struct Graph {
    by_url: RefCell<FxHashMap<Arc<str>, Fetched>>,
    by_module: RefCell<FxHashMap<v8::Global<v8::Module>, Rc<Record>>>,
    /// Everything compiled here, by the name that V8 knows it under.
    sources: RefCell<FxHashMap<String, Arc<Source>>>,
    /// CommonJS files that were compiled before `require` came to run them, by filename.
    pub prepared: RefCell<FxHashMap<String, v8::Global<v8::Function>>>,
    pub entry: OnceCell<Rc<Record>>,
}

impl Graph {
    pub fn current() -> Rc<Self> {
        Agent::current().state()
    }

    pub fn name_source(&self, script_name: &str, source: &Arc<Source>) {
        self.sources.borrow_mut().insert(script_name.to_owned(), source.clone());
    }

    /// The source behind a script's name, which may be given as a path or as a URL.
    pub fn source_named(&self, script_name: &str) -> Option<Arc<Source>> {
        let sources = self.sources.borrow();
        sources.get(script_name).or_else(|| sources.get(address::file_path(script_name)?.to_str()?)).cloned()
    }

    pub fn loaded_files(&self) -> BTreeSet<String> {
        let sources = self.sources.borrow();
        sources.values().filter(|source| source.path.is_some()).map(|source| source.filename().to_owned()).collect()
    }

    pub fn record_of(&self, scope: &Scope, module: v8::Local<v8::Module>) -> Option<Rc<Record>> {
        self.by_module.borrow().get(&v8::Global::new(scope, module)).cloned()
    }

    pub fn module_at(&self, url: &str) -> Option<Rc<Record>> {
        match self.by_url.borrow().get(url)? {
            Fetched::Module(record) => Some(record.clone()),
            Fetched::Other(_) => None,
        }
    }

    pub fn add_module(&self, scope: &Scope, source: Arc<Source>, module: v8::Local<v8::Module>) -> Rc<Record> {
        let record = Rc::new(Record { module: v8::Global::new(scope, module), source, dependencies: OnceCell::new() });
        self.by_module.borrow_mut().insert(record.module.clone(), record.clone());
        self.by_url.borrow_mut().insert(record.source.url.clone(), Fetched::Module(record.clone()));
        record
    }

    pub fn prepare(&self, scope: &Scope, source: &Source, function: v8::Local<v8::Function>) {
        self.prepared.borrow_mut().insert(source.filename().to_owned(), v8::Global::new(scope, function));
    }

    fn fetch(&self, scope: &mut Scope, url: &Arc<str>, wants_json: bool) -> Result<Fetched> {
        let known = self.by_url.borrow().get(url).cloned();
        let fetched = match known {
            Some(fetched) => fetched,
            None => self.fetch_new(scope, url)?,
        };
        let mismatch =
            |problem, code| Err(Error::type_error(format!("{} {problem}", address::display(url))).code(code));
        match (matches!(&fetched, Fetched::Other(provider) if provider.is_json()), wants_json) {
            // The last of the load hooks checks attributes.
            _ if hooks::are_on() => Ok(fetched),
            (true, false) => mismatch("must be imported `with { type: 'json' }`", "ERR_IMPORT_ATTRIBUTE_MISSING"),
            (false, true) => mismatch("is not of type 'json'", "ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE"),
            _ => Ok(fetched),
        }
    }

    fn fetch_new(&self, scope: &mut Scope, url: &Arc<str>) -> Result<Fetched> {
        let loaded = match () {
            () if hooks::are_on() && !url.starts_with("heddle:") => hooks::load(scope, url)?,
            () if builtins::is_builtin_url(url) => Loaded::Builtin,
            () => Loaded::Source(read_importable(scope, url)?),
        };
        let provider = match loaded {
            Loaded::Builtin => {
                let exports = builtins::exports(scope, url)?;
                Provider::builtin(scope, url, exports)
            }
            Loaded::Required(source) => Provider::commonjs(source),
            Loaded::Source(source) => match compile::detecting(scope, &source)? {
                Compiled::Module(module) => return Ok(Fetched::Module(self.add_module(scope, source, module))),
                Compiled::Json(value) if source.path.is_some() && address::suffix(url).is_empty() => {
                    let arguments = (source.filename(), value);
                    let value =
                        heddle_runtime::call_builtin(scope, "node/internal/modules/commonjs", "shareJson", arguments)?;
                    Provider::json(scope, url, value)
                }
                Compiled::Json(value) => Provider::json(scope, url, value),
                Compiled::CommonJs(function) => {
                    self.prepare(scope, &source, function);
                    Provider::commonjs(source)
                }
            },
        };
        let fetched = Fetched::Other(Rc::new(provider));
        self.by_url.borrow_mut().insert(url.clone(), fetched.clone());
        Ok(fetched)
    }

    /// The linked module at a URL, as `import()` needs it.
    pub fn load<'s>(&self, scope: &mut Scope<'s, '_>, url: &Arc<str>, json: bool) -> Result<v8::Local<'s, v8::Module>> {
        match self.fetch(scope, url, json)? {
            Fetched::Module(record) => self.link(scope, record),
            Fetched::Other(provider) => instantiate(synthetic::view(scope, &provider, None)?, scope),
        }
    }

    /// Fetches everything that `root` imports, and links it. A loop, because a chain of imports can be very long.
    pub fn link<'s>(&self, scope: &mut Scope<'s, '_>, root: Rc<Record>) -> Result<v8::Local<'s, v8::Module>> {
        let root_module = v8::Local::new(scope, &root.module);
        let mut seen = FxHashSet::default();
        let mut waiting = vec![root];
        while let Some(record) = waiting.pop() {
            // Otherwise each collection would visit the handles of every module so far.
            v8::scope!(let scope, scope);
            let status = v8::Local::new(scope, &record.module).get_status();
            if status == v8::ModuleStatus::Evaluating {
                let file = address::display(&record.source.url);
                return Err(Error::new(format!("Cannot require() {file} in a cycle")).code("ERR_REQUIRE_CYCLE_MODULE"));
            }
            let has_run = matches!(status, v8::ModuleStatus::Evaluated | v8::ModuleStatus::Errored);
            if has_run || !seen.insert(Rc::as_ptr(&record)) {
                continue;
            }
            if record.dependencies.get().is_none() {
                let dependencies = self.fetch_dependencies(scope, &record)?;
                record.dependencies.get_or_init(|| dependencies);
            }
            for dependency in record.dependencies.get().into_iter().flat_map(|all| all.values()) {
                match self.by_module.borrow().get(dependency) {
                    Some(record) => waiting.push(record.clone()),
                    None if v8::Local::new(scope, dependency).get_status() == v8::ModuleStatus::Evaluating => {
                        let message = format!("Cannot require() {} in a cycle", address::display(&record.source.url));
                        return Err(Error::new(message).code("ERR_REQUIRE_CYCLE_MODULE"));
                    }
                    None => {}
                }
            }
        }
        instantiate(root_module, scope)
    }

    fn fetch_dependencies(
        &self,
        scope: &mut Scope,
        record: &Record,
    ) -> Result<FxHashMap<String, v8::Global<v8::Module>>> {
        let source = &record.source;
        let own;
        let imports = match source.imports.get() {
            // Hooks and conditions are one agent's, and the source is every agent's.
            _ if hooks::are_on() || !resolve::added_conditions().is_empty() => {
                own = resolve_imports(scope, record)?;
                &own
            }
            Some(imports) => imports,
            None => {
                let imports = resolve_imports(scope, record)?;
                source.imports.get_or_init(|| imports)
            }
        };
        let fetch_one = |import: &Import| {
            let module = at_import(scope, source, import.position, |scope| {
                Ok(match self.fetch(scope, &import.url, import.wants_json)? {
                    Fetched::Module(record) => record.module.clone(),
                    Fetched::Other(provider) => {
                        let read = || import_clause::imported_names(&source.code().ok()?.text.utf8, &import.specifier);
                        let Import { specifier, position, names, .. } = import;
                        let importer =
                            Importer { source: source.clone(), specifier: specifier.clone(), position: *position };
                        let view =
                            synthetic::view(scope, &provider, names.get_or_init(read).as_deref().zip(Some(importer)))?;
                        v8::Global::new(scope, view)
                    }
                })
            })?;
            Ok((import.specifier.clone(), module))
        };
        imports.iter().map(fetch_one).collect()
    }
}

fn read_importable(scope: &mut Scope, url: &str) -> Result<Arc<Source>> {
    let source = read(scope, url)?;
    if source.has_known_extension() {
        return Ok(source);
    }
    let message = format!("Unknown file extension \".{}\" for {}", source.extension, source.filename());
    Err(Error::type_error(message).code("ERR_UNKNOWN_FILE_EXTENSION"))
}

/// Reads the source at a `file:`, `data:` or `blob:` URL.
pub fn read(scope: &mut Scope, url: &str) -> Result<Arc<Source>> {
    if url.starts_with("file:") {
        return files::load(url);
    }
    let invalid = || Error::type_error(format!("Invalid URL {}", address::display(url))).code("ERR_INVALID_URL");
    let (text, format) = if url.starts_with("blob:") {
        let text = heddle_runtime::call_builtin(scope, "web/blob", "objectUrlText", (url,))?;
        let revoked = || Error::type_error(format!("Cannot find module '{url}'")).code("ERR_MODULE_NOT_FOUND");
        (Option::<String>::from_js(scope, text)?.ok_or_else(revoked)?, Format::Module)
    } else {
        let data = data_url::DataUrl::process(url).map_err(|_| invalid())?;
        let format = if data.mime_type().subtype == "json" { Format::Json } else { Format::Module };
        (String::from_utf8_lossy(&data.decode_to_vec().map_err(|_| invalid())?.0).into_owned(), format)
    };
    let source = Source::new(url, &text);
    source.format.get_or_init(|| format);
    Ok(Arc::new(source))
}

/// Runs `step`, and blames the `import` statement at `position` if it fails.
fn at_import<'s, T>(
    scope: &mut Scope<'s, '_>,
    source: &Source,
    position: Position,
    step: impl FnOnce(&mut Scope<'s, '_>) -> Result<T>,
) -> Result<T> {
    attempt(scope, step)?.map_err(|caught| failure::throw_at(scope, caught.exception, &source.url, position))
}

fn resolve_imports(scope: &mut Scope, record: &Record) -> Result<Vec<Import>> {
    let module = v8::Local::new(scope, &record.module);
    let requests = module.get_module_requests();
    let resolve_one = |index| {
        let request = requests.get(scope, index).ok_or(Error::THROWN)?.cast::<v8::ModuleRequest>();
        let specifier = request.get_specifier().to_rust_string_lossy(scope);
        let place = module.source_offset_to_location(request.get_source_offset());
        let (line, column) = (place.get_line_number() as u32 + 1, place.get_column_number() as u32 + 1);
        let position = record.source.original_position(Position { line, column });
        at_import(scope, &record.source, position, |scope| {
            attributes::check_phase(request)?;
            let attributes = attributes::read(scope, request.get_import_attributes(), 3);
            let (url, wants_json) = resolve_request(scope, &specifier, &record.source.url, attributes)?;
            Ok(Import { specifier, url, wants_json, position, names: Default::default() })
        })
    };
    (0..requests.length()).map(resolve_one).collect()
}

/// The URL that an import names, and whether it asks for JSON.
pub fn resolve_request(
    scope: &mut Scope,
    specifier: &str,
    referrer: &str,
    attributes: Attributes,
) -> Result<(Arc<str>, bool)> {
    if hooks::are_on() {
        return Ok((hooks::resolve(scope, specifier, Some(referrer), attributes)?, false));
    }
    let wants_json = attributes::wants_json(&attributes)?;
    Ok((resolve::for_import(specifier, referrer)?, wants_json))
}

fn instantiate<'s>(module: v8::Local<'s, v8::Module>, scope: &mut Scope<'s, '_>) -> Result<v8::Local<'s, v8::Module>> {
    if module.get_status() == v8::ModuleStatus::Uninstantiated {
        attempt(scope, |scope| module.instantiate_module(scope, crate::host::resolve_module).ok_or(Error::THROWN))?
            .map_err(|caught| caught.throw_placed(scope))?;
    }
    Ok(module)
}

impl Record {
    pub fn dependency(&self, specifier: &str) -> Option<&v8::Global<v8::Module>> {
        self.dependencies.get()?.get(specifier)
    }
}

/// Starts a linked module, and returns the promise of its end.
pub fn evaluate<'s>(scope: &mut Scope<'s, '_>, module: v8::Local<v8::Module>) -> Result<v8::Local<'s, v8::Promise>> {
    let outcome: Value = module.evaluate(scope).ok_or(Error::THROWN)?;
    FromJs::from_js(scope, outcome)
}
