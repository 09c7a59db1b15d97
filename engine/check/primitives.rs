//! Tags, numbers and strings.

use super::calls::call;
use super::linked::weak_address;
use super::probe::{Check, Probe, Scope, handles, values, word};
use crate::layout::Entry::*;
use crate::layout::WORD;

pub const CHECKS: &[Check] = &[
    ("small integers and numbers", numbers),
    ("instance types", instance_types),
    ("booleans, null and undefined", oddballs),
    ("big integers", big_integers),
    ("flat strings", flat_strings),
    ("strings that refer to others", indirect_strings),
    ("external strings", external_strings),
    ("the string table", string_table),
];

fn numbers(probe: &Probe, scope: &mut Scope) -> Option<()> {
    for integer in [0, 1, -7, i32::MAX, i32::MIN] {
        probe.require(word(v8::Integer::new(scope, integer)) == probe.integer(integer as isize))?;
    }
    let number = word(v8::Number::new(scope, 0.1));
    probe.require(number % WORD == probe.get(OBJECT_TAG))?;
    probe.require(probe.field(number, HEAP_NUMBER_VALUE)? as u64 == 0.1_f64.to_bits())?;
    let [top, limit] = probe.allocation_area(scope)?;
    probe.require(top == probe.address(number) + 2 * WORD && limit.checked_sub(top)? < 1 << 20)
}

fn instance_types(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let [text, symbol, big, number, oddball, object, instance, array, error] =
        values(scope, "['a', Symbol(), 1n, 0.5, null, {}, new (class {})(), [], new Error()]")?;
    for (value, entry) in [(big, BIGINT_TYPE), (number, HEAP_NUMBER_TYPE), (oddball, ODDBALL_TYPE)] {
        probe.require(probe.instance_type(value)? == probe.get(entry))?;
    }
    for (value, is_ordinary) in [(object, true), (instance, true), (array, false), (error, false)] {
        probe.require((probe.instance_type(value)? == probe.get(OBJECT_TYPE)) == is_ordinary)?;
    }
    let symbol_type = probe.instance_type(symbol)?;
    probe.require(probe.instance_type(text)? < symbol_type && symbol_type == probe.get(LAST_STRING_TYPE) + 1)?;
    probe.require(probe.instance_type(word(v8::Private::new(scope, None)))? == symbol_type)?;
    let [holey] = values(scope, "[[, null]]")?;
    let hole = *probe.slots(probe.field(holey, ELEMENTS)?)?.first()?;
    probe.require(probe.instance_type(hole)? > probe.get(ODDBALL_TYPE))
}

fn oddballs(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let oddballs: [_; 4] = values(scope, "[false, true, null, undefined]")?;
    let null = probe.get(ODDBALL_NULL) as isize;
    let kinds = oddballs.map(|oddball| probe.field(oddball, ODDBALL_KIND));
    probe.require(kinds == [0, 1, null, null + 1].map(|kind| Some(probe.integer(kind))))
}

fn big_integers(probe: &Probe, scope: &mut Scope) -> Option<()> {
    for (is_negative, digits) in [(false, &[][..]), (false, &[77]), (true, &[u64::MAX - 5, 99])] {
        let big = word(v8::BigInt::new_from_words(scope, is_negative, digits)?);
        let length = digits.len().unbounded_shl(probe.get(BIGINT_LENGTH_SHIFT) as u32);
        probe.require(probe.read(big, probe.get(BIGINT_BITS), 4)? == length | usize::from(is_negative))?;
        for (index, &digit) in digits.iter().enumerate() {
            let start = probe.get(BIGINT_DIGITS);
            probe.require(probe.read(big, start + index * WORD, WORD)? as u64 == digit)?;
        }
        probe.require(probe.size_of_last(scope, big)? == probe.get(BIGINT_DIGITS) + digits.len() * WORD)?;
    }
    Some(())
}

fn is_represented_as(probe: &Probe, text: usize, representation: crate::layout::Entry) -> Option<()> {
    probe.require(probe.instance_type(text)? & probe.get(STRING_REPRESENTATION) == probe.get(representation))
}

