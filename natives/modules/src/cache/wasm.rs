//! Compiled WebAssembly. V8 gives one module to all who compile the same bytes, as long as that module lives. So this
//! keeps recent ones alive, and restores one from the disk just before V8 would compile it.
#![allow(unsafe_code, reason = "vouches to V8 for saved code")]

use super::{Place, agents, key_of};
use heddle_engine::wasm::{self, Compilation, Hooks};
use parking_lot::Mutex;
use std::sync::Arc;

/// A smaller module is not worth a file.
const LEAST_BYTES: usize = 4 << 10;
const MOST_MODULES: usize = 16;
const MOST_BYTES: usize = 64 << 20;
const MOST_LOOKUPS: usize = 1024;

/// The newest is last.
static MODULES: Mutex<Vec<Arc<v8::CompiledWasmModule>>> = Mutex::new(Vec::new());
/// The name of each module that has been looked for, and the size of its entry.
static SAVED_BYTES: Mutex<Vec<(String, usize)>> = Mutex::new(Vec::new());

pub fn start() {
    wasm::set_hooks(Hooks { before_compiling: restore, on_module: keep });
}

/// Tells modules apart well enough to find a file, without reading them whole.
fn name_of(bytes: &[u8]) -> String {
    let (head, tail) = (&bytes[..LEAST_BYTES], &bytes[bytes.len() - LEAST_BYTES..]);
    format!("wasm {} {:x}", bytes.len(), u128::from_le_bytes(key_of(&[head, tail])))
}

fn restore(compilation: &Compilation) {
    /// Others wait while a module is restored, and then find it in V8.
    static RESTORING: Mutex<()> = Mutex::new(());
    let bytes = compilation.bytes;
    if bytes.len() < LEAST_BYTES {
        return;
    }
    heddle_runtime::drop_even_if_abandoned(RESTORING.lock(), |_| {
        let name = name_of(bytes);
        let looked_up = SAVED_BYTES.lock();
        if looked_up.len() >= MOST_LOOKUPS || looked_up.iter().any(|(known, _)| *known == name) {
            return;
        }
        drop(looked_up);
        let saved = Place::new(&name, ()).and_then(|place| place.pack.read(place.slot, || key_of(&[bytes])));
        // SAFETY: the entry is whole, was written by this user, and has the hash of these bytes for its key.
        let restored = saved.filter(|saved| unsafe { compilation.restore(saved) });
        SAVED_BYTES.lock().push((name, restored.map_or(0, |saved| saved.len())));
    });
}

fn keep(module: v8::CompiledWasmModule) {
    let bytes = module.get_wire_bytes_ref();
    if bytes.len() < LEAST_BYTES || heddle_runtime::is_inspected() {
        return;
    }
    let mut modules = MODULES.lock();
    if modules.iter().any(|known| std::ptr::eq(known.get_wire_bytes_ref(), bytes)) {
        return;
    }
    modules.push(module.into());
    let total = |modules: &[Arc<v8::CompiledWasmModule>]| -> usize {
        modules.iter().map(|module| module.get_wire_bytes_ref().len()).sum()
    };
    let fits = |&first: &usize| modules.len() - first <= MOST_MODULES && total(&modules[first..]) <= MOST_BYTES;
    let first = (0..modules.len()).find(fits).unwrap_or(modules.len() - 1);
    let _dropped: Vec<_> = modules.drain(..first).collect();
    drop(modules);
    agents::save_at_exit();
    agents::write_when_quiet();
}

/// Optimizing has cost far more than this does, so even a first run saves.
pub fn save() {
    let modules = MODULES.lock().clone();
    for module in modules {
        let bytes = module.get_wire_bytes_ref();
        let name = name_of(bytes);
        let is_writable = super::folder::usable().is_some_and(|folder| folder.is_writable());
        let Some(place) = Place::new(&name, ()).filter(|_| is_writable) else { return };
        let code = wasm::serialize(&module);
        let mut sizes = SAVED_BYTES.lock();
        // Each run optimizes a little more.
        let outgrown = sizes.iter_mut().find(|(known, saved)| *known == name && code.len() > saved + saved / 32);
        if let Some((_, saved)) = outgrown {
            *saved = code.len();
            place.pack.put(place.slot, key_of(&[bytes]), &code);
        }
    }
}
