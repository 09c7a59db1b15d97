//! Strings and buffers that use a blob in place, and keep its memory alive.
#![allow(unsafe_code, reason = "lends memory to V8")]

use crate::clone::Memory;
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::ffi::c_void;

/// The memory behind each text that is lent, by the text's address, with how many strings use it.
static LENT: Lazy<Mutex<FxHashMap<usize, (Memory, usize)>>> = Lazy::new(Mutex::default);

extern "C" fn give_back<Unit>(start: *mut Unit, _length: usize) {
    let mut lent = LENT.lock();
    if let Some((_, borrowers)) = lent.get_mut(&start.addr()) {
        *borrowers -= 1;
        if *borrowers == 0 {
            let memory = lent.remove(&start.addr());
            drop((lent, memory));
        }
    }
}

fn holds(memory: &Memory, blob: &[u8]) -> bool {
    let (whole, part) = (memory.0.as_ptr_range(), blob.as_ptr_range());
    whole.start.addr() <= part.start.addr() && part.end.addr() <= whole.end.addr()
}

pub fn text<'s>(
    scope: &v8::PinScope<'s, '_>,
    memory: Memory,
    blob: &[u8],
    is_wide: bool,
) -> Option<v8::Local<'s, v8::String>> {
    assert!(holds(&memory, blob));
    let start = blob.as_ptr().cast_mut();
    LENT.lock().entry(start.addr()).or_insert((memory, 0)).1 += 1;
    // SAFETY: `LENT` keeps the blob, which is aligned and never changes, until V8 calls `give_back`.
    unsafe {
        match is_wide {
            true => v8::String::new_external_twobyte_raw(scope, start.cast(), blob.len() / 2, give_back),
            false => v8::String::new_external_onebyte_raw(scope, start.cast(), blob.len(), give_back),
        }
    }
}

/// It is immutable.
pub fn buffer<'s>(scope: &mut v8::PinScope<'s, '_>, memory: Memory, blob: &[u8]) -> v8::Local<'s, v8::ArrayBuffer> {
    extern "C" fn release(_: *mut c_void, _: usize, memory: *mut c_void) {
        // SAFETY: V8 calls this once, with the box from below.
        drop(unsafe { Box::from_raw(memory.cast::<Memory>()) });
    }
    assert!(holds(&memory, blob));
    let buffer = if blob.is_empty() {
        v8::ArrayBuffer::new(scope, 0)
    } else {
        let (start, memory) = (blob.as_ptr().cast_mut().cast(), Box::into_raw(Box::new(memory)).cast());
        // SAFETY: the box keeps the blob alive.
        let store = unsafe { v8::ArrayBuffer::new_backing_store_from_ptr(start, blob.len(), release, memory) };
        v8::ArrayBuffer::with_backing_store(scope, &store.make_shared())
    };
    heddle_engine::heap::make_buffer_immutable(scope, buffer);
    buffer
}

/// The bytes of a buffer that is not shared. Run no script while holding them.
pub fn contents<'a>(buffer: &'a v8::Local<v8::ArrayBuffer>) -> &'a [u8] {
    // SAFETY: the buffer has that many bytes, and no other thread writes to them.
    buffer
        .data()
        .map_or(&[], |start| unsafe { std::slice::from_raw_parts(start.cast().as_ptr(), buffer.byte_length()) })
}

/// For new memory that is about to be filled. Reads at random wait far less in huge pages. Unlike `MADV_HUGEPAGE`, this
/// leaves no advice behind for whatever gets the addresses next.
pub fn use_huge_pages(memory: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    const MADV_COLLAPSE: i32 = 25;
    let head = memory.as_ptr().align_offset(HUGE_PAGE).min(memory.len());
    for page in memory[head..].as_chunks_mut::<HUGE_PAGE>().0 {
        // SAFETY: the page is ours, and the advice changes no contents. The kernel takes only a page that is in use.
        unsafe {
            page.as_mut_ptr().write_volatile(0);
            nix::libc::madvise(page.as_mut_ptr().cast(), HUGE_PAGE, MADV_COLLAPSE);
        }
    }
}
