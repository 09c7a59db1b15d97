//! Compares the bindings, as a script gets them, with their declarations in `js/bindings/`.

use crate::{BINDINGS, Options, Script};
use heddle_runtime::bind::{Binding, FromJs, List, Scope};
use std::collections::BTreeSet;

/// `binding.member` for each member of each `interface Bindings`.
fn declared() -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../js/bindings")).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let text: String = text.split("/*").map(|part| part.split_once("*/").map_or(part, |(_, code)| code)).collect();
        for interface in text.split("interface Bindings {").skip(1) {
            // A name is the word that begins a declaration: of a binding at depth 0, of its member at depth 1.
            let (mut depth, mut binding, mut is_at_start) = (0, "", true);
            for piece in interface.split_inclusive(|character: char| !character.is_alphanumeric() && character != '_') {
                let (word, mark) = piece.split_at(piece.len() - 1);
                if !word.is_empty() && word != "readonly" && std::mem::take(&mut is_at_start) {
                    match depth {
                        0 => binding = word,
                        1 => _ = names.insert(format!("{binding}.{word}")),
                        _ => {}
                    }
                }
                match mark {
                    "}" if depth == 0 => break,
                    "{" | "(" | "[" => (is_at_start, depth) = (depth == 0, depth + 1),
                    "}" | ")" | "]" => depth -= 1,
                    ";" => is_at_start = depth <= 1,
                    _ => {}
                }
            }
        }
    }
    names
}

fn members_of(scope: &mut Scope, binding: &Binding) -> Vec<String> {
    let keys = binding.instantiate(scope).get_own_property_names(scope, Default::default()).unwrap();
    let Ok(List(keys)) = List::<String>::from_js(scope, keys.into()) else { panic!("a key is not a string") };
    keys.iter().map(|key| format!("{}.{key}", binding.name)).collect()
}

#[test]
fn the_bindings_are_as_declared() {
    let script = Script::eval("onmessage = () => {}; postMessage(1)", Options::default()).unwrap();
    script.recv().unwrap();
    let (sender, answer) = flume::bounded(1);
    script.remote.post(move |scope| {
        let bindings = BINDINGS.iter().copied().chain([heddle_load::BINDINGS]).flatten();
        _ = sender.send(bindings.flat_map(|binding| members_of(scope, binding)).collect::<BTreeSet<_>>());
    });
    let (installed, declared) = (answer.recv().unwrap(), declared());
    let undeclared: Vec<_> = installed.difference(&declared).collect();
    let missing: Vec<_> = declared.difference(&installed).collect();
    assert!(undeclared.is_empty() && missing.is_empty(), "only in Rust: {undeclared:?}\nonly declared: {missing:?}");
}
