//! Whether a test passed, and what its reader must know before trusting the figures.

use crate::baseline::{Change, Outcome};
use crate::metric::{Kind, Statistic, Unit};
use crate::publish::Outputs;
use crate::render::{count, quantity};
use crate::results::{Ending, Results, Run};
use crate::threshold::Threshold;

const INCOMPLETE_STATUS: i32 = 1;
/// The generator is the bottleneck once it is saturated for this share of the time.
const SATURATION_LIMIT: f64 = 0.2;
const NOTABLE_LAG_MILLISECONDS: f64 = 200.0;
const NOTABLE_SKEW_MILLISECONDS: f64 = 1000.0;
/// Failures to connect that the generator's own machine causes.
const LOCAL_ERRORS: [&str; 4] = ["EMFILE", "ENFILE", "EADDRNOTAVAIL", "ENOBUFS"];
const MAX_LISTED_SHARDS: usize = 20;

/// Failures that break a test unless a threshold bounds them.
pub struct DefaultRule {
    /// Counts the failures that no threshold is about.
    pub counter: &'static str,
    /// The metric whose thresholds take the rule's place.
    pub replaced_by: &'static str,
    noun: &'static str,
}

pub const DEFAULT_RULES: [DefaultRule; 2] = [
    DefaultRule { counter: "unjudged_errors", replaced_by: "script_errors", noun: "uncaught script error" },
    DefaultRule { counter: "unjudged_rejections", replaced_by: "http_req_failed", noun: "rejected request" },
];

pub struct Verdict<'a> {
    pub judgements: Vec<Judgement<'a>>,
    /// Since the baseline, if there is one.
    pub changes: Vec<Change>,
    pub fails_on_regression: bool,
    pub warnings: Vec<String>,
    pub status: i32,
    /// The outcome, in one line.
    pub headline: String,
}

pub struct Judgement<'a> {
    pub threshold: &'a Threshold,
    pub value: f64,
    pub has_samples: bool,
    pub holds: bool,
    /// What is wrong with a filter that matched nothing.
    mistake: Option<String>,
}

pub fn judge<'a>(results: &'a Results, outputs: &Outputs) -> Verdict<'a> {
    let seconds = results.seconds();
    let judge_one = |threshold: &'a Threshold| {
        let (totals, value) = results.measure(threshold, seconds)?;
        let (kind, has_samples) = (results.metrics[&threshold.metric].kind, totals.samples() > 0);
        // Nothing counted is a count of 0, but nothing measured is no latency or share.
        let is_count = kind == Kind::Counter || threshold.statistic == Statistic::Count;
        let mistake = if has_samples { None } else { crate::mistakes::in_filter(threshold) };
        let has_value = has_samples || (is_count && mistake.is_none());
        let holds = if has_value { threshold.holds_for(value) } else { threshold.always_holds(kind) };
        Some(Judgement { threshold, value, has_samples, holds, mistake })
    };
    let judged = if outputs.skip_thresholds { &[][..] } else { &results.thresholds };
    let judgements: Vec<_> = judged.iter().filter_map(judge_one).collect();
    let broken = judgements.iter().filter(|judged| !judged.holds).count();
    let total = judgements.len();
    let missing = results.missing_shards().len();
    let mut failures = Vec::from_iter((broken > 0).then(|| format!("{broken} of {total} thresholds broken")));
    for DefaultRule { counter, replaced_by, noun } in DEFAULT_RULES {
        let times = results.get(counter, Statistic::Count);
        if times > 0.0 && !outputs.skip_thresholds {
            let plural = if times == 1.0 { "" } else { "s" };
            failures.push(format!("{} {noun}{plural} that no threshold on {replaced_by} allows", count(times)));
        }
    }
    // A shard's share may be empty, so only the whole test shows this.
    if missing == 0 && !outputs.skip_thresholds && is_stuck(results) {
        failures.push("no iteration ended, and no threshold on interrupted_iterations allows that".into());
    }

    let changes = outputs.baseline.as_ref().map(|baseline| baseline.compare(results)).unwrap_or_default();
    let fails_on_regression = outputs.baseline.as_ref().is_some_and(|baseline| !baseline.allows_regression);
    failures.extend(regression_in(&changes).filter(|_| fails_on_regression));

    let (status, headline) = if let Some(run) = results.runs.iter().find(|run| run.ending != Ending::Completed) {
        (run.ending.status(), format!("STOPPED: {}", about(run, run.reason.as_deref().unwrap_or("no reason given"))))
    } else if !failures.is_empty() {
        (Ending::Threshold.status(), format!("FAILED: {}", failures.join("; ")))
    } else if missing > 0 && !outputs.allow_missing {
        (INCOMPLETE_STATUS, format!("INCOMPLETE: {missing} of {} shards missing", results.shards()))
    } else if total > 0 {
        (0, format!("PASSED: {total} of {total} thresholds held"))
    } else if fails_on_regression {
        (0, "PASSED: nothing is worse than in the baseline".into())
    } else {
        (0, "DONE: no thresholds were judged".into())
    };

    let mut warnings = Vec::new();
    warn_of_shards(results, outputs, &mut warnings);
    warn_of_generator(results, &mut warnings);
    warn_of_iterations(results, &mut warnings);
    for run in &results.runs {
        warnings.extend(run.undelivered.iter().map(|loss| about(run, loss) + "."));
    }
    if let Some(baseline) = &outputs.baseline {
        warn_of_baseline(&baseline.results, results, &mut warnings);
    }
    for judged in judgements.iter().filter(|judged| !judged.has_samples) {
        // A counter that nothing added to has truly counted nothing.
        if judged.threshold.statistic != Statistic::Count || !judged.threshold.tags.is_empty() {
            let hint = judged.mistake.as_ref().map_or(String::new(), |mistake| format!(" {mistake}"));
            warnings.push(format!("No sample matched {}.{hint}", judged.threshold.source));
        }
    }
    Verdict { judgements, changes, fails_on_regression, warnings, status, headline }
}

