//! The store behind `caches`: https://w3c.github.io/ServiceWorker/#cache-objects
//! It matches requests, so that each operation is atomic. All else about an entry is opaque text from JavaScript.

use crate::memory::Frozen;
use heddle_runtime::bind::{Binding, Call, Error, FromJs, List, Resource, Result, Scope, Value};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

const QUOTA: usize = 512 << 20;
/// Roughly what an entry takes beyond its text and body.
const ENTRY_OVERHEAD: usize = 256;

pub const BINDING: Binding = Binding {
    name: "caches",
    install: |exports| {
        exports.value("quota", QUOTA);
        exports.function("names", names);
        exports.function("open", open);
        exports.function("deleteCache", delete_cache);
        exports.function("find", find);
        exports.function("put", put);
        exports.function("deleteEntries", delete_entries);
    },
};

type SharedCache = Arc<Mutex<Cache>>;

/// The caches that have a name.
struct Storage {
    by_name: BTreeMap<String, u64>,
    /// By the number in `by_name`, which is their order of creation.
    by_age: BTreeMap<u64, (String, SharedCache)>,
    /// The sum of their sizes.
    size: usize,
}

/// Lock this before a cache, never after.
static STORAGE: Mutex<Storage> = Mutex::new(Storage { by_name: BTreeMap::new(), by_age: BTreeMap::new(), size: 0 });

impl Storage {
    fn get(&self, name: &str) -> Option<SharedCache> {
        Some(self.by_age[self.by_name.get(name)?].1.clone())
    }

    fn create(&mut self, name: String) -> SharedCache {
        let (age, cache) = (self.by_age.last_key_value().map_or(0, |(last, _)| last + 1), SharedCache::default());
        self.by_name.insert(name.clone(), age);
        self.by_age.insert(age, (name, cache.clone()));
        cache
    }

    /// A cache that a script still holds goes on working, but no longer counts against the others.
    fn delete(&mut self, name: &str) -> Option<SharedCache> {
        let (_, cache) = self.by_age.remove(&self.by_name.remove(name)?)?;
        let mut deleted = cache.lock();
        deleted.is_deleted = true;
        self.size -= deleted.size;
        drop(deleted);
        Some(cache)
    }

    /// Keeps the total size true across a change to `cache`. `change` also gets the most that the cache may hold.
    fn update<T>(&mut self, cache: &SharedCache, change: impl FnOnce(&mut Cache, usize) -> T) -> T {
        let counted = |cache: &Cache| if cache.is_deleted { 0 } else { cache.size };
        let mut cache = cache.lock();
        let others = self.size - counted(&cache);
        let outcome = change(&mut cache, QUOTA.saturating_sub(others));
        self.size = others + counted(&cache);
        outcome
    }
}

/// Names and combined values in turn.
type Headers = Vec<String>;

fn header<'h>(headers: &'h Headers, name: &str) -> Option<&'h String> {
    headers.chunks_exact(2).find(|pair| pair[0] == name).map(|pair| &pair[1])
}

struct Query {
    url: String,
    headers: Headers,
    ignore_search: bool,
    ignore_vary: bool,
}

struct Entry {
    /// The request, as the query that finds the entries which this one replaces.
    request: Query,
    /// The names in the response's Vary header.
    vary: Vec<String>,
    record: String,
    body: Option<Frozen>,
}

impl Entry {
    fn size(&self) -> usize {
        ENTRY_OVERHEAD + 2 * self.record.len() + self.body.as_ref().map_or(0, Frozen::size)
    }

    fn varies_like(&self, query: &Query) -> bool {
        query.ignore_vary
            || self.vary.iter().all(|name| header(&self.request.headers, name) == header(&query.headers, name))
    }
}

/// The items of an array of mixed types.
fn items<'s, const COUNT: usize>(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<[Value<'s>; COUNT]> {
    List::<Value>::from_js(scope, value)?.0.try_into().map_err(|_| Error::type_error("Expected a tuple"))
}

impl<'s> FromJs<'s> for Query {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        let [url, headers, ignore_search, ignore_vary] = items(scope, value)?;
        Ok(Self {
            url: String::from_js(scope, url)?,
            headers: List::from_js(scope, headers)?.0,
            ignore_search: ignore_search.is_true(),
            ignore_vary: ignore_vary.is_true(),
        })
    }
}

impl<'s> FromJs<'s> for Entry {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        let [request, vary, record, body] = items(scope, value)?;
        Ok(Self {
            request: Query::from_js(scope, request)?,
            vary: List::from_js(scope, vary)?.0,
            record: String::from_js(scope, record)?,
            body: Option::from_js(scope, body)?,
        })
    }
}

#[derive(Default)]
struct Cache {
    /// By URL, and then by when they were put.
    entries: BTreeMap<Key, Entry>,
    puts: u64,
    size: usize,
    is_deleted: bool,
}

type Key = (String, u64);

