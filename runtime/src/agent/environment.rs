//! An agent's environment variables. The process's own are only ever read, since changing them is not thread-safe.

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use std::sync::Arc;

type Variables = Arc<Vec<(String, String)>>;

static INHERITED: Lazy<Variables> = Lazy::new(|| {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    Arc::new(std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect())
});

/// A clone shares its variables with the original. The default has those of the process.
#[derive(Clone, Default)]
pub struct Environment(Arc<Mutex<Option<Variables>>>);

impl Environment {
    pub fn of(variables: Vec<(String, String)>) -> Self {
        Self(Arc::new(Mutex::new(Some(Arc::new(variables)))))
    }

    /// The same variables, changed separately from now on.
    pub fn copy(&self) -> Self {
        Self(Arc::new(Mutex::new(self.0.lock().clone())))
    }

    fn with<T>(&self, action: impl FnOnce(&mut Variables) -> T) -> T {
        action(self.0.lock().get_or_insert_with(|| INHERITED.clone()))
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.with(|variables| variables.iter().find(|(known, _)| known == name).map(|(_, value)| value.clone()))
    }

    pub fn set(&self, name: impl Into<String>, value: impl Into<String>) {
        let (name, value) = (name.into(), value.into());
        self.with(|variables| {
            let variables = Arc::make_mut(variables);
            match variables.iter_mut().find(|(known, _)| *known == name) {
                Some(variable) => variable.1 = value,
                None => variables.push((name, value)),
            }
        });
    }

    pub fn remove(&self, name: &str) {
        self.with(|variables| Arc::make_mut(variables).retain(|(known, _)| known != name));
    }

    pub fn entries(&self) -> Vec<(String, String)> {
        self.with(|variables| variables.to_vec())
    }
}
