//! The end of both `heddle load` and `heddle report`: judge, print, and write the files.

use crate::baseline::Baseline;
use crate::results::Results;
use crate::verdict::{self, Verdict};
use crate::{file, k6_summary, render};
use std::fs;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

const WRITE_FAILED_STATUS: i32 = 1;

#[derive(Default)]
pub struct Outputs {
    /// `-` is standard output.
    pub json: Option<PathBuf>,
    pub html: Option<PathBuf>,
    pub junit: Option<PathBuf>,
    pub summary_export: Option<PathBuf>,
    pub baseline: Option<Baseline>,
    /// The script's `handleSummary` has taken the summary's place, so only the verdict is printed.
    pub is_summary_replaced: bool,
    pub skip_thresholds: bool,
    pub skip_summary: bool,
    pub allow_missing: bool,
    /// The results are this process's own, so other shards are not missed.
    pub is_own_run: bool,
    pub no_color: bool,
    /// k6's summaries leave out the metrics that only heddle has.
    pub is_k6_script: bool,
}

/// What is known only once the script's options are.
#[derive(Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Adjustments {
    skip_summary: bool,
    skip_thresholds: bool,
    no_color: bool,
    is_k6_script: bool,
    summary_export: Option<PathBuf>,
    html: Option<PathBuf>,
    /// The script and the files of `--out`, with what the user calls each.
    other_files: Vec<(String, String)>,
    /// Thresholds and `--out` do not see these.
    pub hidden_tags: Vec<String>,
    /// Each is a metric and a filter, whose samples are shown though no threshold is about them.
    pub watched: Vec<String>,
}

fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

impl Outputs {
    /// The flags win.
    pub(crate) fn adjust(&mut self, more: &Adjustments) -> Result<(), String> {
        self.skip_summary |= more.skip_summary;
        self.skip_thresholds |= more.skip_thresholds;
        (self.no_color, self.is_k6_script) = (more.no_color, more.is_k6_script);
        self.summary_export = self.summary_export.take().or_else(|| more.summary_export.clone());
        self.html = self.html.take().or_else(|| more.html.clone());
        self.check(&Vec::from_iter(more.other_files.iter().map(|(name, path)| (name.as_str(), path.as_str()))))
    }

    pub(crate) fn allows_colors(&self) -> bool {
        !self.no_color && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
    }

    /// Makes sure, before a long run, that its results will have somewhere to go.
    /// `others` are the run's other files, with what the user calls each. None may be written over.
    pub fn check(&mut self, others: &[(&str, &str)]) -> Result<(), String> {
        let mut taken: Vec<(String, PathBuf)> = Vec::new();
        let mut take = |name: String, path: &Path| {
            let place = place_of(path);
            if let Some((other, _)) = taken.iter().find(|(_, known)| *known == place) {
                return Err(format!("{other} and {name} name the same file"));
            }
            taken.push((name, place));
            Ok(())
        };
        others.iter().try_for_each(|&(name, path)| take(name.into(), Path::new(path)))?;
        let Self { json, html, junit, summary_export, .. } = self;
        for (flag, path) in [("json", json), ("html", html), ("junit", junit), ("summary-export", summary_export)] {
            let Some(path) = path else { continue };
            if !is_stdout(path) {
                // The script may change the working directory.
                let absolute = probe(path).and_then(|()| std::path::absolute(&*path));
                *path = absolute.map_err(|error| cannot_write(path, &error))?;
            }
            take(format!("--{flag}"), path)?;
            // As after `heddle report --html shard-*.json`.
            if flag != "json" && holds_result(path) {
                return Err(format!("--{flag} would replace the result in {}", path.display()));
            }
        }
        Ok(())
    }
}

/// The same for every spelling of a path, also if its file does not exist yet.
fn place_of(path: &Path) -> PathBuf {
    let in_folder = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    // Two names of one terminal or pipe lose nothing.
    let is_special = is_stdout(path) || (path.exists() && !path.is_file());
    if is_special { path.into() } else { path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.into()) }
}

fn holds_result(path: &Path) -> bool {
    const START: &[u8] = br#"{"format":"heddle-load""#;
    let mut start = [0; START.len()];
    path.is_file() && fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == START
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

fn print_summary(
    mut stream: impl Write + IsTerminal,
    results: &Results,
    verdict: &Verdict,
    outputs: &Outputs,
) -> io::Result<()> {
    let has_colors = stream.is_terminal() && outputs.allows_colors();
    stream.write_all(render::summary(results, verdict, has_colors).as_bytes())
}

/// Returns the exit status.
pub fn publish(results: &Results, outputs: &Outputs) -> i32 {
    let verdict = verdict::judge(results, outputs);
    let json = outputs.json.as_deref().map(|path| (path, file::write(results, &verdict)));
    let html = outputs.html.as_deref().map(|path| (path, render::page(results, &verdict)));
    let junit = outputs.junit.as_deref().map(|path| (path, render::junit(results, &verdict)));
    let export = outputs.summary_export.as_deref().map(|path| (path, k6_summary::export(results, &verdict, outputs)));
    let files: Vec<_> = [json, html, junit, export].into_iter().flatten().collect();
    let failures: Vec<_> =
        files.iter().filter_map(|(path, text)| Some(cannot_write(path, &save(path, text).err()?))).collect();

    // The verdict stands even if nobody is reading.
    _ = match files.iter().any(|(path, _)| is_stdout(path)) {
        _ if outputs.skip_summary && verdict.status == 0 => Ok(()),
        // A test that does not pass always says why.
        _ if outputs.skip_summary || outputs.is_summary_replaced => {
            io::stderr().write_all(render::outcome(&verdict).as_bytes())
        }
        true => print_summary(io::stderr(), results, &verdict, outputs),
        false => print_summary(io::stdout(), results, &verdict, outputs),
    };
    for failure in &failures {
        _ = writeln!(io::stderr(), "heddle: {failure}");
    }
    if verdict.status == 0 && !failures.is_empty() { WRITE_FAILED_STATUS } else { verdict.status }
}
