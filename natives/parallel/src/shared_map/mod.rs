//! The native half of `SharedMap`. `js/heddle/shared-map.js` is the other.
//!
//! A value is cloned before any lock is taken, and built with none held. What a call holds while V8 runs, it holds
//! through `drop_even_if_abandoned`.

mod budget;
mod clock;
mod cursor;
mod entry;
mod holdings;
mod key;
mod reaper;
mod store;
mod stripe;
mod token;

use cursor::Cursor;
use entry::{ABSENT, Contents};
use heddle_runtime::bind::{Binding, Call, Error, Resource, Result, Scope, Utf16, Value};
use heddle_runtime::messaging::{read_stored, write_stored};
use heddle_runtime::{admit_shared_buffer, drop_even_if_abandoned};
use key::KeyBytes;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;
use store::{Mode, Outcome, Store};

type Handle = Resource<Arc<Store>>;

/// An agent with a handle always hears how shared memory grows, since others may fill a map that it got empty.
const LEAST_ADMITTED: usize = 4 << 10;
/// A longer `ttl`, of over a century, is none.
const LONGEST_TTL: f64 = 4e18;

/// These last as long as the process.
static NAMED: Mutex<BTreeMap<Vec<u16>, Arc<Store>>> = Mutex::new(BTreeMap::new());

pub const BINDING: Binding = Binding {
    name: "sharedMap",
    install: |exports| {
        exports.function("open", open);
        exports.function("makeToken", |call| {
            let token = drop_even_if_abandoned(call.arg(0)?, |store: &mut Handle| token::make(call.scope, store));
            call.reply(token)
        });
        exports.function("redeem", redeem);
        exports.function("get", get::<true>);
        exports.function("peek", get::<false>);
        exports.function("has", |call| {
            with_key(call, |call, store, key| call.reply(store.find(key, &store.guard()).is_some()))
        });
        exports.function("set", |call| put(call, Mode::Set));
        exports.function("insert", |call| put(call, Mode::IfAbsent));
        exports.function("add", add);
        exports.function("update", update);
        exports.function("delete", |call| {
            with_key(call, |call, store, key| {
                let was_there = store.delete(key);
                note_size(call.scope, store);
                call.reply(was_there)
            })
        });
        exports.function("clear", |call| {
            drop_even_if_abandoned(call.arg(0)?, |store: &mut Handle| {
                let bytes = store.budget.taken();
                store.clear();
                store.budget.declare();
                // So the agent returns that memory to the system, once it is quiet.
                admit_shared_buffer(call.scope, bytes);
            });
            Ok(())
        });
        exports.function("size", |call| {
            let size = call.arg::<Handle>(0)?.len();
            call.reply(size)
        });
        exports.function("openCursor", |call| {
            let cursor = drop_even_if_abandoned(call.arg(0)?, |store: &mut Handle| Cursor::new(store));
            admit_shared_buffer(call.scope, cursor.bytes());
            call.reply(Resource::new(cursor))
        });
        exports.function("nextKeys", |call| {
            let keys = drop_even_if_abandoned(call.arg(0)?, |it: &mut Resource<Cursor>| it.next_keys(call.scope))?;
            call.reply(keys)
        });
    },
};

/// `open(name, maxBytes, ttl)`
fn open(call: &mut Call) -> Result<()> {
    let (name, max_bytes, ttl): (Option<Utf16>, _, Option<f64>) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let store = match name {
        Some(Utf16(name)) => NAMED.lock().entry(name).or_insert_with(Store::new).clone(),
        None => Store::new(),
    };
    let in_nanoseconds = |ttl: f64| if ttl * 1e6 > LONGEST_TTL { clock::NEVER } else { (ttl * 1e6).ceil() as u64 };
    store.configure(max_bytes, ttl.map(in_nanoseconds))?;
    reply_with_handle(call, store)
}

/// `redeem(token)`
fn redeem(call: &mut Call) -> Result<()> {
    let token = call.bytes(0)?;
    let store = token::find((token.as_ptr().addr(), token.len()));
    reply_with_handle(call, store.ok_or_else(|| Error::new("The SharedMap did not arrive"))?)
}

