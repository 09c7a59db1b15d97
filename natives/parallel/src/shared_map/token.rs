//! How a map crosses a port: as a tiny shared buffer, its *token*, whose memory owns the map. So whatever can carry
//! a `SharedArrayBuffer` can carry a map, and one that is never delivered is freed with its message.

use super::store::Store;
use heddle_runtime::bind::Scope;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;

const TOKEN_BYTES: usize = 1;

/// By the address of each token.
static MAPS: Mutex<BTreeMap<usize, Arc<Store>>> = Mutex::new(BTreeMap::new());
/// The maps that wait to be let go of, while some thread is letting go of another.
static RELEASED: Mutex<Option<Vec<Arc<Store>>>> = Mutex::new(None);

struct Token([u8; TOKEN_BYTES]);

impl AsMut<[u8]> for Token {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl Drop for Token {
    /// It does not recurse, since a map may hold a map that holds a map, to any depth.
    fn drop(&mut self) {
        let mut next = MAPS.lock().remove(&self.0.as_ptr().addr());
        match &mut *RELEASED.lock() {
            Some(waiting) => return waiting.extend(next),
            none => *none = Some(Vec::new()),
        }
        loop {
            drop(next);
            let mut released = RELEASED.lock();
            next = released.as_mut().and_then(Vec::pop);
            if next.is_none() {
                return *released = None;
            }
        }
    }
}

pub fn make<'s>(scope: &mut Scope<'s, '_>, store: &Arc<Store>) -> v8::Local<'s, v8::SharedArrayBuffer> {
    let token = Box::new(Token([0; _]));
    store.holdings.note_token();
    MAPS.lock().insert(token.0.as_ptr().addr(), store.clone());
    let memory = v8::SharedArrayBuffer::new_backing_store_from_bytes(token).make_shared();
    v8::SharedArrayBuffer::with_backing_store(scope, &memory)
}

/// The map, if the shared buffer with this address and length is a token.
pub fn find((address, length): (usize, usize)) -> Option<Arc<Store>> {
    (length == TOKEN_BYTES).then(|| MAPS.lock().get(&address).cloned())?
}
