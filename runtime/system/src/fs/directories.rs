//! Making, listing and removing directories. A whole tree is one job.

use super::{Data, Output, Place};
use crate::errno::During;
use heddle_runtime::bind::{Call, Error, Exports, Result};
use nix::libc;
use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::{self, DirBuilder, FileType};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt};
use std::path::{Path, PathBuf};

pub fn install(exports: &mut Exports) {
    exports.function("mkdir", |call| {
        let (path, mode, recursive): (Place, _, bool) = (call.arg(1)?, call.arg(2)?, call.arg(3)?);
        call.offload(0, move || {
            let mut builder = DirBuilder::new();
            builder.mode(mode);
            let first = if recursive { make_all(&builder, &path) } else { builder.create(&*path).map(|()| None) };
            Ok(first.at("mkdir", &path)?.map(|first| Output::path(first.into(), true)))
        })
    });
    exports.function("mkdtemp", |call| {
        let (Data(mut template), as_text) = (call.arg(1)?, call.arg(2)?);
        template.extend(b"XXXXXX");
        let template = PathBuf::from(OsString::from_vec(template));
        call.offload(0, move || Ok(Output::path(nix::unistd::mkdtemp(&template).at("mkdtemp", &template)?, as_text)))
    });
    exports.function("rmdir", |call| {
        let path: Place = call.arg(1)?;
        call.offload(0, move || fs::remove_dir(&*path).at("rmdir", &path))
    });
    exports.function("rm", |call| {
        let (path, recursive, force): (Place, _, _) = (call.arg(1)?, call.arg(2)?, call.arg(3)?);
        call.offload(0, move || remove(&path, recursive, force))
    });
    exports.function("readdir", list);
}

/// Makes `path` and its missing parents. Returns the first that it made.
fn make_all<'p>(builder: &DirBuilder, path: &'p Path) -> io::Result<Option<&'p Path>> {
    let make = |path: &'p Path| match builder.create(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_dir() => Ok(None),
        made => made.map(|()| Some(path)),
    };
    let mut missing = Vec::new();
    let mut first = None;
    for ancestor in path.ancestors() {
        match make(ancestor) {
            Err(error) if error.kind() == ErrorKind::NotFound => missing.push(ancestor),
            made => {
                first = made?;
                break;
            }
        }
    }
    missing.into_iter().rev().try_fold(first, |first, path| Ok(first.or(make(path)?)))
}

fn remove(path: &Path, recursive: bool, force: bool) -> Result<()> {
    let is_directory = match path.symlink_metadata() {
        Err(error) if force && error.kind() == ErrorKind::NotFound => return Ok(()),
        found => found.at("lstat", path)?.is_dir(),
    };
    if is_directory && !recursive {
        let path = path.display().to_string();
        let error = Error::new(format!("Path is a directory: rm returned EISDIR (is a directory) {path}"));
        let error = error.code("ERR_FS_EISDIR").with_number("errno", libc::EISDIR);
        return Err(error.with_text("syscall", "rm").with_text("path", path));
    }
    match if is_directory { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.at("rm", path),
    }
}

/// libuv's number for a kind of entry, as a digit.
fn kind_digit(kind: FileType) -> u8 {
    let tests = [
        FileType::is_file,
        FileType::is_dir,
        FileType::is_symlink,
        FileType::is_fifo,
        FileType::is_socket,
        FileType::is_char_device,
        FileType::is_block_device,
    ];
    tests.iter().position(|test| test(&kind)).map_or(b'0', |index| b'1' + index as u8)
}

/// One string, which is far cheaper to hand over than many: each entry's path below the root, then a NUL.
/// If kinds are wanted, each path has its digit before it. Links to directories are not followed.
fn list(call: &mut Call) -> Result<()> {
    let root: Place = call.arg(1)?;
    let (as_text, with_kinds, recursive, is_opendir): (_, bool, bool, bool) =
        (call.arg(2)?, call.arg(3)?, call.arg(4)?, call.arg(5)?);
    let syscall = if is_opendir { "opendir" } else { "scandir" };
    call.offload(0, move || {
        let mut bytes = Vec::new();
        let mut waiting = VecDeque::from([(root.0, Vec::new())]);
        while let Some((folder, prefix)) = waiting.pop_front() {
            for (name, kind) in sorted_entries(&folder).at(syscall, &folder)? {
                bytes.extend(with_kinds.then(|| kind.map_or(b'0', kind_digit)));
                bytes.extend(&prefix);
                bytes.extend(name.as_bytes());
                bytes.push(0);
                if recursive && kind.is_some_and(|kind| kind.is_dir()) {
                    waiting.push_back((folder.join(&name), [&prefix[..], name.as_bytes(), b"/"].concat()));
                }
            }
        }
        Ok(Output { bytes, as_text })
    })
}

fn sorted_entries(folder: &Path) -> io::Result<Vec<(OsString, Option<FileType>)>> {
    let entries = folder.read_dir()?.map(|entry| entry.map(|entry| (entry.file_name(), entry.file_type().ok())));
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.sort_unstable_by(|left, right| left.0.cmp(&right.0));
    Ok(entries)
}
