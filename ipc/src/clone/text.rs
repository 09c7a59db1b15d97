//! Long strings. One copy takes a string out of its heap; a receiver uses that copy in place, and sends it on for free.
#![allow(unsafe_code, reason = "lends memory to V8 as external strings")]

use super::recent_texts::{RecentTexts, StoredTexts};
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A shorter string is cheaper to copy into the receiver's heap than to track.
const SHORTEST_LENT: usize = 8 << 10;
/// Many threads read a stored text at once, and lending takes a lock that they all share.
const SHORTEST_STORED_AND_LENT: usize = 32 << 10;

#[derive(Clone)]
pub struct LongText(Arc<Units>);

pub(super) enum Units {
    Latin1(Box<[u8]>),
    Utf16(Box<[u16]>),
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

fn filled<Unit>(length: usize, fill: impl FnOnce(&mut [Unit])) -> Box<[Unit]> {
    // SAFETY: the units are integers, which `fill` has V8 write, all of them, before any is read.
    let mut units = unsafe { Box::new_uninit_slice(length).assume_init() };
    fill(&mut units);
    units
}

impl LongText {
    pub(super) fn capture(scope: &mut v8::PinScope, string: v8::Local<v8::String>) -> Self {
        if let Some(text) = Self::lent_to(scope, string).or_else(|| RecentTexts::units_of(scope, string).map(Self)) {
            return text;
        }
        let (length, flags) = (string.length(), v8::WriteFlags::empty());
        let text = Self(Arc::new(match string.is_onebyte() {
            true => Units::Latin1(filled(length, |units| string.write_one_byte_v2(scope, 0, units, flags))),
            false => Units::Utf16(filled(length, |units| string.write_v2(scope, 0, units, flags))),
        }));
        if text.bytes() >= SHORTEST_LENT {
            RecentTexts::note(scope, string, &text.0);
        }
        text
    }

    fn lent_to(scope: &mut v8::PinScope, string: v8::Local<v8::String>) -> Option<Self> {
        if !string.is_external() {
            return None;
        }
        let start = match v8::ValueView::new(scope, string).data() {
            v8::ValueViewData::OneByte(units) => units.as_ptr().addr(),
            v8::ValueViewData::TwoByte(units) => units.as_ptr().addr(),
        };
        LENT.lock().get(&start).map(|(text, _)| text.clone())
    }

    pub(super) fn bytes(&self) -> usize {
        match &*self.0 {
            Units::Latin1(units) => units.len(),
            Units::Utf16(units) => units.len() * 2,
        }
    }

    fn copy_to_heap<'s>(&self, scope: &mut v8::PinScope<'s, '_>) -> Option<v8::Local<'s, v8::String>> {
        match &*self.0 {
            Units::Latin1(units) => v8::String::new_from_one_byte(scope, units, v8::NewStringType::Normal),
            Units::Utf16(units) => v8::String::new_from_two_byte(scope, units, v8::NewStringType::Normal),
        }
    }

    pub(super) fn revive<'s>(self, scope: &mut v8::PinScope<'s, '_>) -> Option<v8::Local<'s, v8::String>> {
        if self.bytes() < SHORTEST_LENT {
            return self.copy_to_heap(scope);
        }
        if let Some(string) = RecentTexts::string_of(scope, &self.0) {
            return Some(string);
        }
        let string = self.lend(scope)?;
        RecentTexts::note(scope, string, &self.0);
        Some(string)
    }

    /// As [`Self::revive`], for a text that may be read again.
    pub(super) fn read_stored<'s>(&self, scope: &mut v8::PinScope<'s, '_>) -> Option<v8::Local<'s, v8::String>> {
        if self.bytes() < SHORTEST_STORED_AND_LENT {
            return self.copy_to_heap(scope);
        }
        StoredTexts::string_of(scope, &self.0)
            .or_else(|| self.lend(scope).inspect(|&string| StoredTexts::note(scope, string, &self.0)))
    }

    fn lend<'s>(&self, scope: &mut v8::PinScope<'s, '_>) -> Option<v8::Local<'s, v8::String>> {
        let keep = |start: usize| LENT.lock().entry(start).or_insert_with(|| (self.clone(), 0)).1 += 1;
        match &*self.0 {
            Units::Latin1(units) => {
                let start = units.as_ptr().cast_mut();
                keep(start.addr());
                // SAFETY: `LENT` keeps the units, unchanged, until V8 calls `give_back`.
                unsafe { v8::String::new_external_onebyte_raw(scope, start.cast(), units.len(), give_back) }
            }
            Units::Utf16(units) => {
                let start = units.as_ptr().cast_mut();
                keep(start.addr());
                // SAFETY: as above.
                unsafe { v8::String::new_external_twobyte_raw(scope, start, units.len(), give_back) }
            }
        }
    }
}
