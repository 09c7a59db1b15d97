//! What is known about each hidden class that has been met, by its address.
//!
//! Where a class keeps its fields never changes. How it represents them can, in place, so values are always read
//! with their tags. Classes move and die only in a full collection, after which everything here is forgotten.

use super::objects::{Elements, Field, Object, Table};
use super::{Frozen, Item, Kind, views};
use crate::layout::*;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

const MAX_CLASSES: usize = 8192;
const RECENT_CLASSES: usize = 32;
/// A class gets a shape once it has been met this often, so that one-off keys do not fill the process's table.
const SIGHTINGS: u8 = 12;

thread_local!(static COLLECTED: Cell<bool> = const { Cell::new(false) });

/// Call once for each isolate, on its thread.
pub fn watch_collections(isolate: &mut v8::Isolate) {
    extern "C" fn note(_: v8::UnsafeRawIsolatePtr, _: v8::GCType, _: v8::GCCallbackFlags, _: *mut std::ffi::c_void) {
        COLLECTED.set(true);
    }
    let pin = super::weak_cache::before_collection;
    isolate.add_gc_prologue_callback(pin, std::ptr::null_mut(), v8::GCType::kGCTypeAll);
    // Before the collection as well as after it, because finalizers run in between.
    isolate.add_gc_prologue_callback(note, std::ptr::null_mut(), v8::GCType::kGCTypeMarkSweepCompact);
    isolate.add_gc_epilogue_callback(note, std::ptr::null_mut(), v8::GCType::kGCTypeMarkSweepCompact);
}

/// Fields that lie side by side.
#[derive(Clone, Copy)]
struct Run {
    first: Field,
    count: u8,
}

#[derive(Clone, Copy, Default)]
#[repr(u8)]
enum Class {
    Shaped {
        shape: u16,
        fields: Run,
    },
    Scattered {
        shape: u16,
        run_count: u8,
        first_run: u32,
    },
    Unshaped {
        sightings: u8,
    },
    Shapeless,
    Dictionary,
    Array,
    Map,
    Set,
    Date,
    View(u8),
    Buffer,
    SharedBuffer,
    Part,
    Leaf,
    #[default]
    Unsupported,
}

/// An object of a registered shape, with no index keys, whose fields are not all side by side.
pub struct ScatteredRecord<'h> {
    object: Object<'h>,
    pub shape: usize,
    runs: Range<usize>,
}

impl ScatteredRecord<'_> {
    #[inline]
    pub fn runs(&self) -> Range<usize> {
        self.runs.clone()
    }
}

