//! `heddle report`. It runs no JavaScript.

use heddle_load::{Outputs, Results, publish, read_results};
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
}

#[derive(clap::Args)]
pub struct Files {
    /// Write the results, for `heddle report` and other programs; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Files {
    pub fn outputs(self, rest: Outputs) -> Result<Outputs, String> {
        let mut outputs = Outputs { json: self.json, html: self.html, ..rest };
        outputs.check().map(|()| outputs)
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
        let outputs = self.files.outputs(Outputs { allow_missing: self.allow_missing, ..Outputs::default() })?;
        let mut merged: Option<Results> = None;
        for path in &self.inputs {
            let name = path.display();
            for results in read(path).map_err(|problem| format!("cannot read {name}: {problem}"))? {
                match &mut merged {
                    Some(merged) => {
                        merged.merge(results).map_err(|problem| format!("cannot merge {name}: {problem}"))?
                    }
                    None => merged = Some(results),
                }
            }
        }
        Ok(publish(&merged.ok_or("there are no results")?, &outputs))
    }
}
