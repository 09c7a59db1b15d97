//! The lists of keys that messages name by number.
//!
//! The numbers hold for the whole process and never change, so a message reads the same wherever its port has
//! moved. Once the table is full, objects of further shapes carry their keys along.

use once_cell::sync::Lazy;
use parking_lot::RwLock;
use std::collections::HashMap;
use std::sync::Arc;

const MAX_SHAPES: usize = 4096;
const MAX_KEY_TEXT: usize = 2048;

pub type Keys = Arc<[Vec<u16>]>;

#[derive(Default)]
struct Table {
    numbers: HashMap<Keys, u32>,
    shapes: Vec<Keys>,
}

static TABLE: Lazy<RwLock<Table>> = Lazy::new(RwLock::default);

pub(super) fn register(keys: Keys) -> Option<u32> {
    if keys.iter().map(Vec::len).sum::<usize>() > MAX_KEY_TEXT {
        return None;
    }
    let mut table = TABLE.write();
    if let Some(&number) = table.numbers.get(&keys) {
        return Some(number);
    }
    let number = (table.shapes.len() < MAX_SHAPES).then_some(table.shapes.len() as u32)?;
    table.shapes.push(keys.clone());
    table.numbers.insert(keys, number);
    Some(number)
}

pub(super) fn keys(number: u32) -> Option<Keys> {
    TABLE.read().shapes.get(number as usize).cloned()
}
