//! Which cores reused threads run on.
//!
//! While workers come and go, some spare is always making its next context, which takes longer than a short worker's
//! whole life. Linux tends to queue all of them on one core and leave the next idle. So a worker begins on the core of
//! its parent, which is usually about to wait for it, and spares prepare elsewhere. No thread stays confined.

use heddle_runtime::available_cores;
use nix::sched::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use nix::unistd::Pid;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static PARENTS_CORE: AtomicUsize = AtomicUsize::new(0);

/// Runs `action` while `thread` may use only the cores that `choose` makes of those that it has.
fn confined<T>(thread: Pid, choose: impl FnOnce(CpuSet) -> nix::Result<CpuSet>, action: impl FnOnce() -> T) -> T {
    let allowed =
        sched_getaffinity(thread).and_then(|allowed| sched_setaffinity(thread, &choose(allowed)?).map(|()| allowed));
    let outcome = action();
    if let Ok(allowed) = allowed {
        _ = sched_setaffinity(thread, &allowed);
    }
    outcome
}

/// Has the sleeping `thread` begin on the caller's core, if `wake` wakes it.
pub fn wake_here<T>(thread: Pid, wake: impl FnOnce() -> T) -> T {
    let here = |_| {
        let (core, mut cores) = (sched_getcpu()?, CpuSet::new());
        PARENTS_CORE.store(core, Relaxed);
        cores.set(core).map(|()| cores)
    };
    confined(thread, here, wake)
}

/// Runs `prepare` away from the core on which workers begin, unless each other core has a spare waiting its turn.
pub fn aside(prepare: impl FnOnce()) {
    static ASIDE: AtomicUsize = AtomicUsize::new(0);
    let core = PARENTS_CORE.load(Relaxed);
    if ASIDE.fetch_add(1, Relaxed) < (available_cores() - 1) * 2 && sched_getcpu() == Ok(core) {
        confined(Pid::from_raw(0), |mut cores| cores.unset(core).map(|()| cores), || ());
    }
    prepare();
    ASIDE.fetch_sub(1, Relaxed);
}
