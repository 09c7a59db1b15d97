//! The natives for hashes and HMAC.

use crate::hasher::{Digest, Hasher, NAMES, algorithm};
use crate::sys::symmetric::{Table, hash_alias, is_hash_named, names_in};
use heddle_runtime::bind::{Bytes, Call, Error, List, Resource, Result, Value, bytes_of};
use std::cell::RefCell;

type Running = RefCell<Hasher>;

/// Lends `work` the argument's bytes. A string counts as its UTF-8.
fn with_input<T>(call: &mut Call, index: i32, work: impl FnOnce(&mut Call, &[u8]) -> Result<T>) -> Result<T> {
    let value: Value = call.arg(index)?;
    let Ok(text) = value.try_cast::<v8::String>() else { return work(call, bytes_of(value)?) };
    let mut short = [std::mem::MaybeUninit::uninit(); 1024];
    let utf8 = text.to_rust_cow_lossy(call.scope, &mut short);
    work(call, utf8.as_bytes())
}

/// As [`with_input`], for a key that may be absent.
fn with_key<T>(call: &mut Call, index: i32, work: impl FnOnce(&mut Call, Option<&[u8]>) -> Result<T>) -> Result<T> {
    if call.arg::<Value>(index)?.is_undefined() {
        return work(call, None);
    }
    with_input(call, index, |call, key| work(call, Some(key)))
}

fn write_out(call: &mut Call, index: i32, digest: &Digest) -> Result<()> {
    let length = digest.bytes().len();
    let room = call.bytes_mut(index)?.get_mut(..length).ok_or_else(|| Error::range("No room for the digest"))?;
    room.copy_from_slice(digest.bytes());
    call.reply(length)
}

pub fn digest(call: &mut Call) -> Result<()> {
    let hash = call.arg(0)?;
    let length = call.arg::<Option<usize>>(4)?.unwrap_or(usize::MAX);
    let digest = with_key(call, 1, |call, key| {
        with_input(call, 2, |_, data| Hasher::new(hash, key)?.finish(data.get(..length).unwrap_or(data)))
    })?;
    write_out(call, 3, &digest)
}

pub fn digest_job(call: &mut Call) -> Result<()> {
    let (hash, key, Bytes(data)) = (call.arg(0)?, call.arg::<Option<Bytes>>(1)?, call.arg(2)?);
    call.offload(3, move || {
        Ok(Bytes(Hasher::new(hash, key.as_ref().map(|key| &*key.0))?.finish(&data)?.bytes().to_vec()))
    })
}

pub fn start(call: &mut Call) -> Result<()> {
    let hash = call.arg(0)?;
    let hasher = with_key(call, 1, |_, key| Hasher::new(hash, key))?;
    call.reply(Resource::new(Running::new(hasher)))
}

pub fn update(call: &mut Call) -> Result<()> {
    let running: Resource<Running> = call.arg(0)?;
    let length = call.arg::<Option<usize>>(2)?.unwrap_or(usize::MAX);
    with_input(call, 1, |_, data| running.borrow_mut().absorb(data.get(..length).unwrap_or(data)))
}

fn copy_of_first(call: &mut Call) -> Result<Hasher> {
    call.arg::<Resource<Running>>(0)?.borrow().copy()
}

pub fn copy(call: &mut Call) -> Result<()> {
    let hasher = copy_of_first(call)?;
    call.reply(Resource::new(Running::new(hasher)))
}

pub fn finish(call: &mut Call) -> Result<()> {
    let digest = copy_of_first(call)?.finish(&[])?;
    write_out(call, 1, &digest)
}

pub fn squeeze(call: &mut Call) -> Result<()> {
    copy_of_first(call)?.squeeze(call.bytes_mut(1)?)
}

fn index_of(name: &str) -> Option<u8> {
    let name = hash_alias(name).unwrap_or(name);
    (0..NAMES.len() as u8).find(|&hash| algorithm(hash).is_ok_and(|algorithm| is_hash_named(algorithm, name)))
}

pub fn find(call: &mut Call) -> Result<()> {
    let hash = index_of(&call.arg::<String>(0)?);
    call.reply(hash)
}

pub fn names(call: &mut Call) -> Result<()> {
    call.reply(List(names_in(Table::Hashes).into_iter().filter(|name| index_of(name).is_some()).collect()))
}
