//! What a pool's worker calls. `js/heddle/pool/inside.js` is the other half.

use super::inbox::{Inbox, Reply};
use super::settings::{Origin, Settings};
use super::workers::{Pool, inbox_for};
use super::{LARGEST_BATCH, POOLS, Submitter};
use heddle_ipc::work_queue::{Room, Taken};
use heddle_runtime::bind::{Call, Error, Exports, Resource, Result};
use heddle_runtime::messaging::{read_message, write_message};
use heddle_runtime::{Agent, trace};
use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The flags of a task.
const IS_SUBTASK: u8 = 1;
const IS_TIMED: u8 = 2;
const IS_LAST: u8 = 4;
const IS_HANDED_BACK: u8 = 8;
/// In place of a task, a reply about a subtask. With `IS_TIMED` its time is up.
const IS_REPLY: u8 = 16;
const IS_LOST: u8 = 32;

/// A worker's handle.
struct Member {
    pool: Arc<Pool>,
    slot: usize,
    inbox: OnceCell<Arc<Inbox>>,
}

fn member(call: &mut Call) -> Result<Resource<Member>> {
    call.arg(0)
}

/// Takes `(member, id)` from the call: one of the worker's running tasks.
fn settings(call: &mut Call) -> Result<Option<Arc<Settings>>> {
    let (member, id) = (member(call)?, call.arg(1)?);
    Ok(member.pool.queue.running(member.slot).get(id).and_then(|task| task.settings.clone()))
}

pub fn install(exports: &mut Exports) {
    exports.value("IS_SUBTASK", IS_SUBTASK);
    exports.value("IS_TIMED", IS_TIMED);
    exports.value("IS_LAST", IS_LAST);
    exports.value("IS_HANDED_BACK", IS_HANDED_BACK);
    exports.value("IS_REPLY", IS_REPLY);
    exports.value("IS_LOST", IS_LOST);
    exports.value("IS_TRACING", trace::is_on());
    exports.function("isReachable", |call| call.reply(Agent::current().remote().is_reachable()));
    exports.function("attach", attach);
    exports.function("readData", |call| {
        let data = member(call)?.pool.data.read(call.scope)?;
        call.reply(data)
    });
    exports.function("join", |call| member(call).map(|member| member.pool.join(member.slot)));
    exports.function("take", take);
    exports.function("end", |call| {
        let (member, id) = (member(call)?, call.arg(1)?);
        member.pool.queue.running(member.slot).remove(id);
        Ok(())
    });
    exports.function("readJob", |call| {
        let job = settings(call)?.and_then(|settings| settings.job.clone()).ok_or_else(not_running)?;
        let description = job.description.read(call.scope)?;
        call.reply(description)
    });
    exports.function("followJob", |call| {
        let job = settings(call)?.and_then(|settings| settings.job.clone()).ok_or_else(not_running)?;
        job.keepers.lock().push(Agent::current().remote());
        Ok(())
    });
    exports.function("handBackRest", |call| {
        if let Some(settings) = settings(call)? {
            settings.is_handing_back.store(true, Relaxed);
        }
        Ok(())
    });
    exports.function("isAborted", |call| {
        let (member, id) = (member(call)?, call.arg(1)?);
        let is_aborted = member.pool.queue.running(member.slot).get(id).is_some_and(|task| task.is_aborted);
        call.reply(is_aborted)
    });
    exports.function("stopClock", |call| {
        member(call)?.pool.watchdog.clear_timeout(call.arg(1)?);
        Ok(())
    });
    exports.function("createSubmitter", create_submitter);
    exports.function("reply", reply);
    exports.function("traceTask", |call| {
        let (member, id, name): (_, u64, String) = (member(call)?, call.arg(1)?, call.arg(2)?);
        let flow = (id != 0 && id.is_multiple_of(LARGEST_BATCH)).then(|| member.pool.trace_name(id));
        trace::named_task(name, flow);
        Ok(())
    });
}

fn not_running() -> Error {
    Error::new("The task is not running")
}

