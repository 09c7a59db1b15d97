//! The blob URL store: https://w3c.github.io/FileAPI/#BlobURLStore

use crate::memory::Frozen;
use heddle_runtime::bind::{Call, Result};
use parking_lot::Mutex;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};

/// A buffer, the blob's offset and length in it, and its type.
type Blob = (Frozen, usize, usize, String);

static BLOBS: Mutex<BTreeMap<String, Blob>> = Mutex::new(BTreeMap::new());

/// The URLs that this agent made, which end with it.
#[derive(Default)]
struct OwnUrls(RefCell<HashSet<String>>);

impl Drop for OwnUrls {
    fn drop(&mut self) {
        let mut blobs = BLOBS.lock();
        for url in self.0.get_mut().iter() {
            blobs.remove(url);
        }
    }
}

pub fn add(call: &mut Call) -> Result<()> {
    let url: String = call.arg(0)?;
    let blob = (call.arg(1)?, call.arg(2)?, call.arg(3)?, call.arg(4)?);
    call.state::<OwnUrls>().0.borrow_mut().insert(url.clone());
    BLOBS.lock().insert(url, blob);
    Ok(())
}

pub fn find(call: &mut Call) -> Result<()> {
    let url: String = call.arg(0)?;
    let blob = BLOBS.lock().get(&url).cloned();
    call.reply(blob)
}

pub fn revoke(call: &mut Call) -> Result<()> {
    let url: String = call.arg(0)?;
    call.state::<OwnUrls>().0.borrow_mut().remove(&url);
    BLOBS.lock().remove(&url);
    Ok(())
}
