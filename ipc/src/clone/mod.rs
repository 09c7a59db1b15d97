//! Structured serialization: https://html.spec.whatwg.org/multipage/structured-data.html
//!
//! The fast path ([`encoder`]) reads plain data straight from V8's heap. It runs no script and allocates nothing
//! there, so no getter or garbage collection can interfere, and it can give up at any point without a trace.
//! Whatever it does not know goes, whole, through V8's own serializer ([`reference`]), which it must equal.
//! `js/core/decoder.js` reads the result.

mod encoder;
mod heap;
mod identity;
mod part;
mod reference;
pub mod shapes;
mod text;
mod wire;

pub use heap::watch_collections;
pub use part::{Memory, Part};
pub use reference::{Host, deserialize};

use crate::Page;
use encoder::{Encoder, Stop};

/// The most that one message may copy. Transferred and shared memory does not count.
pub const MAX_MESSAGE_BYTES: usize = 2 << 30;
const TOO_LARGE: &str = "The message is larger than 2 GiB. Transfer or share its buffers.";

/// One agent's means of writing messages.
pub struct Serializer {
    encoder: std::cell::RefCell<Encoder>,
}

impl Serializer {
    /// An object is a platform object if one of its prototypes has the private property `brand`.
    pub fn new(scope: &v8::PinScope, brand: v8::Local<v8::Private>) -> Self {
        Self { encoder: Encoder::new(v8::Global::new(scope, brand)).into() }
    }

    /// Writes `value` into the empty `page`, or throws. The first parts are placeholders for `transfers`,
    /// which the caller fills in once nothing can fail any more.
    #[inline]
    pub fn write<'s>(
        &self,
        scope: &mut v8::PinScope<'s, '_>,
        host: &dyn Host,
        page: &mut Page,
        label: u32,
        value: v8::Local<'s, v8::Value>,
        transfers: &[v8::Local<'s, v8::Object>],
    ) -> Option<()> {
        let outcome = self.encoder.borrow_mut().write(scope, page, label, value, transfers);
        match outcome {
            Ok(()) => Some(()),
            Err(Stop::Unsupported) => self.write_slowly(scope, host, page, label, value, transfers),
            Err(Stop::TooLarge) => host.refuse(scope, TOO_LARGE),
        }
    }

    fn write_slowly<'s>(
        &self,
        scope: &mut v8::PinScope<'s, '_>,
        host: &dyn Host,
        page: &mut Page,
        label: u32,
        value: v8::Local<'s, v8::Value>,
        transfers: &[v8::Local<'s, v8::Object>],
    ) -> Option<()> {
        page.clear();
        page.parts.extend(transfers.iter().map(|_| Part::Placeholder));
        let is_platform = |scope: &mut v8::PinScope, object: v8::Local<v8::Object>| {
            self.encoder.borrow_mut().is_platform_object(scope, object)
        };
        let bytes = reference::serialize(scope, host, &is_platform, value, transfers, &mut page.parts)?;
        if bytes.len() > MAX_MESSAGE_BYTES {
            return host.refuse(scope, TOO_LARGE);
        }
        page.parts.push_back(Part::Serialized(bytes));
        let mut writer = wire::Writer::begin(page);
        writer.tag(wire::PART, writer.page.parts.len() - 1);
        writer.finish(label, 0);
        Some(())
    }
}
