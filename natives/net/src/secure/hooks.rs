//! OpenSSL's callbacks. None runs a script: each queues an event, and one that needs an answer pauses the handshake.

use super::sys::{self, Outcome};
use crate::transport::tls::{protocols_in, select_protocol};
use heddle_runtime::bind::{Bytes, List, Result, Scope, ToJs, Value};
use openssl::ex_data::Index;
use openssl::ssl::{AlpnError, ClientHelloResponse, Ssl, SslContextBuilder, SslRef, SslSession, SslSessionCacheMode};
use parking_lot::Mutex;
use std::sync::LazyLock;

// The numbers of extensions.
const SERVER_NAME: u32 = 0;
const STATUS_REQUEST: u32 = 5;
const ALPN: u32 = 16;
const SESSION_TICKET: u32 = 35;
/// A server may send any number of tickets at once.
const MAX_QUEUED_SESSIONS: usize = 64;

pub enum Event {
    Hello {
        name: Option<String>,
        protocols: Vec<String>,
        session_id: Option<Vec<u8>>,
        wants_ocsp: bool,
    },
    /// The client's identity, or the server's hint.
    Psk(Option<String>),
    Keylog(String),
    Session(SslSession),
    Ocsp(Option<Vec<u8>>),
    Renegotiating,
    Renegotiated,
}

impl ToJs for Event {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        match self {
            Self::Hello { name, protocols, session_id, wants_ocsp } => {
                ("hello", name, List(protocols), session_id.map(Bytes), wants_ocsp).to_js(scope)
            }
            Self::Psk(text) => ("psk", text).to_js(scope),
            Self::Keylog(line) => ("keylog", line).to_js(scope),
            Self::Session(session) => {
                let (der, ticket) = (session.to_der().unwrap_or_default(), sys::ticket_of(&session).map(Vec::from));
                ("session", Bytes(der), Bytes(session.id().to_vec()), ticket.map(Bytes)).to_js(scope)
            }
            Self::Ocsp(response) => ("ocsp", response.map(Bytes)).to_js(scope),
            Self::Renegotiating => ("renegotiating",).to_js(scope),
            Self::Renegotiated => ("renegotiated",).to_js(scope),
        }
    }
}

/// What a script wants of one connection, what it has answered, and what it has yet to hear.
#[derive(Default)]
pub struct Hooks {
    pub events: Vec<Event>,
    pub wants_hello: bool,
    pub wants_keys: bool,
    pub wants_sessions: bool,
    pub wants_psk: bool,
    pub is_established: bool,
    /// A server's, as ALPN encodes them. With an empty list, every offer is refused.
    pub protocols: Option<Vec<u8>>,
    pub session: Option<SslSession>,
    pub ocsp: Option<Vec<u8>>,
    /// An identity and its key.
    pub psk: Option<(String, Vec<u8>)>,
}

static SLOT: LazyLock<Outcome<Index<Ssl, Mutex<Hooks>>>> = LazyLock::new(Ssl::new_ex_index);

pub fn attach(ssl: &mut SslRef, hooks: Hooks) -> Outcome<()> {
    ssl.set_ex_data(SLOT.clone()?, Mutex::new(hooks));
    Ok(())
}

