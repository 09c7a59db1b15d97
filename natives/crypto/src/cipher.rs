//! Symmetric ciphers, in one call or piece by piece.

use crate::library::{OrThrow, offload};
use crate::sys::symmetric::{self as sys, MOST_GROWTH, Table, run_cipher};
use crate::{bounded, reserve};
use heddle_runtime::ExternalMemory;
use heddle_runtime::bind::{Bytes, Call, Error, List, Resource, Result, Value, bytes_of};
use openssl::cipher::{Cipher, CipherRef};
use openssl::cipher_ctx::{CipherCtx, CipherCtxRef};
use openssl::nid::Nid;
use std::cell::RefCell;
use std::sync::Arc;

/// Looking an algorithm up takes locks, so scripts keep what they have found.
pub type Algorithm = Arc<Cipher>;
/// Emptied by its last step, which wipes the key.
type Running = RefCell<Option<(CipherCtx, ExternalMemory)>>;

/// About what OpenSSL allocates for AES-GCM.
const CONTEXT_BYTES: usize = 1536;

fn fetch(name: &str) -> Option<Cipher> {
    let name = sys::cipher_alias(name)?;
    // These are made for TLS records, and take their data in a form of their own.
    if name.contains("HMAC") { None } else { Cipher::fetch(None, name, None).ok() }
}

pub fn names(call: &mut Call) -> Result<()> {
    call.reply(List(sys::names_in(Table::Ciphers).into_iter().filter(|name| fetch(name).is_some()).collect()))
}

pub fn find(call: &mut Call) -> Result<()> {
    let name = match call.arg::<i32>(0) {
        Ok(nid) => Nid::from_raw(nid).short_name().unwrap_or_default().to_owned(),
        Err(_) => call.arg(0)?,
    };
    call.reply(fetch(&name).map(|cipher| {
        let (nid, mode, is_authenticated) = (cipher.nid(), sys::mode_of(&cipher), sys::is_authenticated(&cipher));
        let (name, lengths) = (nid.short_name().ok(), (cipher.block_size(), cipher.iv_length(), cipher.key_length()));
        (Resource::<Algorithm>::new(Arc::new(cipher)), name, nid.as_raw(), mode, is_authenticated, lengths)
    }))
}

fn begin(cipher: &CipherRef, encrypt: bool, key: &[u8], iv: &[u8], tag_length: usize) -> Result<CipherCtx> {
    let invalid_iv = || Error::type_error("Invalid initialization vector").code("ERR_CRYPTO_INVALID_IV");
    let init = if encrypt { CipherCtxRef::encrypt_init } else { CipherCtxRef::decrypt_init };
    let is_usual_iv = iv.len() == cipher.iv_length();
    if !is_usual_iv && (iv.is_empty() || !sys::is_authenticated(cipher)) {
        return Err(invalid_iv());
    }
    if key.len() != cipher.key_length() {
        return Err(Error::range("Invalid key length").code("ERR_CRYPTO_INVALID_KEYLEN"));
    }
    let mut context = CipherCtx::new().or_throw()?;
    let mut cipher = Some(cipher);
    let needs_tag_length = matches!(cipher.and_then(sys::mode_of), Some("ccm" | "ocb"));
    if !is_usual_iv || needs_tag_length {
        init(&mut context, cipher.take(), None, None).or_throw()?;
        sys::set_iv_length(&mut context, iv.len()).map_err(|_| invalid_iv())?;
        if context.iv_length() != iv.len() {
            return Err(invalid_iv());
        }
    }
    if needs_tag_length {
        context.set_tag_length(tag_length.min(MOST_GROWTH)).or_throw()?;
    }
    init(&mut context, cipher, Some(key), (!iv.is_empty()).then_some(iv)).or_throw()?;
    Ok(context)
}

fn append_tag(context: &CipherCtx, length: usize, out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    out.resize(start + length.min(MOST_GROWTH), 0);
    context.tag(&mut out[start..]).or_throw()
}

