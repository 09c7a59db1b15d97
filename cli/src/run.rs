//! `heddle run` and `heddle eval`. Each gives the main agent's start record: see `js/core/start.js`.

use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Run {
    /// The program, as a path or URL, and then its own arguments
    #[arg(required = true, trailing_var_arg = true, value_names = ["FILE", "ARGS"], num_args = 1.., value_hint = clap::ValueHint::FilePath)]
    words: Vec<String>,
}

impl Run {
    pub fn record(&self) -> Value {
        json!({ "kind": "main", "url": self.words[0], "argv": self.words[1..] })
    }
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
