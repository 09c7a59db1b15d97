//! Metrics, the running totals of each kind, and the statistics that can be read from those.

use crate::distribution::Distribution;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub type Tags = BTreeMap<String, String>;

/// The tags that heddle itself sets. Any other gets a row for each of its values.
pub const SYSTEM_TAGS: [&str; 10] =
    ["check", "error", "error_code", "expected_response", "group", "method", "name", "proto", "scenario", "status"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Counter,
    Gauge,
    Rate,
    Trend,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Plain,
    Milliseconds,
    Bytes,
}

impl Unit {
    /// Histograms count whole microseconds, or millionths of anything else.
    pub fn scale(self) -> f64 {
        if self == Self::Milliseconds { 1e3 } else { 1e6 }
    }

    /// k6's word for it.
    pub fn contents(self) -> &'static str {
        match self {
            Self::Plain => "default",
            Self::Milliseconds => "time",
            Self::Bytes => "data",
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Metric {
    pub kind: Kind,
    pub unit: Unit,
    /// The first has no tags, and so has every sample.
    pub series: Vec<Series>,
}

/// The samples of a metric that have all of these tags.
#[derive(Serialize, Deserialize)]
pub struct Series {
    pub tags: Tags,
    pub totals: Totals,
}

impl Metric {
    pub fn find(&self, tags: &Tags) -> Option<&Totals> {
        self.series.iter().find(|series| series.tags == *tags).map(|series| &series.totals)
    }

    /// The series that have samples and exactly these tag names, which must be in order.
    pub fn rows<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = &'a Series> {
        self.series.iter().filter(move |series| series.tags.keys().eq(names) && series.totals.samples() > 0)
    }

    pub fn is_consistent(&self) -> bool {
        let fits = |series: &Series| match (&series.totals, self.kind) {
            (Totals::Counter { samples, .. }, Kind::Counter) | (Totals::Gauge { samples, .. }, Kind::Gauge) => {
                *samples <= crate::distribution::MAX_COUNT
            }
            (Totals::Rate { passes, samples }, Kind::Rate) => {
                passes <= samples && *samples <= crate::distribution::MAX_COUNT
            }
            (Totals::Trend(values), Kind::Trend) => values.scale() == self.unit.scale(),
            _ => false,
        };
        self.series.first().is_some_and(|whole| whole.tags.is_empty()) && self.series.iter().all(fits)
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Totals {
    Counter {
        sum: f64,
        samples: u64,
    },
    /// `at` is the Unix time of `value`, in milliseconds.
    Gauge {
        value: f64,
        min: f64,
        max: f64,
        at: f64,
        samples: u64,
    },
    Rate {
        passes: u64,
        samples: u64,
    },
    Trend(Distribution),
}

impl Totals {
    pub fn new(kind: Kind, unit: Unit, digits: u8) -> Self {
        match kind {
            Kind::Counter => Self::Counter { sum: 0.0, samples: 0 },
            Kind::Gauge => Self::Gauge { value: 0.0, min: 0.0, max: 0.0, at: 0.0, samples: 0 },
            Kind::Rate => Self::Rate { passes: 0, samples: 0 },
            Kind::Trend => Self::Trend(Distribution::new(digits, unit.scale())),
        }
    }

    pub fn set_interpolation(&mut self, interpolates: bool) {
        if let Self::Trend(values) = self {
            values.interpolates = interpolates;
        }
    }

    #[inline]
    pub fn add(&mut self, value: f64, time: f64) {
        match self {
            Self::Counter { sum, samples } => (*sum, *samples) = (*sum + value, *samples + 1),
            Self::Rate { passes, samples } => (*passes, *samples) = (*passes + u64::from(value != 0.0), *samples + 1),
            Self::Trend(values) => values.add(value),
            Self::Gauge { .. } => self.merge(&Self::Gauge { value, min: value, max: value, at: time, samples: 1 }),
        }
    }

    /// The two must be of one kind.
    pub fn merge(&mut self, other: &Self) {
        if other.samples() == 0 {
            return;
        }
        match (self, other) {
            (Self::Counter { sum, samples }, Self::Counter { sum: more, samples: count }) => {
                (*sum, *samples) = (*sum + more, *samples + count);
            }
            (Self::Rate { passes, samples }, Self::Rate { passes: more, samples: count }) => {
                (*passes, *samples) = (*passes + more, *samples + count);
            }
            (Self::Trend(values), Self::Trend(more)) => values.merge(more),
            (empty @ Self::Gauge { samples: 0, .. }, _) => *empty = other.clone(),
            (
                Self::Gauge { value, min, max, at, samples },
                &Self::Gauge { value: theirs, min: low, max: high, at: their_time, samples: count },
            ) => {
                if their_time >= *at {
                    (*value, *at) = (theirs, their_time);
                }
                (*min, *max, *samples) = (min.min(low), max.max(high), *samples + count);
            }
            _ => {}
        }
    }

    /// Merges a gauge of which each shard has only a part.
    pub fn stack(&mut self, other: &Self) {
        if let (Self::Gauge { value, min, max, samples, .. }, Self::Gauge { value: more, min: low, max: high, .. }) =
            (self, other)
        {
            (*value, *min, *max, *samples) = (*value + more, *min + low, *max + high, *samples + other.samples());
        }
    }

    pub fn samples(&self) -> u64 {
        match self {
            Self::Counter { samples, .. } | Self::Gauge { samples, .. } | Self::Rate { samples, .. } => *samples,
            Self::Trend(values) => values.count(),
        }
    }

    /// Nothing if this kind has no such statistic. Without samples, each is 0.
    pub fn statistic(&self, statistic: Statistic, seconds: f64) -> Option<f64> {
        Some(match (self, statistic) {
            (Self::Counter { sum, .. }, Statistic::Count) => *sum,
            (Self::Counter { sum, .. }, Statistic::Rate) => per_second(*sum, seconds),
            (Self::Gauge { value, .. }, Statistic::Value) => *value,
            (Self::Gauge { min, .. }, Statistic::Min) => *min,
            (Self::Gauge { max, .. }, Statistic::Max) => *max,
            (Self::Rate { passes, samples }, Statistic::Rate) => *passes as f64 / (*samples).max(1) as f64,
            (Self::Trend(values), Statistic::Count) => values.count() as f64,
            (Self::Trend(values), Statistic::Average) => values.average(),
            (Self::Trend(values), Statistic::Min) => values.percentile(0.0),
            (Self::Trend(values), Statistic::Max) => values.percentile(100.0),
            (Self::Trend(values), Statistic::Percentile(percent)) => values.percentile(percent),
            _ => return None,
        })
    }

    /// For a statistic that does not depend on time.
    pub fn get(&self, statistic: Statistic) -> f64 {
        self.statistic(statistic, 0.0).unwrap_or_default()
    }
}

pub fn per_second(count: f64, seconds: f64) -> f64 {
    if seconds > 0.0 { count / seconds } else { 0.0 }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    Count,
    Rate,
    Value,
    Average,
    Min,
    Max,
    Percentile(f64),
}

impl Statistic {
    pub fn parse(text: &str) -> Option<Self> {
        Some(match text {
            "count" => Self::Count,
            "rate" => Self::Rate,
            "value" => Self::Value,
            "avg" => Self::Average,
            "min" => Self::Min,
            "max" => Self::Max,
            "med" => Self::Percentile(50.0),
            _ => {
                let percent = text.strip_prefix("p(")?.strip_suffix(')')?.trim().parse().ok();
                Self::Percentile(percent.filter(|percent| (0.0..=100.0).contains(percent))?)
            }
        })
    }
}

impl Kind {
    pub fn has(self, statistic: Statistic) -> bool {
        Totals::new(self, Unit::Plain, crate::distribution::COARSE).statistic(statistic, 0.0).is_some()
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Counter => "a counter, which has count and rate",
            Self::Gauge => "a gauge, which has value, min and max",
            Self::Rate => "a rate, which has only rate",
            Self::Trend => "a trend, which has avg, min, med, max, p(N) and count",
        }
    }
}
