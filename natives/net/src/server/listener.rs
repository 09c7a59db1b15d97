//! The listening socket, and the even spread of its connections.
//!
//! Whichever agent is free accepts. If another has fewer connections it offers the new one to that agent, and takes
//! it back unless it is collected promptly. The socket outlives every agent, so replacing one refuses nobody.

use super::{Phase, Server, connection};
use crate::failure::{failure, from_io};
use crate::time::sleep;
use crate::transport::{allow_many_sockets, probe_while_silent, tls};
use heddle_runtime::bind::{Call, Result, Scope};
use heddle_runtime::{Agent, Remote, Watch};
use nix::errno::Errno;
use nix::sys::epoll::EpollFlags;
use nix::sys::socket::{self, Backlog, SockFlag, sockopt};
use openssl::ssl::SslContext;
use parking_lot::Mutex;
use std::cell::RefCell;
use std::io;
use std::net::{TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

const ACCEPTS_PER_TURN: usize = 64;
const OFFER_TIMEOUT: Duration = Duration::from_millis(50);
/// The wait for a connection to close, when no more can be taken.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

static LISTENER: Mutex<Option<Arc<Listener>>> = Mutex::new(None);

struct Listener {
    socket: TcpListener,
    tls: Mutex<Option<SslContext>>,
    members: Mutex<Vec<Arc<Member>>>,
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

/// `listen(host, port, certificatePath, keyPath)` returns the address. Called again, it only rereads those files.
pub fn listen(call: &mut Call) -> Result<()> {
    let (host, port): (String, u16) = (call.arg(0)?, call.arg(1)?);
    let paths: Option<(String, String)> = call.arg::<Option<_>>(2)?.zip(call.arg(3)?);
    let tls = paths.map(|(certificate, key)| tls::server_config(certificate.as_ref(), key.as_ref())).transpose()?;
    let failed = |error| from_io(&error, &format!("listen on {host}, port {port}"));
    allow_many_sockets();
    let existing = LISTENER.lock().clone();
    let listener = match existing {
        Some(listener) => listener,
        None => {
            let socket = bind(&host, port).map_err(failed)?;
            Arc::new(Listener { socket, tls: Mutex::default(), members: Mutex::default() })
        }
    };
    *listener.tls.lock() = tls;
    let address = listener.socket.local_addr().map_err(failed)?;
    *LISTENER.lock() = Some(listener);
    call.reply(address.to_string())
}

/// The socket closes once every agent has stopped accepting.
pub fn stop_listening(_: &mut Call) -> Result<()> {
    LISTENER.lock().take();
    Ok(())
}

/// One agent's place at the listening socket.
pub struct Acceptor {
    member: Arc<Member>,
    watch: RefCell<Option<Watch>>,
    listener: RefCell<Option<Arc<Listener>>>,
}

impl Acceptor {
    pub fn join() -> Result<(Self, Option<SslContext>)> {
        let listener =
            LISTENER.lock().clone().ok_or_else(|| failure("ERR_SERVER_NOT_RUNNING", "Nothing is listening"))?;
        let remote = Agent::current().remote();
        let member = Arc::new(Member { remote, connections: AtomicUsize::new(0), is_stalled: AtomicBool::new(false) });
        let acceptor = Self { member, watch: RefCell::default(), listener: RefCell::new(Some(listener.clone())) };
        acceptor.resume().map_err(|error| from_io(&error, "accept connections"))?;
        listener.members.lock().push(acceptor.member.clone());
        let tls = listener.tls.lock().clone();
        Ok((acceptor, tls))
    }

    fn resume(&self) -> io::Result<()> {
        let Some(listener) = &*self.listener.borrow() else { return Ok(()) };
        let on_ready = |_: &mut Scope, _| Server::current().iter().for_each(|server| accept(server, ACCEPTS_PER_TURN));
        let interest = EpollFlags::EPOLLIN | EpollFlags::EPOLLEXCLUSIVE;
        self.watch.replace(Some(Agent::current().watch(listener.socket.as_fd(), interest, on_ready)?));
        Ok(())
    }

    pub fn stop(&self) {
        self.watch.take();
        if let Some(listener) = self.listener.take() {
            listener.members.lock().retain(|member| !Arc::ptr_eq(member, &self.member));
        }
    }
}

pub fn accept(server: &Rc<Server>, at_most: usize) {
    let acceptor = &server.acceptor;
    let Some(listener) = acceptor.listener.borrow().clone() else { return };
    for _ in 0..at_most {
        if acceptor.member.connections.load(Relaxed) >= server.max_connections {
            return pause(server.clone());
        }
        match socket::accept4(&listener.socket, SockFlag::SOCK_NONBLOCK | SockFlag::SOCK_CLOEXEC).map(TcpStream::from) {
            Ok(stream) => match listener.less_busy_than(&acceptor.member) {
                Some(assignment) => offer(server, stream, assignment),
                None => serve_here(server, stream),
            },
            Err(Errno::EMFILE | Errno::ENFILE | Errno::ENOBUFS | Errno::ENOMEM) => return pause(server.clone()),
            Err(_) => return,
        }
    }
}

fn pause(server: Rc<Server>) {
    server.acceptor.watch.take();
    crate::executor::spawn(async move {
        sleep(ACCEPT_PAUSE).await;
        if server.acceptor.resume().is_err() {
            pause(server);
        }
    });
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

fn serve_here(server: &Rc<Server>, stream: TcpStream) {
    server.spawn(connection::serve(server.clone(), stream, Assignment::new(&server.acceptor.member)));
}

fn offer(server: &Rc<Server>, stream: TcpStream, assignment: Assignment) {
    let other = assignment.0.clone();
    let offered = Arc::new(Mutex::new(Some((stream, assignment))));
    let kept = offered.clone();
    other.remote.post(move |_| {
        if let Some(server) = Server::current().filter(|server| server.phase.get() == Phase::Serving) {
            let mut offered = offered.lock();
            server.acceptor.member.is_stalled.store(false, Relaxed);
            offered.take().into_iter().for_each(|(stream, _assignment)| serve_here(&server, stream));
        }
    });
    let own = server.clone();
    server.spawn(async move {
        sleep(OFFER_TIMEOUT).await;
        let mut kept = kept.lock();
        if let Some((stream, _assignment)) = kept.take() {
            other.is_stalled.store(true, Relaxed);
            serve_here(&own, stream);
        }
    });
}
