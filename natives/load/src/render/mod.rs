//! Results for people. This file has what the summary and the page both say.

mod chart;
mod junit;
mod over_time;
mod page;
mod summary;

pub use junit::junit;
pub use page::page;
pub use summary::{outcome, summary};

use crate::baseline::{Change, Figure, Outcome};
use crate::metric::{Kind, Series, Statistic, Tags, Totals, Unit, per_second};
use crate::results::Results;
use crate::verdict::Judgement;

const PERCENTILES: [(&str, f64); 4] = [("median", 50.0), ("p(95)", 95.0), ("p(99)", 99.0), ("max", 100.0)];

/// In the order in which they are shown. A script's own come after them.
const BUILT_IN: [&str; 34] = [
    "http_reqs",
    "http_req_failed",
    "http_req_duration",
    "http_req_blocked",
    "http_req_connecting",
    "http_req_tls_handshaking",
    "http_req_sending",
    "http_req_waiting",
    "http_req_receiving",
    "ws_sessions",
    "ws_connect_failed",
    "ws_connecting",
    "ws_session_duration",
    "ws_msgs_sent",
    "ws_msgs_received",
    "piled_up_sockets",
    "data_sent",
    "data_received",
    "checks",
    "group_duration",
    "iterations",
    "iteration_duration",
    "dropped_iterations",
    "interrupted_iterations",
    "script_errors",
    "unjudged_errors",
    "unjudged_rejections",
    "unapplied_options",
    "setup_duration",
    "teardown_duration",
    "vus",
    "vus_max",
    "generator_saturated",
    "generator_lag",
];

pub fn is_built_in(metric: &str) -> bool {
    BUILT_IN.contains(&metric)
}

pub struct Shown<'a> {
    pub label: String,
    pub unit: Unit,
    pub totals: &'a Totals,
    /// Whether it has samples or a threshold.
    pub matters: bool,
}

/// Each metric, followed by those parts of it that have a threshold.
pub fn shown_series(results: &Results) -> Vec<Shown<'_>> {
    let mut metrics: Vec<_> = results.metrics.iter().collect();
    metrics.sort_by_key(|(name, _)| BUILT_IN.iter().position(|known| known == name).unwrap_or(BUILT_IN.len()));
    let mut shown = Vec::new();
    for (name, metric) in metrics {
        for Series { tags, totals } in &metric.series {
            let is_judged =
                results.thresholds.iter().chain(&results.watched).any(|it| it.metric == *name && it.tags == *tags);
            if is_judged || tags.is_empty() {
                let matters = is_judged || totals.samples() > 0;
                shown.push(Shown { label: label(name, tags), unit: metric.unit, totals, matters });
            }
        }
    }
    shown
}

fn label(metric: &str, tags: &Tags) -> String {
    let pairs: Vec<_> = tags.iter().map(|(name, value)| format!("{name}:{value}")).collect();
    if tags.is_empty() { metric.into() } else { format!("{metric}{{{}}}", pairs.join(",")) }
}

/// A series' figures, each as one short text.
fn figures(results: &Results, totals: &Totals, unit: Unit) -> Vec<String> {
    match *totals {
        Totals::Counter { sum, .. } => {
            let total = if unit == Unit::Plain { count(sum) } else { quantity(sum, unit) };
            vec![total, format!("{}/s", quantity(per_second(sum, results.seconds()), unit))]
        }
        Totals::Gauge { value, min, max, .. } => {
            vec![quantity(value, unit), format!("min={}", quantity(min, unit)), format!("max={}", quantity(max, unit))]
        }
        Totals::Rate { passes, samples } => {
            vec![percent(totals.get(Statistic::Rate)), format!("{passes} of {samples}")]
        }
        Totals::Trend(_) => {
            let figure = |name: &String| {
                let statistic = Statistic::parse(name)?;
                let unit = if statistic == Statistic::Count { Unit::Plain } else { unit };
                let value = totals.get(statistic);
                Some(match results.runs[0].time_unit.as_deref().filter(|_| unit == Unit::Milliseconds) {
                    Some("s") => format!("{name}={:.2}s", value / 1e3),
                    Some("ms") => format!("{name}={value:.2}ms"),
                    Some("us") => format!("{name}={:.2}µs", value * 1e3),
                    _ => format!("{name}={}", quantity(value, unit)),
                })
            };
            results.trend_stats.iter().filter_map(figure).collect()
        }
    }
}

