//! Asymmetric keys, and the operations on them.

use super::{Bio, Outcome, c_name, check, copy_text, non_null};
use crate::params::{Param, Params};
use foreign_types::ForeignType;
use openssl::bn::{BigNum, BigNumRef};
use openssl::cipher::CipherRef;
use openssl::dh::{Dh, DhRef};
use openssl::nid::Nid;
use openssl::pkey::{PKey, PKeyRef, Private};
use openssl::pkey_ctx::{PkeyCtx, PkeyCtxRef};
use openssl_sys::{BIGNUM, EVP_PKEY, EVP_PKEY_CTX, OSSL_PARAM};
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

/// Scripts keep track of which keys have a private half. OpenSSL refuses to use one that is missing.
pub type AnyKey = PKey<Private>;
type KeyRef = PKeyRef<Private>;
type Context = PkeyCtxRef<Private>;
type Stream = *mut c_void;
pub(super) type Prompt = Option<extern "C" fn(*mut u8, c_int, c_int, &Option<&[u8]>) -> c_int>;

/// `EC_builtin_curve`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Curve(c_int, *const c_char);

unsafe extern "C" {
    fn PEM_read_bio_PrivateKey(
        bio: Stream,
        into: *mut c_void,
        prompt: Prompt,
        passphrase: &Option<&[u8]>,
    ) -> *mut EVP_PKEY;
    fn d2i_PKCS8PrivateKey_bio(
        bio: Stream,
        into: *mut c_void,
        prompt: Prompt,
        passphrase: &Option<&[u8]>,
    ) -> *mut EVP_PKEY;
    fn d2i_PrivateKey_bio(bio: Stream, into: *mut c_void) -> *mut EVP_PKEY;
    fn PEM_write_bio_PKCS8PrivateKey(
        bio: Stream,
        key: &KeyRef,
        cipher: Option<&CipherRef>,
        passphrase: *const u8,
        length: c_int,
        prompt: Prompt,
        data: *const c_void,
    ) -> c_int;
    fn i2d_PKCS8PrivateKey_bio(
        bio: Stream,
        key: &KeyRef,
        cipher: Option<&CipherRef>,
        passphrase: *const u8,
        length: c_int,
        prompt: Prompt,
        data: *const c_void,
    ) -> c_int;
    fn PEM_write_bio_PrivateKey_traditional(
        bio: Stream,
        key: &KeyRef,
        cipher: Option<&CipherRef>,
        passphrase: *const u8,
        length: c_int,
        prompt: Prompt,
        data: *const c_void,
    ) -> c_int;

    fn EVP_PKEY_CTX_new_from_name(
        library: *const c_void,
        name: *const c_char,
        query: *const c_char,
    ) -> *mut EVP_PKEY_CTX;
    fn EVP_PKEY_CTX_set_params(context: &mut Context, params: *const OSSL_PARAM) -> c_int;
    safe fn EVP_PKEY_fromdata_init(context: &mut Context) -> c_int;
    fn EVP_PKEY_fromdata(
        context: &mut Context,
        key: &mut *mut EVP_PKEY,
        selection: c_int,
        params: *const OSSL_PARAM,
    ) -> c_int;
    safe fn EVP_PKEY_get0_type_name(key: &KeyRef) -> *const c_char;
    fn EVP_PKEY_get_bn_param(key: &KeyRef, name: *const c_char, number: &mut *mut BIGNUM) -> c_int;
    fn EVP_PKEY_get_int_param(key: &KeyRef, name: *const c_char, number: &mut c_int) -> c_int;
    fn EVP_PKEY_get_octet_string_param(
        key: &KeyRef,
        name: *const c_char,
        out: *mut u8,
        room: usize,
        length: &mut usize,
    ) -> c_int;
    fn EVP_PKEY_get_utf8_string_param(
        key: &KeyRef,
        name: *const c_char,
        out: *mut u8,
        room: usize,
        length: &mut usize,
    ) -> c_int;
    fn EVP_PKEY_encapsulate_init(context: &mut Context, params: *const OSSL_PARAM) -> c_int;
    fn EVP_PKEY_encapsulate(
        context: &mut Context,
        wrapped: *mut u8,
        wrapped_length: &mut usize,
        secret: *mut u8,
        secret_length: &mut usize,
    ) -> c_int;
    fn EVP_PKEY_decapsulate_init(context: &mut Context, params: *const OSSL_PARAM) -> c_int;
    fn EVP_PKEY_decapsulate(
        context: &mut Context,
        secret: *mut u8,
        secret_length: &mut usize,
        wrapped: *const u8,
        wrapped_length: usize,
    ) -> c_int;

    fn EC_get_builtin_curves(curves: *mut Curve, room: usize) -> usize;
    fn EC_curve_nist2nid(name: *const c_char) -> c_int;
    fn OBJ_sn2nid(name: *const c_char) -> c_int;
    fn DH_compute_key_padded(out: *mut u8, peer: &BigNumRef, keys: &DhRef<Private>) -> c_int;
    safe fn DH_check(group: &DhRef<openssl::pkey::Params>, faults: &mut c_int) -> c_int;
}

