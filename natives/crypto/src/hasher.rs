//! A hash or HMAC under way. A hash is named by its index in [`NAMES`].
//!
//! The common hashes use OpenSSL's plain functions, which need no initialisation and allocate nothing. For a short
//! input that is most of the cost. OpenSSL's HMAC cannot use those, so RFC 2104 is spelled out here.

use crate::library::{OrThrow, init};
use crate::sys::symmetric::{Md5, copy_hash};
use heddle_runtime::bind::{Error, Result};
use openssl::md::{Md, MdRef};
use openssl::md_ctx::MdCtx;
use openssl::sha::{Sha1, Sha256, Sha384, Sha512};
use std::sync::OnceLock;

#[rustfmt::skip]
pub const NAMES: &[&str] = &[
    "sha1", "sha256", "sha384", "sha512", "md5", "sha224", "sha512-224", "sha512-256",
    "sha3-224", "sha3-256", "sha3-384", "sha3-512", "shake128", "shake256", "blake2b512", "blake2s256",
    "ripemd160", "sm3", "md5-sha1", "keccak-224", "keccak-256", "keccak-384", "keccak-512",
];

/// SHAKE128's.
const LARGEST_BLOCK: usize = 168;

/// Looking an algorithm up takes locks, so each is fetched once.
pub fn algorithm(hash: u8) -> Result<&'static MdRef> {
    static FETCHED: [OnceLock<Option<Md>>; NAMES.len()] = [const { OnceLock::new() }; NAMES.len()];
    let fetch = || {
        init();
        Md::fetch(None, NAMES[usize::from(hash)], None).ok()
    };
    let found = FETCHED.get(usize::from(hash)).and_then(|slot| slot.get_or_init(fetch).as_deref());
    found.ok_or_else(|| Error::range("Unknown hash"))
}

pub struct Digest {
    bytes: [u8; 64],
    length: usize,
}

impl Digest {
    fn of<const LENGTH: usize>(output: [u8; LENGTH]) -> Self {
        let mut bytes = [0; 64];
        bytes[..LENGTH].copy_from_slice(&output);
        Self { bytes, length: LENGTH }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

enum State {
    Sha1(Sha1),
    Sha256(Sha256),
    Sha384(Sha384),
    Sha512(Sha512),
    Md5(Md5),
    Other(MdCtx),
    /// SHAKE, and the length that it gives unless asked for another.
    Extendable(MdCtx, usize),
}

impl State {
    /// A new state, and the length of the hash's blocks.
    fn new(hash: u8) -> Result<(Self, usize)> {
        Ok(match hash {
            0 => (Self::Sha1(Sha1::new()), 64),
            1 => (Self::Sha256(Sha256::new()), 64),
            2 => (Self::Sha384(Sha384::new()), 128),
            3 => (Self::Sha512(Sha512::new()), 128),
            4 => (Self::Md5(Md5::new()), 64),
            _ => {
                let algorithm = algorithm(hash)?;
                let mut context = MdCtx::new().or_throw()?;
                context.digest_init(algorithm).or_throw()?;
                let state = match NAMES[usize::from(hash)] {
                    "shake128" => Self::Extendable(context, 16),
                    "shake256" => Self::Extendable(context, 32),
                    _ => Self::Other(context),
                };
                (state, algorithm.block_size())
            }
        })
    }

    fn absorb(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Sha1(state) => state.update(bytes),
            Self::Sha256(state) => state.update(bytes),
            Self::Sha384(state) => state.update(bytes),
            Self::Sha512(state) => state.update(bytes),
            Self::Md5(state) => state.update(bytes),
            Self::Other(context) | Self::Extendable(context, _) => context.digest_update(bytes).or_throw()?,
        }
        Ok(())
    }

    fn copy(&self) -> Result<Self> {
        Ok(match self {
            Self::Sha1(state) => Self::Sha1(state.clone()),
            Self::Sha256(state) => Self::Sha256(state.clone()),
            Self::Sha384(state) => Self::Sha384(state.clone()),
            Self::Sha512(state) => Self::Sha512(state.clone()),
            Self::Md5(state) => Self::Md5(state.clone()),
            Self::Other(context) => Self::Other(copy_hash(context).or_throw()?),
            Self::Extendable(context, length) => Self::Extendable(copy_hash(context).or_throw()?, *length),
        })
    }

    fn finish(self) -> Result<Digest> {
        Ok(match self {
            Self::Sha1(state) => Digest::of(state.finish()),
            Self::Sha256(state) => Digest::of(state.finish()),
            Self::Sha384(state) => Digest::of(state.finish()),
            Self::Sha512(state) => Digest::of(state.finish()),
            Self::Md5(state) => Digest::of(state.finish()),
            Self::Extendable(mut context, length) => {
                let mut bytes = [0; 64];
                context.digest_final_xof(&mut bytes[..length]).or_throw()?;
                Digest { bytes, length }
            }
            Self::Other(mut context) => {
                let mut bytes = [0; 64];
                Digest { length: context.digest_final(&mut bytes).or_throw()?, bytes }
            }
        })
    }
}

pub struct Hasher {
    inner: State,
    /// Of an HMAC.
    outer: Option<State>,
}

impl Hasher {
    /// With a key, it is an HMAC.
    #[inline]
    pub fn new(hash: u8, key: Option<&[u8]>) -> Result<Self> {
        let (mut inner, block) = State::new(hash)?;
        let Some(key) = key else { return Ok(Self { inner, outer: None }) };
        if matches!(inner, State::Extendable(..)) {
            return Err(Error::type_error("HMAC cannot use SHAKE").code("ERR_CRYPTO_INVALID_DIGEST"));
        }
        let mut outer = inner.copy()?;
        let mut pad = [0; LARGEST_BLOCK];
        if key.len() > block {
            pad[..64].copy_from_slice(&Self::new(hash, None)?.finish(key)?.bytes);
        } else {
            pad[..key.len()].copy_from_slice(key);
        }
        inner.absorb(&pad.map(|byte| byte ^ 0x36)[..block])?;
        outer.absorb(&pad.map(|byte| byte ^ 0x5c)[..block])?;
        Ok(Self { inner, outer: Some(outer) })
    }

    pub fn absorb(&mut self, bytes: &[u8]) -> Result<()> {
        self.inner.absorb(bytes)
    }

    #[inline]
    pub fn copy(&self) -> Result<Self> {
        Ok(Self { inner: self.inner.copy()?, outer: self.outer.as_ref().map(State::copy).transpose()? })
    }

    /// The digest, after some last input.
    #[inline]
    pub fn finish(mut self, last: &[u8]) -> Result<Digest> {
        self.inner.absorb(last)?;
        let digest = self.inner.finish()?;
        let Some(mut outer) = self.outer else { return Ok(digest) };
        outer.absorb(digest.bytes())?;
        outer.finish()
    }

    /// Fills `out` from a hash whose output has no fixed length.
    pub fn squeeze(self, out: &mut [u8]) -> Result<()> {
        let State::Extendable(mut context, _) = self.inner else {
            return Err(Error::range("The hash has a fixed length"));
        };
        context.digest_final_xof(out).or_throw()
    }
}
