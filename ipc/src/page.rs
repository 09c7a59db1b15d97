//! Encoded messages, one after another.
//!
//! A message is one frame or, if it is large, a first frame and continuations. A frame is three header words
//! (its length in words; its Latin-1 and UTF-16 lengths; its label and number of parts) and then its values.
//! Text and parts are consumed in order, so nothing in a frame is an offset and pages can be joined by copying.

use crate::clone::Part;
use crate::prefetch::prefetch;
use std::collections::VecDeque;

/// The size of the buffer through which `js/core/decoder.js` reads frames.
pub const WINDOW_WORDS: usize = 2048;
/// A window's text becomes one string, which any slice of it keeps alive. So it stays small.
pub(crate) const WINDOW_TEXT: usize = 4096;
pub(crate) const HEADER_WORDS: usize = 3;
pub(crate) const LABEL_BITS: u32 = 3;
pub(crate) const CONTINUATION: u32 = (1 << LABEL_BITS) - 1;

/// Small messages share a page up to this size.
const SHARED_BYTES: usize = 32 << 10;
/// A page that grew beyond this is freed rather than used again.
const REUSED_BYTES: usize = 2 << 20;

#[derive(Default, Clone, Copy)]
pub(crate) struct Cursor {
    pub words: usize,
    pub latin1: usize,
    pub utf16: usize,
}

#[derive(Default)]
pub struct Page {
    pub(crate) words: Vec<u32>,
    pub(crate) latin1: Vec<u8>,
    pub(crate) utf16: Vec<u16>,
    pub parts: VecDeque<Part>,
    /// How many messages are unread.
    pub(crate) messages: usize,
    read: Cursor,
}

/// Some unread frames, and their text.
pub struct Shown<'a> {
    pub frames: usize,
    pub words: &'a [u32],
    pub latin1: &'a [u8],
    pub utf16: &'a [u16],
}

impl Page {
    #[inline]
    pub fn is_read(&self) -> bool {
        self.read.words == self.words.len()
    }

    /// Enough for a small message.
    #[inline]
    pub(crate) fn prefetch(&self) {
        prefetch(self, size_of::<Self>() + 63);
        prefetch(self.words.as_ptr(), 128);
        prefetch(self.latin1.as_ptr(), 1);
        prefetch(self.parts.as_slices().0.as_ptr(), 128);
    }

    #[inline]
    pub(crate) fn end(&self) -> Cursor {
        Cursor { words: self.words.len(), latin1: self.latin1.len(), utf16: self.utf16.len() }
    }

    #[inline]
    pub(crate) fn inline_bytes(&self) -> usize {
        self.words.len() * 4 + self.latin1.len() + self.utf16.len() * 2
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        let parts = if self.parts.is_empty() { 0 } else { self.parts.iter().map(Part::bytes).sum() };
        self.inline_bytes() + parts
    }

    #[inline]
    pub(crate) fn has_room_for(&self, other: &Page) -> bool {
        self.inline_bytes() + other.inline_bytes() <= SHARED_BYTES
    }

    /// Moves the messages of `other`, of which none has been read, to the end of this page.
    #[inline]
    pub(crate) fn append(&mut self, other: &mut Page) {
        self.append_inline(other);
        if !other.parts.is_empty() {
            self.parts.append(&mut other.parts);
        }
    }

    #[inline]
    fn append_inline(&mut self, other: &Page) {
        self.words.extend_from_slice(&other.words);
        self.latin1.extend_from_slice(&other.latin1);
        if !other.utf16.is_empty() {
            self.utf16.extend_from_slice(&other.utf16);
        }
        self.messages += other.messages;
    }

    /// Becomes a copy of `other`. Fails if that holds something transferred, or memory runs out.
    pub(crate) fn copy_from(&mut self, other: &Page) -> Option<()> {
        self.clear();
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
        self.latin1.clear();
        self.utf16.clear();
        if !self.parts.is_empty() {
            self.parts.clear();
        }
        self.messages = 0;
        self.read = Cursor::default();
    }

    #[inline]
    fn after(&self, frame: Cursor) -> Cursor {
        let text = self.words[frame.words + 1] as usize;
        Cursor {
            words: frame.words + self.words[frame.words] as usize,
            latin1: frame.latin1 + (text & 0xffff),
            utf16: frame.utf16 + (text >> 16),
        }
    }

    #[inline]
    fn continues(&self, frame: Cursor) -> bool {
        self.words.get(frame.words + 2) == Some(&CONTINUATION)
    }

    /// The next frame, and as many further messages as fit in a window, up to `most` in all.
    pub fn show(&self, most: usize) -> Shown<'_> {
        let (start, mut end, mut frames) = (self.read, self.read, 0);
        while frames < most && end.words < self.words.len() {
            let next = self.after(end);
            let text = next.latin1 - start.latin1 + next.utf16 - start.utf16;
            if frames > 0 && (next.words - start.words > WINDOW_WORDS || text > WINDOW_TEXT || self.continues(end)) {
                break;
            }
            (end, frames) = (next, frames + 1);
        }
        Shown {
            frames,
            words: &self.words[start.words..end.words],
            latin1: &self.latin1[start.latin1..end.latin1],
            utf16: &self.utf16[start.utf16..end.utf16],
        }
    }

    /// Marks frames as read, and returns how many of them began a message.
    pub fn advance(&mut self, frames: usize) -> usize {
        let before = self.messages;
        for _ in 0..frames {
            self.messages -= usize::from(!self.continues(self.read));
            self.read = self.after(self.read);
        }
        before - self.messages
    }

    /// Drops what is left of a message whose decoding failed.
    pub fn skip_continuations(&mut self) {
        while self.continues(self.read) {
            self.advance(1);
        }
    }
}
