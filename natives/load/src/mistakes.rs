//! Thresholds that are well formed, but cannot mean what their writer wanted.

use crate::metric::{Kind, SYSTEM_TAGS, Statistic};
use crate::render::is_built_in;
use crate::threshold::Threshold;

/// Why its condition is refused before a run. A stored result may still have such a one.
pub fn in_condition(threshold: &Threshold, kind: Kind) -> Option<&'static str> {
    let is_upper_bound = threshold.holds_for(f64::NEG_INFINITY) && !threshold.holds_for(f64::INFINITY);
    match threshold.statistic {
        _ if kind == Kind::Rate && threshold.limit > 1.0 => Some("must end with a share from 0 to 1: 5% is 0.05"),
        Statistic::Percentile(percent) if percent > 0.0 && percent < 1.0 && is_upper_bound => {
            Some("bounds only the least 1% of the samples: p(N) takes a percentage, as in p(95)")
        }
        _ => None,
    }
}

/// Why no sample matched its filter, if that is the filter's fault. A count of 0 then says nothing about the target.
pub fn in_filter(threshold: &Threshold) -> Option<String> {
    // A script may give the tags of its own metrics any value.
    if !is_built_in(&threshold.metric) {
        return None;
    }
    let is_network = ["http_", "ws_", "data_"].iter().any(|prefix| threshold.metric.starts_with(prefix));
    threshold.tags.iter().find_map(|(tag, value)| match tag.as_str() {
        "status" if is_network && value.parse::<u16>().is_err() => {
            Some("A status is one number. For all failures, write expected_response:false.".into())
        }
        "expected_response" if value.parse::<bool>().is_err() => Some("expected_response is true or false.".into()),
        "method" if is_network && *value != value.to_uppercase() => did_you_mean(&value.to_uppercase()),
        "group" if !value.is_empty() && !value.starts_with("::") => did_you_mean(&format!("group:::{value}")),
        "name" if is_network => in_name(value),
        _ => did_you_mean(SYSTEM_TAGS.iter().find(|known| is_misspelling(tag, known))?),
    })
}

fn in_name(name: &str) -> Option<String> {
    const ORIGIN: &str = "http://host";
    let is_path = name.starts_with('/');
    let url = url::Url::parse(&if is_path { format!("{ORIGIN}{name}") } else { name.into() }).ok()?;
    // Only a script sets a name that is no URL, or has a placeholder such as `{id}`.
    if !url.has_host() || name.contains('{') {
        return None;
    }
    if name.contains('*') {
        return Some("A filter has no wildcards. Give those requests one name, or a tag of your own.".into());
    }
    let origin = if is_path { String::new() } else { url.origin().ascii_serialization() };
    let recorded = origin + url.path();
    if recorded == name { None } else { did_you_mean(&recorded) }
}

/// A script's own tags may be near too, as `game` is to `name`, so the first letter must agree.
fn is_misspelling(tag: &str, known: &str) -> bool {
    let lower = tag.to_lowercase();
    tag != known && lower.starts_with(&known[..1]) && strsim::damerau_levenshtein(&lower, known) <= 1
}

fn did_you_mean(text: &str) -> Option<String> {
    Some(format!("Did you mean {text}?"))
}
