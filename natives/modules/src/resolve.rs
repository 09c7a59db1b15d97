//! From a specifier to the module it names, by Node's rules. Successes are remembered for the whole process.

use crate::{address, builtins, files, real_path, tsconfig, typescript};
use heddle_runtime::Agent;
use heddle_runtime::bind::{Error, Result};
use once_cell::sync::Lazy;
use oxc_resolver::{ResolveError, ResolveOptions, Resolver};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_REMEMBERED: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Rules {
    Import,
    /// As `Import`, but a TypeScript file may leave out an extension, or write `.js` for `.ts`.
    ImportFromTypeScript,
    Require,
    Entry,
}

/// What a program has changed about the search of `require`. Each list has a NUL after every item.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Custom<'a> {
    /// The keys of `require.extensions`.
    pub extensions: Option<&'a str>,
    /// `module.paths`.
    pub folders: Option<&'a str>,
}

/// What `--conditions` has added for an agent.
#[derive(Default)]
pub struct Conditions(pub RefCell<Vec<String>>);

pub fn added_conditions() -> Vec<String> {
    Agent::try_current().map(|agent| agent.state::<Conditions>().0.borrow().clone()).unwrap_or_default()
}

fn remembered(rules: Rules, base: &str, specifier: &str, find: impl FnOnce() -> Result<String>) -> Result<Arc<str>> {
    type Answers = FxHashMap<(Rules, String, String, Vec<String>), Arc<str>>;
    static ANSWERS: Lazy<Mutex<Answers>> = Lazy::new(Mutex::default);
    let key = (rules, base.to_owned(), specifier.to_owned(), added_conditions());
    if let Some(answer) = ANSWERS.lock().get(&key) {
        return Ok(answer.clone());
    }
    let answer: Arc<str> = find()?.into();
    let mut answers = ANSWERS.lock();
    if answers.len() >= MAX_REMEMBERED {
        answers.clear();
    }
    answers.insert(key, answer.clone());
    Ok(answer)
}

/// The URL that `import` loads.
pub fn for_import(specifier: &str, referrer: &str) -> Result<Arc<str>> {
    if let Some(url) = builtins::url_of(specifier) {
        return Ok(url.into());
    }
    if specifier.starts_with("file:") || referrer.starts_with("file:") && !specifier.contains(':') {
        return remembered(Rules::Import, referrer, specifier, || find_import(specifier, referrer));
    }
    find_import(specifier, referrer).map(Into::into)
}

fn find_import(specifier: &str, referrer: &str) -> Result<String> {
    let referrer_path = address::file_path(referrer);
    let rules = match referrer_path.as_ref().and_then(|path| path.extension()?.to_str()) {
        Some(extension) if typescript::is_extension(extension) => Rules::ImportFromTypeScript,
        _ => Rules::Import,
    };
    let from = || format!(" imported from {}", address::display(referrer));
    if !address::is_relative(specifier) && !address::is_url(specifier) {
        let typescript_path = referrer_path.clone().filter(|_| rules == Rules::ImportFromTypeScript);
        if let Some(path) = typescript_path.as_ref().and_then(|path| tsconfig::resolve_alias(specifier, path)) {
            return address::file_url(&path);
        }
        let directory = match referrer_path {
            Some(path) if referrer.ends_with('/') => path,
            Some(path) => path.parent().map(Path::to_owned).unwrap_or_default(),
            None => std::env::current_dir().unwrap_or_default(),
        };
        return match search(rules, &directory, specifier, Custom::default()) {
            Ok(path) => address::file_url(&path),
            Err(ResolveError::Builtin { resolved, .. }) => builtin(&resolved),
            Err(error) => {
                let note =
                    typescript_path.and_then(|path| tsconfig::problem(&path)).map(|problem| format!(" ({problem})"));
                Err(explain(error, rules, specifier, &(from() + &note.unwrap_or_default())))
            }
        };
    }
    let base = if specifier.starts_with('/') && referrer_path.is_none() { "file:///" } else { referrer };
    let url = address::join(base, specifier).ok_or_else(|| {
        Error::type_error(format!("Cannot resolve '{specifier}'{}, which has no folder", from()))
            .code("ERR_UNSUPPORTED_RESOLVE_REQUEST")
    })?;
    if url.starts_with("node:") {
        return builtin(&url);
    }
    if !url.starts_with("file:") {
        return check_scheme(url);
    }
    let path = address::file_path(&url).ok_or_else(|| files::not_local(&url))?;
    let found = real_path::of_file(&path).or_else(|| (rules != Rules::Import).then(|| search_near(rules, &path))?);
    match found {
        Some(real) => Ok(address::file_url(&real)? + address::suffix(&url)),
        None if path.is_dir() => Err(Error::new(format!("Cannot import the directory '{}'{}", path.display(), from()))
            .code("ERR_UNSUPPORTED_DIR_IMPORT")
            .with_text("url", url)),
        None => Err(Error::new(format!("Cannot find module '{}'{}", path.display(), from()))
            .code("ERR_MODULE_NOT_FOUND")
            .with_text("url", url)),
    }
}

