//! Finds objects again by number for as long as a script could tell them from new ones, and no longer.
//!
//! That is while a script holds one, and also once one has been a key: a `WeakMap` may still have an entry for it.
//! V8 gives every key a hash. So before each collection, an object that has one is *pinned* to its owner.
//!
//! The entries are in V8's ephemeron tables, which even a scavenge treats as weak, but in order of arrival and not by
//! hash. A key there is the object and its value the owner. Pinning swaps the two. Entries are only ever added to a
//! table that no collection has seen, which needs no write barrier.

use super::stack::{Sample, Stack};
use super::young::Fresh;
use super::{Item, Roots};
use crate::layout::*;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

unsafe extern "C" {
    /// Gives a small integer, or `undefined`.
    #[link_name = symbol!(identity_hash)]
    fn identity_hash(object: usize) -> Item<'static>;
    #[link_name = symbol!(ephemeron_key_barrier)]
    fn ephemeron_key_barrier(table: usize, slot: usize, isolate: v8::UnsafeRawIsolatePtr);
}

const TABLE_ENTRIES: usize = 512;
const FIRST_ENTRY: usize = FIXED_ARRAY_ITEMS / WORD + WEAK_TABLE_HEADER;
/// Two scavenges make an object old, and no later one can free it.
const YOUNG_COLLECTIONS: u64 = 4;
/// In an entry's number.
const PINNED: u64 = 1 << 63;

thread_local!(static WATCHED: Cell<*const RefCell<Tables>> = const { Cell::new(std::ptr::null()) });

pub(super) extern "C" fn before_collection(
    isolate: v8::UnsafeRawIsolatePtr,
    kind: v8::GCType,
    _: v8::GCCallbackFlags,
    _: *mut std::ffi::c_void,
) {
    let is_full = kind == v8::GCType::kGCTypeMarkSweepCompact;
    let collects = is_full || kind == v8::GCType::kGCTypeScavenge || kind == v8::GCType::kGCTypeMinorMarkSweep;
    // SAFETY: a cache takes its tables out of `WATCHED` when it is dropped.
    if collects && let Some(tables) = unsafe { WATCHED.get().as_ref() } {
        tables.borrow_mut().pin_keys(isolate, is_full);
    }
}

struct Table {
    numbers: Vec<u64>,
    /// How many collections there had been when it was made.
    made_after: u64,
}

/// Never borrowed while V8 may allocate.
struct Tables {
    in_heap: Roots,
    tables: Vec<Table>,
    /// Has what stands in the place of a collected entry.
    hole: Roots,
    collections: u64,
    has_had_full: bool,
}

impl Tables {
    /// The key and the value.
    #[inline(always)]
    fn entry(&self, table: usize, entry: usize) -> Option<[Item<'static>; 2]> {
        // SAFETY: each table has that many entries.
        let pair: [Item; 2] =
            unsafe { self.in_heap.items()[table].read((FIRST_ENTRY + entry % TABLE_ENTRIES * 2) * WORD) };
        (pair[0] != self.hole.get(0)).then_some(pair)
    }

    #[inline(always)]
    fn live_count(&self, table: usize) -> usize {
        // SAFETY: the count is a table's first slot.
        unsafe { self.in_heap.items()[table].read::<Item>(FIXED_ARRAY_ITEMS).integer_bits() as usize }
    }

