//! `node:v8`'s bytes: V8's wire format, with each view written as its kind, its length and its own bytes only.

use heddle_runtime::bind::{Bytes, Call, Error, Exports, FromJs, Result, Scope, ToJs, Value, bytes_of};
use v8::{ValueDeserializerHelper, ValueSerializerHelper};

pub fn install(exports: &mut Exports) {
    exports.function("serialize", serialize);
    exports.function("deserialize", deserialize);
}

/// The script's function that gives a view's kind, or makes a view from its kind and bytes.
struct Views(v8::Global<v8::Function>);

impl Views {
    fn from_argument(call: &mut Call) -> Result<Box<Self>> {
        let function: v8::Local<v8::Function> = call.arg(1)?;
        Ok(Box::new(Self(v8::Global::new(call.scope, function))))
    }

    fn call<'s>(&self, scope: &mut Scope<'s, '_>, arguments: &[Value]) -> Result<Value<'s>> {
        v8::Local::new(scope, &self.0).call(scope, v8::undefined(scope).into(), arguments).ok_or(Error::THROWN)
    }

    fn write<'s>(&self, scope: &mut Scope<'s, '_>, view: Value<'s>, out: &dyn ValueSerializerHelper) -> Result<()> {
        let kind = self.call(scope, &[view])?;
        out.write_uint32(u32::from_js(scope, kind)?);
        let bytes = bytes_of(view)?;
        out.write_uint32(bytes.len().try_into().map_err(|_| Error::range("A view of 4 GiB cannot be serialized"))?);
        out.write_raw_bytes(bytes);
        Ok(())
    }

    fn read<'s>(&self, scope: &mut Scope<'s, '_>, input: &dyn ValueDeserializerHelper) -> Result<Value<'s>> {
        let (mut kind, mut length) = (0, 0);
        let has_header = input.read_uint32(&mut kind) && input.read_uint32(&mut length);
        let bytes = input.read_raw_bytes(length as usize).filter(|_| has_header);
        let bytes = Bytes(bytes.ok_or_else(|| Error::new("Unable to deserialize cloned data"))?.to_vec());
        let arguments = [kind.to_js(scope)?, bytes.to_js(scope)?];
        self.call(scope, &arguments)
    }
}

impl v8::ValueSerializerImpl for Views {
    fn throw_data_clone_error<'s>(&self, scope: &mut Scope<'s, '_>, message: v8::Local<'s, v8::String>) {
        Error::new(message.to_rust_string_lossy(scope)).throw(scope);
    }

    fn write_host_object<'s>(
        &self,
        scope: &mut Scope<'s, '_>,
        object: v8::Local<'s, v8::Object>,
        out: &dyn ValueSerializerHelper,
    ) -> Option<bool> {
        self.write(scope, object.into(), out).map_err(|error| error.throw(scope)).ok().map(|()| true)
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
    fn read_host_object<'s>(
        &self,
        scope: &mut Scope<'s, '_>,
        input: &dyn ValueDeserializerHelper,
    ) -> Option<v8::Local<'s, v8::Object>> {
        self.read(scope, input).map_err(|error| error.throw(scope)).ok()?.try_cast().ok()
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
