//! A socket on its way to another agent. A port owns it meanwhile, so a message that is dropped closes it.

use super::{SocketFile, Sockets, errno_of, reply};
use heddle_runtime::bind::{Bytes, Exports, List};
use heddle_runtime::messaging::{load_cargo, take_cargo};
use std::os::fd::OwnedFd;

struct Parcel {
    file: Option<SocketFile>,
    descriptor: OwnedFd,
    /// The state of the script's object, and the bytes that it had buffered.
    state: String,
    buffers: Vec<Bytes>,
}

pub fn install(exports: &mut Exports) {
    exports.function("sendWithPort", |call| {
        let (id, port, state, List(buffers)) = (call.arg(0)?, call.arg(1)?, call.arg(2)?, call.arg(3)?);
        let sockets = call.state::<Sockets>();
        let copy = sockets.with_descriptor(id, |descriptor| descriptor.try_clone_to_owned().map_err(errno_of));
        let outcome = copy.map(|descriptor| {
            let file = sockets.entries.borrow_mut()[id as usize].file.take();
            load_cargo(port, Parcel { file, descriptor, state, buffers });
            0
        });
        reply(call, outcome)
    });
    exports.function("receiveFromPort", |call| {
        let (parcel, sockets): (Parcel, _) = (take_cargo(call.arg(0)?)?, call.state::<Sockets>());
        let id = sockets.insert(parcel.descriptor);
        sockets.entries.borrow_mut()[id as usize].file = parcel.file;
        call.reply((id, parcel.state, List(parcel.buffers)))
    });
}
