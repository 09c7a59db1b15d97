//! Conversions between paths and the URLs that name modules.

use ada_url::Url;
use heddle_runtime::bind::{Error, Result};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

/// What `pathToFileURL` escapes beyond the parser's own set. Programs compare its result with `import.meta.url`.
const ESCAPED: &AsciiSet =
    &CONTROLS.add(b' ').add(b'#').add(b'%').add(b'?').add(b'[').add(b'\\').add(b']').add(b'^').add(b'|').add(b'~');

pub fn is_url(text: &str) -> bool {
    Url::can_parse(text, None)
}

pub fn is_relative(specifier: &str) -> bool {
    matches!(specifier, "." | "..") || ["/", "./", "../"].iter().any(|start| specifier.starts_with(start))
}

/// `specifier` as a URL relative to `base`.
pub fn join(base: &str, specifier: &str) -> Option<String> {
    let url = Url::parse(specifier, Some(base)).or_else(|_| Url::parse(specifier, None));
    url.ok().map(|url| url.href().to_owned())
}

/// The URL of a path, which is taken from the working directory if it is relative.
pub fn file_url(path: &Path) -> Result<String> {
    let invalid = || Error::type_error(format!("Invalid path '{}'", path.display())).code("ERR_INVALID_ARG_VALUE");
    let absolute = std::path::absolute(path).map_err(|_| invalid())?;
    let url = format!("file://{}", percent_encode(absolute.as_os_str().as_encoded_bytes(), ESCAPED));
    // Parsing removes `..` segments.
    Ok(Url::parse(&url, None).map_err(|_| invalid())?.href().to_owned())
}

pub fn file_path(url: &str) -> Option<PathBuf> {
    let url = Url::parse(url, None).ok().filter(|url| url.protocol() == "file:" && url.host().is_empty())?;
    Some(OsString::from_vec(percent_decode_str(url.pathname()).collect()).into())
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
