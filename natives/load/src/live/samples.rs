//! An agent's samples, on their way to the collector. JavaScript writes them into an array of doubles: first how many
//! cells are in use, then how many requests are pending, and then pairs of a route and a value. Route 0 says what time
//! it is for those that follow.

use super::collector::Route;
use super::{collector, json_arg};
use crate::metric::Tags;
use heddle_runtime::bind::{Call, Error, List, Result};
use std::cell::{Cell, RefCell};

const CLOCK: usize = 0;
const CELL_BYTES: usize = size_of::<f64>();

#[derive(Default)]
struct Samples {
    buffer: RefCell<Option<v8::SharedRef<v8::BackingStore>>>,
    /// Route `n` is at `n - 1`.
    routes: RefCell<Vec<Route>>,
    time: Cell<f64>,
    /// As the collector last heard it.
    pending_requests: Cell<f64>,
}

#[inline]
fn read(cell: &[Cell<u8>; CELL_BYTES]) -> f64 {
    f64::from_ne_bytes(std::array::from_fn(|index| cell[index].get()))
}

impl Samples {
    fn flush(&self) -> Result<()> {
        let (buffer, routes) = (self.buffer.borrow(), self.routes.borrow());
        let bytes: &[Cell<u8>] = buffer.as_ref().map_or(&[], |store| store);
        let [used, pending, cells @ ..] = bytes.as_chunks::<CELL_BYTES>().0 else { return Ok(()) };
        let mut collector = collector()?;
        collector.pending_requests += read(pending) - self.pending_requests.replace(read(pending));
        for [route, value] in cells.as_chunks::<2>().0.iter().take(read(used) as usize / 2) {
            match read(route) as usize {
                CLOCK => self.time.set(read(value)),
                route => {
                    routes.get(route - 1).into_iter().for_each(|it| collector.add(it, read(value), self.time.get()))
                }
            }
        }
        used.iter().for_each(|byte| byte.set(0));
        Ok(())
    }
}

/// What a worker recorded counts even if it is terminated.
impl Drop for Samples {
    fn drop(&mut self) {
        _ = self.flush();
    }
}

pub fn attach(call: &mut Call) -> Result<()> {
    let buffer: v8::Local<v8::ArrayBuffer> = call.arg(0)?;
    call.state::<Samples>().buffer.replace(Some(buffer.get_backing_store()));
    Ok(())
}

pub fn route(call: &mut Call) -> Result<()> {
    let List::<String>(metrics) = call.arg(0)?;
    let tags: Tags = json_arg(call, 1)?;
    let samples = call.state::<Samples>();
    let first = samples.routes.borrow().len() + 1;
    for metric in metrics {
        let route = collector()?.route(&metric, &tags);
        samples.routes.borrow_mut().push(route.ok_or_else(|| Error::new(format!("There is no metric {metric}")))?);
    }
    call.reply(first)
}

pub fn flush(call: &mut Call) -> Result<()> {
    call.state::<Samples>().flush()
}

pub fn forget_routes(call: &mut Call) -> Result<()> {
    let samples = call.state::<Samples>();
    samples.flush()?;
    samples.routes.borrow_mut().clear();
    Ok(())
}