pub fn with<T: Default>(ssl: &SslRef, action: impl FnOnce(&mut Hooks) -> T) -> T {
    let hooks = SLOT.as_ref().ok().and_then(|slot| ssl.ex_data(*slot));
    hooks.map(|hooks| action(&mut hooks.lock())).unwrap_or_default()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn on_hello(ssl: &SslRef) -> ClientHelloResponse {
    if !with(ssl, |hooks| std::mem::take(&mut hooks.wants_hello)) {
        return ClientHelloResponse::SUCCESS;
    }
    // What follows the lengths. OpenSSL checks those when the handshake goes on.
    let body = |kind, skipped| sys::hello_extension(ssl, kind).and_then(|bytes| bytes.get(skipped..));
    let has_ticket = body(SESSION_TICKET, 1).is_some();
    let event = Event::Hello {
        name: body(SERVER_NAME, 5).map(text),
        protocols: protocols_in(body(ALPN, 2).unwrap_or_default()).map(text).collect(),
        session_id: ssl.client_hello_session_id().filter(|id| !id.is_empty() && !has_ticket).map(Vec::from),
        wants_ocsp: body(STATUS_REQUEST, 0).is_some(),
    };
    with(ssl, |hooks| hooks.events.push(event));
    ClientHelloResponse::RETRY
}

/// Fills `room` with the key. A renegotiation cannot pause, and uses the last answer.
fn ask_for_psk(ssl: &SslRef, clue: Option<&[u8]>, room: &mut [u8]) -> Option<(String, usize)> {
    if sys::can_pause() && with(ssl, |hooks| hooks.wants_psk) {
        with(ssl, |hooks| {
            (hooks.psk, hooks.wants_psk) = (None, false);
            hooks.events.push(Event::Psk(clue.map(text)));
        });
        sys::pause();
    }
    let (identity, key) = with(ssl, |hooks| hooks.psk.clone())?;
    room.get_mut(..key.len())?.copy_from_slice(&key);
    Some((identity, key.len()))
}

pub fn on_handshake_start(ssl: &SslRef) {
    with(ssl, |hooks| hooks.events.extend(hooks.is_established.then_some(Event::Renegotiating)));
}

pub fn on_handshake_done(ssl: &SslRef) {
    with(ssl, |hooks| hooks.events.extend(hooks.is_established.then_some(Event::Renegotiated)));
}

pub fn stored_session(ssl: &SslRef) -> Option<SslSession> {
    with(ssl, |hooks| hooks.session.take())
}

pub fn install(context: &mut SslContextBuilder) -> Outcome<()> {
    sys::install_callbacks(context);
    context.set_client_hello_callback(|ssl, _| Ok(on_hello(ssl)));
    // Only a name that has been acknowledged is kept with its session.
    context.set_servername_callback(|_, _| Ok(()));
    context.set_alpn_select_callback(|ssl, offered| {
        with(ssl, |hooks| hooks.protocols.as_ref().map(|own| select_protocol(own, offered)))
            .unwrap_or(Err(AlpnError::NOACK))
    });
    context.set_keylog_callback(|ssl, line| {
        with(ssl, |hooks| hooks.events.extend(hooks.wants_keys.then(|| Event::Keylog(format!("{line}\n")))));
    });
    context.set_session_cache_mode(
        SslSessionCacheMode::BOTH | SslSessionCacheMode::NO_INTERNAL | SslSessionCacheMode::NO_AUTO_CLEAR,
    );
    context.set_new_session_callback(|ssl, session| {
        with(ssl, |hooks| {
            if hooks.wants_sessions && hooks.events.len() < MAX_QUEUED_SESSIONS {
                hooks.events.push(Event::Session(session));
            }
        });
    });
    context.set_status_callback(|ssl| {
        if ssl.is_server() {
            return with(ssl, |hooks| hooks.ocsp.take())
                .map_or(Ok(false), |reply| ssl.set_ocsp_status(&reply).map(|()| true));
        }
        let event = Event::Ocsp(ssl.ocsp_status().map(Vec::from));
        with(ssl, |hooks| hooks.events.push(event));
        Ok(true)
    })
}

/// A connection takes these from its context when it is made. They do nothing for one that has not asked.
pub fn install_psk(context: &mut SslContextBuilder) {
    context
        .set_psk_server_callback(|ssl, identity, key| Ok(ask_for_psk(ssl, identity, key).map_or(0, |found| found.1)));
    context.set_psk_client_callback(|ssl, hint, name, key| {
        let found = ask_for_psk(ssl, hint, key).filter(|(identity, _)| identity.len() < name.len());
        Ok(found.map_or(0, |(identity, length)| {
            name[..identity.len()].copy_from_slice(identity.as_bytes());
            name[identity.len()] = 0;
            length
        }))
    });
}
