//! What a script can ask about a connection.

use super::connection::with_link;
use super::sys;
use heddle_crypto::{Certificate, OrThrow};
use heddle_runtime::bind::{Bytes, Call, List, Result, Scope, ToJs, Value};
use openssl::nid::Nid;
use openssl::ssl::{NameType, SslRef};
use openssl::x509::X509;

/// Longer than any hash.
const MAX_FINISHED_BYTES: usize = 128;

/// The peer's certificate, and then what it sent with it.
fn sent_chain(ssl: &SslRef) -> Vec<X509> {
    // Only a client finds the peer's own certificate in that stack.
    let issuers = ssl.peer_cert_chain().into_iter().flatten().skip(usize::from(!ssl.is_server()));
    ssl.peer_certificate().into_iter().chain(issuers.map(ToOwned::to_owned)).collect()
}

/// From the peer's certificate up to the last issuer that is known, and whether that one issued itself.
fn full_chain(ssl: &SslRef) -> (Vec<X509>, bool) {
    let mut known = sent_chain(ssl);
    let mut chain: Vec<_> = known.drain(..known.len().min(1)).collect();
    known.extend(ssl.verified_chain().into_iter().flatten().map(ToOwned::to_owned));
    while let Some(last) = chain.last() {
        let has_issued = |issuer: &X509| issuer.issued(last).as_raw() == 0;
        if has_issued(last) {
            return (chain, true);
        }
        let Some(found) = known.iter().position(|issuer| has_issued(issuer) && !chain.contains(issuer)) else { break };
        chain.push(known.swap_remove(found));
    }
    (chain, false)
}

/// The number and the text of X.509's verdict on the peer, if it is not good.
fn verdict(ssl: &SslRef) -> Option<(i32, &'static str)> {
    if ssl.peer_certificate().is_some() {
        let result = ssl.verify_result();
        return (result.as_raw() != 0).then(|| (result.as_raw(), result.error_string()));
    }
    // A shared key proves who the peer is. TLS 1.3 reports its use as a resumption.
    let has_psk = super::hooks::with(ssl, |hooks| hooks.psk.is_some());
    let is_psk_cipher = ssl.current_cipher().is_some_and(|cipher| cipher.name().contains("PSK"));
    (!(is_psk_cipher || has_psk && ssl.session_reused())).then_some((2, "unable to get issuer certificate"))
}

fn finished(read: impl FnOnce(&mut [u8]) -> usize) -> Option<Bytes> {
    let mut message = [0; MAX_FINISHED_BYTES];
    let length = read(&mut message).min(MAX_FINISHED_BYTES);
    (length > 0).then(|| Bytes(message[..length].to_vec()))
}

/// The kind of the peer's ephemeral key, its size and its group.
fn key_exchange(ssl: &SslRef) -> (Option<(i32, u32)>, Option<String>) {
    let key = ssl.peer_tmp_key().ok();
    let curve = key.as_ref().and_then(|key| key.ec_key().ok()?.group().curve_name()?.short_name().ok());
    let group = || ssl.is_init_finished().then(|| sys::group_name(ssl)).flatten();
    (key.map(|key| (key.id().as_raw(), key.bits())), curve.map(Into::into).or_else(group))
}

fn describe<'s>(scope: &mut Scope<'s, '_>, ssl: &SslRef, topic: &str) -> Result<Value<'s>> {
    let handles = |chain: Vec<X509>| List(chain.into_iter().map(Certificate).collect());
    let short = |nid: Nid| nid.short_name().unwrap_or("UNDEF");
    match topic {
        "outcome" => {
            let protocol = ssl.selected_alpn_protocol().map(|name| String::from_utf8_lossy(name).into_owned());
            (protocol, ssl.servername(NameType::HOST_NAME), verdict(ssl)).to_js(scope)
        }
        "protocol" => ssl.version_str().to_js(scope),
        "cipher" => {
            ssl.current_cipher().map(|cipher| (cipher.name(), cipher.standard_name(), cipher.version())).to_js(scope)
        }
        "isReused" => ssl.session_reused().to_js(scope),
        "session" => ssl.session().and_then(|session| session.to_der().ok()).map(Bytes).to_js(scope),
        "ticket" => ssl.session().and_then(sys::ticket_of).map(|ticket| Bytes(ticket.to_vec())).to_js(scope),
        "finished" => finished(|room| ssl.finished(room)).to_js(scope),
        "peerFinished" => finished(|room| ssl.peer_finished(room)).to_js(scope),
        "certificate" => ssl.certificate().map(|own| Certificate(own.to_owned())).to_js(scope),
        "peerCertificate" => ssl.peer_certificate().map(Certificate).to_js(scope),
        "sentChain" => handles(sent_chain(ssl)).to_js(scope),
        "fullChain" => {
            let (chain, is_complete) = full_chain(ssl);
            (handles(chain), is_complete).to_js(scope)
        }
        "keyExchange" => key_exchange(ssl).to_js(scope),
        _ => List(sys::shared_signature_algorithms(ssl).map(|(kind, hash)| (short(kind), short(hash))).collect())
            .to_js(scope),
    }
}

pub fn detail(call: &mut Call) -> Result<()> {
    let topic: String = call.arg(1)?;
    let value = with_link(call, |call, link| describe(call.scope, link.ssl(), &topic))?;
    call.reply(value)
}

pub fn export_keys(call: &mut Call) -> Result<()> {
    let (label, context): (String, Option<Bytes>) = (call.arg(1)?, call.arg(2)?);
    with_link(call, |call, link| {
        link.ssl()
            .export_keying_material(call.bytes_mut(3)?, &label, context.as_ref().map(|bytes| &*bytes.0))
            .or_throw()
    })
}
