//! Where the cache is, who may have written it, and how large it may be.
#![allow(unsafe_code, reason = "reads the program's own headers")]

use nix::libc;
use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
use nix::unistd::{AccessFlags, eaccess, geteuid};
use once_cell::sync::{Lazy, OnceCell};
use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// The number is the version of the files' format.
const NAME: &str = "heddle-code-1";
const MOST_BYTES: u64 = 512 << 20;
const MOST_FILES: usize = 4096;
/// The cache does not take the last of a disk.
const LEAST_FREE_BYTES: u64 = 64 << 20;

pub struct Folder {
    pub path: PathBuf,
    /// The user has asked for it, so it is filled from the first run.
    pub is_named: bool,
    is_trusted: OnceCell<bool>,
    is_writable: OnceCell<bool>,
}

static CHOSEN: OnceCell<Option<Folder>> = OnceCell::new();

/// It does not look at the disk, since a small program never needs to.
pub fn choose() {
    CHOSEN.get_or_init(|| {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let absolute = |name| variable(name).filter(|path| path.is_absolute());
        let named = match variable("HEDDLE_CACHE") {
            Some(word) if ["off", "0", "false"].iter().any(|off| word.as_os_str() == *off) => return None,
            None if variable("NODE_DISABLE_COMPILE_CACHE").is_some() => return None,
            own => own.or_else(|| variable("NODE_COMPILE_CACHE")),
        };
        let is_named = named.is_some();
        let parent = named.or_else(|| absolute("XDG_CACHE_HOME")).or_else(|| Some(absolute("HOME")?.join(".cache")))?;
        let path = std::path::absolute(parent.join(NAME)).ok()?;
        Some(Folder { path, is_named, is_trusted: OnceCell::new(), is_writable: OnceCell::new() })
    });
}

/// Code that is compiled for a debugger or for coverage differs, so those neither use the cache nor fill it.
pub fn usable() -> Option<&'static Folder> {
    let folder = CHOSEN.get()?.as_ref().filter(|_| !heddle_runtime::is_inspected())?;
    let is_trusted = || folder.path.metadata().map_or(true, |found| is_private(&found));
    folder.is_trusted.get_or_init(is_trusted).then_some(folder)
}

static USER: Lazy<u32> = Lazy::new(|| geteuid().as_raw());

/// Whoever can write the cache can run code as its user.
fn is_private(metadata: &Metadata) -> bool {
    [*USER, 0].contains(&metadata.uid()) && metadata.mode() & 0o022 == 0
}

/// Each file is checked as well as the folder, which another user may have put there since.
pub fn open(path: &Path, options: &mut OpenOptions) -> Option<(File, Metadata)> {
    let file = options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path).ok()?;
    let metadata = file.metadata().ok().filter(|found| found.is_file() && is_private(found))?;
    Some((file, metadata))
}

impl Folder {
    /// Each build of heddle, and each set of V8's flags, has files of its own.
    pub fn file_for(&self, name: &str) -> PathBuf {
        static BUILD: Lazy<(Vec<u8>, u32)> =
            Lazy::new(|| (program_notes(), v8::script_compiler::cached_data_version_tag()));
        let key = super::key_of(&[&BUILD.0, &BUILD.1.to_le_bytes(), name.as_bytes()]);
        self.path.join(format!("{:032x}", u128::from_le_bytes(key)))
    }

    /// Asked before any work is done for the cache.
    pub fn is_writable(&self) -> bool {
        *self.is_writable.get_or_init(|| {
            let found =
                self.path.ancestors().enumerate().find_map(|(up, path)| Some((up, path, path.metadata().ok()?)));
            let Some((up, nearest, metadata)) = found else { return false };
            // Under `sudo`, the home may be another user's. Nor is a home made where there is none.
            (metadata.uid() == *USER && up <= 2 || self.is_named && up > 0)
                && eaccess(nearest, AccessFlags::W_OK).is_ok()
                && nix::sys::statvfs::statvfs(nearest)
                    .is_ok_and(|disk| disk.blocks_available().saturating_mul(disk.fragment_size()) > LEAST_FREE_BYTES)
                // Passing this limit is fatal.
                && getrlimit(Resource::RLIMIT_FSIZE).is_ok_and(|(limit, _)| limit == RLIM_INFINITY)
        })
    }

    pub fn create(&self) {
        _ = DirBuilder::new().recursive(true).mode(0o700).create(&self.path);
    }

    /// Past a limit, removes the files that were used longest ago, until a quarter is free.
    pub fn trim(&self) {
        if !self.path.symlink_metadata().is_ok_and(|found| found.is_dir() && is_private(&found)) {
            return;
        }
        let entries = std::fs::read_dir(&self.path).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
        let mut bytes: u64 = files.iter().map(|(file, _)| file.len()).sum();
        if bytes <= MOST_BYTES && files.len() <= MOST_FILES {
            return;
        }
        files.sort_by_key(|(file, _)| std::cmp::Reverse(file.atime().max(file.mtime())));
        while (bytes > MOST_BYTES / 4 * 3 || files.len() > MOST_FILES / 4 * 3)
            && let Some((file, path)) = files.pop()
        {
            _ = std::fs::remove_file(path);
            bytes -= file.len();
        }
    }
}

/// Among these is the linker's hash of the whole binary, which `cli/build.rs` asks for.
fn program_notes() -> Vec<u8> {
    unsafe extern "C" fn read(program: *mut libc::dl_phdr_info, _: usize, notes: *mut libc::c_void) -> i32 {
        // SAFETY: the loader describes segments that it has mapped, and `notes` is the vector below.
        unsafe {
            let headers = std::slice::from_raw_parts((*program).dlpi_phdr, (*program).dlpi_phnum.into());
            for header in headers.iter().filter(|header| header.p_type == libc::PT_NOTE) {
                let start = ((*program).dlpi_addr + header.p_vaddr) as *const u8;
                (*notes.cast::<Vec<u8>>()).extend(std::slice::from_raw_parts(start, header.p_memsz as usize));
            }
        }
        // The program comes first, and its libraries do not matter.
        1
    }
    let mut notes = Vec::<u8>::new();
    // SAFETY: the callback is given what it expects.
    unsafe { libc::dl_iterate_phdr(Some(read), (&raw mut notes).cast()) };
    notes
}
