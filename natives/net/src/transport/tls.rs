//! TLS settings: whom the client trusts, and what the server presents.

use super::Stream;
use super::dial::off_thread;
use super::verifier::Verifier;
use crate::failure::{failure, from_io};
use heddle_runtime::bind::{Error, Result};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ClientConnection, ServerConfig};
use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

const HTTP1: &[u8] = b"http/1.1";
const HTTP2: &[u8] = b"h2";

/// Which servers' certificates a client accepts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Trust {
    #[default]
    Roots,
    /// For a load test with `insecureSkipTLSVerify`.
    Any,
}

impl Trust {
    pub fn from_flag(skips_verification: Option<bool>) -> Self {
        if skips_verification == Some(true) { Self::Any } else { Self::Roots }
    }
}

/// One for each kind of [`Trust`], so that they share no sessions.
static CLIENTS: [OnceLock<Result<Arc<ClientConfig>>>; 2] = [const { OnceLock::new() }; 2];

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is linked already for node:crypto")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let certificates =
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<std::result::Result<Vec<_>, _>>);
    match certificates {
        Ok(certificates) if certificates.is_empty() => Err(unusable(path, "it has no PEM certificate")),
        certificates => certificates.map_err(|error| unusable(path, error)),
    }
}

fn unusable(path: &Path, reason: impl std::fmt::Display) -> Error {
    failure("ERR_TLS_CONFIG", format!("Could not use {}: {reason}", path.display()))
}

fn load_client_config(trust: Trust) -> Result<Arc<ClientConfig>> {
    let mut roots = rustls_native_certs::load_native_certs().certs;
    if let Some(path) = std::env::var_os("NODE_EXTRA_CA_CERTS").filter(|path| !path.is_empty()) {
        roots.extend(read_certificates(path.as_ref())?);
    }
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    Ok(Arc::new(
        builder
            .map_err(|error| failure("ERR_TLS_CONFIG", error.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier::new(trust, roots, &provider())))
            .with_no_client_auth(),
    ))
}

/// Reads the roots on first use, off the loop.
pub async fn client_config(trust: Trust) -> Result<Arc<ClientConfig>> {
    let cell = &CLIENTS[trust as usize];
    match cell.get() {
        Some(config) => config.clone(),
        None => off_thread(move || cell.get_or_init(|| load_client_config(trust)).clone()).get().await,
    }
}

pub async fn secure_client(stream: Stream, host: &str, trust: Trust, offer_http2: bool) -> Result<Stream> {
    let failed = |error| from_io(&error, &format!("secure the connection to {host}"));
    let name = ServerName::try_from(host.to_owned()).map_err(|error| failed(io::Error::other(error)))?;
    let protocols = if offer_http2 { vec![HTTP2.into(), HTTP1.into()] } else { vec![HTTP1.into()] };
    let session = ClientConnection::new_with_alpn(client_config(trust).await?, name, protocols);
    stream.secure(session.map_err(|error| failed(io::Error::other(error)))?).await.map_err(failed)
}

pub fn server_config(certificate_path: &Path, key_path: &Path) -> Result<Arc<ServerConfig>> {
    let chain = read_certificates(certificate_path)?;
    let key = PrivateKeyDer::from_pem_file(key_path).map_err(|error| unusable(key_path, error))?;
    let config = ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
    let mut config = config.map_err(|error| unusable(key_path, error))?;
    config.alpn_protocols = vec![HTTP2.into(), HTTP1.into()];
    Ok(Arc::new(config))
}
