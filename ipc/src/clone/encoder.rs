//! Turns plain data into words. Every case here must give what V8's serializer would.

use super::heap::{Body, Classes, Elements, Frozen, Item, Kind, Record, Text};
use super::identity::Identities;
use super::wire::{self, MAX_INLINE_TEXT, MAX_PAYLOAD, Writer};
use super::{MAX_MESSAGE_BYTES, Part};
use crate::Page;

/// Deeper values go to V8's serializer, which watches the stack. This many levels fit in what a thread
/// keeps for native code.
const MAX_DEPTH: u32 = 2000;
/// Below this, an array of numbers is written like any other.
const SHORTEST_RUN: usize = 8;
/// In [`Identities`], marks the index of a transferred part rather than the place of a tag.
const TRANSFERRED: u32 = 1 << 31;

pub enum Stop {
    Unsupported,
    TooLarge,
}

type Step = Result<(), Stop>;

pub struct Encoder {
    brand: v8::Global<v8::Private>,
    classes: Classes,
    identities: Identities,
}

impl Encoder {
    pub fn new(brand: v8::Global<v8::Private>) -> Self {
        Self { brand, classes: Classes::default(), identities: Identities::default() }
    }

    pub fn is_platform_object(&mut self, scope: &mut v8::PinScope, object: v8::Local<v8::Object>) -> bool {
        let heap = Frozen::new(scope, &self.brand, &mut self.classes);
        heap.item(object.into()).is_platform_object(&heap)
    }

    /// With `foreign`, the values that are unsupported are put there rather than stop it.
    #[inline]
    pub fn write<'s>(
        &mut self,
        scope: &mut v8::PinScope<'s, '_>,
        page: &mut Page,
        label: u32,
        value: v8::Local<'s, v8::Value>,
        transfers: &[v8::Local<'s, v8::Object>],
        foreign: Option<&mut Vec<v8::Local<'s, v8::Value>>>,
    ) -> Step {
        let heap = Frozen::new(scope, &self.brand, &mut self.classes);
        self.identities.clear();
        for (index, &transfer) in transfers.iter().enumerate() {
            self.identities.find_or_note(heap.item(transfer.into()).address(), index as u32 | TRANSFERRED);
            page.parts.push_back(Part::Placeholder);
        }
        let mut walk = Walk {
            heap: &heap,
            classes: &mut self.classes,
            identities: &mut self.identities,
            out: Writer::begin(page),
            parts: Vec::new(),
            references: Vec::new(),
            foreign: foreign.is_some().then(Vec::new),
        };
        walk.value(heap.item(value), 0)?;
        if !walk.references.is_empty() {
            walk.number_references();
        }
        let Walk { out, parts, foreign: found, .. } = walk;
        out.finish(label);
        if let Some((foreign, found)) = foreign.zip(found) {
            *foreign = heap.keep(found);
        }
        if parts.is_empty() {
            return Ok(());
        }
        let mut copied = page.inline_bytes();
        for value in heap.keep(parts) {
            let part = Part::capture(scope, value, MAX_MESSAGE_BYTES.saturating_sub(copied)).ok_or(Stop::TooLarge)?;
            copied += part.bytes();
            page.parts.push_back(part);
        }
        Ok(())
    }
}

struct Walk<'a, 'h, 's, 'i> {
    heap: &'h Frozen<'h, 's, 'i>,
    classes: &'a mut Classes,
    identities: &'a mut Identities,
    out: Writer<'a>,
    /// Values that become parts after the walk, since capturing them may move the heap.
    parts: Vec<Item<'h>>,
    /// The place of each reference, and of the tag that it refers to.
    references: Vec<(u32, u32)>,
    foreign: Option<Vec<Item<'h>>>,
}

