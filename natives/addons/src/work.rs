//! Async work: an addon's function on the I/O pool, and then another on the agent's loop.

use crate::abi::{Data, Key, OrStatus, Out, Result, Status, Value, ensure};
use crate::context::{AsyncContext, capture};
use crate::env::Env;
use crate::host::Host;
use heddle_runtime::Agent;
use heddle_runtime::io_pool::{self, Lane};
use parking_lot::{Condvar, Mutex};
use slab::Slab;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

/// It gets the environment's address, but may not use it.
type Execute = extern "C" fn(Data, Data);
type Complete = extern "C" fn(&Env, Status, Data);

struct Work {
    env: &'static Env,
    execute: Execute,
    complete: Option<Complete>,
    data: Data,
    context: AsyncContext,
    /// Its key among the runs, from when it is queued until it completes.
    run: std::cell::Cell<Option<usize>>,
}

#[derive(Clone, Copy, PartialEq, Default)]
enum Stage {
    #[default]
    Queued,
    Running,
    Done,
    Cancelled,
}

#[derive(Default)]
struct Progress {
    stage: Mutex<Stage>,
    ended: Condvar,
}

impl Progress {
    /// False if it is no longer queued.
    fn leave_queue(&self, next: Stage) -> bool {
        let mut stage = self.stage.lock();
        let is_queued = *stage == Stage::Queued;
        if is_queued {
            *stage = next;
        }
        is_queued
    }

    fn wait(&self) -> Status {
        let mut stage = self.stage.lock();
        self.ended.wait_while(&mut stage, |stage| matches!(stage, Stage::Queued | Stage::Running));
        if *stage == Stage::Done { Status::Ok } else { Status::Cancelled }
    }
}

#[derive(Default)]
pub struct Works {
    created: RefCell<Slab<Rc<Work>>>,
    runs: RefCell<Slab<(Rc<Work>, Arc<Progress>)>>,
}

impl Works {
    fn get(&self, key: Key) -> Result<Rc<Work>> {
        self.created.borrow().get(key.index()?).cloned().required()
    }

    fn queue(&self, work: Rc<Work>) -> Result {
        ensure(work.run.get().is_none(), Status::GenericFailure)?;
        let (execute, data, env) = (work.execute, work.data, Data(std::ptr::from_ref(work.env).cast_mut().cast()));
        let (progress, index) = (Arc::<Progress>::default(), self.runs.borrow().vacant_key());
        let (shared, watched) = (progress.clone(), progress.clone());
        let job = move || {
            if shared.leave_queue(Stage::Running) {
                execute(env, data);
                *shared.stage.lock() = Stage::Done;
                shared.ended.notify_one();
            }
            Ok(())
        };
        io_pool::submit(Lane::Quick, job, move |_, _| complete(index, &watched)).ok().or_fail()?;
        work.run.set(Some(index));
        self.runs.borrow_mut().insert((work, progress));
        Ok(())
    }

    fn unfinished(&self) -> Vec<(usize, Arc<Progress>)> {
        self.runs.borrow().iter().map(|(index, (_, progress))| (index, progress.clone())).collect()
    }

    /// At the agent's end. Work uses the memory of the agent's buffers, so the isolate must outlast it.
    pub fn finish(&self) {
        while !self.runs.borrow().is_empty() {
            self.unfinished().iter().for_each(|(index, progress)| complete(*index, progress));
        }
    }

    /// As [`Self::finish`], but enters the addon no more than it must.
    pub fn abandon(&self) {
        let unfinished = self.unfinished();
        unfinished.iter().for_each(|(_, progress)| _ = progress.leave_queue(Stage::Cancelled));
        unfinished.iter().for_each(|(_, progress)| _ = progress.wait());
    }
}

/// Does nothing for a run that has completed already, as a cancelled one has when the pool comes to it.
fn complete(index: usize, progress: &Arc<Progress>) {
    let Some(Host { works, .. }) = Host::current() else { return };
    if !works.runs.borrow().get(index).is_some_and(|(_, known)| Arc::ptr_eq(known, progress)) {
        return;
    }
    let (status, (work, _)) = (progress.wait(), works.runs.borrow_mut().remove(index));
    work.run.take();
    if let Some(complete) = work.complete {
        work.env.run_task(work.context.as_ref(), || complete(work.env, status, work.data));
    }
}

api! {
    plain fn napi_create_async_work(
        env, scope, _resource: Value, name: Value, execute: Option<Execute>, complete: Option<Complete>, data: Data,
        result: Out<Key>,
    ) {
        name.get()?;
        result.check()?;
        let work = Work { env, execute: execute.required()?, complete, data, context: capture(scope), run: None.into() };
        result.set(env.host.works.created.borrow_mut().insert(Rc::new(work)))
    }

    plain fn napi_delete_async_work(env, _, key: Key) {
        env.host.works.created.borrow_mut().try_remove(key.index()?).map(drop).required()
    }

    plain fn napi_queue_async_work(env, _, key: Key) {
        env.host.works.queue(env.host.works.get(key)?)
    }

    plain fn napi_cancel_async_work(env, _, key: Key) {
        let index = env.host.works.get(key)?.run.get().or_fail()?;
        let progress = env.host.works.runs.borrow()[index].1.clone();
        ensure(progress.leave_queue(Stage::Cancelled), Status::GenericFailure)?;
        Agent::current().defer(move |_| complete(index, &progress));
        Ok(())
    }
}