/// A whole message. A tag follows the ciphertext.
fn run(mut context: CipherCtx, encrypt: bool, additional: &[u8], tag_length: usize, mut data: &[u8]) -> Result<Bytes> {
    let mut out = reserve(bounded(data)?.len() + 3 * MOST_GROWTH)?;
    let refused = || Error::new("The data, key or parameters are not those that were encrypted");
    if !encrypt && tag_length > 0 {
        let tag = data.split_off(data.len().checked_sub(tag_length).ok_or_else(refused)?..).ok_or_else(refused)?;
        context.set_tag(tag).or_throw()?;
    }
    if !additional.is_empty() {
        context.cipher_update(bounded(additional)?, None).or_throw()?;
    }
    let outcome =
        run_cipher(&mut context, Some(data), &mut out).and_then(|()| run_cipher(&mut context, None, &mut out));
    if encrypt {
        outcome.or_throw()?
    } else {
        outcome.map_err(|_| refused())?
    }
    if encrypt && tag_length > 0 {
        append_tag(&context, tag_length, &mut out)?;
    }
    Ok(Bytes(out))
}

/// The arguments that `crypt` and `start` begin with.
fn begin_from(call: &mut Call) -> Result<(CipherCtx, bool, usize)> {
    let (cipher, encrypt, tag_length): (Resource<Algorithm>, _, _) = (call.arg(0)?, call.arg(1)?, call.arg(4)?);
    Ok((begin(&cipher, encrypt, call.bytes(2)?, call.bytes(3)?, tag_length)?, encrypt, tag_length))
}

pub fn crypt(call: &mut Call) -> Result<()> {
    let (context, encrypt, tag_length) = begin_from(call)?;
    if call.arg::<Value>(7)?.is_undefined() {
        let out = run(context, encrypt, call.bytes(5)?, tag_length, call.bytes(6)?)?;
        return call.reply(out);
    }
    let (Bytes(additional), Bytes(data)) = (call.arg(5)?, call.arg(6)?);
    offload(call, 7, false, move || run(context, encrypt, &additional, tag_length, &data))
}

pub fn start(call: &mut Call) -> Result<()> {
    let memory = ExternalMemory::new(call.scope, CONTEXT_BYTES)?;
    let (context, ..) = begin_from(call)?;
    call.reply(Resource::new(Running::new(Some((context, memory)))))
}

fn finished() -> Error {
    Error::new("Invalid state").code("ERR_CRYPTO_INVALID_STATE")
}

/// Lends `work` the first argument's context, and the second argument.
fn step<T>(call: &mut Call, work: impl FnOnce(&mut CipherCtx, Value) -> Result<T>) -> Result<T> {
    let (running, value): (Resource<Running>, Value) = (call.arg(0)?, call.arg(1)?);
    work(&mut running.borrow_mut().as_mut().ok_or_else(finished)?.0, value)
}

pub fn set_padding(call: &mut Call) -> Result<()> {
    step(call, |context, is_on| {
        context.set_padding(is_on.is_true());
        Ok(())
    })
}

pub fn set_tag(call: &mut Call) -> Result<()> {
    step(call, |context, tag| context.set_tag(bounded(bytes_of(tag)?)?).or_throw())
}

pub fn add_data(call: &mut Call) -> Result<()> {
    let message_length: Option<i32> = call.arg(2)?;
    step(call, |context, data| {
        message_length.map_or(Ok(()), |length| context.set_data_len(length.max(0) as usize)).or_throw()?;
        context.cipher_update(bounded(bytes_of(data)?)?, None).or_throw().map(drop)
    })
}

pub fn update(call: &mut Call) -> Result<()> {
    let out = step(call, |context, data| {
        let data = bounded(bytes_of(data)?)?;
        let mut out = reserve(data.len() + MOST_GROWTH)?;
        run_cipher(context, Some(data), &mut out).or_throw().map(|()| out)
    })?;
    call.reply(Bytes(out))
}

pub fn finish(call: &mut Call) -> Result<()> {
    let (running, tag_length): (Resource<Running>, usize) = (call.arg(0)?, call.arg(1)?);
    let (mut context, _) = running.take().ok_or_else(finished)?;
    let mut out = Vec::new();
    run_cipher(&mut context, None, &mut out).or_throw()?;
    if tag_length > 0 {
        append_tag(&context, tag_length, &mut out)?;
    }
    call.reply(Bytes(out))
}
