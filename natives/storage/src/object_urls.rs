//! The blob URL store: https://w3c.github.io/FileAPI/#BlobURLStore

use crate::memory::Frozen;
use heddle_runtime::bind::{Call, Result};
use heddle_runtime::{Agent, CollectionGuard};
use parking_lot::Mutex;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

/// A buffer, the blob's offset and length in it, and its type.
type Blob = (Frozen, usize, usize, String);
type Urls = Arc<Mutex<HashSet<String>>>;

struct Entry {
    blob: Blob,
    /// Any agent may revoke the URL, and then takes it off its maker's list.
    makers_urls: Urls,
    _maker: CollectionGuard,
}

static BLOBS: Mutex<BTreeMap<String, Entry>> = Mutex::new(BTreeMap::new());

/// The URLs that this agent made, which end with it.
#[derive(Default)]
struct OwnUrls(Urls);

impl Drop for OwnUrls {
    fn drop(&mut self) {
        let urls = std::mem::take(&mut *self.0.lock());
        let mut blobs = BLOBS.lock();
        for url in urls {
            blobs.remove(&url);
        }
    }
}

pub fn add(call: &mut Call) -> Result<()> {
    let url: String = call.arg(0)?;
    let blob = (call.arg(1)?, call.arg(2)?, call.arg(3)?, call.arg(4)?);
    let makers_urls = call.state::<OwnUrls>().0.clone();
    makers_urls.lock().insert(url.clone());
    BLOBS.lock().insert(url, Entry { blob, makers_urls, _maker: Agent::current().remote().prevent_collection() });
    Ok(())
}

pub fn find(call: &mut Call) -> Result<()> {
    let url: String = call.arg(0)?;
    let blob = BLOBS.lock().get(&url).map(|entry| entry.blob.clone());
    call.reply(blob)
}

pub fn revoke(call: &mut Call) -> Result<()> {
    let url: String = call.arg(0)?;
    let entry = BLOBS.lock().remove(&url);
    if let Some(entry) = entry {
        entry.makers_urls.lock().remove(&url);
    }
    Ok(())
}
