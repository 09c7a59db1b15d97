//! `sort` and `toSorted` of a typed array, without a comparator.
//!
//! V8 compares floats through a function pointer, with branches for NaN and -0. Here each number becomes an unsigned
//! key in the same order, which sorts without branches. No bit of a number is lost, even of a NaN.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

/// What the bits of an item mean.
#[derive(Clone, Copy)]
enum Number {
    Unsigned,
    Signed,
    Float { fraction_bits: u32 },
}

/// A radix sort is the quicker for narrow keys. It needs a copy of them, so past this size they are sorted in place.
const MOST_RADIX_BYTES: usize = 32 << 20;
const LEAST_RADIX_KEYS: usize = 512;

fn sort_keys<Key: radsort::Key + Ord>(keys: &mut [Key]) {
    let suits_radix = size_of::<Key>() <= 4 && keys.len() >= LEAST_RADIX_KEYS && size_of_val(keys) <= MOST_RADIX_BYTES;
    if suits_radix && !keys.is_sorted() { radsort::sort(keys) } else { keys.sort_unstable() }
}

/// Defines a function that sorts `bytes` of numbers of one width, at `start`.
macro_rules! sorter {
    ($name:ident, $word:ty, $atomic:ty) => {
        /// # Safety
        /// The memory must be aligned and writable. Unless it `is_shared`, nothing else may use it meanwhile.
        unsafe fn $name(start: *mut u8, bytes: usize, is_shared: bool, number: Number) {
            const SIGN: $word = 1 << (<$word>::BITS - 1);
            // Flipping all bits of the negative floats puts them in order, but their NaNs first. The subtraction
            // wraps those around to the end.
            let (flip_positive, flip_negative, negative_nans) = match number {
                Number::Unsigned => (0, 0, 0),
                Number::Signed => (SIGN, SIGN, 0),
                Number::Float { fraction_bits } => (SIGN, <$word>::MAX, (1 << fraction_bits) - 1),
            };
            let to_key = |bits: $word| {
                (bits ^ if bits < SIGN { flip_positive } else { flip_negative }).wrapping_sub(negative_nans)
            };
            let from_key = |key: $word| {
                let flipped = key.wrapping_add(negative_nans);
                flipped ^ if flipped < SIGN { flip_negative } else { flip_positive }
            };
            let length = bytes / size_of::<$word>();
            if is_shared {
                // Another thread may write, so this reads each item once, sorts a copy, and writes each once.
                // SAFETY: the caller's promise. Atomics allow for the other threads.
                let items = unsafe { std::slice::from_raw_parts(start.cast::<$atomic>(), length) };
                let mut keys: Vec<_> = items.iter().map(|item| to_key(item.load(Relaxed))).collect();
                sort_keys(&mut keys);
                items.iter().zip(keys).for_each(|(item, key)| item.store(from_key(key), Relaxed));
            } else {
                // SAFETY: the caller's promise.
                let items = unsafe { std::slice::from_raw_parts_mut(start.cast::<$word>(), length) };
                items.iter_mut().for_each(|item| *item = to_key(*item));
                sort_keys(items);
                items.iter_mut().for_each(|item| *item = from_key(*item));
            }
        }
    };
}

sorter!(sort_8, u8, AtomicU8);
sorter!(sort_16, u16, AtomicU16);
sorter!(sort_32, u32, AtomicU32);
sorter!(sort_64, u64, AtomicU64);

type Sorter = unsafe fn(*mut u8, usize, bool, Number);

/// The function, the size of an item, and its meaning.
fn kind_of(array: &v8::Value) -> Option<(Sorter, usize, Number)> {
    Some(match array {
        _ if array.is_float64_array() => (sort_64, 8, Number::Float { fraction_bits: 52 }),
        _ if array.is_float32_array() => (sort_32, 4, Number::Float { fraction_bits: 23 }),
        _ if array.is_int32_array() => (sort_32, 4, Number::Signed),
        _ if array.is_uint32_array() => (sort_32, 4, Number::Unsigned),
        _ if array.is_uint8_array() || array.is_uint8_clamped_array() => (sort_8, 1, Number::Unsigned),
        _ if array.is_uint16_array() => (sort_16, 2, Number::Unsigned),
        _ if array.is_int16_array() => (sort_16, 2, Number::Signed),
        _ if array.is_int8_array() => (sort_8, 1, Number::Signed),
        _ if array.is_big_int64_array() => (sort_64, 8, Number::Signed),
        _ if array.is_big_uint64_array() => (sort_64, 8, Number::Unsigned),
        _ if array.is_float16_array() => (sort_16, 2, Number::Float { fraction_bits: 10 }),
        _ => return None,
    })
}

/// V8 has checked that the array is attached, within its buffer, writable, and two items long at least.
// SAFETY: the signature is that of `Address Runtime_TypedArraySortFast(int, Address*, Isolate*)`. Its second argument
// points at the slot that holds the array, as a handle does, and it returns what is in that slot.
#[unsafe(export_name = concat!("__wrap_", symbol!(sort_typed_array)))]
unsafe extern "C" fn sort(count: i32, array: v8::Local<v8::TypedArray>, raw: v8::UnsafeRawIsolatePtr) -> usize {
    unsafe extern "C" {
        #[link_name = concat!("__real_", symbol!(sort_typed_array))]
        fn sort_in_v8(count: i32, array: v8::Local<v8::TypedArray>, isolate: v8::UnsafeRawIsolatePtr) -> usize;
    }
    // SAFETY: V8 calls this on the isolate's own thread.
    let isolate = &mut unsafe { v8::Isolate::from_raw_isolate_ptr(raw) };
    v8::scope!(let scope, isolate);
    let is_shared = array.buffer(scope).is_none_or(|buffer| buffer.is_shared_array_buffer());
    let (start, bytes) = (array.data().cast::<u8>(), array.byte_length());
    // An addon's buffer may begin at any address.
    match kind_of(&array).filter(|&(_, size, _)| start.addr().is_multiple_of(size)) {
        // SAFETY: that is the array's memory. No script runs meanwhile, and a shared buffer can only grow.
        Some((sorter, _, number)) => unsafe {
            sorter(start, bytes, is_shared, number);
            std::ptr::from_ref::<v8::TypedArray>(&array).cast::<usize>().read()
        },
        // SAFETY: the arguments are the caller's.
        None => unsafe { sort_in_v8(count, array, raw) },
    }
}
