//! Turns words back into values. It runs no script, and does not recurse.
//!
//! The first object of a shape is made through V8's API. The rest take its hidden class, and are written straight
//! into the heap, for as long as their values fit that class.

use super::part::buffer_of;
use super::wire::{split, split_payload};
use super::{Host, shapes, wire};
use heddle_engine::heap::{Roots, Stack, make_view};
use v8::{Local, PinScope, Value};

/// A large message lets V8 see to interrupts, such as termination, after this many pages of the heap at most.
const PAGES_BETWEEN_INTERRUPTS: u32 = 32;

pub enum Failure {
    /// An exception is pending, or the agent is being terminated.
    Thrown,
    NoRoomForBuffer,
}

/// What a message's words refer to.
#[derive(Default)]
pub struct Beside<'a, 's> {
    pub parts: &'a [Local<'s, Value>],
    pub borrowed: Option<&'a Roots>,
}

/// Belongs to one context, and must be dropped before its isolate.
pub struct Builder(Stack);

#[derive(Clone, Copy)]
struct Words<'w>(&'w [u32]);

impl<'w> Words<'w> {
    #[inline(always)]
    fn take(&mut self, count: usize) -> &'w [u32] {
        self.0.split_off(..count).expect("the encoder wrote them")
    }

    #[inline(always)]
    fn pair(&mut self) -> [u32; 2] {
        self.take(2).as_chunks().0[0]
    }

    #[inline(always)]
    fn bits(&mut self) -> u64 {
        bytemuck::cast(self.pair())
    }

    #[inline(always)]
    fn padded(&mut self, bytes: usize) -> &'w [[u32; 2]] {
        self.take(wire::padded_words(bytes)).as_chunks().0
    }

    fn bytes(&mut self, count: usize) -> &'w [u8] {
        &bytemuck::cast_slice(self.padded(count))[..count]
    }

    /// If `word` begins a buffer, and a typed array over all of it is next, takes them and returns its kind and contents.
    /// Nothing else may refer to either.
    #[inline(always)]
    fn whole_view(&mut self, word: u32) -> Option<(usize, &'w [u8])> {
        let is_lone = |word: u32, tag: u32| word & (wire::REMEMBERED * 2 - 1) == tag;
        let mut rest = *self;
        let contents = is_lone(word, wire::BYTES).then(|| rest.bytes(split(word).1))?;
        let &[view, offset, bytes] = rest.0.split_off(..3)? else { return None };
        let (kind, is_whole) = (split(view).1, offset == 0 && bytes as usize == contents.len());
        (is_lone(view, wire::VIEW) && is_whole && Stack::can_push_whole_view(kind, contents.len())).then(|| {
            *self = rest;
            (kind, contents)
        })
    }
}

#[derive(Clone, Copy)]
struct Progress<'w> {
    words: Words<'w>,
    /// How many values have been of each kind.
    borrowed: usize,
    remembered: usize,
}

/// What needs V8 to run.
enum Pause {
    /// The words after this tag have not been taken.
    Rarer(u32),
    /// The container of this tag and payload is on top, empty.
    Shell(u32, usize),
    Interrupts,
}

