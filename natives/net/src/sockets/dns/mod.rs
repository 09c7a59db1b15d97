//! For `node:dns`: the system's resolver, and DNS messages. The exchange with a server is in JavaScript.

mod message;
mod system;

use heddle_runtime::bind::Exports;

pub fn install(exports: &mut Exports) {
    exports.function("lookup", system::lookup);
    exports.function("lookupService", system::lookup_service);
    exports.function("encodeQuery", message::encode_query);
    exports.function("decodeAnswer", message::decode_answer);
}
