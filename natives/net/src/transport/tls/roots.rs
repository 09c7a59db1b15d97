//! The certificates that are trusted by default.
//!
//! Parsing all of the system's takes longer than several handshakes. So they are only indexed by subject, and one is
//! parsed and put in a store when a chain names it.

use super::sys;
use crate::failure::failure;
use heddle_runtime::bind::{Error, Result};
use openssl::error::ErrorStack;
use openssl::x509::store::{X509Store, X509StoreBuilder};
use openssl::x509::{X509, X509Ref};
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

#[derive(Default)]
struct Index(FxHashMap<Vec<u8>, Vec<Root>>);

struct Root {
    der: Vec<u8>,
    parsed: OnceLock<Option<X509>>,
}

/// The bundle, and the directories. Those nearly always repeat it, and are read only for a chain that it does not know.
static SYSTEM: [LazyLock<Index>; 2] = [
    LazyLock::new(|| Index::of_files(locations().0)),
    LazyLock::new(|| {
        let entries = locations().1.into_iter().filter_map(|directory| directory.read_dir().ok()).flatten();
        Index::of_files(entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()))
    }),
];

/// Mozilla's, for a system that has none. A variable that names other roots is obeyed even if it gives none.
static FALLBACK: LazyLock<Index> = LazyLock::new(|| {
    let is_needed = variables() == [None, None] && SYSTEM.iter().all(|index| index.0.is_empty());
    Index::of(bundled().filter(|_| is_needed).map(<[u8]>::to_vec))
});

/// Those of `NODE_EXTRA_CA_CERTS`.
pub static EXTRA: LazyLock<Result<Vec<X509>>> = LazyLock::new(|| {
    let path = std::env::var_os("NODE_EXTRA_CA_CERTS").filter(|path| !path.is_empty());
    path.map_or(Ok(Vec::new()), |path| read_certificates(path.as_ref()))
});

/// Mozilla's roots, as DER.
pub fn bundled() -> impl Iterator<Item = &'static [u8]> {
    webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().map(AsRef::as_ref)
}

fn variables() -> [Option<OsString>; 2] {
    ["SSL_CERT_FILE", "SSL_CERT_DIR"].map(|name| std::env::var_os(name).filter(|value| !value.is_empty()))
}

fn locations() -> (Option<PathBuf>, Vec<PathBuf>) {
    match variables() {
        [None, None] => {
            let found = openssl_probe::probe();
            (found.cert_file, found.cert_dir)
        }
        [file, directories] => (file.map(Into::into), directories.iter().flat_map(std::env::split_paths).collect()),
    }
}

pub fn unusable(path: &Path, reason: impl std::fmt::Display) -> Error {
    failure("ERR_TLS_CONFIG", format!("Could not use {}: {reason}", path.display()))
}

/// At least one.
pub fn read_certificates(path: &Path) -> Result<Vec<X509>> {
    let text = std::fs::read(path).map_err(|error| unusable(path, error))?;
    match X509::stack_from_pem(&text) {
        Ok(certificates) if certificates.is_empty() => Err(unusable(path, "it has no PEM certificate")),
        certificates => certificates.map_err(|_| unusable(path, "it has a damaged certificate")),
    }
}

/// The first DER value of `bytes`: the whole of it, and its contents.
fn first_value(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (start, length) = match usize::from(*bytes.get(1)?) {
        short @ ..0x80 => (2, short),
        long @ ..0x84 => {
            let digits = bytes.get(2..long - 0x7e)?;
            (2 + digits.len(), digits.iter().fold(0, |length, &digit| length << 8 | usize::from(digit)))
        }
        _ => return None,
    };
    bytes.get(..start + length).map(|whole| (whole, &whole[start..]))
}

fn subject_of(certificate: &[u8]) -> Option<&[u8]> {
    const VERSION_TAG: u8 = 0xa0;
    let mut fields = first_value(first_value(certificate)?.1)?.1;
    // The serial number, the algorithm, the issuer and the dates come first.
    for _ in 0..4 + usize::from(*fields.first()? == VERSION_TAG) {
        fields = &fields[first_value(fields)?.0.len()..];
    }
    Some(first_value(fields)?.0)
}

impl Index {
    fn of_files(files: impl IntoIterator<Item = PathBuf>) -> Self {
        let texts = files.into_iter().filter_map(|path| std::fs::read(path).ok());
        Self::of(texts.flat_map(|text| sys::pem_blocks(&text, c"CERTIFICATE")))
    }

    fn of(certificates: impl Iterator<Item = Vec<u8>>) -> Self {
        let mut index = Self::default();
        for der in certificates {
            let Some(subject) = subject_of(&der) else { continue };
            let namesakes = index.0.entry(subject.to_vec()).or_default();
            if namesakes.iter().all(|root| root.der != der) {
                namesakes.push(Root { der, parsed: OnceLock::new() });
            }
        }
        index
    }

    fn possible_issuers(&self, certificate: &X509Ref) -> impl Iterator<Item = &X509Ref> + use<'_> {
        let namesakes = certificate.issuer_name().to_der().ok().and_then(|name| self.0.get(&name));
        let roots = namesakes.into_iter().flatten();
        roots.filter_map(|root| root.parsed.get_or_init(|| X509::from_der(&root.der).ok()).as_deref())
    }
}

/// The system's certificates that `chain` may lead to.
pub(super) fn candidates_for(chain: &[&X509Ref]) -> Vec<&'static X509Ref> {
    let mut found: Vec<&X509Ref> = Vec::new();
    let mut is_anchored = false;
    for index in SYSTEM.iter().chain([&FALLBACK]) {
        let mut unfollowed = chain.to_vec();
        while let Some(certificate) = unfollowed.pop() {
            for issuer in index.possible_issuers(certificate) {
                is_anchored |= issuer.issued(certificate).as_raw() == 0;
                if !found.contains(&issuer) {
                    found.push(issuer);
                    unfollowed.push(issuer);
                }
            }
        }
        let is_extra =
            |certificate: &&X509Ref| EXTRA.iter().flatten().any(|root| root.issued(certificate).as_raw() == 0);
        if is_anchored || chain.iter().any(is_extra) {
            break;
        }
    }
    found
}

/// Reads what the first handshake will need.
pub fn prepare() {
    LazyLock::force(&SYSTEM[0]);
}

/// Those of `bundled` that stand in for the system's: all or none.
pub fn list_fallback() -> impl Iterator<Item = &'static [u8]> {
    bundled().filter(|_| !FALLBACK.0.is_empty())
}

/// The system's certificates as DER, in a stable order.
pub fn list_system() -> Vec<&'static [u8]> {
    let mut all: Vec<_> = SYSTEM.iter().flat_map(|index| index.0.values().flatten()).map(|root| &*root.der).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// A store of `chosen`, or else of the system's certificates and the extra ones.
pub fn new_store(chosen: Option<&[X509]>) -> std::result::Result<X509Store, ErrorStack> {
    let mut store = X509StoreBuilder::new()?;
    for certificate in chosen.unwrap_or_else(|| EXTRA.as_deref().unwrap_or_default()) {
        store.add_cert(certificate.clone())?;
    }
    let store = store.build();
    if chosen.is_none() {
        sys::draw_on_system_roots(&store);
    }
    Ok(store)
}