/// What was measured for a threshold.
fn observed(results: &Results, judged: &Judgement) -> String {
    let metric = &results.metrics[&judged.threshold.metric];
    match (metric.kind, judged.threshold.statistic) {
        (Kind::Counter, Statistic::Count) | (Kind::Trend, Statistic::Count) => count(judged.value),
        _ if !judged.has_samples => "no samples".into(),
        (Kind::Counter, _) => format!("{}/s", quantity(judged.value, metric.unit)),
        (Kind::Rate, _) => percent(judged.value),
        _ => quantity(judged.value, metric.unit),
    }
}

/// What was run, in one line.
fn description(results: &Results) -> String {
    let (runs, first) = (&results.runs, &results.runs[0]);
    let workers: u64 = runs.iter().map(|run| u64::from(run.workers)).sum();
    let parts = match (runs.len(), first.shards) {
        (1, 1) => String::new(),
        (1, shards) => format!(", shard {}/{shards}", first.shard),
        (present, 1) => format!(", {present} runs"),
        (present, shards) => format!(", {present} of {shards} shards"),
    };
    let (time, plural) =
        (quantity(results.seconds() * 1000.0, Unit::Milliseconds), if workers == 1 { "" } else { "s" });
    format!("{}. Ran for {time} on {workers} worker{plural}{parts}.", first.plan)
}

/// Each check's name, passes and samples.
fn checks(results: &Results) -> Vec<(String, u64, u64)> {
    let rows = results.metrics.get("checks").into_iter().flat_map(|metric| metric.rows(&["check", "group"]));
    let entry = |row: &Series| {
        let Totals::Rate { passes, samples } = row.totals else { return None };
        let (group, check) = (row.tags["group"].trim_start_matches("::"), &row.tags["check"]);
        Some((if group.is_empty() { check.clone() } else { format!("{group}: {check}") }, passes, samples))
    };
    let mut checks: Vec<_> = rows.filter_map(entry).collect();
    checks.sort();
    checks
}

/// The durations of each request, the most frequent first.
pub fn requests(results: &Results) -> Vec<&Series> {
    let durations = results.metrics.get("http_req_duration");
    let mut rows: Vec<_> = durations.into_iter().flat_map(|metric| metric.rows(&["method", "name"])).collect();
    rows.sort_by_key(|row| (std::cmp::Reverse(row.totals.samples()), &row.tags));
    rows
}

/// A metric, the tags of its rows, and the words before the value of the tag that says what went wrong.
type ErrorSource = (&'static str, &'static [&'static str], &'static str);

/// Each error's words, tags and count, the most frequent first.
fn errors_from<'a>(results: &'a Results, sources: &[ErrorSource]) -> Vec<(String, &'a Tags, f64)> {
    let mut errors = Vec::new();
    for &(metric, names, prefix) in sources {
        for Series { tags, totals } in results.metrics.get(metric).into_iter().flat_map(|metric| metric.rows(names)) {
            // Status 0 is no answer, which has a row by its error. 101 accepts a WebSocket.
            let is_bad = |status: &&String| status.parse().is_ok_and(|status: u16| status > 101);
            let is_expected = tags.get("expected_response").is_some_and(|value| value == "true");
            if let Some(value) = tags.get("error").or(tags.get("status").filter(is_bad)).filter(|_| !is_expected) {
                errors.push((format!("{prefix}{value}"), tags, totals.get(Statistic::Count)));
            }
        }
    }
    errors.sort_by(|a, b| b.2.total_cmp(&a.2).then_with(|| (&a.0, a.1).cmp(&(&b.0, b.1))));
    errors
}

/// What went wrong and how often, the most frequent first.
fn errors(results: &Results) -> Vec<(String, f64)> {
    let sources: [ErrorSource; 5] = [
        ("http_reqs", &["expected_response", "status"], "status "),
        ("http_reqs", &["error"], "request failed: "),
        ("ws_sessions", &["status"], "WebSocket refused: status "),
        ("ws_sessions", &["error"], "WebSocket failed: "),
        ("script_errors", &["error"], ""),
    ];
    errors_from(results, &sources).into_iter().map(|(what, _, times)| (what, times)).collect()
}