fn regression_in(changes: &[Change]) -> Option<String> {
    let count = |outcome| changes.iter().filter(|change| change.outcome == outcome).count();
    let worse = count(Outcome::Worse);
    match worse + count(Outcome::Better) + count(Outcome::Same) {
        0 => Some("nothing has enough samples both here and in the baseline".into()),
        compared => (worse > 0).then(|| format!("{worse} of {compared} worse than in the baseline")),
    }
}

fn warn_of_baseline(old: &Results, new: &Results, warnings: &mut Vec<String>) {
    if old.runs[0].plan != new.runs[0].plan {
        warnings.push(format!("The baseline had another load: {}.", old.runs[0].plan));
    }
    if !old.missing_shards().is_empty() || old.runs.iter().any(|run| run.ending != Ending::Completed) {
        warnings.push("The baseline is only a part of a test: it lacks shards, or was stopped.".into());
    }
    if old.runs.iter().any(|run| run.saturation >= SATURATION_LIMIT) {
        warnings.push("In the baseline, the load generator was the bottleneck.".into());
    }
}

/// Users that all wait for ever apply no load, and the few samples from before that would pass most thresholds.
fn is_stuck(results: &Results) -> bool {
    let allows = |it: &Threshold| it.metric == "interrupted_iterations" && it.is_bound(Kind::Counter);
    results.get("iterations", Statistic::Count) == 0.0 && !results.thresholds.iter().any(allows)
}

fn about(run: &Run, text: &str) -> String {
    if run.shards > 1 { format!("{text} (shard {}/{})", run.shard, run.shards) } else { text.into() }
}

