//! Names of files: links, renaming and removal.

use super::{Output, Place};
use crate::errno::During;
use heddle_runtime::bind::{Call, Exports, Result};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub fn install(exports: &mut Exports) {
    exports.function("rename", |call| connect(call, "rename", |from, to| fs::rename(from, to)));
    exports.function("link", |call| connect(call, "link", |from, to| fs::hard_link(from, to)));
    exports.function("symlink", |call| connect(call, "symlink", |from, to| std::os::unix::fs::symlink(from, to)));
    exports.function("readlink", |call| follow(call, "readlink", Path::read_link));
    exports.function("realpath", |call| follow(call, "realpath", real_path));
    exports.function("unlink", |call| {
        let path: Place = call.arg(1)?;
        call.offload(0, move || fs::remove_file(&*path).at("unlink", &path))
    });
}

/// A link in `/proc` to a pipe or a socket, as `/dev/stdin` often is, leads to no path. It is then its own name.
fn real_path(path: &Path) -> io::Result<std::path::PathBuf> {
    path.canonicalize().or_else(|error| match path.metadata() {
        Ok(found) if found.file_type().is_fifo() || found.file_type().is_socket() => std::path::absolute(path),
        _ => Err(error),
    })
}

fn connect(call: &mut Call, syscall: &'static str, action: fn(&Path, &Path) -> io::Result<()>) -> Result<()> {
    let (from, to): (Place, Place) = (call.arg(1)?, call.arg(2)?);
    call.offload(0, move || action(&from, &to).between(syscall, &[&from, &to]))
}

fn follow(call: &mut Call, syscall: &'static str, action: fn(&Path) -> io::Result<PathBuf>) -> Result<()> {
    let (path, as_text): (Place, _) = (call.arg(1)?, call.arg(2)?);
    call.offload(0, move || Ok(Output::path(action(&path).at(syscall, &path)?, as_text)))
}
