//! Structured clone through V8's own serializer, which knows every type of the language.

use super::Part;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::VecDeque;
use v8::{Local, Object, PinScope, Value, ValueDeserializerHelper, ValueSerializerHelper};

/// Written for a platform object that is cloned. One that is transferred has its part's index in this place.
const CLONED: u32 = u32::MAX;

/// What only the runtime knows. Each method returns `None` after throwing.
pub trait Host {
    /// Throws a `DataCloneError`.
    fn refuse(&self, scope: &mut PinScope, message: &str) -> Option<()>;
    /// Enters JavaScript, so that V8 notices termination and the heap's limit.
    fn allow_interrupts(&self, scope: &mut PinScope) -> Option<()>;
    /// A copy that serializes as `value` would, but with an ordinary object in place of each part of shared data.
    fn with_stand_ins<'s>(&self, scope: &mut PinScope<'s, '_>, value: Local<'s, Value>) -> Option<Local<'s, Value>>;
    /// Counts a new buffer towards the agent's limit, or returns false. It throws nothing, and may collect garbage.
    fn admit_buffer(&self, scope: &mut PinScope, bytes: usize) -> bool;
    /// Cloneable data from which [`Self::revive`] makes the same platform object.
    fn describe<'s>(&self, scope: &mut PinScope<'s, '_>, object: Local<'s, Object>) -> Option<Local<'s, Value>>;
    fn revive<'s>(&self, scope: &mut PinScope<'s, '_>, description: Local<'s, Value>) -> Option<Local<'s, Value>>;
}

type IsPlatform<'a> = &'a dyn Fn(&mut PinScope, Local<Object>) -> bool;

struct Writing<'a, 'o> {
    host: &'a dyn Host,
    is_platform: IsPlatform<'a>,
    transferred: FxHashMap<Local<'o, Object>, u32>,
    parts: RefCell<&'a mut VecDeque<Part>>,
}

impl Writing<'_, '_> {
    fn attach(&self, scope: &mut PinScope, value: Local<Value>) -> Option<u32> {
        let mut parts = self.parts.borrow_mut();
        parts.push_back(Part::capture(scope, value, 0)?);
        Some(parts.len() as u32 - 1)
    }
}

impl v8::ValueSerializerImpl for Writing<'_, '_> {
    fn throw_data_clone_error<'s>(&self, scope: &mut PinScope<'s, '_>, message: Local<'s, v8::String>) {
        let message = message.to_rust_string_lossy(scope);
        self.host.refuse(scope, &message);
    }

    fn has_custom_host_object(&self, _: &v8::Isolate) -> bool {
        true
    }

    fn is_host_object<'s>(&self, scope: &mut PinScope<'s, '_>, object: Local<'s, Object>) -> Option<bool> {
        Some((self.is_platform)(scope, object))
    }

    fn write_host_object<'s>(
        &self,
        scope: &mut PinScope<'s, '_>,
        object: Local<'s, Object>,
        out: &dyn ValueSerializerHelper,
    ) -> Option<bool> {
        if let Some(&index) = self.transferred.get(&object) {
            out.write_uint32(index);
            return Some(true);
        }
        let description = self.host.describe(scope, object)?;
        out.write_uint32(CLONED);
        out.write_value(scope.get_current_context(), description)
    }

    fn get_shared_array_buffer_id<'s>(
        &self,
        scope: &mut PinScope<'s, '_>,
        buffer: Local<'s, v8::SharedArrayBuffer>,
    ) -> Option<u32> {
        self.attach(scope, buffer.into())
    }

    fn get_wasm_module_transfer_id(&self, scope: &mut PinScope, module: Local<v8::WasmModuleObject>) -> Option<u32> {
        self.attach(scope, module.into())
    }
}

/// `parts` already has a place for each of `transfers`, and gains what the value shares.
pub(super) fn serialize<'s>(
    scope: &mut PinScope<'s, '_>,
    host: &dyn Host,
    is_platform: IsPlatform,
    value: Local<'s, Value>,
    transfers: &[Local<'s, Object>],
    parts: &mut VecDeque<Part>,
) -> Option<Vec<u8>> {
    let numbered = || transfers.iter().copied().zip(0..);
    let transferred = numbered().filter(|(object, _)| !object.is_array_buffer()).collect();
    let writing = Writing { host, is_platform, transferred, parts: RefCell::new(parts) };
    let serializer = v8::ValueSerializer::new(scope, Box::new(writing));
    for (object, index) in numbered() {
        if let Ok(buffer) = object.try_cast() {
            serializer.transfer_array_buffer(index, buffer);
        }
    }
    serializer.write_header();
    serializer.write_value(scope.get_current_context(), value)?.then(|| serializer.release())
}

struct Reading<'a, 'o> {
    host: &'a dyn Host,
    parts: &'a [Local<'o, Value>],
}

impl Reading<'_, '_> {
    fn part<'s, T>(&self, scope: &PinScope<'s, '_>, index: u32) -> Option<Local<'s, T>>
    where
        Local<'s, Value>: TryInto<Local<'s, T>>,
    {
        Local::new(scope, *self.parts.get(index as usize)?).try_into().ok()
    }
}

impl v8::ValueDeserializerImpl for Reading<'_, '_> {
    fn read_host_object<'s>(
        &self,
        scope: &mut PinScope<'s, '_>,
        input: &dyn ValueDeserializerHelper,
    ) -> Option<Local<'s, Object>> {
        let mut index = 0;
        if input.read_uint32(&mut index) && index != CLONED {
            return self.part(scope, index);
        }
        let description = input.read_value(scope.get_current_context())?;
        // V8 forbids scripts while it deserializes. The runtime's own are safe here, between two values.
        v8::allow_javascript_execution_scope!(let scope, scope);
        self.host.revive(scope, description)?.try_cast().ok()
    }

    fn get_shared_array_buffer_from_id<'s>(
        &self,
        scope: &mut PinScope<'s, '_>,
        index: u32,
    ) -> Option<Local<'s, v8::SharedArrayBuffer>> {
        self.part(scope, index)
    }

    fn get_wasm_module_from_id<'s>(
        &self,
        scope: &mut PinScope<'s, '_>,
        index: u32,
    ) -> Option<Local<'s, v8::WasmModuleObject>> {
        self.part(scope, index)
    }
}

/// Reads a [`Part::Serialized`], given the values of the parts before it.
pub fn deserialize<'s>(
    scope: &mut PinScope<'s, '_>,
    host: &dyn Host,
    bytes: &[u8],
    parts: &[Local<'s, Value>],
) -> Option<Local<'s, Value>> {
    let context = scope.get_current_context();
    let deserializer = v8::ValueDeserializer::new(scope, Box::new(Reading { host, parts }), bytes);
    for (part, index) in parts.iter().zip(0..) {
        if let Ok(buffer) = part.try_cast() {
            deserializer.transfer_array_buffer(index, buffer);
        }
    }
    deserializer.read_header(context)?;
    deserializer.read_value(context)
}
