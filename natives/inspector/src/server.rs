//! The HTTP side of the DevTools protocol: the list of targets, and the upgrade to a WebSocket for each.

use crate::target::{self, Target};
use crate::{client, socket};
use serde_json::{Value, json};
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};
use tungstenite::handshake::machine::TryParse;
use tungstenite::handshake::server::{Request, create_response, write_response};
use tungstenite::http::{Response, StatusCode, header};

const MOST_CONNECTIONS: usize = 256;
const LONGEST_HEAD: usize = 16 << 10;
/// For a request to arrive, and for a debugger to make room for more output.
const PATIENCE: Duration = Duration::from_secs(10);

pub fn listen(address: &str) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind(address)?;
    let address = listener.local_addr()?;
    thread::Builder::new().name("heddle-inspect".into()).spawn(move || accept(&listener))?;
    Ok(address)
}

/// Editors look for the first line, in Node's words.
pub fn announce(address: SocketAddr, main: &Target) {
    _ = io::stderr().write_all(format!("Debugger listening on ws://{address}/{}\n", main.key).as_bytes());
    if !address.ip().is_loopback() {
        heddle_runtime::warn("anyone who can reach the debugger's address can run code as this user");
    }
}

fn accept(listener: &TcpListener) {
    let connections = Arc::new(());
    for stream in listener.incoming() {
        match stream {
            Ok(stream) if Arc::strong_count(&connections) <= MOST_CONNECTIONS => {
                let counted = connections.clone();
                _ = thread::Builder::new().name("heddle-inspect".into()).spawn(move || drop((serve(stream), counted)));
            }
            Ok(_) => {}
            // The process may be out of descriptors, which would fail again at once.
            Err(_) => thread::sleep(Duration::from_millis(100)),
        }
    }
}

/// Returns the request, and what came after it.
fn read_request(stream: &mut TcpStream) -> Option<(Request, Vec<u8>)> {
    let (deadline, mut bytes, mut chunk) = (Instant::now() + PATIENCE, Vec::new(), [0; 4096]);
    while bytes.len() < LONGEST_HEAD {
        stream.set_read_timeout(Some(deadline.checked_duration_since(Instant::now())?)).ok()?;
        let count = stream.read(&mut chunk).ok().filter(|&count| count > 0)?;
        bytes.extend(&chunk[..count]);
        if let Some((length, request)) = Request::try_parse(&bytes).ok()? {
            stream.set_read_timeout(None).ok()?;
            return Some((request, bytes.split_off(length)));
        }
    }
    None
}

/// A web page could point a name of its own at this machine, but not `localhost` or an address.
fn trusted_host(request: &Request) -> Option<&str> {
    let host = request.headers().get(header::HOST)?.to_str().ok()?;
    let url = url::Url::parse(&format!("http://{host}")).ok()?;
    let is_plain = host.chars().all(|c| c.is_ascii_alphanumeric() || ".:[]".contains(c));
    (is_plain && url.domain().is_none_or(|domain| domain == "localhost")).then_some(host)
}

/// Browsers name the page that makes a request, and no page but DevTools has any business here.
fn has_trusted_origin(request: &Request) -> bool {
    request.headers().get_all(header::ORIGIN).iter().all(|origin| origin == "devtools://devtools")
}

fn describe(target: &Target, host: &str) -> Value {
    let socket = format!("{host}/{}", target.key);
    json!({
        "id": target.key,
        "type": "node",
        "title": target.title,
        "description": "heddle",
        "url": target.identity.url,
        "webSocketDebuggerUrl": format!("ws://{socket}"),
        "devtoolsFrontendUrl": format!("devtools://devtools/bundled/js_app.html?v8only=true&ws={socket}"),
    })
}

fn respond(stream: &mut TcpStream, status: StatusCode, body: &Value) -> Option<()> {
    let body = format!("{body:#}\n");
    let head = Response::builder().status(status).header(header::CONNECTION, "close");
    let head = head.header(header::CONTENT_TYPE, "application/json; charset=utf-8");
    let mut bytes = Vec::new();
    write_response(&mut bytes, &head.header(header::CONTENT_LENGTH, body.len()).body(()).ok()?).ok()?;
    stream.write_all(&[&bytes, body.as_bytes()].concat()).ok()
}

fn refuse(stream: &mut TcpStream, status: StatusCode, reason: &str) -> Option<()> {
    respond(stream, status, &json!({ "error": reason }))
}

fn serve(mut stream: TcpStream) -> Option<()> {
    stream.set_write_timeout(Some(PATIENCE)).and_then(|()| stream.set_nodelay(true)).ok()?;
    let Some((request, unread)) = read_request(&mut stream) else {
        return refuse(&mut stream, StatusCode::BAD_REQUEST, "Expected an HTTP/1.1 GET request");
    };
    let Some(host) = trusted_host(&request) else {
        return refuse(&mut stream, StatusCode::FORBIDDEN, "Host must be localhost or an IP address");
    };
    if !has_trusted_origin(&request) {
        return refuse(&mut stream, StatusCode::FORBIDDEN, "Origin must be absent or devtools://devtools");
    }
    let body = match request.uri().path().trim_matches('/') {
        "json" | "json/list" => target::all().iter().map(|target| describe(target, host)).collect(),
        "json/version" => {
            json!({ "Browser": concat!("heddle/", env!("CARGO_PKG_VERSION")), "Protocol-Version": "1.3" })
        }
        key => return upgrade(stream, &request, key, unread),
    };
    respond(&mut stream, StatusCode::OK, &body)
}

fn upgrade(mut stream: TcpStream, request: &Request, key: &str, unread: Vec<u8>) -> Option<()> {
    let Some(target) = target::all().into_iter().find(|target| target.key == key) else {
        return refuse(&mut stream, StatusCode::NOT_FOUND, "No such target: /json lists them");
    };
    let Ok(response) = create_response(request) else {
        return refuse(&mut stream, StatusCode::BAD_REQUEST, "Expected a WebSocket handshake");
    };
    write_response(&mut stream, &response).ok()?;
    let (reader, writer) = socket::split(stream, unread);
    client::serve(target, reader, writer);
    Some(())
}
