//! The characters of a string in any of V8's representations (objects/string.h), without flattening it.

use super::Item;

const LENGTH: usize = 12;
const CHARACTERS: usize = 16;
/// A rope's left half, a slice's parent, or the string that a thin one stands for.
const FIRST: usize = 16;
/// A rope's right half, a slice's offset, or an external string's characters.
const SECOND: usize = 24;

// objects/instance-type.h
const REPRESENTATION: u16 = 7;
const SEQUENTIAL: u16 = 0;
const ROPE: u16 = 1;
const EXTERNAL: u16 = 2;
const SLICED: u16 = 3;
const THIN: u16 = 5;
const ONE_BYTE: u16 = 8;
const UNCACHED: u16 = 16;

#[derive(Clone, Copy)]
pub struct Text<'h> {
    item: Item<'h>,
    kind: u16,
}

enum Characters<'h> {
    Latin1(&'h [u8]),
    Utf16(&'h [u16]),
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
        unsafe { self.item.read::<u32>(LENGTH) as usize }
    }

    #[inline]
    pub fn is_latin1(self) -> bool {
        self.kind & ONE_BYTE != 0
    }

    /// For a string that [`Self::is_latin1`].
    #[inline]
    pub fn append_latin1(self, out: &mut Vec<u8>) -> Option<()> {
        if self.kind & (REPRESENTATION | ONE_BYTE) == SEQUENTIAL | ONE_BYTE {
            // SAFETY: a sequential string holds its characters.
            out.extend_from_slice(unsafe { self.item.slice(CHARACTERS, self.len()) });
            return Some(());
        }
        self.visit(0, self.len(), &mut |piece| match piece {
            Characters::Latin1(piece) => out.extend_from_slice(piece),
            Characters::Utf16(piece) => out.extend(piece.iter().map(|&unit| unit as u8)),
        })
    }

    pub fn append_utf16(self, out: &mut Vec<u16>) -> Option<()> {
        self.visit(0, self.len(), &mut |piece| match piece {
            Characters::Latin1(piece) => out.extend(piece.iter().map(|&unit| u16::from(unit))),
            Characters::Utf16(piece) => out.extend_from_slice(piece),
        })
    }

    /// Recurses once for each piece at most, and only short strings come here.
    fn visit(self, start: usize, length: usize, piece: &mut impl FnMut(Characters<'h>)) -> Option<()> {
        // SAFETY: each representation has the fields that are read for it. A slice's parent is flat, so a rope is
        // always visited whole, and every range lies within its string.
        unsafe {
            let part = |offset| {
                let item = self.item.read::<Item>(offset);
                item.class().map(|(_, kind)| Text::new(item, kind))
            };
            let characters: *const u8 = match self.kind & REPRESENTATION {
                SEQUENTIAL => self.item.slice(CHARACTERS, 0).as_ptr(),
                EXTERNAL if self.kind & UNCACHED == 0 => self.item.read(SECOND),
                THIN => return part(FIRST)?.visit(start, length, piece),
                SLICED => {
                    let offset = self.item.read::<Item>(SECOND).integer_bits() as usize;
                    return part(FIRST)?.visit(start + offset, length, piece);
                }
                ROPE if length == self.len() => {
                    return [part(FIRST)?, part(SECOND)?].iter().try_for_each(|half| half.visit(0, half.len(), piece));
                }
                _ => return None,
            };
            piece(match self.is_latin1() {
                true => Characters::Latin1(std::slice::from_raw_parts(characters.add(start), length)),
                false => Characters::Utf16(std::slice::from_raw_parts(characters.cast::<u16>().add(start), length)),
            });
            Some(())
        }
    }
}
