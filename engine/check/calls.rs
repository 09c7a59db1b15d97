//! The heap's sizes, and what V8's private functions take and give.

use super::linked::weak_address;
use super::probe::{Check, Probe, Scope, run, word};
use crate::layout::Entry::*;
use crate::layout::WORD;
use std::cell::Cell;
use std::ffi::c_void;

pub type Isolate = v8::UnsafeRawIsolatePtr;

pub const CHECKS: &[Check] = &[
    ("the sizes of the heap's pages and objects", heap_sizes),
    ("how it allocates", allocation),
    ("how it is asked to collect garbage", collection),
    ("identity hashes and immutable buffers", hashes_and_buffers),
    ("the count of microtasks", microtasks),
    ("the stub cache", stub_cache),
    ("the permissions of pages", permissions),
    ("Maybe<int>", maybe),
    ("how it calls its sort of typed arrays", typed_array_sort),
    ("how its runtime reads a proxy", proxy_reads),
];

/// Calls a function of `symbols.rs`, which has been found to exist.
macro_rules! call {
    ($symbol:ident($($argument:expr => $type:ty),*) -> $result:ty) => {{
        let address = weak_address!(symbol!($symbol));
        // SAFETY: the symbol's name spells its parameters, and the caller has bounded what came from the table.
        unsafe { std::mem::transmute::<usize, extern "C" fn($($type),*) -> $result>(address)($($argument),*) }
    }};
}
pub(super) use call;

pub fn raw(isolate: &v8::Isolate) -> Isolate {
    // SAFETY: it is used only while the isolate lives.
    unsafe { isolate.as_raw_isolate_ptr() }
}

fn heap_sizes(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let is_regular = |scope: &mut Scope, bytes: usize| {
        let characters = vec![b'a'; bytes.checked_sub(probe.get(CHARACTERS))?];
        let text = word(v8::String::new_from_one_byte(scope, &characters, v8::NewStringType::Normal)?);
        Some((probe.size_of_last(scope, text)? == bytes, text))
    };
    let largest = probe.get(LARGEST_REGULAR);
    let ((fits, _), (overflows, large)) = (is_regular(scope, largest)?, is_regular(scope, largest + WORD)?);
    probe.require(fits && !overflows)?;
    // A large object follows the header of its page, and a regular one may fill half a page.
    let page = probe.get(HEAP_PAGE);
    probe.require(page == 2 * largest && large % page < 4096)
}

fn allocation(probe: &Probe, scope: &mut Scope) -> Option<()> {
    // V8 ends the process for a type that it cannot allocate in. The next is the old generation.
    let (isolate, young) = (raw(scope), u8::try_from(probe.get(YOUNG_GENERATION)).ok().filter(|&kind| kind <= 1)?);
    let filler = call!(new_filler(isolate => Isolate, 48 => i32, 0 => u8, young => u8, 0 => i32) -> usize);
    probe.require(probe.size_of_last(scope, probe.peek(filler, WORD)?)? == 48)?;
    let text = call!(new_raw_string(isolate => Isolate, 9 => u32, young => u8, false => bool) -> usize);
    probe.require(probe.read(probe.peek(text, WORD)?, probe.get(STRING_LENGTH), 4)? == 9)?;
    let context = scope.get_current_context();
    let map = call!(literal_map(isolate => Isolate, context => v8::Local<v8::Context>, 5 => i32) -> usize);
    probe.require(
        probe.read(probe.peek(map, WORD)?, probe.get(MAP_INSTANCE_WORDS), 1)? == probe.get(HEADER_WORDS) + 5,
    )?;
    let date = v8::Date::new(scope, 1.0)?;
    call!(set_date(probe.address(word(date)) => usize, isolate => Isolate, 2.0 => f64) -> ());
    probe.require(date.value_of() == 2.0)
}

fn collection(probe: &Probe, scope: &mut Scope) -> Option<()> {
    /// `kGCCallbackFlagLastResort` in include/v8-callbacks.h
    const LAST_RESORT: u32 = 1 << 7;
    thread_local!(static LAST: Cell<Option<(v8::GCType, u32)>> = const { Cell::new(None) });
    extern "C" fn note(_: Isolate, kind: v8::GCType, flags: v8::GCCallbackFlags, _: *mut c_void) {
        LAST.set(Some((kind, flags.0)));
    }
    scope.add_gc_prologue_callback(note, std::ptr::null_mut(), v8::GCType::kGCTypeAll);
    let mut allocator = [0_usize; 2];
    call!(construct_root_allocator(&mut allocator => &mut [usize; 2], raw(scope) => Isolate) -> ());
    let [heap, beyond] = allocator;
    probe.require(heap != 0 && beyond == 0)?;
    let roots = call!(allocate_roots(&allocator => &[usize; 2], 2 => usize) -> *mut [usize; 2]);
    // SAFETY: these two slots are ours until they are given back below.
    let roots = unsafe { Cell::from_mut(&mut *roots) };
    let (are_empty, number) = (roots.get() == [0; 2], v8::Number::new(scope, 0.25));
    let before = word(number);
    roots.set([before, 0]);
    let (space, reason) = (probe.get(NEW_SPACE).min(2) as i32, probe.get(EXTERNAL_MEMORY_PRESSURE).min(20) as i32);
    call!(collect_garbage(heap => usize, space => i32, reason => i32, 0 => i32, true => bool, true => bool) -> ());
    let is_updated = roots.get()[0] == word(number);
    call!(deallocate_roots(&allocator => &[usize; 2], roots.as_ptr() => *mut [usize; 2], 2 => usize) -> ());
    probe.require(LAST.take()?.0 == v8::GCType::kGCTypeScavenge && are_empty && is_updated)?;
    // The API shows a reason only here, where this one counts as a last resort (heap/heap.cc).
    call!(collect_all_garbage(heap => usize, reason => i32) -> ());
    probe.get(EXTERNAL_MEMORY_PRESSURE);
    probe.require(LAST.take()?.1 & LAST_RESORT != 0)
}