    fn pin_keys(&mut self, isolate: v8::UnsafeRawIsolatePtr, is_full: bool) {
        self.collections += 1;
        self.has_had_full |= is_full;
        let is_old = |table: &Table| !is_full && table.made_after + YOUNG_COLLECTIONS < self.collections;
        for table in self.tables.partition_point(is_old)..self.tables.len() {
            for entry in 0..self.tables[table].numbers.len() {
                let is_pinned = self.tables[table].numbers[entry] & PINNED != 0;
                let Some([object, owner]) = self.entry(table, entry).filter(|_| !is_pinned) else { continue };
                // SAFETY: both are objects, and this is what V8 does to set an entry.
                unsafe {
                    if identity_hash(object.0 - OBJECT_TAG).is_integer() {
                        let (in_heap, word) = (self.in_heap.get(table), FIRST_ENTRY + entry * 2);
                        let slots = Fresh::reopen(in_heap);
                        slots.put(word, [owner, object]);
                        ephemeron_key_barrier(in_heap.0, in_heap.0 - OBJECT_TAG + word * WORD, isolate);
                        slots.record_range(&self.in_heap, word + 1..word + 2);
                        self.tables[table].numbers[entry] |= PINNED;
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn has_room(&self) -> bool {
        self.tables.last().is_some_and(|last| last.made_after == self.collections && last.numbers.len() < TABLE_ENTRIES)
    }

    /// Returns its place.
    #[inline(always)]
    fn append(&mut self, number: u64, pair: [Item; 2]) -> u32 {
        assert!(self.has_room());
        let table = self.tables.len() - 1;
        let numbers = &mut self.tables[table].numbers;
        let entry = numbers.len();
        numbers.push(number);
        // SAFETY: the table has room, and is young. Nothing has been collected from it.
        unsafe {
            let slots = Fresh::reopen(self.in_heap.get(table));
            slots.put(FIRST_ENTRY + entry * 2, pair);
            slots.put(FIXED_ARRAY_ITEMS / WORD, Item::integer(entry + 1));
        }
        (table * TABLE_ENTRIES + entry) as u32
    }
}

/// A thread has at most one. It must be dropped before its isolate.
pub struct WeakCache {
    shared: Rc<RefCell<Tables>>,
    /// Has an ephemeron table's class.
    class: Roots,
    /// The places of the entries in the first `settled_tables`, which change only after a full collection.
    settled: FxHashMap<u64, u32>,
    settled_tables: usize,
    recent: FxHashMap<u64, u32>,
    tidied_after: u64,
}

impl WeakCache {
    /// `sample` must be a `WeakMap`.
    pub fn new(isolate: &v8::Isolate, stack: &Stack, sample: v8::Local<v8::Value>) -> Option<Self> {
        let [in_heap, mut hole, mut class] = [(); 3].map(|()| Roots::new(isolate));
        let sample = sample.is_weak_map().then(|| Item::in_handle(&*sample))?;
        // SAFETY: it has such a table.
        class.push(unsafe { sample.read::<Item>(COLLECTION_TABLE) }.class()?.0);
        hole.push(stack.sample(Sample::Hole));
        let shared =
            Rc::new(RefCell::new(Tables { in_heap, tables: Vec::new(), hole, collections: 0, has_had_full: false }));
        WATCHED.set(Rc::as_ptr(&shared));
        let (settled, recent) = Default::default();
        Some(Self { shared, class, settled, settled_tables: 0, recent, tidied_after: 0 })
    }

    /// Pushes the object that has this number, if there is one.
    #[inline(always)]
    pub fn recall(&self, stack: &mut Stack, number: u64) -> bool {
        let Some(&place) = self.recent.get(&number).or_else(|| self.settled.get(&number)) else { return false };
        let (tables, table, entry) =
            (self.shared.borrow(), place as usize / TABLE_ENTRIES, place as usize % TABLE_ENTRIES);
        let Some([key, value]) = tables.entry(table, entry) else { return false };
        stack.values.push(if tables.tables[table].numbers[entry] & PINNED == 0 { key } else { value });
        true
    }

    /// Gives the object on top a number below 2^63. It must refer to its `owner`, or be it.
    #[inline(always)]
    pub fn remember(&mut self, stack: &mut Stack, number: u64, owner: v8::Local<v8::Object>) {
        if self.tidied_after != self.shared.borrow().collections {
            self.tidy(stack);
        }
        self.make_room(stack);
        let object = stack.top(1)[0];
        assert!(object.class().is_some_and(|(_, kind)| kind > ODDBALL_TYPE));
        self.recent.insert(number, self.shared.borrow_mut().append(number, [object, Item::in_handle(&*owner)]));
    }

    #[inline(always)]
    fn make_room(&self, stack: &mut Stack) {
        if !self.shared.borrow().has_room() {
            self.add_table(stack);
        }
    }

    #[inline(never)]
    fn add_table(&self, stack: &mut Stack) {
        // SAFETY: an empty table is its counts of entries and of deleted ones, its capacity, and `undefined`.
        let table = unsafe {
            let mut table = stack.maker().items(WEAK_TABLE_HEADER + TABLE_ENTRIES * 2, Sample::ItemsMap);
            table.put(0, self.class.get(0));
            table.put(FIXED_ARRAY_ITEMS / WORD, [0, 0, TABLE_ENTRIES].map(Item::integer));
            table.slice(FIRST_ENTRY, TABLE_ENTRIES * 2).fill(stack.sample(Sample::Undefined));
            table.item()
        };
        let tables = &mut *self.shared.borrow_mut();
        tables.in_heap.push(table);
        tables.tables.push(Table { numbers: Vec::with_capacity(TABLE_ENTRIES), made_after: tables.collections });
    }

    /// Moves what has survived in the recent tables, or after a full collection in all, into as few new ones.
    #[inline(never)]
    fn tidy(&mut self, stack: &mut Stack) {
        let end = {
            let tables = &mut *self.shared.borrow_mut();
            self.tidied_after = tables.collections;
            if std::mem::take(&mut tables.has_had_full) && self.is_mostly_dead(tables) {
                (self.settled, self.settled_tables) = Default::default();
            }
            tables.tables.len()
        };
        let start = self.settled_tables;
        self.add_table(stack);
        for table in start..end {
            let count =
                |tables: &Tables| if tables.live_count(table) == 0 { 0 } else { tables.tables[table].numbers.len() };
            let count = count(&self.shared.borrow());
            for entry in 0..count {
                self.make_room(stack);
                let tables = &mut *self.shared.borrow_mut();
                if let Some(pair) = tables.entry(table, entry) {
                    tables.append(tables.tables[table].numbers[entry], pair);
                }
            }
        }
        let tables = &mut *self.shared.borrow_mut();
        tables.tables.drain(start..end);
        tables.in_heap.remove(start..end);
        self.recent.clear();
        self.settled_tables = tables.tables.len() - 1;
        for (index, table) in tables.tables.iter().enumerate().skip(start) {
            let places = if index < self.settled_tables { &mut self.settled } else { &mut self.recent };
            let first = (index * TABLE_ENTRIES) as u32;
            places.extend(table.numbers.iter().map(|number| number & !PINNED).zip(first..));
        }
    }

    fn is_mostly_dead(&self, tables: &Tables) -> bool {
        let live: usize = (0..self.settled_tables).map(|table| tables.live_count(table)).sum();
        live * 2 <= self.settled_tables * TABLE_ENTRIES
    }
}

impl Drop for WeakCache {
    fn drop(&mut self) {
        if WATCHED.get() == Rc::as_ptr(&self.shared) {
            WATCHED.set(std::ptr::null());
        }
    }
}
