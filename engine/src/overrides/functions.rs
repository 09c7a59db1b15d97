//! Functions of V8 that waste time or memory, lose an interrupt, or get in a debugger's way.

use crate::layout::{MAYBE_VALUE, STUB_CACHE_BYTES};
use nix::libc;

/// V8's sampler asks Abseil for the CPU's frequency and discards the answer, and Abseil sleeps for 3 ms to measure it.
/// Abseil's mutex uses the value only to scale its contention profile.
// SAFETY: the signature is that of `double absl::base_internal::NominalCPUFrequency()`.
#[unsafe(export_name = concat!("__wrap_", symbol!(cpu_frequency)))]
extern "C" fn nominal_cpu_frequency() -> f64 {
    2.5e9
}

const PAGE: usize = 4096;

/// The constructor would fill the tables with zeros, which [`initialize_stub_cache`] has the kernel do.
// SAFETY: the signature is that of `v8::internal::StubCache::StubCache(Isolate*)`.
#[unsafe(export_name = concat!("__wrap_", symbol!(construct_stub_cache)))]
unsafe extern "C" fn construct_stub_cache(cache: *mut u8, isolate: *mut libc::c_void) {
    // SAFETY: the isolate is the one field after the tables.
    unsafe { cache.add(STUB_CACHE_BYTES).cast::<*mut libc::c_void>().write(isolate) }
}

/// Each isolate has three of these caches, and V8 marks every entry empty: 360 KiB that an idle worker never uses.
/// An entry of zeros is empty too, since its key matches no name and its map is a small integer (ic/stub-cache.cc).
/// So the kernel supplies the zeros, for just those pages that come to be used.
// SAFETY: the signature is that of `void v8::internal::StubCache::Initialize()`.
#[unsafe(export_name = concat!("__wrap_", symbol!(initialize_stub_cache)))]
unsafe extern "C" fn initialize_stub_cache(cache: *mut u8) {
    let head = cache.align_offset(PAGE);
    let pages = (STUB_CACHE_BYTES - head) / PAGE * PAGE;
    // SAFETY: all of this lies in the tables, which `malloc` gave from private anonymous memory.
    unsafe {
        let is_zeroed = libc::madvise(cache.add(head).cast(), pages, libc::MADV_DONTNEED) == 0;
        let rest = if is_zeroed { head + pages } else { head };
        cache.write_bytes(0, head);
        cache.add(rest).write_bytes(0, STUB_CACHE_BYTES - rest);
    }
}

/// Where a `LoopUnrollingAnalyzer` (turboshaft/loop-unrolling-reducer.h) refers to its `stack_checks_to_remove_`.
/// No API leads to an analyzer, so the build cannot check this. Each use does: the set is a field of the graph that
/// the analyzer's first word points to.
const STACK_CHECKS_TO_REMOVE: usize = 0xf8;
const MOST_GRAPH_BYTES: usize = 1024;

/// V8 drops the interrupt check of each short inner loop that this lists, and where such a loop has none, the outer
/// loop's in its place. Nothing could then stop `for (;;) new Array(1000).fill(0)`. So the list is left empty.
// SAFETY: the signature is that of `void turboshaft::LoopUnrollingAnalyzer::DetectUnrollableLoops()`.
#[unsafe(export_name = concat!("__wrap_", symbol!(detect_unrollable_loops)))]
unsafe extern "C" fn detect_unrollable_loops(analyzer: *mut u8) {
    unsafe extern "C" {
        #[link_name = concat!("__real_", symbol!(detect_unrollable_loops))]
        fn detect(analyzer: *mut u8);
    }
    // SAFETY: these three words are all of an empty `absl::flat_hash_set` but its allocator. That is a zone,
    // which frees whatever the set takes meanwhile.
    unsafe {
        let set = analyzer.add(STACK_CHECKS_TO_REMOVE).cast::<*mut std::mem::MaybeUninit<[usize; 3]>>().read();
        let place_in_graph = set.addr().wrapping_sub(analyzer.cast::<usize>().read());
        assert!((1..MOST_GRAPH_BYTES).contains(&place_in_graph), "this V8 differs in STACK_CHECKS_TO_REMOVE");
        let empty = set.read();
        detect(analyzer);
        set.write(empty);
    }
}

/// JavaScript's `%` on doubles, and `toString` with a radix. The linker would take Rust's software `fmod`, which is
/// slow, and most operands are whole numbers.
// SAFETY: the signature is that of C's `fmod`.
#[unsafe(export_name = concat!("__wrap_", symbol!(fmod)))]
extern "C" fn remainder(dividend: f64, divisor: f64) -> f64 {
    unsafe extern "C" {
        #[link_name = concat!("__real_", symbol!(fmod))]
        safe fn fmod(dividend: f64, divisor: f64) -> f64;
    }
    let [whole_dividend, whole_divisor] = [dividend, divisor].map(|number| number as i64);
    // The cast saturates, so the largest value stands for 2^63, which it is not.
    let is_exact = |whole: i64, number: f64| whole as f64 == number && whole != i64::MAX;
    if whole_divisor > 0 && is_exact(whole_dividend, dividend) && is_exact(whole_divisor, divisor) {
        return ((whole_dividend % whole_divisor) as f64).copysign(dividend);
    }
    fmod(dividend, divisor)
}

/// `v8::Maybe<int>`
#[repr(C)]
struct MaybeInt {
    has_value: bool,
    value: i32,
}

const _: () = assert!(std::mem::offset_of!(MaybeInt, value) == MAYBE_VALUE);

/// Only the inspector calls this. A script from the snapshot belongs to no context, and V8 will not step over such a
/// script. So it counts as part of the first context of its inspector, which is the agent's.
// SAFETY: the signature is that of `v8::Maybe<int> v8::debug::Script::ContextId() const`.
#[unsafe(export_name = concat!("__wrap_", symbol!(context_of_script)))]
unsafe extern "C" fn context_of_script(script: *const libc::c_void) -> MaybeInt {
    unsafe extern "C" {
        #[link_name = concat!("__real_", symbol!(context_of_script))]
        fn context_of(script: *const libc::c_void) -> MaybeInt;
    }
    // SAFETY: the argument is the caller's.
    let context = unsafe { context_of(script) };
    if context.has_value { context } else { MaybeInt { has_value: true, value: 1 } }
}

unsafe extern "C" {
    #[link_name = symbol!(new_array)]
    safe fn new_array(bytes: usize) -> *mut u8;
    #[link_name = symbol!(delete_array)]
    fn delete_array(block: *mut u8);
}

/// Some of V8's classes call `malloc` by themselves, and so miss the program's `operator new`. One is the record that
/// each `ArrayBuffer` has, of which a collection frees thousands.
// SAFETY: the signature is that of `void* v8::internal::Malloced::operator new(size_t)`.
#[unsafe(export_name = concat!("__wrap_", symbol!(new_malloced)))]
extern "C" fn new_malloced(bytes: usize) -> *mut u8 {
    new_array(bytes)
}

// SAFETY: the signature is that of `void v8::internal::Malloced::operator delete(void*)`.
#[unsafe(export_name = concat!("__wrap_", symbol!(delete_malloced)))]
unsafe extern "C" fn delete_malloced(block: *mut u8) {
    // SAFETY: every block of either `operator new` is one of `malloc`'s.
    unsafe { delete_array(block) }
}
