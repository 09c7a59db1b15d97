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
mod recent_texts;
mod reference;
pub mod shapes;
mod text;
mod wire;

pub use heap::watch_collections;
pub use part::{Memory, Part};
pub use recent_texts::forget_texts;
pub use reference::{Host, deserialize};

use crate::Page;
use encoder::{Encoder, Stop};

/// The most that one message may copy. Transferred and shared memory does not count.
pub const MAX_MESSAGE_BYTES: usize = 2 << 30;
const TOO_LARGE: &str = "The message is larger than 2 GiB. Transfer or share its buffers.";

/// One agent's means of writing messages.
pub struct Serializer {
    encoder: std::cell::RefCell<Encoder>,
    expects_proxies: std::cell::Cell<bool>,
}

impl Serializer {
    /// An object is a platform object if one of its prototypes has the private property `brand`.
    pub fn new(scope: &v8::PinScope, brand: v8::Local<v8::Private>) -> Self {
        Self { encoder: Encoder::new(v8::Global::new(scope, brand)).into(), expects_proxies: false.into() }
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
        let outcome = self.encoder.borrow_mut().write(scope, page, label, value, transfers, None);
        match outcome {
            Ok(()) => {}
            Err(Stop::Unsupported) => self.write_slowly(scope, host, page, label, value, transfers)?,
            Err(Stop::TooLarge) => host.refuse(scope, TOO_LARGE)?,
        }
        wire::count_parts(page);
        Some(())
    }

    /// From now on a proxy whose handler is a platform object is cloned as that handler.
    pub fn expect_proxies(&self) {
        self.expects_proxies.set(true);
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
        let is_platform = |scope: &mut v8::PinScope, object: v8::Local<v8::Object>| {
            self.encoder.borrow_mut().is_platform_object(scope, object)
        };
        let rest = self.write_around_proxies(scope, page, label, value, transfers);
        if rest.is_none() {
            page.clear();
            page.parts.extend(transfers.iter().map(|_| Part::Placeholder));
        }
        let bytes = reference::serialize(scope, host, &is_platform, rest.unwrap_or(value), transfers, &mut page.parts)?;
        if bytes.len() > MAX_MESSAGE_BYTES {
            return host.refuse(scope, TOO_LARGE);
        }
        page.parts.push_back(Part::Serialized(bytes));
        if rest.is_none() {
            let mut writer = wire::Writer::begin(page);
            writer.tag(wire::PART, writer.page.parts.len() - 1);
            writer.finish(label);
        }
        Some(())
    }

    /// V8's serializer refuses every proxy. So a message that has one of ours is written on the fast path as far as
    /// that goes, and this returns the rest as an array, with each such proxy replaced by its handler.
    fn write_around_proxies<'s>(
        &self,
        scope: &mut v8::PinScope<'s, '_>,
        page: &mut Page,
        label: u32,
        value: v8::Local<'s, v8::Value>,
        transfers: &[v8::Local<'s, v8::Object>],
    ) -> Option<v8::Local<'s, v8::Value>> {
        let (mut encoder, mut rest) = (self.expects_proxies.get().then(|| self.encoder.borrow_mut())?, Vec::new());
        page.clear();
        encoder.write(scope, page, label, value, transfers, Some(&mut rest)).ok()?;
        let mut has_ours = false;
        for value in &mut rest {
            if let Ok(proxy) = value.try_cast::<v8::Proxy>()
                && let Ok(handler) = proxy.get_handler(scope).try_cast()
                && encoder.is_platform_object(scope, handler)
            {
                (*value, has_ours) = (handler.into(), true);
            }
        }
        has_ours.then(|| v8::Array::new_with_elements(scope, &rest).into())
    }
}
