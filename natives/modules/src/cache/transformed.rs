//! The JavaScript that was made from TypeScript or JSX. An entry has the number of positions that are mapped, four
//! numbers for each, and then the text.

use super::{Place, key_of};
use crate::source::{Code, Position};
use crate::text::Text;
use crate::typescript::{self, Failure, Settings};
use std::path::Path;

/// Beside the numbers of the ways to compile.
const KIND: u8 = u8::MAX;
const PAIR_BYTES: usize = 16;

pub fn transform(path: &Path, source: &str, is_module: bool) -> Result<Code, Failure> {
    let settings = Settings::of(path);
    let transform = || typescript::transform(path, source, is_module, &settings);
    let Some(place) = path.to_str().and_then(|path| Place::of_file(path, KIND)) else { return transform() };
    let key = || key_of(&[source.as_bytes(), format!("{path:?} {is_module} {settings:?}").as_bytes()]);
    if let Some(code) = place.pack.read(place.slot, key).and_then(|entry| decode(&entry)) {
        return Ok(code);
    }
    let code = transform()?;
    if place.is_worth_filling(source.len()) {
        place.pack.put(place.slot, key(), &encode(&code));
    }
    Ok(code)
}

fn encode(Code { text, mapping }: &Code) -> Vec<u8> {
    let numbers = mapping.iter().flat_map(|(made, original)| [made.line, made.column, original.line, original.column]);
    let mut bytes: Vec<u8> = [mapping.len() as u32].into_iter().chain(numbers).flat_map(u32::to_le_bytes).collect();
    bytes.extend(text.utf8.as_bytes());
    bytes
}

fn decode(entry: &[u8]) -> Option<Code> {
    let (count, rest) = entry.split_first_chunk()?;
    let (pairs, text) = rest.split_at_checked(u32::from_le_bytes(*count) as usize * PAIR_BYTES)?;
    let pair = |numbers: &[[u8; 4]; 4]| {
        let [line, column, original_line, original_column] = numbers.map(u32::from_le_bytes);
        (Position { line, column }, Position { line: original_line, column: original_column })
    };
    let mapping = pairs.as_chunks().0.as_chunks().0.iter().map(pair).collect();
    Some(Code { mapping, text: Text::new(std::str::from_utf8(text).ok()?.into()) })
}
