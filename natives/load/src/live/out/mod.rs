//! `--out`: metrics that leave while the test runs. A worker only adds its samples to a table and to queues, both
//! bounded. Other threads encode and deliver them, so a slow receiver holds up nobody.

mod files;
mod otlp;
mod prometheus;

use super::{collector, json_arg};
use crate::distribution::COARSE;
use crate::metric::{Kind, Tags, Totals, Unit};
use heddle_runtime::bind::{Bytes, Call, Error, Result};
use serde::Deserialize;
use std::collections::HashMap;
use std::sync::Arc;

const MAX_SERIES: usize = 10_000;
/// Totals are copied this many at a time, so that no worker waits long for the collector.
const COPIED_AT_ONCE: usize = 32;

/// One metric with one full set of tags.
pub struct Identity {
    metric: String,
    kind: Kind,
    unit: Unit,
    tags: Tags,
}

#[derive(Default)]
pub struct Streams {
    places: HashMap<(String, Tags), usize>,
    identities: Vec<Arc<Identity>>,
    /// One for each identity, if a receiver takes aggregates.
    totals: Option<Vec<Totals>>,
    queues: Vec<files::Queue>,
    /// For all series. Shards would otherwise overwrite each other's.
    common_tags: Tags,
    has_overflowed: bool,
}

impl Streams {
    /// Nothing without `--out`.
    pub fn place_of(&mut self, metric: &str, kind: Kind, unit: Unit, tags: &Tags) -> Option<usize> {
        if self.totals.is_none() && self.queues.is_empty() {
            return None;
        }
        let mut key = (metric.to_owned(), tags.clone());
        if self.places.len() >= MAX_SERIES && !self.places.contains_key(&key) {
            self.has_overflowed = true;
            key.1 = [("overflow".into(), "true".into())].into();
        }
        Some(*self.places.entry(key).or_insert_with_key(|(_, tags)| {
            let tags = self.common_tags.clone().into_iter().chain(tags.clone()).collect();
            self.identities.push(Arc::new(Identity { metric: metric.into(), kind, unit, tags }));
            self.totals.iter_mut().for_each(|totals| totals.push(Totals::new(kind, unit, COARSE)));
            self.identities.len() - 1
        }))
    }

    #[inline]
    pub fn add(&mut self, place: usize, value: f64, time: f64) {
        if let Some(totals) = &mut self.totals {
            totals[place].add(value, time);
        }
        self.queues.iter_mut().for_each(|queue| queue.push(place, value, time));
    }
}

/// Visits each series that has samples, without holding the collector meanwhile.
fn each_series(mut visit: impl FnMut(&Identity, &Totals)) -> Result<()> {
    for from in (0..).step_by(COPIED_AT_ONCE) {
        let copies: Vec<_> = {
            let streams = &collector()?.streams;
            let all = streams.identities.iter().zip(streams.totals.iter().flatten());
            all.skip(from).take(COPIED_AT_ONCE).map(|(identity, totals)| (identity.clone(), totals.clone())).collect()
        };
        if copies.is_empty() {
            break;
        }
        copies.iter().filter(|(_, totals)| totals.samples() > 0).for_each(|(identity, totals)| visit(identity, totals));
    }
    Ok(())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Opening {
    files: Vec<files::Target>,
    keeps_totals: bool,
    tags: Tags,
}

pub fn open(call: &mut Call) -> Result<()> {
    let Opening { files, keeps_totals, tags } = json_arg(call, 0)?;
    let mut collector = collector()?;
    let queues: std::result::Result<_, String> =
        files.into_iter().enumerate().map(|(index, target)| files::open(index, target)).collect();
    let refusal = queues.map(|queues| {
        let totals = keeps_totals.then(Vec::new);
        collector.streams = Streams { totals, queues, common_tags: tags, ..Streams::default() };
    });
    drop(collector);
    call.reply(refusal.err())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Encoding {
    Prometheus(prometheus::Settings),
    Otlp(otlp::Settings),
}

pub fn encode(call: &mut Call) -> Result<()> {
    let (encoding, time): (Encoding, f64) = (json_arg(call, 0)?, call.arg(1)?);
    let body = match encoding {
        Encoding::Prometheus(settings) => prometheus::encode(&settings, time)?,
        Encoding::Otlp(settings) => otlp::encode(&settings, time)?,
    };
    call.reply(Bytes(body))
}

pub fn unwritten(call: &mut Call) -> Result<()> {
    let count: u64 = collector()?.streams.queues.iter().map(files::Queue::backlog).sum();
    call.reply(count as f64)
}

pub fn losses(call: &mut Call) -> Result<()> {
    let collector = collector()?;
    let mut losses: Vec<_> = collector.streams.queues.iter().filter_map(files::Queue::loss).collect();
    losses.extend(collector.streams.has_overflowed.then(|| {
        format!("--out had over {MAX_SERIES} series, so the samples of further ones have only the tag overflow")
    }));
    drop(collector);
    call.reply(serde_json::to_string(&losses).map_err(|error| Error::new(error.to_string()))?)
}
