//! Finds, reads, transforms, compiles and links a program's modules.
//!
//! What does not depend on an isolate (`resolve`, `files`, `source`, code caches) is kept once for the process.
//! Each agent has its own `graph`. `require` itself is JavaScript, in `js/modules/`.

mod address;
mod attributes;
mod builtins;
mod cache;
mod commonjs_names;
mod compile;
mod declarations;
mod deep_stack;
mod edits;
mod entry;
mod factory;
mod failure;
mod files;
mod graph;
mod hooks;
mod host;
mod import_clause;
mod natives;
mod real_path;
mod resolve;
mod source;
mod source_map;
mod synthetic;
mod text;
mod tsconfig;
mod typescript;
mod vm;

use heddle_runtime::bind::Binding;

pub use host::prepare_isolate;

pub const BINDINGS: &[Binding] = &[
    Binding { name: "modules", install: entry::install },
    Binding { name: "commonjs", install: natives::install },
    Binding { name: "compileCache", install: cache::install },
    Binding { name: "sourceMap", install: source_map::install },
    Binding { name: "loader", install: hooks::install },
    Binding { name: "factories", install: factory::install },
    Binding { name: "vm", install: vm::install },
];
