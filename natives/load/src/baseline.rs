//! What changed since an earlier result. A change counts only if it is both large enough to matter and larger than
//! the noise that the two runs show in themselves.

use crate::distribution::Distribution;
use crate::metric::{Tags, Totals};
use crate::results::Results;
use crate::threshold::path_of;
use crate::timeline::{Slot, Timeline};
use serde::Serialize;

/// How many standard errors make a change more than chance.
const CONFIDENCE: f64 = 3.0;
/// A run is cut into at most this many periods, whose differences show how steady it was.
const PERIODS: usize = 8;
const LEAST_PERIODS: usize = 4;
/// Turns the median deviation of normal values into their standard deviation.
const MEDIAN_DEVIATION_SCALE: f64 = 1.4826;
const LEAST_FAILURE_CHANGE: f64 = 0.001;
/// The tail differs more between runs, so it must change by these multiples of the tolerance and the least change.
const TAIL_ALLOWANCE: (f64, f64) = (2.0, 10.0);

pub struct Baseline {
    pub results: Results,
    /// A share of the old time.
    pub tolerance: f64,
    /// In milliseconds.
    pub least_change: f64,
    pub allows_regression: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Worse,
    Better,
    Same,
    TooFewSamples,
    New,
    Gone,
}

#[derive(Serialize)]
pub struct Figure {
    pub old: f64,
    pub new: f64,
    pub outcome: Outcome,
}

#[derive(Serialize)]
pub struct Change {
    pub name: String,
    pub outcome: Outcome,
    pub med: Option<Figure>,
    #[serde(rename = "p(95)")]
    pub tail: Option<Figure>,
    pub failed: Option<Figure>,
}

/// What one result knows of a request, or of all requests or iterations.
struct Subject<'a> {
    name: String,
    /// The name without its origin, which may differ between two deployments.
    short_name: String,
    times: &'a Distribution,
    periods: Vec<Distribution>,
    failures: Option<(f64, f64)>,
}

fn periods(timeline: Option<&Timeline>, times: fn(&Slot) -> &Distribution) -> Vec<Distribution> {
    let slots: Vec<_> = timeline.iter().flat_map(|it| &it.slots).map(times).filter(|it| it.count() > 0).collect();
    let join = |some: &[&Distribution]| {
        let mut joined = some[0].clone();
        some[1..].iter().for_each(|times| joined.merge(times));
        joined
    };
    slots.chunks(slots.len().div_ceil(PERIODS).max(1)).map(join).collect()
}

fn subjects(results: &Results) -> Vec<Subject<'_>> {
    let subject = |name: String, short_name: String, metric: &str, tags: &Tags| {
        let Totals::Trend(times) = results.metrics.get(metric)?.find(tags)? else { return None };
        let is_request = metric == "http_req_duration";
        let failures = match results.metrics.get("http_req_failed").and_then(|it| it.find(tags)) {
            Some(&Totals::Rate { passes, samples: samples @ 1.. }) if is_request => {
                Some((passes as f64, samples as f64))
            }
            _ => None,
        };
        let timeline = if tags.is_empty() { Some(&results.timeline) } else { results.timeline_of(tags) };
        let periods = periods(timeline, if is_request { |slot| &slot.requests } else { |slot| &slot.iterations });
        (times.count() > 0).then_some(Subject { name, short_name, times, periods, failures })
    };
    let wholes = [("All requests", "http_req_duration"), ("Iterations", "iteration_duration")];
    let wholes =
        wholes.into_iter().filter_map(|(name, metric)| subject(name.into(), name.into(), metric, &Tags::new()));
    let requests = crate::render::requests(results).into_iter().filter_map(|row| {
        let (method, name) = (&row.tags["method"], &row.tags["name"]);
        let short_name = format!("{method} {}", path_of(name).unwrap_or(name));
        subject(format!("{method} {name}"), short_name, "http_req_duration", &row.tags)
    });
    wholes.chain(requests).collect()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

