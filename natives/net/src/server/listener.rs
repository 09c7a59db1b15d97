//! The listening sockets, and the even spread of their connections.
//!
//! Whichever agent is free accepts. If another has fewer connections it offers the new one to that agent, and takes
//! it back unless it is collected promptly. A socket outlives every agent, so replacing one refuses nobody.

use crate::executor;
use crate::failure::{failure, from_io};
use crate::time::sleep;
use crate::transport::{allow_many_sockets, probe_while_silent};
use heddle_runtime::bind::{Call, Result, Scope};
use heddle_runtime::{Agent, Remote, Watch};
use nix::errno::Errno;
use nix::sys::epoll::EpollFlags;
use nix::sys::socket::{self, Backlog, SockFlag, sockopt};
use parking_lot::Mutex;
use slab::Slab;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::net::TcpListener;
use std::os::fd::{AsFd, OwnedFd};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

const ACCEPTS_PER_TURN: usize = 64;
const OFFER_TIMEOUT: Duration = Duration::from_millis(50);
/// The wait for a connection to close, when no more can be taken.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// By the number that the supervisor gave each.
static LISTENERS: Mutex<BTreeMap<u32, Arc<Listener>>> = Mutex::new(BTreeMap::new());

struct Listener {
    socket: OwnedFd,
    members: Arc<Mutex<Vec<Arc<Member>>>>,
}

/// An accepting agent, as the others see it.
struct Member {
    remote: Remote,
    connections: AtomicUsize,
    /// It has let an offer lapse, and its loop has not turned since.
    is_stalled: AtomicBool,
}

/// An accepted connection, counted against one agent until it is dropped.
pub struct Assignment(Arc<Member>);

impl Assignment {
    fn new(member: &Arc<Member>) -> Self {
        member.connections.fetch_add(1, Relaxed);
        Self(member.clone())
    }
}

impl Drop for Assignment {
    fn drop(&mut self) {
        self.0.connections.fetch_sub(1, Relaxed);
    }
}

fn bind(host: &str, port: u16) -> io::Result<TcpListener> {
    let listener = TcpListener::bind((host.trim_matches(['[', ']']), port))?;
    listener.set_nonblocking(true)?;
    // Accepted sockets inherit it.
    socket::setsockopt(&listener, sockopt::TcpNoDelay, &true)?;
    probe_while_silent(&listener)?;
    socket::listen(&listener, Backlog::MAXALLOWABLE)?;
    Ok(listener)
}

/// If it takes the place of another socket, the agents that accept from that one still get their share.
fn register(id: u32, socket: OwnedFd) {
    allow_many_sockets();
    let mut listeners = LISTENERS.lock();
    let members = listeners.get(&id).map(|listener| listener.members.clone()).unwrap_or_default();
    listeners.insert(id, Arc::new(Listener { socket, members }));
}

/// `listen(id, host, port)` returns the address.
pub fn listen(call: &mut Call) -> Result<()> {
    let (id, host, port): (u32, String, u16) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let failed = |error| from_io(&error, &format!("listen on {host}, port {port}"));
    let socket = bind(&host, port).map_err(failed)?;
    let address = socket.local_addr().map_err(failed)?;
    register(id, socket.into());
    call.reply(address.to_string())
}

/// `share(id, socket)` has agents accept from a duplicate of a socket that node:net opened.
pub fn share(call: &mut Call) -> Result<()> {
    let socket = crate::sockets::duplicate_descriptor(call.arg(1)?);
    register(call.arg(0)?, socket.map_err(|error| from_io(&error, "share a listening socket"))?);
    Ok(())
}

/// `stopListening(id)`. The socket closes once every agent has stopped accepting.
pub fn stop_listening(call: &mut Call) -> Result<()> {
    let id: u32 = call.arg(0)?;
    LISTENERS.lock().remove(&id);
    Ok(())
}

/// A connection on its way to another agent. Whoever takes it out serves it.
type Offer = Arc<Mutex<Option<(OwnedFd, Assignment)>>>;

/// One agent's place at a listening socket.
pub struct Acceptor {
    member: Arc<Member>,
    max_connections: usize,
    serve: Box<dyn Fn(OwnedFd, Assignment)>,
    watch: RefCell<Option<Watch>>,
    listener: RefCell<Option<Arc<Listener>>>,
    offers: RefCell<Slab<Offer>>,
}

/// Those of this agent that have not stopped.
#[derive(Default)]
struct Acceptors(RefCell<Vec<Rc<Acceptor>>>);

