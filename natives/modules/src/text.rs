//! Source text that every isolate reads from one copy.
#![allow(unsafe_code, reason = "lends reference-counted memory to V8 as external strings")]

use heddle_runtime::bind::{Error, Result, Scope, ToJs};
use std::ffi::c_char;
use std::sync::Arc;

pub struct Text {
    pub utf8: Arc<str>,
    /// V8 cannot read UTF-8 in place, so text that is not ASCII is kept in both forms.
    utf16: Option<Arc<[u16]>>,
}

impl Text {
    pub fn new(utf8: Arc<str>) -> Self {
        Self { utf16: (!utf8.is_ascii()).then(|| to_utf16(&utf8)), utf8 }
    }

    pub fn to_v8<'s>(&self, scope: &mut Scope<'s, '_>) -> Result<v8::Local<'s, v8::String>> {
        let string = match &self.utf16 {
            _ if self.utf8.is_empty() => Some(v8::String::empty(scope)),
            None => {
                let bytes = Arc::into_raw(Arc::<[u8]>::from(self.utf8.clone()));
                // SAFETY: the reference taken here keeps the bytes alive until V8 calls `release`. V8 only reads them.
                unsafe { v8::String::new_external_onebyte_raw(scope, bytes as *mut _, bytes.len(), release_bytes) }
            }
            Some(units) => {
                let units = Arc::into_raw(units.clone());
                // SAFETY: as above.
                unsafe { v8::String::new_external_twobyte_raw(scope, units as *mut _, units.len(), release::<u16>) }
            }
        };
        string.ok_or_else(|| Error::range("The source is too long for a string").code("ERR_STRING_TOO_LONG"))
    }
}

fn to_utf16(text: &str) -> Arc<[u16]> {
    let mut units = vec![0; text.len()];
    let length = encoding_rs::mem::convert_str_to_utf16(text, &mut units);
    units[..length].into()
}

unsafe extern "C" fn release<T>(start: *mut T, length: usize) {
    // SAFETY: V8 hands back, once, the pointer and length that came from `Arc::into_raw`.
    drop(unsafe { Arc::from_raw(std::ptr::slice_from_raw_parts(start.cast_const(), length)) });
}

unsafe extern "C" fn release_bytes(start: *mut c_char, length: usize) {
    // SAFETY: the same contract.
    unsafe { release::<u8>(start.cast(), length) }
}

pub fn string<'s>(scope: &mut Scope<'s, '_>, text: &str) -> Result<v8::Local<'s, v8::String>> {
    text.to_js(scope)?.try_cast().map_err(|_| Error::THROWN)
}

/// The lines of a script, split where JavaScript splits them.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split("\r\n").flat_map(|run| run.split(['\n', '\r', '\u{2028}', '\u{2029}']))
}
