//! The summary in k6's two shapes: what `handleSummary` gets, and the older one of `--summary-export`.

use crate::metric::{Statistic, Totals};
use crate::render::shown_series;
use crate::results::Results;
use crate::verdict::Verdict;
use openssl::hash::{MessageDigest, hash};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::io::{IsTerminal, stderr, stdout};

/// Deeper groups share a name, so that the JSON stays within what parsers take.
const MAX_GROUP_DEPTH: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Handler,
    Export,
}

pub fn for_handler(results: &Results, verdict: &Verdict) -> Value {
    json!({
        "root_group": groups(results).describe("", "", Shape::Handler),
        "options": {
            "summaryTrendStats": results.trend_stats,
            "summaryTimeUnit": "",
            "noColor": !crate::publish::allows_colors(),
        },
        "state": {
            "testRunDurationMs": results.seconds() * 1000.0,
            "isStdOutTTY": stdout().is_terminal(),
            "isStdErrTTY": stderr().is_terminal(),
        },
        "metrics": metrics(results, verdict, Shape::Handler),
    })
}

/// Unlike k6's, it leaves out what `setup` gave: that often holds tokens, and the file is passed around.
pub fn export(results: &Results, verdict: &Verdict) -> String {
    let root = groups(results).describe("", "", Shape::Export);
    format!("{:#}\n", json!({ "root_group": root, "metrics": metrics(results, verdict, Shape::Export) }))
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

fn metrics(results: &Results, verdict: &Verdict, shape: Shape) -> Map<String, Value> {
    let describe = |name: &str, totals: &Totals| {
        let (metric, values) = (&results.metrics[name], values(results, totals, shape));
        match shape {
            Shape::Handler => json!({ "type": metric.kind, "contains": metric.unit.contents(), "values": values }),
            Shape::Export => values,
        }
    };
    let wholes = shown_series(results).into_iter().filter(|it| it.matters && results.metrics.contains_key(&it.label));
    let mut metrics: Map<_, _> = wholes.map(|it| (it.label.clone(), describe(&it.label, it.totals))).collect();
    let expected = [("expected_response".into(), "true".into())].into();
    if let Some(totals) = results.metrics.get("http_req_duration").and_then(|metric| metric.find(&expected)) {
        metrics.insert("http_req_duration{expected_response:true}".into(), describe("http_req_duration", totals));
    }
    for threshold in &results.thresholds {
        let Some((totals, _)) = results.measure(threshold, 0.0) else { continue };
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
    groups: BTreeMap<&'a str, Group<'a>>,
    /// Name, passes and samples.
    checks: Vec<(&'a str, u64, u64)>,
}

fn groups(results: &Results) -> Group<'_> {
    let mut root = Group::default();
    for (metric, tags) in [("group_duration", &["group"][..]), ("checks", &["check", "group"])] {
        for row in results.metrics.get(metric).into_iter().flat_map(|metric| metric.rows(tags)) {
            let names = row.tags["group"].splitn(MAX_GROUP_DEPTH, "::").filter(|name| !name.is_empty());
            let group = names.fold(&mut root, |outer, name| outer.groups.entry(name).or_default());
            if let (Some(name), &Totals::Rate { passes, samples }) = (row.tags.get("check"), &row.totals) {
                group.checks.push((name, passes, samples));
            }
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

impl Group<'_> {
    fn describe(&self, name: &str, path: &str, shape: Shape) -> Value {
        let gather = |members: Vec<(&str, Value)>| match shape {
            Shape::Handler => Value::Array(members.into_iter().map(|(_, member)| member).collect()),
            Shape::Export => Value::Object(members.into_iter().map(|(name, member)| (name.into(), member)).collect()),
        };
        let groups = self.groups.iter().map(|(&name, it)| (name, it.describe(name, &format!("{path}::{name}"), shape)));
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
