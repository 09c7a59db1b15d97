//! Those of k6's flags that set one of its options. `js/heddle/k6/options.js` checks their values.

use clap::{Arg, ArgAction, value_parser};
use serde_json::Value;

const K6_ONLY: &str = "For k6 scripts";

#[derive(clap::Args, serde::Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(dead_code, reason = "some flags are only accepted")]
pub struct K6Flags {
    /// Send this as the User-Agent header
    #[arg(long, value_name = "TEXT")]
    user_agent: Option<String>,
    /// Accept any certificate
    #[arg(long)]
    #[serde(rename = "insecureSkipTLSVerify")]
    insecure_skip_tls_verify: Option<bool>,
    /// Open new connections in each iteration
    #[arg(long)]
    #[serde(rename = "noVUConnectionReuse")]
    no_vu_connection_reuse: Option<bool>,
    /// Receive bodies, but give the script none
    #[arg(long)]
    discard_response_bodies: Option<bool>,
    /// Do not run setup()
    #[arg(long)]
    no_setup: Option<bool>,
    /// Do not run teardown()
    #[arg(long)]
    no_teardown: Option<bool>,
    /// What the summary shows of each trend, such as avg,p(99)
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    summary_trend_stats: Option<Vec<String>>,
    /// Show the times of trends in s, ms or us
    #[arg(long, value_name = "UNIT")]
    summary_time_unit: Option<String>,
    /// Print no colours
    #[arg(long)]
    no_color: Option<bool>,
    /// Read options from this JSON file [default: ~/.config/k6/config.json]
    #[arg(short, long, value_name = "FILE", help_heading = K6_ONLY)]
    config: Option<String>,
    /// Run one of several equal parts of the test, such as 1/4:2/4
    #[arg(long, value_name = "FROM:TO", help_heading = K6_ONLY)]
    execution_segment: Option<String>,
    /// Follow at most this many redirects [default: 10]
    #[arg(long, value_name = "N", help_heading = K6_ONLY)]
    max_redirects: Option<u32>,
    /// The most requests of an http.batch at once [default: 20]
    #[arg(long, value_name = "N", help_heading = K6_ONLY)]
    batch: Option<u32>,
    /// The same, for each host [default: 6]
    #[arg(long, value_name = "N", help_heading = K6_ONLY)]
    batch_per_host: Option<u32>,
    /// The most requests a second
    #[arg(long, value_name = "N", help_heading = K6_ONLY)]
    rps: Option<u32>,
    /// Log requests and responses; with =full, their bodies too
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "headers", value_name = "WHAT", help_heading = K6_ONLY)]
    http_debug: Option<String>,
    /// Open a new connection for each request
    #[arg(long, help_heading = K6_ONLY)]
    no_connection_reuse: Option<bool>,
    /// A user rests for what an iteration leaves of this time
    #[arg(long, value_name = "TIME", help_heading = K6_ONLY)]
    min_iteration_duration: Option<String>,
    /// A request that fails throws
    #[arg(long, short = 'w', help_heading = K6_ONLY)]
    throw: Option<bool>,
    /// Refuse requests to these addresses, such as 10.0.0.0/8
    #[arg(long, value_name = "RANGES", value_delimiter = ',', help_heading = K6_ONLY)]
    #[serde(rename = "blacklistIPs")]
    blacklist_ip: Option<Vec<String>>,
    /// Refuse requests to these hosts, such as *.shop.test
    #[arg(long, value_name = "PATTERNS", value_delimiter = ',', help_heading = K6_ONLY)]
    block_hostnames: Option<Vec<String>>,
    /// How names are looked up [default: ttl=5m,select=random,policy=preferIPv4]
    #[arg(long, value_name = "RULES", help_heading = K6_ONLY)]
    dns: Option<String>,
    /// Of the built-in tags, give thresholds and --out only these
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = K6_ONLY)]
    system_tags: Option<Vec<String>>,
    /// With =false, __ENV has only what --env sets
    #[arg(long, help_heading = K6_ONLY)]
    include_system_env_vars: Option<bool>,
    /// Append the script's console to this file
    #[arg(long, value_name = "FILE", help_heading = K6_ONLY)]
    console_output: Option<String>,
    /// Send the script's console to stderr, stdout, none or file=PATH
    #[arg(long, value_name = "WHERE", help_heading = K6_ONLY)]
    log_output: Option<String>,
    /// Write the script's console as text, raw or json
    #[arg(long, value_name = "FORMAT", help_heading = K6_ONLY)]
    log_format: Option<String>,
    /// Show console.debug too
    #[arg(long, short = 'v', help_heading = K6_ONLY)]
    verbose: Option<bool>,

    // These are refused by name, or have nothing to act on. docs/k6.md says which.
    #[arg(long, hide = true, short)]
    paused: Option<bool>,
    #[arg(long, hide = true, short)]
    linger: Option<bool>,
    #[arg(long, hide = true)]
    #[serde(rename = "localIPs")]
    local_ips: Option<String>,
    #[arg(long, hide = true)]
    secret_source: Option<Vec<String>>,
    #[arg(long, hide = true)]
    traces_output: Option<String>,
    #[arg(long, hide = true, short = 't')]
    r#type: Option<String>,
    #[arg(long, hide = true)]
    compatibility_mode: Option<String>,
    #[arg(long, hide = true)]
    summary_mode: Option<String>,
    #[arg(long, hide = true)]
    execution_segment_sequence: Option<String>,
    #[arg(long, hide = true, short)]
    #[serde(skip)]
    address: Option<String>,
    #[arg(long, hide = true)]
    #[serde(skip)]
    no_usage_report: Option<bool>,
    #[arg(long, hide = true)]
    #[serde(skip)]
    profiling_enabled: Option<bool>,
}

impl K6Flags {
    /// Those that were given, by the names of their options.
    pub fn given(&self) -> Value {
        let mut all = serde_json::to_value(self).unwrap_or_default();
        all.as_object_mut().into_iter().for_each(|all| all.retain(|_, value| !value.is_null()));
        all
    }
}

/// As in k6, a switch stands alone or is written `--name=false`.
pub fn as_in_k6(flag: Arg) -> Arg {
    let is_switch = flag.get_value_parser().type_id() == value_parser!(bool).type_id();
    let is_from_k6 = ["quiet", "no_summary", "no_thresholds"].contains(&flag.get_id().as_str())
        || matches!(flag.get_action(), ArgAction::Set);
    if !(is_switch && is_from_k6) {
        return flag;
    }
    let flag = if matches!(flag.get_action(), ArgAction::SetTrue) { flag.default_value("false") } else { flag };
    let flag = flag.action(ArgAction::Set).num_args(0..=1).require_equals(true).default_missing_value("true");
    flag.value_name("BOOL").hide_possible_values(true).hide_default_value(true)
}
