//! A message that is kept, and read any number of times by any number of threads.
#![allow(unsafe_code, reason = "lets several threads read one message's buffers")]

use super::{Memory, Part, buffer_of};
use crate::Page;

pub struct Stored {
    words: Box<[u32]>,
    parts: Box<[Part]>,
}

// SAFETY: no part is ever changed. Its buffers are copies that no isolate has, or are made for sharing, and `take` lets
// in no ports.
unsafe impl Sync for Stored {}

impl Stored {
    /// The page's one message, which must transfer nothing. Fails if memory runs out.
    #[inline]
    pub fn take(page: &mut Page) -> Option<Self> {
        let (source, mut words) = (page.unread().next()?.words, Vec::new());
        words.try_reserve_exact(source.len()).ok()?;
        words.extend_from_slice(source);
        let parts = match page.parts.is_empty() {
            true => Box::default(),
            false if page.parts.iter().any(|part| matches!(part, Part::Transferred { .. })) => return None,
            false => page.parts.drain(..).collect(),
        };
        Some(Self { words: words.into(), parts })
    }

    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    #[inline]
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The memory that it keeps for itself.
    #[inline]
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.words) + self.parts.iter().map(Part::bytes).sum::<usize>()
    }

    /// The address and length of each shared buffer that it keeps alive.
    #[inline]
    pub fn shared_buffers(&self) -> impl Iterator<Item = (usize, usize)> {
        self.parts.iter().filter_map(|part| match part {
            Part::SharedBuffer(Memory(store)) => {
                Some((store.data().map_or(0, |start| start.addr().get()), store.byte_length()))
            }
            _ => None,
        })
    }
}

impl Part {
    /// As [`Self::revive`], for a part of a [`Stored`] message, which stays as it is.
    pub fn revive_copy<'s>(&self, scope: &mut v8::PinScope<'s, '_>) -> Option<v8::Local<'s, v8::Value>> {
        match self {
            Self::Buffer(Memory(store)) => {
                let start = store.data().map_or(std::ptr::NonNull::dangling(), std::ptr::NonNull::cast);
                // SAFETY: that is the buffer's extent, and nothing writes to a buffer while a part has it.
                let bytes = unsafe { std::slice::from_raw_parts(start.as_ptr(), store.byte_length()) };
                buffer_of(scope, bytes).map(Into::into)
            }
            Self::Text(text) => text.read_stored(scope).map(Into::into),
            _ => self.copy()?.revive(scope),
        }
    }
}
