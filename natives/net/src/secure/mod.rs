//! The native half of `node:tls`. `js/bindings/tls.d.ts` describes each function.

mod connection;
mod context;
mod details;
mod hooks;
mod sys;

use heddle_crypto::with_library;
use heddle_runtime::bind::Exports;

pub fn install(exports: &mut Exports) {
    macro_rules! functions {
        ($($name:literal => $native:path,)*) => {
            $(exports.function($name, |call| with_library(|| $native(call)));)*
        };
    }
    functions! {
        "createContext" => context::create,
        "configure" => context::configure,
        "setSessionTimeout" => context::set_session_timeout,
        "identity" => context::identity,
        "cipherNames" => context::cipher_names,
        "listRoots" => context::list_roots,
        "chooseRoots" => context::choose_roots,
        "start" => connection::start,
        "shakeHands" => connection::shake_hands,
        "answerHello" => connection::answer_hello,
        "answerPsk" => connection::answer_psk,
        "useIdentity" => connection::use_identity,
        "release" => connection::release,
        "renegotiate" => connection::renegotiate,
        "setMaxFragment" => connection::set_max_fragment,
        "logKeys" => connection::log_keys,
        "writeBelow" => connection::write_below,
        "detail" => details::detail,
        "exportKeys" => details::export_keys,
    }
    exports.function("poll", connection::poll);
    exports.function("feed", connection::feed);
    exports.function("decrypt", connection::decrypt);
    exports.function("encrypt", connection::encrypt);
    exports.function("takeOutput", connection::take_output);
}
