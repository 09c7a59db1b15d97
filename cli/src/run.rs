//! The ways to run a program. Each gives the main agent's start record: see `js/core/start.js`.

use crate::node_flags::{NodeFlags, refuse};
use serde_json::{Value, json};
use std::io::{IsTerminal, stdin};

#[derive(clap::Args)]
pub struct Run {
    /// The program, as a path or URL, and then its own arguments
    #[arg(trailing_var_arg = true, value_names = ["FILE", "ARGS"], num_args = 1.., value_hint = clap::ValueHint::FilePath)]
    words: Vec<String>,
}

impl Run {
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn record(&self, flags: &NodeFlags) -> Value {
        if flags.has("test") {
            if flags.has("watch") || flags.has("watch-path") || flags.has("check") || flags.source().is_some() {
                refuse("--test cannot be combined with --watch, --check, -e or -p");
            }
            return json!({ "kind": "testRunner", "url": "[test]", "argv": self.words });
        }
        if flags.has("watch") || flags.has("watch-path") {
            if self.words.first().is_none_or(|word| word == "-") || flags.source().is_some() {
                refuse("--watch needs a FILE");
            }
            return json!({ "kind": "watcher", "url": self.words[0], "argv": self.words[1..] });
        }
        if flags.has("interactive") && flags.source().is_some() {
            refuse("--interactive cannot be combined with -e or -p");
        }
        let mut record = self.program(flags);
        if flags.has("check") {
            record["kind"] = "check".into();
        }
        record
    }

    fn program(&self, flags: &NodeFlags) -> Value {
        if let Some(source) = flags.source() {
            return text_record("[eval]", source, &self.words, flags);
        }
        match self.words.first().map(String::as_str) {
            None if flags.has("interactive") || stdin().is_terminal() => json!({ "kind": "repl", "url": "[eval]" }),
            None | Some("-") => {
                let source = std::io::read_to_string(stdin())
                    .unwrap_or_else(|error| refuse(&format!("cannot read the program on standard input: {error}")));
                text_record("[stdin]", source.trim_start_matches('\u{feff}'), &self.words, flags)
            }
            Some(file) => json!({ "kind": "main", "url": file, "argv": self.words[1..] }),
        }
    }
}

/// For `js/node/internal/process/evaluate.js`.
fn text_record(name: &str, source: &str, argv: &[String], flags: &NodeFlags) -> Value {
    let input_type = flags.value("input-type");
    let format = input_type.map(|kind| kind.trim_end_matches("-typescript"));
    let prints = flags.has("print");
    if prints && (format == Some("module") || format != input_type) {
        refuse("--print takes neither an ES module nor TypeScript");
    }
    let url = if format == input_type { name.to_owned() } else { format!("{name}.ts") };
    let mut record = json!({ "kind": "evaluation", "url": url, "source": source, "argv": argv, "data": prints });
    if let Some(format) = format {
        record["format"] = format.into();
    }
    record
}

#[derive(clap::Args)]
pub struct Eval {
    /// The source text, and then its own arguments
    #[arg(required = true, trailing_var_arg = true, value_names = ["SOURCE", "ARGS"], num_args = 1..)]
    words: Vec<String>,
}

impl Eval {
    pub fn record(&self) -> Value {
        json!({ "kind": "main", "url": "[eval]", "source": self.words[0], "argv": self.words[1..] })
    }
}
