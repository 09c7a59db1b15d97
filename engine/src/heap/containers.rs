//! Puts the values on a [`Stack`] into objects, maps and sets.
//!
//! A container in a cycle exists before its contents do, as an empty *shell*. That is then on top of them.

use super::Item;
use super::objects::{Field, Object};
use super::stack::{Sample, Stack};
use super::young::Fresh;
use crate::layout::*;

unsafe extern "C" {
    #[link_name = symbol!(literal_map)]
    fn literal_map<'s>(
        isolate: v8::UnsafeRawIsolatePtr,
        context: v8::Local<'s, v8::Context>,
        keys: i32,
    ) -> v8::Local<'s, v8::Data>;
}

impl Stack {
    /// Pushes an empty object that has the class, and the room, of a literal with that many keys.
    #[inline]
    pub fn push_object(&mut self, scope: &mut v8::PinScope, keys: usize) {
        v8::scope!(let scope, scope);
        let room = keys.clamp(1, MOST_LITERAL_KEYS) as i32;
        // SAFETY: the signature is V8's.
        let map = unsafe { literal_map(self.young.isolate, scope.get_current_context(), room) };
        self.maker().push_empty_object(|_| Item::in_handle(&*map));
    }

    /// Has later objects of `shape` take the class of the one on top, whose `count` keys were just added in order.
    #[inline]
    pub fn note_class(&mut self, shape: usize, count: usize) {
        let item = self.top(1)[0];
        let Some((map, OBJECT_TYPE)) = item.class() else { return };
        // SAFETY: it is an ordinary object.
        let object = unsafe { Object::new(item, map) };
        let in_order = (0..count).map(|index| Some(Field::FIRST.ahead(index)));
        if object.words() == HEADER_WORDS + count && object.fields().map(|(_, field)| field).eq(in_order) {
            self.classes.set(shape, map);
        }
    }

    /// As [`super::maker::Maker::make_record`], into a shell from [`Self::push_object`].
    #[inline]
    pub fn fill_record(&mut self, shape: usize, count: usize) -> bool {
        if !self.maker().fit_class(shape, count, 1) {
            return false;
        }
        let (shell, map) = (self.top(1)[0], self.classes.get(shape));
        let Some((old_map, OBJECT_TYPE)) = shell.class() else { return false };
        // SAFETY: this is what V8 does to add fields that have room: the values, and then the map. Nothing depends on
        // an object keeping a class that is not stable.
        unsafe {
            let (before, words) = (Object::new(shell, old_map), HEADER_WORDS + count);
            if before.is_stable() || before.words() != words {
                return false;
            }
            let mut object = Fresh::reopen(shell);
            object.slice(HEADER_WORDS, count).copy_from_slice(&self.top(count + 1)[..count]);
            std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
            object.put(0, map);
            object.record_writes(&self.values, words);
        }
        self.replace_top(count + 1, shell);
        true
    }

    /// Gives the array on top the contents of the one below it. Both come from [`super::maker::Maker::make_array`].
    #[inline]
    pub fn fill_array(&mut self) {
        let [full, shell] = [0, 1].map(|index| self.top(2)[index]);
        let is_array = |item: Item| item.class().is_some_and(|(map, _)| map == self.sample(Sample::ArrayMap));
        assert!(is_array(full) && is_array(shell));
        // SAFETY: both are arrays of one kind.
        unsafe {
            let array = Fresh::reopen(shell);
            array.put(2, full.read::<[Item; 2]>(2 * WORD));
            array.record_writes(&self.values, 4);
        }
        self.replace_top(2, shell);
    }

    /// The keys that are small indexes, which come first among the `pairs` below `above` other values.
    #[inline]
    pub fn leading_indexes(&self, pairs: usize, above: usize) -> impl Iterator<Item = usize> {
        let keys = self.top(pairs * 2 + above)[..pairs * 2].iter().step_by(2);
        keys.take_while(|key| key.is_integer()).map(|key| key.integer_bits() as usize)
    }

