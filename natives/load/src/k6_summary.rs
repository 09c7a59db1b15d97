//! The summary in k6's two shapes: what `handleSummary` gets, and the older one of `--summary-export`.

use crate::metric::{Statistic, Tags, Totals};
use crate::publish::Outputs;
use crate::render::shown_series;
use crate::results::Results;
use crate::verdict::Verdict;
use openssl::hash::{MessageDigest, hash};
use serde_json::{Map, Value, json};
use std::io::{IsTerminal, stderr, stdout};

/// Deeper groups share a name, so that the JSON stays within what parsers take.
const MAX_GROUP_DEPTH: usize = 32;
/// A library that prints k6's summary would take these for the script's own.
const HEDDLE_ONLY: [&str; 11] = [
    "generator_lag",
    "generator_saturated",
    "interrupted_iterations",
    "piled_up_sockets",
    "script_errors",
    "setup_duration",
    "teardown_duration",
    "unapplied_options",
    "unjudged_errors",
    "unjudged_rejections",
    "ws_connect_failed",
];

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Handler,
    Export,
}

/// As in k6, groups and checks come in the order in which they were first seen, which `rank` gives for a series.
pub fn for_handler(
    results: &Results,
    verdict: &Verdict,
    outputs: &Outputs,
    rank: impl Fn(&str, &Tags) -> usize,
) -> Value {
    json!({
        "root_group": groups(results, rank).describe("", "", Shape::Handler),
        "options": {
            "summaryTrendStats": results.trend_stats,
            "summaryTimeUnit": results.runs[0].time_unit.as_deref().unwrap_or_default(),
            "noColor": !outputs.allows_colors(),
        },
        "state": {
            "testRunDurationMs": results.seconds() * 1000.0,
            "isStdOutTTY": stdout().is_terminal(),
            "isStdErrTTY": stderr().is_terminal(),
        },
        "metrics": metrics(results, verdict, outputs, Shape::Handler),
    })
}

/// Unlike k6's, it leaves out what `setup` gave: that often holds tokens, and the file is passed around.
pub fn export(results: &Results, verdict: &Verdict, outputs: &Outputs) -> String {
    let root = groups(results, |_, _| 0).describe("", "", Shape::Export);
    format!("{:#}\n", json!({ "root_group": root, "metrics": metrics(results, verdict, outputs, Shape::Export) }))
}

fn values(results: &Results, totals: &Totals, shape: Shape) -> Value {
    let seconds = results.seconds();
    match *totals {
        Totals::Counter { sum, .. } => json!({ "count": sum, "rate": totals.statistic(Statistic::Rate, seconds) }),
        Totals::Gauge { value, min, max, .. } => json!({ "value": value, "min": min, "max": max }),
        Totals::Rate { passes, samples } => {
            let share = if shape == Shape::Export { "value" } else { "rate" };
            json!({ share: totals.get(Statistic::Rate), "passes": passes, "fails": samples - passes })
        }
        Totals::Trend(_) => {
            let entry = |name: &String| Some((name.clone(), json!(totals.get(Statistic::parse(name)?))));
            Value::Object(results.trend_stats.iter().filter_map(entry).collect())
        }
    }
}

fn metrics(results: &Results, verdict: &Verdict, outputs: &Outputs, shape: Shape) -> Map<String, Value> {
    let describe = |name: &str, totals: &Totals| {
        let (metric, values) = (&results.metrics[name], values(results, totals, shape));
        match shape {
            Shape::Handler => json!({ "type": metric.kind, "contains": metric.unit.contents(), "values": values }),
            Shape::Export => values,
        }
    };
    let is_listed = |name: &str, matters: bool| match outputs.is_k6_script {
        true => (matters || ["data_sent", "data_received"].contains(&name)) && !HEDDLE_ONLY.contains(&name),
        false => matters,
    };
    let wholes = shown_series(results)
        .into_iter()
        .filter(|it| results.metrics.contains_key(&it.label) && is_listed(&it.label, it.matters));
    let mut metrics: Map<_, _> = wholes.map(|it| (it.label.clone(), describe(&it.label, it.totals))).collect();
    let expected = [("expected_response".into(), "true".into())].into();
    if let Some(totals) = results.metrics.get("http_req_duration").and_then(|metric| metric.find(&expected)) {
        metrics.insert("http_req_duration{expected_response:true}".into(), describe("http_req_duration", totals));
    }
    for threshold in results.thresholds.iter().chain(&results.watched) {
        let Some(totals) = results.metrics.get(&threshold.metric).and_then(|it| it.find(&threshold.tags)) else {
            continue;
        };
        let entry = metrics.entry(&threshold.source.metric).or_insert_with(|| describe(&threshold.metric, totals));
        if let Some(judged) = verdict.judgements.iter().find(|it| it.threshold.source == threshold.source) {
            // In the older shape, true means that the threshold was broken.
            let outcome = if shape == Shape::Export { json!(!judged.holds) } else { json!({ "ok": judged.holds }) };
            entry["thresholds"][&threshold.source.threshold] = outcome;
        }
    }
    metrics
}

#[derive(Default)]
struct Group<'a> {
    groups: Vec<(&'a str, Group<'a>)>,
    /// Name, passes and samples.
    checks: Vec<(&'a str, u64, u64)>,
}

fn groups(results: &Results, rank: impl Fn(&str, &Tags) -> usize) -> Group<'_> {
    let mut rows = Vec::new();
    for (name, tags) in [("group_duration", &["group"][..]), ("checks", &["check", "group"])] {
        let own = results.metrics.get(name).into_iter().flat_map(|metric| metric.rows(tags));
        rows.extend(own.map(|row| (rank(name, &row.tags), row)));
    }
    rows.sort_by_key(|(rank, _)| *rank);
    let mut root = Group::default();
    for (_, row) in rows {
        let names = row.tags["group"].splitn(MAX_GROUP_DEPTH, "::").filter(|name| !name.is_empty());
        let group = names.fold(&mut root, Group::inner);
        if let (Some(name), &Totals::Rate { passes, samples }) = (row.tags.get("check"), &row.totals) {
            group.checks.push((name, passes, samples));
        }
    }
    root
}

/// k6's id of a group or check is the MD5 of its path.
fn identity(name: &str, path: &str) -> Value {
    let digest = hash(MessageDigest::md5(), path.as_bytes());
    let id: String = digest.iter().flat_map(|bytes| bytes.iter()).map(|byte| format!("{byte:02x}")).collect();
    json!({ "name": name, "path": path, "id": id })
}

impl<'a> Group<'a> {
    fn inner(&mut self, name: &'a str) -> &mut Self {
        let at = self.groups.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
            self.groups.push((name, Self::default()));
            self.groups.len() - 1
        });
        &mut self.groups[at].1
    }

    fn describe(&self, name: &str, path: &str, shape: Shape) -> Value {
        let gather = |members: Vec<(&str, Value)>| match shape {
            Shape::Handler => Value::Array(members.into_iter().map(|(_, member)| member).collect()),
            Shape::Export => Value::Object(members.into_iter().map(|(name, member)| (name.into(), member)).collect()),
        };
        let groups = self.groups.iter().map(|(name, it)| (*name, it.describe(name, &format!("{path}::{name}"), shape)));
        let checks = self.checks.iter().map(|&(name, passes, samples)| {
            let mut check = identity(name, &format!("{path}::{name}"));
            (check["passes"], check["fails"]) = (passes.into(), (samples - passes).into());
            (name, check)
        });
        let mut group = identity(name, path);
        (group["groups"], group["checks"]) = (gather(groups.collect()), gather(checks.collect()));
        group
    }
}