impl Acceptor {
    /// `serve` is given this agent's connections. It must not run a script.
    pub fn join(id: u32, max_connections: usize, serve: impl Fn(OwnedFd, Assignment) + 'static) -> Result<Rc<Self>> {
        let listener = LISTENERS.lock().get(&id).cloned();
        let listener = listener.ok_or_else(|| failure("ERR_SERVER_NOT_RUNNING", "Nothing is listening"))?;
        let remote = Agent::current().remote();
        let acceptor = Rc::new(Self {
            member: Arc::new(Member { remote, connections: AtomicUsize::new(0), is_stalled: AtomicBool::new(false) }),
            max_connections,
            serve: Box::new(serve),
            watch: RefCell::default(),
            listener: RefCell::new(Some(listener.clone())),
            offers: RefCell::default(),
        });
        acceptor.resume().map_err(|error| from_io(&error, "accept connections"))?;
        listener.members.lock().push(acceptor.member.clone());
        Agent::current().state::<Acceptors>().0.borrow_mut().push(acceptor.clone());
        Ok(acceptor)
    }

    fn of(member: &Arc<Member>) -> Option<Rc<Self>> {
        let agent = Agent::current();
        let acceptors = agent.state::<Acceptors>();
        acceptors.0.borrow().iter().find(|acceptor| Arc::ptr_eq(&acceptor.member, member)).cloned()
    }

    fn resume(self: &Rc<Self>) -> io::Result<()> {
        let Some(listener) = &*self.listener.borrow() else { return Ok(()) };
        let own = Rc::downgrade(self);
        let on_ready = move |_: &mut Scope, _| own.upgrade().iter().for_each(|own| own.accept(ACCEPTS_PER_TURN));
        let interest = EpollFlags::EPOLLIN | EpollFlags::EPOLLEXCLUSIVE;
        self.watch.replace(Some(Agent::current().watch(listener.socket.as_fd(), interest, on_ready)?));
        Ok(())
    }

    /// Stops, and leaves no connection behind. `serve` is not called after this returns.
    pub fn leave(self: &Rc<Self>) {
        // A connection in the queue may have woken this agent alone.
        self.watch.take();
        self.accept(usize::MAX);
        self.stop();
        Agent::current().state::<Acceptors>().0.borrow_mut().retain(|acceptor| !Rc::ptr_eq(acceptor, self));
        for (_, offer) in self.offers.borrow().iter() {
            self.collect(offer);
        }
    }

    pub fn stop(&self) {
        self.watch.take();
        if let Some(listener) = self.listener.take() {
            listener.members.lock().retain(|member| !Arc::ptr_eq(member, &self.member));
        }
    }

    fn accept(self: &Rc<Self>, at_most: usize) {
        let Some(listener) = self.listener.borrow().clone() else { return };
        for _ in 0..at_most {
            if self.member.connections.load(Relaxed) >= self.max_connections {
                return self.pause();
            }
            match socket::accept4(&listener.socket, SockFlag::SOCK_NONBLOCK | SockFlag::SOCK_CLOEXEC) {
                Ok(stream) => match listener.less_busy_than(&self.member) {
                    Some(assignment) => self.offer(stream, assignment),
                    None => (self.serve)(stream, Assignment::new(&self.member)),
                },
                Err(Errno::EMFILE | Errno::ENFILE | Errno::ENOBUFS | Errno::ENOMEM) => return self.pause(),
                Err(_) => return,
            }
        }
    }

    fn pause(self: &Rc<Self>) {
        self.watch.take();
        let own = self.clone();
        executor::spawn(async move {
            sleep(ACCEPT_PAUSE).await;
            if own.resume().is_err() {
                own.pause();
            }
        });
    }

    /// Serves the connection if it is still there.
    fn collect(&self, offer: &Offer) {
        if let Some((stream, _assignment)) = offer.lock().take() {
            (self.serve)(stream, Assignment::new(&self.member));
        }
    }

    fn offer(self: &Rc<Self>, stream: OwnedFd, assignment: Assignment) {
        let other = assignment.0.clone();
        let offer = Arc::new(Mutex::new(Some((stream, assignment))));
        let key = self.offers.borrow_mut().insert(offer.clone());
        let receiver = other.clone();
        other.remote.post(move |_| {
            if let Some(acceptor) = Self::of(&receiver).filter(|acceptor| acceptor.listener.borrow().is_some()) {
                acceptor.collect(&offer);
                receiver.is_stalled.store(false, Relaxed);
            }
        });
        let own = self.clone();
        executor::spawn(async move {
            sleep(OFFER_TIMEOUT).await;
            let offer = own.offers.borrow_mut().remove(key);
            // Marked under the offer's lock, so that a late receiver clears the mark after it was set.
            if offer.lock().as_ref().inspect(|_| other.is_stalled.store(true, Relaxed)).is_some() {
                own.collect(&offer);
            }
        });
    }
}

impl Drop for Acceptor {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Listener {
    fn less_busy_than(&self, own: &Member) -> Option<Assignment> {
        let load = |member: &Member| member.connections.load(Relaxed);
        let members = self.members.lock();
        let least_busy =
            members.iter().filter(|member| !member.is_stalled.load(Relaxed)).min_by_key(|member| load(member));
        least_busy.filter(|member| load(member) < load(own)).map(Assignment::new)
    }
}
