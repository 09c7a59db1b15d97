//! Checks the protocol under every interleaving that loom finds.

use super::*;
use loom::thread;

struct Agent {
    sleeper: Arc<Sleeper>,
    letters: AtomicUsize,
}

impl Agent {
    fn new(group: Option<Arc<Group>>) -> Arc<Self> {
        Arc::new(Self { sleeper: Sleeper::new(group), letters: AtomicUsize::new(0) })
    }

    fn post(&self) {
        self.letters.fetch_add(1, Relaxed);
        self.sleeper.wake();
    }

    /// Takes one letter, or returns false when the whole group is idle.
    fn receive(&self, is_idle: bool) -> bool {
        while self.letters.load(Relaxed) == 0 {
            match self.sleeper.lie_down(is_idle, || self.letters.load(Relaxed) > 0) {
                Rest::AllIdle => return false,
                Rest::Awake => thread::yield_now(),
                Rest::Asleep => {
                    self.sleeper.block(None);
                    self.sleeper.rise();
                }
            }
        }
        self.letters.fetch_sub(1, Relaxed);
        true
    }
}

fn check(scenario: fn()) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(scenario);
}

#[test]
fn no_wake_up_is_lost() {
    check(|| {
        let receiver = Agent::new(None);
        let senders = [receiver.clone(), receiver.clone()].map(|receiver| thread::spawn(move || receiver.post()));
        assert!(receiver.receive(false) && receiver.receive(false));
        senders.into_iter().for_each(|sender| sender.join().unwrap());
    });
}

#[test]
fn a_group_is_idle_only_after_its_last_message() {
    check(|| {
        let root = Agent::new(None);
        let worker = Agent::new(Some(root.sleeper.group()));
        let echo = thread::spawn({
            let (root, worker) = (root.clone(), worker.clone());
            move || {
                assert!(worker.receive(true));
                root.post();
                assert!(worker.receive(true));
            }
        });
        worker.post();
        assert!(root.receive(true), "idle with a reply on its way");
        assert!(!root.receive(true));
        worker.post();
        echo.join().unwrap();
    });
}

#[test]
fn the_root_outlasts_a_worker_that_ends() {
    check(|| {
        let root = Agent::new(None);
        let worker = Agent::new(Some(root.sleeper.group()));
        let ending = thread::spawn({
            let root = root.clone();
            move || {
                root.post();
                worker.sleeper.retire();
            }
        });
        assert!(root.receive(true));
        assert!(!root.receive(true));
        ending.join().unwrap();
    });
}
