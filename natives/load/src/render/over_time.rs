//! The page's charts: for the whole test, and for each scenario and request.

use super::chart::{Axis, Limit, Line, chart, distribution};
use super::{PERCENTILES, escape, requests};
use crate::distribution::Distribution;
use crate::metric::{Statistic, Tags, Totals, Unit, per_second};
use crate::results::Results;
use crate::timeline::{Slot, Timeline};

/// A timeline, ready to draw, and the tags that its samples share.
struct View<'a> {
    results: &'a Results,
    tags: &'a Tags,
    axis: Axis,
    slots: Vec<Slot>,
}

impl<'a> View<'a> {
    fn new(results: &'a Results, tags: &'a Tags, timeline: &Timeline) -> Self {
        let width = timeline.slot_milliseconds as f64;
        let end = results.runs.iter().map(|run| run.started_at + run.duration - timeline.start).fold(1.0, f64::max);
        // A sliver at the end would show a wild rate, so it is drawn as one with the slot before it.
        let count = ((end / width).round() as usize).clamp(1, 4 * crate::timeline::MAX_SLOTS);
        let mut spans: Vec<_> = (0..count).map(|index| (index as f64 * width, (index + 1) as f64 * width)).collect();
        spans[count - 1].1 = end;
        let slot = |index: usize| {
            let rest = timeline.slots.get(index..).unwrap_or_default();
            Slot::joined(if index + 1 == count { rest } else { &rest[..rest.len().min(1)] })
        };
        Self { results, tags, axis: Axis { start: timeline.start, spans }, slots: (0..count).map(slot).collect() }
    }

    fn rate(&self, name: &'static str, amount: fn(&Slot) -> f64) -> Line {
        let of = |(slot, (from, to)): (&Slot, &(f64, f64))| Some(per_second(amount(slot), (to - from) / 1000.0));
        Line { name, values: self.slots.iter().zip(&self.axis.spans).map(of).collect(), is_planned: false }
    }

    /// The arrivals a second that the open scenarios asked for, or the users that the ramping ones did.
    fn planned(&self, is_open: bool) -> Option<Line> {
        let is_shown = |name: &String| self.tags.is_empty() || self.tags.get("scenario") == Some(name);
        let timetables = self.results.runs.iter().flat_map(|run| run.timetables.iter().map(move |it| (run, it)));
        let timetables: Vec<_> = timetables.filter(|(_, it)| is_shown(&it.name)).collect();
        // Beside the figures of all scenarios, the plan of only some would mislead.
        if timetables.iter().any(|(_, it)| it.is_open != is_open) {
            return None;
        }
        let area_until = |time: f64| -> f64 {
            let shares = timetables.iter().map(|(run, timetable)| {
                timetable.area_until((self.axis.start + time - run.started_at).min(run.duration))
                    / f64::from(run.shards)
            });
            shares.sum()
        };
        let size = if is_open { 1000.0 } else { 1.0 };
        let values =
            self.axis.spans.iter().map(|&(from, to)| Some(size * (area_until(to) - area_until(from)) / (to - from)));
        let name = if is_open { "offered iterations" } else { "planned" };
        (area_until(f64::INFINITY) > 0.0).then(|| Line { name, values: values.collect(), is_planned: true })
    }

    /// The thresholds that are about these very samples.
    fn limits(&self, metric: &str, fits: fn(Statistic) -> bool) -> Vec<Limit> {
        let thresholds = self.results.thresholds.iter().filter(|it| it.metric == metric && fits(it.statistic));
        let own = thresholds.filter(|it| it.tags.is_empty() == self.tags.is_empty() && it.selects(self.tags));
        own.map(|it| (it.source.threshold.clone(), it.limit)).collect()
    }

    fn time_limits(&self, metric: &str) -> Vec<Limit> {
        self.limits(metric, |statistic| statistic != Statistic::Count)
    }

