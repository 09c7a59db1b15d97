//! The tasks that a slot's worker has begun and not ended.

use super::Batch;
use std::sync::Arc;

pub struct Task<S> {
    pub id: u64,
    pub settings: Option<Arc<S>>,
    /// The worker has been asked to give it up.
    pub is_aborted: bool,
}

pub struct Running<S> {
    /// In the order in which they began. The latest are the likeliest to be looked for.
    pub tasks: Vec<Task<S>>,
    /// The worker is about to be terminated, and takes no more.
    pub is_stopping: bool,
}

impl<S> Running<S> {
    pub(super) fn new() -> Self {
        Self { tasks: Vec::new(), is_stopping: false }
    }

    pub(super) fn add(&mut self, task: &Batch<S>) {
        self.tasks.push(Task { id: task.id, settings: task.settings.clone(), is_aborted: false });
    }

    pub fn get(&mut self, id: u64) -> Option<&mut Task<S>> {
        self.tasks.iter_mut().rfind(|task| task.id == id)
    }

    pub fn remove(&mut self, id: u64) {
        if id != 0
            && let Some(index) = self.tasks.iter().rposition(|task| task.id == id)
        {
            self.tasks.remove(index);
        }
    }
}