/// Goes on to the end, or until something else must be done.
#[inline(never)]
fn make_plain_values(stack: &mut Stack, progress: &mut Progress, list: Option<&Roots>) -> Option<Pause> {
    let Progress { mut words, mut borrowed, mut remembered } = *progress;
    let mut maker = stack.maker();
    let pause = loop {
        if maker.has_grown(PAGES_BETWEEN_INTERRUPTS) {
            break Pause::Interrupts;
        }
        let &word = words.0.split_off_first()?;
        if word & 1 != 0 {
            maker.push_integer(word as i32 >> 1);
            continue;
        }
        let ((tag, payload), is_remembered) = (split(word), word & wire::REMEMBERED != 0);
        if is_remembered {
            remembered += 1;
            if maker.recall(remembered - 1) {
                break Pause::Shell(tag, payload);
            }
        }
        match tag {
            wire::CONSTANT => maker.push_constant(payload),
            wire::INTEGER => maker.push_integer(words.take(1)[0] as i32),
            wire::DOUBLE => maker.push_double(f64::from_bits(words.bits())),
            wire::BIGINT => maker.push_big_integer(words.bits() as i64),
            wire::LATIN1 | wire::UTF16 => {
                let ((slot, length), is_latin1) = (split_payload(payload), tag == wire::LATIN1);
                maker.push_text(length, is_latin1, words.padded(if is_latin1 { length } else { length * 2 }));
                if slot != 0 {
                    maker.note_repeat(slot);
                }
            }
            wire::KEY => {
                let hash_field = words.take(1)[0];
                maker.push_hashed_text(payload, true, words.padded(payload), hash_field);
            }
            wire::REPEAT => maker.push_repeat(payload),
            wire::BORROWED if let Some(list) = list => {
                maker.push_from(list, borrowed);
                borrowed += 1;
            }
            wire::RECORD if maker.make_record(split_payload(payload).0, split_payload(payload).1) => {}
            wire::DATE if maker.make_date(f64::from_bits({ words }.bits())) => _ = words.pair(),
            wire::ARRAY => maker.make_array(payload),
            wire::INTEGERS => maker.push_integers(words.take(payload)),
            wire::DOUBLES => maker.push_doubles(words.padded(payload * 8)),
            wire::REFERENCE if words.0[1] != wire::TRANSFERRED && maker.recall(words.0[0] as usize) => _ = words.pair(),
            _ => break Pause::Rarer(word),
        }
        if is_remembered {
            maker.remember(remembered - 1);
        }
    };
    *progress = Progress { words, borrowed, remembered };
    Some(pause)
}

impl Builder {
    pub fn new(scope: &mut PinScope) -> Option<Self> {
        Stack::new(scope).map(Self)
    }

    /// Adds a message's value to those that [`Self::finish`] returns. After a failure, those are as before.
    #[inline]
    pub fn build(
        &mut self,
        scope: &mut PinScope,
        host: &dyn Host,
        words: &[u32],
        beside: &Beside,
    ) -> Result<(), Failure> {
        let before = self.0.len();
        let outcome = self.run(scope, host, words, beside);
        self.0.forget_remembered();
        outcome.inspect_err(|_| self.0.truncate(before))
    }

    /// An array of the values that have been built.
    #[inline]
    pub fn finish<'s>(&mut self, scope: &PinScope<'s, '_>) -> Local<'s, Value> {
        let count = self.0.len();
        self.0.maker().make_array(count);
        self.finish_one(scope)
    }

    /// The last value that was built.
    #[inline]
    pub fn finish_one<'s>(&mut self, scope: &PinScope<'s, '_>) -> Local<'s, Value> {
        let value = Local::new(scope, self.0.peek(0));
        self.0.clear();
        value
    }

