//! One thread's row of the trace. A slice is written when it ends, so each track knows those that are open.

use super::Phase;
use super::file::{self, Quoted};
use parking_lot::Mutex;
use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

const BUFFER_BYTES: usize = 32 << 10;
/// A phase that ran no task is left out unless it took this long.
const NOTABLE: Duration = Duration::from_micros(50);

/// The thread that ends the process closes the tracks of all the others.
static OPEN: Mutex<BTreeMap<u32, Arc<Mutex<Track>>>> = Mutex::new(BTreeMap::new());

thread_local!(static CURRENT: RefCell<Option<Arc<Mutex<Track>>>> = const { RefCell::new(None) });

pub struct Slice {
    pub name: Cow<'static, str>,
    pub began: Instant,
    pub flow: Option<u64>,
}

pub struct Track {
    id: u32,
    /// Whole events, each after a comma.
    events: Vec<u8>,
    phase: Option<(Phase, Instant)>,
    has_run_task: bool,
    task: Option<Slice>,
}

/// Tracks are shown in the order of their `rank`.
pub fn open(name: &str, rank: u64) {
    static NEXT_ID: AtomicU32 = AtomicU32::new(1);
    let id = NEXT_ID.fetch_add(1, Relaxed);
    let mut track = Track { id, events: Vec::new(), phase: None, has_run_task: false, task: None };
    track.describe("thread_sort_index", format_args!("\"sort_index\":{rank}"));
    track.set_name(name);
    let track = Arc::new(Mutex::new(track));
    OPEN.lock().insert(id, track.clone());
    CURRENT.set(Some(track));
}

pub fn is_open() -> bool {
    CURRENT.with_borrow(Option::is_some)
}

#[cold]
#[inline(never)]
pub fn with_current(change: impl FnOnce(&mut Track)) {
    CURRENT.with_borrow(|track| track.as_ref().map(|track| change(&mut track.lock())));
}

pub fn close_current() {
    if let Some(track) = CURRENT.take() {
        let id = track.lock().close();
        OPEN.lock().remove(&id);
    }
}

pub fn close_all() {
    OPEN.lock().values().for_each(|track| _ = track.lock().close());
}

impl Track {
    fn describe(&mut self, property: &str, entry: std::fmt::Arguments) {
        _ = write!(
            self.events,
            ",\n{{\"ph\":\"M\",\"pid\":1,\"tid\":{},\"name\":\"{property}\",\"args\":{{{entry}}}}}",
            self.id
        );
    }

    /// The name goes out at once, so that a trace which is cut short still has it.
    pub fn set_name(&mut self, name: &str) {
        self.describe("thread_name", format_args!("\"name\":{}", Quoted(name)));
        self.flush();
    }

    pub fn usual_task(&self) -> &'static str {
        self.phase.map_or("task", |(phase, _)| phase.names().1)
    }

    pub fn enter(&mut self, next: Option<Phase>) {
        self.end_task();
        let has_run_task = std::mem::take(&mut self.has_run_task);
        if let Some((phase, began)) = self.phase.filter(|(_, began)| has_run_task || began.elapsed() > NOTABLE) {
            self.write("phase", &Slice { name: phase.names().0.into(), began, flow: None });
        }
        self.phase = next.map(|phase| (phase, Instant::now()));
    }

    pub fn begin_task(&mut self, name: Cow<'static, str>, flow: Option<u64>) {
        self.end_task();
        self.has_run_task = true;
        self.task = Some(Slice { name, began: Instant::now(), flow });
    }

    pub fn end_task(&mut self) {
        if let Some(task) = self.task.take() {
            self.write("task", &task);
        }
    }

    /// Writes a slice that ends now, and at which its flow arrives.
    pub fn write(&mut self, category: &str, slice: &Slice) {
        self.write_event(category, slice, "flow_in");
    }

    pub fn write_departure(&mut self, slice: &Slice) {
        self.write_event("message", slice, "flow_out");
    }

    fn write_event(&mut self, category: &str, Slice { name, began, flow }: &Slice, direction: &str) {
        let (id, time, duration) = (self.id, file::time_of(*began), file::Micros(began.elapsed()));
        let events = &mut self.events;
        _ = write!(events, ",\n{{\"ph\":\"X\",\"pid\":1,\"tid\":{id},\"ts\":{time},\"dur\":{duration}");
        if let Some(flow) = flow {
            _ = write!(events, ",\"bind_id\":\"{flow:#x}\",\"{direction}\":true");
        }
        _ = write!(events, ",\"cat\":\"{category}\",\"name\":{}}}", Quoted(name));
        if events.len() >= BUFFER_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if !file::append(&self.events) {
            super::IS_ON.store(false, Relaxed);
        }
        self.events.clear();
    }

    /// Returns the track's id.
    fn close(&mut self) -> u32 {
        self.enter(None);
        self.flush();
        self.id
    }
}
