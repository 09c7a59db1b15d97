//! Prometheus remote write 1.0, with k6's series names. Every figure is of the whole run so far.

use super::each_series;
use crate::metric::{Statistic, Tags, Totals, Unit};
use heddle_runtime::bind::{Error, Result};
use prost::Message;
use serde::Deserialize;

/// The NaN by which Prometheus knows that a series has ended.
const STALE: f64 = f64::from_bits(0x7ff0_0000_0000_0002);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    trend_stats: Vec<String>,
    #[serde(default)]
    is_stale: bool,
}

#[derive(Message)]
struct WriteRequest {
    #[prost(message, repeated, tag = "1")]
    series: Vec<TimeSeries>,
}

#[derive(Message)]
struct TimeSeries {
    #[prost(message, repeated, tag = "1")]
    labels: Vec<Label>,
    #[prost(message, required, tag = "2")]
    sample: Sample,
}

#[derive(Message)]
struct Label {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    value: String,
}

#[derive(Message)]
struct Sample {
    #[prost(double, tag = "1")]
    value: f64,
    #[prost(int64, tag = "2")]
    timestamp: i64,
}

/// One label that Prometheus refuses would lose the whole request, so every tag gets a legal name of its own.
fn labels_of(tags: &Tags) -> Tags {
    let mut labels = Tags::new();
    for (tag, value) in tags.iter().filter(|(_, value)| !value.is_empty()) {
        let mut name = tag.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        if name.is_empty() || name.starts_with("__") || name.starts_with(|it: char| it.is_ascii_digit()) {
            name.insert_str(0, "tag_");
        }
        while name != *tag && (tags.contains_key(&name) || labels.contains_key(&name)) {
            name.push('_');
        }
        labels.insert(name, value.clone());
    }
    labels
}

/// Each series' suffix and value.
fn figures(totals: &Totals, unit: Unit, trend_stats: &[String]) -> Vec<(String, f64)> {
    let size = if unit == Unit::Milliseconds { 1000.0 } else { 1.0 };
    let of_trend = |name: &String| {
        let value = match (name.as_str(), totals) {
            ("sum", Totals::Trend(values)) => values.sum() / size,
            ("count", _) => totals.samples() as f64,
            _ => totals.get(Statistic::parse(name)?) / size,
        };
        Some((format!("_{}", name.replace(['(', ')', '.'], "")), value))
    };
    match *totals {
        Totals::Counter { sum, .. } => vec![("_total".into(), sum)],
        Totals::Gauge { value, .. } => vec![(String::new(), value)],
        Totals::Rate { .. } => vec![("_rate".into(), totals.get(Statistic::Rate))],
        Totals::Trend(_) => trend_stats.iter().filter_map(of_trend).collect(),
    }
}

pub fn encode(settings: &Settings, time: f64) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    each_series(|identity, totals| {
        let mut labels = labels_of(&identity.tags);
        let series = figures(totals, identity.unit, &settings.trend_stats).into_iter().map(|(suffix, value)| {
            labels.insert("__name__".into(), format!("k6_{}{suffix}", identity.metric));
            TimeSeries {
                labels: labels.clone().into_iter().map(|(name, value)| Label { name, value }).collect(),
                sample: Sample { value: if settings.is_stale { STALE } else { value }, timestamp: time as i64 },
            }
        });
        // Messages that follow each other are read as one.
        body.extend(WriteRequest { series: series.collect() }.encode_to_vec());
    })?;
    snap::raw::Encoder::new().compress_vec(&body).map_err(|error| Error::new(error.to_string()))
}