/// # Safety
/// `key` is null, or the caller owns it.
pub(super) unsafe fn adopt(key: *mut EVP_PKEY) -> Outcome<AnyKey> {
    // SAFETY: the caller's promise.
    Ok(unsafe { PKey::from_ptr(non_null(key)?) })
}

/// Without this, OpenSSL would ask for a missing passphrase at the terminal.
pub(super) extern "C" fn give_passphrase(out: *mut u8, room: c_int, _: c_int, passphrase: &Option<&[u8]>) -> c_int {
    let Some(passphrase) = passphrase.filter(|passphrase| passphrase.len() <= room.max(0) as usize) else { return -1 };
    // SAFETY: OpenSSL's buffer has that much room.
    unsafe { out.copy_from_nonoverlapping(passphrase.as_ptr(), passphrase.len()) };
    passphrase.len() as c_int
}

pub enum Container {
    Pem,
    Der,
    EncryptedDer,
}

pub fn read_private(container: Container, bytes: &[u8], passphrase: Option<&[u8]>) -> Outcome<AnyKey> {
    let bio = Bio::reading(bytes)?;
    // SAFETY: the passphrase outlives the call, which returns a new key.
    unsafe {
        adopt(match container {
            Container::Pem => PEM_read_bio_PrivateKey(bio.0, null_mut(), Some(give_passphrase), &passphrase),
            Container::Der => d2i_PrivateKey_bio(bio.0, null_mut()),
            Container::EncryptedDer => d2i_PKCS8PrivateKey_bio(bio.0, null_mut(), Some(give_passphrase), &passphrase),
        })
    }
}

pub enum Encoding {
    Pkcs8Pem,
    Pkcs8Der,
    /// PKCS #1 or SEC 1.
    TraditionalPem,
}

pub fn write_private(
    key: &KeyRef,
    encoding: Encoding,
    cipher: Option<&CipherRef>,
    passphrase: &[u8],
) -> Outcome<Vec<u8>> {
    let write = match encoding {
        Encoding::Pkcs8Pem => PEM_write_bio_PKCS8PrivateKey,
        Encoding::Pkcs8Der => i2d_PKCS8PrivateKey_bio,
        Encoding::TraditionalPem => PEM_write_bio_PrivateKey_traditional,
    };
    let length = passphrase.len().try_into().unwrap_or(c_int::MAX);
    // SAFETY: it reads at most the passphrase. That is never null, so OpenSSL does not prompt.
    Bio::collect(|bio| unsafe { write(bio, key, cipher, passphrase.as_ptr(), length, None, null()) })
}

/// Lends `work` the parameters as a C array, whose entries point into `params`.
fn with_array(params: &Params, work: impl FnOnce(*const OSSL_PARAM) -> c_int) -> Outcome<()> {
    let entry = |key, data_type: c_uint, data: *const u8, data_size| OSSL_PARAM {
        key,
        data_type,
        data: data.cast_mut().cast(),
        data_size,
        return_size: usize::MAX,
    };
    let entries = params.0.iter().map(|(name, value)| match value {
        Param::Integer(number) => entry(name.as_ptr(), 1, std::ptr::from_ref(number).cast(), size_of::<i32>()),
        Param::Unsigned(bytes) => entry(name.as_ptr(), 2, bytes.as_ptr(), bytes.len()),
        Param::Text(text) => entry(name.as_ptr(), 4, text.as_ptr().cast(), text.count_bytes()),
        Param::Octets(bytes) => entry(name.as_ptr(), 5, bytes.as_ptr(), bytes.len()),
    });
    check(work(entries.chain([entry(null(), 0, null(), 0)]).collect::<Vec<_>>().as_ptr()))
}

pub fn set_params(context: &mut Context, params: &Params) -> Outcome<()> {
    if params.0.is_empty() {
        return Ok(());
    }
    // SAFETY: the array is valid, and is only read.
    with_array(params, |array| unsafe { EVP_PKEY_CTX_set_params(context, array) })
}

pub fn context_for(algorithm: &str) -> Outcome<PkeyCtx<Private>> {
    // SAFETY: the name is a C string, and the context is new.
    unsafe { Ok(PkeyCtx::from_ptr(non_null(EVP_PKEY_CTX_new_from_name(null(), c_name(algorithm).as_ptr(), null()))?)) }
}

/// The parts of a key, by the numbers in `openssl/evp.h`.
pub enum Selection {
    Domain = 0x84,
    Public = 0x86,
    Pair = 0x87,
}

pub fn from_data(algorithm: &str, selection: Selection, params: &Params) -> Outcome<AnyKey> {
    let (mut context, mut key) = (context_for(algorithm)?, null_mut());
    check(EVP_PKEY_fromdata_init(&mut context))?;
    // SAFETY: the array is valid, and is only read.
    with_array(params, |array| unsafe { EVP_PKEY_fromdata(&mut context, &mut key, selection as c_int, array) })?;
    // SAFETY: the key is new.
    unsafe { adopt(key) }
}

/// Forgets which parts a key has.
pub fn any_key<T>(key: PKey<T>) -> AnyKey {
    // SAFETY: the ownership passes on, and the type parameter is only a marker.
    unsafe { PKey::from_ptr(std::mem::ManuallyDrop::new(key).as_ptr()) }
}