pub enum Body<'h> {
    /// An object of a registered shape, with no index keys.
    Record {
        shape: usize,
        fields: &'h [Item<'h>],
    },
    ScatteredRecord(ScatteredRecord<'h>),
    Object(Object<'h>),
    Array(Elements<'h>),
    Map(Table<'h>),
    Set(Table<'h>),
    Date(f64),
    View {
        kind: usize,
        buffer: Item<'h>,
        offset: u32,
        bytes: u32,
    },
    /// An `ArrayBuffer` of which a copy is all that a clone needs.
    Bytes(&'h [u8]),
    /// A shared buffer, a long string, a big integer or a wasm module.
    Part,
    /// Unsupported, but its clone holds no other object of the message.
    Leaf,
    Unsupported,
}

/// Gives a list of keys its shape, which is a number below 65,536, unless there are too many.
type Register = fn(Arc<[Vec<u16>]>) -> Option<u32>;

pub struct Classes {
    register: Register,
    known: FxHashMap<usize, Class>,
    /// Some of those, which take no hashing to find.
    recent: [(usize, Class); RECENT_CLASSES],
    runs: Vec<Run>,
}

impl Classes {
    pub fn new(register: Register) -> Self {
        Self { register, known: FxHashMap::default(), recent: Default::default(), runs: Vec::new() }
    }

    #[inline]
    pub(super) fn forget_if_stale(&mut self) {
        if COLLECTED.replace(false) || self.known.len() > MAX_CLASSES {
            self.known.clear();
            self.recent = Default::default();
            self.runs.clear();
        }
    }

    /// `run` is one of [`ScatteredRecord::runs`].
    #[inline]
    pub fn fields<'h>(&self, record: &ScatteredRecord<'h>, run: usize) -> &'h [Item<'h>] {
        assert!(record.runs.contains(&run));
        let Run { first, count } = self.runs[run];
        // SAFETY: these fields were noted for this record's map, which has not moved since.
        unsafe { record.object.field_run(first, count.into()) }
    }

    /// As [`Self::body`], for just the records and arrays of recent classes.
    #[inline(always)]
    pub fn familiar_body<'h>(&self, item: Item<'h>) -> Option<Body<'h>> {
        let (map, _) = item.class()?;
        let (_, class) =
            Some(&self.recent[map.hash(RECENT_CLASSES)]).filter(|(address, _)| *address == map.address())?;
        // SAFETY: `classify` established what kind of object has this map.
        unsafe { plain_body(Object::new(item, map), class) }
    }

    #[inline(always)]
    pub fn body<'h>(&mut self, heap: &Frozen, item: Item<'h>) -> Body<'h> {
        let Some((map, instance_type)) = item.class() else { return Body::Unsupported };
        let class = match self.recent[map.hash(RECENT_CLASSES)] {
            (address, class) if address == map.address() => class,
            _ => self.learn(heap, item, map, instance_type),
        };
        // SAFETY: `classify` established what kind of object has this map.
        unsafe {
            let object = || Object::new(item, map);
            match class {
                _ if let Some(body) = plain_body(object(), &class) => body,
                Class::Scattered { shape, first_run, run_count } if !object().may_have_elements() => {
                    let runs = first_run as usize..first_run as usize + usize::from(run_count);
                    Body::ScatteredRecord(ScatteredRecord { object: object(), shape: shape.into(), runs })
                }
                Class::Shaped { .. } | Class::Scattered { .. } | Class::Unshaped { .. } | Class::Shapeless => {
                    Body::Object(object())
                }
                Class::Dictionary if item.has_brand(heap) => Body::Leaf,
                Class::Dictionary => Body::Object(object()),
                Class::Map => Body::Map(Table::new(item, 3)),
                Class::Set => Body::Set(Table::new(item, 2)),
                Class::Date => Body::Date(item.read(DATE_VALUE)),
                Class::View(kind) => match views::extent(item) {
                    Some((buffer, offset, bytes)) => Body::View { kind: kind.into(), buffer, offset, bytes },
                    None => Body::Unsupported,
                },
                Class::Buffer => contents(item).map_or(Body::Unsupported, Body::Bytes),
                Class::SharedBuffer if may_be_wasm_memory(item.as_api()) => Body::Unsupported,
                Class::SharedBuffer | Class::Part => Body::Part,
                Class::Leaf => Body::Leaf,
                Class::Array | Class::Unsupported => Body::Unsupported,
            }
        }
    }

    #[inline(never)]
    fn learn(&mut self, heap: &Frozen, item: Item, map: Item, instance_type: u16) -> Class {
        let class = self.known.entry(map.address()).or_insert_with(|| classify(heap, item, map, instance_type));
        match class {
            Class::Unshaped { sightings: SIGHTINGS } => {
                // SAFETY: only ordinary objects are `Unshaped`.
                *class = shape_of(unsafe { Object::new(item, map) }, &mut self.runs, self.register)
                    .unwrap_or(Class::Shapeless);
            }
            Class::Unshaped { sightings } => *sightings += 1,
            _ => {}
        }
        if !matches!(class, Class::Unshaped { .. }) {
            self.recent[map.hash(RECENT_CLASSES)] = (map.address(), *class);
        }
        *class
    }
}

/// # Safety
/// `class` must be that of the object.
#[inline(always)]
unsafe fn plain_body<'h>(object: Object<'h>, class: &Class) -> Option<Body<'h>> {
    // SAFETY: the caller's promise.
    unsafe {
        match *class {
            Class::Shaped { shape, fields } if !object.may_have_elements() => {
                Some(Body::Record { shape: shape.into(), fields: object.field_run(fields.first, fields.count.into()) })
            }
            Class::Array => object.array_elements().map(Body::Array),
            _ => None,
        }
    }
}

