//! The result file: one line of JSON. Its `summary` is for other programs, and is worked out anew when it is read.

use crate::metric::{Series, Statistic, Totals};
use crate::render;
use crate::results::Results;
use crate::verdict::Verdict;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

const FORMAT: &str = "heddle-load";
const VERSION: u32 = 2;
/// How a result begins, by which it is found in a log. A time or the name of a container may come before it.
const OPENING: &str = r#"{"format":"heddle-load""#;

#[derive(Serialize)]
struct File<'a> {
    format: &'static str,
    version: u32,
    summary: Value,
    #[serde(flatten)]
    results: &'a Results,
}

#[derive(Deserialize)]
struct Heading {
    format: Option<String>,
    version: Option<Value>,
}

pub fn write(results: &Results, verdict: &Verdict) -> String {
    let file = File { format: FORMAT, version: VERSION, summary: summary(results, verdict), results };
    serde_json::to_string(&file).expect("every map has strings for keys") + "\n"
}

fn summary(results: &Results, verdict: &Verdict) -> Value {
    let seconds = results.seconds();
    let values = |totals: &Totals| {
        let common = ["count", "rate", "value", "avg", "min", "med", "max", "p(90)", "p(95)", "p(99)"];
        let names = common.into_iter().chain(results.trend_stats.iter().map(String::as_str));
        let value_of = |name| totals.statistic(Statistic::parse(name)?, seconds);
        let mut values: Map<_, _> = names.filter_map(|name| Some((name.into(), value_of(name)?.into()))).collect();
        if let Totals::Rate { passes, samples } = *totals {
            values.extend([("passes".into(), passes.into()), ("fails".into(), (samples - passes).into())]);
        }
        Value::Object(values)
    };
    let metrics: Map<_, _> =
        render::shown_series(results).into_iter().map(|shown| (shown.label, values(shown.totals))).collect();
    let thresholds = verdict.judgements.iter().map(|judged| {
        let source = &judged.threshold.source;
        json!({ "metric": source.metric, "threshold": source.threshold, "value": judged.value, "passed": judged.holds })
    });
    let checks = results.metrics.get("checks").into_iter().flat_map(|metric| metric.rows(&["check", "group"]));
    let checks = checks.map(|Series { tags, totals }| {
        let mut check = values(totals);
        (check["name"], check["group"]) = (json!(tags["check"]), json!(tags["group"]));
        check
    });
    let requests = render::requests(results).into_iter().map(|Series { tags, totals }| {
        let failed = results.metrics.get("http_req_failed").and_then(|metric| metric.find(tags));
        let failed = if let Some(&Totals::Rate { passes, .. }) = failed { passes } else { 0 };
        let (method, name, count) = (&tags["method"], &tags["name"], totals.samples());
        json!({ "method": method, "name": name, "count": count, "failed": failed, "duration": values(totals) })
    });
    let errors = render::errors_by_request(results).into_iter();
    let errors = errors.map(|(error, request, count)| json!({ "error": error, "request": request, "count": count }));
    json!({
        "checks": checks.collect::<Vec<_>>(),
        "requests": requests.collect::<Vec<_>>(),
        "errors": errors.collect::<Vec<_>>(),
        "baseline": verdict.changes,
        "passed": verdict.status == 0,
        "status": verdict.status,
        "seconds": seconds,
        "metrics": metrics,
        "thresholds": thresholds.collect::<Vec<_>>(),
        "warnings": verdict.warnings,
    })
}

/// Reads a result file, or each result among the lines of a log.
pub fn read_results(text: &str) -> Result<Vec<Results>, String> {
    let text = text.trim_start_matches('\u{feff}');
    let lines: Vec<_> = text.lines().filter_map(|line| Some(&line[line.find(OPENING)?..])).collect();
    if lines.is_empty() { Ok(vec![read(text)?]) } else { lines.into_iter().map(read).collect() }
}

fn read(text: &str) -> Result<Results, String> {
    const FOREIGN: &str = "it is not a result of heddle load --json";
    let heading: Heading =
        serde_json::from_str(text).map_err(|error| format!("{FOREIGN}, or is cut short: {error}"))?;
    if heading.format.as_deref() != Some(FORMAT) {
        return Err(FOREIGN.into());
    }
    let version = heading.version.unwrap_or_default();
    if !(1..=VERSION).any(|known| version == known) {
        return Err(format!("its format is version {version}, and this heddle reads only versions 1 to {VERSION}"));
    }
    let mut results: Results = serde_json::from_str(text).map_err(|error| format!("it is damaged: {error}"))?;
    results.validate().map_err(|problem| format!("it is damaged: {problem}"))?;
    if version == 1 {
        mark_unexpected_statuses(&mut results);
    }
    Ok(results)
}

/// In version 1 every status from 400 was unexpected, so its rows do not say so. All else that it lacks may be empty.
fn mark_unexpected_statuses(results: &mut Results) {
    let Some(metric) = results.metrics.get_mut("http_reqs") else { return };
    let failures = metric.rows(&["status"]).filter(|row| row.tags["status"].parse().is_ok_and(|it: u16| it >= 400));
    let marked = failures.map(|row| {
        let tags = row.tags.clone().into_iter().chain([("expected_response".into(), "false".into())]).collect();
        Series { tags, totals: row.totals.clone() }
    });
    let missing: Vec<_> = marked.filter(|series| metric.find(&series.tags).is_none()).collect();
    metric.series.extend(missing);
}
