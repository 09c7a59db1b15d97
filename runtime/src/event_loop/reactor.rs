//! The loop's own `epoll`, created when an agent first watches a descriptor.

use crate::Agent;
use crate::bind::Scope;
use nix::poll::PollTimeout;
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags};
use nix::sys::eventfd::{EfdFlags, EventFd};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::rc::Rc;
use std::time::Duration;

/// The most descriptors served in one turn.
const EVENTS: usize = 256;
const BELL: u64 = 0;

type Handler = Rc<dyn Fn(&mut Scope, EpollFlags)>;

pub struct Reactor {
    epoll: Epoll,
    /// Tokens are never used twice, so an event that outlives its watch finds nothing.
    handlers: RefCell<FxHashMap<u64, Handler>>,
    last_token: Cell<u64>,
    /// The watch that each descriptor number now belongs to.
    owners: RefCell<FxHashMap<RawFd, u64>>,
    events: RefCell<Vec<EpollEvent>>,
    ready: Cell<usize>,
}

/// Stops watching when dropped. It holds nothing open.
#[must_use]
pub struct Watch {
    reactor: Rc<Reactor>,
    descriptor: RawFd,
    token: u64,
}

impl Agent {
    /// Calls `handler` in the poll phase whenever `descriptor` is ready.
    pub fn watch(
        &self,
        descriptor: BorrowedFd,
        interest: EpollFlags,
        handler: impl Fn(&mut Scope, EpollFlags) + 'static,
    ) -> io::Result<Watch> {
        let reactor = match self.reactor.get() {
            Some(reactor) => reactor,
            None => {
                let reactor = Reactor::new(self)?;
                self.reactor.get_or_init(|| Rc::new(reactor))
            }
        };
        let token = reactor.last_token.get() + 1;
        reactor.last_token.set(token);
        reactor.epoll.add(descriptor, EpollEvent::new(interest, token))?;
        reactor.handlers.borrow_mut().insert(token, Rc::new(handler));
        reactor.owners.borrow_mut().insert(descriptor.as_raw_fd(), token);
        Ok(Watch { reactor: reactor.clone(), descriptor: descriptor.as_raw_fd(), token })
    }
}

impl Reactor {
    fn new(agent: &Agent) -> io::Result<Self> {
        let epoll = Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)?;
        let bell = EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK)?;
        // Each write is an edge, so the bell never needs reading.
        epoll.add(&bell, EpollEvent::new(EpollFlags::EPOLLIN | EpollFlags::EPOLLET, BELL))?;
        agent.remote.mailbox().sleeper.ring_through(bell);
        Ok(Self {
            epoll,
            handlers: RefCell::default(),
            last_token: Cell::new(BELL),
            owners: RefCell::default(),
            events: RefCell::new(vec![EpollEvent::empty(); EVENTS]),
            ready: Cell::new(0),
        })
    }

    pub fn wait(&self, timeout: Option<Duration>) {
        // Edge-triggered events come only once, so those not yet dispatched must not be overwritten.
        if self.ready.get() == 0 {
            let rounded_up =
                |timeout: Duration| timeout.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(PollTimeout::MAX);
            let ready = self.epoll.wait(&mut self.events.borrow_mut(), timeout.map_or(PollTimeout::NONE, rounded_up));
            self.ready.set(ready.unwrap_or(0));
        }
    }

    pub fn dispatch(&self, agent: &Agent, scope: &mut Scope) {
        for event in &self.events.borrow()[..self.ready.take()] {
            let handler = self.handlers.borrow().get(&event.data()).cloned();
            if let Some(handler) = handler.filter(|_| !agent.is_ending()) {
                v8::scope!(let scope, scope);
                handler(scope, event.events());
            }
        }
    }

    pub fn clear(&self) {
        self.handlers.take();
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut owners = self.reactor.owners.borrow_mut();
        // If the descriptor was closed first, its number may be another watch's by now.
        if owners.get(&self.descriptor) == Some(&self.token) {
            owners.remove(&self.descriptor);
            #[allow(unsafe_code, reason = "a watch does not own its descriptor")]
            // SAFETY: the number is only passed to `epoll_ctl`, which fails if it is closed or not watched.
            let descriptor = unsafe { BorrowedFd::borrow_raw(self.descriptor) };
            _ = self.reactor.epoll.delete(descriptor);
        }
        drop(owners);
        let handler = self.reactor.handlers.borrow_mut().remove(&self.token);
        drop(handler);
    }
}
