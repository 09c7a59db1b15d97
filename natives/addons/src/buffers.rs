//! Array buffers, their views, and Node's `Buffer`.

use crate::abi::{Data, Finalize, Items, Local, OrStatus, Out, Result, Scope, Status, Value, ensure};
use crate::env::Env;
use crate::errors::raise;
use crate::loans::{FinalizeAnywhere, lend_buffer, lend_shared_buffer};
use crate::references::Finalizer;
use heddle_runtime::bind::{Error, bytes_of_mut};
use std::ffi::c_void;
use std::ptr::NonNull;

#[derive(Clone, Copy)]
enum Memory {
    Own(Local<v8::ArrayBuffer>),
    Shared(Local<v8::SharedArrayBuffer>),
}

impl Memory {
    fn of(value: Value) -> Result<Self> {
        let shared = |_| value.cast(Status::InvalidArg).map(Self::Shared);
        value.cast(Status::InvalidArg).map(Self::Own).or_else(shared)
    }

    fn length(self) -> usize {
        match self {
            Self::Own(buffer) => buffer.byte_length(),
            Self::Shared(buffer) => buffer.byte_length(),
        }
    }

    fn data(self) -> Data {
        let data = match self {
            Self::Own(buffer) => buffer.data(),
            Self::Shared(buffer) => buffer.data(),
        };
        Data(data.map_or(std::ptr::null_mut::<c_void>(), NonNull::as_ptr))
    }

    fn holds(self, offset: usize, bytes: usize) -> bool {
        offset.checked_add(bytes).is_some_and(|end| end <= self.length())
    }
}

struct ArrayKind {
    name: &'static str,
    element_size: usize,
    is: fn(&v8::Value) -> bool,
    new: fn(&Scope, Memory, usize, usize) -> Option<Value>,
}

macro_rules! array_kinds {
    ($($name:ident $size:literal $is:ident,)*) => {
        [$(ArrayKind {
            name: stringify!($name),
            element_size: $size,
            is: v8::Value::$is,
            new: |scope, memory, offset, length| match memory {
                Memory::Own(buffer) => v8::$name::new(scope, buffer, offset, length),
                Memory::Shared(buffer) => v8::$name::new_with_shared_buffer(scope, buffer, offset, length),
            }
            .map(|array| Value::of(&array)),
        }),*]
    };
}

/// In the order of `napi_typedarray_type`.
static ARRAY_KINDS: [ArrayKind; 12] = array_kinds![
    Int8Array 1 is_int8_array,
    Uint8Array 1 is_uint8_array,
    Uint8ClampedArray 1 is_uint8_clamped_array,
    Int16Array 2 is_int16_array,
    Uint16Array 2 is_uint16_array,
    Int32Array 4 is_int32_array,
    Uint32Array 4 is_uint32_array,
    Float32Array 4 is_float32_array,
    Float64Array 8 is_float64_array,
    BigInt64Array 8 is_big_int64_array,
    BigUint64Array 8 is_big_uint64_array,
    Float16Array 2 is_float16_array,
];

/// Makes a buffer with `make`, or throws if there is no room for it.
fn allocate<T>(env: &Env, length: usize, make: impl FnOnce() -> Option<T>) -> Result<T> {
    let made = if length <= v8::TypedArray::MAX_BYTE_LENGTH { make() } else { None };
    made.ok_or_else(|| raise(env, Error::range("Array buffer allocation failed")))
}

fn new_array_buffer(env: &Env, scope: &Scope, length: usize) -> Result<Local<v8::ArrayBuffer>> {
    allocate(env, length, || v8::ArrayBuffer::maybe_new(scope, length))
}

fn node_buffer(
    env: &Env,
    scope: &Scope,
    memory: Local<v8::ArrayBuffer>,
    offset: usize,
    length: usize,
) -> Result<Value> {
    let view = v8::Uint8Array::new(scope, memory, offset, length).or_fail()?;
    // It fails only while the agent is being terminated, when no script will see the view.
    view.set_prototype(scope, v8::Local::new(scope, &env.host.buffer_prototype));
    Ok(view.into())
}

#[inline]
fn describe_view(scope: &Scope, view: &v8::ArrayBufferView, data: Out<Data>, buffer: Out<Value>, offset: Out<usize>) {
    if data.is_wanted() {
        data.offer(Data(view.data()));
    }
    if buffer.is_wanted() {
        buffer.offer(view.buffer(scope).map_or(Value::NULL, Value::from));
    }
    if offset.is_wanted() {
        offset.offer(view.byte_offset());
    }
}

