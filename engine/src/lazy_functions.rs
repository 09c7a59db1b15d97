//! Counts the functions that V8 has had to parse since their script was loaded: those that a code cache lacked.
//! Only a binary that has the overrides counts any.

use rustc_hash::FxHashMap;
use std::cell::RefCell;

thread_local!(pub(crate) static BY_SCRIPT: RefCell<FxHashMap<i32, u32>> = RefCell::default());

/// The count for a script of this thread's isolate, which lasts as long as this does.
pub struct LazyFunctions {
    script_id: i32,
}

impl LazyFunctions {
    pub fn watch(script_id: i32) -> Self {
        BY_SCRIPT.with_borrow_mut(|counts| counts.insert(script_id, 0));
        Self { script_id }
    }

    pub fn script_id(&self) -> i32 {
        self.script_id
    }

    pub fn count(&self) -> u32 {
        BY_SCRIPT.with_borrow(|counts| counts.get(&self.script_id).copied().unwrap_or(0))
    }
}

impl Drop for LazyFunctions {
    fn drop(&mut self) {
        BY_SCRIPT.with_borrow_mut(|counts| counts.remove(&self.script_id));
    }
}
