//! Named channels that every agent of the process can join.

use crate::port::Queue;
use crate::{Mailbox, Page, Port, Tally};
use once_cell::sync::Lazy;
use parking_lot::{Mutex, RwLock};
use std::collections::HashMap;
use std::sync::Arc;

/// The inboxes of one name, oldest first: the order in which HTML delivers.
type Members = Arc<RwLock<Vec<Inbox>>>;

struct Inbox {
    queue: Arc<Queue>,
    agent: u32,
    /// Its agent has joined more than once, and must give each message to all its members before the next.
    has_sibling: bool,
}

static CHANNELS: Lazy<Mutex<HashMap<Vec<u16>, Members>>> = Lazy::new(Mutex::default);

pub enum Refusal {
    QueueFull,
    OutOfMemory,
}

/// Membership of a channel, until dropped.
pub struct Member {
    name: Vec<u16>,
    members: Members,
    inbox: Arc<Queue>,
    /// The far end of the member's port, kept so that the port stays open.
    _sender: Port,
    copy: Box<Page>,
}

impl Member {
    /// Returns the membership, and the port on which the others' messages arrive.
    pub fn join(name: Vec<u16>, agent: u32) -> (Member, Port) {
        let (sender, receiver) = Port::pair();
        let inbox = receiver.incoming.clone();
        let mut channels = CHANNELS.lock();
        let members = channels.entry(name.clone()).or_default().clone();
        let mut inboxes = members.write();
        let siblings = inboxes.iter_mut().filter(|other| other.agent == agent);
        let has_sibling = siblings.map(|sibling| sibling.has_sibling = true).count() > 0;
        inboxes.push(Inbox { queue: inbox.clone(), agent, has_sibling });
        drop(inboxes);
        (Member { name, members, inbox, _sender: sender, copy: Box::default() }, receiver)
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
        for inbox in self.members.read().iter().filter(|inbox| !Arc::ptr_eq(&inbox.queue, &self.inbox)) {
            self.copy.copy_from(message).ok_or(Refusal::OutOfMemory)?;
            match inbox.queue.push(&mut self.copy, sender, inbox.has_sibling) {
                Ok(token) => sent(&inbox.queue.2, token),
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
        members.retain(|inbox| !Arc::ptr_eq(&inbox.queue, &self.inbox));
        if members.is_empty() {
            channels.remove(&self.name);
        }
    }
}
