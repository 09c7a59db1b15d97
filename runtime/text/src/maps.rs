//! Reads what V8 keeps in an object's map and has no quick way to ask for. The layout is that of `src/objects/map.h`.
#![allow(unsafe_code, reason = "reads V8's heap")]

use heddle_runtime::bind::Value;

const HEAP_OBJECT_TAG: usize = 1;
const INSTANCE_TYPE_OFFSET: usize = 12;
const BIT_FIELD_3_OFFSET: usize = 16;
const ORDINARY_OBJECT_TYPE: u16 = 0x421;
const OWN_DESCRIPTORS_SHIFT: u32 = 10;
const OWN_DESCRIPTORS_MASK: u32 = 0x3ff;
const IS_DICTIONARY: u32 = 1 << 21;

/// How many own properties an array or ordinary object has beside its indices, or -1 if its map does not say.
pub fn named_property_count(value: Value) -> i32 {
    // SAFETY: a handle points to a slot that holds a tagged word, and nothing here can start a collection.
    let word = unsafe { std::ptr::from_ref::<v8::Value>(&value).cast::<*const u8>().read() };
    if word.addr() & HEAP_OBJECT_TAG == 0 {
        return -1;
    }
    // SAFETY: every heap object starts with a tagged pointer to its map, and every map has these two fields.
    let (instance_type, bits) = unsafe {
        let map = word.sub(HEAP_OBJECT_TAG).cast::<*const u8>().read().sub(HEAP_OBJECT_TAG);
        (map.add(INSTANCE_TYPE_OFFSET).cast::<u16>().read(), map.add(BIT_FIELD_3_OFFSET).cast::<u32>().read())
    };
    let is_listed = bits & IS_DICTIONARY == 0 && (instance_type == ORDINARY_OBJECT_TYPE || value.is_array());
    if is_listed { (bits >> OWN_DESCRIPTORS_SHIFT & OWN_DESCRIPTORS_MASK) as i32 } else { -1 }
}
