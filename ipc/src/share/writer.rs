//! Writes a value in the form of [`super::format`], straight from V8's heap, and decides which containers are lazy.
//! It does not recurse, so any depth will do.

use super::format::*;
use super::{lend, table};
use crate::clone::identity::Identities;
use heddle_engine::heap::{Body, Brands, Classes, Elements, Frozen, Item, Kind, Text};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A longer text is a blob, which readers use in place.
const LONGEST_COPIED_TEXT: usize = 1024;
const RECENT_TEXTS: usize = 1024;
const RECENT_STRINGS: usize = 128;
const FEW_WORDS: usize = 16;
const MOST_RECORD_KEYS: usize = 120;
/// Each costs every reader a hidden class.
const MOST_SHAPES: usize = 1024;
/// A value of up to this many words is made whole, as far as its cycles allow.
const SMALL_VALUE: usize = 8192;

/// What making an object costs beside its contents, in words that could be copied instead.
const OBJECT_WEIGHT: usize = 8;
const LAZY_WEIGHT: usize = 16;
const BLOB_WEIGHT: usize = 64;

/// In a head: whether its contents have been written, how deep its real objects nest, and their weight.
const FINISHED: u32 = 16;
const HEIGHT_SHIFT: u32 = 5;
const WEIGHT_SHIFT: u32 = 12;

/// A container past any of these is lazy. They bound the work of one read.
struct Limits {
    own_weight: usize,
    nested_weight: usize,
    height: u32,
}

const FOR_LARGE: Limits = Limits { own_weight: 2048, nested_weight: 512, height: 4 };
const FOR_SMALL: Limits = Limits { own_weight: 1 << 16, nested_weight: 1 << 18, height: 32 };

pub enum Refusal {
    /// It has something that cannot be shared, or cannot be read without running a script.
    NotPlain,
    TooLarge,
}

type Result<T> = std::result::Result<T, Refusal>;

/// Where a string's or buffer's bytes come from, and go to among the blobs.
struct Blob {
    source: std::ops::Range<usize>,
    offset: usize,
    is_wide: bool,
}

/// All but the copying of its blobs is done. No script of the user's may run before that.
pub struct Written<'s> {
    pub root: u32,
    words: Vec<u32>,
    blobs: Vec<(v8::Local<'s, v8::Value>, Blob)>,
    blob_bytes: usize,
}

impl Written<'_> {
    pub fn bytes(&self) -> usize {
        self.words[BLOBS] as usize + self.blob_bytes
    }

    pub fn copy_to(self, scope: &mut v8::PinScope, memory: &mut [u8]) {
        lend::use_huge_pages(memory);
        let (words, blobs) = memory.split_at_mut(self.words[BLOBS] as usize);
        words[..self.words.len() * 4].copy_from_slice(bytemuck::cast_slice(&self.words));
        for (value, Blob { source, offset, is_wide }) in self.blobs {
            let (to, flags) = (&mut blobs[offset..][..source.len()], v8::WriteFlags::empty());
            match value.try_cast::<v8::String>() {
                Ok(text) if is_wide => text.write_v2(scope, 0, bytemuck::cast_slice_mut(to), flags),
                Ok(text) => text.write_one_byte_v2(scope, 0, to, flags),
                Err(_) => to.copy_from_slice(&lend::contents(&value.cast())[source]),
            }
        }
    }
}

pub(crate) fn write<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    brands: &Brands,
    classes: &mut Classes,
    value: v8::Local<v8::Value>,
) -> Result<Written<'s>> {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let prototype = v8::Object::new(scope).get_prototype(scope).ok_or(Refusal::NotPlain)?;
    let heap = Frozen::new(scope, brands, classes);
    let mut walk = Walk::new(&heap, classes, heap.item(prototype), &FOR_LARGE);
    let mut root = walk.run(heap.item(value))?;
    if walk.has_passed_limits && walk.words.len() <= SMALL_VALUE {
        walk = Walk::new(&heap, classes, heap.item(prototype), &FOR_SMALL);
        root = walk.run(heap.item(value))?;
    }
    let Walk { mut words, blobs, blob_bytes, .. } = walk;
    let id: [u32; 2] = bytemuck::cast(COUNT.fetch_add(1, Relaxed));
    words[..2].copy_from_slice(&id);
    words[BLOBS] = (words.len() * 4).next_multiple_of(8) as u32;
    let (sources, blobs): (_, Vec<_>) = blobs.into_iter().unzip();
    Ok(Written { root, words, blobs: heap.keep(sources).into_iter().zip(blobs).collect(), blob_bytes })
}

