//! Hashes and ciphers.

use super::{Outcome, c_name, check, copy_text};
use openssl::cipher::CipherRef;
use openssl::cipher_ctx::CipherCtxRef;
use openssl::md::MdRef;
use openssl::md_ctx::{MdCtx, MdCtxRef};
use std::ffi::{c_char, c_int, c_ulong, c_void};
use std::ptr::null_mut;

/// `OBJ_NAME`.
#[repr(C)]
struct Name {
    kind: c_int,
    alias: c_int,
    name: *const c_char,
}

unsafe extern "C" {
    safe fn MD5_Init(state: &mut Md5) -> c_int;
    fn MD5_Update(state: &mut Md5, bytes: *const u8, length: usize) -> c_int;
    safe fn MD5_Final(digest: &mut [u8; 16], state: &mut Md5) -> c_int;
    safe fn EVP_MD_CTX_copy_ex(target: &mut MdCtxRef, source: &MdCtxRef) -> c_int;
    fn EVP_MD_is_a(hash: &MdRef, name: *const c_char) -> c_int;
    fn EVP_get_digestbyname(name: *const c_char) -> Option<&'static MdRef>;
    fn EVP_get_cipherbyname(name: *const c_char) -> Option<&'static CipherRef>;
    safe fn EVP_CIPHER_get_mode(cipher: &CipherRef) -> c_int;
    safe fn EVP_CIPHER_get_flags(cipher: &CipherRef) -> c_ulong;
    fn EVP_CipherUpdate(
        context: &mut CipherCtxRef,
        out: *mut u8,
        written: &mut c_int,
        input: *const u8,
        length: c_int,
    ) -> c_int;
    fn EVP_CipherFinal_ex(context: &mut CipherCtxRef, out: *mut u8, written: &mut c_int) -> c_int;
    fn EVP_CIPHER_CTX_ctrl(context: &mut CipherCtxRef, command: c_int, number: c_int, pointer: *mut c_void) -> c_int;
    fn OBJ_NAME_do_all(kind: c_int, visit: extern "C" fn(&Name, &mut Vec<String>), names: &mut Vec<String>);
}

/// `MD5_CTX`.
#[repr(C)]
#[derive(Clone)]
pub struct Md5([u32; 23]);

impl Md5 {
    pub fn new() -> Self {
        let mut state = Self([0; 23]);
        MD5_Init(&mut state);
        state
    }

    pub fn update(&mut self, bytes: &[u8]) {
        // SAFETY: it reads that many bytes.
        unsafe { MD5_Update(self, bytes.as_ptr(), bytes.len()) };
    }

    pub fn finish(mut self) -> [u8; 16] {
        let mut digest = [0; 16];
        MD5_Final(&mut digest, &mut self);
        digest
    }
}

pub fn copy_hash(source: &MdCtxRef) -> Outcome<MdCtx> {
    let mut copy = MdCtx::new()?;
    check(EVP_MD_CTX_copy_ex(&mut copy, source)).map(|()| copy)
}

pub fn is_hash_named(hash: &MdRef, name: &str) -> bool {
    // SAFETY: the name is a C string.
    unsafe { EVP_MD_is_a(hash, c_name(name).as_ptr()) == 1 }
}

/// The table of old names, such as `RSA-SHA256` and `aes128`, which providers do not know.
pub fn hash_alias(name: &str) -> Option<&'static str> {
    // SAFETY: the name is a C string, and the table is never freed.
    unsafe { EVP_get_digestbyname(c_name(name).as_ptr()) }?.type_().short_name().ok()
}

/// As [`hash_alias`].
pub fn cipher_alias(name: &str) -> Option<&'static str> {
    // SAFETY: as in `hash_alias`.
    unsafe { EVP_get_cipherbyname(c_name(name).as_ptr()) }?.nid().short_name().ok()
}

pub enum Table {
    Hashes = 1,
    Ciphers = 2,
}

pub fn names_in(table: Table) -> Vec<String> {
    extern "C" fn visit(entry: &Name, names: &mut Vec<String>) {
        // SAFETY: an entry's name is a C string.
        names.extend(unsafe { copy_text(entry.name) });
    }
    let mut names = Vec::new();
    // SAFETY: it passes `names` to `visit`, and keeps neither.
    unsafe { OBJ_NAME_do_all(table as c_int, visit, &mut names) };
    names
}

/// By the numbers in `openssl/evp.h`.
pub fn mode_of(cipher: &CipherRef) -> Option<&'static str> {
    const MODES: [&str; 8] = ["stream", "ecb", "cbc", "cfb", "ofb", "ctr", "gcm", "ccm"];
    match EVP_CIPHER_get_mode(cipher) {
        0x10001 => Some("xts"),
        0x10002 => Some("wrap"),
        0x10003 => Some("ocb"),
        mode => MODES.get(mode as usize).copied(),
    }
}

pub fn is_authenticated(cipher: &CipherRef) -> bool {
    EVP_CIPHER_get_flags(cipher) & 0x20_0000 != 0
}

/// No cipher gives this much more than it takes: a block that it held back, or a wrapped key's IV and checksum.
pub const MOST_GROWTH: usize = 64;

/// Appends what the cipher makes of `input`, or without that its last block. The room is not zeroed first.
pub fn run_cipher(context: &mut CipherCtxRef, input: Option<&[u8]>, out: &mut Vec<u8>) -> Outcome<()> {
    let length = input.map_or(0, <[u8]>::len);
    out.reserve(length + MOST_GROWTH);
    let (room, mut written) = (out.spare_capacity_mut().as_mut_ptr().cast(), 0);
    // SAFETY: there is room for the most that the cipher can write, and it says how much it wrote.
    unsafe {
        check(match input {
            Some(input) => {
                EVP_CipherUpdate(context, room, &mut written, input.as_ptr(), length.try_into().unwrap_or(-1))
            }
            None => EVP_CipherFinal_ex(context, room, &mut written),
        })?;
        out.set_len(out.len() + written as usize);
    }
    Ok(())
}

pub fn set_iv_length(context: &mut CipherCtxRef, length: usize) -> Outcome<()> {
    const SET_IV_LENGTH: c_int = 9;
    // SAFETY: the command takes no pointer.
    check(unsafe { EVP_CIPHER_CTX_ctrl(context, SET_IV_LENGTH, length.try_into().unwrap_or(-1), null_mut()) })
}
