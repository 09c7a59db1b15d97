//! The pieces of a message that travel beside its words.
#![allow(unsafe_code, reason = "moves the memory of buffers between threads")]

use super::text::LongText;
use crate::Port;
use crate::prefetch::prefetch;
use std::sync::Arc;

/// The memory behind a buffer.
pub struct Memory(pub v8::SharedRef<v8::BackingStore>);

// SAFETY: V8 counts a backing store's references atomically and frees it on any thread. While it is in a message,
// either no isolate refers to it or it is a `SharedArrayBuffer`'s, which is made for sharing.
unsafe impl Send for Memory {}

impl Memory {
    /// A copy of a buffer that is not shared, unless memory has run out.
    fn copy(start: Option<std::ptr::NonNull<std::ffi::c_void>>, length: usize) -> Option<Self> {
        let mut copy = Vec::new();
        copy.try_reserve_exact(length).ok()?;
        if let Some(start) = start {
            // SAFETY: both callers pass the extent of a buffer that they keep alive and that no other thread writes to.
            // All of the copy is written.
            unsafe {
                let bytes = std::slice::from_raw_parts(start.as_ptr().cast::<u8>(), length);
                crate::bulk::copy(bytes, &mut copy.spare_capacity_mut()[..length]);
                copy.set_len(length);
            }
        }
        Some(Self(v8::ArrayBuffer::new_backing_store_from_vec(copy).make_shared()))
    }
}

/// A new buffer that holds `bytes`, unless the agent may have no more.
pub fn buffer_of<'s>(scope: &v8::PinScope<'s, '_>, bytes: &[u8]) -> Option<v8::Local<'s, v8::ArrayBuffer>> {
    // SAFETY: the buffer has that length, and all of it is written here.
    unsafe {
        let buffer = v8::ArrayBuffer::maybe_new_uninitialized(scope, bytes.len())?;
        buffer
            .data()
            .inspect(|start| start.cast::<u8>().as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()));
        Some(buffer)
    }
}

pub enum Part {
    /// Stands for something that is transferred once the whole message has been written.
    Placeholder,
    Buffer(Memory),
    SharedBuffer(Memory),
    Text(LongText),
    BigInt {
        negative: bool,
        words: Vec<u64>,
    },
    Wasm(Arc<v8::CompiledWasmModule>),
    /// A transferred platform object: the ports behind it, and what it is unless it is a `MessagePort`.
    Transferred {
        interface: Option<String>,
        ports: Vec<Port>,
    },
    /// The whole value in V8's format. It refers to the parts before it by index.
    Serialized(Vec<u8>),
}

impl Part {
    /// Copies or shares a buffer, string, big integer or wasm module. Fails rather than copy more than `most` bytes.
    pub(super) fn capture(scope: &mut v8::PinScope, value: v8::Local<v8::Value>, most: usize) -> Option<Self> {
        if let Ok(buffer) = value.try_cast::<v8::ArrayBuffer>() {
            let length = Some(buffer.byte_length()).filter(|&length| length <= most)?;
            Memory::copy(buffer.data(), length).map(Self::Buffer)
        } else if let Ok(buffer) = value.try_cast::<v8::SharedArrayBuffer>() {
            Some(Self::SharedBuffer(Memory(buffer.get_backing_store())))
        } else if let Ok(text) = value.try_cast::<v8::String>() {
            (text.length() <= most).then(|| Self::Text(LongText::capture(scope, text)))
        } else if let Ok(integer) = value.try_cast::<v8::BigInt>() {
            let mut words = vec![0; integer.word_count()];
            let (negative, _) = integer.to_words_array(&mut words);
            Some(Self::BigInt { negative, words })
        } else {
            Some(Self::Wasm(value.try_cast::<v8::WasmModuleObject>().ok()?.get_compiled_module().into()))
        }
    }

    /// The value of a part that needs no help from the runtime.
    pub fn revive<'s>(self, scope: &mut v8::PinScope<'s, '_>) -> Option<v8::Local<'s, v8::Value>> {
        Some(match self {
            Self::Buffer(Memory(store)) => {
                // Its first bytes, which tend to be read first, then come while V8 makes the objects.
                store.data().inspect(|start| prefetch(start.as_ptr(), 1));
                v8::ArrayBuffer::with_backing_store(scope, &store).into()
            }
            Self::SharedBuffer(memory) => v8::SharedArrayBuffer::with_backing_store(scope, &memory.0).into(),
            Self::Text(text) => text.revive(scope)?.into(),
            Self::BigInt { negative, words } => v8::BigInt::new_from_words(scope, negative, &words)?.into(),
            Self::Wasm(module) => v8::WasmModuleObject::from_compiled_module(scope, &module)?.into(),
            Self::Placeholder | Self::Transferred { .. } | Self::Serialized(_) => return None,
        })
    }

    /// Call when it has just come from another core.
    #[inline]
    pub(crate) fn prefetch(&self) {
        if let Self::Buffer(Memory(store)) = self {
            heddle_engine::heap::addresses_of(store).into_iter().for_each(|address| prefetch(address, 64));
        }
    }

    pub(crate) fn copy(&self) -> Option<Self> {
        Some(match self {
            Self::Buffer(Memory(store)) => Self::Buffer(Memory::copy(store.data(), store.byte_length())?),
            Self::SharedBuffer(Memory(store)) => Self::SharedBuffer(Memory(store.clone())),
            Self::Text(text) => Self::Text(text.clone()),
            Self::BigInt { negative, words } => Self::BigInt { negative: *negative, words: words.clone() },
            Self::Wasm(module) => Self::Wasm(module.clone()),
            Self::Serialized(bytes) => Self::Serialized(bytes.clone()),
            Self::Placeholder | Self::Transferred { .. } => return None,
        })
    }

    /// The memory that it keeps for itself.
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Buffer(memory) => memory.0.byte_length(),
                Self::Text(text) => text.bytes(),
                Self::BigInt { words, .. } => words.len() * 8,
                Self::Serialized(bytes) => bytes.len(),
                Self::Placeholder | Self::SharedBuffer(_) | Self::Wasm(_) | Self::Transferred { .. } => 0,
            }
    }
}
