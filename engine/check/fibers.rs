//! What a fiber sets aside when it is suspended, and how collections find that.

use super::calls::{Isolate, call, raw};
use super::linked::weak_address;
use super::probe::{Check, Probe, Scope, run, word};
use crate::layout::Entry::*;
use crate::layout::{ARCHIVE_WORDS, FLAGS_AGAINST_FIBERS, WORD};
use std::cell::Cell;

pub const CHECKS: &[Check] = &[
    ("how it marks the entries into scripts", entries),
    ("the state of the microtask queue", queue),
    ("where it keeps the async context", async_context),
    ("where it keeps the arrays that are being joined", joins),
    ("its flags", flags),
    ("archived threads", archives),
];

fn address(isolate: &v8::Isolate) -> usize {
    // SAFETY: the type is a transparent pointer.
    unsafe { std::mem::transmute::<Isolate, usize>(raw(isolate)) }
}

/// Runs the function in `source`, and then the microtasks. Its argument calls `look`, and then its own argument.
fn observe<T>(scope: &mut Scope, source: &str, look: impl Fn() -> T) -> Option<Vec<T>> {
    thread_local!(static NOTE: Cell<*mut ()> = const { Cell::new(std::ptr::null_mut()) });
    fn callback(scope: &mut Scope, arguments: v8::FunctionCallbackArguments, _: v8::ReturnValue) {
        // SAFETY: only `source` has this function, and has run to its end before `note` is dropped.
        unsafe { (*NOTE.get().cast::<&mut dyn FnMut()>())() };
        if let Ok(next) = arguments.get(0).try_cast::<v8::Function>() {
            next.call(scope, next.into(), &[]);
        }
    }
    let mut seen = Vec::new();
    let mut note: &mut dyn FnMut() = &mut || seen.push(look());
    NOTE.set((&raw mut note).cast());
    let function = run(scope, source)?.try_cast::<v8::Function>().ok()?;
    let callback = v8::Function::new(scope, callback)?;
    function.call(scope, function.into(), &[callback.into()])?;
    scope.perform_microtask_checkpoint();
    Some(seen)
}

fn entries(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let isolate = address(scope);
    let look = || [LAST_API_ENTRY, FIRST_SCRIPT_ENTRY].map(|entry| probe.peek(isolate + probe.get(entry), WORD));
    let seen = observe(scope, "(look) => { look(() => look()); Promise.resolve().then(() => look()); }", look)?;
    let [[outer_api, outer], [inner_api, inner], [job_api, job]] = seen.try_into().ok()?;
    let here = (&raw const isolate).addr();
    let is_in_order = inner_api > Some(0) && inner_api < inner && inner == outer && outer < outer_api;
    probe.require(look() == [Some(0); 2] && is_in_order && outer_api < Some(here) && job < job_api)
}

fn queue(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let (isolate, nothing) = (address(scope), word(v8::undefined(scope)));
    let queue = std::ptr::from_ref(scope.get_current_context().get_microtask_queue()?).addr();
    let look = || {
        let is_in_task = probe.peek(isolate + probe.get(CURRENT_MICROTASK), WORD)? != nothing;
        let flag = |entry, bytes| probe.peek(queue + probe.get(entry), bytes);
        Some([usize::from(is_in_task), flag(QUEUE_SUPPRESSIONS, 4)?, flag(QUEUE_IS_RUNNING, 1)?])
    };
    let seen = observe(scope, "(look) => { look(); Promise.resolve().then(() => look()); }", look)?;
    probe
        .require(seen == [Some([0; 3]), Some([1; 3])] && probe.get(QUEUE_SUPPRESSIONS) < probe.get(QUEUE_IS_RUNNING))?;

    // These four words are all of a queue's contents.
    let task = run(scope, "() => {}")?.try_cast().ok()?;
    (0..3).for_each(|_| scope.enqueue_microtask(task));
    let contents = queue + probe.peek(weak_address!(symbol!(microtask_count_offset)), WORD)?;
    let [size, capacity, start, ring] = [0, 1, 2, 3].map(|index| probe.peek(contents + index * WORD, WORD));
    let first = probe.peek(ring?.wrapping_add(start? * WORD), WORD)?;
    probe.require(size? == 3 && capacity?.is_power_of_two() && start < capacity && probe.map(first).is_some())?;
    scope.perform_microtask_checkpoint();
    Some(())
}

fn async_context(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let value = v8::Object::new(scope);
    scope.set_continuation_preserved_embedder_data(value.into());
    let found = probe.peek(address(scope) + probe.get(ASYNC_CONTEXT), WORD);
    scope.set_continuation_preserved_embedder_data(v8::undefined(scope).into());
    probe.require(found? == word(value))
}

