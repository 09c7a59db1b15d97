//! Waiting for a time, on the agent's own timers. None of it holds the agent open.

use crate::executor::current_task;
use heddle_runtime::{Agent, Alarm};
use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;
use std::time::{Duration, Instant};

/// Wakes the task that made it, once.
pub struct Timer {
    rang: Rc<Cell<bool>>,
    _alarm: Alarm,
}

impl Timer {
    pub fn after(delay: Duration) -> Self {
        let (rang, task) = (Rc::new(Cell::new(false)), current_task());
        let flag = rang.clone();
        let ring = move |_: &mut heddle_runtime::bind::Scope| {
            flag.set(true);
            task.wake();
        };
        Self { rang, _alarm: Agent::current().at(Instant::now() + delay, ring) }
    }

    pub fn has_rung(&self) -> bool {
        self.rang.get()
    }

    /// Whether it has rung, in which case it is set again.
    pub fn tick(&mut self, period: Duration) -> bool {
        let rang = self.has_rung();
        if rang {
            *self = Self::after(period);
        }
        rang
    }
}

pub async fn sleep(delay: Duration) {
    timeout(delay, std::future::pending::<()>()).await;
}

/// `None` if `future` takes longer than `limit`. A future that is ready at once costs no timer.
pub async fn timeout<T>(limit: Duration, future: impl Future<Output = T>) -> Option<T> {
    let mut future = pin!(future);
    let mut timer = None;
    poll_fn(|context| match future.as_mut().poll(context) {
        Poll::Ready(value) => Poll::Ready(Some(value)),
        Poll::Pending if timer.get_or_insert_with(|| Timer::after(limit)).has_rung() => Poll::Ready(None),
        Poll::Pending => Poll::Pending,
    })
    .await
}
