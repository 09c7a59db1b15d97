//! What earlier runs have met and not kept: a Bloom filter in one small file. A wrong bit only moves work to another
//! run, so processes write it in place, with no lock.

use super::folder::{self, Folder};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::fs::File;
use std::os::unix::fs::FileExt;

const NAME: &str = "seen";
const BYTES: usize = 32 << 10;
/// A filter that is fuller than this starts afresh.
const MOST_BITS: u32 = BYTES as u32;

static UNWRITTEN: Mutex<Vec<u64>> = Mutex::new(Vec::new());

/// Each is a byte's index and a mask.
fn bits(hash: u64) -> [(usize, u8); 2] {
    [hash, hash >> 32].map(|bit| ((bit as usize >> 3) % BYTES, 1 << (bit & 7)))
}

fn read(file: Option<&File>) -> Vec<u8> {
    let mut filter = vec![0; BYTES];
    file.map(|file| file.read_at(&mut filter, 0));
    filter
}

/// Whether an earlier run has noted the same.
pub fn note(folder: &Folder, hash: u64) -> bool {
    static EARLIER: OnceCell<Vec<u8>> = OnceCell::new();
    let open = || folder::open(&folder.path.join(NAME), File::options().read(true)).map(|(file, _)| file);
    let earlier = EARLIER.get_or_init(|| read(open().as_ref()));
    let is_known = bits(hash).iter().all(|&(index, mask)| earlier[index] & mask != 0);
    let mut unwritten = UNWRITTEN.lock();
    if !is_known && unwritten.len() < MOST_BITS as usize {
        unwritten.push(hash);
    }
    is_known
}

pub fn write(folder: &Folder) {
    let hashes = std::mem::take(&mut *UNWRITTEN.lock());
    if hashes.is_empty() {
        return;
    }
    folder.create();
    let mut options = File::options();
    let Some((file, _)) = folder::open(&folder.path.join(NAME), options.read(true).write(true).create(true)) else {
        return;
    };
    let mut filter = read(Some(&file));
    if filter.iter().map(|byte| byte.count_ones()).sum::<u32>() > MOST_BITS {
        filter.fill(0);
    }
    hashes.into_iter().flat_map(bits).for_each(|(index, mask)| filter[index] |= mask);
    _ = file.write_all_at(&filter, 0);
}