    fn latency(&self, title: &'static str, metric: &str, times: fn(&Slot) -> &Distribution) -> String {
        if self.slots.iter().all(|slot| times(slot).count() == 0) {
            return String::new();
        }
        let line = |(name, rank)| {
            let values = self.slots.iter().map(times).map(|it| (it.count() > 0).then(|| it.percentile(rank)));
            Line { name, values: values.collect(), is_planned: false }
        };
        chart(title, Unit::Milliseconds, &self.axis, &PERCENTILES.map(line), &self.time_limits(metric))
    }

    fn distribution(&self, metric: &str) -> Option<String> {
        let Totals::Trend(times) = self.results.metrics.get(metric)?.find(self.tags)? else { return None };
        (times.count() > 0).then(|| distribution(times, &self.time_limits(metric)))
    }

    fn throughput(&self, lines: &[Line]) -> String {
        let limits = self.limits("http_reqs", |statistic| statistic == Statistic::Rate);
        chart("Throughput per second", Unit::Plain, &self.axis, lines, &limits)
    }

    fn of_request(&self) -> String {
        let rates = [
            self.rate("requests", |slot| slot.requests.count() as f64),
            self.rate("failed", |slot| slot.failed_requests),
        ];
        self.throughput(&rates) + &self.latency("Request latency", "http_req_duration", |slot| &slot.requests)
    }

    fn of_iterations(&self) -> String {
        let mut throughput = vec![
            self.rate("requests", |slot| slot.requests.count() as f64),
            self.rate("iterations", |slot| slot.iterations.count() as f64),
        ];
        throughput.extend(self.planned(true));
        let troubles = [
            self.rate("dropped", |slot| slot.dropped_iterations),
            self.rate("script", |slot| slot.script_errors),
            self.rate("checks", |slot| slot.failed_checks),
            self.rate("requests", |slot| slot.failed_requests),
        ];
        [
            self.throughput(&throughput),
            self.latency("Request latency", "http_req_duration", |slot| &slot.requests),
            chart("Errors per second", Unit::Plain, &self.axis, &troubles, &[]),
            self.latency("Iteration latency", "iteration_duration", |slot| &slot.iterations),
        ]
        .concat()
    }
}

pub fn whole(results: &Results) -> String {
    let tags = Tags::new();
    let view = View::new(results, &tags, &results.timeline);
    let values = view.slots.iter().map(|slot| Some(slot.users)).collect();
    let users =
        Vec::from_iter([Line { name: "active", values, is_planned: false }].into_iter().chain(view.planned(false)));
    let spread = view.distribution("http_req_duration").or_else(|| view.distribution("iteration_duration"));
    let charts =
        view.of_iterations() + &chart("Users", Unit::Plain, &view.axis, &users, &[]) + &spread.unwrap_or_default();
    format!("<h2>Over time (UTC)</h2><div class=\"charts\">{charts}</div>")
}

/// Each is folded away, but for the first.
fn folders(title: &str, parts: Vec<(String, String)>) -> String {
    let folder = |(index, (name, charts)): (usize, &(String, String))| {
        let (state, name) = (if index == 0 { " open" } else { "" }, escape(name));
        format!("<details{state}><summary>{name}</summary><div class=\"charts\">{charts}</div></details>\n")
    };
    let body: String = parts.iter().enumerate().map(folder).collect();
    // The charts of an only part would be those of the whole.
    if parts.len() < 2 { String::new() } else { format!("<h2>{title}</h2>{body}") }
}

pub fn by_scenario(results: &Results) -> String {
    let parts = results.parts.iter().filter_map(|part| {
        let name = part.tags.get("scenario")?.clone();
        Some((name, View::new(results, &part.tags, &part.timeline).of_iterations()))
    });
    folders("Each scenario", parts.collect())
}

pub fn by_request(results: &Results) -> String {
    let empty = Timeline::new(results.timeline.start);
    let parts = requests(results).into_iter().map(|row| {
        let timeline = results.timeline_of(&row.tags);
        let view = View::new(results, &row.tags, timeline.unwrap_or(&empty));
        let charts = timeline.map(|_| view.of_request()).into_iter().chain(view.distribution("http_req_duration"));
        (format!("{} {}", row.tags["method"], row.tags["name"]), charts.collect())
    });
    folders("Each request", parts.collect())
}
