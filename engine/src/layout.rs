//! Every offset, size and constant that is taken from V8's source, for x86-64 without pointer compression.
//!
//! The build script compares each with values that V8 makes (`check/`), and a test shows that it notices a wrong one.
//! Offsets and sizes are in bytes unless they say otherwise.

/// Defines the constants and, for the checks, a table of them.
macro_rules! layout {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: $type = $value;)*

        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "named as the constants are")]
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Entry { $($name),* }

        pub const TABLE: &[(Entry, usize)] = &[$((Entry::$name, $name as usize)),*];
    };
}

pub const VERSION: &str = "15.8.62.23";
pub const TARGET: &str = "x86_64-unknown-linux-gnu";
pub const WORD: usize = 8;
/// Room for all that a collection reads of an archived thread.
pub const ARCHIVE_WORDS: usize = 80;
/// The flags that fibers turn off.
pub const FLAGS_AGAINST_FIBERS: [&std::ffi::CStr; 3] = [c"wasm-code-gc", c"move-object-start", c"turbo-fast-api-calls"];

layout! {
    // include/v8-internal.h
    /// A small integer is the upper half of its word.
    INTEGER_SHIFT: u32 = 32;
    /// Added to the address of a heap object.
    OBJECT_TAG: usize = 1;
    /// Added again for a weak reference.
    WEAK: usize = 2;
    /// In an isolate: `top` and `limit` follow `start` at `kNewAllocationInfoOffset`.
    ALLOCATION_TOP: usize = 200 + WORD;

    // objects/instance-type.h
    LAST_STRING_TYPE: u16 = 0x7f;
    BIGINT_TYPE: u16 = 0x81;
    HEAP_NUMBER_TYPE: u16 = 0x82;
    ODDBALL_TYPE: u16 = 0x83;
    OBJECT_TYPE: u16 = 0x421;
    STRING_REPRESENTATION: u16 = 7;
    SEQUENTIAL: u16 = 0;
    ROPE: u16 = 1;
    EXTERNAL: u16 = 2;
    SLICED: u16 = 3;
    THIN: u16 = 5;
    ONE_BYTE: u16 = 8;
    UNCACHED: u16 = 16;
    NOT_INTERNALIZED: u16 = 64;

    // objects/heap-number.h, oddball.h, bigint.h
    HEAP_NUMBER_VALUE: usize = 8;
    ODDBALL_KIND: usize = 40;
    /// `false` and `true` are 0 and 1, and `undefined` follows `null`.
    ODDBALL_NULL: i32 = 3;
    /// The lowest is the sign.
    BIGINT_BITS: usize = 8;
    BIGINT_LENGTH_SHIFT: u32 = 8;
    BIGINT_DIGITS: usize = 16;

    // objects/name.h, string.h
    STRING_HASH: usize = 8;
    EMPTY_HASH: u32 = 3;
    HASH_SHIFT: u32 = 2;
    STRING_LENGTH: usize = 12;
    CHARACTERS: usize = 16;
    /// A rope's left half, a slice's parent, or the string that a thin one stands for.
    STRING_FIRST: usize = 16;
    /// A rope's right half, a slice's offset, or an external string's characters.
    STRING_SECOND: usize = 24;

    // objects/string-table.cc, off-heap-hash-table.h
    /// In an isolate. The table begins with a pointer to its data.
    STRING_TABLE: usize = 0x10818;
    /// These two are in the data.
    STRING_TABLE_CAPACITY: usize = 16;
    STRING_TABLE_SLOTS: usize = 24;

    // roots/roots.h, numbers/hash-seed.h
    /// In an isolate: an object that has the seed after its map.
    HASH_SEED: usize = 0x970;

    // objects/js-proxy.h
    PROXY_TARGET: usize = 16;

    // objects/map.h
    MAP_INSTANCE_WORDS: usize = 8;
    MAP_INSTANCE_TYPE: usize = 12;
    MAP_BITS_2: usize = 15;
    MAP_BITS_3: usize = 16;
    MAP_PROTOTYPE: usize = 24;
    MAP_DESCRIPTORS: usize = 40;
    ELEMENTS_KIND_SHIFT: u32 = 2;
    OWN_DESCRIPTORS_SHIFT: u32 = 10;
    OWN_DESCRIPTORS_MASK: u32 = 0x3ff;
    IS_DICTIONARY: u32 = 1 << 21;
    IS_DEPRECATED: u32 = 1 << 24;
    IS_UNSTABLE: u32 = 1 << 25;

    // objects/js-objects.h, js-array.h, fixed-array.h, descriptor-array.h
    PROPERTIES: usize = 8;
    ELEMENTS: usize = 16;
    /// The map, the properties and the elements.
    HEADER_WORDS: usize = 3;
    /// With more, a literal is a dictionary.
    MOST_LITERAL_KEYS: usize = 127;
    ARRAY_LENGTH: usize = 24;
    FIXED_ARRAY_LENGTH: usize = 8;
    FIXED_ARRAY_ITEMS: usize = 16;
    /// Each is a key, its details and its type.
    DESCRIPTORS: usize = 24;
    DATE_VALUE: usize = 24;
    /// The header, the time, and eight fields of local time.
    DATE_WORDS: usize = 12;

    // objects/elements-kind.h
    PACKED_SMI: u8 = 0;
    HOLEY_SMI: u8 = 1;
    PACKED_VALUES: u8 = 2;
    PACKED_DOUBLE: u8 = 4;
    HOLEY_DOUBLE: u8 = 5;
    LAST_DENSE: u8 = 11;
    DICTIONARY_ELEMENTS: u8 = 13;

    // objects/property-details.h, field-type.cc
    IS_ACCESSOR: u32 = 1;
    NOT_ENUMERABLE: u32 = 1 << 3;
    IS_IN_DESCRIPTOR: u32 = 1 << 5;
    IS_IN_OBJECT: u32 = 1 << 30;
    FIELD_WORD_SHIFT: u32 = 19;
    FIELD_WORD_MASK: u32 = 0x7ff;
    /// In a dictionary: the order in which properties were added.
    ORDER_SHIFT: u32 = 8;
    REPRESENTATION_SHIFT: u32 = 6;
    REPRESENTATION_MASK: u32 = 7;
    SMALL_INTEGER: u32 = 1;
    DOUBLE: u32 = 2;
    HEAP_OBJECT: u32 = 3;
    TAGGED: u32 = 4;
    ANY_CLASS: usize = 1 << 32;

    // objects/hash-table.h, dictionary.h
    /// The slots before the first entry. An entry is a key, a value and details.
    NAME_DICTIONARY_HEADER: usize = 6;
    NUMBER_DICTIONARY_HEADER: usize = 4;
    /// The word of a `NameDictionary` that is 1 if it may have `toJSON` or `then`.
    DICTIONARY_FLAGS: usize = 2 + 5;

    // objects/js-collection.h, ordered-hash-table.h
    COLLECTION_TABLE: usize = 24;
    /// The slots for the numbers of entries, of deleted entries and of buckets.
    TABLE_HEADER: usize = 3;
    ENTRIES_PER_BUCKET: usize = 2;
    LEAST_TABLE_CAPACITY: usize = 4;
    /// In a `WeakMap`'s table: the numbers of entries and of deleted entries, and the capacity. Keys and values follow.
    WEAK_TABLE_HEADER: usize = 3;

    // objects/js-array-buffer.h
    /// A weak reference to its view, while it has just one.
    BUFFER_VIEWS: usize = 32;
    BUFFER_LENGTH: usize = 40;
    BUFFER_MOST_LENGTH: usize = 48;
    BUFFER_DATA: usize = 56;
    BUFFER_EXTENSION: usize = 64;
    VIEW_BUFFER: usize = 32;
    VIEW_FLAGS: usize = 40;
    /// It tracks its buffer's length, or that buffer is resizable.
    FOLLOWS_RESIZING: u32 = 3;
    VIEW_OFFSET: usize = 48;
    VIEW_LENGTH: usize = 56;
    /// In a typed array.
    VIEW_DATA: usize = 72;

    // objects/backing-store.h, and libc++'s __memory/shared_count.h
    /// The last has the flags.
    STORE_WORDS: usize = 8;
    /// The place of `__on_zero_shared_weak` among the virtual methods.
    RELEASE_METHOD: usize = 4;

    // common/globals.h
    /// `kMaxRegularHeapObjectSize`
    LARGEST_REGULAR: usize = 128 << 10;
    HEAP_PAGE: usize = 256 << 10;
    /// An `AllocationType`.
    YOUNG_GENERATION: u8 = 0;
    /// An `AllocationSpace`.
    NEW_SPACE: i32 = 1;
    /// A `GarbageCollectionReason`.
    EXTERNAL_MEMORY_PRESSURE: i32 = 7;

    // ic/stub-cache.h
    /// Two tables, of 4,096 and 1,024 entries of three words. The isolate is the one field after them.
    STUB_CACHE_BYTES: usize = (4096 + 1024) * 3 * WORD;

    // execution/isolate.h, isolate-data.h, thread-local-top.h: all in an isolate
    /// The `HandleScopeImplementer`. It begins with the start, capacity and length of its list of blocks.
    HANDLE_SCOPES: usize = 0x240;
    /// A place in the stack, in the innermost call of V8's API that may run scripts.
    LAST_API_ENTRY: usize = 0x148 + 5 * WORD;
    /// A place in the stack, above the outermost frame of a script.
    FIRST_SCRIPT_ENTRY: usize = 0x148 + 20 * WORD;
    ASYNC_CONTEXT: usize = 0x300;
    CURRENT_MICROTASK: usize = 0x2680;
    THREAD_MANAGER: usize = 0x10990;

    // execution/v8threads.h, microtask-queue.h
    /// In the thread manager: the anchor of the ring of archived threads.
    ARCHIVES: usize = 4 * WORD;
    QUEUE_SUPPRESSIONS: usize = 0x34;
    QUEUE_IS_RUNNING: usize = 0x3c;

    // objects/contexts.h
    /// In a native context.
    JOIN_STACK: usize = 0x180;

    // flags/flags-impl.h
    FLAG_VALUE: usize = 8;

    // include/v8-platform.h, v8-maybe.h
    READ_WRITE: i32 = 2;
    /// In a `Maybe<int>`, which begins with whether it has one.
    MAYBE_VALUE: usize = 4;
}
