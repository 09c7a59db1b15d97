//! One version of one module's text, with everything that can be derived from it without an isolate.

use crate::compile::CodeCaches;
use crate::text::{self, Text};
use crate::{address, cache, commonjs_names, factory, files, graph, typescript};
use heddle_runtime::bind::Result;
use once_cell::sync::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Module,
    CommonJs,
    Json,
}

/// A line and a column, both counted from 1. Columns count UTF-16 units.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// The JavaScript that V8 is given.
pub struct Code {
    pub text: Text,
    /// Positions in `text`, in order, each with its place in the original. Empty if the two are the same.
    pub mapping: Vec<(Position, Position)>,
}

pub struct Source {
    pub url: Arc<str>,
    pub path: Option<PathBuf>,
    /// In lower case, and empty if there is none.
    pub extension: String,
    pub original: Arc<str>,
    /// Whether it is TypeScript or JSX.
    pub is_transformed: bool,
    /// Empty until the name, the package or the syntax has decided it.
    pub format: OnceCell<Format>,
    pub code_caches: CodeCaches,
    pub imports: OnceCell<Vec<graph::Import>>,
    pub commonjs_exports: OnceCell<commonjs_names::Declared>,
    pub factory: OnceCell<factory::Factory>,
    code: OnceCell<Code>,
    /// For code that was edited within its lines: positions in it, in order, each with its column before that.
    shifts: Vec<(Position, u32)>,
}

impl Source {
    pub fn new(url: &str, text: &str) -> Self {
        let path = address::file_path(url);
        let extension = path.as_ref().and_then(|path| path.extension()?.to_str()).unwrap_or("").to_ascii_lowercase();
        Self {
            url: url.into(),
            is_transformed: typescript::is_extension(&extension),
            extension,
            path,
            original: text.strip_prefix('\u{feff}').unwrap_or(text).into(),
            format: OnceCell::new(),
            code_caches: CodeCaches::default(),
            imports: OnceCell::new(),
            commonjs_exports: OnceCell::new(),
            factory: OnceCell::new(),
            code: OnceCell::new(),
            shifts: Vec::new(),
        }
    }

    /// The same module, where `text` was made from its code by edits that keep each line in its place.
    pub fn edited(&self, text: &str, shifts: Vec<(Position, u32)>) -> Self {
        let mapping = self.code.get().map(|code| code.mapping.clone()).unwrap_or_default();
        let code = Code { text: Text::new(text.into()), mapping }.into();
        Self { original: self.original.clone(), is_transformed: true, code, shifts, ..Self::new(&self.url, "") }
    }

    pub fn has_known_extension(&self) -> bool {
        self.is_transformed || matches!(&*self.extension, "" | "js" | "mjs" | "cjs" | "json")
    }

    /// What CommonJS calls this module, in `__filename` and in stack traces.
    pub fn filename(&self) -> &str {
        self.path.as_ref().and_then(|path| path.to_str()).unwrap_or(&self.url)
    }

    /// The format, unless only the syntax can tell.
    pub fn declared_format(&self) -> Result<Option<Format>> {
        if let Some(format) = self.format.get() {
            return Ok(Some(*format));
        }
        let declared = match (&*self.extension, &self.path) {
            ("mjs" | "mts", _) => Some(Format::Module),
            ("cjs" | "cts", _) => Some(Format::CommonJs),
            ("json", _) => Some(Format::Json),
            ("js" | "ts" | "jsx" | "tsx" | "", Some(path)) => files::package_format(path)?,
            _ => None,
        };
        Ok(declared.map(|format| *self.format.get_or_init(|| format)))
    }

    pub fn code(&self) -> std::result::Result<&Code, typescript::Failure> {
        self.code.get_or_try_init(|| {
            if !self.is_transformed {
                return Ok(Code { text: Text::new(self.original.clone()), mapping: Vec::new() });
            }
            let path = self.path.as_deref().unwrap_or("source.ts".as_ref());
            cache::transformed::transform(
                path,
                &self.original,
                matches!(self.declared_format(), Ok(Some(Format::Module))),
            )
        })
    }

    /// Where a position that V8 reports lies in the text that the user wrote.
    pub fn original_position(&self, mut position: Position) -> Position {
        let shift = self.shifts[..self.shifts.partition_point(|(edited, _)| *edited <= position)].last();
        if let Some((edited, column)) = shift.filter(|(edited, _)| edited.line == position.line) {
            position.column = column + (position.column - edited.column);
        }
        let mapping = self.code.get().map_or(&[][..], |code| &code.mapping);
        let following = mapping.partition_point(|(generated, _)| *generated <= position);
        let Some(&(generated, original)) = following.checked_sub(1).map(|index| &mapping[index]) else {
            return position;
        };
        let past = if generated.line == position.line { position.column - generated.column } else { 0 };
        Position { line: original.line, column: original.column.saturating_add(past) }
    }

    pub fn line(&self, number: u32) -> Option<&str> {
        text::lines(&self.original).nth(number.checked_sub(1)? as usize)
    }
}
