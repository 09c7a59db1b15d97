//! Which cores reused threads run on.
//!
//! While workers come and go, some spare is always making its next context, which takes longer than a short worker's
//! whole life. So a worker begins on the core of its parent, which is usually about to wait for it, and spares prepare
//! elsewhere.

use heddle_ipc::cores::current_core;
use heddle_runtime::available_cores;
use heddle_runtime::placement::{leave, wake_on};
use nix::unistd::Pid;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static PARENTS_CORE: AtomicUsize = AtomicUsize::new(0);

/// Has the sleeping `thread` begin on the caller's core, if `wake` wakes it.
pub fn wake_here<T>(thread: Pid, wake: impl FnOnce() -> T) -> T {
    let core = current_core();
    PARENTS_CORE.store(core, Relaxed);
    wake_on(core, thread, wake)
}

/// Runs `prepare` away from the core on which workers begin, unless each other core has a spare waiting its turn.
pub fn aside(prepare: impl FnOnce()) {
    static ASIDE: AtomicUsize = AtomicUsize::new(0);
    if ASIDE.fetch_add(1, Relaxed) < (available_cores() - 1) * 2 {
        leave(PARENTS_CORE.load(Relaxed));
    }
    prepare();
    ASIDE.fetch_sub(1, Relaxed);
}
