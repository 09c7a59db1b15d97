//! Bodies in both directions, with backpressure, for the client and the server alike.

mod borrowed;
mod incoming;
mod outgoing;
mod source;

pub use incoming::{Arrived, Gatherer, Limits};
pub use outgoing::{Busy, Outgoing};
pub use source::Source;

pub fn install(exports: &mut heddle_runtime::bind::Exports) {
    exports.function("read", incoming::read);
    exports.function("cancelRead", incoming::cancel);
    exports.function("createPipe", outgoing::create_pipe);
    exports.function("writePipe", outgoing::write);
    exports.function("endPipe", outgoing::end);
}
