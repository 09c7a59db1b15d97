//! What a pool's worker calls. `js/heddle/pool/inside.js` is the other half.

use super::workers::Pool;
use super::{LARGEST_BATCH, POOLS};
use heddle_ipc::work_queue::{Settings, Taken};
use heddle_runtime::bind::{Call, Error, Exports, Resource, Result};
use heddle_runtime::messaging::read_message;
use heddle_runtime::{Agent, trace};
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The flags of a task.
const IS_ITEM: u8 = 1;
const IS_TIMED: u8 = 2;
const IS_LAST: u8 = 4;
const IS_HANDED_BACK: u8 = 8;

/// A worker's handle.
struct Member {
    pool: Arc<Pool>,
    slot: usize,
    /// Of the task that it took last.
    settings: RefCell<Option<Arc<Settings>>>,
}

fn member(call: &mut Call) -> Result<Resource<Member>> {
    call.arg(0)
}

pub fn install(exports: &mut Exports) {
    exports.value("IS_ITEM", IS_ITEM);
    exports.value("IS_TIMED", IS_TIMED);
    exports.value("IS_LAST", IS_LAST);
    exports.value("IS_HANDED_BACK", IS_HANDED_BACK);
    exports.function("isReachable", |call| call.reply(Agent::current().remote().is_reachable()));
    exports.function("join", join);
    exports.function("take", take);
    exports.function("taskName", |call| {
        let name = member(call)?.settings.borrow().as_ref().and_then(|settings| settings.name.clone());
        call.reply(name)
    });
    exports.function("handBackRest", |call| {
        if let Some(settings) = &*member(call)?.settings.borrow() {
            settings.is_handing_back.store(true, Relaxed);
        }
        Ok(())
    });
    exports.function("isAborted", |call| {
        let member = member(call)?;
        let is_aborted = member.pool.queue.is_aborted(member.slot, call.arg(1)?);
        call.reply(is_aborted)
    });
    exports.function("stopClock", |call| member(call).map(|member| member.pool.watchdog.clear_timeout(member.slot)));
}

/// Has the calling worker count as started, so that it is replaced when it ends.
fn join(call: &mut Call) -> Result<()> {
    let (number, slot): (u32, _) = (call.arg(0)?, call.arg(1)?);
    let pool = POOLS.lock().get(&number).cloned().ok_or_else(|| Error::new("The pool is gone"))?;
    pool.join(slot);
    call.reply(Resource::new(Member { pool, slot, settings: RefCell::default() }))
}

/// `take(member, out)`: returns the next task's message. It writes the id and the flags to `out`, since those must be
/// known even if the message cannot be read. The id is 0 if no task waits.
fn take(call: &mut Call) -> Result<()> {
    let member = member(call)?;
    let Member { pool, slot, .. } = &*member;
    let mut write = |id: u64, flags: u8| -> Result<()> {
        call.bytes_mut(1)?.copy_from_slice(bytemuck::bytes_of(&[id as f64, flags.into()]));
        Ok(())
    };
    let Some(Taken { mut task, is_last, to_wake }) = pool.queue.take(*slot) else { return write(0, 0) };
    pool.wake(to_wake);
    let mut flags = if is_last { IS_LAST } else { 0 };
    if let Some(settings) = &task.settings {
        if settings.is_handing_back.load(Relaxed) {
            settings.hand_back(task.id, &mut task.messages);
            return write(task.id, IS_HANDED_BACK);
        }
        flags |= if settings.name.is_some() { IS_ITEM } else { 0 };
        if let Some(timeout) = settings.timeout {
            flags |= IS_TIMED;
            pool.watchdog.set_timeout(*slot, task.id, timeout);
        }
    }
    write(task.id, flags)?;
    member.settings.replace(task.settings);
    if task.id.is_multiple_of(LARGEST_BATCH) {
        trace::task_from("pool task", || pool.trace_name(task.id));
    }
    let message = read_message(call.scope, task.messages)?;
    call.reply(message)
}