    /// Moves the leading pairs whose keys are dense indexes into the new object on top of all `pairs`.
    /// Returns how many those were.
    #[inline]
    pub fn fill_elements(&mut self, pairs: usize) -> usize {
        let indexes = self.leading_indexes(pairs, 1);
        let (count, length) = indexes.fold((0, 0), |(count, length), index| (count + 1, length.max(index + 1)));
        let is_bare = |item: Item| matches!(item.class(), Some((_, OBJECT_TYPE)));
        if count == 0 || length > count * 4 + 16 || !is_bare(self.top(1)[0]) {
            return 0;
        }
        // SAFETY: an ordinary object's elements are a `FixedArray` with holes, and every index is within this one.
        unsafe {
            let mut store = self.maker().items(length, Sample::ItemsMap);
            let items = store.slice(2, length);
            items.fill(self.sample(Sample::Hole));
            for [key, value] in &self.top(pairs * 2 + 1).as_chunks().0[..count] {
                items[key.integer_bits() as usize] = *value;
            }
            let object = Fresh::reopen(self.top(1)[0]);
            object.put(2, store.item());
            object.record_writes(&self.values, HEADER_WORDS);
        }
        count
    }

    /// Replaces the last `pairs` of names and values with an object that is a hash table.
    #[inline]
    pub fn make_dictionary(&mut self, scope: &mut v8::PinScope, pairs: usize) -> Option<()> {
        v8::scope!(let scope, scope);
        let start = self.len() - pairs * 2;
        self.internalize_keys(scope, start, 2, pairs);
        let column = |offset| (0..pairs).map(move |pair| start + pair * 2 + offset).map(|at| self.values.local(at));
        let names: Vec<_> = column(0).map(|name| name.try_cast().ok()).collect::<Option<_>>()?;
        let prototype = v8::Object::new(scope).get_prototype(scope)?;
        let object = v8::Object::with_prototype_and_properties(scope, prototype, &names, &Vec::from_iter(column(1)));
        let object = Item::in_handle(&*object);
        // SAFETY: its properties are a `NameDictionary`. V8's API leaves the flag unset, and setting it is always right.
        unsafe { Fresh::reopen(object.read(PROPERTIES)).put(DICTIONARY_FLAGS, Item::integer(1)) };
        self.replace_top(pairs * 2, object);
        Some(())
    }

    /// Moves the `count` distinct entries below the empty `Map` or `Set` on top into it.
    #[inline]
    pub fn fill_table(&mut self, scope: &mut v8::PinScope, count: usize) {
        let width = match self.peek(0) {
            table if table.is_map() => 2,
            table if table.is_set() => 1,
            _ => unreachable!("the builder has just pushed it"),
        };
        let (values, capacity) = (count * width, count.next_power_of_two().max(LEAST_TABLE_CAPACITY));
        let (bucket_count, none) = (capacity / ENTRIES_PER_BUCKET, Item::integer(usize::MAX));
        self.internalize_keys(scope, self.len() - 1 - values, width, count);
        // SAFETY: this is the layout that `Table` reads, and every slot is written. Hashing allocates nothing.
        unsafe {
            let length = TABLE_HEADER + bucket_count + capacity * (width + 1);
            let mut table = self.maker().items(length, Sample::ItemsMap);
            let owner = self.top(1)[0];
            table.put(0, owner.read::<Item>(COLLECTION_TABLE).read::<Item>(0));
            table.put(2, [count, 0, bucket_count].map(Item::integer));
            let (buckets, entries) = table.slice(2 + TABLE_HEADER, length - TABLE_HEADER).split_at_mut(bucket_count);
            buckets.fill(none);
            entries[count * (width + 1)..].fill(self.sample(Sample::Undefined));
            let sources = self.top(values + 1)[..values].chunks_exact(width);
            for (index, (source, entry)) in sources.zip(entries.chunks_exact_mut(width + 1)).enumerate() {
                let bucket = &mut buckets[source[0].as_api::<v8::Value>().get_hash() as usize & (bucket_count - 1)];
                (entry[0], entry[width - 1]) = (source[0], source[width - 1]);
                entry[width] = std::mem::replace(bucket, Item::integer(index));
            }
            let collection = Fresh::reopen(owner);
            collection.put(COLLECTION_TABLE / WORD, table.item());
            collection.record_writes(&self.values, COLLECTION_TABLE / WORD + 1);
            self.replace_top(values + 1, owner);
        }
    }
}
