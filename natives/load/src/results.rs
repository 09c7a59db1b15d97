//! Everything that is kept of a run, or of several merged.

use crate::metric::{Metric, Statistic, Tags, Totals};
use crate::threshold::Threshold;
use crate::timeline::{Part, Timeline};
use crate::timetable::Timetable;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const MAX_SHARDS: u32 = 10_000;
const HOOK_DURATIONS: [&str; 2] = ["setup_duration", "teardown_duration"];
/// Gauges of which each shard, or each of several runs at the same time, has a part.
const STACKED: [&str; 2] = ["vus", "vus_max"];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Results {
    pub(crate) runs: Vec<Run>,
    pub(crate) thresholds: Vec<Threshold>,
    pub(crate) trend_stats: Vec<String>,
    pub(crate) metrics: BTreeMap<String, Metric>,
    pub(crate) timeline: Timeline,
    #[serde(default)]
    pub(crate) parts: Vec<Part>,
    /// Only their filters count. The summaries show those samples, and nothing is judged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) watched: Vec<Threshold>,
}

/// One process's run. Times are in milliseconds.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub id: String,
    pub script: String,
    /// The whole test's load, in words.
    pub plan: String,
    pub shard: u32,
    pub shards: u32,
    pub workers: u32,
    pub started_at: f64,
    pub duration: f64,
    /// How long after `--start-at` it started.
    pub late_by: f64,
    pub ending: Ending,
    pub reason: Option<String>,
    /// The share of the time in which its workers had no time to spare.
    #[serde(default)]
    pub saturation: f64,
    /// The tags that had more values than are kept.
    #[serde(default)]
    pub overflowed_tags: Vec<String>,
    #[serde(default)]
    pub timetables: Vec<Timetable>,
    /// What `--out` could not deliver, in words.
    #[serde(default)]
    pub undelivered: Vec<String>,
    /// `s`, `ms` or `us`, for the trends in the summary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_unit: Option<String>,
}

impl Run {
    fn span(&self) -> (f64, f64) {
        (self.started_at, self.started_at + self.duration)
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.started_at < other.span().1 && other.started_at < self.span().1
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Completed,
    Threshold,
    SetupTimeout,
    TeardownTimeout,
    Signal,
    ScriptFailure,
    Abort,
}

impl Ending {
    /// k6's exit status.
    pub fn status(self) -> i32 {
        match self {
            Self::Completed => 0,
            Self::Threshold => 99,
            Self::SetupTimeout => 100,
            Self::TeardownTimeout => 101,
            Self::Signal => 105,
            Self::ScriptFailure => 107,
            Self::Abort => 108,
        }
    }
}

/// Whether these Unix milliseconds are between the years 1970 and 5000.
pub fn is_time(milliseconds: f64) -> bool {
    (0.0..1e14).contains(&milliseconds)
}

impl Results {
    pub(crate) fn whole(&self, metric: &str) -> Option<&Totals> {
        self.metrics.get(metric)?.find(&Tags::new())
    }

    pub(crate) fn get(&self, metric: &str, statistic: Statistic) -> f64 {
        self.whole(metric).map_or(0.0, |totals| totals.get(statistic))
    }

    /// How long at least one of the runs was running. Counters include setup and teardown, so this does too.
    pub(crate) fn seconds(&self) -> f64 {
        let mut spans: Vec<_> = self.runs.iter().map(Run::span).collect();
        spans.sort_by(|a, b| a.0.total_cmp(&b.0));
        let hooks: f64 = HOOK_DURATIONS.iter().map(|metric| self.get(metric, Statistic::Average)).sum();
        let extend = |(total, reach): (f64, f64), (from, to): (f64, f64)| {
            let hooks = if from > reach { hooks } else { 0.0 };
            (total + hooks + (to - from.max(reach)).max(0.0), reach.max(to))
        };
        spans.into_iter().fold((0.0, 0.0), extend).0 / 1000.0
    }

    pub(crate) fn timeline_of(&self, tags: &Tags) -> Option<&Timeline> {
        self.parts.iter().find(|part| part.tags == *tags).map(|part| &part.timeline)
    }

    pub(crate) fn shards(&self) -> u32 {
        self.runs.first().map_or(1, |run| run.shards)
    }

    pub(crate) fn missing_shards(&self) -> Vec<u32> {
        (0..self.shards()).filter(|&shard| self.runs.iter().all(|run| run.shard != shard)).collect()
    }

