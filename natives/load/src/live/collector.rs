//! The totals of a running test. A sample is not kept: it is added to each series whose tags it has.
//! There is a series for each metric, for each threshold's filter, and for a bounded number of table rows.

use super::out::Streams;
use crate::distribution::{COARSE, FINE};
use crate::metric::{Kind, Metric, SYSTEM_TAGS, Series, Statistic, Tags, Totals, Unit};
use crate::publish::{Adjustments, Outputs};
use crate::results::{Results, Run};
use crate::threshold::{Source, Threshold, shorten};
use crate::timeline::{Feed, Part, Timeline, feed_of};
use crate::verdict::DEFAULT_RULES;
use std::collections::{BTreeMap, BTreeSet};

const MAX_METRICS: usize = 1000;
const MAX_ROWS: usize = 2000;
const MAX_TAG_NAMES: usize = 64;
/// The tags of the parts that have a timeline of their own, and how many there may be.
const PARTS: [(&[&str], usize); 2] = [(&["method", "name"], 50), (&["scenario"], 50)];

/// The tags by which a metric is always broken down.
fn breakdowns(metric: &str, is_failure: bool) -> &'static [&'static [&'static str]] {
    match metric {
        "http_req_duration" => &[&["method", "name"], &["expected_response"]],
        "http_req_failed" => &[&["method", "name"]],
        "http_reqs" if is_failure => &[
            &["status"],
            &["error"],
            &["expected_response", "status"],
            &["error", "method", "name"],
            &["expected_response", "method", "name", "status"],
        ],
        "http_reqs" => &[&["status"], &["error"]],
        "ws_sessions" => &[&["status"], &["error"], &["name", "status"], &["error", "name"]],
        "checks" => &[&["check", "group"]],
        "group_duration" => &[&["group"]],
        "script_errors" => &[&["error"]],
        "unapplied_options" => &[&["option"]],
        _ => &[],
    }
}

fn has_rows_by_own_tags(metric: &str) -> bool {
    matches!(metric, "http_req_duration" | "http_req_failed" | "iteration_duration" | "checks")
        || !crate::render::is_built_in(metric)
}

/// The candidate that `word` may be a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl Iterator<Item = &'a String>) -> Option<&'a str> {
    let distance = |name: &&str| strsim::damerau_levenshtein(&name.to_lowercase(), &word.to_lowercase());
    candidates.map(String::as_str).min_by_key(distance).filter(|name| distance(name) <= word.len().div_ceil(3).min(3))
}

/// Where the samples of one metric with one set of tags go.
pub struct Route {
    series: Vec<usize>,
    feed: Option<Feed>,
    /// Places in `Collector::parts`.
    parts: Vec<usize>,
    stream: Option<usize>,
}

struct Declared {
    kind: Kind,
    unit: Unit,
    /// Places in `Collector::totals`.
    series: BTreeMap<Tags, usize>,
}

pub struct Collector {
    pub outputs: Outputs,
    pub streams: Streams,
    pub is_timeline_open: bool,
    /// Requests that have begun and not ended, as far as the agents have said.
    pub pending_requests: f64,
    /// While requests are measured, what an agent needs to know for that. Only JavaScript reads it.
    pub settings: Option<String>,
    metrics: BTreeMap<String, Declared>,
    totals: Vec<Totals>,
    rows: usize,
    tag_values: BTreeMap<String, BTreeSet<String>>,
    overflowed_tags: BTreeSet<String>,
    thresholds: Vec<Threshold>,
    watched: Vec<Threshold>,
    hidden_tags: Vec<String>,
    trend_stats: Vec<String>,
    timeline: Timeline,
    parts: Vec<Part>,
}

impl Collector {
    pub fn new(outputs: Outputs) -> Self {
        Self {
            outputs,
            streams: Streams::default(),
            is_timeline_open: false,
            pending_requests: 0.0,
            settings: None,
            metrics: BTreeMap::new(),
            totals: Vec::new(),
            rows: 0,
            tag_values: SYSTEM_TAGS.into_iter().map(|name| (name.into(), BTreeSet::new())).collect(),
            overflowed_tags: BTreeSet::new(),
            thresholds: Vec::new(),
            watched: Vec::new(),
            hidden_tags: Vec::new(),
            trend_stats: Vec::new(),
            timeline: Timeline::new(0.0),
            parts: Vec::new(),
        }
    }

    /// Each worker declares the same metrics again.
    pub fn declare(&mut self, name: String, kind: Kind, unit: Unit) -> Result<(), String> {
        match self.metrics.get(&name) {
            Some(known) if (known.kind, known.unit) == (kind, unit) => Ok(()),
            Some(_) => Err(format!("The metric {name} already exists, with another type or unit")),
            None if self.metrics.len() >= MAX_METRICS => Err(format!("A test may have at most {MAX_METRICS} metrics")),
            None => {
                self.metrics.insert(name, Declared { kind, unit, series: [(Tags::new(), self.totals.len())].into() });
                self.totals.push(Totals::new(kind, unit, FINE));
                Ok(())
            }
        }
    }

