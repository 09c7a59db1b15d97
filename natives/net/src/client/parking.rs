//! hyper keeps about 30 KiB for each HTTP/1 connection. Once an agent has many idle ones, as it has in a load test,
//! further ones wait as bare streams.

use super::pool::{IDLE_LIMIT, Slot};
use crate::executor::{self, TaskId};
use crate::time::timeout;
use crate::transport::Stream;
use std::cell::RefCell;
use std::future::poll_fn;
use std::io::{ErrorKind, Read};
use std::rc::{Rc, Weak};
use std::task::Poll;

const MAX_PERMITS: usize = 128;

thread_local! {
    static PERMITS: Rc<()> = Rc::new(());
}

/// The right of one idle connection to keep its buffers.
pub struct BufferPermit(#[expect(dead_code, reason = "only its count matters")] Rc<()>);

impl BufferPermit {
    pub fn claim() -> Option<Self> {
        PERMITS.with(|claims| (Rc::strong_count(claims) <= MAX_PERMITS).then(|| Self(claims.clone())))
    }
}

pub struct Parked {
    pub slot: Rc<Slot>,
    stream: Rc<RefCell<Option<Stream>>>,
    watcher: TaskId,
}

impl Parked {
    pub fn new(stream: Stream, slot: Rc<Slot>) -> Self {
        let stream = Rc::new(RefCell::new(Some(stream)));
        Self { slot, watcher: executor::spawn(watch(Rc::downgrade(&stream))), stream }
    }

    /// Nothing if it has closed meanwhile.
    pub fn into_stream(self) -> Option<Stream> {
        self.stream.take()
    }
}

impl Drop for Parked {
    fn drop(&mut self) {
        close(&self.stream);
        executor::cancel(self.watcher);
    }
}

fn close(stream: &RefCell<Option<Stream>>) {
    if let Some(mut stream) = stream.take() {
        _ = stream.finish_tls();
    }
}

/// Closes the stream when its server does, or sends anything unasked, or it has been idle for long.
async fn watch(stream: Weak<RefCell<Option<Stream>>>) {
    let is_quiet =
        |stream: &mut Stream| stream.read(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
    let disturbed = poll_fn(|_| {
        let is_waiting = stream.upgrade().is_some_and(|stream| stream.borrow_mut().as_mut().is_some_and(is_quiet));
        if is_waiting { Poll::Pending } else { Poll::Ready(()) }
    });
    timeout(IDLE_LIMIT, disturbed).await;
    stream.upgrade().inspect(|stream| close(stream));
}
