//! The process's lock manager: https://w3c.github.io/web-locks/#algorithms
//!
//! A [`Request`] is queued or held until it is dropped, so an agent that ends releases all of its locks.

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// UTF-16, since a name may hold lone surrogates.
pub type Name = Arc<[u16]>;

#[derive(Clone, Copy, PartialEq)]
pub enum Urgency {
    Wait,
    IfAvailable,
    Steal,
}

#[derive(Clone, Copy)]
pub enum News {
    Granted,
    Stolen,
}

/// Called with the manager locked, on any thread.
pub type Notify = Box<dyn Fn(News) + Send>;

struct Claim {
    shared: bool,
    client: u32,
    notify: Notify,
}

/// The claims on one name, each keyed by its order of arrival.
#[derive(Default)]
struct Resource {
    held: BTreeMap<u64, Claim>,
    waiting: BTreeMap<u64, Claim>,
}

impl Resource {
    fn admits(&self, shared: bool) -> bool {
        self.held.values().next().is_none_or(|holder| shared && holder.shared)
    }

    fn grant_waiting(&mut self) {
        while self.waiting.values().next().is_some_and(|claim| self.admits(claim.shared))
            && let Some((order, claim)) = self.waiting.pop_first()
        {
            (claim.notify)(News::Granted);
            self.held.insert(order, claim);
        }
    }
}

#[derive(Default)]
struct Manager {
    resources: HashMap<Name, Resource>,
    arrivals: u64,
}

static MANAGER: Lazy<Mutex<Manager>> = Lazy::new(Mutex::default);

pub struct Request {
    name: Name,
    order: u64,
}

impl Request {
    /// Returns the request and whether it holds the lock already, in which case `notify` hears no `Granted`.
    /// Returns nothing for [`Urgency::IfAvailable`] on a lock that is not.
    pub fn new(name: Name, shared: bool, urgency: Urgency, client: u32, notify: Notify) -> Option<(Request, bool)> {
        let mut manager = MANAGER.lock();
        manager.arrivals += 1;
        let order = manager.arrivals;
        let resource = manager.resources.entry(name.clone()).or_default();
        if urgency == Urgency::Steal {
            std::mem::take(&mut resource.held).into_values().for_each(|holder| (holder.notify)(News::Stolen));
        }
        let granted = urgency == Urgency::Steal || (resource.waiting.is_empty() && resource.admits(shared));
        if !granted && urgency == Urgency::IfAvailable {
            return None;
        }
        let claims = if granted { &mut resource.held } else { &mut resource.waiting };
        claims.insert(order, Claim { shared, client, notify });
        Some((Request { name, order }, granted))
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        let mut manager = MANAGER.lock();
        let Some(resource) = manager.resources.get_mut(&self.name) else { return };
        resource.held.remove(&self.order);
        resource.waiting.remove(&self.order);
        resource.grant_waiting();
        if resource.held.is_empty() {
            manager.resources.remove(&self.name);
        }
    }
}

pub fn has_claim(client: u32) -> bool {
    let manager = MANAGER.lock();
    let mut claims =
        manager.resources.values().flat_map(|resource| resource.held.values().chain(resource.waiting.values()));
    claims.any(|claim| claim.client == client)
}

pub struct Status {
    pub name: Name,
    pub shared: bool,
    pub client: u32,
    pub held: bool,
}

/// Every claim, oldest first.
pub fn query() -> Vec<Status> {
    let mut all = BTreeMap::new();
    for (name, resource) in &MANAGER.lock().resources {
        for (claims, held) in [(&resource.held, true), (&resource.waiting, false)] {
            for (&order, &Claim { shared, client, .. }) in claims {
                all.insert(order, Status { name: name.clone(), shared, client, held });
            }
        }
    }
    all.into_values().collect()
}
