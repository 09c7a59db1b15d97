//! Typed arrays, `DataView`s and the memory of their buffers.

use super::Item;
use crate::layout::*;

type Make = for<'s> fn(&v8::PinScope<'s, '_>, Buffer<'s>, usize, usize) -> Option<v8::Local<'s, v8::Value>>;
type Buffer<'s> = v8::Local<'s, v8::ArrayBuffer>;

struct ViewKind {
    is: fn(&v8::Value) -> bool,
    item_bytes: usize,
    make: Make,
}

/// The crate lacks this conversion for `Float16Array`.
#[inline]
fn as_value<View>(view: v8::Local<'_, View>) -> v8::Local<'_, v8::Value> {
    // SAFETY: every view is a value.
    unsafe { std::mem::transmute(view) }
}

macro_rules! kind {
    ($class:ident, $is:ident, $item_bytes:literal) => {
        ViewKind {
            is: v8::Value::$is,
            item_bytes: $item_bytes,
            make: |scope, buffer, offset, length| v8::$class::new(scope, buffer, offset, length).map(as_value),
        }
    };
}

pub(super) const DATA_VIEW: usize = 9;

/// A view's kind is its place here. `v8.serialize` writes that, so the order is Node's, in which 10 is a `Buffer`.
const KINDS: [ViewKind; 14] = [
    kind!(Int8Array, is_int8_array, 1),
    kind!(Uint8Array, is_uint8_array, 1),
    kind!(Uint8ClampedArray, is_uint8_clamped_array, 1),
    kind!(Int16Array, is_int16_array, 2),
    kind!(Uint16Array, is_uint16_array, 2),
    kind!(Int32Array, is_int32_array, 4),
    kind!(Uint32Array, is_uint32_array, 4),
    kind!(Float32Array, is_float32_array, 4),
    kind!(Float64Array, is_float64_array, 8),
    ViewKind {
        is: v8::Value::is_data_view,
        item_bytes: 1,
        make: |scope, buffer, offset, length| Some(v8::DataView::new(scope, buffer, offset, length).into()),
    },
    kind!(Uint8Array, is_uint8_array, 1),
    kind!(BigInt64Array, is_big_int64_array, 8),
    kind!(BigUint64Array, is_big_uint64_array, 8),
    kind!(Float16Array, is_float16_array, 2),
];

#[inline]
pub fn view_kind(value: &v8::Value) -> Option<u8> {
    KINDS.iter().position(|kind| (kind.is)(value)).map(|index| index as u8)
}

/// The buffer, offset and byte length of a view whose extent is fixed. They mean nothing if the buffer is detached.
///
/// # Safety
/// `item` must be a typed array or a `DataView`.
#[inline]
pub(super) unsafe fn extent(item: Item<'_>) -> Option<(Item<'_>, u32, u32)> {
    // SAFETY: the caller's promise.
    let (buffer, flags) = unsafe { (item.read::<Item>(VIEW_BUFFER), item.read::<u32>(VIEW_FLAGS)) };
    let follows_resizing = flags & FOLLOWS_RESIZING != 0;
    // SAFETY: as above.
    let [offset, bytes] =
        [VIEW_OFFSET, VIEW_LENGTH].map(|field| i32::try_from(unsafe { item.read::<usize>(field) }).ok());
    (!follows_resizing).then_some((buffer, offset? as u32, bytes? as u32))
}

/// Fails unless `buffer` is one, and has that range, which holds whole items.
#[inline]
pub fn make_view<'s>(
    scope: &v8::PinScope<'s, '_>,
    kind: usize,
    buffer: v8::Local<'s, v8::Value>,
    offset: usize,
    bytes: usize,
) -> Option<v8::Local<'s, v8::Value>> {
    let length = match buffer.try_cast::<v8::ArrayBuffer>() {
        Ok(buffer) => buffer.byte_length(),
        Err(_) => buffer.try_cast::<v8::SharedArrayBuffer>().ok()?.byte_length(),
    };
    let kind = KINDS.get(kind).filter(|kind| offset + bytes <= length && bytes.is_multiple_of(kind.item_bytes))?;
    // SAFETY: inside V8 a shared buffer is the same class, and views of the two are made by the same code.
    (kind.make)(scope, unsafe { Buffer::cast_unchecked(buffer) }, offset, bytes / kind.item_bytes)
}

/// Where a backing store and its counts of references are, for prefetching.
#[inline]
pub fn addresses_of(store: &v8::SharedRef<v8::BackingStore>) -> [*const u8; 2] {
    // SAFETY: a `shared_ptr` is those two addresses.
    unsafe { std::mem::transmute_copy(store) }
}
