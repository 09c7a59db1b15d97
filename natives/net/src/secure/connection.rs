//! One connection of `node:tls`. It is a layer on a stream of the socket table, or else its records pass through the
//! script. Either way it carries no data until the script has judged the peer and released it.

use super::context::Context;
use super::hooks::{self, Event, Hooks};
use super::sys;
use crate::failure::{failure, from_node_stream};
use crate::sockets::ConnectionRef;
use crate::transport::Stream;
use crate::transport::tls::{self, Session};
use heddle_crypto::OrThrow;
use heddle_runtime::ExternalMemory;
use heddle_runtime::bind::{Bytes, Call, Error, List, Resource, Result, Value};
use openssl::sha::sha256;
use openssl::ssl::{Ssl, SslRef, SslSession, SslVerifyMode, StatusType};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::CString;
use std::io::{self, ErrorKind, IoSlice, Read, Write};

// The bits of `WANTS` in js/node/internal/tls/handshake.js.
const IS_SERVER: u32 = 1;
const CERTIFICATE: u32 = 2;
const INSISTS: u32 = 4;
const HELLO: u32 = 8;
const KEYS: u32 = 16;
const SESSIONS: u32 = 32;
const PSK: u32 = 64;
const OCSP: u32 = 128;

/// About what OpenSSL keeps for a connection, with its peer's chain.
const CONNECTION_BYTES: usize = 64 * 1024;

/// The records of a connection that the script carries.
pub struct Relay {
    input: VecDeque<u8>,
    has_ended: bool,
    output: Vec<u8>,
    _memory: ExternalMemory,
}

impl Read for Relay {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.input.is_empty() && !self.has_ended {
            Err(ErrorKind::WouldBlock.into())
        } else {
            self.input.read(buffer)
        }
    }
}

impl Write for Relay {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

type Relayed = Resource<RefCell<Session<Relay>>>;

/// A session, whatever is below it.
pub trait Link {
    fn ssl(&self) -> &SslRef;
    fn advance_handshake(&mut self) -> io::Result<()>;
    fn flush(&mut self) -> io::Result<()>;
    fn release(&mut self);
}

impl<B: Read + Write> Link for Session<B> {
    fn ssl(&self) -> &SslRef {
        Session::ssl(self)
    }

    fn advance_handshake(&mut self) -> io::Result<()> {
        Session::advance_handshake(self)
    }

    fn flush(&mut self) -> io::Result<()> {
        Session::flush(self)
    }