/// `attach(pool, slot)`
fn attach(call: &mut Call) -> Result<()> {
    let (number, slot): (u32, _) = (call.arg(0)?, call.arg(1)?);
    let pool = POOLS.lock().get(&number).cloned().ok_or_else(|| Error::new("The pool is gone"))?;
    call.reply(Resource::new(Member { pool, slot, inbox: OnceCell::new() }))
}

/// `take(member, cells)`: returns the next task's message. It reads the worker's room and the task that it has ended
/// from `cells`. It writes the id, the flags and the job's number there, since those must be known even if the message
/// cannot be read. The id is 0 if there is no task.
fn take(call: &mut Call) -> Result<()> {
    let member = member(call)?;
    let Member { pool, slot, inbox } = &*member;
    let cells: &mut [f64; 3] = bytemuck::try_from_bytes_mut(call.bytes_mut(1)?).map_err(|_| not_running())?;
    let reply = inbox.get().and_then(|inbox| inbox.pop());
    let room = match cells[1] as u8 {
        _ if reply.is_some() => Room::Nothing,
        0 => Room::Nothing,
        1 => Room::Subtask,
        _ => Room::AnyTask,
    };
    let (taken, to_wake) = pool.queue.take(*slot, room, cells[0] as u64);
    pool.wake(to_wake);
    *cells = [0.0; 3];
    if let Some((id, reply)) = reply {
        let (flag, kind) = match reply {
            Reply::Message(kind, _) => (0, kind),
            Reply::TimedOut => (IS_TIMED, 0),
            Reply::Lost(_) => (IS_LOST, 0),
        };
        *cells = [id as f64, f64::from(IS_REPLY | flag), f64::from(kind)];
        return match reply {
            Reply::Message(_, message) => read_message(call.scope, message).and_then(|value| call.reply(value)),
            Reply::TimedOut => Ok(()),
            Reply::Lost(code) => call.reply(code),
        };
    }
    let Some(Taken { mut task, is_last }) = taken else {
        if let Some(inbox) = inbox.get() {
            inbox.rest();
        }
        return Ok(());
    };
    let mut flags = if is_last { IS_LAST } else { 0 };
    if let Some(settings) = &task.settings {
        flags |= if settings.origin.is_some() { IS_SUBTASK } else { 0 };
        cells[2] = settings.job.as_ref().map_or(0, |job| job.number) as f64;
        if settings.is_handing_back.load(Relaxed) {
            flags |= IS_HANDED_BACK;
            settings.hand_back(task.id, &mut task.messages);
        } else if let Some(timeout) = settings.timeout {
            flags |= IS_TIMED;
            pool.watchdog.set_timeout(*slot, task.id, timeout);
        }
    }
    (cells[0], cells[1]) = (task.id as f64, flags.into());
    if flags & IS_HANDED_BACK != 0 {
        return Ok(());
    }
    let message = read_message(call.scope, task.messages)?;
    call.reply(message)
}

/// `createSubmitter(member, id)`: the handle through which that task submits subtasks.
fn create_submitter(call: &mut Call) -> Result<()> {
    let member = member(call)?;
    let depth = settings(call)?.and_then(|settings| Some(settings.origin.as_ref()?.depth)).unwrap_or(0) + 1;
    let origin = Origin { inbox: member.inbox.get_or_init(|| member.pool.create_inbox(member.slot)).clone(), depth };
    call.reply(Resource::new(Submitter { pool: member.pool.clone(), origin: Some(origin) }))
}

/// `reply(member, id, kind, value, transfers)`: sends to the worker that submitted a subtask, and returns the size.
fn reply(call: &mut Call) -> Result<()> {
    let (id, kind, value, transfers): (u64, u8, _, _) = (call.arg(1)?, call.arg(2)?, call.arg(3)?, call.arg(4)?);
    let member = member(call)?;
    let inbox = member.pool.queue.running(member.slot).get(id).and_then(|task| inbox_for(task));
    let message = write_message(call.scope, value, transfers)?;
    let bytes = message.bytes();
    inbox.ok_or_else(not_running)?.push(id, Reply::Message(kind, message));
    call.reply(bytes)
}
