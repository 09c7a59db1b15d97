//! Reads the REPL's lines from a terminal, on the I/O pool, so that timers keep running meanwhile.

use crate::terminal;
use heddle_runtime::bind::{Call, Error, List, Result};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Editor, Helper};

const HISTORY_LINES: usize = 1000;

/// What Tab completes, such as `Math` and `Math.abs`.
struct Names(Vec<String>);

impl Completer for Names {
    type Candidate = String;

    fn complete(&self, line: &str, at: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..at].trim_end_matches(|c: char| c.is_alphanumeric() || "_$.".contains(c)).len();
        let fits = |name: &&String| name.strip_prefix(&line[start..at]).is_some_and(|rest| !rest.contains('.'));
        Ok((start, self.0.iter().filter(fits).cloned().collect()))
    }
}

impl rustyline::hint::Hinter for Names {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Names {}
impl rustyline::validate::Validator for Names {}
impl Helper for Names {}

fn edit(prompt: &str, history: &str, names: Names) -> rustyline::Result<String> {
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_LINES)?.build();
    let mut editor = Editor::<Names, DefaultHistory>::with_config(config)?;
    editor.set_helper(Some(names));
    // The REPL works without a history, as in a read-only home.
    _ = editor.load_history(history);
    let line = editor.readline(prompt)?;
    editor.add_history_entry(&line)?;
    _ = editor.append_history(history);
    Ok(line)
}

/// `readLine(prompt, historyPath, names, callback)`
pub fn read_line(call: &mut Call) -> Result<()> {
    let (prompt, history, List(names)): (String, String, List<String>) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    terminal::restore_at_end(call, 0);
    call.offload(3, move || match edit(&prompt, &history, Names(names)) {
        Ok(line) => Ok(("line", line)),
        Err(ReadlineError::Interrupted) => Ok(("interrupt", String::new())),
        Err(ReadlineError::Eof) => Ok(("end", String::new())),
        Err(error) => Err(Error::new(format!("cannot read the terminal: {error}"))),
    })
}
