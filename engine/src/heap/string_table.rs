//! Finds many keys in V8's table of unique strings at once (objects/string-table.cc).
//!
//! A `Map`, a `Set` and a dictionary compare strings by address, so each key must be the table's own. A search waits for
//! memory twice, for a slot and for its string. Here the waits of successive keys overlap.

use super::stack::Stack;
use super::{Item, Kind};
use crate::layout::*;
use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering::Acquire};

/// How many keys ahead a string is fetched. Its slot is fetched twice as far ahead.
const AHEAD: usize = 8;
/// V8 does any longer search.
const PROBES: usize = 6;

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

impl Stack {
    /// Makes unique each string among `count` keys, which lie `width` apart from `start` on.
    pub(super) fn internalize_keys(&mut self, scope: &mut v8::PinScope, start: usize, width: usize, count: usize) {
        for step in 0..count + 2 * AHEAD {
            let slots = Slots::of(scope);
            let index_of = |behind| step.checked_sub(behind).filter(|&key| key < count).map(|key| start + key * width);
            let hash_of = |behind| Some(contents(self.values.get(index_of(behind)?))?.0);
            if let Some(hash_field) = hash_of(0) {
                prefetch(slots.slot(hash_field, 0).as_ptr().addr());
            }
            if let Some(hash_field) = hash_of(AHEAD) {
                (0..2).for_each(|probe| prefetch(slots.slot(hash_field, probe).load(Acquire)));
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
