//! The process has one time zone, of which each isolate keeps a cache.
#![allow(unsafe_code, reason = "implements an interrupt callback of V8's")]

use parking_lot::Mutex;
use slab::Slab;
use std::ffi::c_void;

struct Cache {
    isolate: v8::IsolateHandle,
    /// It has an interrupt waiting. Further ones would pile up in an idle isolate.
    is_stale: bool,
}

static CACHES: Mutex<Slab<Cache>> = Mutex::new(Slab::new());

/// Keeps one isolate on the process's time zone until it is dropped.
pub struct Subscription(usize);

impl Subscription {
    pub fn new(isolate: &v8::Isolate) -> Self {
        Self(CACHES.lock().insert(Cache { isolate: isolate.thread_safe_handle(), is_stale: false }))
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        CACHES.lock().remove(self.0);
    }
}

/// Call after changing ICU's default zone. Every isolate follows before its next function runs, even a spare one.
pub fn announce_time_zone() {
    extern "C" fn refresh(isolate: v8::UnsafeRawIsolatePtr, key: *mut c_void) {
        if let Some(cache) = CACHES.lock().get_mut(key.addr()) {
            cache.is_stale = false;
        }
        // SAFETY: V8 calls this on the isolate's own thread.
        let mut isolate = unsafe { v8::Isolate::from_raw_isolate_ptr(isolate) };
        isolate.date_time_configuration_change_notification(v8::TimeZoneDetection::Skip);
    }
    for (key, cache) in CACHES.lock().iter_mut().filter(|(_, cache)| !cache.is_stale) {
        cache.is_stale = cache.isolate.request_interrupt(refresh, std::ptr::without_provenance_mut(key));
    }
}
