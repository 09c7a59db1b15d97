//! Which objects a message has met already, by address.
//!
//! Most values are trees, where the answer is always no. So that costs only a bit for each object. Which earlier one
//! a reference stands for is worked out at the end, if there is any.

use super::wire;
use rustc_hash::FxHashMap;

/// Small messages, which are most, only search a list.
const LISTED: usize = 8;
const KEPT_OBJECTS: usize = 1 << 17;
const KEPT_REGIONS: usize = 256;
const REGION_BYTES: usize = 256 << 10;
/// No two objects begin within one of these.
const GRAIN_BYTES: usize = heddle_engine::heap::SMALLEST_OBJECT;
const RECENT_REGIONS: usize = 16;

type Marks = [u64; REGION_BYTES / GRAIN_BYTES / 64];

#[derive(Default)]
pub struct Identities {
    /// Stops growing at one more than [`LISTED`].
    count: usize,
    listed: [usize; LISTED],
    marks: Vec<Marks>,
    /// For each region of the heap, its index in `marks`.
    regions: FxHashMap<usize, usize>,
    recent_regions: [(usize, usize); RECENT_REGIONS],
    /// Each object and the place of its tag, in the order of those.
    tags: Vec<(usize, u32)>,
    /// Each reference's object and place.
    references: Vec<(usize, u32)>,
    /// For each object that is referred to, the two words that its references get.
    targets: FxHashMap<usize, [u32; 2]>,
}

impl Identities {
    #[inline]
    pub fn clear(&mut self) {
        if self.count > LISTED || !self.references.is_empty() {
            self.clear_tables();
        }
        self.count = 0;
        self.tags.clear();
    }

    fn clear_tables(&mut self) {
        if self.tags.len().max(self.references.len()) > KEPT_OBJECTS || self.marks.len() > KEPT_REGIONS {
            return *self = Self::default();
        }
        self.marks.clear();
        self.regions.clear();
        self.recent_regions = Default::default();
        self.references.clear();
        // Clearing takes time for all of a table's room.
        self.targets.shrink_to(self.targets.len().max(LISTED));
        self.targets.clear();
    }

    /// True if it has been met before.
    #[inline(always)]
    pub fn meet(&mut self, address: usize) -> bool {
        if self.count > LISTED { self.mark(address) } else { self.list(address) }
    }

    #[inline]
    fn list(&mut self, address: usize) -> bool {
        if self.listed[..self.count].contains(&address) {
            return true;
        }
        match self.listed.get_mut(self.count) {
            Some(free) => *free = address,
            None => self.mark_listed(address),
        }
        self.count += 1;
        false
    }

    #[inline(never)]
    fn mark_listed(&mut self, last: usize) {
        for address in self.listed.into_iter().chain([last]) {
            self.mark(address);
        }
    }

    #[inline(always)]
    fn mark(&mut self, address: usize) -> bool {
        let (region, grain) = (address / REGION_BYTES, address % REGION_BYTES / GRAIN_BYTES);
        let index = match self.recent_regions[region % RECENT_REGIONS] {
            (recent, index) if recent == region => index,
            _ => self.find_region(region),
        };
        let (word, bit) = (&mut self.marks[index][grain / 64], 1 << (grain % 64));
        std::mem::replace(word, *word | bit) & bit != 0
    }

    #[inline(never)]
    fn find_region(&mut self, region: usize) -> usize {
        let index = *self.regions.entry(region).or_insert_with(|| {
            self.marks.push([0; _]);
            self.marks.len() - 1
        });
        self.recent_regions[region % RECENT_REGIONS] = (region, index);
        index
    }

    /// `place` is that of its tag, or [`wire::TRANSFERRED`].
    #[inline(always)]
    pub fn note_tag(&mut self, address: usize, place: u32) {
        self.tags.push((address, place));
    }

    /// Its index among the transferred objects, if it is one of the first few. That spares most messages any references.
    #[inline]
    pub fn early_transfer(&self, address: usize) -> Option<usize> {
        let mut transfers = self.tags.iter().take(LISTED).take_while(|&&(_, place)| place == wire::TRANSFERRED);
        transfers.position(|&(transferred, _)| transferred == address)
    }

    #[inline]
    pub fn note_reference(&mut self, address: usize, place: u32) {
        self.references.push((address, place));
    }

    /// Marks the tags that are referred to among the message's `values`, and fills in the references.
    /// The transferred objects must have been noted first.
    #[inline]
    pub fn resolve(&mut self, values: &mut [u32]) {
        if self.references.is_empty() {
            return;
        }
        self.targets.extend(self.references.iter().map(|&(address, _)| (address, [0; 2])));
        let mut numbers = 0..;
        for (&(address, place), index) in self.tags.iter().zip(0..) {
            match self.targets.get_mut(&address) {
                Some(target) if place == wire::TRANSFERRED => *target = [index, place],
                Some(target) => {
                    values[place as usize] |= wire::REMEMBERED;
                    *target = [numbers.next().unwrap_or_default(), place];
                }
                None => {}
            }
        }
        for (address, place) in &self.references {
            values[*place as usize + 1..][..2].copy_from_slice(&self.targets[address]);
        }
    }
}
