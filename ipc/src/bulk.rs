//! Copies very large buffers on several cores.

use crate::cores;
use std::mem::MaybeUninit;

/// Each takes a thread a millisecond or more.
const PIECE: usize = 8 << 20;
/// More would only wait for the memory.
const MOST_THREADS: usize = 4;

/// Fills `to`, with the help of the cores that are free if it is very large.
pub fn copy(from: &[u8], to: &mut [MaybeUninit<u8>]) {
    let threads = (from.len() / PIECE).min(MOST_THREADS);
    if threads < 2 {
        to.write_copy_of_slice(from);
        return;
    }
    let pieces = parking_lot::Mutex::new(to.chunks_mut(PIECE).zip(from.chunks(PIECE)));
    let work = || std::iter::from_fn(|| pieces.lock().next()).for_each(|(to, from)| _ = to.write_copy_of_slice(from));
    std::thread::scope(|scope| {
        for _ in 0..(threads - 1).min(cores::available().saturating_sub(cores::awake())) {
            // If it cannot start, the others do its share.
            _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}
