//! `node:fs`. Each native takes a callback first: with one it runs on the I/O pool, without one at once.

mod contents;
mod descriptors;
mod directories;
mod entries;
mod metadata;

use heddle_runtime::bind::{Bytes, Error, Exports, FromJs, Result, Scope, ToJs, Value, adopt_buffer};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

pub fn install(exports: &mut Exports) {
    // A write past the limit on a file's size then fails with EFBIG, and does not end the process.
    static IGNORE_SIZE_SIGNAL: std::sync::Once = std::sync::Once::new();
    if !heddle_runtime::is_embedded() {
        IGNORE_SIZE_SIGNAL.call_once(|| crate::sys::ignore_if_default(nix::sys::signal::Signal::SIGXFSZ));
    }
    contents::install(exports);
    descriptors::install(exports);
    directories::install(exports);
    entries::install(exports);
    metadata::install(exports);
}

/// A string as UTF-8, or a copy of a view's bytes.
struct Data(Vec<u8>);

impl<'s> FromJs<'s> for Data {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        Ok(Self(match value.try_cast::<v8::String>() {
            Ok(text) => text.to_rust_string_lossy(scope).into_bytes(),
            Err(_) => Bytes::from_js(scope, value)?.0,
        }))
    }
}

/// A path, from a string or from bytes.
struct Place(PathBuf);

impl<'s> FromJs<'s> for Place {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        Ok(Self(OsString::from_vec(Data::from_js(scope, value)?.0).into()))
    }
}

impl std::ops::Deref for Place {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

/// What an operation is applied to.
enum Target {
    Path(Place),
    Open(descriptors::Descriptor),
}

impl<'s> FromJs<'s> for Target {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        if value.is_number() {
            FromJs::from_js(scope, value).map(Self::Open)
        } else {
            FromJs::from_js(scope, value).map(Self::Path)
        }
    }
}

/// Bytes that reach the script as a string, decoded from UTF-8, or else as an `ArrayBuffer`.
struct Output {
    bytes: Vec<u8>,
    as_text: bool,
}

impl Output {
    fn path(path: PathBuf, as_text: bool) -> Self {
        Self { bytes: path.into_os_string().into_vec(), as_text }
    }
}

impl ToJs for Output {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        if self.as_text {
            let too_long = || Error::new("The file is too long for a string").code("ERR_STRING_TOO_LONG");
            let text = v8::String::new_from_utf8(scope, &self.bytes, v8::NewStringType::Normal);
            return text.map(Into::into).ok_or_else(too_long);
        }
        adopt_buffer(scope, self.bytes).map(Into::into)
    }
}
