//! The descriptors that scripts have opened. Any agent may use one; it is closed at the latest when its owner ends.

use super::Place;
use crate::errno::During;
use crate::sys;
use heddle_runtime::bind::{Call, Exports, FromJs, Result, Scope, ToJs, Value};
use heddle_runtime::messaging::{load_cargo, take_cargo};
use heddle_runtime::{Agent, CollectionGuard};
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::stat::Mode;
use parking_lot::Mutex;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

struct Entry {
    file: Arc<File>,
    owner: u64,
    /// Collecting the owner would close the descriptor under another agent.
    guard: Option<CollectionGuard>,
}

static OPEN: Mutex<BTreeMap<i32, Entry>> = Mutex::new(BTreeMap::new());

/// The owner of a descriptor that outlives the agent which opened it.
const NOBODY: u64 = 0;

/// An agent, or a message in which a handle is on its way to one.
struct Owner(u64);

impl Default for Owner {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(NOBODY + 1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let owned: Vec<_> = OPEN.lock().extract_if(.., |_, entry| entry.owner == self.0).collect();
        // Closing can block, so it happens outside the lock.
        drop(owned);
    }
}

/// A file that becomes the agent's as its number reaches the script. If it never does, it is closed.
struct Opened(File);

impl ToJs for Opened {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        let fd = self.0.as_raw_fd();
        let agent = Agent::current();
        let (owner, guard) = (agent.state::<Owner>().0, Some(agent.remote().prevent_collection()));
        OPEN.lock().insert(fd, Entry { file: Arc::new(self.0), owner, guard });
        fd.to_js(scope)
    }
}

/// A descriptor in use by one operation. A `close` meanwhile cannot hand its number to another file.
pub enum Descriptor {
    Ours(Arc<File>),
    Other(ManuallyDrop<File>),
}

impl<'s> FromJs<'s> for Descriptor {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        let fd = i32::from_js(scope, value)?;
        let ours = OPEN.lock().get(&fd).map(|entry| entry.file.clone());
        // A stale number may by now be one of the runtime's own: those give `EBADF`.
        Ok(ours.map_or_else(|| Self::Other(sys::borrow(if sys::is_inherited(fd) { fd } else { -1 })), Self::Ours))
    }
}

impl std::ops::Deref for Descriptor {
    type Target = File;

    fn deref(&self) -> &File {
        match self {
            Self::Ours(file) => file,
            Self::Other(file) => file,
        }
    }
}

pub fn install(exports: &mut Exports) {
    exports.function("open", |call| {
        let (path, flags, mode): (Place, _, _) = (call.arg(1)?, call.arg(2)?, call.arg(3)?);
        call.offload(0, move || open(&path, flags, mode).map(Opened))
    });
    exports.function("close", close);
    exports.function("closeWhenCollected", close_when_collected);
    exports.function("keepOpen", |call| {
        let fd: i32 = call.arg(0)?;
        call.state::<Handles>().watched.borrow_mut().remove(&fd);
        Ok(())
    });
    exports.function("setOwned", |call| {
        let fd: i32 = call.arg(0)?;
        set_owner(fd, if call.arg(1)? { call.state::<Owner>().0 } else { NOBODY });
        Ok(())
    });
    exports.function("sendWithPort", |call| {
        let (port, fd, carrier) = (call.arg(0)?, call.arg(1)?, Owner::default());
        OPEN.lock().entry(fd).and_modify(|entry| (entry.owner, entry.guard) = (carrier.0, None));
        load_cargo(port, (fd, carrier));
        Ok(())
    });
    exports.function("receiveFromPort", |call| {
        let (fd, _carrier): (i32, Owner) = take_cargo(call.arg(0)?)?;
        set_owner(fd, call.state::<Owner>().0);
        call.reply(fd)
    });
}

fn set_owner(fd: i32, owner: u64) {
    let guard = (owner != NOBODY).then(|| Agent::current().remote().prevent_collection());
    OPEN.lock().entry(fd).and_modify(|entry| (entry.owner, entry.guard) = (owner, guard));
}

/// A handle is so small that the process could run out of descriptors before V8 saw a reason to collect.
const HANDLES_BEFORE_COLLECTING: usize = 512;

/// A handle, and the file that it had when it was made.
type Watched = (v8::Weak<v8::Value>, Weak<File>);

/// The `FileHandle` objects that are the only way to their descriptors.
#[derive(Default)]
struct Handles {
    watched: RefCell<BTreeMap<i32, Watched>>,
    survivors: Cell<usize>,
}

fn close_when_collected(call: &mut Call) -> Result<()> {
    let (handle, fd): (Value, i32) = (call.arg(0)?, call.arg(1)?);
    let Some(file) = OPEN.lock().get(&fd).map(|entry| Arc::downgrade(&entry.file)) else { return Ok(()) };
    let expected = file.clone();
    let close = move |_: &mut v8::Isolate| {
        // The number may belong to another file by now.
        let entry = OPEN.lock().extract_if(fd..=fd, |_, entry| Arc::as_ptr(&entry.file) == expected.as_ptr()).next();
        drop(entry);
    };
    let handles = call.state::<Handles>();
    let weak = v8::Weak::with_finalizer(call.scope, handle, Box::new(close));
    let mut watched = handles.watched.borrow_mut();
    watched.insert(fd, (weak, file));
    if watched.len() >= HANDLES_BEFORE_COLLECTING.max(2 * handles.survivors.get()) {
        call.scope.low_memory_notification();
        watched.retain(|_, (_, file)| file.strong_count() > 0);
        handles.survivors.set(watched.len());
    }
    Ok(())
}

pub fn open(path: &Path, flags: i32, mode: u32) -> Result<File> {
    let flags = OFlag::from_bits_retain(flags) | OFlag::O_CLOEXEC;
    nix::fcntl::open(path, flags, Mode::from_bits_truncate(mode)).map(File::from).at("open", path)
}

fn close(call: &mut Call) -> Result<()> {
    let fd: i32 = call.arg(1)?;
    let entry = OPEN.lock().remove(&fd);
    call.offload(0, move || {
        match entry.map(|entry| Arc::into_inner(entry.file)) {
            Some(Some(file)) => nix::unistd::close(file).or_else(|e| if e == Errno::EINTR { Ok(()) } else { Err(e) }),
            // The last operation that uses it will close it.
            Some(None) => Ok(()),
            None => sys::close_inherited(fd),
        }
        .during("close")
    })
}
