//! Sets aside what V8 keeps for the running stack: its handles, and where its frames begin.
//!
//! V8 does the same for a thread that gives up a `Locker`. It keeps those in a ring, which the collector and the
//! deoptimizer walk, and these archives join that ring. The stack guard is left out, so an interrupt reaches whichever
//! stack runs. So are the regular expressions' stack, on which no script runs, and the debugger's state.

use crate::isolate::address;
use crate::layout::*;
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{null_mut, with_exposed_provenance_mut};

unsafe extern "C" {
    #[link_name = symbol!(archive_handles)]
    fn archive_handles(handles: usize, to: *mut usize) -> *mut usize;
    #[link_name = symbol!(restore_handles)]
    fn restore_handles(handles: usize, from: *mut usize) -> *mut usize;
    #[link_name = symbol!(free_handles)]
    fn free_handles(handles: usize);
    #[link_name = symbol!(delete_array)]
    fn delete_array(block: *mut u8);
    #[link_name = symbol!(archive_top)]
    fn archive_top(isolate: usize, to: *mut usize) -> *mut usize;
    #[link_name = symbol!(restore_top)]
    fn restore_top(isolate: usize, from: *mut usize) -> *mut usize;
    #[link_name = symbol!(initialize_top)]
    fn initialize_top(isolate: usize);
    #[link_name = symbol!(archive_relocatables)]
    fn archive_relocatables(isolate: usize, to: *mut usize) -> *mut usize;
    #[link_name = symbol!(restore_relocatables)]
    fn restore_relocatables(isolate: usize, from: *mut usize) -> *mut usize;
}

/// V8's `ThreadState`.
#[repr(C)]
struct Node {
    thread: i32,
    data: *mut usize,
    next: *mut Node,
    previous: *mut Node,
    manager: usize,
}

#[repr(C)]
struct Archive {
    node: Node,
    /// How many scavenges there had been when it was made.
    scavenges: u64,
    words: [usize; ARCHIVE_WORDS],
}

thread_local! {
    static SCAVENGES: Cell<u64> = const { Cell::new(0) };
    /// During a scavenge, the node at which the ring was cut short, and its true successor.
    static CUT: Cell<Option<(*mut Node, *mut Node)>> = const { Cell::new(None) };
}

/// # Safety
/// `isolate` is the address of a live one.
unsafe fn anchor_of(isolate: usize) -> *mut Node {
    // SAFETY: the build has checked both offsets.
    unsafe {
        let manager = with_exposed_provenance_mut::<usize>(isolate + THREAD_MANAGER).read();
        with_exposed_provenance_mut::<*mut Node>(manager + ARCHIVES).read()
    }
}

/// # Safety
/// The node is in a ring.
unsafe fn unlink(node: *mut Node) {
    // SAFETY: its neighbours are alive, since each unlinks itself before it ends.
    unsafe { ((*(*node).previous).next, (*(*node).next).previous) = ((*node).next, (*node).previous) };
}

/// Calls `leave` with this stack's state archived.
///
/// # Safety
/// `leave` must not use V8 on this stack. When it returns, the stack that ran last has been archived or has ended.
#[inline]
pub unsafe fn while_archived<T>(isolate: usize, leave: impl FnOnce() -> T) -> T {
    // SAFETY: the signatures are V8's, in the order of `ThreadManager::Iterate`. The archive stays in this frame until it
    // is unlinked, and its zeros stand for small integers where V8 looks for the debugger's values.
    unsafe {
        let anchor = anchor_of(isolate);
        let Node { next, manager, .. } = *anchor;
        let node = Node { thread: 0, data: null_mut(), next, previous: anchor, manager };
        let mut archive = Archive { node, scavenges: SCAVENGES.get(), words: [0; _] };
        let archive = &raw mut archive;
        let (node, words) = (archive.cast::<Node>(), (&raw mut (*archive).words).cast());
        archive_relocatables(isolate, archive_top(isolate, archive_handles(isolate + HANDLE_SCOPES, words)));
        (*node).data = words;
        ((*next).previous, (*anchor).next) = (node, node);
        let result = leave();
        unlink(node);
        restore_relocatables(isolate, restore_top(isolate, restore_handles(isolate + HANDLE_SCOPES, words)));
        result
    }
}

/// Calls `body` with the state of a stack on which nothing has run yet.
///
/// # Safety
/// The stack that ran last has been archived. `body` closes each scope that it opens.
pub unsafe fn with_fresh_state(isolate: usize, body: impl FnOnce()) {
    // SAFETY: archiving has left no handles behind.
    unsafe {
        initialize_top(isolate);
        body();
        free_handles(isolate + HANDLE_SCOPES);
    }
}

/// Frees the handles of every archived stack.
///
/// # Safety
/// None of them runs again, and V8 collects no more garbage.
pub unsafe fn discard_all(isolate: usize) {
    let (handles, mut own) = (isolate + HANDLE_SCOPES, [0; ARCHIVE_WORDS]);
    // SAFETY: an archive begins with the list of blocks, each of which V8 made with `new[]`.
    unsafe {
        let anchor = anchor_of(isolate);
        archive_handles(handles, own.as_mut_ptr());
        while let Some(node) = Some((*anchor).next).filter(|&node| node != anchor) {
            let [blocks, _, length] = (*node).data.cast::<[usize; 3]>().read();
            (0..length)
                .for_each(|index| delete_array(with_exposed_provenance_mut::<*mut u8>(blocks).add(index).read()));
            restore_handles(handles, (*node).data);
            free_handles(handles);
            unlink(node);
        }
        restore_handles(handles, own.as_mut_ptr());
    }
}

/// A scavenge promotes what has survived the one before. So a stack that has not run during the last two holds nothing
/// young, and the next need not walk it. The ring has the newest first, and is cut short where the old ones begin.
pub extern "C" fn hide_old(isolate: v8::UnsafeRawIsolatePtr, _: v8::GCType, _: v8::GCCallbackFlags, _: *mut c_void) {
    // SAFETY: V8 calls this on the isolate's thread, and every node but the anchor is an `Archive`.
    unsafe {
        let anchor = anchor_of(address(v8::Isolate::ref_from_raw_isolate_ptr(&isolate)));
        let mut last = anchor;
        while (*last).next != anchor && (*(*last).next.cast::<Archive>()).scavenges + 2 > SCAVENGES.get() {
            last = (*last).next;
        }
        CUT.set(Some((last, std::mem::replace(&mut (*last).next, anchor))));
    }
}

pub extern "C" fn show_old(_: v8::UnsafeRawIsolatePtr, _: v8::GCType, _: v8::GCCallbackFlags, _: *mut c_void) {
    if let Some((last, next)) = CUT.take() {
        // SAFETY: no stack has run since the cut.
        unsafe { (*last).next = next };
        SCAVENGES.set(SCAVENGES.get() + 1);
    }
}
