//! Structured serialization: https://html.spec.whatwg.org/multipage/structured-data.html
//!
//! The fast path ([`encoder`]) reads plain data straight from V8's heap. It runs no script and allocates nothing
//! there, so no getter or garbage collection can interfere, and it can give up at any point without a trace.
//! What it does not know goes through V8's own serializer ([`reference`]), which it must equal: alone if it holds no
//! other object, as with most errors, and otherwise with the whole message.
//! The [`builder`] reads the result.

mod builder;
mod encoder;
mod fallback;
pub(crate) mod identity;
mod part;
mod recent_texts;
mod reference;
mod shapes;
mod stored;
mod text;
mod wire;
mod writer;

pub use builder::{Beside, Builder, Failure};
pub use fallback::serialized_messages;
pub use heddle_engine::heap::{Roots, make_view, view_kind};
pub use part::{Memory, Part, buffer_of};
pub use recent_texts::{forget_texts, keeps_texts};
pub use reference::{Host, deserialize};
pub use stored::Stored;

use crate::{Page, share};
use encoder::{Encoder, Stop};
use heddle_engine::heap::{Body, Frozen};

/// The most that one message may copy. Transferred and shared memory does not count.
pub const MAX_MESSAGE_BYTES: usize = 2 << 30;
const TOO_LARGE: &str = "The message is larger than 2 GiB. Transfer or share its buffers.";

/// A message that is being written.
pub struct Draft<'a, 's> {
    pub page: &'a mut Page,
    pub label: u32,
    pub value: v8::Local<'s, v8::Value>,
    pub transfers: &'a [v8::Local<'s, v8::Object>],
    /// For a copy within one agent: takes the strings, which then need no copying.
    pub borrowed: Option<&'a mut Roots>,
}

impl Draft<'_, '_> {
    fn begin_again(&mut self) {
        self.page.clear();
        self.borrowed.as_deref_mut().map(Roots::clear);
    }
}

/// One agent's means of writing messages.
pub struct Serializer {
    encoder: std::cell::RefCell<Encoder>,
    expects_shared: std::cell::Cell<bool>,
    skips_fast_path: bool,
}

impl Serializer {
    /// An object is a platform object if one of its prototypes has the private property `brand`.
    pub fn new(scope: &v8::PinScope, brand: v8::Local<v8::Private>) -> Self {
        Self {
            encoder: Encoder::new(heddle_engine::heap::Brands::new(scope, brand)).into(),
            expects_shared: false.into(),
            skips_fast_path: fallback::is_forced(),
        }
    }

    /// Writes the draft's value into its empty page, or throws. The first parts are placeholders for its transfers,
    /// which the caller fills in once nothing can fail any more.
    #[inline]
    pub fn write<'s>(
        &self,
        scope: &mut v8::PinScope<'s, '_>,
        host: &dyn Host,
        draft: &mut Draft<'_, 's>,
    ) -> Option<()> {
        let outcome = match self.skips_fast_path {
            true => Err(Stop::Unsupported),
            false => self.encoder.borrow_mut().write(scope, draft, false),
        };
        match outcome {
            Ok(rest) if rest.is_empty() => {}
            Ok(rest) => self.write_rest(scope, host, draft, &rest)?,
            Err(Stop::Unsupported) => match self.write_around_shared(scope, draft) {
                Some(rest) => self.write_rest(scope, host, draft, &rest)?,
                None => self.write_slowly(scope, host, draft)?,
            },
            Err(Stop::TooLarge) => host.refuse(scope, TOO_LARGE)?,
        }
        wire::seal(draft.page);
        Some(())
    }

    /// From now on messages may have parts of shared data.
    pub fn expect_shared(&self) {
        self.expects_shared.set(true);
    }

    /// Sharing reads the heap as messages do, with what they have learnt about its classes.
    pub fn write_shared<'s>(
        &self,
        scope: &mut v8::PinScope<'s, '_>,
        value: v8::Local<v8::Value>,
    ) -> Result<share::Written<'s>, share::Refusal> {
        let encoder = &mut *self.encoder.borrow_mut();
        share::write(scope, &encoder.brands, &mut encoder.classes, value)
    }

    /// Adds a last part, made by V8's serializer.
    fn serialize<'s>(
        &self,
        scope: &mut v8::PinScope<'s, '_>,
        host: &dyn Host,
        draft: &mut Draft<'_, 's>,
        value: v8::Local<'s, v8::Value>,
    ) -> Option<()> {
        let is_platform = |scope: &mut v8::PinScope, object: v8::Local<v8::Object>| {
            self.encoder.borrow_mut().is_platform_object(scope, object)
        };
        let bytes = reference::serialize(scope, host, &is_platform, value, draft.transfers, &mut draft.page.parts)?;
        if draft.page.inline_bytes() + bytes.len() > MAX_MESSAGE_BYTES {
            return host.refuse(scope, TOO_LARGE);
        }
        draft.page.parts.push_back(Part::Serialized(bytes));
        Some(())
    }

    fn write_rest<'s>(
        &self,
        scope: &mut v8::PinScope<'s, '_>,
        host: &dyn Host,
        draft: &mut Draft<'_, 's>,
        rest: &[v8::Local<'s, v8::Value>],
    ) -> Option<()> {
        let rest = v8::Array::new_with_elements(scope, rest);
        self.serialize(scope, host, draft, rest.into())
    }

    fn write_slowly<'s>(
        &self,
        scope: &mut v8::PinScope<'s, '_>,
        host: &dyn Host,
        draft: &mut Draft<'_, 's>,
    ) -> Option<()> {
        draft.begin_again();
        draft.page.parts.extend(draft.transfers.iter().map(|_| Part::Placeholder));
        let value = if self.expects_shared.get() { host.with_stand_ins(scope, draft.value)? } else { draft.value };
        self.serialize(scope, host, draft, value)?;
        fallback::note();
        let (mut writer, end) = writer::Writer::begin(std::mem::take(&mut draft.page.words));
        let Ok(end) = writer.tag(end, wire::PART, draft.page.parts.len() - 1) else {
            return host.refuse(scope, TOO_LARGE);
        };
        draft.page.words = writer.finish(end, draft.label);
        Some(())
    }

    /// V8's serializer refuses a shared proxy, and would copy a shared array. So a message that has one is written on
    /// the fast path as far as that goes, and this returns the rest, with a stand-in for each shared value. It gives up
    /// if the rest has other objects inside it.
    fn write_around_shared<'s>(
        &self,
        scope: &mut v8::PinScope<'s, '_>,
        draft: &mut Draft<'_, 's>,
    ) -> Option<Vec<v8::Local<'s, v8::Value>>> {
        let mut encoder = self.expects_shared.get().then(|| self.encoder.borrow_mut())?;
        draft.begin_again();
        let mut rest = encoder.write(scope, draft, true).ok()?;
        let (marks, mut has_shared) = (share::marks(scope), false);
        for value in &mut rest {
            if let Some(stand_in) = share::stand_in(scope, marks, *value) {
                (*value, has_shared) = (stand_in, true);
            } else {
                let Encoder { brands, classes, .. } = &mut *encoder;
                let heap = Frozen::new(scope, brands, classes);
                matches!(classes.body(&heap, heap.item(*value)), Body::Leaf).then_some(())?;
            }
        }
        has_shared.then_some(rest)
    }
}
