//! Paths without their symbolic links. `realpath` asks the kernel about every folder above a file, each time.

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

const MAX_REMEMBERED: usize = 50_000;

/// `None` for a folder, or if nothing is there.
pub fn of_file(path: &Path) -> Option<PathBuf> {
    let kind = path.symlink_metadata().ok()?.file_type();
    if let (true, Some(directory), Some(name)) = (kind.is_file() && path.is_absolute(), path.parent(), path.file_name())
    {
        return Some(of_directory(directory)?.join(name));
    }
    // A pipe, such as /dev/stdin, has no real path.
    (!kind.is_dir() && !path.metadata().ok()?.is_dir()).then(|| path.canonicalize().unwrap_or_else(|_| path.to_owned()))
}

/// Only a path with no link in it is remembered, since a link may be pointed elsewhere.
fn of_directory(path: &Path) -> Option<PathBuf> {
    static WITHOUT_LINKS: Lazy<Mutex<FxHashMap<OsString, PathBuf>>> = Lazy::new(Mutex::default);
    if let Some(real) = WITHOUT_LINKS.lock().get(path.as_os_str()) {
        return Some(real.clone());
    }
    let (real, mut as_written) = (path.canonicalize().ok()?, PathBuf::new());
    for component in path.components() {
        if component == Component::ParentDir { _ = as_written.pop() } else { as_written.push(component) }
    }
    let mut known = WITHOUT_LINKS.lock();
    if real == as_written && known.len() < MAX_REMEMBERED {
        known.insert(path.into(), as_written);
    }
    Some(real)
}