    /// The series that a threshold is about, and its statistic.
    pub(crate) fn measure(&self, threshold: &Threshold, seconds: f64) -> Option<(&Totals, f64)> {
        let totals = self.metrics.get(&threshold.metric)?.find(&threshold.tags)?;
        Some((totals, totals.statistic(threshold.statistic, seconds)?))
    }

    /// Checks what the other code relies on, and a file's syntax does not ensure.
    pub(crate) fn validate(&self) -> Result<(), String> {
        let is_sound = |run: &Run| {
            let has_times = is_time(run.started_at) && is_time(run.duration);
            has_times && run.shard < run.shards && run.shards <= MAX_SHARDS && run.shards == self.shards()
        };
        let mut timelines = self.parts.iter().map(|part| &part.timeline).chain([&self.timeline]);
        if self.runs.is_empty() || !self.runs.iter().all(is_sound) || !timelines.all(Timeline::is_consistent) {
            return Err("its shards or times are impossible".into());
        }
        if let Some((name, _)) = self.metrics.iter().find(|(_, metric)| !metric.is_consistent()) {
            return Err(format!("the series of {name} do not fit it"));
        }
        match self.thresholds.iter().find(|threshold| self.measure(threshold, 0.0).is_none()) {
            Some(threshold) => Err(format!("it has no data for {}", threshold.source)),
            None => Ok(()),
        }
    }

    /// Adds the other shards of a test, or other whole runs of it.
    pub fn merge(&mut self, other: Self) -> Result<(), String> {
        self.check_belongs(&other)?;
        let is_sharded = self.shards() > 1;
        let stacks = is_sharded || self.runs.iter().any(|ours| other.runs.iter().any(|theirs| ours.overlaps(theirs)));
        let most_in_either = self.get("vus", Statistic::Max).max(other.get("vus", Statistic::Max));
        for (name, theirs) in other.metrics {
            let Some(ours) = self.metrics.get_mut(&name) else {
                self.metrics.insert(name, theirs);
                continue;
            };
            let mut places: BTreeMap<Tags, usize> = ours.series.iter().map(|it| it.tags.clone()).zip(0..).collect();
            for series in theirs.series {
                match places.remove(&series.tags) {
                    Some(at) if stacks && STACKED.contains(&&*name) => ours.series[at].totals.stack(&series.totals),
                    Some(at) => ours.series[at].totals.merge(&series.totals),
                    None => ours.series.push(series),
                }
            }
        }
        self.timeline.merge(other.timeline);
        for part in other.parts {
            match self.parts.iter_mut().find(|ours| ours.tags == part.tags) {
                Some(ours) => ours.timeline.merge(part.timeline),
                None => self.parts.push(part),
            }
        }
        // Separate runs need not peak together, which the timeline knows.
        let peak = self.timeline.slots.iter().map(|slot| slot.users).fold(most_in_either, f64::max);
        for series in self.metrics.get_mut("vus").filter(|_| !is_sharded).into_iter().flat_map(|it| &mut it.series) {
            if let Totals::Gauge { value, min, max, .. } = &mut series.totals {
                (*value, *min, *max) = (value.min(peak), min.min(peak), max.min(peak));
            }
        }
        self.runs.extend(other.runs);
        self.runs.sort_by_key(|run| run.shard);
        Ok(())
    }

    fn check_belongs(&self, other: &Self) -> Result<(), String> {
        let shards = self.shards();
        if other.shards() != shards {
            return Err(format!("it is from a test in {} shards, not {shards}", other.shards()));
        }
        for run in &other.runs {
            if shards > 1 && self.runs.iter().any(|known| known.shard == run.shard) {
                return Err(format!("shard {}/{shards} is given twice", run.shard));
            }
            if self.runs.iter().any(|known| known.id == run.id) {
                return Err("the same run is given twice".into());
            }
        }
        if !self.thresholds.iter().map(|it| &it.source).eq(other.thresholds.iter().map(|it| &it.source)) {
            return Err("its thresholds differ, so it is from another test".into());
        }
        for (name, theirs) in &other.metrics {
            if self.metrics.get(name).is_some_and(|ours| (ours.kind, ours.unit) != (theirs.kind, theirs.unit)) {
                return Err(format!("its {name} is another kind of metric"));
            }
        }
        Ok(())
    }
}
