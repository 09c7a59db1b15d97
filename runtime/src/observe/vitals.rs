//! What an agent publishes about itself, so that others can read it even while it is stuck.

use heddle_ipc::Gauge;
use nix::time::{ClockId, clock_gettime};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

#[derive(Clone, Default)]
pub struct Identity {
    pub kind: String,
    pub name: String,
    pub url: String,
}

impl Identity {
    /// What traces and debuggers call the agent with this id, such as `dedicated 2: resize`.
    pub fn title(&self, id: u32) -> String {
        const LONGEST_LABEL: usize = 100;
        let file =
            self.url.rsplit_once('/').filter(|_| !self.url.starts_with("data:")).map_or(&*self.url, |(_, file)| file);
        let label = if self.name.is_empty() { file } else { &self.name };
        format!("{} {id}: {}", self.kind, label.chars().take(LONGEST_LABEL).collect::<String>())
    }
}

/// Written on every turn, so it has cache lines of its own.
#[repr(align(128))]
pub(crate) struct Vitals {
    pub identity: Mutex<Identity>,
    pub ports: Mutex<FxHashMap<u32, Gauge>>,
    pub requests: AtomicUsize,
    /// As of its last sleep: whether a timer, a descriptor or `Atomics.notify` could wake it.
    pub is_alert: AtomicBool,
    born: Instant,
    /// While the agent has a thread: that thread's CPU clock, and what it read when the agent began.
    cpu: Mutex<Option<(ClockId, Duration)>>,
    /// Used, reserved, limit, and outside the heap.
    heap: [AtomicUsize; 4],
    /// In nanoseconds since `born`: when the current turn or wait began.
    since: AtomicU64,
    is_waiting: AtomicBool,
    idle: AtomicU64,
}

pub struct Stats {
    pub identity: Identity,
    pub uptime: Duration,
    pub cpu: Duration,
    pub idle: Duration,
    /// How long the current turn has kept the loop from its other tasks.
    pub lag: Duration,
    /// Used, reserved, limit, and outside the heap: as of the agent's last collection or sleep.
    pub heap: [usize; 4],
    pub messages: usize,
    pub requests: usize,
}

fn read(clock: ClockId) -> Duration {
    clock_gettime(clock).map_or(Duration::ZERO, Duration::from)
}

impl Default for Vitals {
    fn default() -> Self {
        Self {
            identity: Mutex::default(),
            ports: Mutex::default(),
            requests: 0.into(),
            is_alert: true.into(),
            born: Instant::now(),
            cpu: Mutex::default(),
            heap: Default::default(),
            since: 0.into(),
            is_waiting: false.into(),
            idle: 0.into(),
        }
    }
}

impl Vitals {
    /// Call on the agent's thread, when it begins and ends there.
    pub fn set_running(&self, is_running: bool) {
        // The id of a thread's own clock, as `pthread_getcpuclockid` makes it (linux/posix-timers.h).
        let clock = || ClockId::from_raw(!nix::unistd::gettid().as_raw() << 3 | 6);
        *self.cpu.lock() = is_running.then(clock).map(|clock| (clock, read(clock)));
    }

    pub fn note_heap(&self, isolate: &mut v8::Isolate) {
        let heap = isolate.get_heap_statistics();
        let outside = heap.external_memory() + crate::memory::external::made_in_all();
        let sizes = [heap.used_heap_size(), heap.total_heap_size(), heap.heap_size_limit(), outside];
        self.heap.iter().zip(sizes).for_each(|(cell, size)| cell.store(size, Relaxed));
    }

    /// A turn or a wait begins.
    #[inline]
    pub fn note_phase(&self, now: Instant, is_waiting: bool) {
        let now = now.saturating_duration_since(self.born).as_nanos() as u64;
        if self.is_waiting.load(Relaxed) {
            self.idle.store(self.idle.load(Relaxed) + now.saturating_sub(self.since.load(Relaxed)), Relaxed);
        }
        self.since.store(now, Relaxed);
        self.is_waiting.store(is_waiting, Relaxed);
    }

    /// Not counting a wait that is under way.
    pub fn idle_time(&self) -> Duration {
        Duration::from_nanos(self.idle.load(Relaxed))
    }

    pub fn stats(&self) -> Stats {
        let uptime = self.born.elapsed();
        let current = uptime.saturating_sub(Duration::from_nanos(self.since.load(Relaxed)));
        let (waiting, lag) =
            if self.is_waiting.load(Relaxed) { (current, Duration::ZERO) } else { (Duration::ZERO, current) };
        Stats {
            identity: self.identity.lock().clone(),
            uptime,
            cpu: self.cpu.lock().map_or(Duration::ZERO, |(clock, before)| read(clock).saturating_sub(before)),
            idle: (self.idle_time() + waiting).min(uptime),
            lag,
            heap: self.heap.each_ref().map(|size| size.load(Relaxed)),
            messages: self.ports.lock().values().map(Gauge::unread).sum(),
            requests: self.requests.load(Relaxed),
        }
    }
}

/// Has each collection publish the heap's size, and arrange for tidying up.
pub(crate) fn watch_heap(isolate: &mut v8::Isolate) {
    #[allow(unsafe_code, reason = "V8 passes the isolate as a pointer")]
    extern "C" fn note(
        isolate: v8::UnsafeRawIsolatePtr,
        _: v8::GCType,
        _: v8::GCCallbackFlags,
        _: *mut std::ffi::c_void,
    ) {
        if let Some(agent) = crate::Agent::try_current() {
            // SAFETY: V8 calls this on the isolate's own thread, once the collection is over.
            agent.remote.vitals().note_heap(&mut unsafe { v8::Isolate::from_raw_isolate_ptr(isolate) });
            crate::memory::tidy::schedule(&agent);
        }
    }
    isolate.add_gc_epilogue_callback(
        note,
        std::ptr::null_mut(),
        v8::GCType::kGCTypeScavenge | v8::GCType::kGCTypeMarkSweepCompact,
    );
}
