//! `Map` and `Set` call this function of the runtime for each key that is not yet a unique string.

// SAFETY: the signature is that of `Address Runtime_InternalizeString(int, Address*, Isolate*)`. Its second argument
// points at the slot that holds the string, as a handle does.
#[unsafe(export_name = concat!("__wrap_", symbol!(internalize_string)))]
unsafe extern "C" fn internalize(count: i32, key: v8::Local<v8::String>, raw: v8::UnsafeRawIsolatePtr) -> usize {
    unsafe extern "C" {
        #[link_name = concat!("__real_", symbol!(internalize_string))]
        fn internalize_in_v8(count: i32, key: v8::Local<v8::String>, isolate: v8::UnsafeRawIsolatePtr) -> usize;
    }
    // SAFETY: V8 calls this on the isolate's own thread, and the arguments are the caller's.
    unsafe {
        crate::heap::expect_following_keys(&v8::Isolate::from_raw_isolate_ptr(raw), key);
        internalize_in_v8(count, key, raw)
    }
}
