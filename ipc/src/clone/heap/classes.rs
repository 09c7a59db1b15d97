//! What is known about each hidden class that has been met, by its address.
//!
//! Where a class keeps its fields never changes. How it represents them can, in place, so values are always read
//! with their tags. Classes move and die only in a full collection, after which everything here is forgotten.

use super::objects::{Elements, Field, Object, Table};
use super::{Frozen, Item, Kind};
use crate::clone::shapes;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::ops::Range;

// include/v8-internal.h
pub(super) const OBJECT_TYPE: u16 = 0x421;

// objects/js-objects.h, js-array-buffer.h
const DATE_VALUE: usize = 24;
const VIEW_BUFFER: usize = 32;
const VIEW_FLAGS: usize = 40;

const MAX_CLASSES: usize = 8192;
/// A class gets a shape once it has been met this often, so that one-off keys do not fill the process's table.
const SIGHTINGS: u8 = 12;

/// In the order of the constructors in `js/core/decoder.js`.
const VIEW_KINDS: [fn(&v8::Value) -> bool; 13] = [
    v8::Value::is_uint8_array,
    v8::Value::is_int8_array,
    v8::Value::is_uint8_clamped_array,
    v8::Value::is_int16_array,
    v8::Value::is_uint16_array,
    v8::Value::is_int32_array,
    v8::Value::is_uint32_array,
    v8::Value::is_float32_array,
    v8::Value::is_float64_array,
    v8::Value::is_big_int64_array,
    v8::Value::is_big_uint64_array,
    v8::Value::is_data_view,
    v8::Value::is_float16_array,
];

thread_local!(static COLLECTED: Cell<bool> = const { Cell::new(false) });

/// Call once for each isolate, on its thread.
pub fn watch_collections(isolate: &mut v8::Isolate) {
    extern "C" fn note(_: v8::UnsafeRawIsolatePtr, _: v8::GCType, _: v8::GCCallbackFlags, _: *mut std::ffi::c_void) {
        COLLECTED.set(true);
    }
    // Before the collection as well as after it, because finalizers run in between.
    isolate.add_gc_prologue_callback(note, std::ptr::null_mut(), v8::GCType::kGCTypeMarkSweepCompact);
    isolate.add_gc_epilogue_callback(note, std::ptr::null_mut(), v8::GCType::kGCTypeMarkSweepCompact);
}

#[derive(Clone, Copy)]
enum Class {
    Shaped { shape: u16, field_count: u16, first_field: u32 },
    Unshaped { sightings: u8 },
    Shapeless,
    Dictionary,
    Array,
    Map,
    Set,
    Date,
    BigInt,
    View(u8),
    Buffer,
    Part,
    Unsupported,
}

/// An object of a registered shape, with no index keys.
pub struct Record<'h> {
    object: Object<'h>,
    pub shape: usize,
    fields: Range<usize>,
}

impl Record<'_> {
    #[inline]
    pub fn fields(&self) -> Range<usize> {
        self.fields.clone()
    }
}

pub enum Body<'h> {
    Record(Record<'h>),
    Object(Object<'h>),
    Array(Elements<'h>),
    Map(Table<'h>),
    Set(Table<'h>),
    Date(f64),
    BigInt(i64),
    View {
        kind: usize,
        buffer: Item<'h>,
        offset: u32,
        bytes: u32,
    },
    /// Something that [`crate::clone::Part::capture`] takes.
    Part,
    Unsupported,
}

#[derive(Default)]
pub struct Classes {
    known: FxHashMap<usize, Class>,
    fields: Vec<Field>,
}

impl Classes {
    #[inline]
    pub(super) fn forget_if_stale(&mut self) {
        if COLLECTED.replace(false) || self.known.len() > MAX_CLASSES {
            self.known.clear();
            self.fields.clear();
        }
    }

    /// `index` is one of [`Record::fields`].
    #[inline]
    pub fn field<'h>(&self, record: &Record<'h>, index: usize) -> Item<'h> {
        debug_assert!(record.fields.contains(&index));
        // SAFETY: these fields were noted for this record's map, which has not moved since.
        unsafe { record.object.field(self.fields[index]) }
    }

    #[inline(always)]
    pub fn body<'h>(&mut self, heap: &Frozen, item: Item<'h>) -> Body<'h> {
        let Some((map, instance_type)) = item.class() else { return Body::Unsupported };
        let class = match self.known.get(&map.address()) {
            None | Some(Class::Unshaped { .. }) => self.learn(heap, item, map, instance_type),
            Some(&class) => class,
        };
        // SAFETY: `classify` established what kind of object has this map.
        unsafe {
            let object = || Object::new(item, map);
            match class {
                Class::Shaped { shape, field_count, first_field } if !object().may_have_elements() => {
                    let fields = first_field as usize..first_field as usize + usize::from(field_count);
                    Body::Record(Record { object: object(), shape: shape.into(), fields })
                }
                Class::Shaped { .. } | Class::Unshaped { .. } | Class::Shapeless => Body::Object(object()),
                Class::Dictionary if item.has_brand(heap) => Body::Unsupported,
                Class::Dictionary => Body::Object(object()),
                Class::Array => object().array_elements().map_or(Body::Unsupported, Body::Array),
                Class::Map => Body::Map(Table::new(item, 3)),
                Class::Set => Body::Set(Table::new(item, 2)),
                Class::Date => Body::Date(item.read(DATE_VALUE)),
                Class::BigInt => match item.as_api::<v8::BigInt>().i64_value() {
                    (integer, true) => Body::BigInt(integer),
                    _ => Body::Part,
                },
                Class::View(kind) => view(item, kind).unwrap_or(Body::Unsupported),
                Class::Buffer if is_plain(item.as_api()) => Body::Part,
                Class::Part => Body::Part,
                Class::Buffer | Class::Unsupported => Body::Unsupported,
            }
        }
    }

    fn learn(&mut self, heap: &Frozen, item: Item, map: Item, instance_type: u16) -> Class {
        let class = self.known.entry(map.address()).or_insert_with(|| classify(heap, item, map, instance_type));
        match class {
            Class::Unshaped { sightings: SIGHTINGS } => {
                // SAFETY: only ordinary objects are `Unshaped`.
                *class = shape_of(unsafe { Object::new(item, map) }, &mut self.fields).unwrap_or(Class::Shapeless);
            }
            Class::Unshaped { sightings } => *sightings += 1,
            _ => {}
        }
        *class
    }
}

