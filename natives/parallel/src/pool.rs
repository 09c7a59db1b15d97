//! The native half of `Pool`: `js/heddle/pool/` is the other, and `ipc/src/work_queue.rs` has the queues.

use heddle_ipc::work_queue::{Task, Ticket, WorkQueue};
use heddle_runtime::bind::{Binding, Call, Error, Resource, Result};
use heddle_runtime::messaging::{read_message, write_message};
use heddle_runtime::trace::{self, Departure};
use heddle_runtime::{Agent, Remote, call_builtin};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub const BINDING: Binding = Binding {
    name: "pool",
    install: |exports| {
        exports.function("create", create);
        exports.function("submit", submit);
        exports.function("claim", |call| {
            let was_first = call.arg::<Resource<Ticket>>(0)?.claim();
            call.reply(was_first)
        });
        exports.function("abort", |call| {
            let seat = owned(call)?.0.queue.abort(call.arg(1)?);
            call.reply(seat)
        });
        exports.function("condemn", |call| {
            let is_condemned = owned(call)?.0.queue.condemn(call.arg(1)?, call.arg(2)?);
            call.reply(is_condemned)
        });
        exports.function("vacate", |call| {
            let Owned(pool, _) = &*owned(call)?;
            let (task, to_wake) = pool.queue.vacate(call.arg(1)?);
            pool.wake(to_wake);
            call.reply(task)
        });
        exports.function("join", join);
        exports.function("take", take);
        exports.function("isAborted", |call| {
            let Seated(pool, seat) = &*call.arg::<Resource<Seated>>(0)?;
            let is_aborted = pool.queue.is_aborted(*seat, call.arg(1)?);
            call.reply(is_aborted)
        });
    },
};

struct Pool {
    queue: WorkQueue,
    tally: heddle_ipc::Tally,
    workers: Box<[Mutex<Option<Remote>>]>,
}

impl Pool {
    fn wake(&self, seat: Option<usize>) {
        if let Some(worker) = seat.and_then(|seat| self.workers[seat].lock().clone()) {
            worker.post(|scope| {
                Agent::current()
                    .run_task(scope, |scope| call_builtin(scope, "heddle/pool/inside", "work", ()).map(drop));
            });
        }
    }
}

/// How workers find their pool.
static POOLS: Mutex<BTreeMap<u32, Arc<Pool>>> = Mutex::new(BTreeMap::new());

/// The owner's handle, with the pool's number.
struct Owned(Arc<Pool>, u32);

impl Drop for Owned {
    fn drop(&mut self) {
        POOLS.lock().remove(&self.1);
    }
}

/// A worker's handle, with its seat.
struct Seated(Arc<Pool>, usize);

fn owned(call: &mut Call) -> Result<std::rc::Rc<Owned>> {
    call.arg::<Resource<Owned>>(0).map(|resource| resource.0)
}

fn create(call: &mut Call) -> Result<()> {
    static NEXT_NUMBER: AtomicU32 = AtomicU32::new(0);
    let (size, number) = (call.arg(0)?, NEXT_NUMBER.fetch_add(1, Relaxed));
    let pool = Arc::new(Pool {
        queue: WorkQueue::new(size),
        tally: Default::default(),
        workers: (0..size).map(|_| Mutex::default()).collect(),
    });
    POOLS.lock().insert(number, pool.clone());
    call.reply((Resource::new(Owned(pool, number)), number))
}

/// `submit(pool, id, message, transfers, isCancellable)`
fn submit(call: &mut Call) -> Result<()> {
    let (owned, id, value, transfers) = (owned(call)?, call.arg(1)?, call.arg(2)?, call.arg(3)?);
    let ticket = call.arg::<bool>(4)?.then(Ticket::default);
    let departure = Departure::begin();
    let message = write_message(call.scope, value, transfers)?;
    let Owned(pool, _) = &*owned;
    departure.inspect(|departure| departure.finish("submit", pool.tally.name(id as u32)));
    pool.wake(pool.queue.push(Task { id, message, ticket: ticket.clone() }));
    call.reply(ticket.map(Resource::new))
}

fn join(call: &mut Call) -> Result<()> {
    let (number, seat): (u32, usize) = (call.arg(0)?, call.arg(1)?);
    let pool = POOLS.lock().get(&number).cloned().ok_or_else(|| Error::new("The pool is gone"))?;
    *pool.workers[seat].lock() = Some(Agent::current().remote());
    call.reply(Resource::new(Seated(pool, seat)))
}

/// `take(seat, idOut)`: returns the next task's message, and writes its id, which must be known even if that cannot be read.
fn take(call: &mut Call) -> Result<()> {
    let seated: Resource<Seated> = call.arg(0)?;
    let Seated(pool, seat) = &*seated;
    let Some((task, to_wake)) = pool.queue.take(*seat) else { return Ok(()) };
    pool.wake(to_wake);
    trace::task_from("pool task", || pool.tally.name(task.id as u32));
    call.bytes_mut(1)?.copy_from_slice(&(task.id as f64).to_ne_bytes());
    let order = read_message(call.scope, task.message)?;
    call.reply(order)
}
