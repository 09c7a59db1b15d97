//! Lets a pool start workers from any thread, so that it can replace one while its owner is busy.

use crate::directory;
use crate::limits::limits_at;
use crate::threads::{self, Job};
use heddle_parallel::Launcher;
use heddle_runtime::bind::{Binding, Call, Resource, Result};
use heddle_runtime::{Agent, Launch};
use std::sync::Arc;

pub const BINDING: Binding = Binding { name: "launcher", install: |exports| exports.function("create", create) };

/// `create(limits)`. Its agents keep nobody alive, and whoever starts one must end it.
fn create(call: &mut Call) -> Result<()> {
    let agent = Agent::current();
    let (limits, environment, program) = (limits_at(call, 0)?, agent.environment.clone(), directory::program());
    call.reply(Resource::new(Launcher(Arc::new(move |port, on_exit| {
        let remote = directory::enrol_in(program, None);
        let launch = Launch { remote: remote.clone(), environment: environment.copy(), port: Some(port), record: None };
        threads::start(Job { launch, limits, on_exit }).map(|()| remote)
    }))))
}
