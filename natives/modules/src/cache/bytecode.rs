//! V8's code caches. One is made after its script has run, so that it holds the functions that ran.

use super::pack::{Key, Payload};
use super::{Place, agents};
use heddle_engine::lazy_functions::LazyFunctions;
use heddle_runtime::Agent;
use once_cell::sync::OnceCell;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Compiling this much is as quick as opening the cache, so a program that has no more never touches the disk.
const UNCACHED_BYTES: usize = 16 << 10;
/// Saving this much of an entry costs about as much as a few runs spend on compiling one function.
const BYTES_PER_FUNCTION: usize = 16 << 10;

/// Call once for each source. Says whether it is to use the cache.
pub fn admit(length: usize) -> bool {
    static BYTES: AtomicUsize = AtomicUsize::new(0);
    BYTES.load(Relaxed) > UNCACHED_BYTES || BYTES.fetch_add(length, Relaxed) + length > UNCACHED_BYTES
}

/// What a code cache is made from.
pub enum Unit {
    Module(v8::Global<v8::UnboundModuleScript>),
    Script(v8::Global<v8::UnboundScript>),
    Function(v8::Global<v8::Function>),
}

impl Unit {
    pub fn serialize<T>(&self, scope: &v8::PinScope<'_, '_, ()>, take: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let cache = match self {
            Self::Module(module) => v8::Local::new(scope, module).create_code_cache(),
            Self::Script(script) => v8::Local::new(scope, script).create_code_cache(),
            Self::Function(function) => v8::Local::new(scope, function).create_code_cache(),
        };
        cache.map(|cache| take(&cache))
    }
}

/// One source, read in one way.
pub struct Request<'a> {
    place: Place,
    text: &'a [u8],
    key: &'a OnceCell<Key>,
}

impl<'a> Request<'a> {
    /// `key` remembers the hash of `text`.
    pub fn new(path: &str, goal: u8, text: &'a [u8], key: &'a OnceCell<Key>) -> Option<Self> {
        Some(Self { place: Place::of_file(path, goal)?, text, key })
    }

    fn key(&self) -> Key {
        *self.key.get_or_init(|| super::key_of(&[self.text]))
    }

    pub fn read(&self) -> Option<Payload> {
        self.place.pack.read(self.place.slot, || self.key())
    }

    /// Has the agent save the script later. `saved_bytes` is the size of the entry that it was loaded from, if any.
    pub fn watch(self, saved_bytes: Option<usize>, script: impl FnOnce() -> (i32, Unit)) {
        let is_wanted = match saved_bytes {
            Some(_) => super::folder::usable().is_some_and(|folder| folder.is_writable()),
            None => self.place.is_worth_filling(self.text.len()),
        };
        if !is_wanted {
            return;
        }
        let ((script_id, unit), key, Self { place, .. }) = (script(), self.key(), self);
        let scripts = Agent::current().state::<Scripts>();
        let mut scripts = scripts.0.borrow_mut();
        // An isolate that is given the same source again answers with the same script.
        if scripts.get(&place.slot).is_none_or(|known| known.lazy.script_id() != script_id) {
            scripts.insert(place.slot, Script { place, key, unit, saved_bytes, lazy: LazyFunctions::watch(script_id) });
        }
        agents::expect_saving();
    }
}

struct Script {
    place: Place,
    key: Key,
    unit: Unit,
    saved_bytes: Option<usize>,
    lazy: LazyFunctions,
}

#[derive(Default)]
struct Scripts(RefCell<FxHashMap<u64, Script>>);

/// Saves each script of this agent that has no entry, or has run many functions that its entry lacks.
/// Says whether there was any.
pub fn save(isolate: &mut v8::Isolate) -> bool {
    let Some(agent) = Agent::try_current().filter(|_| super::folder::usable().is_some()) else { return false };
    let mut has_saved = false;
    for Script { place, key, unit, saved_bytes, lazy } in agent.state::<Scripts>().0.borrow_mut().values_mut() {
        let is_due = saved_bytes.is_none_or(|bytes| lazy.count() as usize >= 2 + bytes / BYTES_PER_FUNCTION);
        if is_due && place.pack.claim(place.slot, lazy.count()) {
            v8::scope!(let scope, isolate);
            unit.serialize(scope, |bytes| {
                // It is smaller if V8 has dropped the code of functions that have not run for minutes.
                if Some(bytes.len()) > *saved_bytes {
                    place.pack.put(place.slot, *key, bytes);
                    (*saved_bytes, has_saved) = (Some(bytes.len()), true);
                }
            });
        }
    }
    has_saved
}
