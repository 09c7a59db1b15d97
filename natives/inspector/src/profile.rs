//! `--cpu-prof`: one profile for each agent, from its start to its end or that of the process.

use crate::inspected::Inspected;
use crate::target::{self, Command};
use heddle_runtime::warn;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use v8::inspector::V8InspectorSession;

/// At the end of the process: how long to wait for another agent's profile. One that is blocked in a call never comes.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Profile {
    session: V8InspectorSession,
    answers: flume::Receiver<String>,
    path: PathBuf,
}

/// Returns the folder's absolute path, since a script may change the directory.
pub fn prepare(folder: &Path) -> io::Result<PathBuf> {
    std::fs::create_dir_all(folder)?;
    heddle_runtime::on_any_exit(save_all)?;
    folder.canonicalize()
}

fn save_all() {
    let own = Inspected::current();
    let ask = |target: std::sync::Arc<target::Target>| {
        let (answer, answered) = flume::bounded(0);
        target.send(Command::SaveProfile(answer));
        (target, answered)
    };
    let others = target::all().into_iter().filter(|target| own.as_ref().is_none_or(|own| own.target.id != target.id));
    let asked: Vec<_> = others.map(ask).collect();
    own.inspect(|own| own.save_profile());
    let mut deadline = Instant::now() + PATIENCE;
    for (target, answered) in asked {
        match answered.recv_deadline(deadline) {
            Err(flume::RecvTimeoutError::Timeout) => {
                warn(&format!("no CPU profile of {}: it is blocked", target.title))
            }
            _ => deadline = Instant::now() + PATIENCE,
        }
    }
}

impl Profile {
    pub fn start(inspected: &Inspected, folder: &Path) -> Self {
        let (sender, answers) = flume::unbounded();
        let session = inspected.connect(Box::new(move |answer| _ = sender.send(answer)));
        let (id, kind) = (inspected.target.id, &inspected.target.identity.kind);
        let path = folder.join(format!("heddle.{}.{id}.{kind}.cpuprofile", std::process::id()));
        let profile = Self { session, answers, path };
        profile.call("Profiler.enable");
        profile.call("Profiler.start");
        profile
    }

    fn call(&self, method: &str) -> serde_json::Value {
        self.session.dispatch_protocol_message(format!(r#"{{"id":1,"method":"{method}"}}"#).as_bytes().into());
        self.answers.drain().last().and_then(|answer| answer.parse().ok()).unwrap_or_default()
    }

    pub fn save(self) {
        let answer = self.call("Profiler.stop");
        let profile = answer.pointer("/result/profile").ok_or_else(|| io::Error::other(answer["error"].to_string()));
        if let Err(error) = profile.and_then(|profile| std::fs::write(&self.path, profile.to_string())) {
            warn(&format!("cannot write {}: {error}", self.path.display()));
        }
    }
}