fn classify(heap: &Frozen, item: Item, map: Item, instance_type: u16) -> Class {
    // SAFETY: used only for objects with ordinary storage.
    let object = || unsafe { Object::new(item, map) };
    if instance_type == OBJECT_TYPE {
        return match item.inherits_brand(heap) {
            true => Class::Leaf,
            // Dictionaries with different keys share a class.
            false if object().is_dictionary() => Class::Dictionary,
            false if item.has_brand(heap) => Class::Leaf,
            false => Class::Unshaped { sightings: 0 },
        };
    }
    match item.as_api::<v8::Value>() {
        _ if item.is_hole() => Class::Unsupported,
        // A part of some shared data, which crosses by reference.
        value if may_be_shared(value) && object().has_own_brand(heap) => Class::Unsupported,
        value if value.is_array() && !object().is_dictionary() && object().fields().next().is_none() => Class::Array,
        value if value.is_map() => Class::Map,
        value if value.is_set() => Class::Set,
        value if value.is_date() => Class::Date,
        value if value.is_array_buffer() => Class::Buffer,
        value if value.is_shared_array_buffer() => Class::SharedBuffer,
        value if value.is_big_int() => Class::Part,
        value if value.is_string() || value.is_wasm_module_object() => Class::Part,
        value if value.is_reg_exp() => Class::Leaf,
        value if value.is_native_error() && !may_have_cause(object()) => Class::Leaf,
        value => views::view_kind(value).map_or(Class::Unsupported, Class::View),
    }
}

/// The buffers of a WebAssembly memory share one backing store, but each has its own length and may or may not grow.
/// Only V8's serializer carries that. Such a memory is aligned to its pages, which `malloc`'s blocks hardly ever are.
fn may_be_wasm_memory(buffer: &v8::SharedArrayBuffer) -> bool {
    const WASM_PAGE: usize = 64 << 10;
    buffer.data().is_some_and(|start| start.addr().get().is_multiple_of(WASM_PAGE))
        && !buffer.get_backing_store().is_resizable_by_user_javascript()
}

fn may_be_shared(value: &v8::Value) -> bool {
    value.is_array() || value.is_date() || value.is_array_buffer() || value.is_array_buffer_view()
}

fn may_have_cause(error: Object) -> bool {
    let is_cause = |key: Item| matches!(key.kind(), Kind::Text(text) if text.len() == 5 && text.to_utf16() == Some("cause".encode_utf16().collect()));
    error.is_dictionary() || error.descriptors().iter().any(|&[key, ..]| is_cause(key))
}

fn shape_of(object: Object, known_runs: &mut Vec<Run>, register: Register) -> Option<Class> {
    if object.descriptors().len() > MOST_LITERAL_KEYS {
        return None;
    }
    let (mut keys, mut runs) = (Vec::new(), Vec::<Run>::new());
    for (key, field) in object.fields() {
        let (Kind::Text(text), Some(field)) = (key.kind(), field) else { return None };
        keys.push(text.to_utf16()?);
        match runs.last_mut() {
            Some(run) if run.first.ahead(run.count.into()) == field => run.count += 1,
            _ => runs.push(Run { first: field, count: 1 }),
        }
    }
    let shape = register(keys.into())? as u16;
    if let [fields] = runs[..] {
        return Some(Class::Shaped { shape, fields });
    }
    let class = Class::Scattered { shape, first_run: known_runs.len() as u32, run_count: runs.len() as u8 };
    known_runs.extend(runs);
    Some(class)
}

/// # Safety
/// `item` must be an `ArrayBuffer`.
#[inline]
unsafe fn contents(item: Item<'_>) -> Option<&[u8]> {
    let buffer = item.as_api::<v8::ArrayBuffer>();
    if buffer.is_resizable_by_user_javascript() || buffer.is_immutable() {
        return None;
    }
    // SAFETY: the buffer has that many bytes, and no other thread has it.
    unsafe {
        match item.read(BUFFER_LENGTH) {
            0 => (!buffer.was_detached()).then_some(&[]),
            length => Some(std::slice::from_raw_parts(item.read(BUFFER_DATA), length)),
        }
    }
}