pub fn type_name(key: &KeyRef) -> Option<String> {
    // SAFETY: the name is null or a C string that lives as long as the key.
    unsafe { copy_text(EVP_PKEY_get0_type_name(key)) }
}

pub fn number_of(key: &KeyRef, name: &str) -> Option<BigNum> {
    let mut number = null_mut();
    // SAFETY: the name is a C string. On success the number is new.
    unsafe { (EVP_PKEY_get_bn_param(key, c_name(name).as_ptr(), &mut number) == 1).then(|| BigNum::from_ptr(number)) }
}

pub fn integer_of(key: &KeyRef, name: &str) -> Option<i32> {
    let mut number = 0;
    // SAFETY: the name is a C string.
    (unsafe { EVP_PKEY_get_int_param(key, c_name(name).as_ptr(), &mut number) } == 1).then_some(number)
}

pub fn string_of(key: &KeyRef, name: &str, is_text: bool) -> Option<Vec<u8>> {
    /// More than the longest, which is a private key for ML-DSA-87.
    const ROOM: usize = 8192;
    let get = if is_text { EVP_PKEY_get_utf8_string_param } else { EVP_PKEY_get_octet_string_param };
    let (mut bytes, mut length) = ([0; ROOM], 0);
    // SAFETY: the name is a C string, and it writes no more than it has room for.
    let status = unsafe { get(key, c_name(name).as_ptr(), bytes.as_mut_ptr(), ROOM, &mut length) };
    bytes.get(..length).filter(|_| status == 1).map(<[u8]>::to_vec)
}

/// The ciphertext, and the secret in it.
pub fn encapsulate(key: &KeyRef, params: &Params) -> Outcome<(Vec<u8>, Vec<u8>)> {
    let (mut context, mut wrapped_length, mut secret_length) = (PkeyCtx::new(key)?, 0, 0);
    // SAFETY: the array is valid. The first call gives the lengths that the second writes.
    unsafe {
        with_array(params, |array| EVP_PKEY_encapsulate_init(&mut context, array))?;
        check(EVP_PKEY_encapsulate(&mut context, null_mut(), &mut wrapped_length, null_mut(), &mut secret_length))?;
        let (mut wrapped, mut secret) = (vec![0; wrapped_length], vec![0; secret_length]);
        let (wrapped_out, secret_out) = (wrapped.as_mut_ptr(), secret.as_mut_ptr());
        check(EVP_PKEY_encapsulate(&mut context, wrapped_out, &mut wrapped_length, secret_out, &mut secret_length))?;
        wrapped.truncate(wrapped_length);
        secret.truncate(secret_length);
        Ok((wrapped, secret))
    }
}

pub fn decapsulate(context: &mut Context, params: &Params, wrapped: &[u8]) -> Outcome<Vec<u8>> {
    let mut length = 0;
    // SAFETY: as in `encapsulate`.
    unsafe {
        with_array(params, |array| EVP_PKEY_decapsulate_init(context, array))?;
        check(EVP_PKEY_decapsulate(context, null_mut(), &mut length, wrapped.as_ptr(), wrapped.len()))?;
        let mut secret = vec![0; length];
        check(EVP_PKEY_decapsulate(context, secret.as_mut_ptr(), &mut length, wrapped.as_ptr(), wrapped.len()))?;
        secret.truncate(length);
        Ok(secret)
    }
}

pub fn curves() -> Vec<Nid> {
    let mut curves = [Curve(0, null()); 128];
    // SAFETY: it writes no more than it has room for.
    let count = unsafe { EC_get_builtin_curves(curves.as_mut_ptr(), curves.len()) };
    curves.iter().take(count).map(|curve| Nid::from_raw(curve.0)).collect()
}

/// By NIST's name or OpenSSL's.
pub fn curve_named(name: &str) -> Nid {
    let name = c_name(name);
    // SAFETY: the name is a C string. Each gives 0 if it is unknown.
    Nid::from_raw(unsafe { EC_curve_nist2nid(name.as_ptr()).max(OBJ_sn2nid(name.as_ptr())) })
}

/// The `DH_CHECK_` flags.
pub fn group_faults(group: &DhRef<openssl::pkey::Params>) -> Outcome<i32> {
    let mut faults = 0;
    check(DH_check(group, &mut faults)).map(|()| faults)
}

/// As long as the prime. The crate's own function misplaces a secret that starts with a zero.
pub fn group_secret(keys: &Dh<Private>, peer: &BigNumRef) -> Outcome<Vec<u8>> {
    let mut secret = vec![0; keys.prime_p().num_bytes() as usize];
    // SAFETY: it writes as many bytes as the prime has.
    check(unsafe { DH_compute_key_padded(secret.as_mut_ptr(), peer, keys) }).map(|()| secret)
}

/// Big-endian, and padded to `width` if it is shorter.
pub fn padded(number: &BigNumRef, width: i32) -> Outcome<Vec<u8>> {
    number.to_vec_padded(width.max(number.num_bytes()).max(1))
}
