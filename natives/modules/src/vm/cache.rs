//! `cachedData`. V8 checks a code cache against the length of the source alone, and trusts its contents,
//! so ours begins with a version and with a hash of both the source and the cache.

use heddle_runtime::bind::Bytes;
use std::hash::{DefaultHasher, Hash, Hasher};
use v8::script_compiler::CachedData;

const VERSION: &[u8; 8] = b"heddle\0\x01";

/// `subject` is the source, with whatever else decides what it compiles to.
fn digest(subject: &str, payload: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    (subject, payload).hash(&mut hasher);
    hasher.finish().to_le_bytes()
}

pub fn seal(subject: &str, cache: Option<v8::UniqueRef<CachedData>>) -> Bytes {
    Bytes(cache.map_or_else(Vec::new, |payload| [VERSION, &digest(subject, &payload), &payload[..]].concat()))
}

/// V8's part, if it was made for this subject and is whole.
pub fn open<'a>(subject: &str, sealed: &'a [u8]) -> Option<&'a [u8]> {
    let (hash, payload) = sealed.strip_prefix(VERSION)?.split_first_chunk()?;
    (*hash == digest(subject, payload)).then_some(payload)
}
