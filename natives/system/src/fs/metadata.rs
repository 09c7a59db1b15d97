//! What is known about a file: its size, times, owner and permissions.

use super::{Place, Target};
use crate::errno::During;
use heddle_runtime::Agent;
use heddle_runtime::bind::{Call, Error, Exports, List, Result, Scope, ToJs, Value, bytes_of_mut};
use nix::fcntl::AT_FDCWD;
use nix::sys::stat::{UtimensatFlags, futimens, utimensat};
use nix::sys::time::TimeSpec;
use nix::unistd::{AccessFlags, access};
use std::cell::OnceCell;
use std::fs::{self, Metadata, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, fchown, lchown};
use std::time::UNIX_EPOCH;

const FIELD_COUNT: usize = 18;

/// The buffer through which each `stat` reaches the script: its fields as doubles, then again as 64-bit integers.
#[derive(Default)]
struct Fields(OnceCell<v8::Global<v8::ArrayBuffer>>);

struct Status(Metadata);

impl ToJs for Status {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        let file = self.0;
        let born = file.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        let (mode, uid, gid) = (file.mode().into(), file.uid().into(), file.gid().into());
        let counts = [
            file.dev(),
            mode,
            file.nlink(),
            uid,
            gid,
            file.rdev(),
            file.blksize(),
            file.ino(),
            file.size(),
            file.blocks(),
        ];
        let times = [
            [file.atime(), file.atime_nsec()],
            [file.mtime(), file.mtime_nsec()],
            [file.ctime(), file.ctime_nsec()],
            [born.as_secs() as i64, born.subsec_nanos().into()],
        ];
        let counts = counts.into_iter().map(|count| (count as f64, count.cast_signed()));
        let times = times.into_iter().flatten().map(|part| (part as f64, part));

        let state = Agent::current().state::<Fields>();
        let buffer = v8::Local::new(scope, state.0.get().ok_or(Error::THROWN)?);
        let (slots, _) = bytes_of_mut(buffer.into())?.as_chunks_mut();
        for (index, (double, integer)) in counts.chain(times).enumerate() {
            slots[index] = double.to_ne_bytes();
            slots[FIELD_COUNT + index] = integer.to_ne_bytes();
        }
        true.to_js(scope)
    }
}

pub fn install(exports: &mut Exports) {
    let fields = v8::ArrayBuffer::new(exports.scope, 2 * FIELD_COUNT * 8);
    Agent::current().state::<Fields>().0.get_or_init(|| v8::Global::new(exports.scope, fields));
    exports.value("statFields", fields);
    exports.function("stat", stat);
    exports.function("statfs", statfs);
    exports.function("access", |call| {
        let (path, mode): (Place, _) = (call.arg(1)?, call.arg(2)?);
        call.offload(0, move || access(&*path, AccessFlags::from_bits_retain(mode)).at("access", &path))
    });
    exports.function("exists", |call| {
        let path: Place = call.arg(1)?;
        call.offload(0, move || Ok(access(&*path, AccessFlags::F_OK).is_ok()))
    });
    exports.function("chmod", |call| {
        let (target, permissions) = (call.arg(1)?, Permissions::from_mode(call.arg(2)?));
        call.offload(0, move || match target {
            Target::Path(path) => fs::set_permissions(&*path, permissions).at("chmod", &path),
            Target::Open(file) => file.set_permissions(permissions).during("fchmod"),
        })
    });
    exports.function("chown", change_owner);
    exports.function("utimes", change_times);
}

/// Gives `undefined` for a missing file if argument 3 allows that.
fn stat(call: &mut Call) -> Result<()> {
    let (target, follow, may_be_missing): (_, bool, bool) = (call.arg(1)?, call.arg(2)?, call.arg(3)?);
    call.offload(0, move || match target {
        Target::Open(file) => file.metadata().map(|found| Some(Status(found))).during("fstat"),
        Target::Path(path) => match if follow { path.metadata() } else { path.symlink_metadata() } {
            Err(e) if may_be_missing && matches!(e.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            found => found.map(|found| Some(Status(found))).at(if follow { "stat" } else { "lstat" }, &path),
        },
    })
}

fn statfs(call: &mut Call) -> Result<()> {
    let path: Place = call.arg(1)?;
    call.offload(0, move || {
        let disk = nix::sys::statfs::statfs(&*path).at("statfs", &path)?;
        let fragment = nix::sys::statvfs::statvfs(&*path).at("statfs", &path)?.fragment_size();
        let sizes = [disk.filesystem_type().0 as u64, disk.block_size() as u64, fragment];
        let counts = [disk.blocks(), disk.blocks_free(), disk.blocks_available(), disk.files(), disk.files_free()];
        Ok(List([&sizes[..], &counts].concat()))
    })
}

fn change_owner(call: &mut Call) -> Result<()> {
    let (target, follow): (_, bool) = (call.arg(1)?, call.arg(2)?);
    let [uid, gid] = [call.arg::<i64>(3)?, call.arg(4)?].map(|id| u32::try_from(id).ok());
    call.offload(0, move || match target {
        Target::Path(path) if follow => chown(&*path, uid, gid).at("chown", &path),
        Target::Path(path) => lchown(&*path, uid, gid).at("lchown", &path),
        Target::Open(file) => fchown(&*file, uid, gid).during("fchown"),
    })
}

fn change_times(call: &mut Call) -> Result<()> {
    let (target, follow): (_, bool) = (call.arg(1)?, call.arg(2)?);
    // A double holds today's time to about a quarter of a microsecond: finer digits are noise.
    let [accessed, modified] = [call.arg::<f64>(3)?, call.arg(4)?].map(|seconds| {
        let microseconds = (seconds * 1e6).round() as i64;
        TimeSpec::new(microseconds.div_euclid(1_000_000), microseconds.rem_euclid(1_000_000) * 1000)
    });
    let (flags, syscall) =
        if follow { (UtimensatFlags::FollowSymlink, "utime") } else { (UtimensatFlags::NoFollowSymlink, "lutime") };
    call.offload(0, move || match target {
        Target::Path(path) => utimensat(AT_FDCWD, &*path, &accessed, &modified, flags).at(syscall, &path),
        Target::Open(file) => futimens(&*file, &accessed, &modified).during("futime"),
    })
}
