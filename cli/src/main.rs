//! The `heddle` command.

mod allocator;
mod debug;
mod k6;
mod k6_flags;
mod load;
mod node_flags;
mod pid_one;
mod print;
mod report;
mod run;
mod serve;

use clap::{CommandFactory, Parser, Subcommand};
use heddle_worker::{Exit, exit_process, run_main};
use node_flags::NodeFlags;

/// A runtime for parallel JavaScript
#[derive(Parser)]
#[command(name = "heddle", version, after_help = node_flags::HELP)]
#[command(override_usage = "heddle [OPTIONS] FILE [ARGS]...\n       heddle <COMMAND>")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Run,
    /// Flags for V8, separated by commas, such as --expose-gc
    #[arg(long, global = true, require_equals = true, value_delimiter = ',', value_name = "FLAGS")]
    v8_flags: Vec<String>,
    /// List V8's flags
    #[arg(long)]
    v8_options: bool,
    #[command(flatten)]
    debug: debug::Debug,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run a JavaScript or TypeScript program
    Run(run::Run),
    /// Run source text as a program
    Eval(run::Eval),
    /// Run a project's node:test files
    // It is here for the help and the completions. `NodeFlags` turns the word into `--test`.
    #[command(override_help = print::TEST_HELP)]
    Test,
    /// Serve HTTP with a script, on every core
    Serve(serve::Serve),
    /// Run a load test, or a k6 script
    Load(Box<load::Load>),
    /// Merge the results of load tests, and judge their thresholds
    Report(report::Report),
    /// Print the TypeScript declarations of heddle's own modules
    Types,
    /// Print a script that completes heddle's commands and flags
    Completions {
        /// The shell that will load it
        shell: clap_complete::Shell,
    },
}

fn main() {
    pid_one::end_on_signals();
    let mut words: Vec<_> = std::env::args_os()
        .skip(1)
        .map(|word| word.into_string().unwrap_or_else(|word| report::fail(&format!("{word:?} is not valid UTF-8"))))
        .collect();
    if k6::is_own_name() {
        start(&k6::record(words), Vec::new());
    }
    let flags = NodeFlags::take(&mut words, Cli::command).unwrap_or_else(|problem| node_flags::refuse(&problem));
    if flags.has("node-version") {
        print::node_version();
    }
    if flags.has("test") && words.first().is_some_and(|word| word == "--help" || word == "-h") {
        print::test_help();
    }
    let mut cli = Cli::parse_from(["heddle".to_owned()].into_iter().chain(words));
    if cli.v8_options {
        print::v8_options();
    }
    if matches!(&cli.command, Some(Command::Run(run)) if run.is_empty()) {
        report::fail("run needs a FILE");
    }
    if matches!(cli.command, Some(Command::Serve(_) | Command::Load(_))) {
        heddle_system::outlive_output_reader();
    }
    let mut record = match cli.command.unwrap_or(Command::Run(cli.run)) {
        Command::Run(run) => run.record(&flags),
        Command::Eval(eval) => eval.record(),
        Command::Serve(serve) => serve.record(),
        Command::Load(load) => load.record(false).unwrap_or_else(|problem| report::fail(&problem)),
        _ if cli.debug.is_wanted() => report::fail("this command runs no program to debug, profile or trace"),
        Command::Report(report) => report.run(),
        Command::Test => print::test_help(),
        Command::Types => print::types(),
        Command::Completions { shell } => print::completions(shell, Cli::command()),
    };
    flags.apply(&mut record, &mut cli.v8_flags);
    cli.debug.start().unwrap_or_else(|problem| report::fail(&problem));
    start(&record, cli.v8_flags)
}

fn start(record: &serde_json::Value, v8_flags: Vec<String>) -> ! {
    exit_process(match run_main(record.to_string(), v8_flags, heddle_load::BINDINGS) {
        Exit::Code(code) => code,
        Exit::Terminated => 1,
        Exit::OutOfMemory => {
            eprintln!("heddle: the main program reached its memory limit (ERR_WORKER_OUT_OF_MEMORY)");
            1
        }
    })
}
