//! Reading and writing what is in files.

use super::descriptors::{Descriptor, open};
use super::{Data, Output, Place, Target};
use crate::errno::During;
use crate::sys::{self, Pinned};
use heddle_runtime::Agent;
use heddle_runtime::bind::{Call, Error, Exports, List, Result, Value, bytes_of, check_writable};
use nix::errno::Errno;
use nix::libc;
use nix::poll::PollFlags;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

/// As in Node.
const LARGEST_FILE: usize = i32::MAX as usize;
/// The first read from something of unknown size.
const FIRST_READ: usize = 8192;

const COPY_EXCLUSIVE: u32 = 1;
const COPY_CLONE: u32 = 2;
const COPY_CLONE_ONLY: u32 = 4;

pub fn install(exports: &mut Exports) {
    exports.function("readFile", read_file);
    exports.function("writeFile", write_file);
    exports.function("read", |call| {
        let (file, position, parts): (Descriptor, _, _) = (call.arg(1)?, position(call)?, pin(call, true)?);
        call.offload(0, move || parts.read(&file, position).during("read"))
    });
    exports.function("write", |call| {
        let (file, position, parts): (Descriptor, _, _) = (call.arg(1)?, position(call)?, pin(call, false)?);
        call.offload(0, move || parts.write(&file, position).during("write"))
    });
    exports.function("writeText", |call| {
        let (file, position, Data(bytes)): (Descriptor, _, _) = (call.arg(1)?, position(call)?, call.arg(3)?);
        call.offload(0, move || match u64::try_from(position) {
            Ok(position) => file.write_at(&bytes, position).during("write"),
            Err(_) => (&*file).write(&bytes).during("write"),
        })
    });
    exports.function("truncate", |call| {
        let (target, length): (Target, i64) = (call.arg(1)?, call.arg(2)?);
        call.offload(0, move || {
            with_file(&target, libc::O_RDWR, 0, |file| nix::unistd::ftruncate(file, length).during("ftruncate"))
        })
    });
    exports.function("sync", |call| {
        let (file, data_only): (Descriptor, bool) = (call.arg(1)?, call.arg(2)?);
        call.offload(0, move || match data_only {
            true => file.sync_data().during("fdatasync"),
            false => file.sync_all().during("fsync"),
        })
    });
    exports.function("copyFile", |call| {
        let (from, to, mode): (Place, Place, _) = (call.arg(1)?, call.arg(2)?, call.arg(3)?);
        call.offload(0, move || copy_file(&from, &to, mode).between("copyfile", &[&from, &to]))
    });
}

fn position(call: &mut Call) -> Result<i64> {
    match call.arg::<Value>(2)?.try_cast::<v8::BigInt>() {
        Ok(position) => Ok(position.i64_value().0),
        Err(_) => call.arg(2),
    }
}

/// Arguments 3 to 5: a view with an offset and a length, or an array of whole views.
fn pin(call: &mut Call, will_fill: bool) -> Result<Pinned> {
    let mut parts = Pinned::default();
    let mut add = |view: v8::Local<v8::ArrayBufferView>, offset, length| -> Result<()> {
        if will_fill {
            check_writable(view.into())?;
        }
        parts.push(view, offset, length);
        Ok(())
    };
    match call.arg::<Value>(3)?.try_cast() {
        Ok(view) => add(view, call.arg(4)?, call.arg(5)?)?,
        Err(_) => call.arg::<List<_>>(3)?.0.into_iter().try_for_each(|view| add(view, 0, usize::MAX))?,
    }
    Ok(parts)
}

fn with_file<T>(target: &Target, flags: i32, mode: u32, action: impl FnOnce(&File) -> Result<T>) -> Result<T> {
    match target {
        Target::Path(path) => action(&open(path, flags, mode)?),
        Target::Open(file) => action(file),
    }
}

fn read_file(call: &mut Call) -> Result<()> {
    let (target, flags, as_text) = (call.arg(1)?, call.arg(2)?, call.arg(3)?);
    call.offload(0, move || Ok(Output { bytes: with_file(&target, flags, 0o666, read_to_end)?, as_text }))
}

fn read_to_end(file: &File) -> Result<Vec<u8>> {
    let size = sys::size_of(file).during("fstat")?;
    let mut bytes = Vec::new();
    while size == 0 || bytes.len() < size {
        let least = size.max(bytes.len());
        if least > LARGEST_FILE {
            return Err(
                Error::range(format!("File size ({least}) is greater than 2 GiB")).code("ERR_FS_FILE_TOO_LARGE")
            );
        }
        if bytes.len() == bytes.capacity() {
            let more = if size > 0 { size } else { bytes.len().max(FIRST_READ) };
            bytes.try_reserve_exact(more).map_err(|_| Errno::ENOMEM).during("read")?;
            sys::prefault(&mut bytes);
        }
        match sys::read_more(file, &mut bytes) {
            Ok(0) => break,
            Err(Errno::EAGAIN) => sys::wait_until(file, PollFlags::POLLIN).during("read")?,
            outcome => _ = outcome.during("read")?,
        }
    }
    Ok(bytes)
}

fn write_file(call: &mut Call) -> Result<()> {
    let (target, flags, mode, flush): (Target, _, _, bool) = (call.arg(1)?, call.arg(3)?, call.arg(4)?, call.arg(5)?);
    let write = move |bytes: &[u8]| {
        with_file(&target, flags, mode, |file| {
            sys::write_all(file, bytes, false).during("write")?;
            if flush { file.sync_all().during("fsync") } else { Ok(()) }
        })
    };
    let data: Value = call.arg(2)?;
    if call.arg::<Value>(0)?.is_undefined() && !data.is_string() {
        Agent::current().expect_blocking();
        return write(bytes_of(data)?);
    }
    let Data(bytes) = call.arg(2)?;
    call.offload(0, move || write(&bytes))
}

fn copy_file(from: &Path, to: &Path, mode: u32) -> io::Result<()> {
    let mut source = File::open(from)?;
    let original = source.metadata()?;
    if original.is_dir() {
        return Err(Errno::EISDIR.into());
    }
    let mut options = File::options();
    options.write(true).create(true).create_new(mode & COPY_EXCLUSIVE != 0).mode(original.mode());
    let mut target = options.open(to)?;
    let existing = target.metadata()?;
    if (existing.dev(), existing.ino()) == (original.dev(), original.ino()) {
        return Ok(());
    }
    if !existing.is_file() {
        return io::copy(&mut source, &mut target).map(drop);
    }
    let mut fill = || {
        if existing.len() > 0 {
            target.set_len(0)?;
        }
        target.set_permissions(original.permissions())?;
        match (mode & (COPY_CLONE | COPY_CLONE_ONLY) != 0).then(|| sys::clone_file(&source, &target)) {
            Some(Ok(())) => Ok(()),
            Some(Err(errno)) if mode & COPY_CLONE_ONLY != 0 => Err(errno.into()),
            _ => io::copy(&mut source, &mut target).map(drop),
        }
    };
    // Half a copy must not pass for a whole one.
    fill().inspect_err(|_| _ = std::fs::remove_file(to))
}
