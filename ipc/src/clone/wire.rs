//! The words that values become. Contents come before their container, so the builder needs only a stack.
//!
//! An odd word is a 31-bit integer. An even word is a tag in its low seven bits and a payload above them.

use crate::Page;
use crate::page::LABEL_BITS;

/// Payload: 0 to 3 for `false`, `true`, `null` and `undefined`.
pub const CONSTANT: u32 = 0;
/// One word follows.
pub const INTEGER: u32 = 2;
/// Two words follow.
pub const DOUBLE: u32 = 4;
pub const DATE: u32 = 6;
pub const BIGINT: u32 = 8;
/// Payload: its length, and the slot for [`REPEAT`] that it takes. The contents follow, with zeros up to a multiple of
/// eight bytes.
pub const LATIN1: u32 = 10;
pub const UTF16: u32 = 12;
/// As those, with no slot.
pub const BYTES: u32 = 14;
/// Payload: the length of an array, whose raw numbers follow.
pub const INTEGERS: u32 = 16;
pub const DOUBLES: u32 = 18;
/// Payload: the number of its values, and a registered shape.
pub const RECORD: u32 = 20;
/// Payload: how many keys and values it has, in turn.
pub const OBJECT: u32 = 22;
/// As [`OBJECT`], for one that V8 keeps as a hash table, with no index keys.
pub const DICTIONARY: u32 = 24;
pub const MAP: u32 = 26;
/// Payload: how many values it has.
pub const SET: u32 = 28;
pub const ARRAY: u32 = 30;
/// Payload: its kind. Its buffer came before, and its offset and byte length follow.
pub const VIEW: u32 = 32;
/// Payload: an index into the message's parts.
pub const PART: u32 = 34;
/// Payload: an index into the array that is the message's last part.
pub const FOREIGN: u32 = 36;
/// The next of the values that a copy within one agent shares with the original.
pub const BORROWED: u32 = 38;
/// Payload: the slot of an earlier string.
pub const REPEAT: u32 = 40;
/// As [`LATIN1`], with no slot, for a key. Its hash comes first, by which the receiver finds its one string for that text.
pub const KEY: u32 = 42;
/// Two words follow: which of the tags marked [`REMEMBERED`] it stands for, and where that is. In a cycle it lies ahead.
pub const REFERENCE: u32 = 44;
/// In place of a reference's second word. The first is then an index into the message's parts.
pub const TRANSFERRED: u32 = u32::MAX;

pub const REMEMBERED: u32 = 64;
pub const PAYLOAD_SHIFT: u32 = 7;
const SECOND_SHIFT: u32 = 11;
/// Slot 0 is for the strings that are not expected again.
pub const REPEAT_SLOTS: usize = 64;
/// Also where V8's arrays stop being dense.
pub const MAX_PAYLOAD: usize = (1 << 25) - 1;
/// A longer string or buffer travels as a part.
pub const MAX_INLINE_TEXT: usize = 1024;
pub const MAX_INLINE_BYTES: usize = 2048;

#[inline]
pub fn padded_words(bytes: usize) -> usize {
    bytes.div_ceil(8) * 2
}

#[inline(always)]
pub fn split(word: u32) -> (u32, usize) {
    (word & (REMEMBERED - 1), (word >> PAYLOAD_SHIFT) as usize)
}

/// A payload of two numbers: a shape or slot, and a small count.
#[inline(always)]
pub fn join_payload(index: usize, count: usize) -> usize {
    index << SECOND_SHIFT | count
}

#[inline(always)]
pub fn split_payload(payload: usize) -> (usize, usize) {
    (payload >> SECOND_SHIFT, payload & ((1 << SECOND_SHIFT) - 1))
}

/// The last step for a message.
#[inline]
pub fn seal(page: &mut Page) {
    page.messages = 1;
    page.words[1] |= (page.parts.len() as u32) << LABEL_BITS;
}
