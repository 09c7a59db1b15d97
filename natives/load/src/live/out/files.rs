//! Every sample as a line of CSV or JSON, in k6's layout. Each file has a thread, which may block without harm.

use super::{Identity, collector};
use libdeflater::{CompressionLvl, Compressor};
use serde::Deserialize;
use serde_json::json;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::time::Duration;

/// 24 MB. As many again may be with the writer.
const MAX_QUEUED: usize = 1_000_000;
const PAUSE: Duration = Duration::from_millis(50);
const LINES_AT_ONCE: usize = 1024;
const COLUMNS: [&str; 14] = [
    "check",
    "error",
    "error_code",
    "expected_response",
    "group",
    "method",
    "name",
    "proto",
    "scenario",
    "service",
    "status",
    "subproto",
    "tls_version",
    "url",
];

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    Csv,
    Json,
}

/// For CSV.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum TimeFormat {
    #[default]
    Unix,
    UnixMilli,
    UnixMicro,
    UnixNano,
    Rfc3339,
    Rfc3339Nano,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    format: Format,
    /// `-` is standard output, and a name that ends in `.gz` is compressed.
    path: PathBuf,
    #[serde(default)]
    time_format: TimeFormat,
}

struct Sink {
    file: File,
    compressor: Option<Compressor>,
}

impl Sink {
    /// Each piece is a whole gzip member, so the file can be read whenever the test ends.
    fn write(&mut self, text: &[u8]) -> io::Result<()> {
        let Some(compressor) = &mut self.compressor else { return self.file.write_all(text) };
        let mut member = vec![0; compressor.gzip_compress_bound(text.len())];
        let length = compressor.gzip_compress(text, &mut member).map_err(io::Error::other)?;
        self.file.write_all(&member[..length])
    }
}

struct Sample {
    place: usize,
    value: f64,
    time: f64,
}

#[derive(Default)]
pub struct Queue {
    name: String,
    samples: Vec<Sample>,
    offered: u64,
    dropped: u64,
    written: u64,
    failure: Option<String>,
}

impl Queue {
    #[inline]
    pub fn push(&mut self, place: usize, value: f64, time: f64) {
        self.offered += 1;
        if self.samples.len() < MAX_QUEUED && self.failure.is_none() {
            self.samples.push(Sample { place, value, time });
        } else {
            self.dropped += 1;
        }
    }

    /// How many samples may yet be written.
    pub fn backlog(&self) -> u64 {
        if self.failure.is_some() { 0 } else { self.offered - self.dropped - self.written }
    }

    pub fn loss(&self) -> Option<String> {
        let (lost, cause) = (self.offered - self.written, self.failure.as_deref().unwrap_or("it was too slow"));
        (lost > 0).then(|| format!("{lost} of {} samples were not written to {}: {cause}", self.offered, self.name))
    }
}

pub fn open(index: usize, Target { format, path, time_format }: Target) -> Result<Queue, String> {
    let name = path.display().to_string();
    let refuse = |error: io::Error| format!("cannot write {name}: {error}");
    // Opening a pipe waits for its reader, so that is left to the thread.
    let may_wait = path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
    let file = match may_wait {
        _ if name == "-" => Some(io::stdout().as_fd().try_clone_to_owned().map_err(refuse)?.into()),
        true => None,
        false => Some(File::create(&path).map_err(refuse)?),
    };
    let work = move || {
        let compressor =
            path.extension().is_some_and(|it| it == "gz").then(|| Compressor::new(CompressionLvl::fastest()));
        let file = file.map_or_else(|| File::create(path), Ok);
        let outcome = file.and_then(|file| write_all(index, format, time_format, Sink { file, compressor }));
        with_queue(index, |queue, _| queue.failure = outcome.err().map(|error| error.to_string()));
    };
    std::thread::Builder::new().name("heddle-out".into()).spawn(work).map_err(refuse)?;
    Ok(Queue { name, ..Queue::default() })
}

