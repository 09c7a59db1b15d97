//! Makes the values of slots, and gives the same object each time that a script could tell.

use super::format::*;
use super::{lend, table};
use heddle_engine::heap::{MARKS, Marks, Reading, Stack, WeakCache, make_view, small_integer as integer_in};
use rustc_hash::FxHashMap;
use v8::{Global, Local, Object, PinScope, Value};

const RECENT_TEXTS: usize = 256;
const MOST_CLASSES: usize = 4096;
/// Most objects are soon garbage. Collecting after this many keeps them, and the table that finds them, few and warm.
const OBJECTS_BETWEEN_SCAVENGES: usize = 12_000;

/// The numbers of the classes that every memory uses. Those of records follow.
mod class {
    pub const ARRAY: usize = 0;
    pub const ARRAY_TARGET: usize = 1;
    pub const DATE: usize = 2;
    pub const OBJECT_TARGET: usize = 3;
    pub const MAP: usize = 4;
    pub const SET: usize = 5;
    pub const FIRST_RECORD: usize = 6;
}

/// One agent's view of some shared data.
pub struct Memory<'s> {
    /// The first mark of its objects. It keeps `view` alive.
    pub handle: Local<'s, Object>,
    pub view: Local<'s, v8::ArrayBufferView>,
    pub words: &'s [u32],
}

impl Memory<'_> {
    /// A number for the word at `index` that no other word in the process has.
    #[inline(always)]
    fn number(&self, index: usize) -> u64 {
        (u64::from(self.words[1]) << 32 | u64::from(self.words[0])) * MOST_WORDS as u64 + index as u64
    }

    fn store(&self) -> Option<crate::clone::Memory> {
        self.view.get_backing_store().map(crate::clone::Memory)
    }

    /// The slot of the value for a key, in a dictionary, map or set. `key` is a primitive, or else an object's slot.
    #[inline(always)]
    pub fn find(&self, scope: &mut PinScope, table: u32, key: Result<Local<Value>, u32>) -> Option<u32> {
        let table = table::Layout::of(self.words, split(table).1);
        match key {
            Ok(primitive) => table.find(scope, self.words, primitive),
            Err(slot) => table.find_slot(self.words, slot),
        }
    }
}

/// What `js/heddle/share/` supplies.
pub struct Setup<'s> {
    pub array_handler: Local<'s, Object>,
    pub object_handler: Local<'s, Object>,
    pub map_prototype: Local<'s, Value>,
    pub set_prototype: Local<'s, Value>,
    pub date_prototype: Local<'s, Value>,
    pub prevent_extensions: Local<'s, v8::Function>,
    pub weak_map: Local<'s, Value>,
}

/// Belongs to one context, and must be dropped before its isolate. Its methods run no script, and give `None` only when
/// the agent is being terminated or has no stack left.
pub struct Reader {
    stack: Stack,
    objects: WeakCache,
    objects_made: usize,
    /// By the number of a shape's first word. `None` if V8 would not give it a class that serves.
    classes: FxHashMap<u64, Option<usize>>,
    /// The numbers of the texts among the stack's repeats.
    recent_texts: [u64; RECENT_TEXTS],
    marks: [Global<v8::Private>; MARKS],
    array_handler: Global<Object>,
    object_handler: Global<Object>,
    prevent_extensions: Global<v8::Function>,
    context: Global<v8::Context>,
}

/// Gives a sample its marks. A field that has held both of these values may hold any.
fn mark_sample(scope: &PinScope, sample: Local<Object>) -> Option<()> {
    for mark in super::marks(scope) {
        sample.set_private(scope, mark, v8::Integer::new(scope, 0).into())?;
        sample.set_private(scope, mark, v8::null(scope).into())?;
    }
    Some(())
}

fn finish_sample(
    scope: &PinScope,
    sample: Local<Object>,
    prototype: Option<Local<Value>>,
    is_frozen: bool,
) -> Option<()> {
    if let Some(prototype) = prototype {
        sample.set_prototype(scope, prototype)?;
    }
    mark_sample(scope, sample)?;
    if is_frozen {
        sample.set_integrity_level(scope, v8::IntegrityLevel::Frozen)?;
    }
    Some(())
}

