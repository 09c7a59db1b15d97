//! Objects, arrays, collections, dates and views.

use super::calls::{Isolate, call, raw};
use super::linked::weak_address;
use super::probe::{Check, Probe, Scope, handles, run, values, word};
use crate::layout::Entry::*;
use crate::layout::WORD;

pub const CHECKS: &[Check] = &[
    ("ordinary objects", ordinary_objects),
    ("the flags of hidden classes", class_flags),
    ("where fields are", field_places),
    ("what fields may hold", field_types),
    ("arrays", arrays),
    ("dictionaries", dictionaries),
    ("maps and sets", collections),
    ("weak maps", weak_maps),
    ("the further properties of an array", further_properties),
    ("dates", dates),
    ("views and buffers", views),
    ("the extents of views and buffers", extents),
    ("backing stores", backing_stores),
];

fn bits(probe: &Probe, object: usize) -> Option<usize> {
    probe.in_map(object, MAP_BITS_3, 4)
}

fn descriptor_count(probe: &Probe, object: usize) -> Option<usize> {
    Some(probe.shifted(bits(probe, object)?, OWN_DESCRIPTORS_SHIFT) & probe.get(OWN_DESCRIPTORS_MASK))
}

/// The key, the bits of the details, and the type.
fn descriptor(probe: &Probe, object: usize, index: usize) -> Option<[usize; 3]> {
    let array = probe.in_map(object, MAP_DESCRIPTORS, WORD)?;
    let part = |part: usize| probe.read(array, probe.get(DESCRIPTORS) + (index * 3 + part) * WORD, WORD);
    Some([part(0)?, probe.shifted(part(1)?, INTEGER_SHIFT), part(2)?])
}

fn ordinary_objects(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let [object, prototype, key, empty] = values(scope, "[{ a: 11, b: 22 }, Object.prototype, 'b', []]")?;
    let header = probe.get(HEADER_WORDS);
    probe.require(probe.read(object, header * WORD, WORD)? == probe.integer(11))?;
    probe.require(probe.in_map(object, MAP_INSTANCE_WORDS, 1)? == header + 2)?;
    probe.require(probe.in_map(object, MAP_PROTOTYPE, WORD)? == prototype)?;
    let no_items = probe.field(empty, ELEMENTS)?;
    probe.require(probe.field(object, PROPERTIES)? == no_items && probe.field(object, ELEMENTS)? == no_items)?;
    probe.require(descriptor_count(probe, object)? == 2)?;
    probe.require(descriptor(probe, object, 1)?[0] == key)?;
    let most = probe.get(MOST_LITERAL_KEYS);
    let literal = |keys: usize| format!("{{ {} }}", String::from_iter((0..keys).map(|key| format!("k{key}: 0,"))));
    let [largest, larger] = values(scope, &format!("[{}, {}]", literal(most), literal(most + 1)))?;
    probe.tells(IS_DICTIONARY, &[bits(probe, larger)?], &[bits(probe, largest)?])?;
    probe.require(probe.in_map(largest, MAP_INSTANCE_WORDS, 1)? == header + most)
}

fn class_flags(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let source = "const [outdated, current, extended, leaf] = [0, 1, 2, 3].map((n) => n < 2 ? { d: 1 } : { e: 1 });
        current.d = 0.5;
        leaf.more = 1;
        const table = { p: 1, q: 2 };
        delete table.p;
        [outdated, current, extended, leaf, table]";
    let [outdated, current, extended, leaf, table] = values(scope, source)?.map(|object| bits(probe, object));
    probe.tells(IS_DEPRECATED, &[outdated?], &[current?, extended?, leaf?, table?])?;
    probe.tells(IS_UNSTABLE, &[extended?, table?], &[current?, leaf?])?;
    probe.tells(IS_DICTIONARY, &[table?], &[outdated?, current?, extended?, leaf?])
}

