//! Keeps two busy threads off one core while another is free.
//!
//! Linux tends to put threads that wake each other on the same core, and takes tens of milliseconds to part them.
//! No thread stays confined: each is only moved, and is then free to run anywhere again.

use heddle_ipc::cores::{self, current_core};
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;
use std::time::{Duration, Instant};

/// A move costs about as much as this many wake-ups.
const CROWDED_LETTERS: u32 = 8;
const SHORTEST_STAY: Duration = Duration::from_millis(1);
const LONGEST_STAY: Duration = Duration::from_millis(500);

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

/// Has the sleeping `thread` begin on `core`, if `wake` wakes it.
pub fn wake_on<T>(core: usize, thread: Pid, wake: impl FnOnce() -> T) -> T {
    let mut cores = CpuSet::new();
    confined(thread, |_| cores.set(core).map(|()| cores), wake)
}

/// Moves the calling thread elsewhere if it is on `core`.
pub fn leave(core: usize) {
    if current_core() == core {
        confined(Pid::from_raw(0), |mut cores| cores.unset(core).map(|()| cores), || ());
    }
}

/// Moves an agent that keeps getting letters from its own core, from a sender that is still awake.
#[derive(Default)]
pub struct Crowding {
    letters: u32,
    /// When it last moved, and how long it stays. That doubles while the kernel, which may know better, undoes the moves.
    last_move: Option<(Instant, Duration)>,
}

impl Crowding {
    #[inline]
    pub fn note_letter(&mut self, senders_core: usize) {
        let is_crowded = senders_core == current_core() && cores::suffice_for_several();
        self.letters = if is_crowded { self.letters + 1 } else { 0 };
        if self.letters == CROWDED_LETTERS {
            self.letters = 0;
            self.consider_leaving(senders_core);
        }
    }

    fn consider_leaving(&mut self, core: usize) {
        let stay = match self.last_move {
            Some((moved, stay)) if moved.elapsed() < stay => return,
            Some((moved, stay)) if moved.elapsed() < stay * 4 => (stay * 2).min(LONGEST_STAY),
            _ => SHORTEST_STAY,
        };
        leave(core);
        self.last_move = Some((Instant::now(), stay));
    }
}
