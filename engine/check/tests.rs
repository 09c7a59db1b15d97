//! Shows that each check can fail.

use super::linked::{all_exist, symbols, weak_address};
use super::*;
use crate::layout::{TABLE, TARGET, WORD};

#[test]
fn this_v8_passes() {
    assert_eq!(all(TARGET, TARGET), Ok(()));
}

#[test]
fn another_platform_is_refused() {
    for other in ["aarch64-unknown-linux-gnu", "x86_64-unknown-linux-musl", "x86_64-apple-darwin"] {
        assert!(all(TARGET, other).unwrap_err().contains(&format!("only the target {TARGET}, not {other}.")));
        assert!(all(other, TARGET).unwrap_err().contains(&format!("not on {other}.")));
    }
}

#[test]
fn another_version_is_refused() {
    for other in ["15.9.1.1-rusty".into(), format!("{}1", layout::VERSION)] {
        assert!(version(&other).unwrap_err().contains(&format!("this is V8 {other}.")));
    }
}

#[test]
fn a_symbol_that_is_gone_is_named() {
    let gone = weak_address!("_ZN2v88internal14NoSuchFunctionEv");
    for index in 0..symbols().len() {
        let mut symbols = symbols();
        symbols[index].1 = gone;
        let name = symbols[index].0;
        assert!(all_exist(symbols).unwrap_err().contains(&format!("no symbol {name},")));
    }
}

#[test]
fn each_wrong_entry_is_noticed() {
    let mut unnoticed = Vec::new();
    for (index, &(entry, right)) in TABLE.iter().enumerate() {
        let near = [right + 1, right.saturating_sub(1), right + WORD, right.saturating_sub(WORD), right * 2, right / 2];
        for wrong in std::collections::BTreeSet::from(near).into_iter().filter(|&wrong| wrong != right) {
            let mut entries = TABLE.to_vec();
            entries[index].1 = wrong;
            if table(&entries).is_ok() {
                unnoticed.push((entry, wrong));
            }
        }
    }
    assert_eq!(unnoticed, []);
}

#[test]
fn the_sentence_names_the_entry() {
    let mut entries = TABLE.to_vec();
    entries[Entry::DATE_VALUE as usize].1 = 32;
    let sentence = table(&entries).unwrap_err();
    assert!(sentence.starts_with("This V8 differs from engine/src/layout.rs in dates: look at DATE_VALUE = 32"));
}
