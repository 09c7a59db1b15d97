//! The characters of a string in any of V8's representations (objects/string.h), without flattening it.

use super::Item;
use crate::layout::*;

#[derive(Clone, Copy)]
pub struct Text<'h> {
    item: Item<'h>,
    kind: u16,
}

impl<'h> Text<'h> {
    /// # Safety
    /// `item` must be a string of instance type `kind`.
    #[inline]
    pub(super) unsafe fn new(item: Item<'h>, kind: u16) -> Self {
        Self { item, kind }
    }

    #[inline]
    pub fn len(self) -> usize {
        // SAFETY: every string has a length.
        unsafe { self.item.read::<u32>(STRING_LENGTH) as usize }
    }

    #[inline]
    pub fn is_latin1(self) -> bool {
        self.kind & ONE_BYTE != 0
    }

    #[inline]
    pub fn is_internalized(self) -> bool {
        self.kind & NOT_INTERNALIZED == 0
    }

    /// Its hash as a string stores it, which is the same in every isolate, or else what says that there is none yet.
    #[inline]
    pub fn hash_field(self) -> u32 {
        // SAFETY: every string has the field.
        if self.is_internalized() { unsafe { self.item.read(STRING_HASH) } } else { EMPTY_HASH }
    }

    #[inline]
    pub fn bytes(self) -> usize {
        self.len() << u8::from(!self.is_latin1())
    }

    #[inline]
    pub fn to_utf16(self) -> Option<Vec<u16>> {
        let mut units = vec![0_u16; self.len() + WORD];
        // SAFETY: there is the room that it needs.
        unsafe { self.copy_range::<u16>(0, self.len(), units.as_mut_ptr()) }?;
        units.truncate(self.len());
        Some(units)
    }

    /// For a short string. `words` must have room for [`Self::bytes`] and eight more, which may be overwritten.
    #[inline(always)]
    pub fn copy_into(self, words: &mut [u32]) -> Option<()> {
        assert!(size_of_val(words) >= self.bytes() + WORD);
        // SAFETY: just checked.
        unsafe { self.copy_to(words.as_mut_ptr().cast()) }
    }

    /// # Safety
    /// `to` must be even, and have room for [`Self::bytes`] and eight more, which may be overwritten.
    #[inline(always)]
    pub unsafe fn copy_to(self, to: *mut u8) -> Option<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self.is_latin1() {
                true => self.copy_whole(to),
                false => self.copy_whole(to.cast::<u16>()),
            }
        }
    }

    #[inline(always)]
    unsafe fn copy_whole<Unit: Width>(self, to: *mut Unit) -> Option<()> {
        // SAFETY: as for `copy_to`. A sequential string holds its characters, and is whole words long.
        unsafe {
            if self.kind & STRING_REPRESENTATION != SEQUENTIAL || self.is_latin1() != (size_of::<Unit>() == 1) {
                return self.copy_range(0, self.len(), to);
            }
            let words = self.item.slice::<[u8; WORD]>(CHARACTERS, self.bytes().div_ceil(WORD));
            super::copy_words(std::slice::from_raw_parts_mut(to.cast(), words.len()), words);
        }
        Some(())
    }

    /// Recurses once for each piece at most, and only short strings come here.
    #[inline(never)]
    unsafe fn copy_range<Unit: Width>(self, start: usize, length: usize, to: *mut Unit) -> Option<()> {
        // SAFETY: each representation has the fields that are read for it. A slice's parent is flat, so a rope is
        // always copied whole, and every range lies within its string.
        unsafe {
            let part = |offset| {
                let item = self.item.read::<Item>(offset);
                item.class().map(|(_, kind)| Text::new(item, kind))
            };
            let characters: *const u8 = match self.kind & STRING_REPRESENTATION {
                ROPE if length == self.len() => {
                    let left = part(STRING_FIRST)?;
                    left.copy_whole(to)?;
                    return part(STRING_SECOND)?.copy_whole(to.add(left.len()));
                }
                SEQUENTIAL => self.item.slice(CHARACTERS, 0).as_ptr(),
                EXTERNAL if self.kind & UNCACHED == 0 => self.item.read(STRING_SECOND),
                THIN => return part(STRING_FIRST)?.copy_range(start, length, to),
                SLICED => {
                    let offset = self.item.read::<Item>(STRING_SECOND).integer_bits() as usize;
                    return part(STRING_FIRST)?.copy_range(start + offset, length, to);
                }
                _ => return None,
            };
            let to = std::slice::from_raw_parts_mut(to, length);
            match self.is_latin1() {
                true => convert(std::slice::from_raw_parts(characters.add(start), length), to),
                false => convert(std::slice::from_raw_parts(characters.cast::<u16>().add(start), length), to),
            }
            Some(())
        }
    }
}

trait Width: Copy + Into<u16> {
    fn of(unit: u16) -> Self;
}

impl Width for u8 {
    #[inline]
    fn of(unit: u16) -> Self {
        unit as u8
    }
}

impl Width for u16 {
    #[inline]
    fn of(unit: u16) -> Self {
        unit
    }
}

#[inline(always)]
fn convert<From: Width, To: Width>(from: &[From], to: &mut [To]) {
    to.iter_mut().zip(from).for_each(|(to, &unit)| *to = To::of(unit.into()));
}