fn hashes_and_buffers(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let (buffer, undefined) = (v8::ArrayBuffer::new(scope, 8), word(v8::undefined(scope)));
    let hash_now = || call!(identity_hash(probe.address(word(buffer)) => usize) -> usize);
    probe.require(hash_now() == undefined)?;
    let hash = buffer.get_identity_hash().get();
    probe.require(hash_now() == probe.integer(hash as isize))?;
    call!(make_immutable(probe.address(word(buffer)) => usize, raw(scope) => Isolate) -> ());
    probe.require(buffer.is_immutable())
}

fn microtasks(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let task = run(scope, "() => {}")?.try_cast().ok()?;
    let queue = std::ptr::from_ref(scope.get_current_context().get_microtask_queue()?).addr();
    let count = queue + probe.peek(weak_address!(symbol!(microtask_count_offset)), WORD)?;
    (0..3).for_each(|_| scope.enqueue_microtask(task));
    probe.require(probe.peek(count, 4)? == 3)?;
    scope.perform_microtask_checkpoint();
    probe.require(probe.peek(count, 4)? == 0)
}

/// The constructor writes zeros, then the isolate, and nothing more.
fn stub_cache(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let mut cache = vec![usize::MAX; 1 << 16];
    call!(construct_stub_cache(cache.as_mut_ptr() => *mut usize, raw(scope) => Isolate) -> ());
    let zeros = cache.iter().take_while(|&&word| word == 0).count();
    let written = cache.iter().rposition(|&word| word != usize::MAX)? + 1;
    probe.require(zeros * WORD == probe.get(STUB_CACHE_BYTES) && written == zeros + 1)
}

fn permissions(probe: &Probe, _: &mut Scope) -> Option<()> {
    const PAGE: usize = 4096;
    // V8 ends the process for a permission that it does not know. This function uses nothing of its object.
    let (this, access) = ([0_usize; 4], i32::try_from(probe.get(READ_WRITE)).ok().filter(|&access| access <= 4)?);
    let start =
        call!(allocate_pages(&this => &[usize; 4], 0 => usize, PAGE => usize, PAGE => usize, access => i32) -> usize);
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    let found = maps.lines().find_map(|line| {
        let (range, rest) = line.split_once(' ')?;
        let (from, to) = range.split_once('-')?;
        (usize::from_str_radix(from, 16).ok()?..usize::from_str_radix(to, 16).ok()?).contains(&start).then_some(rest)
    });
    probe.require(found?.starts_with("rw-p"))
}

fn maybe(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let (value, context) = (v8::Integer::new(scope, 0x1234_5678), scope.get_current_context());
    let maybe = call!(int32_value(value => v8::Local<v8::Integer>, context => v8::Local<v8::Context>) -> u64);
    probe.require(maybe as u8 == 1 && maybe.unbounded_shr(probe.get(MAYBE_VALUE) as u32 * 8) == 0x1234_5678)
}

fn typed_array_sort(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let (isolate, array) = (raw(scope), run(scope, "Uint8Array.of(3, 1, 2)")?.try_cast::<v8::Uint8Array>().ok()?);
    let result = call!(sort_typed_array(1 => i32, array => v8::Local<v8::Uint8Array>, isolate => Isolate) -> usize);
    let mut items = [0; 3];
    array.copy_contents(&mut items);
    probe.require(result == word(array) && items == [1, 2, 3])
}

fn proxy_reads(probe: &Probe, scope: &mut Scope) -> Option<()> {
    let [proxy, target] = super::probe::values(scope, "const target = [5, 6]; [new Proxy(target, {}), target]")?;
    probe.require(probe.field(proxy, PROXY_TARGET)? == target)?;
    // The arguments lie downwards: the object, the key, the receiver, and what to do if there is no such property.
    let [zero, one, six] = [0, 1, 6].map(|integer| word(v8::Integer::new(scope, integer)));
    let (isolate, slots) = (raw(scope), [zero, target, one, target]);
    let first = slots.as_ptr().wrapping_add(3);
    let plain = call!(get_property(2 => i32, first => *const usize, isolate => Isolate) -> usize);
    let inherited = call!(get_property_with_receiver(4 => i32, first => *const usize, isolate => Isolate) -> usize);
    probe.require(plain == six && inherited == six)
}
