//! Checks the protocol under every interleaving that loom finds. Loom also fails any two uses of the parcel that are
//! not ordered.

use super::*;
use loom::thread;
use std::sync::Arc;

/// Offers a message that is made from its token, and says whether it was taken.
fn send(handoff: &Arc<Handoff>, epoch: u64, token: u32) -> thread::JoinHandle<bool> {
    let handoff = handoff.clone();
    thread::spawn(move || {
        let (mut message, has_part) = (Page::default(), token % 2 == 1);
        message.words = vec![token; token as usize];
        message.parts.extend(has_part.then_some(Part::Placeholder));
        let is_taken = handoff.give(epoch, token, &mut message);
        assert_eq!(message.parts.len(), usize::from(has_part && !is_taken), "a refused message must stay whole");
        is_taken
    })
}

/// Opens once, and returns the token of the message that came.
fn receive(handoff: &Handoff) -> Option<u32> {
    let mut received = None;
    let has_come = handoff.open_during(
        |has_come| has_come(),
        |handed| {
            let (token, mut page) = (handed.token(), Page::default());
            handed.append_to(&mut page);
            assert_eq!((page.words, page.parts.len()), (vec![token; token as usize], token as usize % 2));
            received = Some(token);
        },
    );
    assert_eq!(has_come, received.is_some());
    received
}

fn check(scenario: fn()) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(scenario);
}

#[test]
fn each_message_that_is_taken_arrives_once_and_whole() {
    static MOST_TAKEN: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
    check(|| {
        let handoff = Arc::new(Handoff::default());
        let senders = [1, 2].map(|token| (token, send(&handoff, handoff.epoch(), token)));
        let mut received = Vec::from_iter([receive(&handoff), receive(&handoff)].into_iter().flatten());
        received.sort_unstable();
        let taken = senders.into_iter().filter_map(|(token, sender)| sender.join().unwrap().then_some(token));
        assert_eq!(received, Vec::from_iter(taken));
        MOST_TAKEN.fetch_max(received.len(), Relaxed);
    });
    assert_eq!(MOST_TAKEN.load(Relaxed), 2, "no interleaving used the parcel twice");
}

#[test]
fn no_message_goes_by_an_outdated_route() {
    check(|| {
        let handoff = Arc::new(Handoff::default());
        let sender = send(&handoff, handoff.epoch(), 1);
        let before = receive(&handoff);
        handoff.outdate_routes();
        assert_eq!(receive(&handoff), None);
        assert_eq!(sender.join().unwrap(), before.is_some());
    });
}
