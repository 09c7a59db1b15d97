//! Sends a large body straight from its `ArrayBuffer`.
#![allow(unsafe_code, reason = "reads a buffer's memory outside a handle scope")]

use bytes::Bytes;

/// Below this a copy is cheaper than sharing.
const MIN_BYTES: usize = 16 * 1024;

struct Store(v8::SharedRef<v8::BackingStore>);

// SAFETY: V8 counts a store's owners atomically, and lets any thread free it.
unsafe impl Send for Store {}

impl AsRef<[u8]> for Store {
    fn as_ref(&self) -> &[u8] {
        let Some(start) = self.0.data() else { return &[] };
        // SAFETY: the store has a fixed length and lives as long as `self`, even if its buffer is detached. Nobody
        // writes to it: a whole body is a private copy, of which scripts only ever get further copies.
        unsafe { std::slice::from_raw_parts(start.as_ptr().cast(), self.0.byte_length()) }
    }
}

/// `view` must be the content of a whole body.
pub fn borrow(view: v8::Local<v8::ArrayBufferView>) -> Option<Bytes> {
    let (start, length) = (view.byte_offset(), view.byte_length());
    let store = (length >= MIN_BYTES).then(|| view.get_backing_store())??;
    (!store.is_resizable_by_user_javascript()).then(|| Bytes::from_owner(Store(store)).slice(start..start + length))
}
