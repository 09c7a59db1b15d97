//! V8's inspector in every agent: `--inspect` and `--cpu-prof`.
//!
//! Each agent is a `target`, which other threads send commands to and whose own thread runs them in `inspected`.
//! `server` accepts debuggers, and each `client` has a thread that routes its messages to targets.

mod callbacks;
mod client;
mod console;
mod inspected;
mod profile;
mod server;
mod session;
mod socket;
mod target;

use heddle_runtime::bind::{Binding, Scope};
use heddle_runtime::{Identity, Observer};
use inspected::Inspected;
use once_cell::sync::OnceCell;
use std::net::SocketAddr;
use std::path::PathBuf;

pub const BINDINGS: &[Binding] = &[Binding { name: "inspector", install: session::install }];

pub struct Options {
    /// Where debuggers connect, as `HOST:PORT`.
    pub address: Option<String>,
    /// The main program waits for a debugger, and then pauses at its first statement.
    pub breaks_at_start: bool,
    /// Where each agent's CPU profile goes.
    pub profile_folder: Option<PathBuf>,
}

struct Settings {
    address: Option<SocketAddr>,
    breaks_at_start: bool,
    profile_folder: Option<PathBuf>,
}

static SETTINGS: OnceCell<Settings> = OnceCell::new();

/// Call before the first agent starts. The error is a message for the user.
pub fn start(Options { address, breaks_at_start, profile_folder }: Options) -> Result<(), String> {
    let prepare = |folder: PathBuf| {
        profile::prepare(&folder).map_err(|error| format!("cannot write profiles to {}: {error}", folder.display()))
    };
    let listen = |address: String| {
        server::listen(&address).map_err(|error| format!("cannot listen for debuggers on {address}: {error}"))
    };
    let (profile_folder, address) = (profile_folder.map(prepare).transpose()?, address.map(listen).transpose()?);
    target::repeat_terminations().map_err(|error| format!("cannot start a thread: {error}"))?;
    SETTINGS.get_or_init(|| Settings { address, breaks_at_start, profile_folder });
    heddle_runtime::observe(Observer {
        begin,
        before_script,
        end: Inspected::end,
        note_loading: inspected::note_loading,
        wants_source_maps: address.is_some(),
    });
    Ok(())
}

fn begin(scope: &mut Scope, identity: &Identity) {
    let Some(settings) = SETTINGS.get() else { return };
    let inspected = Inspected::begin(scope, identity, settings.profile_folder.as_deref());
    if let Some(address) = settings.address {
        // This fails only if the agent is being terminated.
        _ = console::mirror(scope);
        let target = &inspected.target;
        match target.is_main() {
            true => server::announce(address, target),
            false => inspected.wait_for(scope, &client::introduce(target)),
        }
        if target.is_main() && settings.breaks_at_start {
            inspected.wait_for_any(scope);
        }
    }
    inspected.heed_termination();
}

fn before_script() {
    let breaks = SETTINGS.get().is_some_and(|settings| settings.breaks_at_start);
    if let Some(inspected) = Inspected::current().filter(|inspected| breaks && inspected.target.is_main()) {
        inspected.break_at_start();
    }
}