/// A container whose contents are being written.
struct Frame<'h> {
    items: Cow<'h, [Item<'h>]>,
    done: usize,
    node: usize,
    own_weight: usize,
    nested_weight: usize,
    height: u32,
}

impl<'h> Frame<'h> {
    #[inline(always)]
    fn new(node: usize, items: Cow<'h, [Item<'h>]>) -> Self {
        Self { own_weight: items.len(), items, done: 0, node, nested_weight: 0, height: 1 }
    }
}

struct Walk<'a, 'h, 's, 'i> {
    heap: &'h Frozen<'h, 's, 'i>,
    classes: &'a mut Classes,
    object_prototype: Item<'h>,
    limits: &'static Limits,
    has_passed_limits: bool,
    words: Vec<u32>,
    blobs: Vec<(Item<'h>, Blob)>,
    blob_bytes: usize,
    /// A container that has just been begun.
    begun: Option<Frame<'h>>,
    identities: Identities,
    /// Slots by address. Most values are trees, so they are only listed until one that is listed is met again.
    slots: FxHashMap<usize, u32>,
    listed_slots: Vec<(usize, u32)>,
    /// By the addresses of their keys, and by the numbers that messages have for them.
    shapes: FxHashMap<Vec<usize>, u32>,
    numbered_shapes: FxHashMap<usize, u32>,
    /// Hashes and indexes.
    recent_texts: [(u32, u32); RECENT_TEXTS],
    /// Those that have come again are kept apart, where texts that come once cannot push them out.
    repeated_texts: [(u32, u32); RECENT_TEXTS],
    /// Addresses and slots.
    recent_strings: [(usize, u32); RECENT_STRINGS],
    /// Room for the longest copied text, if it is wide, and a word more.
    characters: [u64; LONGEST_COPIED_TEXT / 4 + 1],
}

impl<'a, 'h, 's, 'i> Walk<'a, 'h, 's, 'i> {
    fn new(
        heap: &'h Frozen<'h, 's, 'i>,
        classes: &'a mut Classes,
        object_prototype: Item<'h>,
        limits: &'static Limits,
    ) -> Self {
        let mut words = vec![0; HEADER_WORDS];
        words[SEED] = RandomState::new().hash_one(()) as u32;
        Self {
            heap,
            classes,
            object_prototype,
            limits,
            has_passed_limits: false,
            words,
            blobs: Vec::new(),
            blob_bytes: 0,
            begun: None,
            identities: Identities::default(),
            slots: FxHashMap::default(),
            listed_slots: Vec::new(),
            shapes: FxHashMap::default(),
            numbered_shapes: FxHashMap::default(),
            recent_texts: [(0, 0); _],
            repeated_texts: [(0, 0); _],
            recent_strings: [(0, 0); _],
            characters: [0; _],
        }
    }

    fn run(&mut self, value: Item<'h>) -> Result<u32> {
        let root = self.value(value)?;
        let mut frames = Vec::from_iter(self.begun.take());
        while let Some(mut frame) = frames.pop() {
            while let Some(&item) = frame.items.get(frame.done) {
                let slot = self.value(item)?;
                self.words[frame.node + 2 + frame.done] = slot;
                frame.done += 1;
                match self.begun.take() {
                    Some(inner) => frames.push(std::mem::replace(&mut frame, inner)),
                    None => self.weigh(&mut frame, slot),
                }
            }
            self.finish(&frame);
            if let Some(outer) = frames.last_mut() {
                self.weigh(outer, slot(NODE, frame.node));
            }
        }
        Ok(root)
    }

    #[inline(always)]
    fn weigh(&mut self, frame: &mut Frame, slot: u32) {
        match split(slot) {
            (TEXT, index) if self.words[index] & IN_BLOB != 0 => frame.own_weight += BLOB_WEIGHT,
            (TEXT, index) => frame.own_weight += 2 + text_bytes(self.words[index]) / 8,
            (BIGINT, index) => frame.own_weight += self.words[index] as usize,
            (NODE, index) => match self.words[index] {
                head if head & LAZY != 0 => frame.nested_weight += LAZY_WEIGHT,
                // Every cycle has a lazy container, so a reader makes contents first.
                head if head & FINISHED == 0 => self.words[frame.node] |= LAZY,
                head => {
                    frame.nested_weight += (head >> WEIGHT_SHIFT) as usize;
                    frame.height = frame.height.max(((head % (1 << WEIGHT_SHIFT)) >> HEIGHT_SHIFT) + 1);
                }
            },
            _ => {}
        }
    }

