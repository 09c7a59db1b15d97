//! The memory that the loop's two halves share, so that neither calls the other just to ask.
//! `js/core/cells.js` has the same names in the same order, and says what each holds.
#![allow(unsafe_code, reason = "views the memory of typed arrays")]

use crate::bind::Scope;
use heddle_engine::isolate::MicrotaskCount;
use std::cell::Cell;

#[repr(C)]
pub struct Shared {
    pub next_timer: Cell<f64>,
    pub next_frame: Cell<f64>,
    pub visit_began: Cell<f64>,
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
    microtasks: MicrotaskCount,
    _memory: v8::SharedRef<v8::BackingStore>,
}

impl Cells {
    /// The result must be dropped before the context's isolate.
    pub fn new(buffer: v8::Local<v8::ArrayBuffer>, context: v8::Local<v8::Context>) -> Option<Self> {
        assert_eq!(buffer.byte_length(), size_of::<Shared>());
        Some(Self {
            shared: buffer.data()?.as_ptr().cast(),
            microtasks: MicrotaskCount::of(context)?,
            _memory: buffer.get_backing_store(),
        })
    }

    /// A buffer over the number of queued microtasks. With it, an empty checkpoint is one comparison.
    pub fn microtask_count<'s>(&self, scope: &Scope<'s, '_>) -> v8::Local<'s, v8::ArrayBuffer> {
        self.microtasks.as_buffer(scope)
    }

    /// Whether the agent left something in the isolate that a new context would not hide.
    pub fn has_lasting_effects(&self) -> bool {
        self.lasting_effects.get() != 0 || self.microtasks.get() != 0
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
