//! The tasks that V8 wants run on an isolate's own thread: `Atomics.waitAsync`, wasm compilation, finalizers and
//! steps of garbage collection. They are queued here, from any thread, and wake the loop.

use super::deadlines::Deadlines;
use crate::memory::guard::pages;
use heddle_engine::isolate::address;
use heddle_ipc::{Letter, Mailbox};
use once_cell::sync::Lazy;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::Arc;
use std::time::{Duration, Instant};

static BY_ISOLATE: Lazy<RwLock<FxHashMap<usize, Arc<V8Tasks>>>> = Lazy::new(RwLock::default);

thread_local! {
    /// The queue of the isolate that this thread is creating, whose address is not known yet.
    static UNDER_CONSTRUCTION: RefCell<Option<Arc<V8Tasks>>> = const { RefCell::new(None) };
}

#[derive(Default)]
struct Queue {
    by_deadline: Deadlines<v8::Task>,
    mailbox: Option<Arc<Mailbox>>,
}

#[derive(Default)]
pub struct V8Tasks(Mutex<Queue>);

impl V8Tasks {
    pub fn create_isolate(params: v8::CreateParams) -> (v8::OwnedIsolate, Arc<Self>) {
        let tasks = Arc::<Self>::default();
        UNDER_CONSTRUCTION.set(Some(tasks.clone()));
        let isolate = v8::Isolate::new(params);
        BY_ISOLATE.write().insert(address(&isolate), tasks.clone());
        UNDER_CONSTRUCTION.take();
        (isolate, tasks)
    }

    /// Call before disposing of the isolate: its tasks must not outlive it, and its address will be used again.
    pub fn forget(&self, isolate: &v8::Isolate) {
        BY_ISOLATE.write().remove(&address(isolate));
        let tasks = self.0.lock().by_deadline.take_all();
        drop(tasks);
    }

    pub fn wake_through(&self, mailbox: Option<Arc<Mailbox>>) {
        self.0.lock().mailbox = mailbox;
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.0.lock().by_deadline.earliest()
    }

    pub fn take_due(&self, now: Instant) -> Option<v8::Task> {
        self.0.lock().by_deadline.take_due(now)
    }

    fn post(&self, task: v8::Task, deadline: Instant) {
        let mut queue = self.0.lock();
        queue.by_deadline.add(deadline, task);
        if let Some(mailbox) = &queue.mailbox {
            mailbox.post(Letter::Nudge);
        }
    }
}

pub struct Platform;

impl v8::PlatformImpl for Platform {
    fn post_delayed_task(&self, isolate: *mut c_void, task: v8::Task, seconds: f64) {
        let delay = Duration::try_from_secs_f64(seconds.max(0.0)).ok();
        let Some(deadline) = delay.and_then(|delay| Instant::now().checked_add(delay)) else { return };
        if let Some(tasks) = BY_ISOLATE.read().get(&isolate.addr()) {
            return tasks.post(task, deadline);
        }
        UNDER_CONSTRUCTION.with_borrow(|tasks| tasks.as_ref().map(|tasks| tasks.post(task, deadline)));
    }

    fn post_non_nestable_delayed_task(&self, isolate: *mut c_void, task: v8::Task, seconds: f64) {
        self.post_delayed_task(isolate, task, seconds);
    }

    fn post_task(&self, isolate: *mut c_void, task: v8::Task) {
        self.post_delayed_task(isolate, task, 0.0);
    }

    fn post_non_nestable_task(&self, isolate: *mut c_void, task: v8::Task) {
        self.post_delayed_task(isolate, task, 0.0);
    }

    /// The platform is created without idle tasks, so V8 posts none.
    fn post_idle_task(&self, _: *mut c_void, _: v8::IdleTask) {}

    fn wrap_page_allocator(&self) -> bool {
        true
    }

    fn on_allocate_pages(&self, _: usize, alignment: usize, access: v8::PagePermission) -> bool {
        pages::may_allocate(alignment, access)
    }

    fn on_pages_allocated(&self, start: *mut c_void, _: usize, _: v8::PagePermission) {
        pages::note_allocated(start.addr());
    }

    fn on_set_permissions(&self, start: *mut c_void, bytes: usize, access: v8::PagePermission) -> bool {
        pages::may_set_access(start.addr(), bytes, access)
    }

    fn on_free_pages(&self, start: *mut c_void, _: usize) {
        pages::note_freed(start.addr());
    }
}
