//! The hash tables of dictionaries, maps and sets, with linear probing.
//!
//! A bucket is a hash, which is never zero, and a copy of its entry's slots, so that a search reads no other memory
//! but the key's. Texts and numbers begin from V8's hash, whose seed is the same in every agent.

use super::format::*;

const BATCH: usize = 32;

/// Where a table's parts are.
pub struct Layout {
    first_entry: usize,
    first_bucket: usize,
    /// The slots in an entry.
    width: usize,
    buckets: usize,
}

impl Layout {
    #[inline(always)]
    pub fn new(node: usize, kind: u32, count: usize) -> Self {
        let width = if kind == SET { 1 } else { 2 };
        Self { first_entry: node + 2, first_bucket: node + 2 + count * width, width, buckets: count + count / 2 + 1 }
    }

    #[inline(always)]
    pub fn of(words: &[u32], node: usize) -> Self {
        Self::new(node, words[node] & KIND_MASK, words[node + 1] as usize)
    }

    pub fn end(&self) -> usize {
        self.first_bucket + self.buckets * (self.width + 1)
    }

    /// The hash as it is stored, and the buckets to try.
    #[inline(always)]
    fn probes(&self, seed: u32, hash: u32) -> (u32, impl Iterator<Item = usize>) {
        let product = u64::from(hash ^ seed).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = ((product ^ product >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32;
        let home = (mixed as usize * self.buckets) >> 32;
        (mixed | 1, (home..self.buckets).chain(0..home).map(|bucket| self.first_bucket + bucket * (self.width + 1)))
    }

    /// `hash_at` gives V8's hash of the key that is that many slots into the entries.
    pub fn fill(&self, words: &mut [u32], hash_at: impl Fn(usize) -> u32) {
        let mut hashes = [0; BATCH];
        for first in (self.first_entry..self.first_bucket).step_by(self.width * BATCH) {
            let entries = (first..self.first_bucket).step_by(self.width).take(BATCH);
            for (entry, hash) in entries.clone().zip(&mut hashes) {
                let is_whole_in_slot = matches!(split(words[entry]).0, INTEGER | CONSTANT | NODE);
                *hash = if is_whole_in_slot { words[entry] } else { hash_at(entry - self.first_entry) };
            }
            // The buckets of a batch come from memory together.
            for (_, &hash) in entries.clone().zip(&hashes) {
                std::hint::black_box(self.probes(words[SEED], hash).1.next().map(|bucket| words[bucket]));
            }
            for (entry, &hash) in entries.zip(&hashes) {
                let (hash, mut probes) = self.probes(words[SEED], hash);
                if let Some(bucket) = probes.find(|&bucket| words[bucket] == 0) {
                    words[bucket] = hash;
                    words[bucket + 1] = words[entry];
                    words[bucket + self.width] = words[entry + self.width - 1];
                }
            }
        }
    }

    #[inline(always)]
    fn search(&self, words: &[u32], hash: u32, is_wanted: impl Fn(u32) -> bool) -> Option<u32> {
        let (hash, probes) = self.probes(words[SEED], hash);
        let mut used = probes.take_while(|&bucket| words[bucket] != 0);
        used.find(|&bucket| {
            words[bucket] == hash && {
                // The value then comes from memory while the key does.
                fetch(words, words[bucket + self.width]);
                is_wanted(words[bucket + 1])
            }
        })
        .map(|bucket| words[bucket + self.width])
    }

    /// The last slot of the entry whose key has that slot.
    pub fn find_slot(&self, words: &[u32], key: u32) -> Option<u32> {
        self.search(words, key, |slot| slot == key)
    }

    /// The last slot of the entry whose key is that primitive.
    #[inline(always)]
    pub fn find(&self, scope: &mut v8::PinScope, words: &[u32], key: v8::Local<v8::Value>) -> Option<u32> {
        let index_if = |tag: u32, slot: u32| Some(split(slot)).filter(|found| found.0 == tag).map(|found| found.1);
        if let Ok(text) = key.try_cast::<v8::String>() {
            let (hash, view) = (key.get_hash(), v8::ValueView::new(scope, text));
            self.search(words, hash, |slot| {
                index_if(TEXT, slot).is_some_and(|index| is_text(words, index, view.data()))
            })
        } else if let Ok(number) = key.try_cast::<v8::Number>() {
            // The sum turns -0 into 0.
            let number = number.value() + 0.0;
            let is_same = |other: f64| other == number || (other.is_nan() && number.is_nan());
            let is_wanted = |slot| index_if(DOUBLE, slot).is_some_and(|index| is_same(double_at(words, index)));
            match small_integer(number) {
                Some(slot) => self.find_slot(words, slot),
                None => self.search(words, key.get_hash(), is_wanted),
            }
        } else if let Ok(integer) = key.try_cast::<v8::BigInt>() {
            let mut digits = vec![0; integer.word_count()];
            let wanted = (!digits.is_empty() && integer.to_words_array(&mut digits).0, digits);
            self.search(words, key.get_hash(), |slot| {
                index_if(BIGINT, slot).is_some_and(|at| big_integer(words, at) == wanted)
            })
        } else {
            let constant =
                [key.is_false(), key.is_true(), key.is_null(), key.is_undefined()].iter().position(|&is| is)?;
            self.find_slot(words, slot(CONSTANT, constant))
        }
    }
}

#[inline(always)]
fn is_text(words: &[u32], index: usize, wanted: v8::ValueViewData) -> bool {
    let mixed = |narrow: &[u8], wide: &[u16]| narrow.iter().map(|&unit| u16::from(unit)).eq(wide.iter().copied());
    let stored = characters(words, index);
    match (wanted, words[index] & WIDE != 0) {
        (v8::ValueViewData::OneByte(units), false) => units == stored,
        (v8::ValueViewData::OneByte(units), true) => mixed(units, bytemuck::cast_slice(stored)),
        (v8::ValueViewData::TwoByte(units), false) => mixed(stored, units),
        (v8::ValueViewData::TwoByte(units), true) => bytemuck::cast_slice::<u16, u8>(units) == stored,
    }
}
