//! What an isolate knows or can do, but V8's API does not offer.

use crate::layout::{EXTERNAL_MEMORY_PRESSURE, NEW_SPACE};
use std::ffi::c_void;

unsafe extern "C" {
    /// The constructor of a `StrongRootAllocatorBase`, whose one field is the isolate's heap.
    #[link_name = symbol!(construct_root_allocator)]
    fn find_heap(heap: *mut *mut c_void, isolate: v8::UnsafeRawIsolatePtr);
    #[link_name = symbol!(collect_garbage)]
    fn collect(heap: *mut c_void, space: i32, reason: i32, flags: i32, checks_limit: bool, checks_progress: bool);
    /// V8's own generated code reads the count through this.
    #[link_name = symbol!(microtask_count_offset)]
    pub(crate) safe static MICROTASK_COUNT_OFFSET: usize;
}

/// The number by which V8 names the isolate to its platform.
#[inline]
pub fn address(isolate: &v8::Isolate) -> usize {
    // SAFETY: the type is a transparent pointer.
    unsafe { std::mem::transmute::<v8::UnsafeRawIsolatePtr, *mut c_void>(isolate.as_raw_isolate_ptr()) }
        .expose_provenance()
}

#[inline]
pub(crate) fn heap_of(isolate: &v8::Isolate) -> *mut c_void {
    let mut heap = std::ptr::null_mut();
    // SAFETY: the signature is V8's.
    unsafe { find_heap(&mut heap, isolate.as_raw_isolate_ptr()) };
    heap
}

/// Collects the young generation. V8 must be free to collect: not while it reads a context from the snapshot.
pub fn scavenge(isolate: &mut v8::Isolate) {
    // SAFETY: the signature is V8's, and this is the call that V8 makes before it allocates a buffer (heap.cc).
    unsafe { collect(heap_of(isolate), NEW_SPACE, EXTERNAL_MEMORY_PRESSURE, 0, true, true) }
}

/// How many microtasks wait in an isolate's default queue. Must be dropped before that isolate.
pub struct MicrotaskCount(*const i32);

impl MicrotaskCount {
    pub fn of(context: v8::Local<v8::Context>) -> Option<Self> {
        let queue = std::ptr::from_ref(context.get_microtask_queue()?);
        Some(Self(queue.cast::<i32>().wrapping_byte_add(MICROTASK_COUNT_OFFSET)))
    }

    #[inline]
    pub fn get(&self) -> i32 {
        // SAFETY: the default queue neither moves nor dies before its isolate.
        unsafe { self.0.read() }
    }

    /// A buffer over the count, which is one `i32`. Whoever gets it must only read it.
    pub fn as_buffer<'s>(&self, scope: &v8::PinScope<'s, '_>) -> v8::Local<'s, v8::ArrayBuffer> {
        extern "C" fn keep(_: *mut c_void, _: usize, _: *mut c_void) {}
        let (count, nothing) = (self.0.cast_mut().cast(), std::ptr::null_mut());
        // SAFETY: as in `get`.
        let memory = unsafe { v8::ArrayBuffer::new_backing_store_from_ptr(count, size_of::<i32>(), keep, nothing) };
        v8::ArrayBuffer::with_backing_store(scope, &memory.make_shared())
    }
}