fn field_places(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let source = "const object = { inside: 100 };
        for (let n = 1; n <= 1000; n++) Object.defineProperty(object, `f${n}`, { value: 100 + n, enumerable: true });
        const odd = Object.defineProperty({ plain: 1 }, 'hidden', { value: 1, writable: true, configurable: true });
        Object.defineProperty(odd, 'getter', { get() {}, enumerable: true });
        [object, odd]";
    let [object, odd] = handles(scope, source)?;
    // V8 gives a prototype its fields back once it is looked through.
    let child = run(scope, "(p) => { const o = Object.create(p); for (const key in o) break; }")?;
    child.try_cast::<v8::Function>().ok()?.call(scope, object, &[object])?;
    let (object, odd) = (word(object), word(odd));
    probe.require(descriptor_count(probe, object)? == 1001)?;
    for index in [0, 1, 2, 255, 256, 600, 1000] {
        let details = descriptor(probe, object, index)?[1];
        let holder = if details & probe.get(IS_IN_OBJECT) != 0 { object } else { probe.field(object, PROPERTIES)? };
        let place = probe.shifted(details, FIELD_WORD_SHIFT) & probe.get(FIELD_WORD_MASK);
        probe.require(probe.read(holder, place * WORD, WORD)? == probe.integer(100 + index as isize))?;
    }
    // The bits after the representation sort the keys, and so differ between fields that hold alike.
    let representation = |index| {
        Some(probe.shifted(descriptor(probe, object, index)?[1], REPRESENTATION_SHIFT) & probe.get(REPRESENTATION_MASK))
    };
    probe.require((900..1000).all(|index| representation(index) == representation(1000)))?;
    // The place takes all the bits up to that flag.
    let end = (probe.get(FIELD_WORD_MASK) + 1).unbounded_shl(probe.get(FIELD_WORD_SHIFT) as u32);
    probe.require(end == probe.get(IS_IN_OBJECT))?;
    let [plain, hidden, getter] = [0, 1, 2].map(|index| descriptor(probe, odd, index).map(|[_, details, _]| details));
    probe.tells(NOT_ENUMERABLE, &[hidden?], &[plain?, getter?])?;
    probe.tells(IS_ACCESSOR, &[getter?], &[plain?, hidden?])?;
    probe.tells(IS_IN_DESCRIPTOR, &[getter?], &[plain?, hidden?])?;
    let [fixed] = values(scope, "[Object.defineProperty({}, 'fixed', { value: 1, enumerable: true })]")?;
    let fixed = descriptor(probe, fixed, 0)?[1];
    [NOT_ENUMERABLE, IS_ACCESSOR, IS_IN_DESCRIPTOR].into_iter().try_for_each(|flag| probe.tells(flag, &[], &[fixed]))
}

fn field_types(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let source = "class Only {}
        const object = new (class {
          constructor() { this.small = 1; this.real = 0.5; this.text = ''; this.any = 1; this.typed = new Only(); }
        })();
        object.any = 'other';
        [object, object.typed]";
    let [object, typed] = values(scope, source)?;
    for (index, representation) in [SMALL_INTEGER, DOUBLE, HEAP_OBJECT, TAGGED, HEAP_OBJECT].into_iter().enumerate() {
        let bits = probe.shifted(descriptor(probe, object, index)?[1], REPRESENTATION_SHIFT);
        probe.require(bits & probe.get(REPRESENTATION_MASK) == probe.get(representation))?;
    }
    probe.require(descriptor(probe, object, 2)?[2] == probe.get(ANY_CLASS))?;
    probe.require(descriptor(probe, object, 4)?[2] == probe.map(typed)? + probe.get(WEAK))?;
    let real = probe.read(object, (probe.get(HEADER_WORDS) + 1) * WORD, WORD)?;
    probe.require(probe.field(real, HEAP_NUMBER_VALUE)? as u64 == 0.5_f64.to_bits())
}

