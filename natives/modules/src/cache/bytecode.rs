//! V8's code caches. One is made after its script has run, so that it holds the functions that ran.

use super::pack::{Key, Payload};
use super::{Place, agents, folder};
use heddle_engine::lazy_functions::LazyFunctions;
use heddle_runtime::Agent;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Compiling this much is as quick as opening the cache, so a program that has no more never touches the disk.
const UNCACHED_BYTES: usize = 16 << 10;
/// Saving this much of an entry costs about as much as a few runs spend on compiling one function.
const BYTES_PER_FUNCTION: usize = 16 << 10;
const MOST_SCRIPTS: usize = 50_000;
/// Beside the numbers of the ways to compile a file.
const VM_KIND: u8 = u8::MAX - 1;

/// Call once for each source. Says whether it is to use the cache.
pub fn admit(length: usize) -> bool {
    static BYTES: AtomicUsize = AtomicUsize::new(0);
    BYTES.load(Relaxed) > UNCACHED_BYTES || BYTES.fetch_add(length, Relaxed) + length > UNCACHED_BYTES
}

/// One source, read in one way.
pub struct Request<'a> {
    place: Place,
    length: usize,
    key: &'a dyn Fn() -> Key,
    /// It is `node:vm`'s. Such a script can keep a context alive, and test runners compile it again for each test file.
    is_transient: bool,
}

impl<'a> Request<'a> {
    /// `key` is asked only when it is needed, which on a first run it is not.
    pub fn for_file(path: &str, goal: u8, length: usize, key: &'a dyn Fn() -> Key) -> Option<Self> {
        Some(Self { place: Place::of_file(path, goal)?, length, key, is_transient: false })
    }

    pub fn for_vm(path: &str, length: usize, key: &'a dyn Fn() -> Key) -> Option<Self> {
        Some(Self { is_transient: true, ..Self::for_file(path, VM_KIND, length, key)? })
    }

    pub fn read(&self, isolate: &mut v8::Isolate) -> Option<Payload> {
        if self.is_transient
            && let Some(earlier) = Agent::current().state::<Scripts>().0.borrow_mut().get_mut(&self.place.slot)
            && earlier.key == (self.key)()
        {
            earlier.save(isolate);
        }
        self.place.pack.read(self.place.slot, self.key)
    }

    /// Has the agent save the script later. `saved_bytes` is the size of the entry that it was loaded from, if any.
    pub fn watch(self, isolate: &mut v8::Isolate, script: v8::Local<v8::UnboundScript>, saved_bytes: Option<usize>) {
        let Self { place, length, key, is_transient } = self;
        if !folder::usable().is_some_and(|folder| folder.is_writable()) {
            return;
        }
        let is_wanted = saved_bytes.is_some() || place.is_worth_filling(length);
        if !is_wanted && !is_transient {
            return;
        }
        let scripts = Agent::current().state::<Scripts>();
        let mut scripts = scripts.0.borrow_mut();
        // An isolate that is given the same source again may answer with the same script.
        let is_new = |known: &Script| known.lazy.script_id() != script.script_id();
        if scripts.get(&place.slot).map_or(scripts.len() < MOST_SCRIPTS, is_new) {
            let handle = match is_transient {
                true => Handle::Weak(v8::Weak::new(isolate, script)),
                false => Handle::Strong(v8::Global::new(isolate, script)),
            };
            let lazy = LazyFunctions::watch(script.script_id());
            scripts.insert(place.slot, Script { place, key: key(), handle, is_wanted, saved_bytes, lazy });
        }
        agents::expect_saving();
    }
}

enum Handle {
    Strong(v8::Global<v8::UnboundScript>),
    Weak(v8::Weak<v8::UnboundScript>),
}

struct Script {
    place: Place,
    key: Key,
    handle: Handle,
    /// If not, it is saved only if this agent compiles it again.
    is_wanted: bool,
    saved_bytes: Option<usize>,
    lazy: LazyFunctions,
}

impl Script {
    /// Saves it if it has no entry, or has run many functions that its entry lacks. Says whether it did.
    fn save(&mut self, isolate: &mut v8::Isolate) -> bool {
        let (Place { pack, slot }, count) = (&self.place, self.lazy.count());
        if self.saved_bytes.is_some_and(|bytes| (count as usize) < 2 + bytes / BYTES_PER_FUNCTION) {
            return false;
        }
        v8::scope!(let scope, isolate);
        let script = match &self.handle {
            Handle::Strong(script) => Some(v8::Local::new(scope, script)),
            Handle::Weak(script) => script.to_local(scope),
        };
        let bytes = script.filter(|_| pack.claim(*slot, count)).and_then(|script| script.create_code_cache());
        // It is smaller if V8 has dropped the code of functions that have not run for minutes.
        let Some(bytes) = bytes.filter(|bytes| Some(bytes.len()) > self.saved_bytes) else { return false };
        pack.put(*slot, self.key, &bytes);
        self.saved_bytes = Some(bytes.len());
        true
    }
}

#[derive(Default)]
struct Scripts(RefCell<FxHashMap<u64, Script>>);

/// Says whether any of this agent's scripts was due.
pub fn save(isolate: &mut v8::Isolate) -> bool {
    let Some(agent) = Agent::try_current().filter(|_| folder::usable().is_some()) else { return false };
    let scripts = agent.state::<Scripts>();
    let mut scripts = scripts.0.borrow_mut();
    scripts.values_mut().filter(|script| script.is_wanted).fold(false, |any, script| script.save(isolate) | any)
}