fn builtin(specifier: &str) -> Result<String> {
    builtins::url_of(specifier)
        .ok_or_else(|| Error::new(format!("No such built-in module: {specifier}")).code("ERR_UNKNOWN_BUILTIN_MODULE"))
}

/// `url`, if there is a way to read it.
pub fn check_scheme_of(url: &str) -> Result<String> {
    if url.starts_with("file:") { Ok(url.into()) } else { check_scheme(url.into()) }
}

fn check_scheme(url: String) -> Result<String> {
    if url.starts_with("data:") || url.starts_with("blob:") {
        return Ok(url);
    }
    Err(Error::new(format!("Cannot load {url}: modules come from file:, data:, blob: and node: URLs only"))
        .code("ERR_UNSUPPORTED_ESM_URL_SCHEME"))
}

/// The file, or the built-in's URL, that `require` loads.
pub fn for_require(specifier: &str, directory: &str, custom: Custom) -> Result<Arc<str>> {
    if specifier.starts_with("node:") {
        return builtin(specifier).map(Into::into);
    }
    let base = match custom {
        Custom { extensions: None, folders: None } => Cow::from(directory),
        Custom { extensions, folders } => format!("{directory}\0{extensions:?}{folders:?}").into(),
    };
    remembered(Rules::Require, &base, specifier, || {
        // A last segment of dots names a folder, never a file beside it.
        let slash = if matches!(specifier.rsplit('/').next(), Some("." | "..")) { "/" } else { "" };
        // The resolver takes the `..` out of a relative path only.
        let rooted = (specifier.starts_with('/') && specifier.contains("/..")).then(|| format!(".{specifier}"));
        let directory = Path::new(if rooted.is_some() { "/" } else { directory });
        let request = format!("{}{slash}", rooted.as_deref().unwrap_or(specifier));
        // Tried first because the resolver would read `?` in a file's name as the start of a query.
        let exact = address::is_relative(specifier).then(|| real_path::of_file(&directory.join(specifier))).flatten();
        match exact.map_or_else(|| search(Rules::Require, directory, &request, custom), Ok) {
            Ok(path) => Ok(path.to_string_lossy().into_owned()),
            Err(ResolveError::Builtin { resolved, .. }) => builtin(&resolved),
            Err(error) => Err(explain(error, Rules::Require, specifier, &format!(" from {}", directory.display()))),
        }
    })
}

/// The URL of an agent's first script. As in Node, it may lack its extension, or be a package's folder.
pub fn for_entry(url: &str) -> Result<Arc<str>> {
    if !url.starts_with("file:") {
        return check_scheme(url.to_owned()).map(Into::into);
    }
    remembered(Rules::Entry, "", url, || {
        let path = address::file_path(url).ok_or_else(|| files::not_local(url))?;
        match real_path::of_file(&path).or_else(|| search_near(Rules::Require, &path)) {
            Some(real) => Ok(address::file_url(&real)? + address::suffix(url)),
            None => Err(match path.metadata() {
                Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => files::unreadable(&path, &error),
                _ => Error::new(format!("Cannot find module '{}'", path.display())).code("MODULE_NOT_FOUND"),
            }),
        }
    })
}

/// The file that TypeScript means by a path.
pub fn from_typescript(path: &Path) -> Option<PathBuf> {
    real_path::of_file(path).or_else(|| search_near(Rules::ImportFromTypeScript, path))
}

fn search_near(rules: Rules, path: &Path) -> Option<PathBuf> {
    let slash = if path.as_os_str().as_encoded_bytes().ends_with(b"/") { "/" } else { "" };
    search(rules, path.parent()?, &format!("./{}{slash}", path.file_name()?.to_str()?), Custom::default()).ok()
}

struct Resolvers {
    import: Resolver,
    import_from_typescript: Resolver,
    require: Resolver,
}

