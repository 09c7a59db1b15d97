//! The sessions that a script opens to its own agent, for `node:inspector`.

use crate::callbacks::{Callbacks, ScriptChannel};
use crate::inspected::{GROUP, Inspected, utf16};
use heddle_runtime::bind::{Call, Exports, Result, Value};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use v8::inspector::{
    Channel, StringView, V8Inspector, V8InspectorClient, V8InspectorClientTrustLevel, V8InspectorSession,
};

#[derive(Default)]
struct Sessions {
    /// First, so that they are dropped before their inspector.
    open: RefCell<HashMap<u32, Rc<V8InspectorSession>>>,
    /// An isolate has one inspector, so a debugger's is used if there is one.
    shared: OnceCell<Rc<Inspected>>,
    own: OnceCell<V8Inspector>,
}

pub fn install(exports: &mut Exports) {
    exports.function("connect", connect);
    exports.function("dispatch", |call| {
        let (id, text): (u32, String) = (call.arg(0)?, call.arg(1)?);
        let session = call.state::<Sessions>().open.borrow().get(&id).cloned();
        session.inspect(|session| session.dispatch_protocol_message(utf16(&text)[..].into()));
        Ok(())
    });
    exports.function("disconnect", |call| {
        let id: u32 = call.arg(0)?;
        let session = call.state::<Sessions>().open.borrow_mut().remove(&id);
        drop(session);
        Ok(())
    });
}

/// `connect(id, listener)`
fn connect(call: &mut Call) -> Result<()> {
    let (id, listener): (u32, Value) = (call.arg(0)?, call.arg(1)?);
    heddle_runtime::note_inspector_session();
    let sessions = call.state::<Sessions>();
    let scope = &mut *call.scope;
    let inspector = match Inspected::current() {
        Some(inspected) => &sessions.shared.get_or_init(|| inspected).inspector,
        None => sessions.own.get_or_init(|| {
            let client = V8InspectorClient::new(Box::new(Callbacks::new(scope)));
            let inspector = V8Inspector::create(scope, client);
            let details = br#"{"isDefault":true}"#;
            inspector.context_created(scope.get_current_context(), GROUP, b"heddle"[..].into(), details[..].into());
            inspector
        }),
    };
    let channel = Channel::new(Box::new(ScriptChannel::new(scope, listener)));
    let session = inspector.connect(GROUP, channel, StringView::empty(), V8InspectorClientTrustLevel::FullyTrusted);
    sessions.open.borrow_mut().insert(id, Rc::new(session));
    Ok(())
}
