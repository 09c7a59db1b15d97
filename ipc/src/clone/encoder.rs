//! Turns plain data into words. Every case here must give what V8's serializer would.

use super::identity::Identities;
use super::wire::{self, MAX_INLINE_BYTES, MAX_INLINE_TEXT};
use super::writer::{End, Step, Writer};
use super::{Draft, MAX_MESSAGE_BYTES, Part};
use crate::page::HEADER_WORDS;
use heddle_engine::heap::{Body, Brands, Classes, Elements, Frozen, Item, Kind, Roots, Text};

/// Deeper values go to V8's serializer, which watches the stack. This many levels fit in what a thread
/// keeps for native code.
const MAX_DEPTH: u32 = 2000;
/// An object with more keys that V8 keeps as a hash table stays one.
const FEW_KEYS: usize = 16;

/// A word wide, so that a [`Step`] comes back in registers.
#[repr(usize)]
pub enum Stop {
    Unsupported,
    TooLarge,
}

pub struct Encoder {
    pub(super) brands: Brands,
    pub(super) classes: Classes,
    identities: Identities,
    slots: [usize; wire::REPEAT_SLOTS],
}

impl Encoder {
    pub fn new(brands: Brands) -> Self {
        Self {
            brands,
            classes: Classes::new(super::shapes::register),
            identities: Identities::default(),
            slots: [0; _],
        }
    }

    pub fn is_platform_object(&mut self, scope: &mut v8::PinScope, object: v8::Local<v8::Object>) -> bool {
        let heap = Frozen::new(scope, &self.brands, &mut self.classes);
        heap.item(object.into()).is_platform_object(&heap)
    }

    /// Returns the values that it leaves to V8's serializer: those that hold no others or, `with_any`, all that it
    /// does not know.
    #[inline]
    pub fn write<'s>(
        &mut self,
        scope: &mut v8::PinScope<'s, '_>,
        draft: &mut Draft<'_, 's>,
        with_any: bool,
    ) -> Result<Vec<v8::Local<'s, v8::Value>>, Stop> {
        let heap = Frozen::new(scope, &self.brands, &mut self.classes);
        for &transfer in draft.transfers {
            let address = heap.item(transfer.into()).address();
            self.identities.meet(address);
            self.identities.note_tag(address, wire::TRANSFERRED);
            draft.page.parts.push_back(Part::Placeholder);
        }
        let (out, end) = Writer::begin(std::mem::take(&mut draft.page.words));
        let mut walk = Walk {
            heap: &heap,
            classes: &mut self.classes,
            identities: &mut self.identities,
            out,
            slots: &mut self.slots,
            filled_slots: 0,
            borrowed: draft.borrowed.as_deref_mut(),
            first_part: draft.transfers.len(),
            parts: Vec::new(),
            foreign: Vec::new(),
            with_any,
        };
        let end = walk.value(end, heap.item(draft.value), 0);
        let Walk { out, parts, foreign, .. } = walk;
        let mut words = end.map(|end| out.finish(end, draft.label));
        if let Ok(words) = &mut words {
            self.identities.resolve(&mut words[HEADER_WORDS..]);
        }
        self.identities.clear();
        draft.page.words = words?;
        if parts.is_empty() && foreign.is_empty() {
            return Ok(Vec::new());
        }
        let foreign = heap.keep(foreign);
        let mut copied = draft.page.inline_bytes();
        for value in heap.keep(parts) {
            let part = Part::capture(scope, value, MAX_MESSAGE_BYTES.saturating_sub(copied)).ok_or(Stop::TooLarge)?;
            copied += part.bytes();
            draft.page.parts.push_back(part);
        }
        Ok(foreign)
    }
}

