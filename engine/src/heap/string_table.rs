//! Finds many keys in V8's table of unique strings at once (objects/string-table.cc).
//!
//! A `Map`, a `Set` and a dictionary compare strings by address, so each key must be the table's own. A search waits for
//! memory twice, for a slot and for its string. Here the waits of successive keys overlap.

use super::stack::Stack;
use super::{Item, Kind};
use crate::layout::*;
use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering::Acquire};

/// How many keys ahead a string is fetched. Its slot is fetched twice as far ahead.
const AHEAD: usize = 8;
/// V8 does any longer search.
const PROBES: usize = 6;

/// A longer string is not hashed on a guess.
const LONGEST_GUESS: usize = 48;
/// A table of this size stays in the processor's cache, where guessing costs more than it saves.
const MOST_CACHED_SLOTS: usize = 1 << 16;
/// The memory around an object is sure to be mapped only this far.
const SYSTEM_PAGE: usize = 4096;

// The hashes of the last guesses, by their addresses.
thread_local!(static GUESSES: [Cell<u32>; 32] = const { [const { Cell::new(0) }; 32] });

unsafe extern "C" {
    #[link_name = symbol!(hash_characters)]
    fn hash_characters(start: usize, length: u32, seed: usize, is_latin1: *mut bool) -> u32;
}

/// Valid until V8 next allocates. A background thread may add to it, or replace it, but only a collection frees it.
struct Slots<'t>(&'t [AtomicUsize]);

fn prefetch(address: usize) {
    // SAFETY: this reads nothing, so any address will do.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address)) }
}

impl Slots<'_> {
    #[inline(always)]
    fn of(isolate: &v8::Isolate) -> Self {
        // SAFETY: the isolate points to the table, and that to its data, which has as many slots as it says.
        unsafe {
            let follow = |address| (*std::ptr::with_exposed_provenance::<AtomicUsize>(address)).load(Acquire);
            let data = follow(follow(crate::isolate::address(isolate) + STRING_TABLE));
            let capacity = std::ptr::with_exposed_provenance::<u32>(data + STRING_TABLE_CAPACITY).read() as usize;
            Self(std::slice::from_raw_parts(std::ptr::with_exposed_provenance(data + STRING_TABLE_SLOTS), capacity))
        }
    }

    #[inline(always)]
    fn slot(&self, hash_field: u32, probe: usize) -> &AtomicUsize {
        &self.0[((hash_field >> HASH_SHIFT) as usize + probe * (probe + 1) / 2) & (self.0.len() - 1)]
    }

    #[inline(always)]
    fn fetch_slot(&self, hash_field: u32) {
        prefetch(self.slot(hash_field, 0).as_ptr().addr());
    }

    #[inline(always)]
    fn fetch_strings(&self, hash_field: u32) {
        for slot in [0, 1].map(|probe| self.slot(hash_field, probe)) {
            // Fetching an address that is not mapped walks the page tables each time.
            let item = slot.load(Acquire);
            prefetch(std::hint::select_unpredictable(item & OBJECT_TAG == 0, slot.as_ptr().addr(), item + STRING_HASH));
        }
    }

    /// The table's string that equals `key`, if that is quick to tell.
    #[inline(always)]
    fn find(&self, key: Item) -> Option<Item<'static>> {
        let (hash_field, characters) = contents(key)?;
        (0..PROBES)
            .map(|probe| Item(self.slot(hash_field, probe).load(Acquire), PhantomData))
            .take_while(|&found| found != Item::NOTHING)
            .find(|&found| contents(found) == Some((hash_field, characters)))
    }
}

/// The hash field and the characters of a sequential Latin-1 string.
#[inline(always)]
fn contents<'h>(item: Item<'h>) -> Option<(u32, &'h [u8])> {
    let is_plain =
        |kind| kind <= LAST_STRING_TYPE && kind & (STRING_REPRESENTATION | ONE_BYTE) == SEQUENTIAL | ONE_BYTE;
    // SAFETY: such a string has these fields.
    item.class()
        .filter(|&(_, kind)| is_plain(kind))
        .map(|_| unsafe { (item.read(STRING_HASH), item.slice(CHARACTERS, item.read::<u32>(STRING_LENGTH) as usize)) })
}

/// Fetches what the searches for the strings that lie after `key` in the heap will need.
///
/// `split`, `match` and most parsers make their strings one after another, and scripts use them as keys in that order.
/// What lies there may be garbage, or not an object at all. So it is only read, and a wrong guess costs only time.
#[inline]
pub fn expect_following_keys(isolate: &v8::Isolate, key: v8::Local<v8::String>) {
    let (key, slots) = (Item::in_handle(&*key), Slots::of(isolate));
    let is_worthwhile = slots.0.len() > MOST_CACHED_SLOTS && contents(key).is_some();
    let Some((class, _)) = key.class().filter(|_| is_worthwhile) else { return };
    // SAFETY: every read is of plain bytes, within the page that `key` begins in. The isolate has its seed there.
    unsafe {
        let word = |address| (*std::ptr::with_exposed_provenance::<AtomicUsize>(address)).load(Acquire);
        let mut start = key.0 - OBJECT_TAG;
        let last_start = (start | (SYSTEM_PAGE - 1)) - CHARACTERS - LONGEST_GUESS;
        let mut run = [(0, 0); 5];
        for found in &mut run {
            if start > last_start || word(start) != class.0 {
                break;
            }
            let length = std::ptr::with_exposed_provenance::<u32>(start + STRING_LENGTH).read_volatile();
            if length as usize > LONGEST_GUESS {
                break;
            }
            *found = (start + CHARACTERS, length);
            start += CHARACTERS + (length as usize).next_multiple_of(WORD);
        }
        let [_, _, near, _, far] = run;
        let seed = word(crate::isolate::address(isolate) + HASH_SEED) - OBJECT_TAG + WORD;
        GUESSES.with(|guesses| {
            let guess_at = |start: usize| &guesses[start / WORD % guesses.len()];
            if far.0 != 0 {
                let hash_field = hash_characters(far.0, far.1, seed, std::ptr::null_mut());
                guess_at(far.0).set(hash_field);
                slots.fetch_slot(hash_field);
            }
            if near.0 != 0 {
                slots.fetch_strings(guess_at(near.0).get());
            }
        });
    }
}

impl Stack {
    /// Makes unique each string among `count` keys, which lie `width` apart from `start` on.
    pub(super) fn internalize_keys(&mut self, scope: &mut v8::PinScope, start: usize, width: usize, count: usize) {
        for step in 0..count + 2 * AHEAD {
            let slots = Slots::of(scope);
            let index_of = |behind| step.checked_sub(behind).filter(|&key| key < count).map(|key| start + key * width);
            let hash_of = |behind| Some(contents(self.values.get(index_of(behind)?))?.0);
            if let Some(hash_field) = hash_of(0) {
                slots.fetch_slot(hash_field);
            }
            if let Some(hash_field) = hash_of(AHEAD) {
                slots.fetch_strings(hash_field);
            }
            let Some(index) = index_of(2 * AHEAD) else { continue };
            let key = self.values.get(index);
            if !matches!(key.kind(), Kind::Text(text) if !text.is_internalized()) {
                continue;
            }
            if let Some(found) = slots.find(key) {
                self.values.set(index, found);
            } else {
                v8::scope!(let scope, scope);
                let added = self.values.local(index).cast::<v8::String>().internalize_string(scope);
                self.values.set(index, Item::in_handle(&*added));
            }
        }
    }
}