impl Resolvers {
    fn new() -> Self {
        let words = |list: &str| list.split(' ').map(String::from).collect::<Vec<_>>();
        let options = |condition: &str, is_strict: bool| ResolveOptions {
            condition_names: words(&format!("heddle node module-sync {condition}")),
            extensions: words(match (condition, is_strict) {
                (_, true) => ".js .json .node",
                ("require", _) => ".js .json .node .ts",
                _ => ".js .json .node .ts .tsx .jsx",
            }),
            extension_alias: [".js .ts .tsx .jsx", ".jsx .tsx", ".mjs .mts", ".cjs .cts"]
                .into_iter()
                .filter(|_| !is_strict)
                .map(|list| (words(list).swap_remove(0), words(list)))
                .collect(),
            fully_specified: is_strict,
            builtin_modules: true,
            ..ResolveOptions::default()
        };
        let import = Resolver::new(options("import", true));
        Self {
            import_from_typescript: import.clone_with_options(options("import", false)),
            require: import.clone_with_options(ResolveOptions { extension_alias: vec![], ..options("require", false) }),
            import,
        }
    }

    fn resolve(
        &self,
        rules: Rules,
        directory: &Path,
        specifier: &str,
        custom: Custom,
    ) -> std::result::Result<PathBuf, ResolveError> {
        let resolver = match rules {
            Rules::Import => &self.import,
            Rules::ImportFromTypeScript => &self.import_from_typescript,
            Rules::Require | Rules::Entry => &self.require,
        };
        let conditions = added_conditions();
        let customized = (custom != Custom::default() || !conditions.is_empty()).then(|| {
            let items = |list: &str| list.split_terminator('\0').map(String::from).collect::<Vec<_>>();
            let mut options = resolver.options().clone();
            options.condition_names.extend(conditions);
            if let Some(extensions) = custom.extensions {
                options.extensions = items(extensions);
                options.extensions.retain(|extension| extension.starts_with('.'));
                options.extensions.push(".ts".into());
            }
            if let Some(folders) = custom.folders {
                options.modules = items(folders);
            }
            resolver.clone_with_options(options)
        });
        customized.as_ref().unwrap_or(resolver).resolve(directory, specifier).map(|found| found.into_path_buf())
    }
}

fn search(
    rules: Rules,
    directory: &Path,
    specifier: &str,
    custom: Custom,
) -> std::result::Result<PathBuf, ResolveError> {
    static RESOLVERS: Mutex<Option<Arc<Resolvers>>> = Mutex::new(None);
    let known = RESOLVERS.lock().clone();
    if let Some(Ok(path)) = known.map(|resolvers| resolvers.resolve(rules, directory, specifier, custom)) {
        return Ok(path);
    }
    // A resolver also remembers what was missing, and the program may have made the file since.
    let fresh = Arc::new(Resolvers::new());
    let outcome = fresh.resolve(rules, directory, specifier, custom);
    if outcome.is_ok() {
        *RESOLVERS.lock() = Some(fresh);
    }
    outcome
}

fn explain(error: ResolveError, rules: Rules, specifier: &str, from: &str) -> Error {
    let code = match &error {
        ResolveError::Json(json) => return files::invalid_package(&json.path, &json.message),
        ResolveError::PackagePathNotExported { .. } => "ERR_PACKAGE_PATH_NOT_EXPORTED",
        ResolveError::PackageImportNotDefined(..) => "ERR_PACKAGE_IMPORT_NOT_DEFINED",
        ResolveError::InvalidPackageTarget(..) => "ERR_INVALID_PACKAGE_TARGET",
        ResolveError::InvalidModuleSpecifier(..) | ResolveError::Specifier(_) => "ERR_INVALID_MODULE_SPECIFIER",
        ResolveError::InvalidPackageConfig(_)
        | ResolveError::InvalidPackageConfigDefault(_)
        | ResolveError::InvalidPackageConfigDirectory(_) => "ERR_INVALID_PACKAGE_CONFIG",
        _ if specifier == "k6" || specifier.starts_with("k6/") => {
            let message = format!("Cannot find '{specifier}'{from}. Run a k6 script with `heddle load FILE`.");
            let code = if rules == Rules::Require { "MODULE_NOT_FOUND" } else { "ERR_MODULE_NOT_FOUND" };
            return Error::new(message).code(code);
        }
        _ if rules == Rules::Require => {
            return Error::new(format!("Cannot find module '{specifier}'\nRequired{from}")).code("MODULE_NOT_FOUND");
        }
        _ => return Error::new(format!("Cannot find package '{specifier}'{from}")).code("ERR_MODULE_NOT_FOUND"),
    };
    Error::new(format!("Cannot resolve '{specifier}'{from}: {error}")).code(code)
}
