//! Latin-1 strings that are written where they will stay. V8's public interface can only copy finished text.

use crate::layout::YOUNG_GENERATION;
use v8::{ValueView, ValueViewData};

type JsString<'s> = v8::Local<'s, v8::String>;

unsafe extern "C" {
    /// `FactoryBase<Factory>::NewRawOneByteString`. An isolate is its own factory, and a `MaybeHandle` is a `Local`
    /// or null.
    #[link_name = symbol!(new_raw_string)]
    fn new_raw_string(factory: v8::UnsafeRawIsolatePtr, length: u32, space: u8, may_grow: bool) -> *const v8::String;
}

/// The string of `length` characters, which `fill` writes while it is lent those of `source`.
/// If `fill` leaves some out, they hold whatever the heap held, and no script may get the string.
#[inline]
pub fn latin1_string<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    length: usize,
    source: Option<JsString>,
    fill: impl FnOnce(ValueViewData, &mut [u8]),
) -> Option<JsString<'s>> {
    if !(1..=v8::String::MAX_LENGTH).contains(&length) {
        return None;
    }
    // Viewing a rope flattens it, which allocates. That must be over before the new string's address is taken.
    source.inspect(|&source| drop(ValueView::new(scope, source)));
    // SAFETY: the length is one that V8 accepts, and the handle is made in the innermost scope, which is `scope`.
    let string = unsafe {
        let handle = new_raw_string(scope.as_raw_isolate_ptr(), length as u32, YOUNG_GENERATION, false);
        std::mem::transmute::<*const v8::String, Option<JsString<'s>>>(handle)?
    };
    let start = match ValueView::new(scope, string).data() {
        ValueViewData::OneByte(characters) => characters.as_ptr().expose_provenance(),
        ValueViewData::TwoByte(_) => return None,
    };
    // SAFETY: nobody else knows the string yet. It cannot move, since `fill` has no scope to allocate in.
    let characters = unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(start), length) };
    match source {
        Some(source) => fill(ValueView::new(scope, source).data(), characters),
        None => fill(ValueViewData::OneByte(&[]), characters),
    }
    Some(string)
}