fn flat_strings(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let mut types = Vec::new();
    for (text, start) in [("eleven long", *b"eleven l"), ("\u{100}bcde", *b"\0\x01b\0c\0d\0")] {
        let (string, length) = (word(v8::String::new(scope, text)?), text.chars().count());
        is_represented_as(probe, string, SEQUENTIAL)?;
        probe.require(probe.read(string, probe.get(STRING_LENGTH), 4)? == length)?;
        probe.require(probe.read(string, probe.get(STRING_HASH), 4)? == probe.get(EMPTY_HASH))?;
        probe.require(probe.field(string, CHARACTERS)? == usize::from_le_bytes(start))?;
        probe.require(probe.size_of_last(scope, string)? == probe.get(CHARACTERS) + 2 * WORD)?;
        types.push(probe.instance_type(string)?);
    }
    probe.tells(ONE_BYTE, &types[..1], &types[1..])?;
    let [literal] = values(scope, "['literal']")?;
    probe.tells(NOT_INTERNALIZED, &types, &[probe.instance_type(literal)?])
}

fn indirect_strings(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let source = "const [left, right] = ['the left half of a rope', 'and its right half'];
        [left, right, left + right, left.slice(3)]";
    let [left, right, rope, slice] = values(scope, source)?;
    is_represented_as(probe, rope, ROPE)?;
    probe.require(probe.field(rope, STRING_FIRST)? == left && probe.field(rope, STRING_SECOND)? == right)?;
    is_represented_as(probe, slice, SLICED)?;
    probe
        .require(probe.field(slice, STRING_FIRST)? == left && probe.field(slice, STRING_SECOND)? == probe.integer(3))?;
    let [literal] = handles(scope, "['has a twin in the table']")?;
    let twin = v8::String::new(scope, "has a twin in the table")?;
    v8::Object::new(scope).set(scope, twin.into(), literal)?;
    is_represented_as(probe, word(twin), THIN)?;
    probe.require(probe.field(word(twin), STRING_FIRST)? == word(literal))
}

fn external_strings(probe: &Probe, scope: &mut Scope) -> Option<()> {
    static TEXT: &[u8] = b"characters outside the heap";
    let text = word(v8::String::new_external_onebyte_static(scope, TEXT)?);
    is_represented_as(probe, text, EXTERNAL)?;
    probe.require(probe.field(text, STRING_SECOND)? == TEXT.as_ptr().addr())?;
    // The API makes an uncached string only from a C++ class. But the maps of all strings lie together, and that of
    // an uncached one differs from this in being a word shorter.
    let (map, kind, words) = (probe.map(text)?, probe.instance_type(text)?, probe.in_map(text, MAP_INSTANCE_WORDS, 1)?);
    let is_uncached_map = |other: usize| {
        probe.map(other) == probe.map(map)
            && probe.read(other, probe.get(MAP_INSTANCE_TYPE), 2) == Some(kind | probe.get(UNCACHED))
            && probe.read(other, probe.get(MAP_INSTANCE_WORDS), 1) == words.checked_sub(1)
    };
    probe.require((map - 2048..map + 2048).step_by(WORD).any(is_uncached_map))?;
    probe.tells(UNCACHED, &[], &[kind])
}

fn string_table(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let keys: [_; 64] = handles(scope, "Object.keys(Object.fromEntries(Array(64).keys().map((i) => ['k' + i, 0])))")?;
    // SAFETY: the type is a transparent pointer.
    let isolate = unsafe { std::mem::transmute::<super::calls::Isolate, usize>(super::calls::raw(scope)) };
    let data = probe.peek(probe.peek(isolate + probe.get(STRING_TABLE), WORD)?, WORD)?;
    let capacity = probe.peek(data.wrapping_add(probe.get(STRING_TABLE_CAPACITY)), 4)?;
    let first = data.wrapping_add(probe.get(STRING_TABLE_SLOTS));
    let holder = probe.peek(isolate + probe.get(HASH_SEED), WORD)?;
    let seed: Vec<_> = (1..=16).map(|index| probe.read(holder, index * WORD, WORD)).collect::<Option<_>>()?;
    let (text, seed) = (b"k0".as_ptr(), seed.as_ptr());
    let field = call!(hash_characters(text => *const u8, 2 => u32, seed => *const usize, 0 => usize) -> u32);
    probe.require(probe.read(word(keys[0]), probe.get(STRING_HASH), 4)? == field as usize)?;
    for key in keys {
        let hash = probe.shifted(probe.read(word(key), probe.get(STRING_HASH), 4)?, HASH_SHIFT);
        let slots = (0..64).map_while(|tries: usize| {
            probe.peek(first + (hash + tries * (tries + 1) / 2).checked_rem(capacity)? * WORD, WORD)
        });
        let is_found = slots.take_while(|&slot| slot != 0).any(|slot| slot == word(key));
        probe.require(is_found && capacity.is_power_of_two() && hash == key.get_hash() as usize)?;
    }
    Some(())
}