fn joins(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let context = scope.get_current_context();
    // A free place holds the same mark as the next.
    let is_joining = || {
        let list = probe.slots(probe.field(word(context), JOIN_STACK)?)?;
        Some(list.first()? != list.get(1)?)
    };
    let seen = observe(scope, "(look) => [{ toString: () => `${look()}` }].join()", is_joining)?;
    probe.require(seen == [Some(true)] && is_joining() == Some(false))
}

fn flags(probe: &Probe, _: &mut Scope) -> Option<()> {
    let value = |name: &std::ffi::CStr| {
        let flag = call!(find_flag(name.as_ptr() => *const std::ffi::c_char) -> usize);
        probe.peek(flag + probe.get(FLAG_VALUE), WORD)
    };
    let are_on = FLAGS_AGAINST_FIBERS.iter().all(|name| value(name).and_then(|at| probe.peek(at, 1)) == Some(1));
    // The values share a page, which V8 has made read-only and so a mapping of its own. Their defaults do not.
    probe.require(are_on && value(c"wasm-code-gc")?.abs_diff(value(c"expose-gc")?) < 4096)?;
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    probe.get(FLAG_VALUE);
    probe.require(maps.contains(&format!("\n{:08x}-", value(c"expose-gc")? & !4095)))
}

/// Archives this thread as a fiber does, and sees that a scavenge moves what one of its handles holds.
fn archives(probe: &Probe, scope: &mut Scope) -> Option<()> {
    /// `StackGuard::kSizeInBytes`. A collection steps over it.
    const STACK_GUARD_BYTES: usize = 8 * WORD;
    let (isolate, number) = (address(scope), v8::Number::new(scope, 0.75));
    let (handles, before) = (isolate + probe.get(HANDLE_SCOPES), word(number));
    let [blocks, capacity, length] = [0, 1, 2].map(|index| probe.peek(handles + index * WORD, WORD));
    let last = probe.peek(blocks?.wrapping_add(length?.checked_sub(1)?.wrapping_mul(WORD)), WORD)?;
    probe.require(length <= capacity && std::ptr::from_ref(&*number).addr().wrapping_sub(last) < 1024 * WORD)?;

    let manager = probe.peek(isolate + probe.get(THREAD_MANAGER), WORD)?;
    let anchor = probe.peek(manager.wrapping_add(probe.get(ARCHIVES)), WORD)?;
    let links = [2, 3, 4].map(|index| probe.peek(anchor.wrapping_add(index * WORD), WORD));
    probe.require(links == [anchor, anchor, manager].map(Some))?;

    let mut bytes = [0_usize; ARCHIVE_WORDS];
    let start = bytes.as_mut_ptr().expose_provenance();
    let archive = [0, start, anchor, anchor, manager];
    let node = (&raw const archive).expose_provenance();
    // SAFETY: this is the anchor's `next`, as was just seen, and it is put back before V8 is left to itself.
    let link = |next| unsafe { std::ptr::with_exposed_provenance_mut::<usize>(anchor + 2 * WORD).write(next) };
    link(node);
    let is_found = call!(first_archive(manager => usize) -> usize) == node;
    link(anchor);
    probe.get(ARCHIVES);
    probe.require(is_found)?;

    let mut heap = [0_usize; 2];
    call!(construct_root_allocator(&mut heap => &mut [usize; 2], raw(scope) => Isolate) -> ());
    let (space, reason) = (probe.get(NEW_SPACE) as i32, probe.get(EXTERNAL_MEMORY_PRESSURE) as i32);
    let top = call!(archive_handles(handles => usize, start => usize) -> usize);
    let relocatables = call!(archive_top(isolate => usize, top => usize) -> usize);
    let end = call!(archive_relocatables(isolate => usize, relocatables => usize) -> usize);
    let needed = end - start + STACK_GUARD_BYTES + call!(debug_archive_bytes() -> i32) as usize;
    let fits = needed <= ARCHIVE_WORDS * WORD;
    if fits {
        call!(initialize_top(isolate => usize) -> ());
        link(node);
        call!(collect_garbage(heap[0] => usize, space => i32, reason => i32, 0 => i32, true => bool, true => bool) -> ());
        link(anchor);
        call!(free_handles(handles => usize) -> ());
    }
    call!(restore_handles(handles => usize, start => usize) -> usize);
    call!(restore_top(isolate => usize, top => usize) -> usize);
    call!(restore_relocatables(isolate => usize, relocatables => usize) -> usize);
    probe.require(fits && word(number) != before && number.value() == 0.75)
}
