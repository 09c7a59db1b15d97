//! Long strings. One copy takes a string out of its heap; a receiver uses that copy in place, and sends it on for free.
#![allow(unsafe_code, reason = "lends memory to V8 as external strings")]

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A shorter string is cheaper to copy into the receiver's heap than to track.
const SHORTEST_LENT: usize = 8 << 10;

#[derive(Clone)]
pub enum LongText {
    Latin1(Arc<[u8]>),
    Utf16(Arc<[u16]>),
}

/// Each text that external strings point into, by address, with how many of them do.
static LENT: Lazy<Mutex<FxHashMap<usize, (LongText, usize)>>> = Lazy::new(Mutex::default);

extern "C" fn give_back<Unit>(start: *mut Unit, _length: usize) {
    let mut lent = LENT.lock();
    if let Some((_, borrowers)) = lent.get_mut(&start.addr()) {
        *borrowers -= 1;
        if *borrowers == 0 {
            let text = lent.remove(&start.addr());
            drop((lent, text));
        }
    }
}

fn filled<Unit>(length: usize, fill: impl FnOnce(&mut [Unit])) -> Arc<[Unit]> {
    let mut units = Arc::new_uninit_slice(length);
    Arc::get_mut(&mut units).map(crate::huge_pages::prefer);
    // SAFETY: the units are integers, which `fill` has V8 write, all of them, before any is read.
    let mut units = unsafe { units.assume_init() };
    Arc::get_mut(&mut units).map(fill);
    units
}

impl LongText {
    pub(super) fn capture(scope: &mut v8::PinScope, text: v8::Local<v8::String>) -> Self {
        let (length, flags) = (text.length(), v8::WriteFlags::empty());
        if text.is_external() {
            let start = match v8::ValueView::new(scope, text).data() {
                v8::ValueViewData::OneByte(units) => units.as_ptr().addr(),
                v8::ValueViewData::TwoByte(units) => units.as_ptr().addr(),
            };
            if let Some((lent, _)) = LENT.lock().get(&start) {
                return lent.clone();
            }
        }
        match text.is_onebyte() {
            true => Self::Latin1(filled(length, |units| text.write_one_byte_v2(scope, 0, units, flags))),
            false => Self::Utf16(filled(length, |units| text.write_v2(scope, 0, units, flags))),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Latin1(units) => units.len(),
            Self::Utf16(units) => units.len() * 2,
        }
    }

    pub(super) fn revive<'s>(self, scope: &mut v8::PinScope<'s, '_>) -> Option<v8::Local<'s, v8::String>> {
        let is_short = self.bytes() < SHORTEST_LENT;
        let lend = |start: usize| LENT.lock().entry(start).or_insert_with(|| (self.clone(), 0)).1 += 1;
        match &self {
            Self::Latin1(units) if is_short => v8::String::new_from_one_byte(scope, units, v8::NewStringType::Normal),
            Self::Utf16(units) if is_short => v8::String::new_from_two_byte(scope, units, v8::NewStringType::Normal),
            Self::Latin1(units) => {
                lend(units.as_ptr().addr());
                // SAFETY: `LENT` keeps the units, unchanged, until V8 calls `give_back`.
                unsafe {
                    v8::String::new_external_onebyte_raw(
                        scope,
                        units.as_ptr().cast_mut().cast(),
                        units.len(),
                        give_back,
                    )
                }
            }
            Self::Utf16(units) => {
                lend(units.as_ptr().addr());
                // SAFETY: as above.
                unsafe {
                    v8::String::new_external_twobyte_raw(scope, units.as_ptr().cast_mut(), units.len(), give_back)
                }
            }
        }
    }
}
