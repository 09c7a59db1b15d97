//! OpenTelemetry's metrics as protobuf, cumulative and with k6's names. The messages have only the fields in use.

use super::{Identity, each_series};
use crate::metric::{Statistic, Tags, Totals, Unit};
use heddle_runtime::bind::Result;
use prost::Message;
use serde::Deserialize;
use std::collections::BTreeMap;

const CUMULATIVE: i32 = 2;
/// The default of OpenTelemetry's SDKs.
const BOUNDS: [f64; 15] =
    [0.0, 5.0, 10.0, 25.0, 50.0, 75.0, 100.0, 250.0, 500.0, 750.0, 1000.0, 2500.0, 5000.0, 7500.0, 10000.0];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    prefix: String,
    resource: Tags,
    started_at: f64,
}

#[derive(Message)]
struct ExportRequest {
    #[prost(message, required, tag = "1")]
    resource_metrics: ResourceMetrics,
}

#[derive(Message)]
struct ResourceMetrics {
    #[prost(message, required, tag = "1")]
    resource: Resource,
    #[prost(message, required, tag = "2")]
    scope_metrics: ScopeMetrics,
}

#[derive(Message)]
struct Resource {
    #[prost(message, repeated, tag = "1")]
    attributes: Vec<KeyValue>,
}

#[derive(Message)]
struct ScopeMetrics {
    #[prost(message, repeated, tag = "2")]
    metrics: Vec<Metric>,
}

#[derive(Message)]
struct KeyValue {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(message, required, tag = "2")]
    value: AnyValue,
}

#[derive(Message)]
struct AnyValue {
    #[prost(string, required, tag = "1")]
    text: String,
}

/// It has one of the last three.
#[derive(Message)]
struct Metric {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "3")]
    unit: String,
    #[prost(message, optional, tag = "5")]
    gauge: Option<Numbers>,
    #[prost(message, optional, tag = "7")]
    sum: Option<Numbers>,
    #[prost(message, optional, tag = "9")]
    histogram: Option<Histogram>,
}

/// A Sum, or with only its points a Gauge.
#[derive(Message)]
struct Numbers {
    #[prost(message, repeated, tag = "1")]
    points: Vec<NumberPoint>,
    #[prost(int32, tag = "2")]
    temporality: i32,
    #[prost(bool, tag = "3")]
    is_monotonic: bool,
}

#[derive(Message)]
struct NumberPoint {
    #[prost(fixed64, tag = "2")]
    start: u64,
    #[prost(fixed64, tag = "3")]
    time: u64,
    #[prost(double, required, tag = "4")]
    value: f64,
    #[prost(message, repeated, tag = "7")]
    attributes: Vec<KeyValue>,
}

#[derive(Message)]
struct Histogram {
    #[prost(message, repeated, tag = "1")]
    points: Vec<HistogramPoint>,
    #[prost(int32, tag = "2")]
    temporality: i32,
}

#[derive(Message)]
struct HistogramPoint {
    #[prost(fixed64, tag = "2")]
    start: u64,
    #[prost(fixed64, tag = "3")]
    time: u64,
    #[prost(fixed64, tag = "4")]
    count: u64,
    #[prost(double, required, tag = "5")]
    sum: f64,
    #[prost(fixed64, repeated, tag = "6")]
    counts: Vec<u64>,
    #[prost(double, repeated, tag = "7")]
    bounds: Vec<f64>,
    #[prost(message, repeated, tag = "9")]
    attributes: Vec<KeyValue>,
    #[prost(double, required, tag = "11")]
    min: f64,
    #[prost(double, required, tag = "12")]
    max: f64,
}

fn attributes(tags: &Tags) -> Vec<KeyValue> {
    tags.iter().map(|(key, text)| KeyValue { key: key.clone(), value: AnyValue { text: text.clone() } }).collect()
}

struct Batch<'a> {
    prefix: &'a str,
    start: u64,
    time: u64,
    metrics: BTreeMap<String, Metric>,
}

impl Batch<'_> {
    fn metric(&mut self, identity: &Identity, suffix: &str) -> &mut Metric {
        let unit = match identity.unit {
            Unit::Plain => "",
            Unit::Milliseconds => "ms",
            Unit::Bytes => "By",
        };
        let entry = self.metrics.entry(format!("{}{}{suffix}", self.prefix, identity.metric));
        entry.or_insert_with_key(|name| Metric { name: name.clone(), unit: unit.into(), ..Metric::default() })
    }

    fn point(&self, identity: &Identity, value: f64) -> NumberPoint {
        NumberPoint { start: self.start, time: self.time, value, attributes: attributes(&identity.tags) }
    }

    fn add_sum(&mut self, identity: &Identity, suffix: &str, value: f64) {
        let point = self.point(identity, value);
        let empty = Numbers { points: Vec::new(), temporality: CUMULATIVE, is_monotonic: true };
        self.metric(identity, suffix).sum.get_or_insert(empty).points.push(point);
    }

    fn add(&mut self, identity: &Identity, totals: &Totals) {
        match totals {
            Totals::Counter { sum, .. } => self.add_sum(identity, "", *sum),
            Totals::Rate { passes, samples } => {
                self.add_sum(identity, ".occurred", *passes as f64);
                self.add_sum(identity, ".total", *samples as f64);
            }
            Totals::Gauge { value, .. } => {
                let point = self.point(identity, *value);
                self.metric(identity, "").gauge.get_or_insert_default().points.push(point);
            }
            Totals::Trend(values) => {
                let point = HistogramPoint {
                    start: self.start,
                    time: self.time,
                    count: values.count(),
                    sum: values.sum(),
                    counts: values.counts_between(&BOUNDS),
                    bounds: BOUNDS.into(),
                    attributes: attributes(&identity.tags),
                    min: totals.get(Statistic::Min),
                    max: totals.get(Statistic::Max),
                };
                let empty = Histogram { points: Vec::new(), temporality: CUMULATIVE };
                self.metric(identity, "").histogram.get_or_insert(empty).points.push(point);
            }
        }
    }
}

pub fn encode(settings: &Settings, time: f64) -> Result<Vec<u8>> {
    let nanoseconds = |milliseconds: f64| (milliseconds as u64).saturating_mul(1_000_000);
    let (start, time) = (nanoseconds(settings.started_at), nanoseconds(time));
    let mut batch = Batch { prefix: &settings.prefix, start, time, metrics: BTreeMap::new() };
    each_series(|identity, totals| batch.add(identity, totals))?;
    let resource_metrics = ResourceMetrics {
        resource: Resource { attributes: attributes(&settings.resource) },
        scope_metrics: ScopeMetrics { metrics: batch.metrics.into_values().collect() },
    };
    Ok(ExportRequest { resource_metrics }.encode_to_vec())
}