/// Each of `errors`, split by the request behind it where that is known.
pub fn errors_by_request(results: &Results) -> Vec<(String, Option<String>, f64)> {
    let sources: [ErrorSource; 4] = [
        ("http_reqs", &["expected_response", "method", "name", "status"], "status "),
        ("http_reqs", &["error", "method", "name"], "request failed: "),
        ("ws_sessions", &["name", "status"], "WebSocket refused: status "),
        ("ws_sessions", &["error", "name"], "WebSocket failed: "),
    ];
    let known = errors_from(results, &sources);
    let mut rows = Vec::new();
    for (what, mut left) in errors(results) {
        for (_, tags, times) in known.iter().filter(|it| it.0 == what) {
            let method = tags.get("method").map_or(String::new(), |method| format!("{method} "));
            rows.push((what.clone(), Some(method + &tags["name"]), *times));
            left -= times;
        }
        rows.extend((left > 0.0).then_some((what, None, left)));
    }
    rows
}

fn outcome_in_words(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Worse => "worse",
        Outcome::Better => "better",
        Outcome::Same => "no clear change",
        Outcome::TooFewSamples => "too few samples",
        Outcome::New => "new",
        Outcome::Gone => "gone",
    }
}

/// The median, p(95) and failed share, before and after.
fn change_figures(change: &Change) -> [Option<String>; 3] {
    let mark = |figure: &Figure| match figure.outcome {
        Outcome::Worse => " ▲",
        Outcome::Better => " ▼",
        _ => "",
    };
    let times = |figure: &Figure| {
        let [old, new] = [figure.old, figure.new].map(|time| quantity(time, Unit::Milliseconds));
        let share = (figure.old > 0.0).then(|| format!(" ({:+.0}%)", (figure.new / figure.old - 1.0) * 100.0));
        format!("{old} → {new}{}{}", share.unwrap_or_default(), mark(figure))
    };
    let shares = |figure: &Figure| format!("{} → {}{}", percent(figure.old), percent(figure.new), mark(figure));
    [change.med.as_ref().map(times), change.tail.as_ref().map(times), change.failed.as_ref().map(shares)]
}

fn change_in_words(change: &Change) -> String {
    let figures = ["med", "p(95)", "failed"].into_iter().zip(change_figures(change));
    let figures: String = figures.filter_map(|(name, text)| Some(format!(", {name} {}", text?))).collect();
    format!("{}{figures}", outcome_in_words(change.outcome))
}

/// Each request that has failed, with its failures and samples, the most failures first.
fn failed_requests(results: &Results) -> Vec<(String, u64, u64)> {
    let rows = results.metrics.get("http_req_failed").into_iter().flat_map(|metric| metric.rows(&["method", "name"]));
    let entry = |Series { tags, totals }: &Series| {
        let Totals::Rate { passes: failures @ 1.., samples } = *totals else { return None };
        Some((format!("{} {}", tags["method"], tags["name"]), failures, samples))
    };
    let mut failed: Vec<_> = rows.filter_map(entry).collect();
    failed.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    failed
}

/// For HTML and XML.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&#39;")
}

/// Unix milliseconds in RFC 3339.
pub fn timestamp(milliseconds: f64) -> String {
    let at = time::UtcDateTime::from_unix_timestamp_nanos(i128::from(milliseconds as i64) * 1_000_000);
    let at = at.unwrap_or(time::UtcDateTime::UNIX_EPOCH);
    format!("{}T{:02}:{:02}:{:02}.{:03}Z", at.date(), at.hour(), at.minute(), at.second(), at.millisecond())
}

/// Three significant digits, or all of the whole ones.
fn number(value: f64) -> String {
    if value == 0.0 {
        return "0".into();
    }
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}

pub fn count(value: f64) -> String {
    if value.fract() == 0.0 { format!("{value}") } else { format!("{}", (value * 1e6).round() / 1e6) }
}

pub fn quantity(value: f64, unit: Unit) -> String {
    let steps: &[(f64, &str)] = match unit {
        Unit::Plain => &[],
        Unit::Milliseconds => &[(3.6e6, "h"), (6e4, "min"), (1e3, "s"), (1.0, "ms"), (1e-3, "µs"), (1e-6, "ns")],
        Unit::Bytes => &[(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1.0, "B")],
    };
    let (size, name) = steps.iter().find(|(size, _)| value.abs() >= *size).unwrap_or(&(1.0, ""));
    format!("{}{name}", number(value / size))
}

/// Only all is 100%, and only none is 0%.
fn percent(share: f64) -> String {
    let shown = if share > 0.0 && share < 1.0 { share.clamp(0.0001, 0.9999) } else { share };
    format!("{:.2}%", shown * 100.0)
}
