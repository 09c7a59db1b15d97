//! The end of both `heddle load` and `heddle report`: judge, print, and write the files.

use crate::results::Results;
use crate::verdict::{self, Verdict};
use crate::{file, render};
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

const WRITE_FAILED_STATUS: i32 = 1;

#[derive(Default)]
pub struct Outputs {
    /// `-` is standard output.
    pub json: Option<PathBuf>,
    pub html: Option<PathBuf>,
    pub skip_thresholds: bool,
    pub skip_summary: bool,
    pub allow_missing: bool,
    /// The results are this process's own, so other shards are not missed.
    pub is_own_run: bool,
}

fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

impl Outputs {
    /// Makes sure, before a long run, that its results will have somewhere to go.
    pub fn check(&mut self) -> Result<(), String> {
        if self.json.is_some() && self.json == self.html {
            return Err("--json and --html name the same file".into());
        }
        for path in [&mut self.json, &mut self.html].into_iter().flatten().filter(|path| !is_stdout(path)) {
            // The script may change the working directory.
            *path =
                probe(path).and_then(|()| std::path::absolute(&*path)).map_err(|error| cannot_write(path, &error))?;
        }
        Ok(())
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}

/// Where a plain file is written before it is renamed. A link, device or pipe is written in place.
fn draft_of(path: &Path) -> Option<PathBuf> {
    let is_plain = fs::symlink_metadata(path).ok().is_none_or(|found| found.is_file());
    is_plain.then(|| path.with_added_extension(format!("{}.part", std::process::id())))
}

fn probe(path: &Path) -> io::Result<()> {
    match draft_of(path) {
        Some(draft) => fs::write(&draft, "").and_then(|()| fs::remove_file(draft)),
        None if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        None => Ok(()),
    }
}

fn save(path: &Path, text: &str) -> io::Result<()> {
    if is_stdout(path) {
        return io::stdout().write_all(text.as_bytes());
    }
    let Some(draft) = draft_of(path) else { return fs::write(path, text) };
    fs::write(&draft, text).and_then(|()| fs::rename(&draft, path)).inspect_err(|_| _ = fs::remove_file(&draft))
}

fn print_summary(mut stream: impl Write + IsTerminal, results: &Results, verdict: &Verdict) -> io::Result<()> {
    let has_colors = stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    stream.write_all(render::summary(results, verdict, has_colors).as_bytes())
}

/// Returns the exit status.
pub fn publish(results: &Results, outputs: &Outputs) -> i32 {
    let verdict = verdict::judge(results, outputs);
    let json = outputs.json.as_deref().map(|path| (path, file::write(results, &verdict)));
    let html = outputs.html.as_deref().map(|path| (path, render::page(results, &verdict)));
    let files: Vec<_> = [json, html].into_iter().flatten().collect();
    let failures: Vec<_> =
        files.iter().filter_map(|(path, text)| Some(cannot_write(path, &save(path, text).err()?))).collect();

    // The verdict stands even if nobody is reading.
    _ = match files.iter().any(|(path, _)| is_stdout(path)) {
        _ if outputs.skip_summary => Ok(()),
        true => print_summary(io::stderr(), results, &verdict),
        false => print_summary(io::stdout(), results, &verdict),
    };
    for failure in &failures {
        _ = writeln!(io::stderr(), "heddle: {failure}");
    }
    if verdict.status == 0 && !failures.is_empty() { WRITE_FAILED_STATUS } else { verdict.status }
}
