//! Conversions between paths and the URLs that name modules.

use heddle_runtime::bind::{Error, Result};
use std::path::{Path, PathBuf};
use url::Url;

pub fn is_url(text: &str) -> bool {
    Url::parse(text).is_ok()
}

pub fn is_relative(specifier: &str) -> bool {
    matches!(specifier, "." | "..") || ["/", "./", "../"].iter().any(|start| specifier.starts_with(start))
}

/// `specifier` as a URL relative to `base`.
pub fn join(base: &str, specifier: &str) -> Option<String> {
    let base = Url::parse(base).ok();
    Url::options().base_url(base.as_ref()).parse(specifier).ok().map(Into::into)
}

/// The URL of a path, which is taken from the working directory if it is relative.
pub fn file_url(path: &Path) -> Result<String> {
    let invalid = || Error::type_error(format!("Invalid path '{}'", path.display())).code("ERR_INVALID_ARG_VALUE");
    let absolute = std::path::absolute(path).map_err(|_| invalid())?;
    let url = Url::from_file_path(&absolute).map_err(|()| invalid())?;
    let slash = if absolute.as_os_str().as_encoded_bytes().ends_with(b"/") && url.path() != "/" { "/" } else { "" };
    // Parsing removes `..` segments.
    let url = join("", &format!("{url}{slash}")).ok_or_else(invalid)?;
    // `pathToFileURL` escapes these too, and programs compare its result with `import.meta.url`.
    Ok(['[', ']', '^', '|', '~'].into_iter().fold(url, |url, mark| url.replace(mark, &format!("%{:X}", mark as u8))))
}

pub fn file_path(url: &str) -> Option<PathBuf> {
    Url::parse(url).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

/// The query and fragment, which make another module out of the same file.
pub fn suffix(url: &str) -> &str {
    url.find(['?', '#']).map_or("", |start| &url[start..])
}

/// How an error message names a module.
pub fn display(url: &str) -> String {
    match file_path(url) {
        Some(path) => path.display().to_string(),
        None => match url.char_indices().nth(100) {
            Some((end, _)) => format!("{}...", &url[..end]),
            None => url.to_owned(),
        },
    }
}
