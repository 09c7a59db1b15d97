//! The process's one copy of each source file, read again only when the file has changed.

use crate::address;
use crate::source::{Format, Source};
use heddle_runtime::bind::{Error, Result};
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

const MAX_FILE_BYTES: u64 = 256 << 20;
/// Past this the cache starts afresh, so that a program which keeps generating modules does not grow for ever.
const MAX_CACHED_BYTES: usize = 512 << 20;
const ENTRY_OVERHEAD_BYTES: usize = 4 << 10;
/// File times advance in ticks, so a file this fresh could be written again without its stamp changing.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// Inode, size and time of the last change.
type Stamp = (u64, u64, i64, i64);

struct Version {
    stamp: Option<Stamp>,
    source: Arc<Source>,
}

#[derive(Default)]
struct Cache {
    /// Each file has its own lock, held while it is read, so agents that ask together read it once.
    files: FxHashMap<String, Arc<Mutex<Option<Version>>>>,
    bytes: usize,
}

static CACHE: Lazy<Mutex<Cache>> = Lazy::new(Mutex::default);

fn stamp_of(metadata: &std::fs::Metadata) -> Stamp {
    (metadata.ino(), metadata.size(), metadata.ctime(), metadata.ctime_nsec())
}

pub fn load(url: &str) -> Result<Arc<Source>> {
    let slot = CACHE.lock().files.entry(url.to_owned()).or_default().clone();
    let mut version = slot.lock();
    if let Some(Version { stamp: Some(stamp), source }) = &*version
        && source.path.as_ref().and_then(|path| path.metadata().ok()).is_some_and(|now| stamp_of(&now) == *stamp)
    {
        return Ok(source.clone());
    }
    let path = address::file_path(url).ok_or_else(|| not_local(url))?;
    if path.extension().is_some_and(|extension| extension == "node") {
        let message = format!("The native addon {} cannot be imported: load it with require", path.display());
        return Err(Error::new(message).code("ERR_DLOPEN_FAILED"));
    }
    let (stamp, bytes) = read(&path).map_err(|error| unreadable(&path, &error))?;
    let text = std::str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Into::into);
    let source = match version.take() {
        Some(Version { source, .. }) if *source.original == *text => source,
        _ => {
            account_for(text.len());
            Arc::new(Source::new(url, &text))
        }
    };
    *version = Some(Version { stamp, source: source.clone() });
    Ok(source)
}

fn account_for(bytes: usize) {
    let mut cache = CACHE.lock();
    cache.bytes += bytes + ENTRY_OVERHEAD_BYTES;
    if cache.bytes > MAX_CACHED_BYTES {
        *cache = Cache::default();
    }
}

fn read(path: &Path) -> io::Result<(Option<Stamp>, Vec<u8>)> {
    let too_large = || io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));
    let mut file = std::fs::File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let is_fresh = SystemTime::now().duration_since(metadata.modified()?).is_ok_and(|age| age < CLOCK_TICK);
    // A read that has room for more, and gives just the file's size, has reached the end.
    let mut bytes = vec![0; metadata.len() as usize + 1];
    let length = if metadata.is_file() { file.read(&mut bytes)? } else { 0 };
    bytes.truncate(length);
    let is_whole = metadata.is_file() && length as u64 == metadata.len();
    if !is_whole && file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    Ok(((!is_fresh).then(|| stamp_of(&metadata)), bytes))
}

pub fn not_local(url: &str) -> Error {
    Error::type_error(format!("{url} is not the URL of a local file")).code("ERR_INVALID_FILE_URL_HOST")
}

pub fn unreadable(path: &Path, error: &io::Error) -> Error {
    let path = path.display();
    let code = match error.kind() {
        io::ErrorKind::NotFound => {
            return Error::new(format!("Cannot find module '{path}'")).code("ERR_MODULE_NOT_FOUND");
        }
        _ => format!("{:?}", error.raw_os_error().map_or(nix::Error::EFBIG, nix::Error::from_raw)),
    };
    Error::new(format!("Cannot read module '{path}': {error}")).code(code)
}

/// The `type` in the nearest package.json above a file. As in Node, each folder is looked at once.
pub fn package_format(file: &Path) -> Result<Option<Format>> {
    static BY_DIRECTORY: Lazy<Mutex<FxHashMap<OsString, Option<Format>>>> = Lazy::new(Mutex::default);
    let (mut visited, mut format) = (Vec::new(), None);
    for directory in file.ancestors().skip(1).take_while(|directory| !directory.ends_with("node_modules")) {
        if let Some(known) = BY_DIRECTORY.lock().get(directory.as_os_str()) {
            format = *known;
            break;
        }
        visited.push(directory);
        let manifest = directory.join("package.json");
        let bytes = match read(&manifest) {
            Ok((_, bytes)) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            // It may be there, as when the process is out of descriptors.
            Err(_) => {
                visited.clear();
                continue;
            }
        };
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let package: serde_json::Value =
            serde_json::from_str(&String::from_utf8_lossy(json)).map_err(|error| invalid_package(&manifest, error))?;
        format = match package["type"].as_str() {
            Some("module") => Some(Format::Module),
            Some("commonjs") => Some(Format::CommonJs),
            _ => None,
        };
        break;
    }
    BY_DIRECTORY.lock().extend(visited.into_iter().map(|directory| (directory.into(), format)));
    Ok(format)
}

pub fn invalid_package(manifest: &Path, reason: impl std::fmt::Display) -> Error {
    Error::new(format!("Invalid package config {}: {reason}", manifest.display())).code("ERR_INVALID_PACKAGE_CONFIG")
}
