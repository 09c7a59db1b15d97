//! Gives each stack microtasks of its own. All share one context, and so one queue, whose contents are swapped.

use crate::isolate::{MICROTASK_COUNT_OFFSET, address};
use crate::layout::*;
use std::cell::RefCell;

/// The count, the capacity, the index of the first and the buffer.
type Contents = [usize; 4];

pub struct Microtasks {
    queue: *mut u8,
    /// Queues that never run. Each holds the microtasks of a suspended stack, where the collector sees them.
    holders: RefCell<Vec<v8::MicrotaskQueueHandle>>,
    free: RefCell<Vec<*mut Contents>>,
}

/// What a suspended stack had.
pub struct Parked<'s> {
    holder: Option<*mut Contents>,
    suppressions: i32,
    is_running: bool,
    /// A stack trace takes its `async` frames from this.
    current: v8::Local<'s, v8::Data>,
}

fn contents_of(queue: *const v8::MicrotaskQueue) -> *mut Contents {
    queue.cast_mut().wrapping_byte_add(MICROTASK_COUNT_OFFSET).cast()
}

fn current_slot(isolate: &v8::Isolate) -> *mut usize {
    std::ptr::with_exposed_provenance_mut(address(isolate) + CURRENT_MICROTASK)
}

/// # Safety
/// The value is a microtask or `undefined`.
unsafe fn set_current(isolate: &v8::Isolate, value: v8::Local<v8::Data>) {
    // SAFETY: a handle points at a word, and a root needs no write barrier.
    unsafe { current_slot(isolate).write(std::ptr::from_ref::<v8::Data>(&value).cast::<usize>().read()) };
}

impl Microtasks {
    /// The result must be dropped before the isolate.
    pub fn of(context: v8::Local<v8::Context>) -> Option<Self> {
        let queue = std::ptr::from_ref(context.get_microtask_queue()?).cast_mut().cast();
        Some(Self { queue, holders: RefCell::default(), free: RefCell::default() })
    }

    /// Leaves the queue empty and not running.
    pub fn park<'s>(&self, scope: &mut v8::PinScope<'s, '_>) -> Parked<'s> {
        let contents = contents_of(self.queue.cast());
        // SAFETY: the build has checked the offsets. A queue that is running reads its contents anew for each microtask.
        unsafe {
            let holder = ((*contents)[0] > 0).then(|| self.take_holder(scope));
            holder.inspect(|&holder| std::ptr::swap(holder, contents));
            let root = std::mem::transmute::<*mut usize, v8::Local<v8::Data>>(current_slot(scope));
            let current = v8::Local::new(scope, root);
            set_current(scope, v8::undefined(scope).into());
            Parked {
                holder,
                suppressions: self.queue.add(QUEUE_SUPPRESSIONS).cast::<i32>().replace(0),
                is_running: self.queue.add(QUEUE_IS_RUNNING).cast::<bool>().replace(false),
                current,
            }
        }
    }

    /// The queue must be empty.
    pub fn unpark(&self, isolate: &v8::Isolate, parked: Parked) {
        // SAFETY: as in `park`.
        unsafe {
            if let Some(holder) = parked.holder {
                std::ptr::swap(holder, contents_of(self.queue.cast()));
                self.free.borrow_mut().push(holder);
            }
            self.queue.add(QUEUE_SUPPRESSIONS).cast::<i32>().write(parked.suppressions);
            self.queue.add(QUEUE_IS_RUNNING).cast::<bool>().write(parked.is_running);
            set_current(isolate, parked.current);
        }
    }

    /// Drops the microtasks that wait.
    pub fn clear(&self) {
        // SAFETY: as in `park`.
        unsafe { (*contents_of(self.queue.cast()))[0] = 0 };
    }

    fn take_holder(&self, isolate: &mut v8::Isolate) -> *mut Contents {
        let free = self.free.borrow_mut().pop();
        free.unwrap_or_else(|| {
            let holder = v8::MicrotaskQueue::new(isolate, v8::MicrotasksPolicy::Explicit);
            let contents = contents_of(&raw const *holder);
            self.holders.borrow_mut().push(holder);
            contents
        })
    }
}
