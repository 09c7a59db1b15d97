//! The HTML report: one page with no script, which loads nothing.

use super::chart::{Line, chart};
use super::{checks, count, description, errors, figures, label, observed, percent, quantity, shown_series};
use crate::distribution::Distribution;
use crate::metric::{Series, Statistic, Totals, Unit, per_second};
use crate::results::Results;
use crate::timeline::Slot;
use crate::verdict::Verdict;
use std::cmp::Reverse;

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const PERCENTILES: [(&str, f64); 4] = [("median", 50.0), ("p(95)", 95.0), ("p(99)", 99.0), ("max", 100.0)];

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&#39;")
}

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
    let started = time::UtcDateTime::from_unix_timestamp((results.timeline.start / 1000.0) as i64);
    let started = started.map(|at| format!("Started {} {:02}:{:02} UTC.", at.date(), at.hour(), at.minute()));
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
    let errors = errors(results).into_iter().map(|(what, times)| ("", vec![what, count(times)]));
    let metrics = shown_series(results)
        .into_iter()
        .filter(|shown| shown.matters)
        .map(|shown| ("figures", vec![shown.label, figures(results, shown.totals, shown.unit).join("   ")]));
    let sections = [
        format!("<h1>{script}</h1><p>{} {}</p>", escape(&description(results)), started.unwrap_or_default()),
        format!("<p class=\"verdict {}\">{}</p>{warnings}", mark(verdict.status == 0), escape(&verdict.headline)),
        format!("<dl>{}</dl>\n", tiles(results)),
        table("Thresholds", &["Metric", "Threshold", "Measured"], thresholds),
        format!("<h2>Over time</h2><div class=\"charts\">{}</div>", charts(results)),
        table("Checks", &["Check", "Rate", "Passed", "Failed"], checks),
        table("Errors", &["Error", "Count"], errors),
        requests(results),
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

fn charts(results: &Results) -> String {
    let timeline = &results.timeline;
    let width = timeline.slot_milliseconds as f64;
    let end = results.runs.iter().map(|run| run.started_at + run.duration - timeline.start).fold(1.0, f64::max);
    // A sliver at the end would show a wild rate, so it is drawn as one with the slot before it.
    let whole = ((end / width).round() as usize).clamp(1, timeline.slots.len().max(1));
    let mut groups: Vec<&[Slot]> = timeline.slots.chunks(1).take(whole - 1).collect();
    groups.push(&timeline.slots[whole - 1..]);
    let mut spans: Vec<_> = (0..whole).map(|index| (index as f64 * width, (index + 1) as f64 * width)).collect();
    spans[whole - 1].1 = end;
    let slots: Vec<Slot> = groups.into_iter().map(Slot::joined).collect();

    let rate = |name, amount: fn(&Slot) -> f64| {
        let of = |(slot, (from, to)): (&Slot, &(f64, f64))| Some(per_second(amount(slot), (to - from) / 1000.0));
        Line { name, values: slots.iter().zip(&spans).map(of).collect() }
    };
    let latency = |title, times: fn(&Slot) -> &Distribution| {
        let line = |(name, rank)| {
            let values = slots.iter().map(times).map(|it| (it.count() > 0).then(|| it.percentile(rank)));
            Line { name, values: values.collect() }
        };
        let has_any = slots.iter().any(|slot| times(slot).count() > 0);
        if has_any { chart(title, Unit::Milliseconds, &spans, &PERCENTILES.map(line)) } else { String::new() }
    };
    let throughput = [
        rate("requests", |slot| slot.requests.count() as f64),
        rate("iterations", |slot| slot.iterations.count() as f64),
    ];
    let troubles = [
        rate("dropped", |slot| slot.dropped_iterations),
        rate("script", |slot| slot.script_errors),
        rate("checks", |slot| slot.failed_checks),
        rate("requests", |slot| slot.failed_requests),
    ];
    let users = [Line { name: "active", values: slots.iter().map(|slot| Some(slot.users)).collect() }];
    [
        chart("Throughput per second", Unit::Plain, &spans, &throughput),
        latency("Request latency", |slot| &slot.requests),
        chart("Errors per second", Unit::Plain, &spans, &troubles),
        latency("Iteration latency", |slot| &slot.iterations),
        chart("Users", Unit::Plain, &spans, &users),
    ]
    .concat()
}

fn requests(results: &Results) -> String {
    let durations = results.metrics.get("http_req_duration");
    let mut rows: Vec<_> = durations.into_iter().flat_map(|metric| metric.rows(&["method", "name"])).collect();
    rows.sort_by_key(|row| (Reverse(row.totals.samples()), &row.tags));
    let cells = |Series { tags, totals }: &Series| {
        let failed = results.metrics.get("http_req_failed").and_then(|metric| metric.find(tags));
        let failed = failed.map(|failed: &Totals| percent(failed.get(Statistic::Rate))).unwrap_or_default();
        let mut cells = vec![format!("{} {}", tags["method"], tags["name"]), totals.samples().to_string(), failed];
        cells
            .extend(PERCENTILES.map(|(_, rank)| quantity(totals.get(Statistic::Percentile(rank)), Unit::Milliseconds)));
        ("", cells)
    };
    let heads = [&["Request", "Count", "Failed"][..], &PERCENTILES.map(|(name, _)| name)].concat();
    table("Requests", &heads, rows.into_iter().map(cells))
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