    #[inline(always)]
    fn finish(&mut self, frame: &Frame) {
        let Frame { node, own_weight, nested_weight, height, .. } = *frame;
        if matches!(self.words[node] & KIND_MASK, DICTIONARY | MAP | SET) {
            table::Layout::of(&self.words, node).fill(&mut self.words, |index| frame.items[index].content_hash());
        } else if own_weight > self.limits.own_weight
            || nested_weight > self.limits.nested_weight
            || height > self.limits.height
        {
            self.words[node] |= LAZY;
            self.has_passed_limits = true;
        } else {
            self.words[node] |= finished(height, OBJECT_WEIGHT + own_weight + nested_weight);
        }
    }

    /// Makes room for `count` more words, and returns the index of the first.
    #[inline(always)]
    fn reserve(&mut self, count: usize) -> Result<usize> {
        let index = self.words.len();
        if index + count + self.blob_bytes / 4 >= MOST_WORDS - 2 || self.words.try_reserve(count + FEW_WORDS).is_err() {
            return Err(Refusal::TooLarge);
        }
        Ok(index)
    }

    /// As [`Self::reserve`], and fills that room with zeros.
    #[inline(always)]
    fn allocate(&mut self, count: usize) -> Result<usize> {
        let index = self.reserve(count)?;
        if count <= FEW_WORDS {
            // A fixed size needs no call of `memset`.
            self.words.extend_from_slice(&[0; FEW_WORDS]);
        }
        self.words.resize(index + count, 0);
        Ok(index)
    }

    #[inline(always)]
    fn put<const N: usize>(&mut self, tag: u32, words: [u32; N]) -> Result<u32> {
        let index = self.reserve(N)?;
        self.words.extend_from_slice(&words);
        Ok(slot(tag, index))
    }

    /// Returns its offset. The caller allocates next, which checks the size.
    fn blob(&mut self, item: Item<'h>, source: std::ops::Range<usize>, is_wide: bool) -> u32 {
        let offset = self.blob_bytes;
        self.blob_bytes += source.len().next_multiple_of(8);
        self.blobs.push((item, Blob { source, offset, is_wide }));
        offset as u32
    }

    #[inline(always)]
    fn number(&mut self, number: f64) -> Result<u32> {
        small_integer(number).map_or_else(|| self.put::<2>(DOUBLE, bytemuck::cast(number)), Ok)
    }

    #[inline(always)]
    fn value(&mut self, item: Item<'h>) -> Result<u32> {
        match item.kind() {
            Kind::Integer(integer) => self.number(integer.into()),
            Kind::Double(double) => self.number(double),
            Kind::Constant(constant) => Ok(slot(CONSTANT, constant)),
            Kind::Text(text) => self.text(item, text),
            Kind::BigInt(Some(_)) => self.big_integer(item),
            Kind::BigInt(None) => self.once(item, Self::big_integer),
            Kind::Other => self.once(item, Self::object),
        }
    }

    #[inline(always)]
    fn once(&mut self, item: Item<'h>, write: impl FnOnce(&mut Self, Item<'h>) -> Result<u32>) -> Result<u32> {
        if self.identities.meet(item.address()) {
            return self.known_slot(item.address()).ok_or(Refusal::NotPlain);
        }
        let slot = write(self, item)?;
        self.listed_slots.push((item.address(), slot));
        Ok(slot)
    }

    fn known_slot(&mut self, address: usize) -> Option<u32> {
        self.slots.get(&address).copied().or_else(|| {
            self.slots.extend(self.listed_slots.drain(..));
            self.slots.get(&address).copied()
        })
    }

    fn big_integer(&mut self, item: Item<'h>) -> Result<u32> {
        let (is_negative, digits) = item.big_integer().ok_or(Refusal::NotPlain)?;
        let index = self.allocate(1 + digits.len() * 2)?;
        self.words[index] = digits.len() as u32 * 2 + u32::from(is_negative);
        self.words[index + 1..].copy_from_slice(bytemuck::cast_slice(digits));
        Ok(slot(BIGINT, index))
    }

