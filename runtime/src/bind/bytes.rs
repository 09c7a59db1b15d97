//! Bytes that cross between Rust and JavaScript.
#![allow(unsafe_code, reason = "borrows the memory behind an ArrayBuffer")]

use super::convert::expected;
use super::{Error, FromJs, Result, Scope, ToJs, Value};
use heddle_engine::heap::is_immutable;

const LONGEST_COPY: usize = 1024;

/// Owned bytes: copied out of an `ArrayBuffer` or view, and handed to a `Uint8Array` without a copy.
pub struct Bytes(pub Vec<u8>);

impl ToJs for Bytes {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        let length = self.0.len();
        let buffer = adopt_buffer(scope, self.0)?;
        v8::Uint8Array::new(scope, buffer, 0, length).map(Into::into).ok_or(Error::THROWN)
    }
}

impl<'s> FromJs<'s> for Bytes {
    fn from_js(_: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        let source = bytes_of(value)?;
        let mut copy = Vec::new();
        copy.try_reserve_exact(source.len()).map_err(|_| Error::range("Not enough memory to copy the bytes"))?;
        copy.extend_from_slice(source);
        Ok(Self(copy))
    }
}

/// Makes `bytes` an `ArrayBuffer`, if the agent's limit allows. Only a few bytes are ever copied.
pub fn adopt_buffer<'s>(scope: &mut Scope<'s, '_>, bytes: Vec<u8>) -> Result<v8::Local<'s, v8::ArrayBuffer>> {
    // Adopted memory takes more bookkeeping than a short copy, and is often the front of a much larger block.
    if bytes.len() <= LONGEST_COPY
        && let Some(buffer) = heddle_ipc::clone::buffer_of(scope, &bytes)
    {
        return Ok(buffer);
    }
    crate::memory::guard::admit_buffer(scope, bytes.len())?;
    Ok(v8::ArrayBuffer::with_backing_store(scope, &v8::ArrayBuffer::new_backing_store_from_vec(bytes).make_shared()))
}

/// The contents of a buffer or view. Run no script while holding them: it could detach the buffer.
pub fn bytes_of<'s>(value: Value<'s>) -> Result<&'s [u8]> {
    let (start, length) = extent(value)?;
    // SAFETY: the handle keeps the buffer alive, and this build of V8 keeps all contents off the moving heap.
    Ok(unsafe { std::slice::from_raw_parts(start, length) })
}

/// Other agents may be reading an immutable buffer.
#[inline]
pub fn check_writable(value: Value) -> Result<()> {
    match is_immutable(value) {
        true => Err(Error::type_error("An immutable buffer, such as one from share(), cannot be written to")),
        false => Ok(()),
    }
}

/// As [`bytes_of`], for writing. Hold no other slice that may overlap it.
pub fn bytes_of_mut<'s>(value: Value<'s>) -> Result<&'s mut [u8]> {
    check_writable(value)?;
    let (start, length) = extent(value)?;
    // SAFETY: as in `bytes_of`.
    Ok(unsafe { std::slice::from_raw_parts_mut(start, length) })
}

#[inline]
fn extent(value: Value) -> Result<(*mut u8, usize)> {
    let pointer = |data: Option<std::ptr::NonNull<_>>| data.map_or(std::ptr::null_mut(), |data| data.as_ptr());
    let (start, length) = if let Ok(view) = value.try_cast::<v8::ArrayBufferView>() {
        // SAFETY: the scratch space is for contents on the heap, and there are none.
        let (start, length) = unsafe { view.get_contents_raw_parts(&mut []) };
        (start.cast(), length)
    } else if let Ok(buffer) = value.try_cast::<v8::ArrayBuffer>() {
        (pointer(buffer.data()), buffer.byte_length())
    } else if let Ok(buffer) = value.try_cast::<v8::SharedArrayBuffer>() {
        (pointer(buffer.data()), buffer.get_backing_store().byte_length())
    } else {
        return Err(expected("an ArrayBuffer or a view of one"));
    };
    Ok(if length == 0 { (std::ptr::dangling_mut(), 0) } else { (start.cast(), length) })
}