    #[inline]
    fn run(&mut self, scope: &mut PinScope, host: &dyn Host, all: &[u32], beside: &Beside) -> Result<(), Failure> {
        let mut progress = Progress { words: Words(all), borrowed: 0, remembered: 0 };
        while let Some(pause) = make_plain_values(&mut self.0, &mut progress, beside.borrowed) {
            let word = match pause {
                Pause::Rarer(word) => word,
                Pause::Shell(tag, payload) => {
                    self.fill_shell(scope, tag, payload).ok_or(Failure::Thrown)?;
                    continue;
                }
                Pause::Interrupts => {
                    self.0.forget_growth();
                    host.allow_interrupts(scope).ok_or(Failure::Thrown)?;
                    continue;
                }
            };
            if let Some((kind, contents)) = progress.words.whole_view(word) {
                let is_admitted = host.admit_buffer(scope, contents.len());
                is_admitted
                    .then(|| self.0.push_whole_view(scope, kind, contents))
                    .flatten()
                    .ok_or(Failure::NoRoomForBuffer)?;
                continue;
            }
            self.rarer(scope, split(word), &mut progress.words, all, beside)?;
            if word & wire::REMEMBERED != 0 {
                self.0.maker().remember(progress.remembered - 1);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn rarer(
        &mut self,
        scope: &mut PinScope,
        (tag, payload): (u32, usize),
        words: &mut Words,
        all: &[u32],
        beside: &Beside,
    ) -> Result<(), Failure> {
        let stack = &mut self.0;
        match tag {
            wire::DATE => stack.push_date(scope, f64::from_bits(words.bits())).ok_or(Failure::Thrown)?,
            wire::DICTIONARY => stack.make_dictionary(scope, payload).ok_or(Failure::Thrown)?,
            wire::PART => stack.replace(0, beside.parts[payload]),
            wire::FOREIGN => {
                v8::scope!(let scope, scope);
                let list = beside.parts.last().and_then(|list| list.try_cast::<v8::Array>().ok());
                stack.replace(0, list.and_then(|list| list.get_index(scope, payload as u32)).ok_or(Failure::Thrown)?);
            }
            wire::BYTES => {
                v8::scope!(let scope, scope);
                let buffer = buffer_of(scope, words.bytes(payload)).ok_or(Failure::NoRoomForBuffer)?;
                stack.replace(0, buffer.into());
            }
            wire::VIEW => {
                v8::scope!(let scope, scope);
                let ([offset, bytes], buffer) = (words.pair(), Local::new(scope, stack.peek(0)));
                let view = make_view(scope, payload, buffer, offset as usize, bytes as usize);
                stack.replace(1, view.ok_or(Failure::NoRoomForBuffer)?);
            }
            wire::REFERENCE => match words.pair() {
                [part, wire::TRANSFERRED] => stack.replace(0, beside.parts[part as usize]),
                [number, place] => {
                    let (tag, payload) = split(all[place as usize]);
                    self.push_shell(scope, tag, payload);
                    self.0.maker().remember(number as usize);
                }
            },
            _ => {
                // Index keys need no room in the object itself.
                let indexes = if tag == wire::OBJECT { stack.leading_indexes(payload, 0).count() } else { 0 };
                self.push_shell(scope, tag, payload - indexes);
                self.fill_shell(scope, tag, payload).ok_or(Failure::Thrown)?;
            }
        }
        Ok(())
    }

    /// Pushes the container that a tag stands for, empty.
    fn push_shell(&mut self, scope: &mut PinScope, tag: u32, payload: usize) {
        match tag {
            wire::RECORD => self.0.push_object(scope, split_payload(payload).1),
            wire::ARRAY => self.0.maker().make_array(0),
            wire::MAP | wire::SET => self.0.push_collection(scope, tag == wire::MAP),
            _ => self.0.push_object(scope, payload),
        }
    }

    /// Moves the contents from below the shell on top into it.
    fn fill_shell(&mut self, scope: &mut PinScope, tag: u32, payload: usize) -> Option<()> {
        v8::scope!(let scope, scope);
        let (stack, (shape, count)) = (&mut self.0, split_payload(payload));
        let shell = Local::new(scope, stack.peek(0));
        match tag {
            wire::MAP | wire::SET => stack.fill_table(scope, payload),
            wire::ARRAY => {
                stack.truncate(stack.len() - 1);
                stack.maker().make_array(payload);
                stack.replace(0, shell);
                stack.fill_array();
            }
            wire::RECORD if stack.fill_record(shape, count) => {}
            wire::RECORD => {
                for (key, above) in shapes::keys(shape as u32)?.iter().zip((1..=count).rev()) {
                    let key = v8::String::new_from_two_byte(scope, key, v8::NewStringType::Internalized)?;
                    shell.try_cast::<v8::Object>().ok()?.create_data_property(scope, key.into(), stack.peek(above))?;
                }
                stack.replace(count + 1, shell);
                stack.note_class(shape, count);
            }
            _ => {
                let named = payload - stack.fill_elements(payload);
                for above in (1..=named).rev().map(|pair| pair * 2) {
                    v8::scope!(let scope, scope);
                    let key = stack.peek(above).to_string(scope)?;
                    let object = shell.try_cast::<v8::Object>().ok()?;
                    object.create_data_property(scope, key.into(), stack.peek(above - 1))?;
                }
                stack.replace(payload * 2 + 1, shell);
            }
        }
        Some(())
    }
}
