//! The memory that the loop's two halves share, so that neither calls the other just to ask.
//! `js/core/cells.js` has the same indexes, and says what each holds.
#![allow(unsafe_code, reason = "views the memory of typed arrays, and lends V8's count of microtasks to one")]

use crate::bind::Scope;
use std::cell::Cell;
use std::ffi::c_void;

#[repr(C)]
pub struct Shared {
    pub next_timer: Cell<f64>,
    pub next_frame: Cell<f64>,
    pub phase_began: Cell<f64>,
    pub holds: Cell<i32>,
    pub jobs: Cell<i32>,
    pub tasks: Cell<i32>,
    pub immediates: Cell<i32>,
    pub awaited_immediates: Cell<i32>,
    pub closes: Cell<i32>,
    pub closing: Cell<i32>,
    pub waiting: Cell<i32>,
    lasting_effects: Cell<i32>,
    _urgent: Cell<i32>,
}

pub struct Cells {
    shared: *const Shared,
    microtasks: *const i32,
    _memory: v8::SharedRef<v8::BackingStore>,
}

unsafe extern "C" {
    /// `v8::internal::MicrotaskQueue::kSizeOffset`, which V8's own generated code reads the count through.
    #[link_name = "_ZN2v88internal14MicrotaskQueue11kSizeOffsetE"]
    safe static MICROTASK_COUNT_OFFSET: usize;
}

impl Cells {
    /// The result must be dropped before the context's isolate.
    pub fn new(buffer: v8::Local<v8::ArrayBuffer>, context: v8::Local<v8::Context>) -> Option<Self> {
        assert_eq!(buffer.byte_length(), size_of::<Shared>());
        let queue = std::ptr::from_ref(context.get_microtask_queue()?);
        Some(Self {
            shared: buffer.data()?.as_ptr().cast(),
            microtasks: queue.cast::<i32>().wrapping_byte_add(MICROTASK_COUNT_OFFSET),
            _memory: buffer.get_backing_store(),
        })
    }

    /// A buffer over the number of queued microtasks. With it, an empty checkpoint is one comparison.
    pub fn microtask_count<'s>(&self, scope: &Scope<'s, '_>) -> v8::Local<'s, v8::ArrayBuffer> {
        extern "C" fn keep(_: *mut c_void, _: usize, _: *mut c_void) {}
        let (count, nothing) = (self.microtasks.cast_mut().cast(), std::ptr::null_mut());
        // SAFETY: this is the isolate's default queue, which neither moves nor dies before it. Only the core
        // gets the buffer, and only reads it.
        let memory = unsafe { v8::ArrayBuffer::new_backing_store_from_ptr(count, size_of::<i32>(), keep, nothing) };
        v8::ArrayBuffer::with_backing_store(scope, &memory.make_shared())
    }

    /// Whether the agent left something in the isolate that a new context would not hide.
    pub fn has_lasting_effects(&self) -> bool {
        // SAFETY: as in `microtask_count`.
        self.lasting_effects.get() != 0 || unsafe { self.microtasks.read() } != 0
    }
}

impl std::ops::Deref for Cells {
    type Target = Shared;

    #[inline]
    fn deref(&self) -> &Shared {
        // SAFETY: `_memory` keeps the buffer, whose size was checked and which `malloc` aligned.
        // Scripts on this thread write to it, which `Cell` allows.
        unsafe { &*self.shared }
    }
}
