//! `heddle serve`. Its options are described for their reader in `js/heddle/serve/supervisor.js`.

use serde_json::{Value, json};

const MAX_SECONDS: f64 = 86_400.0;

#[derive(clap::Args)]
pub struct Serve {
    /// A script that has `export default { fetch }`, listens for fetch events, or calls listen() on a Node server
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: String,
    /// The script's own arguments
    #[arg(last = true)]
    args: Vec<String>,
    /// The port to listen on; 0 picks a free one [default: $PORT, else the one given to listen(), else 8000]
    #[arg(long)]
    port: Option<u16>,
    /// The address to listen on [default: as listen() asks, else 127.0.0.1]
    #[arg(long)]
    host: Option<String>,
    /// How many workers serve [default: one for each available core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    workers: Option<u16>,
    /// Serve TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "key")]
    cert: Option<String>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<String>,
    /// Reload when a file of the program changes
    #[arg(long)]
    watch: bool,
    /// The largest request body or WebSocket message
    #[arg(long, value_name = "MIB", default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..))]
    max_body: u32,
    /// The most connections that each worker holds; more wait in the kernel's queue
    #[arg(long, value_name = "N", default_value_t = 50_000, value_parser = clap::value_parser!(u32).range(1..))]
    max_connections: u32,
    /// Each worker's limit on its heap, and on its ArrayBuffers [default: as for any worker]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    max_memory: Option<u32>,
    /// How long a client may keep its connection idle or stalled
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    timeout: f64,
    /// How long a worker's loop may be blocked before the worker is replaced
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    spin_limit: f64,
    /// How long a worker may take to load, install and activate, or to call listen()
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    start_timeout: f64,
    /// How long a worker that is being retired may take to finish its requests
    #[arg(long, value_name = "SECONDS", default_value = "25", value_parser = seconds)]
    drain_timeout: f64,
}

fn seconds(text: &str) -> Result<f64, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.01..=MAX_SECONDS).contains(seconds));
    seconds.ok_or_else(|| format!("expected a number of seconds from 0.01 to {MAX_SECONDS}"))
}

impl Serve {
    pub fn record(&self) -> Value {
        let data = json!({
            "host": self.host,
            "port": self.port,
            "workers": self.workers,
            "cert": self.cert,
            "key": self.key,
            "watch": self.watch,
            "maxBody": u64::from(self.max_body) << 20,
            "maxConnections": self.max_connections,
            "maxMemory": self.max_memory,
            "timeout": self.timeout,
            "spinLimit": self.spin_limit,
            "startTimeout": self.start_timeout,
            "drainTimeout": self.drain_timeout,
        });
        json!({ "kind": "serveSupervisor", "url": self.file, "argv": self.args, "data": data })
    }
}
