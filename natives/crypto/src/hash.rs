//! Hashes and HMAC. A hash is named by its index in [`NAMES`].

use heddle_runtime::bind::{Bytes, Call, Error, Resource, Result, Value, bytes_of};
use hmac::KeyInit;
use hmac::digest::{FixedOutput, Update};
use std::cell::RefCell;

pub const NAMES: &[&str] = &[
    "sha1",
    "sha256",
    "sha384",
    "sha512",
    "md5",
    "sha224",
    "sha512-224",
    "sha512-256",
    "sha3-224",
    "sha3-256",
    "sha3-384",
    "sha3-512",
];

/// Evaluates `$body` with `$Mac` as the HMAC, and `$Hash` as the hash, at `$index` in [`NAMES`].
macro_rules! with_hash {
    ($index:expr, |$Mac:ident $(, $Hash:ident)?| $body:expr) => {
        match $index {
            0 => with_hash!(@ Hmac, sha1::Sha1, $body, $Mac $(, $Hash)?),
            1 => with_hash!(@ Hmac, sha2::Sha256, $body, $Mac $(, $Hash)?),
            2 => with_hash!(@ Hmac, sha2::Sha384, $body, $Mac $(, $Hash)?),
            3 => with_hash!(@ Hmac, sha2::Sha512, $body, $Mac $(, $Hash)?),
            4 => with_hash!(@ Hmac, md5::Md5, $body, $Mac $(, $Hash)?),
            5 => with_hash!(@ Hmac, sha2::Sha224, $body, $Mac $(, $Hash)?),
            6 => with_hash!(@ Hmac, sha2::Sha512_224, $body, $Mac $(, $Hash)?),
            7 => with_hash!(@ Hmac, sha2::Sha512_256, $body, $Mac $(, $Hash)?),
            8 => with_hash!(@ SimpleHmac, sha3::Sha3_224, $body, $Mac $(, $Hash)?),
            9 => with_hash!(@ SimpleHmac, sha3::Sha3_256, $body, $Mac $(, $Hash)?),
            10 => with_hash!(@ SimpleHmac, sha3::Sha3_384, $body, $Mac $(, $Hash)?),
            11 => with_hash!(@ SimpleHmac, sha3::Sha3_512, $body, $Mac $(, $Hash)?),
            _ => Err(Error::range("Unknown hash")),
        }
    };
    (@ $Keyed:ident, $hash:ty, $body:expr, $Mac:ident $(, $Hash:ident)?) => {{
        $(type $Hash = $hash;)?
        type $Mac = hmac::$Keyed<$hash>;
        $body
    }};
}
pub(crate) use with_hash;

/// A hash or HMAC under way.
trait Hasher {
    fn absorb(&mut self, bytes: &[u8]);
    fn copy(&self) -> Box<dyn Hasher>;
    fn output(&self) -> Digest;
}

impl<T: Update + FixedOutput + Clone + 'static> Hasher for T {
    fn absorb(&mut self, bytes: &[u8]) {
        self.update(bytes);
    }

    fn copy(&self) -> Box<dyn Hasher> {
        Box::new(self.clone())
    }

    fn output(&self) -> Digest {
        let output = self.clone().finalize_fixed();
        let mut digest = Digest { bytes: [0; 64], length: output.len() };
        digest.bytes[..output.len()].copy_from_slice(&output);
        digest
    }
}

pub struct Digest {
    bytes: [u8; 64],
    length: usize,
}

impl Digest {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

type Running = RefCell<Box<dyn Hasher>>;

/// Lends `work` a new hasher, which is an HMAC if there is a key.
fn with_hasher<T>(hash: u8, key: Option<&[u8]>, work: &mut dyn FnMut(&mut dyn Hasher) -> Result<T>) -> Result<T> {
    with_hash!(hash, |Mac, Hash| match key {
        None => work(&mut Hash::default()),
        Some(key) => work(&mut Mac::new_from_slice(key).map_err(|_| Error::range("Invalid key length"))?),
    })
}

pub fn digest_of(hash: u8, key: Option<&[u8]>, data: &[u8]) -> Result<Digest> {
    with_hasher(hash, key, &mut |hasher| {
        hasher.absorb(data);
        Ok(hasher.output())
    })
}

/// Lends `work` the argument's bytes. A string counts as its UTF-8.
fn with_input<T>(call: &mut Call, index: i32, work: impl FnOnce(&mut Call, &[u8]) -> Result<T>) -> Result<T> {
    let value: Value = call.arg(index)?;
    let Ok(text) = value.try_cast::<v8::String>() else { return work(call, bytes_of(value)?) };
    let mut short = [std::mem::MaybeUninit::uninit(); 1024];
    let utf8 = text.to_rust_cow_lossy(call.scope, &mut short);
    work(call, utf8.as_bytes())
}

/// As [`with_input`], for a key that may be absent.
fn with_key<T>(call: &mut Call, index: i32, work: impl FnOnce(&mut Call, Option<&[u8]>) -> Result<T>) -> Result<T> {
    if call.arg::<Value>(index)?.is_undefined() {
        return work(call, None);
    }
    with_input(call, index, |call, key| work(call, Some(key)))
}

fn write_out(call: &mut Call, index: i32, digest: &Digest) -> Result<()> {
    let room = call.bytes_mut(index)?.get_mut(..digest.length).ok_or_else(|| Error::range("No room for the digest"))?;
    room.copy_from_slice(digest.bytes());
    call.reply(digest.length)
}

pub fn digest(call: &mut Call) -> Result<()> {
    let hash = call.arg(0)?;
    let length = call.arg::<Option<usize>>(4)?.unwrap_or(usize::MAX);
    let digest = with_key(call, 1, |call, key| {
        with_input(call, 2, |_, data| digest_of(hash, key, data.get(..length).unwrap_or(data)))
    })?;
    write_out(call, 3, &digest)
}

pub fn digest_job(call: &mut Call) -> Result<()> {
    let (hash, key, Bytes(data)) = (call.arg(0)?, call.arg::<Option<Bytes>>(1)?, call.arg(2)?);
    call.offload(3, move || Ok(Bytes(digest_of(hash, key.as_ref().map(|key| &*key.0), &data)?.bytes().to_vec())))
}

pub fn start(call: &mut Call) -> Result<()> {
    let hash = call.arg(0)?;
    let hasher = with_key(call, 1, |_, key| with_hasher(hash, key, &mut |hasher| Ok(hasher.copy())))?;
    call.reply(Resource::new(Running::new(hasher)))
}

pub fn update(call: &mut Call) -> Result<()> {
    let running: Resource<Running> = call.arg(0)?;
    let length = call.arg::<Option<usize>>(2)?.unwrap_or(usize::MAX);
    with_input(call, 1, |_, data| {
        running.borrow_mut().absorb(data.get(..length).unwrap_or(data));
        Ok(())
    })
}

pub fn copy(call: &mut Call) -> Result<()> {
    let hasher = call.arg::<Resource<Running>>(0)?.borrow().copy();
    call.reply(Resource::new(Running::new(hasher)))
}

pub fn finish(call: &mut Call) -> Result<()> {
    let digest = call.arg::<Resource<Running>>(0)?.borrow().output();
    write_out(call, 1, &digest)
}
