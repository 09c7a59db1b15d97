//! `node:v8`'s bytes: V8's wire format, with each view written as its kind, its length and its own bytes only.

use heddle_ipc::clone::{buffer_of, make_view, view_kind};
use heddle_runtime::bind::{Bytes, Call, Error, Exports, Result, Scope, Value, bytes_of, name};
use v8::{ValueDeserializerHelper, ValueSerializerHelper};

pub fn install(exports: &mut Exports) {
    exports.function("serialize", serialize);
    exports.function("deserialize", deserialize);
}

const BUFFER_KIND: u32 = 10;
/// V8 would write each of these as an empty object. Node refuses those that it has.
const REFUSED_INTERFACES: [&str; 6] =
    ["CryptoKey", "KeyObject", "MessagePort", "SharedMap", "shared Map", "shared Set"];

/// Writes and reads views. V8 lets no script run while it reads.
struct Views {
    buffer_prototype: v8::Global<v8::Value>,
    brand: v8::Global<v8::Private>,
}

impl Views {
    fn from_argument(call: &mut Call) -> Result<Box<Self>> {
        let prototype: Value = call.arg(1)?;
        let brand = v8::Global::new(call.scope, heddle_snapshot::private(call.scope, heddle_snapshot::PLATFORM_BRAND));
        Ok(Box::new(Self { buffer_prototype: v8::Global::new(call.scope, prototype), brand }))
    }

    /// The name of the object's interface, if that is refused.
    fn refused_interface<'s>(&self, scope: &Scope<'s, '_>, object: v8::Local<'s, v8::Object>) -> Option<String> {
        let brand = v8::Local::new(scope, &self.brand);
        let prototype_of = |heir: &v8::Local<'s, v8::Object>| heir.get_prototype(scope)?.try_cast::<v8::Object>().ok();
        let mut prototypes = std::iter::successors(prototype_of(&object), prototype_of).take_while(|it| !it.is_proxy());
        let rule = prototypes.find_map(|it| it.get_private(scope, brand)?.try_cast::<v8::Object>().ok())?;
        let interface = rule.get(scope, name(scope, "name").into())?.to_rust_string_lossy(scope);
        REFUSED_INTERFACES.contains(&&*interface).then_some(interface)
    }

    fn write<'s>(
        &self,
        scope: &Scope<'s, '_>,
        view: v8::Local<'s, v8::Object>,
        out: &dyn ValueSerializerHelper,
    ) -> Result<()> {
        let kind = view_kind(&view).ok_or_else(|| {
            let what = self.refused_interface(scope, view).unwrap_or_else(|| "host object".into());
            Error::new(format!("A {what} could not be cloned."))
        })?;
        let is_buffer = view.get_prototype(scope) == Some(v8::Local::new(scope, &self.buffer_prototype));
        out.write_uint32(if is_buffer { BUFFER_KIND } else { kind.into() });
        let bytes = bytes_of(view.into())?;
        out.write_uint32(bytes.len().try_into().map_err(|_| Error::range("A view of 4 GiB cannot be serialized"))?);
        out.write_raw_bytes(bytes);
        Ok(())
    }
}

impl v8::ValueSerializerImpl for Views {
    fn throw_data_clone_error<'s>(&self, scope: &mut Scope<'s, '_>, message: v8::Local<'s, v8::String>) {
        Error::new(message.to_rust_string_lossy(scope)).throw(scope);
    }

    fn has_custom_host_object(&self, _: &v8::Isolate) -> bool {
        true
    }

    fn is_host_object<'s>(&self, scope: &mut Scope<'s, '_>, object: v8::Local<'s, v8::Object>) -> Option<bool> {
        Some(object.internal_field_count() > 0 || self.refused_interface(scope, object).is_some())
    }

    fn write_host_object<'s>(
        &self,
        scope: &mut Scope<'s, '_>,
        object: v8::Local<'s, v8::Object>,
        out: &dyn ValueSerializerHelper,
    ) -> Option<bool> {
        self.write(scope, object, out).map_err(|error| error.throw(scope)).ok().map(|()| true)
    }

    fn get_shared_array_buffer_id<'s>(
        &self,
        scope: &mut Scope<'s, '_>,
        _: v8::Local<'s, v8::SharedArrayBuffer>,
    ) -> Option<u32> {
        Error::new("#<SharedArrayBuffer> could not be cloned.").throw(scope);
        None
    }

    fn get_wasm_module_transfer_id(&self, scope: &mut Scope, _: v8::Local<v8::WasmModuleObject>) -> Option<u32> {
        Error::new("#<Module> could not be cloned.").throw(scope);
        None
    }
}

impl v8::ValueDeserializerImpl for Views {
    /// On `None`, V8 throws that the data is malformed.
    fn read_host_object<'s>(
        &self,
        scope: &mut Scope<'s, '_>,
        input: &dyn ValueDeserializerHelper,
    ) -> Option<v8::Local<'s, v8::Object>> {
        let (mut index, mut length) = (0, 0);
        (input.read_uint32(&mut index) && input.read_uint32(&mut length)).then_some(())?;
        let bytes = input.read_raw_bytes(length as usize)?;
        let buffer = buffer_of(scope, bytes)?.into();
        let view = make_view(scope, index as usize, buffer, 0, bytes.len())?.try_cast::<v8::Object>().ok()?;
        if index == BUFFER_KIND {
            view.set_prototype(scope, v8::Local::new(scope, &self.buffer_prototype))?;
        }
        Some(view)
    }
}

fn serialize(call: &mut Call) -> Result<()> {
    let (value, views) = (call.arg(0)?, Views::from_argument(call)?);
    let serializer = v8::ValueSerializer::new(call.scope, views);
    serializer.set_treat_array_buffer_views_as_host_objects(true);
    serializer.write_header();
    serializer.write_value(call.scope.get_current_context(), value).ok_or(Error::THROWN)?;
    call.reply(Bytes(serializer.release()))
}

fn deserialize(call: &mut Call) -> Result<()> {
    // A copy, because another thread could change shared bytes under V8's reader.
    let (Bytes(bytes), views) = (call.arg(0)?, Views::from_argument(call)?);
    let deserializer = v8::ValueDeserializer::new(call.scope, views, &bytes);
    let context = call.scope.get_current_context();
    deserializer.read_header(context).ok_or(Error::THROWN)?;
    call.reply(deserializer.read_value(context).ok_or(Error::THROWN)?)
}
