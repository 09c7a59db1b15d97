//! heddle under the name `k6`, where it takes k6's command line.

use crate::load::Load;
use crate::print;
use clap::Parser;
use serde_json::{Value, json};
use std::env::consts::OS;
use std::path::Path;

/// The release whose behaviour heddle follows. `js/heddle/k6/options.js` has it too.
const VERSION: &str = "1.2.3";
/// k6's status for a command line that it cannot take.
const BAD_USAGE: i32 = 255;
/// Those that may come before the command, and have their value in the next word.
const GLOBALS_WITH_VALUES: [&str; 7] =
    ["-a", "--address", "-c", "--config", "--log-format", "--log-output", "--secret-source"];

const HELP: &str = "\
This is heddle, under the name k6. It runs k6's scripts.

Usage: k6 run [OPTIONS] FILE   Run a load test. `k6 run --help` lists the options.
       k6 version              Print the versions
";

/// Run a k6 script
#[derive(Parser)]
#[command(name = "k6 run", args_override_self = true)]
struct Run {
    #[command(flatten)]
    load: Load,
}

pub fn is_own_name() -> bool {
    std::env::args_os().next().is_some_and(|name| Path::new(&name).file_name().is_some_and(|name| name == "k6"))
}

fn refuse(problem: &str) -> ! {
    eprintln!("heddle: {problem}");
    std::process::exit(BAD_USAGE)
}

/// Gives the start record of `k6 run`. Any other command ends the process.
pub fn record(mut words: Vec<String>) -> Value {
    let mut at = 0;
    while let Some(flag) = words.get(at).filter(|word| word.starts_with('-')) {
        at += 1 + usize::from(GLOBALS_WITH_VALUES.contains(&flag.as_str()));
    }
    let command = (at < words.len()).then(|| words.remove(at));
    let has = |word: &str| words.iter().any(|it| it == word);
    match command.as_deref() {
        Some("run") => run(words),
        Some("help") if has("run") => run(vec!["--help".into()]),
        Some("version") => print_version(has("--json")),
        None if has("--version") => print_version(false),
        None | Some("help") => print::finish(HELP.as_bytes()),
        Some(other) => refuse(&format!("k6 {other} is not supported. {}", advice_on(other))),
    }
}

fn advice_on(command: &str) -> &'static str {
    match command {
        "archive" => "Run the script from its folder, where heddle-lock.json pins its imports by URL.",
        "cloud" | "login" => "heddle runs tests only on your own machines: use k6 run, with --shard for several.",
        "new" => "`heddle load --init` writes a first script.",
        "completion" => "`heddle completions` prints a script for heddle's own name.",
        "pause" | "resume" | "scale" | "stats" | "status" => "There is no REST API. To watch a test, use --out.",
        _ => "Under the name k6, heddle has the commands run and version.",
    }
}

fn print_version(as_json: bool) -> ! {
    let heddle = env!("CARGO_PKG_VERSION");
    let text = match as_json {
        true => format!("{}\n", json!({ "version": format!("v{VERSION}"), "heddle": heddle })),
        false => format!("k6 v{VERSION} (heddle {heddle}, {OS}/amd64)\n"),
    };
    print::finish(text.as_bytes())
}

fn run(words: Vec<String>) -> Value {
    let Run { load } = Run::try_parse_from(["k6 run".to_owned()].into_iter().chain(words)).unwrap_or_else(|error| {
        _ = error.print();
        std::process::exit(if error.use_stderr() { BAD_USAGE } else { 0 })
    });
    heddle_system::outlive_output_reader();
    load.record(true).unwrap_or_else(|problem| refuse(&problem))
}
