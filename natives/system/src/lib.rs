//! What scripts ask of the operating system: files, standard streams, signals, and facts about the process.

mod children;
pub mod env_file;
mod environment;
mod errno;
pub mod flags;
mod fs;
mod heap_snapshot;
mod line_editor;
mod os;
mod process;
mod process_object;
mod serializer;
mod signals;
mod stdio;
mod sys;
mod terminal;
mod watch;

use heddle_runtime::bind::Binding;

pub use process_object::NODE_VERSION;
pub use stdio::outlive_output_reader;

pub const BINDINGS: &[Binding] = &[
    Binding { name: "children", install: children::install },
    Binding { name: "envFile", install: env_file::install },
    Binding { name: "errno", install: errno::install },
    Binding { name: "flags", install: flags::install },
    Binding { name: "fs", install: fs::install },
    Binding { name: "heapSnapshot", install: heap_snapshot::install },
    Binding { name: "os", install: os::install },
    Binding { name: "process", install: process::install },
    Binding { name: "processObject", install: process_object::install },
    Binding { name: "serializer", install: serializer::install },
    Binding { name: "signals", install: signals::install },
    Binding { name: "stdio", install: stdio::install },
    Binding { name: "terminal", install: terminal::install },
    Binding { name: "watch", install: watch::install },
];
