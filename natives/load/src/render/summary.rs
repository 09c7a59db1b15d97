//! The summary that is printed after a run.

use super::{change_in_words, checks, count, description, errors, failed_requests, figures, observed, shown_series};
use crate::baseline::Outcome;
use crate::results::Results;
use crate::verdict::Verdict;

const GREEN: u8 = 32;
const RED: u8 = 31;
const YELLOW: u8 = 33;
const BOLD: u8 = 1;
/// A longer name does not push the other lines' figures out.
const WIDEST_LABEL: usize = 48;
const MAX_LISTED_ERRORS: usize = 10;

struct Printer {
    text: String,
    has_colors: bool,
}

impl Printer {
    /// Names come from scripts and servers, so nothing in them may steer the terminal or begin a line.
    fn line(&mut self, style: Option<u8>, line: &str) {
        let style = style.filter(|_| self.has_colors);
        self.text.extend(style.map(|code| format!("\x1b[{code}m")));
        for character in line.chars() {
            if character.is_control() {
                self.text.extend(character.escape_default())
            } else {
                self.text.push(character)
            }
        }
        self.text.push_str(if style.is_some() { "\x1b[0m\n" } else { "\n" });
    }

    fn section(&mut self, title: &str, lines: impl Iterator<Item = (Option<u8>, String)>) {
        for (index, (style, line)) in lines.enumerate() {
            if index == 0 {
                self.line(None, "");
                self.line(Some(BOLD), title);
            }
            self.line(style, &format!("  {line}"));
        }
    }
}

fn marked(is_good: bool, text: String) -> (Option<u8>, String) {
    if is_good { (Some(GREEN), format!("✓ {text}")) } else { (Some(RED), format!("✗ {text}")) }
}

fn first_few(lines: impl ExactSizeIterator<Item = String>) -> impl Iterator<Item = (Option<u8>, String)> {
    let rest = (lines.len() > MAX_LISTED_ERRORS).then(|| format!("and {} more", lines.len() - MAX_LISTED_ERRORS));
    lines.take(MAX_LISTED_ERRORS).chain(rest).map(|line| (None, line))
}

pub fn summary(results: &Results, verdict: &Verdict, has_colors: bool) -> String {
    let mut printer = Printer { text: String::new(), has_colors };
    printer.line(Some(BOLD), &format!("{}: {}", results.runs[0].script, description(results)));

    let shown: Vec<_> = shown_series(results).into_iter().filter(|shown| shown.matters).collect();
    let width = shown.iter().map(|shown| shown.label.chars().count()).max().unwrap_or(0).min(WIDEST_LABEL) + 2;
    let metrics = shown.iter().map(|shown| {
        (None, format!("{:.<width$}: {}", shown.label, figures(results, shown.totals, shown.unit).join(" ")))
    });
    printer.section("Metrics", metrics);

    let check = |(name, passes, samples)| marked(passes == samples, format!("{name}: {passes} of {samples}"));
    printer.section("Checks", checks(results).into_iter().map(check));

    let errors = errors(results).into_iter().map(|(what, times)| format!("{} × {what}", count(times)));
    printer.section("Errors", first_few(errors));
    let failed = failed_requests(results).into_iter().map(|(name, times, of)| format!("{name}: {times} of {of}"));
    printer.section("Failed requests", first_few(failed));

    let thresholds = verdict.judgements.iter().map(|judged| {
        let source = &judged.threshold.source;
        marked(judged.holds, format!("{} {}: {}", source.metric, source.threshold, observed(results, judged)))
    });
    printer.section("Thresholds", thresholds);
    let changes = verdict.changes.iter().map(|change| {
        let text = format!("{}: {}", change.name, change_in_words(change));
        match change.outcome {
            Outcome::Worse | Outcome::Better | Outcome::Same => marked(change.outcome != Outcome::Worse, text),
            _ => (None, format!("- {text}")),
        }
    });
    printer.section("Against the baseline", changes);
    conclude(printer, verdict)
}

/// The end of the summary alone.
pub fn outcome(verdict: &Verdict) -> String {
    conclude(Printer { text: String::new(), has_colors: false }, verdict)
}

fn conclude(mut printer: Printer, verdict: &Verdict) -> String {
    printer.section("Warnings", verdict.warnings.iter().map(|warning| (Some(YELLOW), warning.clone())));
    printer.line(None, "");
    printer.line(Some(if verdict.status == 0 { GREEN } else { RED }), &verdict.headline);
    printer.text
}
