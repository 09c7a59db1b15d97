//! How shared data lies in memory: 32-bit words, and after them *blobs*. `js/heddle/share/memory.js` reads some of it.
//!
//! A *slot* is one word: a tag in its low three bits, and above them a small integer, a constant or a word's index.

/// The first two words are a number that no other memory of the process has.
pub const SEED: usize = 2;
/// Has the byte at which the blobs begin.
pub const BLOBS: usize = 3;
pub const HEADER_WORDS: usize = 4;

pub const TAG_BITS: u32 = 3;
pub const MOST_WORDS: usize = 1 << (32 - TAG_BITS);

pub const INTEGER: u32 = 0;
/// 0 to 3 for `false`, `true`, `null` and `undefined`.
pub const CONSTANT: u32 = 1;
/// Two words.
pub const DOUBLE: u32 = 2;
/// Its length above three flags. Then its characters, with zeros up to a multiple of eight bytes, or its blob's offset.
pub const TEXT: u32 = 3;
/// Twice its number of 64-bit digits, plus one if it is negative. Then those.
pub const BIGINT: u32 = 4;
/// An object: a head, a word that depends on its kind, and its contents.
pub const NODE: u32 = 5;

pub const WIDE: u32 = 1;
/// More than one slot has this text.
pub const REPEATED: u32 = 2;
pub const IN_BLOB: u32 = 4;
pub const LENGTH_SHIFT: u32 = 3;

/// Its length, and a slot for each element.
pub const ARRAY: u32 = 0;
/// The index of its shape, and a slot for each value. A shape is a count and a slot for each key.
pub const RECORD: u32 = 1;
/// These three have a count, the slots of each entry, and a hash table. A dictionary's index keys are numbers.
pub const DICTIONARY: u32 = 2;
pub const MAP: u32 = 3;
pub const SET: u32 = 4;
/// Nothing, and two words.
pub const DATE: u32 = 5;
/// Its length, and its blob's offset.
pub const BUFFER: u32 = 6;
/// The kind of view, and the slot of a buffer that it covers.
pub const VIEW: u32 = 7;

/// In a head, whose higher bits serve only the writer.
pub const KIND_MASK: u32 = 7;
pub const LAZY: u32 = 8;

#[inline(always)]
pub fn slot(tag: u32, index: usize) -> u32 {
    (index as u32) << TAG_BITS | tag
}

#[inline(always)]
pub fn split(slot: u32) -> (u32, usize) {
    (slot & ((1 << TAG_BITS) - 1), (slot >> TAG_BITS) as usize)
}

/// Loads the first cache lines of an object and its contents at once, rather than one after the other.
#[inline(always)]
pub fn fetch(words: &[u32], slot: u32) {
    if let (NODE, node) = split(slot) {
        std::hint::black_box([0, 15, 24].map(|ahead: usize| words.get(node + ahead).copied().unwrap_or(0)));
    }
}

/// The slot of a number that needs no words.
#[inline(always)]
pub fn small_integer(number: f64) -> Option<u32> {
    let shifted = (number as i32) << TAG_BITS;
    (f64::from(shifted >> TAG_BITS).to_bits() == number.to_bits()).then_some(shifted as u32 | INTEGER)
}

#[inline(always)]
pub fn double_at(words: &[u32], index: usize) -> f64 {
    bytemuck::cast([words[index], words[index + 1]])
}

/// From the first word of a text.
#[inline(always)]
pub fn text_bytes(head: u32) -> usize {
    ((head >> LENGTH_SHIFT) as usize) << (head & WIDE)
}

#[inline(always)]
pub fn blob(words: &[u32], offset: u32, bytes: usize) -> &[u8] {
    &bytemuck::cast_slice(words)[words[BLOBS] as usize + offset as usize..][..bytes]
}

#[inline(always)]
pub fn characters(words: &[u32], index: usize) -> &[u8] {
    match words[index] {
        head if head & IN_BLOB != 0 => blob(words, words[index + 1], text_bytes(head)),
        head => &bytemuck::cast_slice(&words[index + 1..])[..text_bytes(head)],
    }
}

/// Whether it is negative, and its digits.
pub fn big_integer(words: &[u32], index: usize) -> (bool, Vec<u64>) {
    let pairs = words[index + 1..][..(words[index] & !1) as usize].as_chunks::<2>().0;
    (words[index] & 1 != 0, pairs.iter().map(|&pair| bytemuck::cast(pair)).collect())
}
