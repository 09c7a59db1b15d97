//! The words that values become. `js/core/decoder.js` has the same table.
//!
//! An odd word is a 31-bit integer. An even word is a tag in its low six bits and a payload above them.

use super::MAX_MESSAGE_BYTES;
use super::encoder::Stop;
use crate::Page;
use crate::page::{CONTINUATION, Cursor, HEADER_WORDS, LABEL_BITS, WINDOW_TEXT, WINDOW_WORDS};

/// Payload: 0 to 3 for `false`, `true`, `null` and `undefined`. From [`FOREIGN`] on, an index into the array that is
/// the message's last part.
pub const CONSTANT: u32 = 0;
pub const FOREIGN: usize = 4;
/// Two words follow.
pub const DOUBLE: u32 = 2;
/// Payload: its length in the frame's Latin-1 text.
pub const LATIN1: u32 = 4;
pub const UTF16: u32 = 6;
/// Payload: a registered shape. Its values follow.
pub const SHAPE: u32 = 8;
/// Payload: how many keys and values follow, in turn.
pub const OBJECT: u32 = 10;
pub const ARRAY: u32 = 12;
/// Payload: its length. Runs follow: an integer (twice their length, plus one for doubles), then raw numbers.
pub const NUMBERS: u32 = 14;
pub const MAP: u32 = 16;
pub const SET: u32 = 18;
/// Two words follow.
pub const DATE: u32 = 20;
/// Payload: its kind. Its offset and byte length follow as raw words, then its buffer.
pub const VIEW: u32 = 22;
/// Payload: an index into the message's parts.
pub const PART: u32 = 24;
/// Payload: an index into the values marked [`REMEMBERED`], in the order of their tags.
pub const REFERENCE: u32 = 26;
/// Two words follow.
pub const BIGINT: u32 = 28;
/// The value is in the next frame.
pub const MORE: u32 = 30;
pub const REMEMBERED: u32 = 32;

pub const PAYLOAD_SHIFT: u32 = 6;
/// Also where V8's arrays stop being dense.
pub const MAX_PAYLOAD: usize = (1 << 25) - 1;
/// A longer string travels as a part.
pub const MAX_INLINE_TEXT: usize = 1024;
/// No value takes more words than this before the next check for room.
const SLACK_WORDS: usize = 8;

/// Writes one message, and cuts it into frames that each fit a window.
pub struct Writer<'p> {
    pub page: &'p mut Page,
    frame: Cursor,
}

impl<'p> Writer<'p> {
    #[inline]
    pub fn begin(page: &'p mut Page) -> Self {
        page.words.extend_from_slice(&[0; HEADER_WORDS]);
        Self { page, frame: Cursor::default() }
    }

    #[inline]
    pub fn word(&mut self, word: u32) {
        self.page.words.push(word);
    }

    #[inline]
    pub fn tag(&mut self, tag: u32, payload: usize) {
        self.word((payload as u32) << PAYLOAD_SHIFT | tag);
    }

    #[inline]
    pub fn tag_with_bits(&mut self, tag: u32, bits: u64) {
        self.page.words.extend_from_slice(&[tag, bits as u32, (bits >> 32) as u32]);
    }

    #[inline]
    pub fn integer(&mut self, integer: i32) {
        if (integer << 1) >> 1 == integer {
            self.word((integer << 1 | 1) as u32);
        } else {
            self.tag_with_bits(DOUBLE, f64::from(integer).to_bits());
        }
    }

    /// Call before each value. Returns how many words the frame has left, beyond those of one value.
    #[inline]
    pub fn make_room(&mut self) -> Result<usize, Stop> {
        const LIMIT: usize = WINDOW_WORDS - SLACK_WORDS;
        if self.page.words.len() - self.frame.words >= LIMIT {
            self.cut()?;
        }
        Ok(LIMIT - (self.page.words.len() - self.frame.words))
    }

    /// Call before each inline string.
    #[inline]
    pub fn make_room_for_text(&mut self) -> Result<(), Stop> {
        let text = self.page.latin1.len() - self.frame.latin1 + self.page.utf16.len() - self.frame.utf16;
        if text >= WINDOW_TEXT { self.cut() } else { Ok(()) }
    }

    #[cold]
    fn cut(&mut self) -> Result<(), Stop> {
        self.word(MORE);
        self.close_frame();
        self.frame = self.page.end();
        // Reserving a whole frame here makes running out of memory an error rather than an abort.
        let text = |in_use: bool| if in_use { WINDOW_TEXT + MAX_INLINE_TEXT } else { 0 };
        let page = &mut *self.page;
        let has_memory = page.inline_bytes() <= MAX_MESSAGE_BYTES
            && page.words.try_reserve(WINDOW_WORDS).is_ok()
            && page.latin1.try_reserve(text(self.frame.latin1 > 0)).is_ok()
            && page.utf16.try_reserve(text(self.frame.utf16 > 0)).is_ok();
        page.words.extend_from_slice(&[0, 0, CONTINUATION]);
        if has_memory { Ok(()) } else { Err(Stop::TooLarge) }
    }

    #[inline]
    fn close_frame(&mut self) {
        let (start, end) = (self.frame, self.page.end());
        self.page.words[start.words] = (end.words - start.words) as u32;
        self.page.words[start.words + 1] = ((end.latin1 - start.latin1) | (end.utf16 - start.utf16) << 16) as u32;
    }

    #[inline]
    pub fn finish(mut self, label: u32) {
        self.close_frame();
        self.page.words[2] = label;
        self.page.messages = 1;
    }
}

/// The last step for a message.
#[inline]
pub fn count_parts(page: &mut Page) {
    page.words[2] |= (page.parts.len() as u32) << LABEL_BITS;
}
