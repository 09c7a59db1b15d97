//! An agent's end, as its addons see it: their work completes, their hooks run, and then their finalizers.

use crate::abi::{Data, Key, OrStatus, Out, Status, ensure};
use crate::env::Env;
use crate::host::Host;
use crate::loans;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How long an agent's end waits for the asynchronous hooks to say that they are done.
const ASYNC_HOOK_TIME: Duration = Duration::from_secs(5);

type Hook = extern "C" fn(Data);
type AsyncHook = extern "C" fn(Key, Data);

pub enum Cleanup {
    Hook(&'static Env, Hook, Data),
    AsyncHook(&'static Env, AsyncHook, Data),
    Threadsafe,
}

/// The asynchronous hooks, of all agents, that have not been removed. Any thread may remove one.
static UNFINISHED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
static FINISHED: Condvar = Condvar::new();

#[derive(Default)]
pub struct Cleanups {
    by_serial: RefCell<BTreeMap<u64, Cleanup>>,
    /// A plain hook is removed by its function and argument.
    serials: RefCell<FxHashMap<(usize, Data), u64>>,
}

impl Cleanups {
    /// Returns a number that nothing else in the process has.
    pub fn add(&self, cleanup: Cleanup) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let serial = NEXT.fetch_add(1, Relaxed);
        self.by_serial.borrow_mut().insert(serial, cleanup);
        serial
    }

    pub fn remove(&self, serial: u64) {
        self.by_serial.borrow_mut().remove(&serial);
    }
}

/// Newest first, including those that are added meanwhile.
fn run_hooks(host: &Host) {
    let mut begun = Vec::new();
    for (serial, cleanup) in std::iter::from_fn(|| host.cleanups.by_serial.borrow_mut().pop_last()) {
        match cleanup {
            Cleanup::Hook(env, hook, data) => {
                host.cleanups.serials.borrow_mut().remove(&(hook as usize, data));
                env.run_task(None, || hook(data));
            }
            Cleanup::AsyncHook(env, hook, data) if UNFINISHED.lock().contains(&serial) => {
                begun.push(serial);
                env.run_task(None, || hook((serial as usize).into(), data));
            }
            Cleanup::AsyncHook(..) => {}
            Cleanup::Threadsafe => host.receivers.finalize(serial),
        }
    }
    host.works.finish();
    let (mut unfinished, deadline) = (UNFINISHED.lock(), Instant::now() + ASYNC_HOOK_TIME);
    FINISHED.wait_while_until(&mut unfinished, |all| begun.iter().any(|serial| all.contains(serial)), deadline);
    begun.iter().for_each(|serial| _ = unfinished.remove(serial));
}

pub fn run(host: &Host) {
    host.is_closed.set(true);
    host.receivers.discard_all();
    host.works.finish();
    // Each step may leave something for an earlier one.
    loop {
        run_hooks(host);
        loans::recall(host);
        let has_finalizer =
            |reference: &crate::references::Reference| reference.finalizer.is_some() && !reference.is_lent;
        let left = host.references.select(has_finalizer);
        if left.is_empty() && host.cleanups.by_serial.borrow().is_empty() {
            // The other finalizers may have needed it.
            let take = |env: &&Env| env.instance_data.replace((env.instance_data.get().0, None)).1;
            let Some(finalizer) = host.envs.borrow().iter().rev().find_map(take) else { break };
            finalizer.run_as_task();
        }
        for index in left {
            if host.references.with(index, |reference| has_finalizer(reference)) == Ok(true) {
                host.references.finalize(index);
            }
        }
    }
}

/// For an agent in which V8 cannot go on.
pub fn abandon(host: &Host) {
    host.receivers.abandon();
    host.works.abandon();
}

api! {
    plain fn napi_add_env_cleanup_hook(env, _, hook: Option<Hook>, data: Data) {
        let (hook, mut serials) = (hook.required()?, env.host.cleanups.serials.borrow_mut());
        ensure(!serials.contains_key(&(hook as usize, data)), Status::InvalidArg)?;
        serials.insert((hook as usize, data), env.host.cleanups.add(Cleanup::Hook(env, hook, data)));
        Ok(())
    }

    plain fn napi_remove_env_cleanup_hook(env, _, hook: Option<Hook>, data: Data) {
        let serial = env.host.cleanups.serials.borrow_mut().remove(&(hook.required()? as usize, data));
        serial.inspect(|&serial| env.host.cleanups.remove(serial));
        Ok(())
    }

    plain fn napi_add_async_cleanup_hook(env, _, hook: Option<AsyncHook>, data: Data, result: Out<Key>) {
        let serial = env.host.cleanups.add(Cleanup::AsyncHook(env, hook.required()?, data));
        UNFINISHED.lock().insert(serial);
        result.offer(serial as usize);
        Ok(())
    }
}

export! {
    fn napi_remove_async_cleanup_hook(key: Key) -> Status {
        let Ok(serial) = key.index().map(|index| index as u64) else { return Status::InvalidArg };
        Host::current().inspect(|host| host.cleanups.remove(serial));
        UNFINISHED.lock().remove(&serial);
        FINISHED.notify_all();
        Status::Ok
    }
}
