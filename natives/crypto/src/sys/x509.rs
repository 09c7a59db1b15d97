//! Certificates, and signed public keys with a challenge (SPKAC).

use super::pkey::{AnyKey, Prompt, adopt, give_passphrase};
use super::{Bio, Outcome, c_name, copy_bytes, copy_text, non_null};
use foreign_types::{ForeignType, ForeignTypeRef};
use openssl::asn1::{Asn1Object, Asn1ObjectRef, Asn1StringRef, Asn1TimeRef};
use openssl::pkey::{PKeyRef, Private};
use openssl::stack::Stack;
use openssl::x509::{GeneralNameRef, X509, X509NameRef, X509Ref};
use openssl_sys::EVP_PKEY;
use std::ffi::{c_char, c_int, c_uint, c_ulong, c_void};
use std::ptr::null_mut;

/// The start of `NETSCAPE_SPKI`, and its `NETSCAPE_SPKAC`.
#[repr(C)]
struct Spki(*const Spkac);
#[repr(C)]
struct Spkac(*const c_void, *mut openssl_sys::ASN1_STRING);

unsafe extern "C" {
    fn PEM_read_bio_X509_AUX(
        bio: *mut c_void,
        into: *mut c_void,
        prompt: Prompt,
        passphrase: &Option<&[u8]>,
    ) -> *mut openssl_sys::X509;
    fn ASN1_TIME_print(bio: *mut c_void, time: &Asn1TimeRef) -> c_int;
    fn X509_NAME_print_ex(bio: *mut c_void, name: &X509NameRef, indent: c_int, flags: c_ulong) -> c_int;
    fn GENERAL_NAME_print(bio: *mut c_void, name: &GeneralNameRef) -> c_int;
    safe fn GENERAL_NAME_get0_value(name: &GeneralNameRef, kind: &mut c_int) -> *mut c_void;
    fn OBJ_obj2txt(out: *mut u8, room: c_int, object: &Asn1ObjectRef, as_numbers: c_int) -> c_int;
    fn X509_get_ext_d2i(certificate: &X509Ref, nid: c_int, critical: *mut c_int, index: *mut c_int) -> *mut c_void;
    safe fn X509_check_ca(certificate: &X509Ref) -> c_int;
    fn X509_check_host(
        certificate: &X509Ref,
        name: *const u8,
        length: usize,
        flags: c_uint,
        found: &mut *mut c_char,
    ) -> c_int;
    fn X509_check_email(certificate: &X509Ref, name: *const u8, length: usize, flags: c_uint) -> c_int;
    fn X509_check_ip_asc(certificate: &X509Ref, address: *const c_char, flags: c_uint) -> c_int;
    fn NETSCAPE_SPKI_b64_decode(text: *const u8, length: c_int) -> *mut Spki;
    fn NETSCAPE_SPKI_get_pubkey(spki: *mut Spki) -> *mut EVP_PKEY;
    fn NETSCAPE_SPKI_verify(spki: *mut Spki, key: &PKeyRef<Private>) -> c_int;
    fn NETSCAPE_SPKI_free(spki: *mut Spki);
}

/// One attribute a line, in UTF-8, with RFC 2253's escapes and control characters escaped.
pub const NAME_AS_LINES: c_ulong = 0x13 | 4 << 16;
/// RFC 2253, in UTF-8.
const NAME_AS_LINE: c_ulong = 0x311 | 1 << 16 | 1 << 20 | 1 << 24;

/// The first certificate in the text. It never prompts for a passphrase.
pub fn read_pem(pem: &[u8]) -> Outcome<X509> {
    let bio = Bio::reading(pem)?;
    // SAFETY: the stream is live, and the certificate is new.
    unsafe { Ok(X509::from_ptr(non_null(PEM_read_bio_X509_AUX(bio.0, null_mut(), Some(give_passphrase), &None))?)) }
}

