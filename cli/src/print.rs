//! The commands that only print a text, such as `heddle -v`, `heddle types` and `heddle completions`.

use clap_complete::Shell;
use std::io::{ErrorKind, Write};

const DECLARATIONS: &[&str] = &[include_str!("../../js/types/heddle.d.ts"), include_str!("../../js/types/load.d.ts")];
pub const TEST_HELP: &str = include_str!("test-help.txt");

pub fn types() -> ! {
    finish(DECLARATIONS.join("\n").as_bytes())
}

pub fn node_version() -> ! {
    finish(format!("v{}\n", heddle_system::NODE_VERSION).as_bytes())
}

pub fn test_help() -> ! {
    finish(TEST_HELP.as_bytes())
}

pub fn v8_options() -> ! {
    // V8 prints the list and ends the process when it reads this flag, so no program is needed.
    heddle_worker::run_main(String::new(), vec!["--help".into()], &[]);
    crate::report::fail("V8 did not list its flags")
}

pub fn completions(shell: Shell, mut command: clap::Command) -> ! {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "heddle", &mut script);
    finish(&script)
}

pub fn finish(text: &[u8]) -> ! {
    match std::io::stdout().write_all(text) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => crate::report::fail(&format!("cannot write: {error}")),
        _ => std::process::exit(0),
    }
}
