//! k6's threshold syntax: `metric{tag:value,...}` names the samples, and `p(95)<200` is what must hold of them.

use crate::metric::{Kind, Statistic, Tags};
use serde::{Deserialize, Serialize};

/// As the script wrote it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub metric: String,
    pub threshold: String,
    /// From this many milliseconds into the run, breaking it ends the run.
    pub abort_after: Option<f64>,
}

/// `js/heddle/load/tags.js` cuts a tag's text to this many UTF-16 units.
const LONGEST_TAG: usize = 500;

type Comparison = fn(&f64, &f64) -> bool;

/// Each comes before those that it begins with.
const OPERATORS: [(&str, Comparison); 7] = [
    ("<=", f64::le),
    (">=", f64::ge),
    ("===", f64::eq),
    ("==", f64::eq),
    ("!=", f64::ne),
    ("<", f64::lt),
    (">", f64::gt),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Source", try_from = "Source")]
pub struct Threshold {
    pub source: Source,
    pub metric: String,
    pub tags: Tags,
    pub statistic: Statistic,
    compare: Comparison,
    pub limit: f64,
}

impl Threshold {
    pub fn holds_for(&self, value: f64) -> bool {
        (self.compare)(&value, &self.limit)
    }

    /// Whether no samples could break it, as with `max>=0`. Values are taken to be 0 or more.
    pub fn always_holds(&self, kind: Kind) -> bool {
        let most = if kind == Kind::Rate { 1.0 } else { f64::INFINITY };
        [0.0, self.limit.clamp(0.0, most), most].into_iter().all(|value| self.holds_for(value))
    }

    /// Whether it says how many failures are allowed. `rate<=1` does, while `rate>=0` only shows a figure.
    pub fn is_bound(&self, kind: Kind) -> bool {
        !self.always_holds(kind) || !self.holds_for(f64::INFINITY)
    }

    /// Whether it is about samples with these tags.
    pub fn selects(&self, tags: &Tags) -> bool {
        self.tags.iter().all(|(name, wanted)| {
            tags.get(name).is_some_and(|value| {
                unquote(value) == unquote(&shorten(wanted)) || (name == "name" && path_of(value) == Some(wanted))
            })
        })
    }
}

/// A tag's text as samples have it.
pub fn shorten(text: &str) -> String {
    String::from_utf16_lossy(&text.encode_utf16().take(LONGEST_TAG).collect::<Vec<_>>())
}

fn unquote(word: &str) -> &str {
    word.trim().trim_matches(['"', '\''])
}

pub fn path_of(url: &str) -> Option<&str> {
    let (_, rest) = url.split_once("://")?;
    Some(&rest[rest.find('/')?..])
}

impl std::fmt::Display for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "the threshold '{}' on {}", self.threshold, self.metric)
    }
}

impl From<Threshold> for Source {
    fn from(threshold: Threshold) -> Self {
        threshold.source
    }
}

impl TryFrom<Source> for Threshold {
    type Error = String;

    fn try_from(source: Source) -> Result<Self, String> {
        let refuse = |problem| format!("{source} {problem}");
        let (metric, tags) = parse_selector(&source.metric).map_err(refuse)?;
        let (statistic, compare, limit) = parse_condition(&source.threshold).map_err(refuse)?;
        Ok(Self { source, metric, tags, statistic, compare, limit })
    }
}

fn parse_selector(text: &str) -> Result<(String, Tags), &'static str> {
    const MALFORMED: &str = "has a malformed tag filter: write metric{tag:value,tag:value}";
    let Some((metric, rest)) = text.split_once('{') else { return Ok((text.trim().into(), Tags::new())) };
    let metric = metric.trim();
    let mut tags = Tags::new();
    for pair in rest.trim_end().strip_suffix('}').ok_or(MALFORMED)?.split(',') {
        let (name, value) = pair.split_once(':').ok_or(MALFORMED)?;
        let mut name = unquote(name).to_owned();
        // A request has one tag for both, since its name is its URL unless the script says otherwise.
        if name == "url" && (metric.starts_with("http_req") || metric.starts_with("ws_")) {
            name = "name".into();
        }
        if name.is_empty() || tags.insert(name, unquote(value).into()).is_some() {
            return Err(MALFORMED);
        }
    }
    Ok((metric.into(), tags))
}

fn parse_condition(text: &str) -> Result<(Statistic, Comparison, f64), &'static str> {
    const NO_OPERATOR: &str = "needs one of <, <=, >, >=, == and !=, as in p(95)<200";
    let (left, rest) = text.split_at(text.find(['<', '>', '=', '!']).ok_or(NO_OPERATOR)?);
    let operator = OPERATORS.iter().find_map(|&(sign, compare)| Some((rest.strip_prefix(sign)?, compare)));
    let (right, compare) = operator.ok_or(NO_OPERATOR)?;
    let statistic = Statistic::parse(left.trim())
        .ok_or("must start with count, rate, value, avg, min, med, max or p(N), with N from 0 to 100")?;
    let limit = right.trim().parse().ok().filter(|limit: &f64| limit.is_finite());
    Ok((statistic, compare, limit.ok_or("must end with a plain number; times are in milliseconds")?))
}
