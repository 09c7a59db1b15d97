//! The forms in which parts of a message cross to and from JavaScript, chosen so that each is one value.
//!
//! Headers are one Latin-1 string, `"\nname:value\nname:value\n"`, with names in lower case.

use bytes::{BufMut, Bytes, BytesMut};
use heddle_runtime::bind::{self, Error, FromJs, Result, Scope, ToJs, Value};
use hyper::HeaderMap;
use hyper::header::{COOKIE, HeaderName, HeaderValue};
use std::cell::RefCell;

/// Above this, the copy into a string costs more than an `ArrayBuffer` does.
const MAX_TEXT_PAYLOAD: usize = 16 * 1024;
const BLOCK_SIZE: usize = 8 * 1024;
const MAX_SMALL_PIECE: usize = 1024;

thread_local!(static BLOCK: RefCell<BytesMut> = RefCell::default());

/// A string with one byte for each character.
pub struct Latin1<T>(pub T);

impl<T: AsRef<[u8]>> ToJs for Latin1<T> {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        let text = v8::String::new_from_one_byte(scope, self.0.as_ref(), v8::NewStringType::Normal);
        text.map(Into::into).ok_or_else(|| Error::range("The text is too long for a string"))
    }
}

impl<'s> FromJs<'s> for Latin1<Bytes> {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        let text = v8::Local::<v8::String>::from_js(scope, value)?;
        Ok(Self(match v8::ValueView::new(scope, text).data() {
            v8::ValueViewData::OneByte(bytes) => copy_of(bytes),
            v8::ValueViewData::TwoByte(units) => units.iter().map(|&unit| unit as u8).collect(),
        }))
    }
}

/// Makes a short-lived piece of a message. Small ones share a block, because `malloc` is slow for batches.
pub fn assemble(write: impl FnOnce(&mut BytesMut)) -> Bytes {
    BLOCK.with_borrow_mut(|block| {
        if block.capacity() < MAX_SMALL_PIECE {
            block.reserve(BLOCK_SIZE);
        }
        write(block);
        block.split().freeze()
    })
}

pub fn copy_of(bytes: &[u8]) -> Bytes {
    match bytes.len() {
        0 => Bytes::new(),
        1..MAX_SMALL_PIECE => assemble(|piece| piece.extend_from_slice(bytes)),
        _ => Bytes::copy_from_slice(bytes),
    }
}

pub fn utf8_of(scope: &mut Scope, text: v8::Local<v8::String>) -> Bytes {
    if let v8::ValueViewData::OneByte(bytes) = v8::ValueView::new(scope, text).data()
        && bytes.is_ascii()
    {
        return copy_of(bytes);
    }
    text.to_rust_string_lossy(scope).into()
}

/// A whole body. A small one in ASCII crosses as a string.
pub struct Payload(pub Vec<u8>);

impl ToJs for Payload {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        if self.0.len() <= MAX_TEXT_PAYLOAD && self.0.is_ascii() {
            Latin1(self.0).to_js(scope)
        } else {
            bind::Bytes(self.0).to_js(scope)
        }
    }
}

/// Appends `headers` to a block that ends with a line feed.
pub fn write_headers(block: &mut BytesMut, headers: &HeaderMap) {
    let mut in_cookie = false;
    for (name, value) in headers {
        // HTTP/2 splits the one Cookie header into many.
        if std::mem::replace(&mut in_cookie, name == COOKIE) && in_cookie {
            block.truncate(block.len() - 1);
            block.extend_from_slice(b"; ");
        } else {
            block.extend_from_slice(name.as_str().as_bytes());
            block.put_u8(b':');
        }
        block.extend_from_slice(value.as_bytes().trim_ascii());
        block.put_u8(b'\n');
    }
}

pub fn header_block(headers: &HeaderMap) -> Latin1<Bytes> {
    Latin1(assemble(|block| {
        block.put_u8(b'\n');
        write_headers(block, headers);
    }))
}

/// Adds the headers of `block`. One that HTTP cannot carry is an error, so no value can split a message.
pub fn read_headers(block: &Bytes, headers: &mut HeaderMap) -> Result<()> {
    for line in block.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
        let (name, value) = line.split_at(line.iter().position(|&byte| byte == b':').unwrap_or(0));
        let invalid = || {
            let name = String::from_utf8_lossy(name);
            Error::type_error(format!("The header \"{name}\" cannot be sent over HTTP")).code("ERR_INVALID_CHAR")
        };
        let name = HeaderName::from_bytes(name).map_err(|_| invalid())?;
        let value = HeaderValue::from_maybe_shared(block.slice_ref(&value[1..])).map_err(|_| invalid())?;
        // A request may have only one Cookie header (RFC 6265, 5.4).
        if name == COOKIE
            && let Some(earlier) = headers.get_mut(COOKIE)
        {
            *earlier = [earlier.as_bytes(), b"; ", value.as_bytes()].concat().try_into().map_err(|_| invalid())?;
            continue;
        }
        headers.try_append(name, value).map_err(|_| Error::range("There are too many headers"))?;
    }
    Ok(())
}