    #[inline(always)]
    fn text(&mut self, item: Item<'h>, text: Text) -> Result<u32> {
        // Literals and keys come again as the very same string.
        let place = item.hash(RECENT_STRINGS);
        let (address, slot) = self.recent_strings[place];
        if address == item.address() {
            self.words[split(slot).1] |= REPEATED;
            return Ok(slot);
        }
        let slot = self.other_text(item, text)?;
        self.recent_strings[place] = (item.address(), slot);
        Ok(slot)
    }

    fn other_text(&mut self, item: Item<'h>, text: Text) -> Result<u32> {
        let head = (text.len() as u32) << LENGTH_SHIFT | if text.is_latin1() { 0 } else { WIDE };
        if text.len() <= LONGEST_COPIED_TEXT && text.copy_into(bytemuck::cast_slice_mut(&mut self.characters)).is_some()
        {
            return Ok(slot(TEXT, self.copied_text(head)?));
        }
        self.once(item, |walk, item| {
            let offset = walk.blob(item, 0..text.bytes(), !text.is_latin1());
            walk.put(TEXT, [head | IN_BLOB, offset])
        })
    }

    /// The index of the text in `characters`, which is written unless a recent one is the same.
    #[inline(always)]
    fn copied_text(&mut self, head: u32) -> Result<usize> {
        let bytes = text_bytes(head);
        let count = bytes.div_ceil(8);
        self.characters[bytes / 8] &= !(u64::MAX << (bytes % 8 * 8));
        let mix = |hash: u64, &eight: &u64| (hash.rotate_left(26) ^ eight).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (self.characters[..count].iter().fold(head.into(), mix) >> 32) as u32;
        let place = (hash >> (u32::BITS - RECENT_TEXTS.ilog2())) as usize;
        for (recent_hash, index) in [self.repeated_texts[place], self.recent_texts[place]] {
            let earlier = index as usize;
            if recent_hash == hash
                && earlier != 0
                && self.words[earlier] & !REPEATED == head
                && self.words[earlier + 1..].starts_with(bytemuck::cast_slice(&self.characters[..count]))
            {
                self.words[earlier] |= REPEATED;
                self.repeated_texts[place] = (hash, index);
                return Ok(earlier);
            }
        }
        let index = self.reserve(1 + count * 2)?;
        self.words.push(head);
        for &eight in &self.characters[..count] {
            self.words.extend_from_slice(&bytemuck::cast::<u64, [u32; 2]>(eight));
        }
        self.recent_texts[place] = (hash, index as u32);
        Ok(index)
    }