fn warn_of_shards(results: &Results, outputs: &Outputs, warnings: &mut Vec<String>) {
    let (runs, shards, missing) = (&results.runs, results.shards(), results.missing_shards());
    if !missing.is_empty() && !outputs.is_own_run {
        let mut names: Vec<_> = missing.iter().take(MAX_LISTED_SHARDS).map(|it| format!("{it}/{shards}")).collect();
        names.extend((missing.len() > names.len()).then(|| "...".into()));
        let subject = if missing.len() == 1 { ["Shard", "is"] } else { ["Shards", "are"] };
        let names = names.join(", ");
        warnings.push(format!("{} {names} {} missing, so this is only a part of the test.", subject[0], subject[1]));
    }
    if let Some(odd) = runs.iter().find(|run| run.plan != runs[0].plan) {
        warnings.push(format!("The runs had different loads: {}, and {}.", runs[0].plan, about(odd, &odd.plan)));
    }
    let starts = || runs.iter().map(|run| run.started_at);
    let skew = starts().fold(0.0, f64::max) - starts().fold(f64::INFINITY, f64::min);
    if shards > 1 && skew > NOTABLE_SKEW_MILLISECONDS {
        let skew = quantity(skew, Unit::Milliseconds);
        warnings.push(format!("The shards started up to {skew} apart. --start-at gives them a common start."));
    }
    for run in runs.iter().filter(|run| run.late_by > NOTABLE_LAG_MILLISECONDS) {
        let text = format!("The run started {} after --start-at", quantity(run.late_by, Unit::Milliseconds));
        warnings.push(about(run, &text) + ".");
    }
}

fn warn_of_generator(results: &Results, warnings: &mut Vec<String>) {
    let busiest = results.runs.iter().max_by(|a, b| a.saturation.total_cmp(&b.saturation));
    let lag = results.get("generator_lag", Statistic::Max);
    if let Some(run) = busiest.filter(|run| run.saturation >= SATURATION_LIMIT) {
        let text =
            about(run, &format!("its workers had no time to spare for {:.0}% of the run", run.saturation * 100.0));
        warnings.push(format!(
            "The load generator was the bottleneck: {text}. Times include its own delays, and the target may be able \
             to take more. Give it more cores or shards."
        ));
    } else if lag > NOTABLE_LAG_MILLISECONDS {
        let lag = quantity(lag, Unit::Milliseconds);
        warnings.push(format!("The load generator itself stalled for up to {lag}, which the longest times include."));
    }
    for row in results.metrics.get("http_reqs").into_iter().flat_map(|metric| metric.rows(&["error"])) {
        let (error, failures) = (&row.tags["error"], count(row.totals.get(Statistic::Count)));
        if LOCAL_ERRORS.contains(&error.as_str()) {
            warnings.push(format!(
                "The load generator ran out of descriptors or ports: {failures} requests failed with {error}."
            ));
        }
    }
    let mut tags: Vec<_> = results.runs.iter().flat_map(|run| &run.overflowed_tags).map(String::as_str).collect();
    tags.sort_unstable();
    tags.dedup();
    if !tags.is_empty() {
        warnings.push(format!(
            "There were too many distinct tags ({}), so the tables by tag lack some, or count them as (other). Totals \
             and thresholds include them all.",
            tags.join(", ")
        ));
    }
}

fn warn_of_iterations(results: &Results, warnings: &mut Vec<String>) {
    let troubles = [
        ("dropped_iterations", "Iterations that could not start, for lack of a free user or of time"),
        ("interrupted_iterations", "Iterations cut off at the end, whose unanswered requests count as failed"),
        ("script_errors", "Errors that the script threw and did not catch"),
    ];
    for (metric, text) in troubles {
        let total = results.get(metric, Statistic::Count);
        if total > 0.0 {
            warnings.push(format!("{text}: {}.", count(total)));
        }
    }
    for row in results.metrics.get("unapplied_options").into_iter().flat_map(|metric| metric.rows(&["option"])) {
        let option = &row.tags["option"];
        warnings.push(format!(
            "Requests through node:http, https or http2, to which the option {option} does not apply: {}. Set it on \
             that client, or use fetch.",
            count(row.totals.get(Statistic::Count))
        ));
    }
    let kept = results.get("piled_up_sockets", Statistic::Max);
    if kept > 0.0 {
        warnings.push(format!(
            "Sockets piled up: one user had {} WebSockets or event streams open between iterations. Close them, or \
             keep one on the user and use it again.",
            count(kept)
        ));
    }
}