fn arrays(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let kind = |array| Some(probe.shifted(probe.in_map(array, MAP_BITS_2, 1)?, ELEMENTS_KIND_SHIFT));
    let source = "[JSON.parse('[5, 6, 7]'), [1, , 2], JSON.parse('[null]'), JSON.parse('[0.5, 1.5]'), [0.5, , 1],
        Object.freeze([null, , 1]), Object.assign([], { 1e6: 1 })]";
    let arrays @ [integers, _, _, doubles, holey_doubles, ..]: [_; 7] = values(scope, source)?;
    let kinds = [PACKED_SMI, HOLEY_SMI, PACKED_VALUES, PACKED_DOUBLE, HOLEY_DOUBLE, LAST_DENSE, DICTIONARY_ELEMENTS];
    for (array, entry) in arrays.into_iter().zip(kinds) {
        probe.require(kind(array)? == probe.get(entry))?;
    }
    probe.require(probe.field(integers, ARRAY_LENGTH)? == probe.integer(3))?;
    probe.require(probe.in_map(integers, MAP_INSTANCE_WORDS, 1)? == probe.get(HEADER_WORDS) + 1)?;
    let items = |array| probe.slots(probe.field(array, ELEMENTS)?);
    probe.require(items(integers)? == [5, 6, 7].map(|integer| probe.integer(integer)))?;
    probe.require(items(doubles)? == [0.5_f64, 1.5].map(|double| double.to_bits() as usize))?;
    probe.require(f64::from_bits(*items(holey_doubles)?.get(1)? as u64).is_nan())?;
    let [frozen, sealed, closed, one] =
        values(scope, "[Object.freeze([1]), Object.seal([1]), Object.preventExtensions([1]), 1]")?;
    [frozen, sealed, closed]
        .into_iter()
        .try_for_each(|array| probe.require(kind(array)? <= probe.get(LAST_DENSE) && *items(array)?.first()? == one))
}

fn dictionaries(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let source = "const table = (more) => Object.assign(Object.create(null), { first: 11, second: 22 }, more);
        const [named, sparse] = [table(), { 1e6: 33 }];
        Object.defineProperty(named, 'hidden', { value: 1, writable: true, configurable: true });
        Object.defineProperty(named, 'getter', { get() {}, enumerable: true });
        [named, table({ toJSON: 1 }), sparse, 'first', 'second', 'hidden', 'getter']";
    let [named, interesting, sparse, first, second, hidden, getter] = values(scope, source)?;
    // The value and the bits of the details.
    let entry = |table, header, key| {
        let slots = probe.slots(table)?;
        let (entries, rest) = slots.get(probe.get(header)..)?.as_chunks::<3>();
        let &[_, value, details] = entries.iter().find(|entry| entry[0] == key)?;
        (rest.is_empty() && entries.len().is_power_of_two()).then(|| [value, probe.shifted(details, INTEGER_SHIFT)])
    };
    let table = probe.field(named, PROPERTIES)?;
    let [first, second, hidden, getter] =
        [first, second, hidden, getter].map(|key| entry(table, NAME_DICTIONARY_HEADER, key));
    probe.require([first?[0], second?[0]] == [probe.integer(11), probe.integer(22)])?;
    probe.require([first?[1], second?[1]].map(|details| probe.shifted(details, ORDER_SHIFT)) == [1, 2])?;
    probe.tells(NOT_ENUMERABLE, &[hidden?[1]], &[first?[1], getter?[1]])?;
    probe.tells(IS_ACCESSOR, &[getter?[1]], &[first?[1], hidden?[1]])?;
    let flags = |object| probe.read(probe.field(object, PROPERTIES)?, probe.get(DICTIONARY_FLAGS) * WORD, WORD);
    probe.require([flags(named)?, flags(interesting)?] == [probe.integer(0), probe.integer(1)])?;
    let element = entry(probe.field(sparse, ELEMENTS)?, NUMBER_DICTIONARY_HEADER, probe.integer(1_000_000))?;
    probe.require(element[0] == probe.integer(33))
}

