//! One connected debugger. V8 answers most of its messages; those about workers are answered here.
//!
//! A debugger of the main program can follow every other agent over the same connection, in either of two dialects.

use crate::socket::{Reader, Writer};
use crate::target::{self, Command, Listener, Session, Target};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Stepping passes over heddle's own modules.
const OWN_MODULES: &str = "^heddle:";
/// The id of the messages that heddle sends in a debugger's name. Their answers are dropped.
const OWN_ID: i32 = i32::MIN;
const INVALID_REQUEST: i32 = -32600;
const UNKNOWN_SESSION: i32 = -32001;

static CLIENTS: Mutex<Vec<Arc<Client>>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    /// Chrome's `Target` domain, where a worker's messages carry a `sessionId`.
    Target,
    /// Node's `NodeWorker` domain, where they travel as text inside other messages.
    NodeWorker,
}

/// How messages from one session reach the debugger.
#[derive(Clone)]
struct Route {
    writer: Arc<Writer>,
    /// `None` for the target that the debugger connected to.
    worker: Option<(Dialect, u64)>,
}

impl Route {
    fn send(&self, text: String) {
        self.writer.send(match self.worker {
            None => text,
            Some((Dialect::Target, id)) => text.replacen('{', &format!(r#"{{"sessionId":"{id}","#), 1),
            Some((Dialect::NodeWorker, id)) => {
                let params = json!({ "sessionId": id.to_string(), "message": text });
                json!({ "method": "NodeWorker.receivedMessageFromWorker", "params": params }).to_string()
            }
        });
    }

    fn notify(&self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }).to_string());
    }

    fn accept(&self, request: &Value) {
        self.send(json!({ "id": request["id"], "result": {} }).to_string());
    }

    fn refuse(&self, request: &Value, code: i32, message: &str) {
        self.send(json!({ "id": request["id"], "error": { "code": code, "message": message } }).to_string());
    }

    fn into_listener(self) -> Listener {
        let own_answer = format!(r#"{{"id":{OWN_ID},"#);
        Box::new(move |text| {
            if !text.starts_with(&own_answer) {
                self.send(text);
            }
        })
    }
}

/// A message in a debugger's name, whose answer the debugger does not get.
pub fn own_message(method: &str, params: Value) -> String {
    json!({ "id": OWN_ID, "method": method, "params": params }).to_string()
}

#[derive(Default)]
struct Workers {
    /// Set while new workers are attached, with whether they wait for the debugger.
    following: Option<(Dialect, bool)>,
    /// By session id.
    attached: BTreeMap<u64, (Dialect, Session)>,
}

struct Client {
    route: Route,
    session: Session,
    workers: Mutex<Workers>,
}

/// Returns when the connection has ended.
pub fn serve(target: Arc<Target>, mut reader: Reader, writer: Writer) {
    let route = Route { writer: Arc::new(writer), worker: None };
    let session = Session::open(target, |_| route.clone().into_listener());
    let client = Arc::new(Client { route, session, workers: Mutex::default() });
    CLIENTS.lock().push(client.clone());
    while client.session.target.is_open()
        && let Some(text) = reader.next_text()
    {
        client.receive(text);
    }
    client.route.writer.close();
    CLIENTS.lock().retain(|other| !Arc::ptr_eq(other, &client));
}

fn clients() -> Vec<Arc<Client>> {
    CLIENTS.lock().clone()
}

/// Attaches a new worker to the debuggers that follow workers. Returns the sessions that it must wait for.
pub fn introduce(worker: &Arc<Target>) -> Vec<u64> {
    clients().iter().filter_map(|client| client.attach(worker, true)).collect()
}

/// Tells its debuggers that an agent has ended.
pub fn forget(target: &Target) {
    for client in clients() {
        client.detach(|session| session.target.id == target.id);
        if client.session.target.id == target.id {
            client.route.writer.close();
        }
    }
}

fn session_id(value: &Value) -> Option<u64> {
    value.as_str()?.parse().ok()
}

/// Hands a message to V8.
fn forward(route: &Route, session: &Session, mut request: Value, mut text: String) {
    let method = request["method"].as_str().unwrap_or_default().to_owned();
    let send = |text, is_urgent| session.target.send(Command::Message { session: session.id, text, is_urgent });
    match &*method {
        // Every worker is attached through the main program, so no other target has any to report.
        "Target.setAutoAttach" | "NodeWorker.enable" | "NodeWorker.disable" => return route.accept(&request),
        "Debugger.setBlackboxPatterns" => {
            if let Some(patterns) = request.pointer_mut("/params/patterns").and_then(Value::as_array_mut) {
                patterns.push(OWN_MODULES.into());
                text = request.to_string();
            }
        }
        "Debugger.enable" => {
            send(own_message("Debugger.setBlackboxPatterns", json!({ "patterns": [OWN_MODULES] })), false)
        }
        _ => {}
    }
    send(text, matches!(&*method, "Debugger.pause" | "Runtime.terminateExecution"));
}