impl Reader {
    pub fn new(scope: &mut PinScope, setup: &Setup) -> Option<Self> {
        let mut stack = Stack::new(scope)?;
        for (class, is_frozen) in [(class::ARRAY, true), (class::ARRAY_TARGET, false)] {
            let array = v8::json::parse(scope, v8::String::new(scope, "[null]")?)?;
            finish_sample(scope, array.cast(), None, is_frozen)?;
            stack.note_marked_sample(class, array)?;
        }
        let date = v8::Date::new(scope, 0.0)?;
        finish_sample(scope, date.into(), Some(setup.date_prototype), true)?;
        stack.note_marked_sample(class::DATE, date.into())?;
        let views = [(class::MAP, Some(setup.map_prototype)), (class::SET, Some(setup.set_prototype))];
        for (class, prototype) in views.into_iter().chain([(class::OBJECT_TARGET, None)]) {
            stack.push_object(scope, MARKS);
            finish_sample(scope, Local::new(scope, stack.peek(0)).cast(), prototype, prototype.is_some())?;
            stack.note_marked_class(class).then_some(())?;
        }
        Some(Self {
            objects: WeakCache::new(scope, &stack, setup.weak_map)?,
            stack,
            objects_made: 0,
            classes: FxHashMap::default(),
            recent_texts: [0; _],
            marks: super::marks(scope).map(|mark| Global::new(scope, mark)),
            array_handler: Global::new(scope, setup.array_handler),
            object_handler: Global::new(scope, setup.object_handler),
            prevent_extensions: Global::new(scope, setup.prevent_extensions),
            context: Global::new(scope, scope.get_current_context()),
        })
    }

    #[inline(always)]
    fn take<'s>(&mut self, scope: &PinScope<'s, '_>, outcome: Option<()>) -> Option<Local<'s, Value>> {
        let value = outcome.map(|()| Local::new(scope, self.stack.peek(0)));
        self.stack.clear();
        value
    }

    /// The handle that this agent already has for the memory, or else from now on this one.
    pub fn adopt<'s>(&mut self, scope: &PinScope<'s, '_>, memory: &Memory) -> Option<Local<'s, Value>> {
        if !self.objects.recall(&mut self.stack, memory.number(0)) {
            self.stack.replace(0, memory.handle.into());
            self.objects.remember(&mut self.stack, memory.number(0), memory.handle);
        }
        self.take(scope, Some(()))
    }

    #[inline(always)]
    pub fn read<'s>(&mut self, scope: &mut PinScope<'s, '_>, memory: &Memory, slot: u32) -> Option<Local<'s, Value>> {
        fetch(memory.words, slot);
        let outcome = self.push(scope, memory, slot);
        self.take(scope, outcome)
    }

