//! Which objects a message has met already, by address.

/// Small messages, which are most, never hash.
const LISTED: usize = 8;
const FIRST_SLOTS: usize = 256;
const KEPT_SLOTS: usize = 1 << 17;

#[derive(Clone, Copy, Default)]
struct Slot {
    address: usize,
    place: u32,
    /// The slot is empty unless this is the table's, so clearing costs nothing.
    generation: u32,
}

#[derive(Default)]
pub struct Identities {
    count: usize,
    listed: [(usize, u32); LISTED],
    slots: Vec<Slot>,
    generation: u32,
}

impl Identities {
    #[inline]
    pub fn clear(&mut self) {
        if self.count > LISTED {
            self.generation = self.generation.wrapping_add(1);
            if self.slots.len() > KEPT_SLOTS || self.generation == 0 {
                self.slots = Vec::new();
            }
        }
        self.count = 0;
    }

    /// Returns the place noted for `address`, or notes `place` for it.
    #[inline]
    pub fn find_or_note(&mut self, address: usize, place: u32) -> Option<u32> {
        if self.count > LISTED {
            return self.find_or_note_hashed(address, place);
        }
        if let Some(&(_, noted)) = self.listed[..self.count].iter().find(|(listed, _)| *listed == address) {
            return Some(noted);
        }
        if self.count == LISTED {
            return self.outgrow_list(address, place);
        }
        self.listed[self.count] = (address, place);
        self.count += 1;
        None
    }

    fn outgrow_list(&mut self, address: usize, place: u32) -> Option<u32> {
        if self.slots.is_empty() {
            self.slots = vec![Slot::default(); FIRST_SLOTS];
            self.generation = 1;
        }
        self.count = 0;
        for (address, place) in self.listed {
            self.find_or_note_hashed(address, place);
        }
        self.find_or_note_hashed(address, place)
    }

    #[inline]
    fn find_or_note_hashed(&mut self, address: usize, place: u32) -> Option<u32> {
        let mask = self.slots.len() - 1;
        // Neighbours in the heap stay neighbours here, which spares the cache; distant blocks scatter.
        let mut index = ((address >> 10).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) + (address >> 4 & 63);
        let mut stride = 1;
        loop {
            let slot = &mut self.slots[index & mask];
            if slot.generation != self.generation {
                *slot = Slot { address, place, generation: self.generation };
                break;
            }
            if slot.address == address {
                return Some(slot.place);
            }
            index += stride;
            stride += 1;
        }
        self.count += 1;
        if self.count * 2 > self.slots.len() {
            self.grow();
        }
        None
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Slot::default(); self.slots.len() * 4];
        let generation = self.generation;
        self.count = 0;
        for slot in std::mem::replace(&mut self.slots, larger).iter().filter(|slot| slot.generation == generation) {
            self.find_or_note_hashed(slot.address, slot.place);
        }
    }
}
