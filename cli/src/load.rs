//! `heddle load`. `js/heddle/load/plan.js` combines its flags with the script's options.

use crate::k6_flags::{K6Flags, as_in_k6};
use crate::report::Files;
use heddle_load::Outputs;
use serde_json::{Value, json};

const MAX_SHARDS: u32 = 10_000;

#[derive(clap::Args)]
#[command(args_override_self = true, mut_args = as_in_k6)]
pub struct Load {
    /// A script whose default export is one iteration of a user, - for standard input, or a URL to request
    #[arg(value_hint = clap::ValueHint::FilePath, required_unless_present = "init")]
    #[arg(default_value_if("init", "true", "load-test.mjs"))]
    file: Option<String>,
    /// The script's own arguments
    #[arg(last = true)]
    args: Vec<String>,
    /// Write a first script to FILE [default: load-test.mjs], and run nothing
    #[arg(long)]
    init: bool,
    /// With --init, repeat the requests of this recording, without its cookies and credentials
    #[arg(long, value_name = "FILE", requires = "init")]
    har: Option<String>,
    /// Search for the highest rate at which the thresholds hold, from --rate, for --duration at each
    #[arg(long, conflicts_with_all = ["init", "iterations", "stages", "shard", "start_at", "no_thresholds", "Files"])]
    find_capacity: bool,
    /// This is one step of such a search
    #[arg(long, hide = true)]
    capacity_step: bool,
    /// How many users run at once; with --rate, the most that may
    #[arg(short = 'u', long, value_name = "N")]
    vus: Option<u32>,
    /// How long iterations keep starting, such as 30s or 1h15m
    #[arg(short, long, value_name = "TIME")]
    duration: Option<String>,
    /// How many iterations run, in all
    #[arg(short, long, value_name = "N")]
    iterations: Option<u32>,
    /// Ramp to TARGET users, or with --rate to that rate, over TIME; may be repeated
    #[arg(short, long = "stage", value_name = "TIME:TARGET", value_delimiter = ',', value_parser = stage)]
    stages: Vec<(String, f64)>,
    /// Start this many iterations a second, however long they take
    #[arg(long, value_name = "N", value_parser = amount)]
    rate: Option<f64>,
    /// With --rate, the most users that may run at once [default: --vus, or 10000]
    #[arg(long, value_name = "N")]
    max_vus: Option<u32>,
    /// Run share I (from 0) of the load, split N ways
    #[arg(long, value_name = "I/N", default_value = "0/1", value_parser = shard)]
    shard: (u32, u32),
    /// After setup, wait until this time: RFC 3339, or Unix seconds
    #[arg(long, value_name = "TIME")]
    start_at: Option<String>,
    /// How many threads run users [default: one for each available core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    workers: Option<u16>,
    /// Set an environment variable for the script
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// Tag every sample
    #[arg(long = "tag", value_name = "NAME=VALUE", value_parser = assignment)]
    tags: Vec<(String, String)>,
    #[command(flatten)]
    files: Files,
    /// Send metrics while the test runs: prometheus-rw[=URL], opentelemetry[=URL], csv=FILE or json[=FILE]; may be repeated
    #[arg(short, long, value_name = "KIND[=WHERE]", conflicts_with = "find_capacity")]
    out: Vec<String>,
    /// Leave the thresholds for `heddle report` to judge
    #[arg(long)]
    no_thresholds: bool,
    /// Print no summary
    #[arg(long)]
    no_summary: bool,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    k6: K6Flags,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0).ok_or("expected a number, 0 or more")
}

fn stage(text: &str) -> Result<(String, f64), &'static str> {
    let (duration, target) = text.split_once(':').ok_or("expected a time and a target, such as 30s:100")?;
    Ok((duration.into(), amount(target)?))
}

fn shard(text: &str) -> Result<(u32, u32), String> {
    let parsed = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    let shard = parsed.filter(|&(index, count)| index < count && count <= MAX_SHARDS);
    shard.ok_or_else(|| format!("expected I/N, with I from 0 to N-1 and N at most {MAX_SHARDS}"))
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

impl Load {
    /// Under the name `k6`, the script is k6's whatever it imports, and a URL is where to download it.
    pub fn record(self, is_k6: bool) -> Result<Value, String> {
        let defaults = Outputs {
            skip_thresholds: self.no_thresholds,
            skip_summary: self.no_summary,
            allow_missing: true,
            is_own_run: true,
            ..Outputs::default()
        };
        let file = self.file.unwrap_or_default();
        let is_url = file.starts_with("http://") || file.starts_with("https://");
        let is_file = !is_url && file != "-";
        if is_file && file.ends_with(".tar") {
            return Err(format!("{file} is an archive, which heddle does not read. Unpack it, and run its script."));
        }
        if is_k6 && is_file && !self.init {
            std::fs::metadata(&file).map_err(|error| format!("cannot read the script {file}: {error}"))?;
        }
        let source = (file == "-").then(|| std::io::read_to_string(std::io::stdin())).transpose();
        let source = source.map_err(|error| format!("cannot read the script on standard input: {error}"))?;
        let mut others = Vec::from_iter(is_file.then_some(("the script", file.as_str())));
        let streams = self.out.iter().filter_map(|out| out.strip_prefix("csv=").or(out.strip_prefix("json=")));
        others.extend(streams.filter(|path| !["", "-"].contains(path)).map(|path| ("--out", path)));
        heddle_load::prepare(self.files.outputs(defaults, &others)?);
        let data = json!({
            "target": (is_url && !is_k6).then_some(&file),
            "isK6": is_k6,
            "source": source,
            "k6": self.k6.given(),
            "init": self.init,
            "isCapacityStep": self.capacity_step,
            "har": self.har,
            "findCapacity": self.find_capacity,
            "vus": self.vus,
            "duration": self.duration,
            "iterations": self.iterations,
            "stages": self.stages,
            "rate": self.rate,
            "maxVUs": self.max_vus,
            "shard": self.shard,
            "startAt": self.start_at,
            "workers": self.workers,
            "env": self.env,
            "tags": self.tags,
            "quiet": self.quiet,
            "out": self.out,
            "noSummary": self.no_summary,
            "script": file,
        });
        // A script that is no file counts as being in the working folder.
        let url = if is_file { &file } else { "-" };
        Ok(json!({ "kind": "loadCoordinator", "url": url, "argv": self.args, "data": data }))
    }
}
