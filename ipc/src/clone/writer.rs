//! Appends one message's words to a page.
//!
//! The place to write is passed along by value, so that it stays in a register. Where the CPU may not let loads
//! overtake stores, as in many virtual machines, keeping it in memory doubles the time.
#![allow(unsafe_code, reason = "writes to a vector's spare capacity")]

use super::MAX_MESSAGE_BYTES;
use super::encoder::Stop;
use super::wire::{self, MAX_PAYLOAD, PAYLOAD_SHIFT, padded_words};
use crate::page::HEADER_WORDS;
use heddle_engine::heap::Text;
use std::ptr::NonNull;

/// The end of what has been written. A writer has only one at a time.
pub struct End(NonNull<u32>);

pub type Step = Result<End, Stop>;

pub struct Writer {
    words: Vec<u32>,
    limit: usize,
}

impl Writer {
    #[inline]
    pub fn begin(mut words: Vec<u32>) -> (Self, End) {
        words.clear();
        words.extend_from_slice(&[0; HEADER_WORDS]);
        let mut writer = Self { words, limit: 0 };
        let end = writer.resume();
        (writer, end)
    }

    #[inline]
    fn resume(&mut self) -> End {
        let spare = self.words.spare_capacity_mut();
        self.limit = spare.as_ptr_range().end.addr();
        End(NonNull::from(spare).cast())
    }

    #[inline]
    fn pause(&mut self, end: End) {
        // SAFETY: every word before the end has been written.
        unsafe { self.words.set_len(HEADER_WORDS + self.place(&end) as usize) }
    }

    /// Where the next word will be among the message's values.
    #[inline(always)]
    pub fn place(&self, end: &End) -> u32 {
        ((end.0.addr().get() - self.words.as_ptr().addr()) / 4 - HEADER_WORDS) as u32
    }

    #[inline]
    pub fn finish(mut self, end: End, label: u32) -> Vec<u32> {
        self.pause(end);
        (self.words[0], self.words[1]) = (self.words.len() as u32, label);
        self.words
    }

    /// Running out of memory is an error rather than an abort.
    #[inline(always)]
    fn make_room(&mut self, end: End, words: usize) -> Step {
        if end.0.addr().get() + words * 4 <= self.limit { Ok(end) } else { self.grow(end, words) }
    }

    #[cold]
    fn grow(&mut self, end: End, words: usize) -> Step {
        self.pause(end);
        let left = (MAX_MESSAGE_BYTES / 4).saturating_sub(self.words.len());
        let more = self.words.len().max(words + 32).min(left);
        if words <= left && self.words.try_reserve_exact(more).is_ok() {
            Ok(self.resume())
        } else {
            Err(Stop::TooLarge)
        }
    }

    #[inline(always)]
    pub fn put<const COUNT: usize>(&mut self, end: End, words: [u32; COUNT]) -> Step {
        let End(start) = self.make_room(end, COUNT)?;
        // SAFETY: there is room.
        unsafe {
            start.cast().write(words);
            Ok(End(start.add(COUNT)))
        }
    }

    #[inline(always)]
    pub fn tag(&mut self, end: End, tag: u32, payload: usize) -> Step {
        if payload <= MAX_PAYLOAD {
            self.put(end, [(payload as u32) << PAYLOAD_SHIFT | tag])
        } else {
            Err(Stop::Unsupported)
        }
    }

    #[inline(always)]
    pub fn tag_with_bits(&mut self, end: End, tag: u32, bits: u64) -> Step {
        self.put(end, [tag, bits as u32, (bits >> 32) as u32])
    }

    #[inline(always)]
    pub fn integer(&mut self, end: End, integer: i32) -> Step {
        match (integer << 1) >> 1 == integer {
            true => self.put(end, [(integer << 1 | 1) as u32]),
            false => self.put(end, [wire::INTEGER, integer as u32]),
        }
    }

    #[inline]
    pub fn extend<T>(&mut self, end: End, items: &[T], word: impl Fn(&T) -> u32) -> Step {
        let end = self.make_room(end, items.len())?;
        self.pause(end);
        self.words.extend(items.iter().map(word));
        Ok(self.resume())
    }

    #[inline]
    pub fn bytes(&mut self, end: End, bytes: &[u8]) -> Step {
        // SAFETY: that many are written.
        unsafe {
            self.padded(end, bytes.len(), |to| {
                to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                Some(())
            })
        }
    }

    #[inline(always)]
    pub fn characters(&mut self, end: End, text: Text) -> Step {
        // SAFETY: that many are written, and there is the room to spare that it needs.
        unsafe { self.padded(end, text.bytes(), |to| text.copy_to(to)) }
    }

    /// # Safety
    /// `fill` must write `bytes`, and may write eight more.
    #[inline(always)]
    unsafe fn padded(&mut self, end: End, bytes: usize, fill: impl FnOnce(*mut u8) -> Option<()>) -> Step {
        let End(start) = self.make_room(end, padded_words(bytes + 8))?;
        fill(start.cast().as_ptr()).ok_or(Stop::Unsupported)?;
        // SAFETY: there is room.
        unsafe {
            start.byte_add(bytes).cast().write([0_u8; 8]);
            Ok(End(start.add(padded_words(bytes))))
        }
    }
}
