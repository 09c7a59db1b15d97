//! Encoded messages, one after another.
//!
//! A message is two header words (its length in words; its label and number of parts) and then its values.
//! Nothing in it depends on where it lies, so pages can be joined by copying.

use crate::clone::Part;
use crate::prefetch::prefetch;
use std::collections::VecDeque;

pub(crate) const HEADER_WORDS: usize = 2;
pub(crate) const LABEL_BITS: u32 = 3;

/// Small messages share a page up to this size.
const SHARED_BYTES: usize = 32 << 10;
/// A page that grew beyond this is freed rather than used again.
const REUSED_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct Page {
    pub(crate) words: Vec<u32>,
    pub parts: VecDeque<Part>,
    /// How many messages are unread.
    pub(crate) messages: usize,
    /// Where the first of those begins.
    read: usize,
}

#[derive(Clone, Copy)]
pub struct Message<'p> {
    pub label: u32,
    /// How many of the page's parts are this message's.
    pub parts: usize,
    pub words: &'p [u32],
}

impl Page {
    #[inline]
    pub fn is_read(&self) -> bool {
        self.messages == 0
    }

    /// Enough for a small message.
    #[inline]
    pub(crate) fn prefetch(&self) {
        prefetch(self, size_of::<Self>() + 63);
        prefetch(self.words.as_ptr(), 128);
        prefetch(self.parts.as_slices().0.as_ptr(), 128);
    }

    #[inline]
    pub(crate) fn inline_bytes(&self) -> usize {
        self.words.len() * 4
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        let parts = if self.parts.is_empty() { 0 } else { self.parts.iter().map(Part::bytes).sum() };
        self.inline_bytes() + parts
    }

    #[inline]
    pub(crate) fn has_room_for(&self, other: &Page) -> bool {
        self.inline_bytes() + other.inline_bytes() <= SHARED_BYTES
    }

    /// Moves the messages of `other`, of which none has been read, to the end of this page.
    #[inline]
    pub fn append(&mut self, other: &mut Page) {
        self.append_inline(other);
        if !other.parts.is_empty() {
            self.parts.append(&mut other.parts);
        }
    }

    #[inline]
    fn append_inline(&mut self, other: &Page) {
        self.words.extend_from_slice(&other.words);
        self.messages += other.messages;
    }

    /// Moves the next `messages` to a page of their own.
    pub fn split_front(&mut self, messages: usize) -> Box<Page> {
        let (start, parts) = (self.read, self.unread().take(messages).map(|message| message.parts).sum::<usize>());
        self.advance(messages);
        let (words, parts) = (self.words[start..self.read].to_vec(), self.parts.drain(..parts).collect());
        Box::new(Page { words, parts, messages, read: 0 })
    }

    /// Becomes a copy of `other`. Fails if that holds something transferred, or memory runs out.
    pub fn copy_from(&mut self, other: &Page) -> Option<()> {
        self.clear();
        self.words.try_reserve(other.words.len()).ok()?;
        self.append_inline(other);
        other.parts.iter().try_for_each(|part| part.copy().map(|copy| self.parts.push_back(copy)))
    }

    /// Empties the page for another use.
    #[inline]
    pub fn clear(&mut self) {
        if self.inline_bytes() > REUSED_BYTES {
            *self = Self::default();
        }
        self.words.clear();
        if !self.parts.is_empty() {
            self.parts.clear();
        }
        (self.messages, self.read) = (0, 0);
    }

    #[inline]
    pub fn unread(&self) -> impl Iterator<Item = Message<'_>> {
        let mut rest = &self.words[self.read..];
        std::iter::from_fn(move || {
            let &[length, kind] = rest.first_chunk()?;
            let words = &rest.split_off(..length as usize)?[HEADER_WORDS..];
            Some(Message { label: kind & ((1 << LABEL_BITS) - 1), parts: (kind >> LABEL_BITS) as usize, words })
        })
    }

    /// Marks messages as read. Their parts must have been taken.
    #[inline]
    pub fn advance(&mut self, messages: usize) {
        for _ in 0..messages {
            self.read += self.words[self.read] as usize;
        }
        self.messages -= messages;
    }
}