api! {
    unless_throwing fn napi_create_arraybuffer(env, scope, length: usize, data: Out<Data>, result: Out<Value>) {
        let buffer = new_array_buffer(env, scope, length)?;
        data.offer(Memory::Own(buffer).data());
        result.set(buffer)
    }

    unless_throwing fn node_api_create_sharedarraybuffer(env, scope, length: usize, data: Out<Data>, result: Out<Value>) {
        let on_failure = v8::BackingStoreOnFailureMode::ReturnNull;
        let store = allocate(env, length, || v8::SharedArrayBuffer::new_backing_store_with_mode(scope, length, on_failure))?;
        let buffer = v8::SharedArrayBuffer::with_backing_store(scope, &store.make_shared());
        data.offer(Memory::Shared(buffer).data());
        result.set(buffer)
    }

    unless_throwing fn napi_create_external_arraybuffer(
        env, scope, data: Data, length: usize, callback: Option<Finalize>, hint: Data, result: Out<Value>,
    ) {
        result.check()?;
        result.set(lend_buffer(env.host, scope, (data, length), Finalizer::new(env, callback, data, hint))?)
    }

    unless_throwing fn node_api_create_external_sharedarraybuffer(
        _, scope, data: Data, length: usize, callback: Option<FinalizeAnywhere>, hint: Data, result: Out<Value>,
    ) {
        result.check()?;
        result.set(lend_shared_buffer(scope, (data, length), callback, hint)?)
    }

    plain fn napi_get_arraybuffer_info(_, _, buffer: Value, data: Out<Data>, length: Out<usize>) {
        let memory = Memory::of(buffer)?;
        data.offer(memory.data());
        length.offer(memory.length());
        Ok(())
    }

    plain fn napi_detach_arraybuffer(_, _, buffer: Value) {
        let buffer = buffer.cast::<v8::ArrayBuffer>(Status::ArraybufferExpected)?;
        ensure(buffer.is_detachable() && !buffer.is_immutable(), Status::DetachableArraybufferExpected)?;
        buffer.detach(None).map(drop).or_fail()
    }

    plain fn napi_is_detached_arraybuffer(_, _, value: Value, result: Out<bool>) {
        result.set(value.get()?.try_cast::<v8::ArrayBuffer>().is_ok_and(|buffer| buffer.was_detached()))
    }

    unless_throwing fn napi_create_typedarray(
        env, scope, kind: u32, length: usize, buffer: Value, offset: usize, result: Out<Value>,
    ) {
        let (memory, kind) = (Memory::of(buffer)?, ARRAY_KINDS.get(kind as usize).required()?);
        result.check()?;
        if !offset.is_multiple_of(kind.element_size) {
            let message = format!("start offset of {} should be a multiple of {}", kind.name, kind.element_size);
            return Err(raise(env, Error::range(message).code("ERR_NAPI_INVALID_TYPEDARRAY_ALIGNMENT")));
        }
        if !memory.holds(offset, length.saturating_mul(kind.element_size)) {
            let error = Error::range("Invalid typed array length");
            return Err(raise(env, error.code("ERR_NAPI_INVALID_TYPEDARRAY_LENGTH")));
        }
        result.set((kind.new)(scope, memory, offset, length).or_fail()?)
    }

    plain fn napi_get_typedarray_info(
        _, scope, array: Value, kind: Out<u32>, length: Out<usize>, data: Out<Data>, buffer: Out<Value>, offset: Out<usize>,
    ) {
        let array = array.cast::<v8::TypedArray>(Status::InvalidArg)?;
        if kind.is_wanted() {
            kind.offer(ARRAY_KINDS.iter().position(|kind| (kind.is)(&array)).required()? as u32);
        }
        length.offer(array.length());
        describe_view(scope, &array, data, buffer, offset);
        Ok(())
    }

    unless_throwing fn napi_create_dataview(env, scope, length: usize, buffer: Value, offset: usize, result: Out<Value>) {
        let memory = Memory::of(buffer)?;
        result.check()?;
        if !memory.holds(offset, length) {
            let message = "byte_offset + byte_length should be less than or equal to the size in bytes of the array passed in";
            return Err(raise(env, Error::range(message).code("ERR_NAPI_INVALID_DATAVIEW_ARGS")));
        }
        result.set(match memory {
            Memory::Own(buffer) => v8::DataView::new(scope, buffer, offset, length),
            Memory::Shared(buffer) => v8::DataView::new_with_shared_buffer(scope, buffer, offset, length),
        })
    }

    plain fn napi_get_dataview_info(
        _, scope, view: Value, length: Out<usize>, data: Out<Data>, buffer: Out<Value>, offset: Out<usize>,
    ) {
        let view = view.cast::<v8::DataView>(Status::InvalidArg)?;
        length.offer(view.byte_length());
        describe_view(scope, &view, data, buffer, offset);
        Ok(())
    }

    unless_throwing fn napi_create_buffer(env, scope, length: usize, data: Out<Data>, result: Out<Value>) {
        let memory = new_array_buffer(env, scope, length)?;
        data.offer(Memory::Own(memory).data());
        result.set(node_buffer(env, scope, memory, 0, length)?)
    }

    unless_throwing fn napi_create_buffer_copy(
        env, scope, length: usize, source: Items<u8>, data: Out<Data>, result: Out<Value>,
    ) {
        let (source, memory) = (source.slice(length)?, new_array_buffer(env, scope, length)?);
        bytes_of_mut(memory.into()).ok().or_fail()?.copy_from_slice(source);
        data.offer(Memory::Own(memory).data());
        result.set(node_buffer(env, scope, memory, 0, length)?)
    }

    unless_throwing fn napi_create_external_buffer(
        env, scope, length: usize, data: Data, callback: Option<Finalize>, hint: Data, result: Out<Value>,
    ) {
        result.check()?;
        let memory = lend_buffer(env.host, scope, (data, length), Finalizer::new(env, callback, data, hint))?;
        result.set(node_buffer(env, scope, memory, 0, length)?)
    }

    unless_throwing fn node_api_create_buffer_from_arraybuffer(
        env, scope, buffer: Value, offset: usize, length: usize, result: Out<Value>,
    ) {
        let memory = buffer.cast(Status::InvalidArg)?;
        if !Memory::Own(memory).holds(offset, length) {
            return Err(raise(env, Error::range("The byte offset + length is out of range").code("ERR_OUT_OF_RANGE")));
        }
        result.set(node_buffer(env, scope, memory, offset, length)?)
    }

    plain fn napi_get_buffer_info(_, _, buffer: Value, data: Out<Data>, length: Out<usize>) {
        let view = buffer.cast::<v8::ArrayBufferView>(Status::InvalidArg)?;
        data.offer(Data(view.data()));
        length.offer(view.byte_length());
        Ok(())
    }
}