fn reply_with_handle(call: &mut Call, store: Arc<Store>) -> Result<()> {
    let bytes = store.budget.taken().max(LEAST_ADMITTED);
    call.reply(Resource::new(store))?;
    admit_shared_buffer(call.scope, bytes);
    Ok(())
}

/// Has the collector hear of a map that has grown. May collect garbage.
#[inline]
fn note_size(scope: &mut Scope, store: &Store) {
    if store.budget.declare() {
        admit_shared_buffer(scope, store.budget.taken());
    }
}

/// For a call whose first arguments are a handle and a key.
#[inline]
fn with_key(call: &mut Call, action: impl FnOnce(&mut Call, &Arc<Store>, &[u8]) -> Result<()>) -> Result<()> {
    drop_even_if_abandoned((call.arg::<Handle>(0)?, KeyBytes::new()), |(store, bytes)| {
        let key = call.arg(1)?;
        key::encode(call.scope, key, bytes)?;
        action(call, store, bytes)
    })
}

/// The key's version and a copy of its value.
#[inline]
fn read<'s>(scope: &mut Scope<'s, '_>, store: &Store, key: &[u8], is_use: bool) -> Result<Option<(u64, Value<'s>)>> {
    drop_even_if_abandoned(store.guard(), |guard| {
        loop {
            let Some(entry) = store.find(key, guard) else { return Ok(None) };
            if is_use {
                entry.note_use();
            }
            let version = entry.version();
            let value = match &entry.contents {
                Contents::Number(bits) => v8::Number::new(scope, f64::from_bits(bits.load(Acquire))).into(),
                Contents::Light(stored) => read_stored(scope, stored)?,
                Contents::Heavy(heavy) => match heavy.lend() {
                    Some(stored) => drop_even_if_abandoned(stored, |stored| read_stored(scope, stored))?,
                    None => continue,
                },
            };
            return Ok(Some((version, value)));
        }
    })
}

#[inline]
fn write<'s>(
    scope: &mut Scope<'s, '_>,
    store: &Arc<Store>,
    key: &[u8],
    value: Value<'s>,
    mode: Mode,
) -> Result<Outcome> {
    let contents = match value.try_cast::<v8::Number>() {
        Ok(number) => Contents::number(number.value()),
        Err(_) => Contents::new(write_stored(scope, value)?),
    };
    let outcome = store.write(key, contents, mode);
    note_size(scope, store);
    outcome
}

/// `get(handle, key, absent)`. Only a use keeps an entry from eviction.
fn get<const IS_USE: bool>(call: &mut Call) -> Result<()> {
    with_key(call, |call, store, key| {
        let value = match read(call.scope, store, key, IS_USE)? {
            Some((_, value)) => value,
            None => call.arg(2)?,
        };
        call.reply(value)
    })
}

/// `(handle, key, value)`. Returns whether it was written.
#[inline]
fn put(call: &mut Call, mode: Mode) -> Result<()> {
    with_key(call, |call, store, key| {
        let value = call.arg(2)?;
        let outcome = write(call.scope, store, key, value, mode)?;
        call.reply(!matches!(outcome, Outcome::Conflict))
    })
}

/// `add(handle, key, amount)`
fn add(call: &mut Call) -> Result<()> {
    with_key(call, |call, store, key| {
        let amount: f64 = call.arg(2)?;
        if let Outcome::Sum(sum) = store.write(key, Contents::number(0.0 + amount), Mode::Add)? {
            return call.reply(sum);
        }
        note_size(call.scope, store);
        call.reply(0.0 + amount)
    })
}

/// `update(handle, key, change, conflict)`: one attempt. Returns `conflict` if another writer came between.
fn update(call: &mut Call) -> Result<()> {
    with_key(call, |call, store, key| {
        let (change, undefined): (v8::Local<v8::Function>, Value) = (call.arg(2)?, v8::undefined(call.scope).into());
        let (version, old) = read(call.scope, store, key, true)?.unwrap_or((ABSENT, undefined));
        let new = change.call(call.scope, undefined, &[old]).ok_or(Error::THROWN)?;
        let result = match write(call.scope, store, key, new, Mode::IfVersion(version))? {
            Outcome::Conflict => call.arg(3)?,
            _ => new,
        };
        call.reply(result)
    })
}
