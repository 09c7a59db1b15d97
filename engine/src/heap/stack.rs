//! A stack of new values. [`super::maker`] and [`super::containers`] make them.
//!
//! No hidden class is made here. Each is taken from a sample that V8 made.

use super::Item;
use super::maker::Maker;
use super::roots::Roots;
use super::young::Young;
use crate::layout::*;

/// The first four are in the order of [`super::Kind::Constant`].
#[derive(Clone, Copy)]
pub(super) enum Sample {
    Undefined = 3,
    EmptyText,
    NoItems,
    Hole,
    ObjectMap,
    IntegerArrayMap,
    DoubleArrayMap,
    ArrayMap,
    ItemsMap,
    DoublesMap,
    NumberMap,
    BigIntMap,
    Latin1Map,
    Utf16Map,
}

/// This sample is taken when the first date is made, since that loads the time zone.
pub(super) const DATE_MAP: usize = Sample::Utf16Map as usize + 1;
/// So are these, when they are first needed: an empty `Set`, an empty `Map`, and a typed array of each kind.
const EMPTY_SET: usize = DATE_MAP + 1;
pub(super) const FIRST_VIEW: usize = EMPTY_SET + 2;

/// Belongs to one context, and must be dropped before its isolate. Its methods need an open handle scope,
/// which is why the builder of messages calls them only while it has one.
pub struct Stack {
    pub(super) young: Young,
    pub(super) values: Roots,
    pub(super) samples: Roots,
    /// For each shape, the class of the last object made of it.
    pub(super) classes: Roots,
    pub(super) remembered: Roots,
    /// Short strings that may come again.
    pub(super) repeats: Roots,
}

impl Stack {
    pub fn new(scope: &mut v8::PinScope) -> Option<Self> {
        v8::scope!(let scope, scope);
        let parse = |json| v8::json::parse(scope, v8::String::new(scope, json)?);
        let text = |text| v8::String::new(scope, text).map(v8::Local::<v8::Value>::from);
        let made: [v8::Local<v8::Value>; 14] = [
            v8::Boolean::new(scope, false).into(),
            v8::Boolean::new(scope, true).into(),
            v8::null(scope).into(),
            v8::undefined(scope).into(),
            text("")?,
            v8::Array::new(scope, 1).into(),
            v8::Object::new(scope).into(),
            parse("[0]")?,
            parse("[0.5]")?,
            parse("[null]")?,
            v8::Number::new(scope, 0.5).into(),
            v8::BigInt::new_from_i64(scope, 1).into(),
            text("Latin-1")?,
            text("\u{100}\u{100}")?,
        ];
        let [no, yes, null, undefined, empty, holey, object, integers, doubles, array, number, big, latin1, utf16] =
            made.map(|value| Item::in_handle(&*value));
        // SAFETY: each is a heap object of the kind that it was just made as, and nothing is allocated from here on.
        let (map, elements, first) = unsafe {
            let word = |index: usize| move |item: Item<'static>| item.read::<Item>(index * WORD);
            (word(0), word(2), word(2))
        };
        let mut samples = Roots::new(scope);
        [no, yes, null, undefined, empty, elements(object), first(elements(holey))]
            .into_iter()
            .chain([object, integers, doubles, array, elements(array), elements(doubles)].map(map))
            .chain([number, big, latin1, utf16].map(map))
            .for_each(|item| samples.push(item));
        let [values, classes, remembered, repeats] = [(); 4].map(|()| Roots::new(scope));
        Some(Self { young: Young::new(scope), values, samples, classes, remembered, repeats })
    }

    #[inline(always)]
    pub(super) fn sample(&self, sample: Sample) -> Item<'static> {
        // SAFETY: `new` took every one.
        unsafe { *self.samples.items().get_unchecked(sample as usize) }
    }

    /// The last `count` values. Whoever holds them must not allocate.
    #[inline(always)]
    pub(super) fn top(&self, count: usize) -> &[Item<'static>] {
        &self.values.items()[self.values.len() - count..]
    }

    #[inline(always)]
    pub(super) fn replace_top(&mut self, count: usize, item: Item) {
        self.values.truncate(self.values.len() - count);
        self.values.push(item);
    }

    /// The value that has `above` others on top of it.
    #[inline]
    pub fn peek(&self, above: usize) -> v8::Local<'_, v8::Value> {
        self.values.local(self.values.len() - 1 - above)
    }

    /// Takes `count` values off, and puts `value` in their place.
    #[inline]
    pub fn replace(&mut self, count: usize, value: v8::Local<v8::Value>) {
        self.replace_top(count, Item::in_handle(&*value));
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub fn truncate(&mut self, length: usize) {
        self.values.truncate(length);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.values.clear();
    }

    #[inline(always)]
    pub fn maker(&mut self) -> Maker<'_> {
        Maker::new(self)
    }

    #[inline]
    pub fn forget_growth(&mut self) {
        self.young.refills = 0;
    }

    #[inline]
    pub fn forget_remembered(&mut self) {
        self.remembered.clear();
    }

    #[inline]
    pub fn push_date(&mut self, scope: &mut v8::PinScope, time: f64) -> Option<()> {
        if !self.maker().make_date(time) {
            v8::scope!(let scope, scope);
            self.replace(0, v8::Date::new(scope, time)?.into());
            let (map, _) = self.top(1)[0].class()?;
            self.samples.set(DATE_MAP, map);
        }
        Some(())
    }

    /// Pushes an empty `Map` or `Set`. No script may see it before [`Self::fill_table`] has given it a table of its own.
    #[inline]
    pub fn push_collection(&mut self, scope: &mut v8::PinScope, is_map: bool) {
        let index = EMPTY_SET + usize::from(is_map);
        if self.samples.get(index) == Item::NOTHING {
            v8::scope!(let scope, scope);
            let sample: v8::Local<v8::Value> =
                if is_map { v8::Map::new(scope).into() } else { v8::Set::new(scope).into() };
            self.samples.set(index, Item::in_handle(&*sample));
        }
        // SAFETY: it is a copy of the sample, word for word.
        unsafe {
            let words = self.samples.get(index).words().len();
            let mut object = self.young.allocate(&mut self.young.top(), words);
            super::copy_words(object.slice(0, words), self.samples.get(index).words());
            self.values.push(object.item());
        }
    }
}
