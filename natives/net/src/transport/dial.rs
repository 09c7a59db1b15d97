//! From a host's name to a connected socket.

use super::Socket;
use crate::client::lookup_rules;
use crate::executor::Promise;
use crate::failure::{failure, from_io};
use crate::time::Timer;
use heddle_runtime::bind::Result;
use heddle_runtime::{Agent, io_pool};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::rc::Rc;
use std::task::Poll;
use std::time::{Duration, Instant};

/// How long an answer is reused. The system's resolver does not tell a record's own lifetime.
const NAME_LIFETIME: Duration = Duration::from_secs(5);
const MAX_NAMES: usize = 1024;
/// How long one address is tried alone before the next joins it (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);

type Lookup = Rc<Promise<Result<Vec<IpAddr>>>>;

#[derive(Default)]
struct Names(RefCell<FxHashMap<String, (Instant, Lookup)>>);

/// Runs `job` in the I/O pool's slow lane.
pub fn off_thread<T: Clone + Send + 'static>(
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Rc<Promise<Result<T>>> {
    let promise = Promise::new();
    let resolver = promise.clone();
    if let Err(error) = io_pool::submit(io_pool::Lane::Slow, job, move |_, outcome| resolver.resolve(outcome)) {
        promise.resolve(Err(error));
    }
    promise
}

pub async fn resolve(host: &str) -> Result<Vec<IpAddr>> {
    if let Ok(address) = host.parse() {
        return Ok(vec![address]);
    }
    let names = Agent::current().state::<Names>();
    let addresses = names.look_up(host).get().await;
    lookup_rules::choose(host, addresses.inspect_err(|_| drop(names.0.borrow_mut().remove(host)))?)
}

impl Names {
    fn look_up(&self, host: &str) -> Lookup {
        let mut names = self.0.borrow_mut();
        if let Some((asked, lookup)) = names.get(host)
            && asked.elapsed() < lookup_rules::lifetime().unwrap_or(NAME_LIFETIME)
        {
            return lookup.clone();
        }
        if names.len() >= MAX_NAMES {
            names.clear();
        }
        let name = host.to_owned();
        let lookup = off_thread(move || match (name.as_str(), 0).to_socket_addrs() {
            Ok(addresses) => Ok(alternate_families(addresses.map(|address| address.ip()).collect())),
            Err(error) => {
                Err(failure("ENOTFOUND", format!("Could not find {name}: {error}")).with_text("hostname", name))
            }
        });
        names.insert(host.to_owned(), (Instant::now(), lookup.clone()));
        lookup
    }
}

/// Keeps the resolver's order within IPv4 and IPv6, so that a family that is unreachable costs one head start.
fn alternate_families(addresses: Vec<IpAddr>) -> Vec<IpAddr> {
    let mut seen = [0, 0];
    let mut rank = |address: &IpAddr| {
        let count = &mut seen[usize::from(address.is_ipv4())];
        *count += 1;
        *count
    };
    let mut ranked: Vec<_> = addresses.into_iter().map(|address| (rank(&address), address)).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, address)| address).collect()
}

/// The first of `addresses` to answer.
pub async fn connect(addresses: Vec<IpAddr>, port: u16) -> Result<Socket> {
    let mut untried = addresses.into_iter().map(|address| SocketAddr::new(address, port));
    let mut attempts: Vec<(SocketAddr, Socket)> = Vec::new();
    let mut head_start: Option<Timer> = None;
    let mut last_error = failure("ENOTFOUND", "The host has no address");
    let describe = |error, address: SocketAddr| {
        from_io(&error, &format!("connect to {address}"))
            .with_text("address", address.ip().to_string())
            .with_number("port", port)
    };
    std::future::poll_fn(|_| {
        while let Some(index) = attempts.iter().position(|(_, socket)| socket.has_finished_connecting()) {
            let (address, socket) = attempts.remove(index);
            match socket.connected() {
                Ok(socket) => return Poll::Ready(Ok(socket)),
                Err(error) => (last_error, head_start) = (describe(error, address), None),
            }
        }
        while head_start.as_ref().is_none_or(Timer::has_rung)
            && let Some(address) = untried.next()
        {
            match Socket::connect(address) {
                Ok(socket) => {
                    attempts.push((address, socket));
                    head_start = Some(Timer::after(HEAD_START));
                }
                Err(error) => last_error = describe(error, address),
            }
        }
        if attempts.is_empty() { Poll::Ready(Err(last_error.clone())) } else { Poll::Pending }
    })
    .await
}
