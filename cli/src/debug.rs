//! The flags that look inside a running program. `docs/debugging.md` is their manual.

use std::path::PathBuf;

const DEFAULT_HOST: &str = "127.0.0.1";
const DEFAULT_PORT: &str = "9229";

#[derive(clap::Args)]
#[command(next_help_heading = "Debugging")]
pub struct Debug {
    /// Let debuggers connect to every agent [default: 127.0.0.1:9229]
    #[arg(long, global = true, value_name = "HOST:PORT", value_parser = address)]
    #[arg(require_equals = true, num_args = 0..=1, default_missing_value = DEFAULT_PORT)]
    inspect: Option<String>,
    /// As --inspect, but wait for a debugger and pause at the first statement
    #[arg(long, global = true, value_name = "HOST:PORT", value_parser = address)]
    #[arg(require_equals = true, num_args = 0..=1, default_missing_value = DEFAULT_PORT, conflicts_with = "inspect")]
    inspect_brk: Option<String>,
    /// Write a CPU profile of each agent
    #[arg(long, global = true)]
    cpu_prof: bool,
    /// As --cpu-prof, into this folder [default: the current one]
    #[arg(long, global = true, value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    cpu_prof_dir: Option<PathBuf>,
    /// Write a trace of every thread's tasks and messages, for Perfetto
    #[arg(long, global = true, value_name = "FILE", value_hint = clap::ValueHint::FilePath, value_parser = trace_file)]
    trace: Option<PathBuf>,
    /// The size at which the trace stops [default: 256]
    #[arg(long, global = true, value_name = "MIB", requires = "trace", value_parser = clap::value_parser!(u32).range(1..))]
    trace_limit: Option<u32>,
}

/// Either half may be left out.
fn address(text: &str) -> Result<String, &'static str> {
    let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        Some(halves) => halves,
        None if text.bytes().all(|byte| byte.is_ascii_digit()) => ("", text),
        None => (text, DEFAULT_PORT),
    };
    let port: u16 = port.parse().map_err(|_| "expected HOST:PORT, HOST or PORT, with a port from 0 to 65535")?;
    Ok(format!("{}:{port}", if host.is_empty() { DEFAULT_HOST } else { host }))
}

/// `heddle --trace app.js input` must not overwrite the program.
fn trace_file(text: &str) -> Result<PathBuf, &'static str> {
    let is_script = ["js", "mjs", "cjs", "ts", "mts", "cts"].iter().any(|end| text.ends_with(&format!(".{end}")));
    if is_script {
        Err("this is where the trace is written, such as trace.json, not the program")
    } else {
        Ok(text.into())
    }
}

impl Debug {
    pub fn is_wanted(&self) -> bool {
        let has_path = self.cpu_prof_dir.is_some() || self.trace.is_some();
        has_path || self.cpu_prof || self.inspect.is_some() || self.inspect_brk.is_some()
    }

    /// The error is a message for the user.
    pub fn start(self) -> Result<(), String> {
        const DEFAULT_TRACE_MIB: u32 = 256;
        let breaks_at_start = self.inspect_brk.is_some();
        let address = self.inspect_brk.or(self.inspect);
        let profile_folder = self.cpu_prof_dir.or_else(|| self.cpu_prof.then(|| ".".into()));
        if let Some(path) = self.trace {
            let most_bytes = u64::from(self.trace_limit.unwrap_or(DEFAULT_TRACE_MIB)) << 20;
            heddle_runtime::trace::start(&path, most_bytes)
                .map_err(|error| format!("cannot write a trace to {}: {error}", path.display()))?;
        }
        if address.is_some() || profile_folder.is_some() {
            heddle_inspector::start(heddle_inspector::Options { address, breaks_at_start, profile_folder })?;
        }
        Ok(())
    }
}