struct Walk<'a, 'h, 's, 'i> {
    heap: &'h Frozen<'h, 's, 'i>,
    classes: &'a mut Classes,
    identities: &'a mut Identities,
    out: Writer,
    /// The string in each slot for repeats, if its bit is set.
    slots: &'a mut [usize; wire::REPEAT_SLOTS],
    filled_slots: u64,
    borrowed: Option<&'a mut Roots>,
    first_part: usize,
    /// Values that become parts after the walk, since capturing them may move the heap.
    parts: Vec<Item<'h>>,
    foreign: Vec<Item<'h>>,
    with_any: bool,
}

impl<'h> Walk<'_, 'h, '_, '_> {
    #[inline(always)]
    fn value(&mut self, end: End, item: Item<'h>, depth: u32) -> Step {
        match item.kind() {
            Kind::Integer(integer) => self.out.integer(end, integer),
            Kind::Double(double) => self.out.tag_with_bits(end, wire::DOUBLE, double.to_bits()),
            Kind::Constant(constant) => self.out.tag(end, wire::CONSTANT, constant),
            Kind::Text(_) | Kind::BigInt(_) if let Some(borrowed) = &mut self.borrowed => {
                borrowed.push(item);
                self.out.put(end, [wire::BORROWED])
            }
            Kind::Text(text) if text.len() <= MAX_INLINE_TEXT => self.text(end, item, text),
            Kind::BigInt(Some(integer)) => self.out.tag_with_bits(end, wire::BIGINT, integer as u64),
            _ => self.object(end, item, depth),
        }
    }

    /// Literals, such as the `type` of a message, tend to come again and again.
    #[inline(always)]
    fn text(&mut self, end: End, item: Item, text: Text) -> Step {
        let mut slot = 0;
        if text.is_internalized() {
            slot = item.hash(wire::REPEAT_SLOTS).max(1);
            if self.filled_slots >> slot & 1 != 0 && self.slots[slot] == item.address() {
                return self.out.tag(end, wire::REPEAT, slot);
            }
            self.slots[slot] = item.address();
            self.filled_slots |= 1 << slot;
        }
        let tag = if text.is_latin1() { wire::LATIN1 } else { wire::UTF16 };
        let end = self.out.tag(end, tag, wire::join_payload(slot, text.len()))?;
        self.out.characters(end, text)
    }

    /// A key, and unless it is a set's, its value.
    #[inline(always)]
    fn entry(&mut self, end: End, entry: &[Item<'h>], depth: u32) -> Step {
        match entry[0].kind() {
            Kind::Text(key) if key.is_latin1() && key.len() <= MAX_INLINE_TEXT && self.borrowed.is_none() => {
                let end = self.out.tag(end, wire::KEY, key.len())?;
                let end = self.out.put(end, [key.hash_field()])?;
                let end = self.out.characters(end, key)?;
                self.more_values(end, &entry[1..], depth)
            }
            _ => self.more_values(end, entry, depth),
        }
    }

    #[inline(always)]
    fn values(&mut self, mut end: End, items: &[Item<'h>], depth: u32) -> Step {
        for &item in items {
            end = self.value(end, item, depth)?;
        }
        Ok(end)
    }

    /// Writes the tag of `item`, to which references may then point.
    #[inline(always)]
    fn tag(&mut self, end: End, item: Item, tag: u32, payload: usize) -> Step {
        self.identities.note_tag(item.address(), self.out.place(&end));
        self.out.tag(end, tag, payload)
    }

    fn object(&mut self, end: End, item: Item<'h>, depth: u32) -> Step {
        if self.identities.meet(item.address()) {
            return self.reference(end, item);
        }
        if depth >= MAX_DEPTH {
            return Err(Stop::Unsupported);
        }
        let (items, tag, payload) = match self.classes.familiar_body(item) {
            Some(Body::Record { shape, fields }) => (fields, wire::RECORD, wire::join_payload(shape, fields.len())),
            Some(Body::Array(Elements::Values(items))) => (items, wire::ARRAY, items.len()),
            _ => return self.any_object(end, item, depth + 1),
        };
        let end = self.values(end, items, depth + 1)?;
        self.tag(end, item, tag, payload)
    }

    #[inline(never)]
    fn reference(&mut self, end: End, item: Item) -> Step {
        if let Some(part) = self.identities.early_transfer(item.address()) {
            return self.out.tag(end, wire::PART, part);
        }
        self.identities.note_reference(item.address(), self.out.place(&end));
        self.out.put(end, [wire::REFERENCE, 0, 0])
    }

    #[inline(never)]
    fn more_values(&mut self, end: End, items: &[Item<'h>], depth: u32) -> Step {
        self.values(end, items, depth)
    }

    /// Apart from [`Self::object`], which keeps the commonest cases in registers.
    #[inline(never)]
    fn any_object(&mut self, mut end: End, item: Item<'h>, depth: u32) -> Step {
        let body = self.classes.body(self.heap, item);
        match body {
            Body::Record { shape, fields } => {
                let end = self.more_values(end, fields, depth)?;
                self.tag(end, item, wire::RECORD, wire::join_payload(shape, fields.len()))
            }
            Body::Array(Elements::Values(items)) => {
                let end = self.more_values(end, items, depth)?;
                self.tag(end, item, wire::ARRAY, items.len())
            }
            Body::ScatteredRecord(record) => {
                let mut count = 0;
                for run in record.runs() {
                    let fields = self.classes.fields(&record, run);
                    end = self.more_values(end, fields, depth)?;
                    count += fields.len();
                }
                self.tag(end, item, wire::RECORD, wire::join_payload(record.shape, count))
            }
            Body::Object(object) => {
                let pairs = object.properties().ok_or(Stop::Unsupported)?;
                let is_table = object.is_dictionary() && !object.may_have_elements() && pairs.len() > FEW_KEYS;
                let end = pairs.iter().try_fold(end, |end, pair| self.entry(end, pair, depth))?;
                self.tag(end, item, if is_table { wire::DICTIONARY } else { wire::OBJECT }, pairs.len())
            }
            Body::Map(ref table) | Body::Set(ref table) => {
                let end = table.entries().try_fold(end, |end, entry| self.entry(end, entry, depth))?;
                self.tag(end, item, if matches!(body, Body::Map(_)) { wire::MAP } else { wire::SET }, table.len())
            }
            Body::Array(Elements::Integers(items)) => {
                let end = self.tag(end, item, wire::INTEGERS, items.len())?;
                self.out.extend(end, items, |item| item.integer_bits())
            }
            Body::Array(Elements::Doubles(doubles)) => {
                let end = self.tag(end, item, wire::DOUBLES, doubles.len())?;
                self.out.bytes(end, bytemuck::cast_slice(doubles))
            }
            Body::Date(time) => {
                let end = self.tag(end, item, wire::DATE, 0)?;
                self.out.put::<2>(end, bytemuck::cast(time))
            }
            Body::View { kind, buffer, offset, bytes } => {
                let end = self.object(end, buffer, depth)?;
                let end = self.tag(end, item, wire::VIEW, kind)?;
                self.out.put(end, [offset, bytes])
            }
            Body::Bytes(bytes) if bytes.len() <= MAX_INLINE_BYTES => {
                let end = self.tag(end, item, wire::BYTES, bytes.len())?;
                self.out.bytes(end, bytes)
            }
            Body::Bytes(_) | Body::Part => {
                self.parts.push(item);
                self.tag(end, item, wire::PART, self.first_part + self.parts.len() - 1)
            }
            Body::Leaf if depth > 1 => self.foreign(end, item),
            _ if self.with_any && !item.is_hole() => self.foreign(end, item),
            Body::Leaf | Body::Unsupported => Err(Stop::Unsupported),
        }
    }

    fn foreign(&mut self, end: End, item: Item<'h>) -> Step {
        self.foreign.push(item);
        self.tag(end, item, wire::FOREIGN, self.foreign.len() - 1)
    }
}