impl Subject<'_> {
    /// How far the true percentile may lie above or below the measured one. Nothing if the samples are too few.
    fn margin(&self, percent: f64, is_upward: bool) -> Option<f64> {
        // The rank of a percentile among the samples is binomial.
        let ranks = CONFIDENCE * (percent * (100.0 - percent) / self.times.count() as f64).sqrt();
        if percent + ranks > 100.0 {
            return None;
        }
        let bound = self.times.percentile(if is_upward { percent + ranks } else { percent - ranks });
        Some((bound - self.times.percentile(percent)).abs().max(self.unsteadiness(percent)))
    }

    /// Samples that follow each other are alike, so many of them can look surer than they are. Periods show that.
    fn unsteadiness(&self, percent: f64) -> f64 {
        if self.periods.len() < LEAST_PERIODS {
            return 0.0;
        }
        let values: Vec<_> = self.periods.iter().map(|times| times.percentile(percent)).collect();
        let (middle, count) = (median(values.clone()), values.len() as f64);
        let deviations = values.iter().map(|value| (value - middle).abs());
        // One bad period, such as the warm-up, hardly moves the median, but can be the whole tail.
        let spread = match percent > 50.0 {
            true => (deviations.map(|it| it * it).sum::<f64>() / count).sqrt(),
            false => MEDIAN_DEVIATION_SCALE * median(deviations.collect()),
        };
        CONFIDENCE * spread / count.sqrt()
    }
}

fn figure(old: f64, new: f64, needed: Option<f64>) -> Figure {
    let outcome = match needed {
        None => Outcome::TooFewSamples,
        Some(needed) if new - old > needed => Outcome::Worse,
        Some(needed) if old - new > needed => Outcome::Better,
        Some(_) => Outcome::Same,
    };
    Figure { old, new, outcome }
}

fn compare_failures((old, of_old): (f64, f64), (new, of_new): (f64, f64)) -> Figure {
    let share = (old + new) / (of_old + of_new);
    let noise = CONFIDENCE * (share * (1.0 - share) * (1.0 / of_old + 1.0 / of_new)).sqrt();
    figure(old / of_old, new / of_new, Some(noise.max(LEAST_FAILURE_CHANGE)))
}

impl Baseline {
    fn compare_times(&self, old: &Subject, new: &Subject, percent: f64, allowance: (f64, f64)) -> Figure {
        let (before, after) = (old.times.percentile(percent), new.times.percentile(percent));
        let noise = old.margin(percent, after > before).zip(new.margin(percent, after <= before));
        let least = (before * self.tolerance * allowance.0).max(self.least_change * allowance.1);
        figure(before, after, noise.map(|(ours, theirs)| ours.hypot(theirs).max(least)))
    }

    fn change(&self, old: &Subject, new: &Subject) -> Change {
        let med = Some(self.compare_times(old, new, 50.0, (1.0, 1.0)));
        let tail = Some(self.compare_times(old, new, 95.0, TAIL_ALLOWANCE));
        let failed = old.failures.zip(new.failures).map(|(old, new)| compare_failures(old, new));
        let has = |outcome: &Outcome| [&med, &tail, &failed].into_iter().flatten().any(|it| it.outcome == *outcome);
        let outcome = [Outcome::Worse, Outcome::Better].into_iter().find(has);
        let outcome = outcome.or(med.as_ref().map(|it| it.outcome)).unwrap_or(Outcome::Same);
        Change { name: new.name.clone(), outcome, med, tail, failed }
    }

    pub(crate) fn compare(&self, results: &Results) -> Vec<Change> {
        let (olds, news) = (subjects(&self.results), subjects(results));
        let lone = |name: &str, outcome| Change { name: name.into(), outcome, med: None, tail: None, failed: None };
        let mut is_matched = vec![false; olds.len()];
        let mut changes = Vec::new();
        for new in &news {
            let alike = |all: &[Subject]| all.iter().filter(|it| it.short_name == new.short_name).count();
            let by_path = || {
                let is_clear = alike(&olds) == 1 && alike(&news) == 1;
                olds.iter().position(|old| is_clear && old.short_name == new.short_name)
            };
            changes.push(match olds.iter().position(|old| old.name == new.name).or_else(by_path) {
                Some(index) => {
                    is_matched[index] = true;
                    self.change(&olds[index], new)
                }
                None => lone(&new.name, Outcome::New),
            });
        }
        let gone = olds.iter().zip(is_matched).filter(|(_, is_matched)| !is_matched);
        changes.extend(gone.map(|(old, _)| lone(&old.name, Outcome::Gone)));
        changes
    }
}
