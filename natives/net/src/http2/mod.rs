//! The native half of `node:http2`: h2 over bytes that JavaScript brings and takes, so that a session can run on any
//! duplex stream. `js/bindings/http2.d.ts` describes each function.

mod fields;
mod frames;
mod report;
mod session;
mod streams;

use crate::wire::Latin1;
use heddle_runtime::bind::{Bytes, Call, Error, Exports, Resource, Result};
use session::{Limits, Session};
use std::cell::RefCell;

type Handle = Resource<RefCell<Option<Session>>>;

pub fn install(exports: &mut Exports) {
    exports.function("open", open);
    exports.function("close", |call| {
        call.arg::<Handle>(0)?.take();
        Ok(())
    });
    exports.function("exchange", exchange);
    exports.function("sendFrame", |call| {
        let (handle, kind, id) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
        let payload = call.bytes(3)?;
        with(&handle, |session| session.send_frame(kind, id, payload))
    });
    exports.function("setWindow", |call| {
        let size = call.arg(1)?;
        with(&call.arg(0)?, |session| session.set_window(size))
    });
    exports.function("request", |call| {
        let (Latin1::<bytes::Bytes>(block), ends) = (call.arg(1)?, call.arg(2)?);
        let id = with(&call.arg(0)?, |session| session.request(&block, ends))?;
        call.reply(id.unwrap_or(0))
    });
    exports.function("push", |call| {
        let (parent, Latin1::<bytes::Bytes>(block)) = (call.arg(1)?, call.arg(2)?);
        let id = with(&call.arg(0)?, |session| session.streams.push(parent, &block))?;
        call.reply(id.unwrap_or(0))
    });
    exports.function("sendHeaders", |call| {
        let (id, Latin1::<bytes::Bytes>(block), ends) = (call.arg(1)?, call.arg(2)?, call.arg(3)?);
        let sent = with(&call.arg(0)?, |session| session.streams.send_headers(id, &block, ends))?;
        call.reply(sent.is_some())
    });
    exports.function("sendData", |call| {
        let (id, Bytes(data), ends) = (call.arg(1)?, call.arg(2)?, call.arg(3)?);
        let sent = with(&call.arg(0)?, |session| session.streams.send_data(id, data, ends))?;
        call.reply(sent.is_some())
    });
    exports.function("release", |call| {
        let (id, count) = (call.arg(1)?, call.arg(2)?);
        with(&call.arg(0)?, |session| session.streams.release(id, count))
    });
    exports.function("forget", |call| {
        let (id, code) = (call.arg(1)?, call.arg(2)?);
        with(&call.arg(0)?, |session| session.forget(id, code))
    });
}

fn with<T>(handle: &Handle, act: impl FnOnce(&mut Session) -> T) -> Result<T> {
    handle.borrow_mut().as_mut().map(act).ok_or_else(|| Error::new("The HTTP/2 session is closed"))
}

fn open(call: &mut Call) -> Result<()> {
    let limits = Limits {
        window: call.field(2, "initialWindowSize")?,
        frame: call.field(2, "maxFrameSize")?,
        header_list: call.field(2, "maxHeaderListSize")?,
        header_table: call.field(2, "headerTableSize")?,
        allows_connect_protocol: call.field(2, "enableConnectProtocol")?,
    };
    let (is_server, streams_at_first) = (call.arg(0)?, call.arg(3)?);
    let session = Session::new(is_server, call.bytes(1)?, &limits, streams_at_first);
    call.reply(Resource::new(RefCell::new(Some(session))))
}

fn exchange(call: &mut Call) -> Result<()> {
    let handle = call.arg(0)?;
    let input = call.bytes(1)?;
    let (report, output) = with(&handle, |session| session.exchange(input))?;
    let unless_empty = |bytes: Vec<u8>| (!bytes.is_empty()).then_some(Bytes(bytes));
    let events = heddle_runtime::bind::List(report.events);
    call.reply((events, Latin1(report.text), unless_empty(report.bytes), unless_empty(output)))
}
