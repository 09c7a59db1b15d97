//! The HTML report: one page with no script, which loads nothing.

use super::{PERCENTILES, change_figures, checks, count, description, errors_by_request, escape, figures, label};
use super::{observed, outcome_in_words, over_time, percent, quantity, shown_series, timestamp};
use crate::baseline::Outcome;
use crate::metric::{Series, Statistic, Totals, Unit, per_second};
use crate::results::Results;
use crate::verdict::Verdict;

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// A row is its class and its cells' text. A table without rows is left out.
fn table(title: &str, heads: &[&str], rows: impl Iterator<Item = (&'static str, Vec<String>)>) -> String {
    let row = |(class, cells): (&str, Vec<String>)| {
        let cells: String = cells.iter().map(|cell| format!("<td>{}</td>", escape(cell))).collect();
        format!("<tr class=\"{class}\">{cells}</tr>\n")
    };
    let body: String = rows.map(row).collect();
    if body.is_empty() {
        return body;
    }
    let heads: String = heads.iter().map(|head| format!("<th>{head}</th>")).collect();
    format!("<h2>{title}</h2><div class=\"table\"><table><thead><tr>{heads}</tr></thead>\n{body}</table></div>\n")
}

fn mark(is_good: bool) -> &'static str {
    if is_good { "good" } else { "bad" }
}

pub fn page(results: &Results, verdict: &Verdict) -> String {
    let script = escape(&results.runs[0].script);
    let started = timestamp(results.timeline.start);
    let started = format!("Started {} {} UTC.", &started[..10], &started[11..19]);
    let warnings: String =
        verdict.warnings.iter().map(|it| format!("<p class=\"warning\">{}</p>", escape(it))).collect();
    let thresholds = verdict.judgements.iter().map(|judged| {
        let source = &judged.threshold.source;
        (mark(judged.holds), vec![source.metric.clone(), source.threshold.clone(), observed(results, judged)])
    });
    let checks = checks(results).into_iter().map(|(name, passes, samples)| {
        let share = percent(passes as f64 / samples as f64);
        (mark(passes == samples), vec![name, share, passes.to_string(), (samples - passes).to_string()])
    });
    let errors = errors_by_request(results).into_iter();
    let errors = errors.map(|(what, request, times)| ("words", vec![what, request.unwrap_or_default(), count(times)]));
    let changes = verdict.changes.iter().map(|change| {
        let class = match change.outcome {
            Outcome::Worse | Outcome::Better | Outcome::Same => mark(change.outcome != Outcome::Worse),
            _ => "",
        };
        let words = [change.name.clone(), outcome_in_words(change.outcome).into()];
        (class, words.into_iter().chain(change_figures(change).map(Option::unwrap_or_default)).collect())
    });
    let metrics = shown_series(results)
        .into_iter()
        .filter(|shown| shown.matters)
        .map(|shown| ("figures", vec![shown.label, figures(results, shown.totals, shown.unit).join("   ")]));
    let sections = [
        format!("<h1>{script}</h1><p>{} {}</p>", escape(&description(results)), started),
        format!("<p class=\"verdict {}\">{}</p>{warnings}", mark(verdict.status == 0), escape(&verdict.headline)),
        format!("<dl>{}</dl>\n", tiles(results)),
        table("Thresholds", &["Metric", "Threshold", "Measured"], thresholds),
        table("Against the baseline", &["Request", "Outcome", "median", "p(95)", "Failed"], changes),
        over_time::whole(results),
        table("Checks", &["Check", "Rate", "Passed", "Failed"], checks),
        table("Errors", &["Error", "Request", "Count"], errors),
        requests(results),
        over_time::by_scenario(results),
        over_time::by_request(results),
        table("Metrics", &["Metric", ""], metrics),
        tagged(results),
    ];
    format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width\">\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\
         <title>{script}: load test</title><style>\n{STYLE}</style></head>\n<body>{}</body></html>\n",
        sections.concat()
    )
}

fn tiles(results: &Results) -> String {
    let has_requests = results.get("http_reqs", Statistic::Count) > 0.0;
    let (name, counter, trend) = match has_requests {
        true => ("Requests", "http_reqs", "http_req_duration"),
        false => ("Iterations", "iterations", "iteration_duration"),
    };
    let total = results.get(counter, Statistic::Count);
    let mut tiles =
        vec![(name, count(total)), ("Per second", quantity(per_second(total, results.seconds()), Unit::Plain))];
    tiles.extend(has_requests.then(|| ("Failed", percent(results.get("http_req_failed", Statistic::Rate)))));
    let time_at = |rank| quantity(results.get(trend, Statistic::Percentile(rank)), Unit::Milliseconds);
    tiles.extend(PERCENTILES.map(|(name, rank)| (name, time_at(rank))));
    tiles.iter().map(|(name, value)| format!("<div><dt>{name}</dt><dd>{value}</dd></div>")).collect()
}

fn requests(results: &Results) -> String {
    let cells = |Series { tags, totals }: &Series| {
        let failed = results.metrics.get("http_req_failed").and_then(|metric| metric.find(tags));
        let failed = failed.map(|failed: &Totals| percent(failed.get(Statistic::Rate))).unwrap_or_default();
        let mut cells = vec![format!("{} {}", tags["method"], tags["name"]), totals.samples().to_string(), failed];
        cells
            .extend(PERCENTILES.map(|(_, rank)| quantity(totals.get(Statistic::Percentile(rank)), Unit::Milliseconds)));
        ("", cells)
    };
    let heads = [&["Request", "Count", "Failed"][..], &PERCENTILES.map(|(name, _)| name)].concat();
    table("Requests", &heads, super::requests(results).into_iter().map(cells))
}

/// The series by one tag that no other table has.
fn tagged(results: &Results) -> String {
    let mut rows = Vec::new();
    for (name, metric) in &results.metrics {
        for Series { tags, totals } in metric.series.iter().filter(|it| it.tags.len() == 1 && it.totals.samples() > 0) {
            if !tags.contains_key("error") {
                rows.push(("figures", vec![label(name, tags), figures(results, totals, metric.unit).join("   ")]));
            }
        }
    }
    rows.sort();
    table("By tag", &["Series", ""], rows.into_iter())
}
