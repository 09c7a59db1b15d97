//! The lists of keys that messages name by number.
//!
//! The numbers hold for the whole process and never change, so a message reads the same wherever its port has
//! moved. Once the table is full, objects of further shapes carry their keys along.

use once_cell::race::OnceBox;
use once_cell::sync::Lazy;
use parking_lot::RwLock;
use std::collections::HashMap;
use std::sync::Arc;

const MAX_SHAPES: usize = 4096;
const MAX_KEY_TEXT: usize = 2048;

pub type Keys = Arc<[Vec<u16>]>;

/// A sender asks for each of its hidden classes, and again after each full collection.
static NUMBERS: Lazy<RwLock<HashMap<Keys, u32>>> = Lazy::new(RwLock::default);
/// A receiver may ask for each message, so reading this writes nothing.
static KEYS: [OnceBox<Keys>; MAX_SHAPES] = [const { OnceBox::new() }; _];

pub(super) fn register(keys: Keys) -> Option<u32> {
    if keys.iter().map(Vec::len).sum::<usize>() > MAX_KEY_TEXT {
        return None;
    }
    let known = NUMBERS.read().get(&keys).copied();
    if known.is_some() || KEYS[MAX_SHAPES - 1].get().is_some() {
        return known;
    }
    let mut numbers = NUMBERS.write();
    let next = numbers.len();
    let free = KEYS.get(next)?;
    Some(*numbers.entry(keys).or_insert_with_key(|keys| {
        free.get_or_init(|| keys.clone().into());
        next as u32
    }))
}

pub(super) fn keys(number: u32) -> Option<&'static Keys> {
    KEYS.get(number as usize)?.get()
}