fn with_queue(index: usize, act: impl FnOnce(&mut Queue, &[std::sync::Arc<Identity>])) {
    if let Ok(mut collector) = collector() {
        let streams = &mut collector.streams;
        streams.queues.get_mut(index).into_iter().zip([act]).for_each(|(queue, act)| act(queue, &streams.identities));
    }
}

fn write_all(index: usize, format: Format, time_format: TimeFormat, mut sink: Sink) -> io::Result<()> {
    if format == Format::Csv {
        sink.write(
            format!("metric_name,timestamp,metric_value,{},extra_tags,metadata\n", COLUMNS.join(",")).as_bytes(),
        )?;
    }
    let mut lines =
        Lines { format, time_format, frames: Vec::new(), declared: HashSet::new(), time: (f64::NAN, String::new()) };
    let (mut samples, mut text) = (Vec::new(), Vec::new());
    loop {
        std::thread::sleep(PAUSE);
        let mut unseen = Vec::new();
        with_queue(index, |queue, identities| {
            std::mem::swap(&mut queue.samples, &mut samples);
            unseen = identities[lines.frames.len()..].to_vec();
        });
        unseen.iter().for_each(|identity| lines.introduce(identity, &mut text));
        for some in samples.chunks(LINES_AT_ONCE) {
            some.iter().try_for_each(|sample| lines.write(sample, &mut text))?;
            sink.write(&text)?;
            text.clear();
            with_queue(index, |queue, _| queue.written += some.len() as u64);
        }
        samples.clear();
    }
}

struct Lines {
    format: Format,
    time_format: TimeFormat,
    /// For each series, the text before the time and after the value.
    frames: Vec<(String, String)>,
    declared: HashSet<String>,
    /// The last time, and its text up to the value. The samples of a request share one.
    time: (f64, String),
}

impl Lines {
    fn introduce(&mut self, Identity { metric, kind, unit, tags }: &Identity, text: &mut Vec<u8>) {
        if self.format == Format::Csv {
            let columns = COLUMNS.map(|name| csv_field(tags.get(name).map_or("", String::as_str))).join(",");
            let others = tags.iter().filter(|(name, _)| !COLUMNS.contains(&name.as_str()));
            let others: Vec<_> = others.map(|(name, value)| format!("{name}={value}")).collect();
            return self.frames.push((format!("{metric},"), format!(",{columns},{},\n", csv_field(&others.join("&")))));
        }
        if self.declared.insert(metric.clone()) {
            let data = json!({ "name": metric, "type": kind, "contains": unit.contents() });
            text.extend(format!("{}\n", json!({ "type": "Metric", "metric": metric, "data": data })).bytes());
        }
        let opening = format!(r#"{{"metric":{},"type":"Point","data":{{"time":""#, json!(metric));
        self.frames.push((opening, format!(",\"tags\":{}}}}}\n", json!(tags))));
    }

    fn write(&mut self, &Sample { place, value, time }: &Sample, text: &mut Vec<u8>) -> io::Result<()> {
        if time.floor() != self.time.0 {
            let shown = match self.format {
                Format::Csv => match self.time_format {
                    TimeFormat::Unix => format!("{},", time as u64 / 1000),
                    TimeFormat::UnixMilli => format!("{},", time as u64),
                    TimeFormat::UnixMicro => format!("{}000,", time as u64),
                    TimeFormat::UnixNano => format!("{}000000,", time as u64),
                    TimeFormat::Rfc3339 => {
                        crate::render::timestamp((time / 1000.0).floor() * 1000.0).replace(".000Z", "Z,")
                    }
                    TimeFormat::Rfc3339Nano => crate::render::timestamp(time) + ",",
                },
                Format::Json => format!("{}\",\"value\":", crate::render::timestamp(time)),
            };
            self.time = (time.floor(), shown);
        }
        let (before, after) = &self.frames[place];
        text.extend_from_slice(before.as_bytes());
        text.extend_from_slice(self.time.1.as_bytes());
        serde_json::to_writer(&mut *text, &value)?;
        text.extend_from_slice(after.as_bytes());
        Ok(())
    }
}

fn csv_field(text: &str) -> String {
    if text.contains([',', '"', '\r', '\n']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text.into() }
}
