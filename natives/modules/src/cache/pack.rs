//! One file of the cache, with many entries. It is replaced whole, and never changed in place.
//!
//! The file has the number of entries, a checksum of the table, the table, and then each entry's bytes. A row of the
//! table has a slot, a key, a length and a checksum. Numbers are little-endian.
//!
//! Only the table stays in memory, and the file is opened for each entry: a mapping would add to the process's memory
//! and be fatal if the file were cut short, and descriptors are the program's.

use super::folder;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A hash of all that an entry was made from.
pub type Key = [u8; 16];
pub type Payload = Arc<Vec<u8>>;

const HEADER_BYTES: usize = 8;
const ROW_BYTES: usize = 32;
const MOST_ENTRIES: usize = 1 << 15;
const MOST_BYTES: usize = 128 << 20;

#[derive(Clone, Copy)]
struct Entry {
    key: Key,
    offset: u64,
    length: u32,
    checksum: u32,
}

#[derive(Default)]
struct Table {
    /// Tells when another process has replaced the file.
    stamp: (u64, i64, i64),
    entries: FxHashMap<u64, Entry>,
}

#[derive(Default)]
struct State {
    table: Option<Table>,
    unwritten: FxHashMap<u64, (Key, Payload)>,
    /// How much the best entry that an agent has set out to make for each slot will hold.
    claims: FxHashMap<u64, u32>,
}

pub struct Pack {
    path: PathBuf,
    state: Mutex<State>,
}

fn stamp_of(metadata: &Metadata) -> (u64, i64, i64) {
    (metadata.ino(), metadata.mtime(), metadata.mtime_nsec())
}

fn read_at(file: &File, offset: u64, length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
}

fn read_table(file: &File, metadata: &Metadata) -> Option<Table> {
    let number = |bytes: &[u8]| bytes.first_chunk().copied().map(u32::from_le_bytes);
    let header = read_at(file, 0, HEADER_BYTES)?;
    let count = Some(number(&header)? as usize).filter(|&count| count <= MOST_ENTRIES)?;
    let rows = read_at(file, HEADER_BYTES as u64, count * ROW_BYTES)?;
    (number(&header[4..])? == crc32fast::hash(&rows)).then_some(())?;
    let (mut entries, mut offset) = (FxHashMap::default(), (HEADER_BYTES + rows.len()) as u64);
    for row in rows.chunks(ROW_BYTES) {
        let (slot, key) = (u64::from_le_bytes(*row.first_chunk()?), *row[8..].first_chunk()?);
        let (length, checksum) = (number(&row[24..])?, number(&row[28..])?);
        entries.insert(slot, Entry { key, offset, length, checksum });
        offset += u64::from(length);
    }
    (offset == metadata.len()).then(|| Table { stamp: stamp_of(metadata), entries })
}

fn read_entry(file: &File, entry: &Entry) -> Option<Payload> {
    let bytes = read_at(file, entry.offset, entry.length as usize)?;
    (crc32fast::hash(&bytes) == entry.checksum).then(|| bytes.into())
}

impl Pack {
    pub fn new(path: PathBuf) -> Self {
        Self { path, state: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn open(&self) -> Option<(File, Metadata)> {
        folder::open(&self.path, File::options().read(true))
    }

    /// `key` is asked only if the slot holds something.
    pub fn read(&self, slot: u64, key: impl FnOnce() -> Key) -> Option<Payload> {
        let mut state = self.state.lock();
        if let Some((own_key, payload)) = state.unwritten.get(&slot).cloned() {
            drop(state);
            return (own_key == key()).then_some(payload);
        }
        if state.table.as_ref().is_some_and(|table| !table.entries.contains_key(&slot)) {
            return None;
        }
        let table = state.table.get_or_insert_default();
        let (file, metadata) = self.open()?;
        if table.stamp != stamp_of(&metadata) {
            *table = read_table(&file, &metadata).unwrap_or_default();
        }
        let entry = *table.entries.get(&slot)?;
        drop(state);
        read_entry(&file, Some(&entry).filter(|entry| entry.key == key())?)
    }

    /// Whether to make an entry of that `worth`. Of agents that ran the same code, only the first does.
    pub fn claim(&self, slot: u64, worth: u32) -> bool {
        let claims = &mut self.state.lock().claims;
        let is_better = claims.get(&slot).is_none_or(|&best| worth > best.saturating_add(best / 2).saturating_add(2));
        is_better && {
            claims.insert(slot, worth);
            true
        }
    }

    /// Of two entries for the same key, the larger one holds more of the code.
    pub fn put(&self, slot: u64, key: Key, bytes: &[u8]) {
        if bytes.len() > MOST_BYTES {
            return;
        }
        let payload = Arc::new(bytes.to_vec());
        let unwritten = &mut self.state.lock().unwritten;
        if unwritten.get(&slot).is_none_or(|(other_key, other)| *other_key != key || other.len() < bytes.len()) {
            unwritten.insert(slot, (key, payload));
        }
    }

    pub fn has_changes(&self) -> bool {
        !self.state.lock().unwritten.is_empty()
    }

    /// Adds what waits to what the file has now. If two processes do so at once, a later run makes up for the loser.
    pub fn write(&self) {
        let mut added = self.state.lock().unwritten.clone();
        let mut entries: Vec<_> = added.iter().map(|(slot, (key, payload))| (*slot, *key, payload.clone())).collect();
        if let Some((file, metadata)) = self.open() {
            let old = read_table(&file, &metadata).unwrap_or_default().entries;
            let mut old: Vec<_> = old.into_iter().filter(|(slot, _)| !added.contains_key(slot)).collect();
            old.sort_by_key(|(_, entry)| entry.offset);
            entries.extend(old.iter().filter_map(|(slot, entry)| Some((*slot, entry.key, read_entry(&file, entry)?))));
        }
        // The oldest come last.
        let mut bytes = 0;
        entries.truncate(MOST_ENTRIES);
        entries.retain(|(.., payload)| {
            bytes += payload.len();
            bytes <= MOST_BYTES
        });

        let unique = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0);
        let draft = self.path.with_extension(format!("{unique:x}"));
        let Some((file, _)) = folder::open(&draft, File::options().write(true).create_new(true)) else { return };
        let published = write_entries(file, &entries).and_then(|()| {
            // To rename over a file, ext4 first writes the new one out. The checksums make that needless.
            _ = std::fs::remove_file(&self.path);
            std::fs::rename(&draft, &self.path)
        });
        if published.is_err() {
            _ = std::fs::remove_file(draft);
        }
        let mut state = self.state.lock();
        state.table = None;
        state.unwritten.retain(|slot, (_, now)| added.remove(slot).is_none_or(|(_, then)| !Arc::ptr_eq(now, &then)));
    }
}

fn write_entries(file: File, entries: &[(u64, Key, Payload)]) -> io::Result<()> {
    let row = |(slot, key, payload): &(u64, Key, Payload)| {
        let [length, checksum] = [payload.len() as u32, crc32fast::hash(payload)].map(u32::to_le_bytes);
        [&slot.to_le_bytes()[..], key, &length, &checksum].concat()
    };
    let rows: Vec<u8> = entries.iter().flat_map(row).collect();
    let mut file = BufWriter::with_capacity(64 << 10, file);
    file.write_all([entries.len() as u32, crc32fast::hash(&rows)].map(u32::to_le_bytes).as_flattened())?;
    file.write_all(&rows)?;
    entries.iter().try_for_each(|(.., payload)| file.write_all(payload))?;
    file.flush()
}