    pub fn configure(&mut self, thresholds: Vec<Source>, trend_stats: Vec<String>) -> Result<(), String> {
        let is_known = |name: &str| Statistic::parse(name).is_some_and(|statistic| Kind::Trend.has(statistic));
        if let Some(name) = trend_stats.iter().find(|name| !is_known(name)) {
            return Err(format!("summaryTrendStats has '{name}', but is about {}", Kind::Trend.describe()));
        }
        self.trend_stats = trend_stats;
        thresholds.into_iter().try_for_each(|source| self.add_threshold(source.try_into()?))
    }

    pub fn adjust(&mut self, more: Adjustments) -> Result<(), String> {
        self.outputs.adjust(&more)?;
        self.hidden_tags = more.hidden_tags;
        for metric in more.watched {
            let filter = Threshold::try_from(Source { metric, threshold: "count>=0".into(), abort_after: None })?;
            self.keep_series_for(&filter)?;
            self.watched.push(filter);
        }
        Ok(())
    }

    fn add_threshold(&mut self, threshold: Threshold) -> Result<(), String> {
        let kind = self.keep_series_for(&threshold)?;
        if !kind.has(threshold.statistic) {
            return Err(format!("{} does not fit {}", threshold.source, kind.describe()));
        }
        if let Some(problem) = crate::mistakes::in_condition(&threshold, kind) {
            return Err(format!("{} {problem}", threshold.source));
        }
        self.thresholds.push(threshold);
        Ok(())
    }

    fn keep_series_for(&mut self, threshold: &Threshold) -> Result<Kind, String> {
        let Some(metric) = self.metrics.get_mut(&threshold.metric) else {
            let hint = match closest(&threshold.metric, self.metrics.keys()) {
                Some(name) => format!("Did you mean {name}?"),
                None => "A metric of your own must be created at the top level of the script.".into(),
            };
            return Err(format!("{} names an unknown metric. {hint}", threshold.source));
        };
        metric.series.entry(threshold.tags.clone()).or_insert_with(|| {
            self.totals.push(Totals::new(metric.kind, metric.unit, FINE));
            self.totals.len() - 1
        });
        // These are never crowded out, so a threshold sees all its samples.
        for (name, value) in &threshold.tags {
            self.tag_values.entry(name.clone()).or_default().insert(shorten(value));
        }
        Ok(metric.kind)
    }

    /// Once a tag has `limit` values, refuses others with those. Refuses with nothing if there is no room for the tag.
    pub fn admit(&mut self, name: String, value: String, limit: usize) -> Result<(), Option<Vec<String>>> {
        if self.tag_values.len() >= MAX_TAG_NAMES && !self.tag_values.contains_key(&name) {
            self.overflowed_tags.insert(format!("over {MAX_TAG_NAMES} names"));
            return Err(None);
        }
        let values = self.tag_values.entry(name.clone()).or_default();
        if values.len() >= limit && !values.contains(&value) {
            self.overflowed_tags.insert(name);
            return Err(Some(values.iter().cloned().collect()));
        }
        values.insert(value);
        Ok(())
    }

    pub fn route(&mut self, name: &str, tags: &Tags) -> Option<Route> {
        if DEFAULT_RULES.iter().any(|rule| rule.counter == name && self.is_bounded(rule.replaced_by, tags)) {
            return Some(Route { series: Vec::new(), feed: None, parts: Vec::new(), stream: None });
        }
        // Failures have rows in reserve, so that successes cannot crowd them out.
        let is_failure = tags.get("expected_response").is_some_and(|value| value == "false");
        let max_rows = if is_failure { 2 * MAX_ROWS } else { MAX_ROWS };
        let metric = self.metrics.get_mut(name)?;
        let pick = |names: &[&str]| -> Option<Tags> {
            names.iter().map(|&name| Some((name.to_owned(), tags.get(name)?.clone()))).collect()
        };
        let own_tags = tags.keys().filter(|tag| has_rows_by_own_tags(name) && !SYSTEM_TAGS.contains(&tag.as_str()));
        let rows = breakdowns(name, is_failure).iter().filter_map(|names| pick(names));
        let rows = rows.chain(own_tags.filter_map(|tag| pick(&[tag.as_str()])));
        let mut visible = tags.clone();
        if let Some(name) = tags.get("name").filter(|_| tags.contains_key("status")) {
            visible.entry("url".into()).or_insert_with(|| name.clone());
        }
        visible.retain(|name, _| !self.hidden_tags.contains(name));
        let filters = self.thresholds.iter().chain(&self.watched);
        let matching = filters.filter(|it| it.metric == name && it.selects(&visible)).map(|it| &it.tags);

        let mut series = Vec::new();
        for wanted in [Tags::new()].into_iter().chain(matching.cloned()).chain(rows) {
            if let Some(&place) = metric.series.get(&wanted) {
                series.push(place);
            } else if self.rows < max_rows {
                self.rows += 1;
                series.push(self.totals.len());
                metric.series.insert(wanted, self.totals.len());
                self.totals.push(Totals::new(metric.kind, metric.unit, COARSE));
            } else {
                self.overflowed_tags.extend(wanted.into_keys());
            }
        }
        series.sort_unstable();
        series.dedup();
        let (stream, feed) = (self.streams.place_of(name, metric.kind, metric.unit, &visible), feed_of(name));
        // Setup and teardown, which have no scenario, are outside the timelines.
        let is_charted = feed.is_some() && name != "vus" && (self.is_timeline_open || tags.contains_key("scenario"));
        let parts = PARTS.iter().filter(|_| is_charted).filter_map(|&(names, most)| self.part_of(pick(names)?, most));
        Some(Route { series, feed, parts: parts.collect(), stream })
    }

