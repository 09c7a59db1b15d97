//! What a project's tsconfig.json says about a file. Each is read once for the process.

use once_cell::sync::Lazy;
use oxc_resolver::{ResolveOptions, Resolver, TsConfig, TsconfigDiscovery};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The configuration that covers `file`, with all that it extends. Files in `node_modules` have none.
pub fn of(file: &Path) -> Result<Option<Arc<TsConfig>>, String> {
    static FINDER: Lazy<Resolver> =
        Lazy::new(|| Resolver::new(ResolveOptions { tsconfig: Some(TsconfigDiscovery::Auto), ..Default::default() }));
    FINDER.find_tsconfig(file).map_err(|error| error.to_string())
}

/// Why the configuration of `file` is missing in whole or in part. It is said only where something fails for lack of it,
/// since a deployed program often lacks the package that its tsconfig.json extends.
pub fn problem(file: &Path) -> Option<String> {
    let reason = match of(file) {
        Ok(config) => config?.diagnostics().first()?.error.to_string(),
        Err(reason) => reason,
    };
    Some(format!("tsconfig.json could not be read: {reason}"))
}

/// The file that `paths` or `baseUrl` give for a bare specifier.
pub fn resolve_alias(specifier: &str, importer: &Path) -> Option<PathBuf> {
    let candidates = of(importer).ok()??.resolve_path_alias_or_base_url(specifier);
    // An alias of a declaration file is for the type checker alone.
    let has_code =
        |path: &PathBuf| ![".d.ts", ".d.mts", ".d.cts"].iter().any(|end| path.to_string_lossy().ends_with(end));
    candidates.iter().filter_map(|path| crate::resolve::from_typescript(path)).find(has_code)
}