impl Client {
    fn receive(&self, text: String) {
        // V8 explains what is wrong with a message that does not parse.
        let mut request: Value = text.parse().unwrap_or_default();
        if let Some(id) = request.as_object_mut().and_then(|request| request.remove("sessionId")) {
            if !self.forward_to_worker(&id, request.to_string()) {
                self.route.refuse(&request, UNKNOWN_SESSION, "No session has this id");
            }
            return;
        }
        let params = &request["params"];
        let follow = |dialect| self.follow(Some((dialect, params["waitForDebuggerOnStart"] == true)));
        match request["method"].as_str().filter(|_| self.session.target.is_main()).unwrap_or_default() {
            "NodeWorker.enable" => follow(Dialect::NodeWorker),
            "Target.setAutoAttach" if params["autoAttach"] == true && params["flatten"] != true => {
                return self.route.refuse(&request, INVALID_REQUEST, "Only flat sessions are supported");
            }
            "Target.setAutoAttach" if params["autoAttach"] == true => follow(Dialect::Target),
            "Target.setAutoAttach" | "NodeWorker.disable" => self.follow(None),
            "Target.detachFromTarget" | "NodeWorker.detach" => {
                self.detach(|session| Some(session.id) == session_id(&params["sessionId"]));
            }
            "NodeWorker.sendMessageToWorker" => {
                let message = params["message"].as_str().unwrap_or_default();
                if !self.forward_to_worker(&params["sessionId"], message.to_owned()) {
                    return self.route.refuse(&request, UNKNOWN_SESSION, "No session has this id");
                }
            }
            _ => return forward(&self.route, &self.session, request, text),
        }
        self.route.accept(&request);
    }

    fn route_for(&self, dialect: Dialect, session: u64) -> Route {
        Route { writer: self.route.writer.clone(), worker: Some((dialect, session)) }
    }

    fn forward_to_worker(&self, id: &Value, text: String) -> bool {
        let workers = self.workers.lock();
        let Some((dialect, session)) = session_id(id).and_then(|id| workers.attached.get(&id)) else { return false };
        forward(&self.route_for(*dialect, session.id), session, text.parse().unwrap_or_default(), text);
        true
    }

    fn follow(&self, following: Option<(Dialect, bool)>) {
        self.workers.lock().following = following;
        match following {
            Some(_) => {
                target::all().iter().filter(|target| !target.is_main()).for_each(|it| _ = self.attach(it, false))
            }
            None => self.detach(|_| true),
        }
    }

    /// Returns the new session's id if the worker is to wait for it.
    fn attach(&self, worker: &Arc<Target>, is_starting: bool) -> Option<u64> {
        let mut workers = self.workers.lock();
        let (dialect, wants_wait) = workers.following?;
        if !worker.is_open() || workers.attached.values().any(|(_, session)| session.target.id == worker.id) {
            return None;
        }
        let session = Session::open(worker.clone(), |id| self.route_for(dialect, id).into_listener());
        let (id, waits) = (session.id, wants_wait && is_starting);
        workers.attached.insert(id, (dialect, session));
        let mut info = json!({ "type": "worker", "title": worker.title, "url": worker.identity.url });
        let (method, key) = if dialect == Dialect::Target {
            (info["targetId"], info["attached"], info["canAccessOpener"]) =
                (json!(worker.key), json!(true), json!(false));
            ("Target.attachedToTarget", "targetInfo")
        } else {
            info["workerId"] = json!(worker.id.to_string());
            ("NodeWorker.attachedToWorker", "workerInfo")
        };
        self.route.notify(method, json!({ "sessionId": id.to_string(), key: info, "waitingForDebugger": waits }));
        waits.then_some(id)
    }

    fn detach(&self, is_leaving: impl Fn(&Session) -> bool) {
        for (id, (dialect, _)) in self.workers.lock().attached.extract_if(.., |_, (_, session)| is_leaving(session)) {
            let method = match dialect {
                Dialect::Target => "Target.detachedFromTarget",
                Dialect::NodeWorker => "NodeWorker.detachedFromWorker",
            };
            self.route.notify(method, json!({ "sessionId": id.to_string() }));
        }
    }
}