impl<'h> Walk<'_, 'h, '_, '_> {
    #[inline(always)]
    fn value(&mut self, item: Item<'h>, depth: u32) -> Step {
        self.out.make_room()?;
        match item.kind() {
            Kind::Integer(integer) => self.out.integer(integer),
            Kind::Double(double) => self.double(double),
            Kind::Constant(constant) => self.out.tag(wire::CONSTANT, constant),
            Kind::Text(text) if text.len() <= MAX_INLINE_TEXT => return self.text(text),
            _ => return self.object(item, depth),
        }
        Ok(())
    }

    #[inline]
    fn double(&mut self, double: f64) {
        // Whole numbers arrive as small integers, as they do from V8's serializer and from JSON.
        if f64::from(double as i32).to_bits() == double.to_bits() {
            self.out.integer(double as i32);
        } else {
            self.out.tag_with_bits(wire::DOUBLE, double.to_bits());
        }
    }

    fn text(&mut self, text: Text) -> Step {
        self.out.make_room_for_text()?;
        self.out.tag(if text.is_latin1() { wire::LATIN1 } else { wire::UTF16 }, text.len());
        let written = match text.is_latin1() {
            true => text.append_latin1(&mut self.out.page.latin1),
            false => text.append_utf16(&mut self.out.page.utf16),
        };
        written.ok_or(Stop::Unsupported)
    }

    fn object(&mut self, item: Item<'h>, depth: u32) -> Step {
        let place = self.out.page.words.len() as u32;
        if let Some(first) = self.identities.find_or_note(item.address(), place) {
            if first & TRANSFERRED == 0 {
                self.references.push((place, first));
                self.out.word(wire::REFERENCE);
            } else {
                self.out.tag(wire::PART, (first & !TRANSFERRED) as usize);
            }
            return Ok(());
        }
        if depth == MAX_DEPTH {
            return Err(Stop::Unsupported);
        }
        let depth = depth + 1;
        match self.classes.body(self.heap, item) {
            Body::Record(record) => self.record(record, depth)?,
            Body::Object(object) => self.pairs(wire::OBJECT, &object.properties().ok_or(Stop::Unsupported)?, depth)?,
            Body::Array(elements) => self.array(elements, depth)?,
            Body::Map(table) => self.pairs(wire::MAP, &table.entries(), depth)?,
            Body::Set(table) => {
                let entries = table.entries();
                self.counted(wire::SET, entries.len())?;
                entries.iter().try_for_each(|&(key, _)| self.value(key, depth))?;
            }
            Body::Date(time) => self.out.tag_with_bits(wire::DATE, time.to_bits()),
            Body::BigInt(integer) => self.out.tag_with_bits(wire::BIGINT, integer as u64),
            Body::View { kind, buffer, offset, bytes } => {
                self.out.tag(wire::VIEW, kind);
                self.out.page.words.extend_from_slice(&[offset, bytes]);
                self.value(buffer, depth)?;
            }
            Body::Part => {
                self.counted(wire::PART, self.out.page.parts.len() + self.parts.len())?;
                self.parts.push(item);
            }
            Body::Unsupported => {
                let foreign = self.foreign.as_mut().filter(|_| !item.is_hole()).ok_or(Stop::Unsupported)?;
                foreign.push(item);
                let index = wire::FOREIGN + foreign.len() - 1;
                self.counted(wire::CONSTANT, index)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn counted(&mut self, tag: u32, count: usize) -> Step {
        self.out.tag(tag, count);
        if count <= MAX_PAYLOAD { Ok(()) } else { Err(Stop::Unsupported) }
    }

    #[inline]
    fn record(&mut self, record: Record<'h>, depth: u32) -> Step {
        self.out.tag(wire::SHAPE, record.shape);
        for field in record.fields() {
            self.value(self.classes.field(&record, field), depth)?;
        }
        Ok(())
    }

    fn pairs(&mut self, tag: u32, pairs: &[(Item<'h>, Item<'h>)], depth: u32) -> Step {
        self.counted(tag, pairs.len())?;
        pairs.iter().try_for_each(|&(key, value)| [key, value].into_iter().try_for_each(|item| self.value(item, depth)))
    }

    #[inline]
    fn array(&mut self, elements: Elements<'h>, depth: u32) -> Step {
        match elements {
            Elements::Integers(items) if items.len() >= SHORTEST_RUN => {
                self.runs::<1, _>(items, |words, run| words.extend(run.iter().map(|item| item.integer_bits())))
            }
            Elements::Doubles(doubles) if doubles.len() >= SHORTEST_RUN => self.runs::<2, _>(doubles, |words, run| {
                words.extend(run.iter().flat_map(|double| [double.to_bits() as u32, (double.to_bits() >> 32) as u32]))
            }),
            Elements::Doubles(doubles) => {
                self.out.tag(wire::ARRAY, doubles.len());
                doubles.iter().try_for_each(|&double| self.out.make_room().map(|_| self.double(double)))
            }
            Elements::Integers(items) | Elements::Values(items) => {
                self.counted(wire::ARRAY, items.len())?;
                items.iter().try_for_each(|&item| self.value(item, depth))
            }
        }
    }

    fn runs<const WORDS: usize, T>(&mut self, mut numbers: &[T], write: impl Fn(&mut Vec<u32>, &[T])) -> Step {
        self.counted(wire::NUMBERS, numbers.len())?;
        while !numbers.is_empty() {
            let (run, rest) = numbers.split_at(self.out.make_room()?.div_ceil(WORDS).min(numbers.len()));
            self.out.integer((run.len() * 2 + WORDS - 1) as i32);
            write(&mut self.out.page.words, run);
            numbers = rest;
        }
        Ok(())
    }

    /// Only now is it known which values are met twice. The decoder keeps a list of just those.
    fn number_references(&mut self) {
        self.references.sort_unstable_by_key(|&(_, first)| first);
        let words = &mut self.out.page.words;
        for (number, same) in self.references.chunk_by(|a, b| a.1 == b.1).enumerate() {
            words[same[0].1 as usize] |= wire::REMEMBERED;
            for &(place, _) in same {
                words[place as usize] |= (number as u32) << wire::PAYLOAD_SHIFT;
            }
        }
    }
}