/// Lays each table out as the crate would, and compares every slot.
fn collections(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let source = "const keys = [7, 'key', 0.5, {}, null];
        const [set, map] = [new Set(), new Map()];
        for (const key of keys) set.add(key), map.set(key, 9);
        [new Set().add(7), set, map, undefined, ...keys]";
    let [small, set, map, undefined, keys @ ..]: [_; 9] = handles(scope, source)?;
    let hashes = keys.map(|key| key.get_hash() as usize);
    for (collection, count, width) in [(small, 1_usize, 1), (set, 5, 1), (map, 5, 2)] {
        let capacity = count.next_power_of_two().max(probe.get(LEAST_TABLE_CAPACITY));
        let bucket_count = capacity.checked_div(probe.get(ENTRIES_PER_BUCKET)).filter(|&count| count > 0)?;
        let mut header = [count, 0, bucket_count].map(|number| probe.integer(number as isize)).to_vec();
        header.resize(probe.get(TABLE_HEADER), 0);
        let (mut buckets, mut entries) = (vec![probe.integer(-1); bucket_count], Vec::new());
        let actual = probe.slots(probe.field(word(collection), COLLECTION_TABLE)?)?;
        for (index, (key, hash)) in keys.into_iter().zip(hashes).take(count).enumerate() {
            // A number is the same key in another box.
            let stored = actual.get(header.len() + bucket_count + entries.len()).filter(|_| key.is_number());
            entries.extend(&[stored.copied().unwrap_or(word(key)), probe.integer(9)][..width]);
            entries.push(std::mem::replace(&mut buckets[hash % bucket_count], probe.integer(index as isize)));
        }
        entries.resize(capacity * (width + 1), word(undefined));
        probe.require(actual == [header, buckets, entries].concat())?;
    }
    Some(())
}

fn weak_maps(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let source = "const [key, gone] = [{}, {}], map = new WeakMap().set(key, 9).set(gone, 9);
        map.delete(gone);
        [map, key, undefined, [, null]]";
    let [map, key, undefined, holey] = values(scope, source)?;
    let hole = *probe.slots(probe.field(holey, ELEMENTS)?)?.first()?;
    let slots = probe.slots(probe.field(map, COLLECTION_TABLE)?)?;
    let (header, entries) = slots.split_at_checked(probe.get(WEAK_TABLE_HEADER))?;
    let used: Vec<_> = entries.chunks(2).filter(|entry| *entry != [undefined; 2]).collect();
    let has_both = used.len() == 2 && used.contains(&&[key, probe.integer(9)][..]) && used.contains(&&[hole; 2][..]);
    probe.require(has_both && header == [1, 1, entries.len() as isize / 2].map(|count| probe.integer(count)))
}

/// They are laid out as a `FixedArray`, but for a length that is a small integer.
fn further_properties(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let [array, undefined] = values(scope, "const array = [null]; array.a = 7; array.b = 8; [array, undefined]")?;
    let store = probe.field(array, PROPERTIES)?;
    let words: Vec<_> = (1..5).map(|index| probe.read(store, index * WORD, WORD)).collect::<Option<_>>()?;
    probe.require(words == [probe.integer(3), probe.integer(7), probe.integer(8), undefined])
}

fn dates(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let date = word(v8::Date::new(scope, 12345.0)?);
    probe.require(probe.field(date, DATE_VALUE)? as u64 == 12345_f64.to_bits())?;
    probe.require(probe.in_map(date, MAP_INSTANCE_WORDS, 1)? == probe.get(DATE_WORDS))
}

fn views(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let source = "const [fixed, resizable] = [new ArrayBuffer(8), new ArrayBuffer(8, { maxByteLength: 16 })];
        const growable = new SharedArrayBuffer(8, { maxByteLength: 16 });
        [fixed, growable, new Uint8Array(fixed, 1), new DataView(fixed), new Uint8Array(resizable, 0, 4), new Uint8Array(growable)]";
    let all: [_; 6] = handles(scope, source)?;
    let [buffer, shared, array, data, of_resizable, tracking] = all.map(word);
    probe.require(probe.field(array, VIEW_BUFFER)? == buffer && probe.field(data, VIEW_BUFFER)? == buffer)?;
    // The other bits of that field hold anything.
    let flags = |view| Some(probe.read(view, probe.get(VIEW_FLAGS), 4)? & probe.get(FOLLOWS_RESIZING));
    probe.require([flags(array)?, flags(data)?] == [0, 0])?;
    let [one, other] = [flags(of_resizable)?, flags(tracking)?];
    probe.require(one.is_power_of_two() && other.is_power_of_two() && one ^ other == probe.get(FOLLOWS_RESIZING))?;
    probe.require(probe.instance_type(shared)? == probe.instance_type(buffer)?)?;
    let store = all[0].try_cast::<v8::ArrayBuffer>().ok()?.get_backing_store();
    let first_word = probe.peek(std::ptr::from_ref(&store).expose_provenance(), WORD)?;
    probe
        .require(size_of_val(&store) == 2 * WORD && first_word == std::ptr::from_ref::<v8::BackingStore>(&store).addr())
}