    /// `proxy[key]`, if that is an element of a lazy array or a value in a dictionary.
    #[inline(always)]
    pub fn read_proxy<'s>(
        &mut self,
        scope: &mut PinScope<'s, '_, ()>,
        proxy: Local<Value>,
        key: Local<Value>,
    ) -> Reading<'s> {
        let marks = self.stack.marks_behind(scope, proxy, [class::ARRAY_TARGET, class::OBJECT_TARGET]);
        let Some(Marks { owner, view, bytes, number }) = marks else { return Reading::LeftToTrap };
        let memory = Memory { handle: owner, view, words: bytemuck::cast_slice(bytes) };
        let (words, node, index) = (memory.words, split(number).1, integer_in(key));
        let element = match (words[node] & KIND_MASK, index) {
            (ARRAY, Some(index)) if (index as u32) < words[node + 1] => Some(words[node + 2 + index as usize]),
            (DICTIONARY, _) if index.is_some() || key.is_string() => None,
            _ => return Reading::LeftToTrap,
        };
        // Numbers need no context.
        match element.map(|slot| (slot, split(slot))) {
            Some((slot, (INTEGER, _))) => Reading::Found(v8::Integer::new(scope, slot as i32 >> TAG_BITS).into()),
            Some((_, (DOUBLE, at))) => Reading::Found(v8::Number::new(scope, double_at(words, at)).into()),
            _ => {
                let context = Local::new(scope, &self.context);
                let scope = &mut v8::ContextScope::new(scope, context);
                match element.or_else(|| memory.find(scope, number, Ok(key))) {
                    Some(slot) => self.read(scope, &memory, slot).map_or(Reading::Failed, Reading::Found),
                    None => Reading::LeftToTrap,
                }
            }
        }
    }

    /// An ordinary array of the values of `slots`.
    pub fn read_all<'s>(
        &mut self,
        scope: &mut PinScope<'s, '_>,
        memory: &Memory,
        slots: &[u32],
    ) -> Option<Local<'s, Value>> {
        let outcome = self.push_array(scope, memory, slots);
        self.take(scope, outcome)
    }

    fn push_array(&mut self, scope: &mut PinScope, memory: &Memory, slots: &[u32]) -> Option<()> {
        slots.iter().try_for_each(|&slot| self.push(scope, memory, slot))?;
        self.stack.maker().make_array(slots.len());
        Some(())
    }

    #[inline(always)]
    fn push(&mut self, scope: &mut PinScope, memory: &Memory, slot: u32) -> Option<()> {
        match split(slot) {
            (INTEGER, _) => self.stack.maker().push_integer(slot as i32 >> TAG_BITS),
            (CONSTANT, constant) => self.stack.maker().push_constant(constant),
            (DOUBLE, index) => match double_at(memory.words, index) {
                whole if f64::from(whole as i32) == whole && whole != 0.0 => {
                    self.stack.maker().push_integer(whole as i32)
                }
                double => self.stack.maker().push_double(double),
            },
            (TEXT, index) => self.push_text(scope, memory, index)?,
            (BIGINT, index) => self.push_big_integer(scope, memory, index)?,
            (_, node) => self.push_object(scope, memory, node)?,
        }
        Some(())
    }

    #[inline(never)]
    fn push_big_integer(&mut self, scope: &mut PinScope, memory: &Memory, index: usize) -> Option<()> {
        let (is_negative, digits) = big_integer(memory.words, index);
        self.stack.replace(0, v8::BigInt::new_from_words(scope, is_negative, &digits)?.into());
        Some(())
    }

    fn push_text(&mut self, scope: &mut PinScope, memory: &Memory, index: usize) -> Option<()> {
        let head = memory.words[index];
        if head & IN_BLOB != 0 {
            let text = lend::text(scope, memory.store()?, characters(memory.words, index), head & WIDE != 0)?;
            self.stack.replace(0, text.into());
            return Some(());
        }
        let (mut maker, number) = (self.stack.maker(), memory.number(index));
        let recent = (number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % RECENT_TEXTS;
        if head & REPEATED != 0 && self.recent_texts[recent] == number {
            maker.push_repeat(recent);
            return Some(());
        }
        let padded = &memory.words[index + 1..][..text_bytes(head).div_ceil(8) * 2];
        maker.push_text((head >> LENGTH_SHIFT) as usize, head & WIDE == 0, padded.as_chunks().0);
        if head & REPEATED != 0 {
            maker.note_repeat(recent);
            self.recent_texts[recent] = number;
        }
        Some(())
    }

    #[inline(always)]
    fn push_marks(&mut self, memory: &Memory, node: usize) {
        self.stack.replace(0, memory.handle.into());
        self.stack.maker().push_integer(slot(NODE, node) as i32);
    }

    /// Recurses no deeper than the writer's limit of height.
    fn push_object(&mut self, scope: &mut PinScope, memory: &Memory, node: usize) -> Option<()> {
        if self.objects.recall(&mut self.stack, memory.number(node)) {
            return Some(());
        }
        let words = memory.words;
        let (is_lazy, detail) = (words[node] & LAZY != 0, words[node + 1] as usize);
        match words[node] & KIND_MASK {
            RECORD if !is_lazy && let Some(class) = self.class_of(scope, memory, detail)? => {
                let slots = &words[node + 2..][..words[detail] as usize];
                self.push_marks(memory, node);
                slots.iter().try_for_each(|&slot| self.push(scope, memory, slot))?;
                self.make_record(class, slots.len());
            }
            ARRAY => {
                self.push_array(scope, memory, if is_lazy { &[] } else { &words[node + 2..][..detail] })?;
                self.push_marks(memory, node);
                self.stack.mark_like_sample(if is_lazy { class::ARRAY_TARGET } else { class::ARRAY });
                if is_lazy {
                    self.wrap_in_proxy(scope, Local::new(scope, &self.array_handler))?;
                }
            }
            RECORD | DICTIONARY => {
                self.push_marks(memory, node);
                self.make_record(class::OBJECT_TARGET, 0);
                self.wrap_in_proxy(scope, Local::new(scope, &self.object_handler))?;
            }
            kind @ (MAP | SET) => {
                self.push_marks(memory, node);
                self.make_record(if kind == MAP { class::MAP } else { class::SET }, 0);
            }
            DATE => {
                self.stack.push_date(scope, double_at(words, node + 2))?;
                self.push_marks(memory, node);
                self.stack.mark_like_sample(class::DATE);
            }
            _ => self.push_binary(scope, memory, node)?,
        }
        self.objects.remember(&mut self.stack, memory.number(node), memory.handle);
        self.objects_made += 1;
        if self.objects_made.is_multiple_of(OBJECTS_BETWEEN_SCAVENGES) {
            heddle_engine::isolate::scavenge(scope);
        }
        Some(())
    }

    #[inline(always)]
    fn make_record(&mut self, class: usize, keys: usize) {
        assert!(self.stack.maker().make_record(class, MARKS + keys), "its fields take any value");
    }

    fn wrap_in_proxy(&mut self, scope: &PinScope, handler: Local<Object>) -> Option<()> {
        let proxy = v8::Proxy::new(scope, Local::new(scope, self.stack.peek(0)).cast(), handler)?;
        self.stack.replace(1, proxy.into());
        Some(())
    }

    #[inline(never)]
    fn push_binary(&mut self, scope: &mut PinScope, memory: &Memory, node: usize) -> Option<()> {
        let [head, detail, contents] = *memory.words[node..].first_chunk()?;
        let value = if head & KIND_MASK == BUFFER {
            lend::buffer(scope, memory.store()?, blob(memory.words, contents, detail as usize)).into()
        } else {
            self.push(scope, memory, contents)?;
            let buffer = Local::new(scope, self.stack.peek(0));
            self.stack.truncate(self.stack.len() - 1);
            make_view(scope, detail as usize, buffer, 0, memory.words[split(contents).1 + 1] as usize)?
        };
        let marks: [Local<Value>; MARKS] =
            [memory.handle.into(), v8::Integer::new(scope, slot(NODE, node) as i32).into()];
        for (key, mark) in self.marks.iter().zip(marks) {
            value.cast::<Object>().set_private(scope, Local::new(scope, key), mark)?;
        }
        Local::new(scope, &self.prevent_extensions).call(scope, value, &[value])?;
        self.stack.replace(0, value);
        Some(())
    }

    #[inline(always)]
    fn class_of(&mut self, scope: &mut PinScope, memory: &Memory, shape: usize) -> Option<Option<usize>> {
        match self.classes.get(&memory.number(shape)) {
            Some(&class) => Some(class),
            None => self.add_class(scope, memory, shape),
        }
    }

    #[inline(never)]
    fn add_class(&mut self, scope: &mut PinScope, memory: &Memory, shape: usize) -> Option<Option<usize>> {
        // An outer record that is half made still needs its class.
        if self.classes.len() >= MOST_CLASSES && self.stack.len() == 0 {
            self.classes.clear();
        }
        let (class, keys) =
            (class::FIRST_RECORD + self.classes.len(), &memory.words[shape + 1..][..memory.words[shape] as usize]);
        self.stack.push_object(scope, MARKS + keys.len());
        let sample = Local::new(scope, self.stack.peek(0)).cast::<Object>();
        mark_sample(scope, sample)?;
        for &key in keys {
            self.push(scope, memory, key)?;
            let key = Local::new(scope, self.stack.peek(0)).try_cast::<v8::Name>().ok()?;
            self.stack.truncate(self.stack.len() - 1);
            sample.create_data_property(scope, key, v8::Integer::new(scope, 0).into())?;
            sample.create_data_property(scope, key, v8::null(scope).into())?;
        }
        sample.set_integrity_level(scope, v8::IntegrityLevel::Frozen)?;
        let class = self.stack.note_marked_class(class).then_some(class);
        self.classes.insert(memory.number(shape), class);
        Some(class)
    }
}
