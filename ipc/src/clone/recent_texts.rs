//! Pairs an isolate's latest long strings with their copies outside the heap, and keeps neither alive.
//!
//! So a string that is sent to many workers is copied once, and one that comes back is the original.

use super::text::Units;
use heddle_engine::heap::is_identical;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

const MOST_PAIRS: usize = 16;

/// In a slot of the isolate, newest first.
#[derive(Default)]
pub(super) struct RecentTexts(VecDeque<(v8::Weak<v8::String>, Weak<Units>)>);

/// The isolate's strings for stored texts, by the texts' addresses. V8 counts each new string as more memory, so making
/// one for each read would bring on a full collection every few hundred reads.
#[derive(Default)]
pub(super) struct StoredTexts(FxHashMap<usize, (v8::Weak<v8::String>, Weak<Units>)>);

/// Call before dropping the isolate, whose slots outlive the means of releasing a weak handle.
pub fn forget_texts(isolate: &mut v8::Isolate) {
    isolate.remove_slot::<RecentTexts>();
    isolate.remove_slot::<StoredTexts>();
}

impl RecentTexts {
    pub fn note(scope: &mut v8::PinScope, string: v8::Local<v8::String>, units: &Arc<Units>) {
        let pair = (v8::Weak::new(scope, string), Arc::downgrade(units));
        if let Some(Self(pairs)) = scope.get_slot_mut() {
            pairs.truncate(MOST_PAIRS - 1);
            pairs.push_front(pair);
        } else {
            scope.set_slot(Self([pair].into()));
        }
    }

    pub fn units_of(scope: &v8::PinScope, string: v8::Local<v8::String>) -> Option<Arc<Units>> {
        let is_same = |other| is_identical(other, string);
        let Self(pairs) = scope.get_slot()?;
        pairs.iter().find(|(known, _)| known.to_local(scope).is_some_and(is_same))?.1.upgrade()
    }

    pub fn string_of<'s>(scope: &v8::PinScope<'s, '_>, units: &Arc<Units>) -> Option<v8::Local<'s, v8::String>> {
        let Self(pairs) = scope.get_slot()?;
        pairs.iter().find(|(_, known)| known.as_ptr() == Arc::as_ptr(units))?.0.to_local(scope)
    }
}

impl StoredTexts {
    pub fn note(scope: &mut v8::PinScope, string: v8::Local<v8::String>, units: &Arc<Units>) {
        let pair = (v8::Weak::new(scope, string), Arc::downgrade(units));
        let Self(mut pairs) = scope.remove_slot().unwrap_or_default();
        if pairs.len() == pairs.capacity() {
            pairs.retain(|_, (string, _)| !string.is_empty());
            pairs.reserve(pairs.len());
        }
        pairs.insert(Arc::as_ptr(units).addr(), pair);
        scope.set_slot(Self(pairs));
    }

    pub fn string_of<'s>(scope: &v8::PinScope<'s, '_>, units: &Arc<Units>) -> Option<v8::Local<'s, v8::String>> {
        scope.get_slot::<Self>()?.0.get(&Arc::as_ptr(units).addr())?.0.to_local(scope)
    }
}
