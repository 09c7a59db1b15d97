//! Opens a `.node` file and starts its addon, and answers the addon's questions about where it runs.
#![allow(unsafe_code, reason = "calls the dynamic linker")]

use crate::abi::{Data, OrStatus, Out, VERSION, Value};
use crate::env::Env;
use crate::host::Host;
use heddle_runtime::bind::{Call, Error, Result};
use nix::libc;
use parking_lot::Mutex;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::OnceLock;

/// The version of an addon that names none.
const DEFAULT_VERSION: i32 = 8;
const EXPERIMENTAL_VERSION: i32 = i32::MAX;

type Register = extern "C" fn(&Env, Value) -> Value;

/// The start of `napi_module`.
#[repr(C)]
struct Module {
    version: i32,
    flags: u32,
    filename: *const c_char,
    register: Option<Register>,
}

thread_local!(static ANNOUNCED: Cell<Option<Option<Register>>> = const { Cell::new(None) });

/// An older addon announces itself only when the process first opens it, so that is kept for other agents.
static ANNOUNCEMENTS: Mutex<BTreeMap<usize, Option<Register>>> = Mutex::new(BTreeMap::new());

fn failure(message: String) -> Error {
    Error::new(message).code("ERR_DLOPEN_FAILED")
}

fn explain(path: &str, cause: &str) -> Error {
    let symbol = cause.split_once("undefined symbol: ").map_or("", |(_, symbol)| symbol);
    let begins = |prefixes: &[&str]| prefixes.iter().any(|prefix| symbol.starts_with(prefix));
    let interface = if begins(&["_ZN2v8", "_ZNK2v8", "_ZTVN2v8", "_ZN4node", "node_module_register"]) {
        "V8's own API"
    } else if begins(&["uv_"]) {
        "libuv"
    } else {
        return failure(cause.to_owned());
    };
    failure(format!("The addon {path} is built on {interface} ({symbol}), but heddle provides only Node-API"))
}

/// The library is never closed, since its threads and destructors may outlive any agent.
fn open(path: &str, flags: i32) -> Result<(Register, i32)> {
    let name = CString::new(path).map_err(|_| failure("The path of an addon cannot hold a zero byte".into()))?;
    let mut announcements = ANNOUNCEMENTS.lock();
    ANNOUNCED.take();
    // With lazy binding, a missing function would end the process at its first call.
    // SAFETY: the name is a C string. The script vouches for the code that this runs.
    let library = unsafe { libc::dlopen(name.as_ptr(), flags & !libc::RTLD_LAZY | libc::RTLD_NOW) };
    if library.is_null() {
        // SAFETY: a message, if there is one, is a C string that lasts until this thread's next call.
        let cause = unsafe { libc::dlerror().as_ref().map(|cause| CStr::from_ptr(cause).to_string_lossy()) };
        return Err(explain(path, &cause.unwrap_or_else(|| format!("{path} is not loaded").into())));
    }
    announcements.extend(ANNOUNCED.take().map(|register| (library.addr(), register)));
    // SAFETY: the library is open, and Node-API gives these names these types.
    let (register, version) = unsafe {
        let find = |symbol: &CStr| libc::dlsym(library, symbol.as_ptr());
        (
            std::mem::transmute::<*mut c_void, Option<Register>>(find(c"napi_register_module_v1")),
            std::mem::transmute::<*mut c_void, Option<extern "C" fn() -> i32>>(find(
                c"node_api_module_get_api_version_v1",
            )),
        )
    };
    let register = announcements.get(&library.addr()).copied().or(register.map(Some));
    let register = register.ok_or_else(|| failure(format!("Module did not self-register: '{path}'.")))?;
    let register = register.ok_or_else(|| failure(format!("Module has no declared entry point. It is {path}")))?;
    match version.map_or(DEFAULT_VERSION, |version| version()) {
        version @ (..=VERSION | EXPERIMENTAL_VERSION) => Ok((register, version)),
        version => Err(failure(format!("The addon {path} needs Node-API {version}, but heddle provides {VERSION}"))),
    }
}

/// What `exit` would do for an addon's `printf`, since heddle does not end through it.
fn flush_c_streams() {
    unsafe extern "C" {
        safe fn fcloseall() -> i32;
    }
    fcloseall();
}

/// `load(path, flags, url, exports, bufferPrototype, major, minor, patch)` returns the addon's exports.
/// The numbers are the version of Node that heddle reports.
pub fn load(call: &mut Call) -> Result<()> {
    let (path, flags, url): (String, i32, String) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let (exports, buffer_prototype): (v8::Local<v8::Value>, _) = (call.arg(3)?, call.arg(4)?);
    let numbers = [call.arg(5)?, call.arg(6)?, call.arg(7)?];
    NODE.get_or_init(|| NodeVersion { numbers, release: Data(c"node".as_ptr().cast_mut().cast()) });
    let (register, version) = open(&path, flags)?;
    heddle_runtime::on_exit(flush_c_streams);
    let host = Host::current().unwrap_or_else(|| Host::start(call.scope, buffer_prototype));
    let env = host.add_env(version, CString::new(url).unwrap_or_default());
    let returned = env.enter(|| register(env, exports.into())).ok_or(Error::THROWN)?;
    call.reply(returned.optional().unwrap_or(exports))
}

/// `napi_node_version`.
#[repr(C)]
struct NodeVersion {
    numbers: [u32; 3],
    release: Data,
}

static NODE: OnceLock<NodeVersion> = OnceLock::new();

export! {
    fn napi_module_register(module: Option<&Module>) {
        ANNOUNCED.set(module.map(|module| module.register));
    }

    /// Addons compare this with their own loop to learn whether they are in the main program. It is only an address:
    /// one that calls any other function of libuv is not loaded.
    fn uv_default_loop() -> Data {
        static MAIN_LOOP: u8 = 0;
        Data((&raw const MAIN_LOOP).cast_mut().cast())
    }
}

api! {
    plain fn napi_get_version(_, _, result: Out<u32>) {
        result.set(VERSION as u32)
    }

    plain fn napi_get_node_version(_, _, result: Out<&'static NodeVersion>) {
        result.set(NODE.get().or_fail()?)
    }

    plain fn node_api_get_module_file_name(env, _, result: Out<*const c_char>) {
        result.set(env.url.as_ptr())
    }

    plain fn napi_get_uv_event_loop(env, _, result: Out<Data>) {
        let own = Data(std::ptr::from_ref(env.host).cast_mut().cast());
        result.set(if env.host.remote.id() == 0 { uv_default_loop() } else { own })
    }
}
