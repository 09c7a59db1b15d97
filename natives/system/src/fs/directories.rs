//! Making, listing and removing directories. A whole tree is one job.

use super::{Data, Output, Place};
use crate::errno::During;
use crate::sys;
use heddle_runtime::bind::{Call, Error, Exports, Result};
use nix::fcntl::OFlag;
use nix::libc;
use nix::sys::stat::Mode;
use std::collections::VecDeque;
use std::ffi::{CStr, OsStr, OsString};
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::mem::offset_of;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

const BYTES_PER_CALL: usize = 32768;
/// In the order of the UV_DIRENT constants, from 1.
const KINDS: [u8; 7] =
    [libc::DT_REG, libc::DT_DIR, libc::DT_LNK, libc::DT_FIFO, libc::DT_SOCK, libc::DT_CHR, libc::DT_BLK];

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

/// One string, which is far cheaper to hand over than many: each entry's path below the root, then a NUL.
/// If kinds are wanted, each path has its digit before it. As in Node, `opendir` follows no links.
fn list(call: &mut Call) -> Result<()> {
    let root: Place = call.arg(1)?;
    let (as_text, with_kinds, recursive, is_opendir): (_, bool, bool, bool) =
        (call.arg(2)?, call.arg(3)?, call.arg(4)?, call.arg(5)?);
    let syscall = if is_opendir { "opendir" } else { "scandir" };
    call.offload(0, move || {
        let mut bytes = Vec::new();
        let mut waiting = VecDeque::from([(root.0, Vec::new(), Vec::new())]);
        while let Some((folder, prefix, holders)) = waiting.pop_front() {
            let records = read_records(&folder).at(syscall, &folder)?;
            for (name, kind) in sorted_entries(&records) {
                let path = || folder.join(OsStr::from_bytes(name));
                let kind = if kind == libc::DT_UNKNOWN && (with_kinds || recursive) { kind_of(&path()) } else { kind };
                if with_kinds {
                    bytes.push(KINDS.iter().position(|&known| known == kind).map_or(b'0', |index| b'1' + index as u8));
                }
                bytes.extend(&prefix);
                bytes.extend(name);
                bytes.push(0);
                if recursive && kind == libc::DT_DIR {
                    waiting.push_back((path(), [&prefix, name, b"/"].concat(), holders.clone()));
                } else if recursive
                    && kind == libc::DT_LNK
                    && !is_opendir
                    && let Some(holders) = follow(&path(), &holders)
                {
                    waiting.push_back((path(), [&prefix, name, b"/"].concat(), holders));
                }
            }
        }
        Ok(Output { bytes, as_text })
    })
}

/// `holders` are the real folders of the links on the way here. Adds that of `link`, if it leads to a directory
/// that contains none of them: one that does would be listed without end.
fn follow(link: &Path, holders: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let target = link.is_dir().then(|| link.canonicalize().ok())??;
    let holders = [holders, &[link.parent()?.canonicalize().ok()?]].concat();
    (!holders.iter().any(|holder| holder.starts_with(&target))).then_some(holders)
}

/// The directory as the kernel lists it. `std` would allocate twice for each name.
fn read_records(folder: &Path) -> nix::Result<Vec<u8>> {
    let directory = nix::fcntl::open(folder, OFlag::O_DIRECTORY | OFlag::O_CLOEXEC, Mode::empty())?.into();
    let mut records = Vec::new();
    loop {
        records.reserve(BYTES_PER_CALL);
        if sys::list_more(&directory, &mut records)? == 0 {
            return Ok(records);
        }
    }
}

fn sorted_entries(mut records: &[u8]) -> Vec<(&[u8], u8)> {
    let mut entries = Vec::new();
    while !records.is_empty() {
        let length = offset_of!(libc::dirent64, d_reclen);
        let (record, rest) = records.split_at(u16::from_ne_bytes([records[length], records[length + 1]]).into());
        let name = CStr::from_bytes_until_nul(&record[offset_of!(libc::dirent64, d_name)..]).unwrap_or_default();
        if name != c"." && name != c".." {
            entries.push((name.to_bytes(), record[offset_of!(libc::dirent64, d_type)]));
        }
        records = rest;
    }
    entries.sort_unstable();
    entries
}

/// For file systems whose listings leave it out. A kind is the top of the mode.
fn kind_of(path: &Path) -> u8 {
    path.symlink_metadata().map_or(libc::DT_UNKNOWN, |found| (found.mode() >> 12) as u8)
}
