//! An agent's environment variables. The process's own are only ever read, since changing them is not thread-safe.

use indexmap::IndexMap;
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;

/// Packages read `process.env` in hot loops, and a container may have hundreds of variables.
type Variables = Arc<IndexMap<String, String, FxBuildHasher>>;

static INHERITED: Lazy<Variables> = Lazy::new(|| {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    collect(std::env::vars_os().map(|(name, value)| (text(name), text(value))))
});

/// Of two variables with one name the first counts, as for `getenv`.
fn collect(pairs: impl IntoIterator<Item = (String, String)>) -> Variables {
    let mut variables = IndexMap::default();
    pairs.into_iter().for_each(|(name, value)| _ = variables.entry(name).or_insert(value));
    Arc::new(variables)
}

/// A clone shares its variables with the original. The default has those of the process.
#[derive(Clone, Default)]
pub struct Environment(Arc<Mutex<Option<Variables>>>);

impl Environment {
    pub fn of(variables: Vec<(String, String)>) -> Self {
        Self(Arc::new(Mutex::new(Some(collect(variables)))))
    }

    /// The same variables, changed separately from now on.
    pub fn copy(&self) -> Self {
        Self(Arc::new(Mutex::new(self.0.lock().clone())))
    }

    fn with<T>(&self, action: impl FnOnce(&mut Variables) -> T) -> T {
        action(self.0.lock().get_or_insert_with(|| INHERITED.clone()))
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.with(|variables| variables.get(name).cloned())
    }

    pub fn set(&self, name: impl Into<String>, value: impl Into<String>) {
        self.with(|variables| Arc::make_mut(variables).insert(name.into(), value.into()));
    }

    pub fn remove(&self, name: &str) {
        self.with(|variables| Arc::make_mut(variables).shift_remove(name));
    }

    pub fn entries(&self) -> Vec<(String, String)> {
        self.with(|variables| IndexMap::clone(variables).into_iter().collect())
    }
}
