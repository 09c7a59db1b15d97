//! JUnit XML, for CI. It has a failure exactly if the exit status is not 0.

use super::{change_in_words, escape, observed};
use crate::baseline::Outcome;
use crate::results::Results;
use crate::verdict::Verdict;

/// XML has no way to write most control characters.
fn attribute(text: &str) -> String {
    escape(&text.replace(|it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}'), "\u{fffd}"))
}

pub fn junit(results: &Results, verdict: &Verdict) -> String {
    let thresholds = verdict.judgements.iter().map(|judged| {
        let source = &judged.threshold.source;
        let failure = (!judged.holds).then(|| format!("measured {}", observed(results, judged)));
        ("thresholds", format!("{} - {}", source.metric, source.threshold), failure)
    });
    let changes = verdict.changes.iter().map(|change| {
        let has_failed = verdict.fails_on_regression && change.outcome == Outcome::Worse;
        ("baseline", change.name.clone(), has_failed.then(|| change_in_words(change)))
    });
    let whole = ("run", "The test passes".to_owned(), (verdict.status != 0).then(|| verdict.headline.clone()));
    let cases: Vec<_> = thresholds.chain(changes).chain([whole]).collect();

    let failures = cases.iter().filter(|(.., failure)| failure.is_some()).count();
    let totals = format!(r#"tests="{}" failures="{failures}" time="{:.3}""#, cases.len(), results.seconds());
    let script = attribute(&results.runs[0].script);
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n");
    xml += &format!("  <testsuite name=\"{script}\" {totals}>\n");
    for (class, name, failure) in cases {
        let failure = failure.map(|text| format!(r#"<failure message="{}"/>"#, attribute(&text))).unwrap_or_default();
        xml += &format!("    <testcase classname=\"{class}\" name=\"{}\">{failure}</testcase>\n", attribute(&name));
    }
    let warnings: Vec<_> = verdict.warnings.iter().map(|warning| attribute(warning)).collect();
    xml + &format!("    <system-out>{}</system-out>\n  </testsuite>\n</testsuites>\n", warnings.join("\n"))
}
