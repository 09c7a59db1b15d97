//! Keeps two busy threads off one core while another is free.
//!
//! Linux tends to put threads that wake each other on the same core, and takes tens of milliseconds to part them.
//! No thread stays confined: each is only moved, and is then free to run anywhere again.

use heddle_ipc::cores::{self, current_core};
use nix::sched::{sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;
use std::time::{Duration, Instant};

/// A move costs about as much as this many wake-ups.
const CROWDED_LETTERS: u32 = 8;
const SHORTEST_STAY: Duration = Duration::from_millis(1);
const LONGEST_STAY: Duration = Duration::from_millis(500);

/// Moves the calling thread elsewhere if it is on `core`.
fn leave(core: usize) {
    let this_thread = Pid::from_raw(0);
    let Ok(allowed) = sched_getaffinity(this_thread) else { return };
    let mut others = allowed;
    if current_core() == core && others.unset(core).and_then(|()| sched_setaffinity(this_thread, &others)).is_ok() {
        _ = sched_setaffinity(this_thread, &allowed);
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