fn extents(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let source = "const buffer = new ArrayBuffer(24);
        [buffer, new Uint16Array(buffer, 4, 3), new DataView(new ArrayBuffer(9), 2, 5), new ArrayBuffer(8, { maxByteLength: 16 })]";
    let all: [_; 4] = handles(scope, source)?;
    let store = all[0].try_cast::<v8::ArrayBuffer>().ok()?.get_backing_store();
    let ([buffer, array, data_view, resizable], data) = (all.map(word), store.data()?.addr().get());
    probe.require(probe.field(buffer, BUFFER_VIEWS)? == array + probe.get(WEAK))?;
    probe.require([probe.field(resizable, BUFFER_LENGTH)?, probe.field(resizable, BUFFER_MOST_LENGTH)?] == [8, 16])?;
    probe.require(probe.field(buffer, BUFFER_DATA)? == data && probe.field(array, VIEW_DATA)? == data + 4)?;
    let extension = probe.field(buffer, BUFFER_EXTENSION)?;
    probe.require(probe.peek(extension, WORD)? == std::ptr::from_ref::<v8::BackingStore>(&store).addr())?;
    let extent = |view| Some([probe.field(view, VIEW_OFFSET)?, probe.field(view, VIEW_LENGTH)?]);
    probe.require([extent(array)?, extent(data_view)?] == [[4, 6], [2, 5]])
}

/// Makes stores as `heap/small_views.rs` does, with room to spare.
fn backing_stores(probe: &Probe, scope: &mut Scope) -> Option<()> {
    /// The fourth word notes the methods that were called.
    unsafe extern "C" fn note<const METHOD: usize>(counts: *mut usize) {
        // SAFETY: V8 passes the block below.
        unsafe { *counts.add(3) |= 1 << METHOD }
    }
    static METHODS: [unsafe extern "C" fn(*mut usize); 6] =
        [note::<0>, note::<1>, note::<2>, note::<3>, note::<4>, note::<5>];

    let plain = v8::ArrayBuffer::new(scope, 24).get_backing_store();
    let shared = v8::SharedArrayBuffer::new(scope, 24)?.get_backing_store();
    let in_store = |store: &v8::BackingStore, index: usize, bytes| {
        probe.peek(std::ptr::from_ref(store).expose_provenance() + index * WORD, bytes)
    };
    let flags = |store| in_store(store, probe.get(STORE_WORDS).checked_sub(1)?, 2);
    probe.require(flags(&plain)? ^ flags(&shared)? == 1)?;
    let front = [plain.data()?.addr().get(), 24, 24, 24];
    probe.require((0..4).all(|index| in_store(&plain, index, WORD) == Some(front[index])))?;

    let make = || {
        let block = Box::leak(Box::new([0_usize; 32]));
        block[0] = METHODS.as_ptr().expose_provenance();
        block[4..8].copy_from_slice(&front);
        let counts = block.as_mut_ptr().expose_provenance();
        [counts + 4 * WORD, counts]
    };
    let pointer = make();
    // SAFETY: `views` has found a `shared_ptr` to be those two addresses.
    let store = unsafe { std::mem::transmute::<[usize; 2], v8::SharedRef<v8::BackingStore>>(pointer) };
    drop(store.clone());
    let is_plain = store.byte_length() == 24 && !store.is_shared() && !store.is_resizable_by_user_javascript();
    probe.require(is_plain && probe.peek(pointer[1] + 3 * WORD, WORD)? == 0)?;
    drop(store);
    probe.require(probe.peek(pointer[1] + 3 * WORD, WORD)?.checked_ilog2()? as usize == probe.get(RELEASE_METHOD))?;

    let (buffer, [store, counts]) = (v8::ArrayBuffer::new(scope, 0), make());
    let before = scope.adjust_amount_of_external_allocated_memory(0);
    let address = probe.address(word(buffer));
    call!(create_extension(address => usize, raw(scope) => Isolate, store => usize, counts => usize) -> usize);
    probe.require(scope.adjust_amount_of_external_allocated_memory(0) == before + 24)?;
    probe.require(probe.peek(counts + WORD, WORD)? == 0 && buffer.get_backing_store().data() == plain.data())
}
