//! Named channels that every agent of the process can join.

use crate::port::Queue;
use crate::{Mailbox, Page, Port, Tally};
use once_cell::sync::Lazy;
use parking_lot::{Mutex, RwLock};
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

#[derive(Default)]
struct Members {
    /// Oldest first: the order in which HTML delivers.
    inboxes: BTreeMap<u64, Inbox>,
    joined: u64,
    /// For each agent, the first of its inboxes and how many it has.
    agents: HashMap<u32, (u64, usize)>,
}

struct Inbox {
    queue: Arc<Queue>,
    /// Its agent has joined more than once, and must give each message to all its members before the next.
    has_sibling: bool,
}

impl Members {
    fn add(&mut self, queue: Arc<Queue>, agent: u32) -> u64 {
        self.joined += 1;
        let (first, count) = self.agents.entry(agent).or_insert((self.joined, 0));
        *count += 1;
        if let Some(sibling) = self.inboxes.get_mut(first) {
            sibling.has_sibling = true;
        }
        self.inboxes.insert(self.joined, Inbox { queue, has_sibling: *count > 1 });
        self.joined
    }

    fn remove(&mut self, order: u64, agent: u32) {
        self.inboxes.remove(&order);
        if let Entry::Occupied(mut entry) = self.agents.entry(agent) {
            entry.get_mut().1 -= 1;
            if entry.get().1 == 0 {
                entry.remove();
            }
        }
    }
}

type Channel = Arc<RwLock<Members>>;

static CHANNELS: Lazy<Mutex<HashMap<Vec<u16>, Channel>>> = Lazy::new(Mutex::default);

pub enum Refusal {
    QueueFull,
    OutOfMemory,
}

/// Membership of a channel, until dropped.
pub struct Member {
    name: Vec<u16>,
    members: Channel,
    order: u64,
    agent: u32,
    /// The far end of the member's port, kept so that the port stays open.
    _sender: Port,
    copy: Box<Page>,
}

impl Member {
    /// Returns the membership, and the port on which the others' messages arrive.
    pub fn join(name: Vec<u16>, agent: u32) -> (Member, Port) {
        let (sender, receiver) = Port::pair();
        let mut channels = CHANNELS.lock();
        let members = channels.entry(name.clone()).or_default().clone();
        let order = members.write().add(receiver.incoming.clone(), agent);
        (Member { name, members, order, agent, _sender: sender, copy: Box::default() }, receiver)
    }

    /// Sends a copy to every other member; one that is full does not keep it from the rest.
    /// `sent` is called for each, with its token if it listens in the `sender`'s own agent.
    pub fn send(
        &mut self,
        message: &Page,
        sender: &Mailbox,
        mut sent: impl FnMut(&Tally, Option<u32>),
    ) -> Result<(), Refusal> {
        let mut outcome = Ok(());
        for (_, inbox) in self.members.read().inboxes.iter().filter(|(order, _)| **order != self.order) {
            self.copy.copy_from(message).ok_or(Refusal::OutOfMemory)?;
            match inbox.queue.push(&mut self.copy, sender, inbox.has_sibling, None) {
                Ok(token) => sent(&inbox.queue.tally, token),
                Err(_) => outcome = Err(Refusal::QueueFull),
            }
        }
        self.copy.clear();
        outcome
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        let mut channels = CHANNELS.lock();
        let mut members = self.members.write();
        members.remove(self.order, self.agent);
        if members.inboxes.is_empty() {
            channels.remove(&self.name);
        }
    }
}
