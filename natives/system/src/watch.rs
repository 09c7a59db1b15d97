//! Changes to files, for `fs.watch`. An agent has one inotify instance, since the system allows a user few of them.

use crate::errno::During;
use heddle_runtime::bind::{Bytes, Call, Callback, Exports, Result, Scope};
use heddle_runtime::{Agent, Watch};
use inotify::{EventMask, Inotify, WatchDescriptor, WatchMask};
use nix::sys::epoll::EpollFlags;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const INTERESTS: WatchMask = WatchMask::ATTRIB
    .union(WatchMask::MODIFY)
    .union(WatchMask::CREATE)
    .union(WatchMask::DELETE)
    .union(WatchMask::DELETE_SELF)
    .union(WatchMask::MOVE)
    .union(WatchMask::MOVE_SELF);

struct Instance {
    /// First, so that it is dropped while the descriptor is still open.
    _polling: Watch,
    inotify: Inotify,
    watched: HashMap<i32, WatchDescriptor>,
}

#[derive(Default)]
struct Watching(RefCell<Option<Instance>>);

pub fn install(exports: &mut Exports) {
    exports.function("add", add);
    exports.function("remove", |call| {
        let id: i32 = call.arg(0)?;
        if let Some(instance) = &mut *call.state::<Watching>().0.borrow_mut() {
            // It fails only if the file is gone, and the watch with it.
            let _ = instance.watched.remove(&id).map(|watch| instance.inotify.watches().remove(watch));
        }
        Ok(())
    });
}

/// `add(path, callback)`: an id that is the same for the same file. The first call's callback gets every event.
fn add(call: &mut Call) -> Result<()> {
    let (Bytes(path), callback): (Bytes, Callback) = (call.arg(0)?, call.arg(1)?);
    let path = Path::new(OsStr::from_bytes(&path));
    let watching = call.state::<Watching>();
    let mut slot = watching.0.borrow_mut();
    let instance = match &mut *slot {
        Some(instance) => instance,
        empty => empty.insert(open(callback).at("watch", path)?),
    };
    let watch = instance.inotify.watches().add(path, INTERESTS).at("watch", path)?;
    let id = watch.get_watch_descriptor_id();
    instance.watched.insert(id, watch);
    call.reply(id)
}

fn open(callback: Callback) -> std::io::Result<Instance> {
    let inotify = Inotify::init()?;
    let on_ready = move |scope: &mut Scope, _| deliver(scope, &callback);
    let polling = Agent::current().watch(inotify.as_fd(), EpollFlags::EPOLLIN, on_ready)?;
    Ok(Instance { _polling: polling, inotify, watched: HashMap::new() })
}

fn deliver(scope: &mut Scope, callback: &Callback) {
    let mut buffer = [0; 8192];
    let watching = Agent::current().state::<Watching>();
    let events = watching.0.borrow_mut().as_mut().and_then(|instance| instance.inotify.read_events(&mut buffer).ok());
    for event in events.into_iter().flatten() {
        let kind = match event.mask {
            mask if mask.contains(EventMask::Q_OVERFLOW) => "overflow",
            mask if mask.contains(EventMask::IGNORED) => "gone",
            mask if mask.intersects(EventMask::ATTRIB | EventMask::MODIFY) => "change",
            _ => "rename",
        };
        let name = event.name.map(|name| Bytes(name.as_bytes().to_vec()));
        callback.run(scope, (event.wd.get_watch_descriptor_id(), kind, name, event.mask.contains(EventMask::ISDIR)));
    }
}
