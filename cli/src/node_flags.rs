//! Takes Node's flags out of the command line and `NODE_OPTIONS`, so that clap sees only heddle's own.

use heddle_runtime::Sizes;
use heddle_system::env_file;
use heddle_system::flags::{self, Effect, Flag};
use serde_json::{Value, json};
use std::io::ErrorKind;
use std::path::Path;

/// Node's status for a flag that it cannot take.
const BAD_FLAG: i32 = 9;

pub const HELP: &str = "\
Node's flags, also in NODE_OPTIONS (docs/cli.md has all):
  -e, --eval <SOURCE>      Run source text; with -p, print its value
  -                        Run the program on standard input
      --input-type <TYPE>  Say that it is commonjs or a module
  -r, --require <MODULE>   Load a module first, in every agent
      --import <MODULE>    The same for an ES module
      --env-file <FILE>    Add variables to the environment
  -C, --conditions <NAME>  Also match this condition in packages' exports
  -c, --check              Check the program's syntax without running it
  -i, --interactive        Start the REPL, as plain `heddle` does on a terminal
      --watch              Restart the program when one of its files changes
      --test               Run test files; the same as `heddle test [OPTIONS] [PATTERN]...`
  -v                       Print the version of Node that heddle follows";

#[derive(Default)]
pub struct NodeFlags {
    /// Those of `NODE_OPTIONS` come first, so that the command line wins.
    flags: Vec<Flag>,
    exec_argv: Vec<String>,
}

pub fn refuse(problem: &str) -> ! {
    eprintln!("heddle: {problem}");
    std::process::exit(BAD_FLAG)
}

impl NodeFlags {
    /// Removes them from `words`, which are heddle's arguments, and sets the variables of `--env-file`.
    /// `own` gives clap's description of heddle's flags. Call this before there is a second thread.
    pub fn take(words: &mut Vec<String>, own: impl Fn() -> clap::Command) -> Result<Self, String> {
        let mut this = Self::default();
        let (mut at, mut has_command, mut is_load) = (0, false, false);
        while let Some(word) = words.get(at).filter(|word| !matches!(word.as_str(), "-" | "--")) {
            if is_load && ["-c", "-e", "-i", "-p", "-v"].iter().any(|own| word.starts_with(own)) {
                break;
            } else if let Some((flag, count)) = flags::read(&words[at..])? {
                this.flags.push(flag);
                this.exec_argv.extend(words.drain(at..at + count));
            } else if word.starts_with('-') {
                // clap reports what nobody knows.
                let Some(count) = own_length(word, &own()) else { break };
                at += count;
            } else if this.source().is_some() {
                break;
            } else if !has_command && word == "test" && !this.has("test") {
                words[at] = "--test".into();
            } else if !has_command && !this.has("test") && matches!(word.as_str(), "run" | "eval" | "serve" | "load") {
                (at, has_command, is_load) = (at + 1, true, word == "load");
            } else {
                break;
            }
        }
        if this.source().is_some() && has_command {
            return Err("-e and -p cannot be combined with a command".into());
        }
        // What follows is the program's arguments or the tests' folders, even if it reads like a command.
        if (this.source().is_some() || this.has("test")) && words.get(at).is_some_and(|word| !word.starts_with('-')) {
            words.insert(at, "--".into());
        }
        this.load_env_files()?;
        if let Ok(options) = std::env::var("NODE_OPTIONS") {
            let (debugging, others): (Vec<_>, Vec<_>) =
                flags::split_options(&options)?.into_iter().partition(|word| flags::is_for_debugging(word));
            this.flags.splice(..0, flags::read_options(&others)?);
            if !words.iter().take(at).any(|word| flags::is_for_debugging(word)) {
                words.splice(..0, debugging);
            }
        }
        Ok(this)
    }

    pub fn has(&self, name: &str) -> bool {
        self.flags.iter().any(|flag| flag.name == name)
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.flags.iter().rev().filter(|flag| flag.name == name).find_map(|flag| flag.value.as_deref())
    }

    /// What `-e` or `-p` gave.
    pub fn source(&self) -> Option<&str> {
        self.value("eval").or_else(|| self.value("print"))
    }

    /// The environment wins over every file, and a later file over an earlier one.
    fn load_env_files(&self) -> Result<(), String> {
        let mut variables = Vec::new();
        for flag in self.flags.iter().filter(|flag| flag.name.starts_with("env-file")) {
            let path = flag.value.as_deref().unwrap_or_default();
            match env_file::read(Path::new(path)) {
                Ok(more) => variables.extend(more),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(format!("{path}: {error}")),
                Err(_) if flag.name == "env-file" => return Err(format!("{path}: not found")),
                Err(_) => eprintln!("{path} not found. Continuing without it."),
            }
        }
        for (name, value) in variables.iter().rev().filter(|(name, _)| std::env::var_os(name).is_none()) {
            #[allow(unsafe_code, reason = "V8, ICU and OpenSSL read the process's own variables")]
            // SAFETY: the process has only this thread so far.
            unsafe {
                std::env::set_var(name, value.split('\0').next().unwrap_or_default());
            }
        }
        Ok(())
    }

    /// Adds what each agent needs to the main one's start record, and sets up what holds for the process.
    pub fn apply(self, record: &mut Value, v8_flags: &mut Vec<String>) {
        let mut for_agent = flags::for_agent(&self.flags);
        // A parent that forked this process is waiting at the other end of this descriptor.
        if std::env::var_os("NODE_CHANNEL_FD").is_some() {
            for_agent.insert(0, ("channel", ""));
        }
        if std::env::var_os("HEDDLE_WATCH_LIST").is_some() {
            for_agent.insert(0, ("watched", ""));
        }
        if std::env::var_os("NODE_V8_COVERAGE").is_some_and(|folder| !folder.is_empty()) {
            for_agent.insert(0, ("coverage", ""));
        }
        if matches!(record["kind"].as_str(), Some("testRunner" | "watcher")) {
            // These only start the programs that the flags are meant for.
            let own = self.flags.iter().filter(|flag| flag.name.starts_with("watch"));
            let own: Vec<_> = own.map(|flag| (&flag.name, &flag.value)).collect();
            record["data"] = json!({ "flags": for_agent, "watch": own });
        } else if !for_agent.is_empty() {
            record["flags"] = json!(for_agent);
        }
        if self.flags.is_empty() {
            return;
        }
        record["execArgv"] = json!(self.exec_argv);
        v8_flags.extend(self.flags.iter().filter(|flag| flag.effect == Effect::Engine).map(|flag| match &flag.value {
            Some(value) => format!("--{}={value}", flag.name),
            None => format!("--{}", flag.name),
        }));
        let size = |name, unit: usize| Some(self.value(name)?.parse::<usize>().ok().filter(|&size| size > 0)? * unit);
        heddle_runtime::choose_sizes(Sizes {
            old_generation: size("max-old-space-size", 1 << 20),
            // The young generation is three semi-spaces.
            young_generation: size("max-semi-space-size", 3 << 20),
            stack: size("stack-size", 1 << 10),
        });
        flags::remember(self.flags);
    }
}

/// How many words one of heddle's own flags spans.
fn own_length(word: &str, command: &clap::Command) -> Option<usize> {
    let name = word.strip_prefix("--")?.split('=').next();
    let argument = command.get_arguments().find(|argument| argument.get_long() == name)?;
    let takes_next = argument.get_action().takes_values() && !argument.is_require_equals_set() && !word.contains('=');
    Some(1 + usize::from(takes_next))
}