    #[inline(always)]
    fn begin(&mut self, head: u32, detail: usize, items: Cow<'h, [Item<'h>]>) -> Result<u32> {
        let node = self.allocate(2 + items.len())?;
        (self.words[node], self.words[node + 1]) = (head, detail as u32);
        self.begun = Some(Frame::new(node, items));
        Ok(slot(NODE, node))
    }

    fn begin_table(&mut self, kind: u32, count: usize, items: Vec<Item<'h>>) -> Result<u32> {
        let end = table::Layout::new(self.words.len(), kind, count).end();
        let slot = self.begin(kind | LAZY, count, items.into())?;
        self.allocate(end - self.words.len())?;
        Ok(slot)
    }

    fn object(&mut self, item: Item<'h>) -> Result<u32> {
        let is_plain =
            |prototype: Item| prototype == self.object_prototype || matches!(prototype.kind(), Kind::Constant(_));
        match self.classes.body(self.heap, item) {
            Body::Record { .. } | Body::ScatteredRecord(_) | Body::Object(_)
                if !item.prototype().is_some_and(is_plain) =>
            {
                Err(Refusal::NotPlain)
            }
            Body::Record { shape, fields } if let Some(&shape) = self.numbered_shapes.get(&shape) => {
                self.begin(RECORD, shape as usize, fields.into())
            }
            Body::ScatteredRecord(record) if let Some(&shape) = self.numbered_shapes.get(&record.shape) => {
                let fields = record.runs().flat_map(|run| self.classes.fields(&record, run)).copied().collect();
                self.begin(RECORD, shape as usize, Cow::Owned(fields))
            }
            Body::Record { shape, .. } => self.any_object(item, Some(shape)),
            Body::ScatteredRecord(record) => self.any_object(item, Some(record.shape)),
            Body::Object(_) => self.any_object(item, None),
            Body::Array(Elements::Values(items) | Elements::Integers(items)) => {
                let lazy = if items.len() > self.limits.own_weight { LAZY } else { 0 };
                self.begin(ARRAY | lazy, items.len(), items.into())
            }
            Body::Array(Elements::Doubles(doubles)) => {
                let node = self.allocate(2 + doubles.len())?;
                (self.words[node], self.words[node + 1]) = (ARRAY, doubles.len() as u32);
                for (&double, index) in doubles.iter().zip(node + 2..) {
                    self.words[index] = self.number(double)?;
                }
                self.finish(&Frame { own_weight: doubles.len(), ..Frame::new(node, Cow::Borrowed(&[])) });
                Ok(slot(NODE, node))
            }
            Body::Map(table) => self.begin_table(MAP, table.len(), table.entries().flatten().copied().collect()),
            Body::Set(table) => self.begin_table(SET, table.len(), table.entries().flatten().copied().collect()),
            Body::Date(time) => {
                let [low, high]: [u32; 2] = bytemuck::cast(time);
                self.put(NODE, [DATE | finished(0, LAZY_WEIGHT), 0, low, high])
            }
            Body::Bytes(bytes) => self.buffer(item, 0..bytes.len()),
            Body::View { kind, buffer, offset, bytes } => {
                let Body::Bytes(whole) = self.classes.body(self.heap, buffer) else { return Err(Refusal::NotPlain) };
                let range = offset as usize..offset as usize + bytes as usize;
                // The rest of a larger buffer is not part of the value.
                let buffer = if range.len() == whole.len() {
                    self.once(buffer, Self::object)
                } else {
                    self.buffer(buffer, range)
                }?;
                self.put(NODE, [VIEW | finished(0, 2 * BLOB_WEIGHT), kind as u32, buffer])
            }
            _ if item.is_hole() => Ok(slot(CONSTANT, 3)),
            _ => Err(Refusal::NotPlain),
        }
    }

    fn buffer(&mut self, item: Item<'h>, range: std::ops::Range<usize>) -> Result<u32> {
        let (length, offset) = (range.len() as u32, self.blob(item, range, false));
        self.put(NODE, [BUFFER | finished(0, BLOB_WEIGHT), length, offset])
    }

    #[inline(never)]
    fn any_object(&mut self, item: Item<'h>, number: Option<usize>) -> Result<u32> {
        let mut pairs = item.properties().ok_or(Refusal::NotPlain)?;
        let index_of = |pair: &[Item; 2]| match pair[0].kind() {
            Kind::Integer(index) => Some(index as u32),
            Kind::Double(index) => Some(index as u32),
            _ => None,
        };
        let indexes = pairs.iter().map_while(index_of).count();
        pairs[..indexes].sort_unstable_by_key(index_of);
        let shape = if indexes == 0 && pairs.len() <= MOST_RECORD_KEYS { self.shape(&pairs)? } else { None };
        let Some(shape) = shape else { return self.begin_table(DICTIONARY, pairs.len(), pairs.into_flattened()) };
        self.numbered_shapes.extend(number.map(|number| (number, shape)));
        self.begin(RECORD, shape as usize, pairs.iter().map(|pair| pair[1]).collect())
    }

    /// Its index, unless there are too many. V8 keeps just one string for each key's text.
    fn shape(&mut self, pairs: &[[Item<'h>; 2]]) -> Result<Option<u32>> {
        let keys: Vec<_> = pairs.iter().map(|pair| pair[0].address()).collect();
        if self.shapes.len() == MOST_SHAPES || self.shapes.contains_key(&keys) {
            return Ok(self.shapes.get(&keys).copied());
        }
        let shape = self.allocate(1 + pairs.len())?;
        self.words[shape] = pairs.len() as u32;
        for (pair, index) in pairs.iter().zip(shape + 1..) {
            self.words[index] = self.value(pair[0])?;
        }
        self.shapes.insert(keys, shape as u32);
        Ok(Some(shape as u32))
    }
}

#[inline(always)]
fn finished(height: u32, weight: usize) -> u32 {
    FINISHED | height << HEIGHT_SHIFT | (weight as u32) << WEIGHT_SHIFT
}