impl Cache {
    /// The entries that match, oldest first.
    fn matches(&self, query: Option<&Query>) -> Vec<(&Key, &Entry)> {
        let from = |url: &str| self.entries.range((Bound::Included((url.to_owned(), 0)), Bound::Unbounded));
        let exactly = |url: &str| from(url).take_while(|(key, _)| key.0 == url).collect::<Vec<_>>();
        let mut found = match query {
            None => self.entries.iter().collect(),
            Some(query) if query.ignore_search => {
                let path = query.url.split_once('?').map_or(&*query.url, |(path, _)| path);
                let prefix = format!("{path}?");
                exactly(path)
                    .into_iter()
                    .chain(from(&prefix).take_while(|(key, _)| key.0.starts_with(&prefix)))
                    .collect()
            }
            Some(query) => exactly(&query.url),
        };
        found.retain(|(_, entry)| query.is_none_or(|query| entry.varies_like(query)));
        found.sort_unstable_by_key(|(key, _)| key.1);
        found
    }

    fn remove(&mut self, query: &Query) -> Vec<(Key, Entry)> {
        let keys: Vec<Key> = self.matches(Some(query)).into_iter().map(|(key, _)| key.clone()).collect();
        let removed: Vec<_> = keys.iter().filter_map(|key| self.entries.remove_entry(key)).collect();
        self.size -= removed.iter().map(|(_, entry)| entry.size()).sum::<usize>();
        removed
    }

    fn insert(&mut self, key: Key, entry: Entry) {
        self.size += entry.size();
        self.entries.insert(key, entry);
    }

    /// Stores all of `entries` or none. The error is the name of a DOMException.
    fn put(&mut self, entries: Vec<Entry>, room: usize) -> std::result::Result<(), &'static str> {
        let mut batch = Cache::default();
        for entry in entries {
            let rivals = batch.entries.range((entry.request.url.clone(), 0)..=(entry.request.url.clone(), u64::MAX));
            if rivals
                .into_iter()
                .any(|(_, rival)| rival.varies_like(&entry.request) || entry.varies_like(&rival.request))
            {
                return Err("InvalidStateError");
            }
            self.puts += 1;
            batch.insert((entry.request.url.clone(), self.puts), entry);
        }
        let replaced: Vec<_> = batch.entries.values().flat_map(|entry| self.remove(&entry.request)).collect();
        if self.size + batch.size > room {
            replaced.into_iter().for_each(|(key, entry)| self.insert(key, entry));
            return Err("QuotaExceededError");
        }
        batch.entries.into_iter().for_each(|(key, entry)| self.insert(key, entry));
        Ok(())
    }
}

fn names(call: &mut Call) -> Result<()> {
    let names = STORAGE.lock().by_age.values().map(|(name, _)| name.clone()).collect();
    call.reply(List::<String>(names))
}

/// `open(name, create)`
fn open(call: &mut Call) -> Result<()> {
    let (name, create): (String, bool) = (call.arg(0)?, call.arg(1)?);
    let mut storage = STORAGE.lock();
    let cache = storage.get(&name).or_else(|| create.then(|| storage.create(name)));
    drop(storage);
    call.reply(cache.map(Resource::new))
}

fn delete_cache(call: &mut Call) -> Result<()> {
    let name: String = call.arg(0)?;
    let deleted = STORAGE.lock().delete(&name);
    call.reply(deleted.is_some())
}

/// `find(cache, query, limit)`. Without a cache it searches them all, and without a query it finds everything.
fn find(call: &mut Call) -> Result<()> {
    let caches: Vec<SharedCache> = match call.arg::<Option<Resource<SharedCache>>>(0)? {
        Some(cache) => vec![(*cache).clone()],
        None => STORAGE.lock().by_age.values().map(|(_, cache)| cache.clone()).collect(),
    };
    let (query, limit): (Option<Query>, usize) = (call.arg(1)?, call.arg(2)?);
    let mut found = Vec::new();
    for cache in caches {
        let cache = cache.lock();
        let matches = cache.matches(query.as_ref()).into_iter().take(limit - found.len());
        found.extend(matches.map(|(_, entry)| (entry.record.clone(), entry.body.clone())));
    }
    call.reply(List(found))
}

/// `put(cache, entries)`: nothing, or why they were refused.
fn put(call: &mut Call) -> Result<()> {
    let (cache, List(entries)): (Resource<SharedCache>, _) = (call.arg(0)?, call.arg(1)?);
    let outcome = STORAGE.lock().update(&cache, |cache, room| cache.put(entries, room));
    call.reply(outcome.err())
}

fn delete_entries(call: &mut Call) -> Result<()> {
    let (cache, query): (Resource<SharedCache>, Query) = (call.arg(0)?, call.arg(1)?);
    let removed = STORAGE.lock().update(&cache, |cache, _| cache.remove(&query));
    call.reply(!removed.is_empty())
}