    fn release(&mut self) {
        self.is_held = false;
    }
}

fn not_secured() -> Error {
    failure("ERR_TLS_INVALID_STATE", "The socket has no TLS connection")
}

/// The first argument is the id of a socket, or the handle of a relayed connection.
pub fn with_link<'a, 's, 'i, T>(
    call: &mut Call<'a, 's, 'i>,
    action: impl FnOnce(&mut Call<'a, 's, 'i>, &mut dyn Link) -> Result<T>,
) -> Result<T> {
    if !call.arg::<Value>(0)?.is_number() {
        let relayed: Relayed = call.arg(0)?;
        return action(call, &mut *relayed.borrow_mut());
    }
    let connection: ConnectionRef = call.arg(0)?;
    let mut stream = connection.stream.borrow_mut();
    action(call, stream.as_mut().and_then(Stream::session).ok_or_else(not_secured)?)
}

fn verify_mode(wants: u32) -> i32 {
    match (wants & CERTIFICATE != 0, wants & INSISTS != 0) {
        (false, _) => SslVerifyMode::NONE,
        (true, false) => SslVerifyMode::PEER,
        (true, true) => SslVerifyMode::PEER | SslVerifyMode::FAIL_IF_NO_PEER_CERT,
    }
    .bits()
}

fn prepare(call: &mut Call) -> Result<Ssl> {
    let (context, wants): (Resource<Context>, u32) = (call.arg(1)?, call.arg(2)?);
    let (protocols, name): (Option<Bytes>, Option<String>) = (call.arg(3)?, call.arg(4)?);
    let name = name.map(CString::new).transpose();
    let name = name.map_err(|_| Error::type_error("The name has a NUL in it").code("ERR_INVALID_ARG_VALUE"))?;
    if wants & PSK != 0 && !context.has_psk_callbacks.replace(true) {
        hooks::install_psk(&mut context.builder.borrow_mut());
    }
    let mut ssl = Ssl::new(sys::built(&context.builder.borrow())).or_throw()?;
    let mut protocols = protocols.map(|list| list.0).filter(|list| !list.is_empty());
    sys::set_verify_mode(&ssl, verify_mode(wants));
    if wants & IS_SERVER != 0 {
        ssl.set_accept_state();
        if name.is_some_and(|hint| !sys::set_psk_hint(&ssl, &hint)) {
            return Err(failure("ERR_TLS_PSK_SET_IDENTITY_HINT_FAILED", "Failed to set PSK identity hint"));
        }
    } else {
        ssl.set_connect_state();
        protocols.take().map_or(Ok(()), |list| ssl.set_alpn_protos(&list)).or_throw()?;
        name.map_or(Ok(()), |name| ssl.set_hostname(&name.to_string_lossy())).or_throw()?;
        if wants & OCSP != 0 {
            ssl.set_status_type(StatusType::OCSP).or_throw()?;
        }
        // One that cannot be read costs only a full handshake.
        if let Some(session) = call.arg::<Option<Bytes>>(5)?.and_then(|der| SslSession::from_der(&der.0).ok()) {
            tls::sys::offer_session(&mut ssl, &session).or_throw()?;
        }
    }
    if wants & PSK != 0 {
        sys::set_pausable(&ssl, true);
    }
    let [wants_hello, wants_keys, wants_sessions, wants_psk] = [HELLO, KEYS, SESSIONS, PSK].map(|bit| wants & bit != 0);
    let hooks = Hooks { wants_hello, wants_keys, wants_sessions, wants_psk, protocols, ..Hooks::default() };
    hooks::attach(&mut ssl, hooks).or_throw()?;
    Ok(ssl)
}

pub fn start(call: &mut Call) -> Result<()> {
    let ssl = prepare(call)?;
    let Some(connection) = call.arg::<Option<ConnectionRef>>(0)? else {
        let _memory = ExternalMemory::new(call.scope, CONNECTION_BYTES)?;
        let relay = Relay { input: VecDeque::new(), has_ended: false, output: Vec::new(), _memory };
        let mut session = Session::new(ssl, relay).or_throw()?;
        session.is_held = true;
        return call.reply(Resource::new(RefCell::new(session)));
    };
    let unread: Option<Bytes> = call.arg(6)?;
    let below = connection.stream.take().ok_or_else(not_secured)?;
    let below = below.starting_with(unread.map(|bytes| bytes.0).unwrap_or_default().into());
    let mut session = Session::new(ssl, below).or_throw()?;
    session.is_held = true;
    connection.stream.replace(Some(session.into()));
    Ok(())
}

/// Replies with an errno, or else with an error.
fn reply_failure(call: &mut Call, error: io::Error) -> Result<()> {
    match error.raw_os_error() {
        Some(number) => call.reply(-number),
        None => call.reply(from_node_stream(error)),
    }
}

pub fn shake_hands(call: &mut Call) -> Result<()> {
    with_link(call, |call, link| {
        let outcome = match link.advance_handshake() {
            // The last flight waits for the script's verdict.
            Ok(()) => Ok("done"),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok("ended"),
            Err(error) if error.kind() == ErrorKind::WouldBlock => match link.flush() {
                Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
                _ => Ok("waiting"),
            },
            Err(error) => Err(error),
        };
        match outcome {
            Ok(state) => call.reply(state),
            Err(error) => reply_failure(call, error),
        }
    })
}

pub fn release(call: &mut Call) -> Result<()> {
    with_link(call, |_, link| {
        link.release();
        sys::set_pausable(link.ssl(), false);
        hooks::with(link.ssl(), |hooks| hooks.is_established = true);
        Ok(())
    })
}

pub fn poll(call: &mut Call) -> Result<()> {
    let sends = call.arg(1)?;
    let events: Vec<Event> = with_link(call, |_, link| {
        let events = hooks::with(link.ssl(), |hooks| std::mem::take(&mut hooks.events));
        if sends && events.is_empty() {
            // The next read or write meets the same failure.
            _ = link.flush();
        }
        Ok(events)
    })?;
    if events.is_empty() { Ok(()) } else { call.reply(List(events)) }
}

pub fn answer_hello(call: &mut Call) -> Result<()> {
    let [session, ocsp, protocols] =
        [1, 2, 3].map(|index| call.arg::<Option<Bytes>>(index).map(|bytes| Some(bytes?.0)));
    let (session, ocsp, protocols) = (session?.and_then(|der| SslSession::from_der(&der).ok()), ocsp?, protocols?);
    with_link(call, |_, link| {
        hooks::with(link.ssl(), |hooks| {
            (hooks.session, hooks.ocsp) = (session, ocsp);
            hooks.protocols = protocols.or(hooks.protocols.take());
        });
        Ok(())
    })
}

pub fn answer_psk(call: &mut Call) -> Result<()> {
    let (identity, key): (String, Option<Bytes>) = (call.arg(1)?, call.arg(2)?);
    with_link(call, |_, link| {
        hooks::with(link.ssl(), |hooks| (hooks.psk, hooks.wants_psk) = (key.map(|key| (identity, key.0)), true));
        Ok(())
    })
}

pub fn use_identity(call: &mut Call) -> Result<()> {
    let context: Resource<Context> = call.arg(1)?;
    let scope: Option<String> = call.arg(2)?;
    with_link(call, |_, link| {
        sys::use_identity(link.ssl(), sys::built(&context.builder.borrow())).or_throw()?;
        scope.map_or(Ok(()), |scope| sys::set_session_scope(link.ssl(), &sha256(scope.as_bytes())).or_throw())
    })
}

pub fn renegotiate(call: &mut Call) -> Result<()> {
    let wants: u32 = call.arg(1)?;
    with_link(call, |_, link| {
        sys::renegotiate(link.ssl()).or_throw()?;
        sys::set_verify_mode(link.ssl(), verify_mode(wants));
        Ok(())
    })
}

pub fn set_max_fragment(call: &mut Call) -> Result<()> {
    let bytes = call.arg(1)?;
    with_link(call, |call, link| call.reply(sys::set_max_fragment(link.ssl(), bytes)))
}

pub fn log_keys(call: &mut Call) -> Result<()> {
    with_link(call, |_, link| {
        hooks::with(link.ssl(), |hooks| hooks.wants_keys = true);
        Ok(())
    })
}

/// Sends bytes as they are, or with none ends the socket's output, after the records so far.
pub fn write_below(call: &mut Call) -> Result<()> {
    let (connection, bytes): (ConnectionRef, Option<Bytes>) = (call.arg(0)?, call.arg(1)?);
    let outcome = connection.with_stream(|stream| {
        if let Some(session) = stream.session() {
            session.send_raw(bytes.as_ref().map_or(&[], |bytes| &bytes.0))?;
        }
        if bytes.is_none() { stream.socket().shut_down() } else { Ok(()) }
    });
    call.reply(outcome.err().and_then(|error| error.raw_os_error()).map_or(0, |number| -number))
}

pub fn feed(call: &mut Call) -> Result<()> {
    let relayed: Relayed = call.arg(0)?;
    let mut session = relayed.borrow_mut();
    if call.arg::<Value>(1)?.is_null() {
        session.below_mut().has_ended = true;
    } else {
        session.below_mut().input.extend(call.bytes(1)?);
    }
    Ok(())
}

pub fn decrypt(call: &mut Call) -> Result<()> {
    let outcome = call.arg::<Relayed>(0)?.borrow_mut().read(call.bytes_mut(1)?);
    match outcome {
        Ok(count) => call.reply(count),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(()),
        Err(error) => call.reply(from_node_stream(error)),
    }
}

pub fn encrypt(call: &mut Call) -> Result<()> {
    let relayed: Relayed = call.arg(0)?;
    let outcome = if call.arg::<Value>(1)?.is_null() {
        relayed.borrow_mut().finish().map(|()| 0)
    } else {
        relayed.borrow_mut().write(&[IoSlice::new(call.bytes(1)?)])
    };
    match outcome {
        Ok(count) => call.reply(count),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(()),
        Err(error) => call.reply(from_node_stream(error)),
    }
}

pub fn take_output(call: &mut Call) -> Result<()> {
    let output = std::mem::take(&mut call.arg::<Relayed>(0)?.borrow_mut().below_mut().output);
    call.reply((!output.is_empty()).then_some(Bytes(output)))
}
