//! Puts each isolate's compiled code within 2 GiB of V8's built-ins, so that it calls them directly.
//!
//! V8 asks for an address inside the binary, which is taken, so the kernel gives one far away. V8 then calls through a
//! table, or maps the built-ins a second time. It does so still for the isolates that find no room here.

use nix::libc::{self, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How far a direct call reaches.
const REACH: usize = 2 << 30;
/// The first range ends up to this far short of that, at random.
const LARGEST_GAP: usize = 128 << 20;

unsafe extern "C" {
    /// The linker's marks for where the binary begins and ends.
    safe static __executable_start: u8;
    safe static _end: u8;
}

/// Ranges are laid from the top down, away from the C library's heap. V8 itself asks again for those that it has freed.
static TAKEN: AtomicUsize = AtomicUsize::new(0);

/// Only a code range is asked for inside the binary (heap/code-range.cc). The kernel may pass over any hint.
pub fn improve_hint(hint: *mut c_void, bytes: usize, alignment: usize) -> *mut c_void {
    let binary = (&raw const __executable_start).addr()..(&raw const _end).addr();
    if !binary.contains(&hint.addr()) {
        return hint;
    }
    // V8 maps a little more than it needs, to align it.
    let step = bytes + 2 * alignment;
    let depth = TAKEN.fetch_add(step, Relaxed) + step + gap();
    match (binary.start + REACH).checked_sub(depth).filter(|&start| start > binary.end) {
        Some(start) => std::ptr::without_provenance_mut(start),
        None => hint,
    }
}

fn gap() -> usize {
    static GAP: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
        let mut random = 0_usize;
        // SAFETY: it writes at most that many bytes.
        unsafe { libc::getrandom((&raw mut random).cast(), size_of::<usize>(), 0) };
        random % LARGEST_GAP
    });
    *GAP
}