pub fn print_name(name: &X509NameRef, flags: c_ulong) -> Outcome<String> {
    // SAFETY: the stream is live. The result is a length, which may be 0.
    let text = Bio::collect(|bio| (unsafe { X509_NAME_print_ex(bio, name, 0, flags) } >= 0).into())?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Its kind, a colon and its value, not escaped.
pub fn print_general_name(name: &GeneralNameRef) -> Outcome<String> {
    if let Some(directory) = name.directory_name() {
        return Ok(format!("DirName:{}", print_name(directory, NAME_AS_LINE)?));
    }
    let mut kind = 0;
    let value = GENERAL_NAME_get0_value(name, &mut kind);
    // OpenSSL would print a control character as a dot, and so turn one host name into another.
    let bytes = match [(1, "email:"), (2, "DNS:"), (6, "URI:")].into_iter().find(|known| known.0 == kind) {
        // SAFETY: the value of these kinds is a string, which the name owns.
        Some((_, prefix)) => [prefix.as_bytes(), unsafe { Asn1StringRef::from_ptr(value.cast()) }.as_slice()].concat(),
        // SAFETY: the stream is live.
        None => Bio::collect(|bio| unsafe { GENERAL_NAME_print(bio, name) })?,
    };
    Ok(bytes.into_iter().map(char::from).collect())
}

pub fn print_time(time: &Asn1TimeRef) -> Option<String> {
    // SAFETY: the stream is live.
    String::from_utf8(Bio::collect(|bio| unsafe { ASN1_TIME_print(bio, time) }).ok()?).ok()
}

/// In dotted numbers.
pub fn oid_of(object: &Asn1ObjectRef) -> String {
    let mut text = [0; 256];
    // SAFETY: it writes a C string that fits.
    unsafe {
        OBJ_obj2txt(text.as_mut_ptr(), text.len() as c_int, object, 1);
        copy_text(text.as_ptr().cast()).unwrap_or_default()
    }
}

pub fn extended_usages(certificate: &X509Ref) -> Option<Stack<Asn1Object>> {
    // SAFETY: this extension decodes to a new stack of objects.
    unsafe {
        let usages = X509_get_ext_d2i(certificate, openssl_sys::NID_ext_key_usage, null_mut(), null_mut());
        (!usages.is_null()).then(|| Stack::from_ptr(usages.cast()))
    }
}

pub fn is_authority(certificate: &X509Ref) -> bool {
    X509_check_ca(certificate) == 1
}

/// The name that matches, if any. Fails if `name` is malformed.
pub fn find_match(certificate: &X509Ref, kind: &str, name: &str, flags: u32) -> Result<Option<String>, ()> {
    let (text, mut found) = (c_name(name), null_mut());
    if name.contains('\0') {
        return Err(());
    }
    // SAFETY: the text is a C string, which a length of 0 stands for. What is found is a new one.
    unsafe {
        let status = match kind {
            "host" => X509_check_host(certificate, text.as_ptr().cast(), 0, flags, &mut found),
            "email" => X509_check_email(certificate, text.as_ptr().cast(), 0, flags),
            _ => X509_check_ip_asc(certificate, text.as_ptr(), flags),
        };
        let matched = copy_text(found).unwrap_or_else(|| name.to_owned());
        openssl_sys::OPENSSL_free(found.cast());
        if status < 0 { Err(()) } else { Ok((status == 1).then_some(matched)) }
    }
}

/// The key, the challenge, and whether the signature holds.
pub fn parse_spkac(base64: &[u8]) -> Option<(AnyKey, Vec<u8>, bool)> {
    // A length of 0 would stand for a C string.
    let length = c_int::try_from(base64.len()).ok().filter(|&length| length > 0)?;
    // SAFETY: a decoded structure has all of its members, and is freed after their last use.
    unsafe {
        let spki = Some(NETSCAPE_SPKI_b64_decode(base64.as_ptr(), length)).filter(|spki| !spki.is_null())?;
        let challenge = Asn1StringRef::from_ptr((*(*spki).0).1).as_slice();
        let parts = adopt(NETSCAPE_SPKI_get_pubkey(spki)).ok().map(|key| {
            let is_signed = NETSCAPE_SPKI_verify(spki, &key) > 0;
            (key, copy_bytes(challenge.as_ptr(), challenge.len() as _), is_signed)
        });
        NETSCAPE_SPKI_free(spki);
        parts
    }
}
