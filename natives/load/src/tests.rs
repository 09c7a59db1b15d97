use crate::distribution::{Distribution, FINE};
use crate::metric::Statistic;
use crate::threshold::{Source, Threshold};
use crate::timeline::Timeline;
use crate::{Outputs, Results, file, read_results, render, verdict};
use serde_json::{Value, json};

const FIXTURES: [&str; 2] = [
    include_str!("../../../tests/load/fixtures/version-1-shard-0.json"),
    include_str!("../../../tests/load/fixtures/version-1-shard-1.json"),
];

/// xorshift, so that a failure repeats.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % limit as u64) as usize
    }

    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }

    fn mutate(&mut self, text: &str) -> String {
        let pieces =
            ["", "{", "}", "(", ")", ":", ",", "<", "=", "!", " ", "\"", "-", ".", "9", "e999", "NaN", "가", "\0"];
        let mut characters: Vec<char> = text.chars().collect();
        for _ in 0..=self.below(3) {
            let from = self.below(characters.len() + 1);
            let to = (from + self.below(3)).min(characters.len());
            characters.splice(from..to, self.pick(&pieces).chars());
        }
        characters.into_iter().collect()
    }

    /// Walks down from `value` to one of its members, usually a leaf.
    fn descend<'a>(&mut self, value: &'a mut Value) -> &'a mut Value {
        let size = value.as_array().map(Vec::len).or(value.as_object().map(serde_json::Map::len)).unwrap_or(0);
        if size == 0 || self.below(12) == 0 {
            return value;
        }
        let index = self.below(size);
        match value {
            Value::Array(items) => self.descend(&mut items[index]),
            Value::Object(members) => self.descend(members.values_mut().nth(index).unwrap()),
            leaf => leaf,
        }
    }
}

fn parse(metric: &str, threshold: &str) -> Result<Threshold, String> {
    Source { metric: metric.into(), threshold: threshold.into(), abort_after: None }.try_into()
}

#[test]
fn thresholds_have_the_syntax_of_k6() {
    let parsed = parse("http_req_duration{ url:'http://a/b' , group:::x::y}", " p( 99.9 ) <= 2e2 ").unwrap();
    assert_eq!(parsed.metric, "http_req_duration");
    assert_eq!(parsed.tags, [("name".into(), "http://a/b".into()), ("group".into(), "::x::y".into())].into());
    assert_eq!(parsed.statistic, Statistic::Percentile(99.9));
    for (sign, expected) in
        [("<", "ynn"), ("<=", "yyn"), (">", "nny"), (">=", "nyy"), ("==", "nyn"), ("===", "nyn"), ("!=", "yny")]
    {
        let parsed = parse("m", &format!("avg{sign}-1")).unwrap();
        assert_eq!(
            String::from_iter([-2.0, -1.0, 0.0].map(|it| if parsed.holds_for(it) { 'y' } else { 'n' })),
            expected
        );
    }
    for wrong in ["", "avg", "avg=1", "avg<", "avg<1ms", "avg<NaN", "avg<inf", "p95<1", "p(101)<1", "p(NaN)<1", "1<avg"]
    {
        assert!(parse("m", wrong).is_err(), "{wrong}");
    }
    for wrong in ["m{", "m{}", "m{a}", "m{:b}", "m{a:b}c", "m{a:b,a:c}"] {
        assert!(parse(wrong, "avg<1").is_err(), "{wrong}");
    }
}

#[test]
fn a_mutated_threshold_is_refused_by_name_or_is_sound() {
    let mut random = Random(0x5eed);
    let (mut accepted, mut refused) = (0, 0);
    for _ in 0..20_000 {
        let mut texts = [
            random.pick(&["checks", "http_reqs{status:200,name:http://a/b}"]).to_string(),
            random.pick(&["p(99.9)<=200", "rate > 0.5", "count===10"]).to_string(),
        ];
        let which = random.below(2);
        texts[which] = random.mutate(&texts[which]);
        match parse(&texts[0], &texts[1]) {
            Ok(parsed) => {
                accepted += 1;
                assert!(!matches!(parsed.statistic, Statistic::Percentile(at) if !(0.0..=100.0).contains(&at)));
                let again: Threshold = serde_json::from_value(json!(parsed)).unwrap();
                assert_eq!((again.tags, again.statistic), (parsed.tags, parsed.statistic));
            }
            Err(message) => {
                refused += 1;
                assert!(texts.iter().all(|text| message.contains(text)), "{message}");
            }
        }
    }
    assert!(accepted > 1000 && refused > 1000, "{accepted} {refused}");
}

/// Does all that `heddle report` does, and reads the outcome again.
fn report(mut results: Results) {
    _ = results.merge(read_results(FIXTURES[1]).unwrap().remove(0));
    let verdict = verdict::judge(&results, &Outputs::default());
    assert!(render::summary(&results, &verdict, false).ends_with('\n'));
    assert!(!render::page(&results, &verdict).contains("<script"));
    _ = read_results(&file::write(&results, &verdict));
}

#[test]
fn a_mutated_result_is_refused_or_reported() {
    let mut original: Value = serde_json::from_str(FIXTURES[0]).unwrap();
    original.as_object_mut().unwrap().remove("summary");
    let odd = json!([
        0,
        1,
        -1,
        0.5,
        1e-300,
        1e13,
        1e308,
        -1e308,
        u64::MAX,
        1u64 << 62,
        u32::MAX,
        "",
        "<script>",
        null,
        [],
        {}
    ]);
    let mut random = Random(0xf11e);
    let (mut accepted, mut refused) = (0, 0);
    for round in 0..1000 {
        let text = if round % 5 == 0 {
            random.mutate(FIXTURES[0])
        } else {
            let mut mutant = original.clone();
            *random.descend(&mut mutant) = random.pick(odd.as_array().unwrap()).clone();
            mutant.to_string()
        };
        match read_results(&text) {
            Ok(all) => {
                accepted += 1;
                all.into_iter().for_each(report);
            }
            Err(message) => {
                refused += 1;
                assert!(message.starts_with("it"), "{message}");
            }
        }
    }
    assert!(accepted > 50 && refused > 50, "{accepted} {refused}");
}

#[test]
fn percentiles_of_merged_files_are_within_a_thousandth() {
    let mut random = Random(7);
    let mut draw = || (random.below(2_000_000) as f64 - 500_000.0) / 10f64.powi(random.below(4) as i32);
    let mut values: Vec<f64> = (0..10_000).map(|_| draw()).collect();
    let mut merged = Distribution::new(FINE, 1e6);
    for share in values.chunks(3000) {
        let mut part = Distribution::new(FINE, 1e6);
        share.iter().for_each(|&value| part.add(value));
        merged.merge(&serde_json::from_value(json!(part)).unwrap());
    }
    values.sort_by(f64::total_cmp);
    for tenths in 1..=1000 {
        let (exact, found) = (values[tenths * 10 - 1], merged.percentile(tenths as f64 / 10.0));
        assert!((found - exact).abs() <= exact.abs() / 1000.0, "p({tenths}/10) is {found}, not {exact}");
    }
}

#[test]
fn a_timeline_stays_small_and_loses_nothing() {
    let day = |start: f64| {
        let mut timeline = Timeline::new(start);
        (0..86_400).for_each(|second| timeline.slot_at(start + f64::from(second) * 1000.0).requests.add(1.0));
        timeline
    };
    let mut merged = day(1e12);
    merged.merge(day(1e12 - 3e7));
    assert!(merged.is_consistent());
    assert_eq!(merged.slots.iter().map(|slot| slot.requests.count()).sum::<u64>(), 2 * 86_400);
}
