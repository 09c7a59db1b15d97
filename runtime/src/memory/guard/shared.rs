//! Has shared buffers collected in time. One is freed only once every isolate that it reached has collected it.

use super::{allocator, young};
use crate::memory::{external, tidy};
use crate::{Agent, Remote};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};

/// Smaller buffers fill the heap with their objects soon enough, and are not counted.
pub(super) const SMALLEST_COUNTED: usize = 4 << 10;
/// A buffer of this size is worth a collection once its agent has gone quiet.
const WORTH_TIDYING: usize = 1 << 20;
/// How long an agent at its limit waits for the others to collect.
const COLLECTION_TIME: Duration = Duration::from_millis(250);

/// The agents that have received shared buffers, by id.
static RECEIVERS: Mutex<Option<FxHashMap<u32, Remote>>> = Mutex::new(None);

/// Lists the agent among [`RECEIVERS`] until it ends.
struct Receiver(u32);

impl Default for Receiver {
    fn default() -> Self {
        let agent = Agent::current();
        RECEIVERS.lock().get_or_insert_default().insert(agent.id, agent.remote());
        Self(agent.id)
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        RECEIVERS.lock().get_or_insert_default().remove(&self.0);
    }
}

pub(super) fn note_made(isolate: &mut v8::Isolate, bytes: usize) {
    external::note_shared(isolate, bytes);
    young::make_room(isolate, bytes);
    tidy_later(bytes);
}

/// Call before giving the isolate a shared buffer from a message. May collect garbage.
pub fn admit_shared_buffer(isolate: &mut v8::Isolate, bytes: usize) {
    allocator::forget_latest_allocation();
    if bytes >= SMALLEST_COUNTED {
        Agent::current().state::<Receiver>();
        external::note_retained(bytes);
        external::note_shared(isolate, 0);
        young::make_room(isolate, bytes);
        tidy_later(bytes);
    }
}

/// Call when a long string arrives. It takes so little of the heap that no collection may come to free it.
pub(crate) fn note_text(isolate: &mut v8::Isolate) {
    tidy_later(young::external_bytes(isolate));
}

fn tidy_later(bytes: usize) {
    if bytes >= WORTH_TIDYING {
        Agent::try_current().inspect(|agent| tidy::schedule(agent));
    }
}

/// Has the other agents collect, since their garbage may hold buffers that count towards this one's limit.
pub(super) fn collect_in_receivers() {
    let own = Agent::try_current().map(|agent| agent.id);
    let receivers: Vec<_> = RECEIVERS.lock().iter().flat_map(FxHashMap::values).cloned().collect();
    let (busy, all_done) = flume::bounded::<()>(0);
    for receiver in receivers.iter().filter(|receiver| Some(receiver.id()) != own) {
        let busy = busy.clone();
        receiver.post(move |scope| {
            scope.low_memory_notification();
            drop(busy);
        });
    }
    drop(busy);
    _ = all_done.recv_deadline(Instant::now() + COLLECTION_TIME);
}
