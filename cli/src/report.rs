//! `heddle report`. It runs no JavaScript.

use heddle_load::{Baseline, Outputs, Results, publish, read_results};
use std::io::Read;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Report {
    /// Results of `heddle load --json`, or logs with such lines; - is standard input
    #[arg(required = true, value_name = "RESULT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    files: Files,
    /// Let a test pass although shards are missing
    #[arg(long)]
    allow_missing: bool,
    /// Compare with this earlier result, and fail if a request is worse; may be repeated, for shards or several runs
    #[arg(long, value_name = "RESULT")]
    baseline: Vec<PathBuf>,
    /// A median that changes by less than this is the same as in the baseline
    #[arg(long, value_name = "PERCENT", default_value = "10", requires = "baseline", value_parser = allowance)]
    tolerance: f64,
    /// And so is one that changes by less than this many milliseconds
    #[arg(long, value_name = "MS", default_value = "0.5", requires = "baseline", value_parser = allowance)]
    min_change: f64,
    /// Show what is worse than in the baseline, but let the test pass
    #[arg(long, requires = "baseline")]
    allow_regression: bool,
}

#[derive(clap::Args)]
pub struct Files {
    /// Write the results, for `heddle report` and other programs; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the thresholds and the verdict as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the summary as k6's JSON
    #[arg(long, value_name = "FILE")]
    summary_export: Option<PathBuf>,
}

fn allowance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0).ok_or("expected a number, 0 or more")
}

impl Files {
    pub fn outputs(self, rest: Outputs, others: &[(&str, &str)]) -> Result<Outputs, String> {
        let Self { json, html, junit, summary_export } = self;
        let mut outputs = Outputs { json, html, junit, summary_export, ..rest };
        outputs.check(others).map(|()| outputs)
    }
}

pub fn fail(problem: &str) -> ! {
    eprintln!("heddle: {problem}");
    std::process::exit(1)
}

fn read(path: &Path) -> Result<Vec<Results>, String> {
    let mut bytes = Vec::new();
    let outcome = match path == Path::new("-") {
        true => std::io::stdin().read_to_end(&mut bytes),
        false => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    outcome.map_err(|error| error.to_string())?;
    // A log may hold anything between its results.
    read_results(&String::from_utf8_lossy(&bytes))
}

impl Report {
    pub fn run(self) -> ! {
        std::process::exit(self.merge_and_publish().unwrap_or_else(|problem| fail(&problem)))
    }

    fn merge_and_publish(self) -> Result<i32, String> {
        let baseline = read_and_merge(&self.baseline)?.map(|results| Baseline {
            results,
            tolerance: self.tolerance / 100.0,
            least_change: self.min_change,
            allows_regression: self.allow_regression,
        });
        let outputs =
            self.files.outputs(Outputs { allow_missing: self.allow_missing, baseline, ..Outputs::default() }, &[])?;
        Ok(publish(&read_and_merge(&self.inputs)?.ok_or("there are no results")?, &outputs))
    }
}

fn read_and_merge(paths: &[PathBuf]) -> Result<Option<Results>, String> {
    let mut merged: Option<Results> = None;
    for path in paths {
        let name = path.display();
        for results in read(path).map_err(|problem| format!("cannot read {name}: {problem}"))? {
            match &mut merged {
                Some(merged) => merged.merge(results).map_err(|problem| format!("cannot merge {name}: {problem}"))?,
                None => merged = Some(results),
            }
        }
    }
    Ok(merged)
}
