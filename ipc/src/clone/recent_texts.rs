//! Pairs an isolate's long strings with their copies outside the heap, and keeps no string alive.
//!
//! So a string that is sent to many workers is copied once, and one that comes back is the original. A copy goes with its
//! last receiver, unless its string has had to be copied twice.

use super::text::Units;
use heddle_engine::heap::address_of;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

const MOST_LATEST: usize = 16;
const MOST_EARLIER: usize = 4096;
const MOST_KEPT_BYTES: usize = 32 << 20;

type Pair = (v8::Weak<v8::String>, Weak<Units>);

/// The strings that the isolate has copied. In a slot of it.
#[derive(Default)]
pub(super) struct SentTexts {
    /// Newest first.
    latest: VecDeque<Pair>,
    /// By the strings' addresses. Old strings seldom move, and one that has is only copied again.
    earlier: FxHashMap<usize, Pair>,
    kept: Vec<Arc<Units>>,
    kept_bytes: usize,
}

pub(super) enum Sent {
    As(Arc<Units>),
    /// Its copy has gone.
    Before,
    Never,
}

/// The isolate's strings for lent and kept texts, by the texts' addresses. V8 counts each new string as more memory, so
/// making one for each read would bring on a full collection every few hundred reads.
#[derive(Default)]
pub(super) struct KnownTexts(FxHashMap<usize, Pair>);

/// Frees the copies that are kept. Call before dropping the isolate too, whose slots outlive the means of releasing a
/// weak handle.
pub fn forget_texts(isolate: &mut v8::Isolate) {
    isolate.remove_slot::<SentTexts>();
    isolate.remove_slot::<KnownTexts>();
}

/// Whether [`forget_texts`] has memory to free.
pub fn keeps_texts(isolate: &v8::Isolate) -> bool {
    isolate.get_slot::<SentTexts>().is_some_and(|sent| sent.kept_bytes > 0)
}

impl SentTexts {
    pub fn note(scope: &mut v8::PinScope, string: v8::Local<v8::String>, units: &Arc<Units>) {
        let pair = (v8::Weak::new(scope, string), Arc::downgrade(units));
        let Some(sent) = scope.get_slot_mut::<Self>() else {
            scope.set_slot(Self { latest: [pair].into(), ..Self::default() });
            return;
        };
        sent.latest.push_front(pair);
        if sent.latest.len() > MOST_LATEST
            && let Some(oldest) = sent.latest.pop_back()
            && let Some(address) = oldest.0.to_local(scope).map(address_of)
            && let Some(Self { earlier, .. }) = scope.get_slot_mut()
        {
            if earlier.len() == MOST_EARLIER {
                earlier.clear();
            }
            earlier.insert(address, oldest);
        }
    }

    /// Keeps a copy that was just noted, until others need its room or the agent goes quiet.
    pub fn keep(scope: &mut v8::PinScope, string: v8::Local<v8::String>, units: &Arc<Units>) {
        let Some(sent) = scope.get_slot_mut::<Self>().filter(|_| units.bytes() <= MOST_KEPT_BYTES) else { return };
        if sent.kept_bytes + units.bytes() > MOST_KEPT_BYTES {
            sent.kept.clear();
            sent.kept_bytes = 0;
        }
        sent.kept.push(units.clone());
        sent.kept_bytes += units.bytes();
        KnownTexts::note(scope, string, units);
    }

    pub fn find(scope: &v8::PinScope, string: v8::Local<v8::String>) -> Sent {
        let Some(Self { latest, earlier, .. }) = scope.get_slot() else { return Sent::Never };
        let address = address_of(string);
        let is_same = |(known, _): &&Pair| known.to_local(scope).is_some_and(|known| address_of(known) == address);
        match latest.iter().chain(earlier.get(&address)).find(is_same) {
            Some((_, units)) => units.upgrade().map_or(Sent::Before, Sent::As),
            None => Sent::Never,
        }
    }

    pub fn string_of<'s>(scope: &v8::PinScope<'s, '_>, units: &Arc<Units>) -> Option<v8::Local<'s, v8::String>> {
        let Self { latest, .. } = scope.get_slot()?;
        latest.iter().find(|(_, known)| known.as_ptr() == Arc::as_ptr(units))?.0.to_local(scope)
    }
}

impl KnownTexts {
    pub fn note(scope: &mut v8::PinScope, string: v8::Local<v8::String>, units: &Arc<Units>) {
        let pair = (v8::Weak::new(scope, string), Arc::downgrade(units));
        let Self(mut pairs) = scope.remove_slot().unwrap_or_default();
        if pairs.len() == pairs.capacity() {
            pairs.retain(|_, (string, units)| !string.is_empty() && units.strong_count() > 0);
            pairs.reserve(pairs.len());
        }
        pairs.insert(Arc::as_ptr(units).addr(), pair);
        scope.set_slot(Self(pairs));
    }

    pub fn string_of<'s>(scope: &v8::PinScope<'s, '_>, units: &Arc<Units>) -> Option<v8::Local<'s, v8::String>> {
        scope.get_slot::<Self>()?.0.get(&Arc::as_ptr(units).addr())?.0.to_local(scope)
    }
}
