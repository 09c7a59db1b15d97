//! Long strings. One copy takes a string out of its heap; a receiver uses that copy in place, and sends it on for free.
#![allow(unsafe_code, reason = "lends memory to V8 as external strings")]

use super::recent_texts::{KnownTexts, Sent, SentTexts};
use crossbeam::utils::CachePadded;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::sync::Arc;

/// A shorter string is cheaper to copy into the receiver's heap than to track.
const SHORTEST_LENT: usize = 8 << 10;
/// Many threads read a stored text at once, and lending it takes a lock.
const SHORTEST_STORED_AND_LENT: usize = 32 << 10;

#[derive(Clone)]
pub struct LongText(Arc<Units>);

pub(super) enum Units {
    Latin1(Box<[u8]>),
    Utf16(Box<[u16]>),
}

impl Units {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Latin1(units) => units.len(),
            Self::Utf16(units) => units.len() * 2,
        }
    }
}

/// Each text that external strings point into, by address, with how many of them do.
type Loans = FxHashMap<usize, (LongText, usize)>;

/// In stripes, so that threads with different texts seldom meet.
static LENT: [CachePadded<Mutex<Loans>>; 64] =
    [const { CachePadded::new(Mutex::new(Loans::with_hasher(FxBuildHasher))) }; _];

fn loans_at(start: usize) -> MutexGuard<'static, Loans> {
    // Each table places its entries by the hash's lowest bits.
    LENT[(FxBuildHasher.hash_one(start) >> 16) as usize % LENT.len()].lock()
}

extern "C" fn give_back<Unit>(start: *mut Unit, _length: usize) {
    let mut lent = loans_at(start.addr());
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
        if let Some(text) = Self::lent_to(scope, string) {
            return text;
        }
        let is_sent_again = match SentTexts::find(scope, string) {
            Sent::As(units) => return Self(units),
            Sent::Before => true,
            Sent::Never => false,
        };
        let (length, flags) = (string.length(), v8::WriteFlags::empty());
        let text = Self(Arc::new(match string.is_onebyte() {
            true => Units::Latin1(filled(length, |units| string.write_one_byte_v2(scope, 0, units, flags))),
            false => Units::Utf16(filled(length, |units| string.write_v2(scope, 0, units, flags))),
        }));
        if text.bytes() >= SHORTEST_LENT {
            SentTexts::note(scope, string, &text.0);
            if is_sent_again {
                SentTexts::keep(scope, string, &text.0);
            }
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
        loans_at(start).get(&start).map(|(text, _)| text.clone())
    }

    pub(super) fn bytes(&self) -> usize {
        self.0.bytes()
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
        SentTexts::string_of(scope, &self.0).or_else(|| self.lend_once(scope))
    }

    /// As [`Self::revive`], for a text that may be read again.
    pub(super) fn read_stored<'s>(&self, scope: &mut v8::PinScope<'s, '_>) -> Option<v8::Local<'s, v8::String>> {
        if self.bytes() < SHORTEST_STORED_AND_LENT {
            return self.copy_to_heap(scope);
        }
        self.lend_once(scope)
    }

    fn lend_once<'s>(&self, scope: &mut v8::PinScope<'s, '_>) -> Option<v8::Local<'s, v8::String>> {
        KnownTexts::string_of(scope, &self.0)
            .or_else(|| self.lend(scope).inspect(|&string| KnownTexts::note(scope, string, &self.0)))
    }

    fn lend<'s>(&self, scope: &mut v8::PinScope<'s, '_>) -> Option<v8::Local<'s, v8::String>> {
        let keep = |start: usize| loans_at(start).entry(start).or_insert_with(|| (self.clone(), 0)).1 += 1;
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