    fn part_of(&mut self, tags: Tags, most: usize) -> Option<usize> {
        self.parts.iter().position(|part| part.tags == tags).or_else(|| {
            let alike = self.parts.iter().filter(|part| part.tags.keys().eq(tags.keys())).count();
            (alike < most).then(|| {
                self.parts.push(Part { tags, timeline: Timeline::rough(self.timeline.start) });
                self.parts.len() - 1
            })
        })
    }

    fn is_bounded(&self, metric: &str, tags: &Tags) -> bool {
        let mut thresholds = self.thresholds.iter().filter(|it| it.metric == metric && it.selects(tags));
        thresholds.any(|threshold| threshold.is_bound(self.metrics[metric].kind))
    }

    #[inline]
    pub fn add(&mut self, route: &Route, value: f64, time: f64) {
        for &place in &route.series {
            self.totals[place].add(value, time);
        }
        if let Some(feed) = route.feed.filter(|_| self.is_timeline_open) {
            feed(self.timeline.slot_at(time), value);
            route.parts.iter().for_each(|&place| feed(self.parts[place].timeline.slot_at(time), value));
        }
        if let Some(place) = route.stream {
            self.streams.add(place, value, time);
        }
    }

    pub fn open_timeline(&mut self, start: f64) {
        self.timeline = Timeline::new(start);
        self.parts.iter_mut().for_each(|part| part.timeline = Timeline::rough(start));
        self.is_timeline_open = true;
    }

    fn find(&self, metric: &str, tags: &Tags) -> Option<&Totals> {
        Some(&self.totals[*self.metrics.get(metric)?.series.get(tags)?])
    }

    /// A series that was made earlier has a lower rank.
    pub fn rank_of(&self, metric: &str, tags: &Tags) -> usize {
        self.metrics.get(metric).and_then(|metric| metric.series.get(tags)).copied().unwrap_or_default()
    }

    pub fn get(&self, metric: &str, statistic: Statistic) -> f64 {
        self.find(metric, &Tags::new()).map_or(0.0, |totals| totals.get(statistic))
    }

    /// Metrics are declared before it is known what kind of script this is, so only their copies know.
    fn copy_of(&self, totals: &Totals) -> Totals {
        let mut copy = totals.clone();
        copy.set_interpolation(self.outputs.is_k6_script);
        copy
    }

    /// Describes a threshold with `abortOnFail` that is broken by now. One that has no samples yet is not.
    pub fn aborting_threshold(&self, elapsed: f64) -> Option<String> {
        let seconds = (elapsed + self.get("setup_duration", Statistic::Max)) / 1000.0;
        let is_broken = |threshold: &&Threshold| {
            let totals = self.find(&threshold.metric, &threshold.tags).filter(|totals| totals.samples() > 0);
            let value = totals.and_then(|totals| self.copy_of(totals).statistic(threshold.statistic, seconds));
            value.is_some_and(|value| !threshold.holds_for(value))
        };
        let is_due = |threshold: &&Threshold| threshold.source.abort_after.is_some_and(|delay| elapsed >= delay);
        let mut due = self.thresholds.iter().filter(is_due).filter(|_| !self.outputs.skip_thresholds);
        due.find(is_broken).map(|threshold| threshold.source.to_string())
    }

    pub fn results(&self, mut run: Run) -> Results {
        run.saturation = self.get("generator_saturated", Statistic::Rate);
        run.overflowed_tags = self.overflowed_tags.iter().cloned().collect();
        let copy = |(name, declared): (&String, &Declared)| {
            let series = declared.series.iter();
            let series =
                series.map(|(tags, &place)| Series { tags: tags.clone(), totals: self.copy_of(&self.totals[place]) });
            (name.clone(), Metric { kind: declared.kind, unit: declared.unit, series: series.collect() })
        };
        let metrics = self.metrics.iter().map(copy).collect();
        let mut timeline = self.timeline.clone();
        timeline.start = run.started_at;
        let (thresholds, trend_stats) = (self.thresholds.clone(), self.trend_stats.clone());
        let mut parts: Vec<_> = self.parts.iter().filter(|part| !part.timeline.slots.is_empty()).cloned().collect();
        parts.sort_by(|a, b| a.tags.cmp(&b.tags));
        Results { runs: vec![run], thresholds, trend_stats, metrics, timeline, parts, watched: self.watched.clone() }
    }
}