fn classify(heap: &Frozen, item: Item, map: Item, instance_type: u16) -> Class {
    // SAFETY: used only for ordinary objects and arrays.
    let object = || unsafe { Object::new(item, map) };
    if instance_type == OBJECT_TYPE {
        return match item.inherits_brand(heap) {
            true => Class::Unsupported,
            // Dictionaries with different keys share a class.
            false if object().is_dictionary() => Class::Dictionary,
            false if item.has_brand(heap) => Class::Unsupported,
            false => Class::Unshaped { sightings: 0 },
        };
    }
    match item.as_api::<v8::Value>() {
        _ if item.is_hole() => Class::Unsupported,
        value if value.is_array() && !object().is_dictionary() && object().fields().next().is_none() => Class::Array,
        value if value.is_map() => Class::Map,
        value if value.is_set() => Class::Set,
        value if value.is_date() => Class::Date,
        value if value.is_big_int() => Class::BigInt,
        value if value.is_array_buffer() || value.is_shared_array_buffer() => Class::Buffer,
        value if value.is_string() || value.is_wasm_module_object() => Class::Part,
        value => VIEW_KINDS.iter().position(|is| is(value)).map_or(Class::Unsupported, |kind| Class::View(kind as u8)),
    }
}

fn shape_of(object: Object, known_fields: &mut Vec<Field>) -> Option<Class> {
    if object.descriptors().len() > shapes::MAX_KEYS {
        return None;
    }
    let (mut keys, mut fields) = (Vec::new(), Vec::new());
    for (key, field) in object.fields() {
        let Kind::Text(text) = key.kind() else { return None };
        text.append_utf16(keys.push_mut(Vec::new()))?;
        fields.push(field?);
    }
    let shape = shapes::register(keys.into())? as u16;
    let class = Class::Shaped { shape, field_count: fields.len() as u16, first_field: known_fields.len() as u32 };
    known_fields.extend(fields);
    Some(class)
}

/// Whether a copy of its bytes is all that a clone needs, or its memory is shared.
fn is_plain(buffer: &v8::ArrayBuffer) -> bool {
    buffer.is_shared_array_buffer()
        || !(buffer.was_detached() || buffer.is_resizable_by_user_javascript() || buffer.is_immutable())
}

/// # Safety
/// `item` must be a typed array or a `DataView`.
unsafe fn view(item: Item<'_>, kind: u8) -> Option<Body<'_>> {
    // SAFETY: the caller's promise.
    let (buffer, flags) = unsafe { (item.read::<Item>(VIEW_BUFFER), item.read::<u32>(VIEW_FLAGS)) };
    let follows_resizing = flags & 3 != 0;
    let view = item.as_api::<v8::ArrayBufferView>();
    let [offset, bytes] = [view.byte_offset(), view.byte_length()].map(|size| i32::try_from(size).ok());
    (!follows_resizing).then_some(Body::View {
        kind: kind.into(),
        buffer,
        offset: offset? as u32,
        bytes: bytes? as u32,
    })
}
