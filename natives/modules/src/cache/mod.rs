//! Keeps compiled code on disk, for later runs. `docs/cache.md` says what users see.
//!
//! `folder`, `pack` and `seen` are the store, which holds checked bytes. `bytecode`, `transformed` and `wasm` fill it,
//! and `agents` chooses the moments for that. Whatever fails here is a miss.

mod agents;
pub mod bytecode;
mod folder;
mod pack;
mod seen;
pub mod transformed;
mod wasm;

use heddle_runtime::bind::Exports;
use once_cell::sync::Lazy;
use pack::Pack;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

pub use agents::enrol;
pub use pack::Key;

static PACKS: Lazy<Mutex<FxHashMap<Box<str>, Arc<Pack>>>> = Lazy::new(Mutex::default);
/// Past this, a program that loads from ever new folders does without the cache.
const MOST_PACKS: usize = 20_000;

/// Call before any script runs, since one may change the working directory.
pub fn start() {
    if !heddle_runtime::is_embedded() {
        folder::choose();
        wasm::start();
    }
}

pub fn install(exports: &mut Exports) {
    exports.function("folder", |call| {
        call.reply(folder::usable().map(|folder| folder.path.to_string_lossy().into_owned()))
    });
    exports.function("flush", |call| {
        bytecode::save(call.scope);
        wasm::save();
        write();
        Ok(())
    });
}

/// Where one thing is kept. A new version of that thing replaces the old one.
#[derive(Clone)]
pub struct Place {
    pack: Arc<Pack>,
    slot: u64,
}

impl Place {
    fn new(pack_name: &str, slot: impl std::hash::Hash) -> Option<Self> {
        let folder = folder::usable()?;
        let mut packs = PACKS.lock();
        let pack = match packs.get(pack_name) {
            Some(pack) => pack.clone(),
            None if packs.len() >= MOST_PACKS => return None,
            None => packs.entry(pack_name.into()).or_insert(Pack::new(folder.file_for(pack_name)).into()).clone(),
        };
        Some(Self { pack, slot: FxBuildHasher.hash_one(slot) })
    }

    /// The files of a package share a pack, as do those of any other folder.
    fn of_file(path: &str, kind: u8) -> Option<Self> {
        const PACKAGES: &str = "/node_modules/";
        let directory = &path[..path.rfind('/')?];
        let package = directory.rfind(PACKAGES).and_then(|start| {
            let name = start + PACKAGES.len();
            let (end, _) = directory[name..].match_indices('/').nth(usize::from(directory[name..].starts_with('@')))?;
            Some(&directory[..name + end])
        });
        Self::new(package.unwrap_or(directory), (path, kind))
    }

    /// Most code runs only once, so it is kept when a later run meets it again. Its length stands for its content here.
    fn is_worth_filling(&self, length: usize) -> bool {
        let Some(folder) = folder::usable().filter(|folder| folder.is_writable()) else { return false };
        agents::save_at_exit();
        agents::write_when_quiet();
        folder.is_named || seen::note(folder, FxBuildHasher.hash_one((self.pack.path(), self.slot, length)))
    }
}

pub fn key_of(parts: &[&[u8]]) -> Key {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part);
    }
    for part in parts {
        hasher.update(&part.len().to_le_bytes());
    }
    let mut key = Key::default();
    hasher.finalize_xof().fill(&mut key);
    key
}

/// Writes all that waits.
fn write() {
    static WRITING: Mutex<()> = Mutex::new(());
    let _writing = WRITING.lock();
    let Some(folder) = folder::usable() else { return };
    seen::write(folder);
    let changed: Vec<_> = PACKS.lock().values().filter(|pack| pack.has_changes()).cloned().collect();
    if !changed.is_empty() {
        folder.create();
        changed.iter().for_each(|pack| pack.write());
        folder.trim();
    }
}

/// What a thread that is late leaves unwritten is written at the exit.
fn write_in_background() {
    static IS_DUE: AtomicBool = AtomicBool::new(false);
    if IS_DUE.swap(true, SeqCst) {
        return;
    }
    let started = std::thread::Builder::new().name("heddle-cache".into()).spawn(|| {
        // Workers tend to end together.
        std::thread::sleep(std::time::Duration::from_millis(100));
        IS_DUE.store(false, SeqCst);
        wasm::save();
        write();
    });
    if started.is_err() {
        IS_DUE.store(false, SeqCst);
    }
}
