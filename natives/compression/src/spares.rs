//! Library contexts kept for the next caller, since making one costs as much as coding a kilobyte.
//! They belong to the process, so an idle agent holds none.

use parking_lot::Mutex;

const MOST_KEPT: usize = 4;

pub struct Spares<T>(Mutex<Vec<T>>);

impl<T> Spares<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Never waits for another thread.
    pub fn take(&self, suits: impl Fn(&T) -> bool) -> Option<T> {
        let mut spares = self.0.try_lock()?;
        spares.iter().rposition(suits).map(|index| spares.remove(index))
    }

    /// The next user must get the same results from it as from a new one. The oldest spare makes room.
    pub fn keep(&self, spare: T) {
        let Some(mut spares) = self.0.try_lock() else { return };
        if spares.len() == MOST_KEPT {
            spares.remove(0);
        }
        spares.push(spare);
    }
}
