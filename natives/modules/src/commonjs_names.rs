//! The export names of a CommonJS module, which its namespace needs before the module has run.
//!
//! This looks only around the word `exports`, so a bundle of megabytes is read in a millisecond. A name
//! found in error is harmless: it is exported as `undefined`. A parser would read every token, and Node's lexer
//! also stops at the first computed value in `module.exports = { ... }`, and so loses the names after it.

use crate::import_clause::{is_word, last_line};
use crate::source::Source;
use crate::{address, files, resolve};
use memchr::memmem;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

#[derive(Default)]
struct Found<'a> {
    names: Vec<&'a str>,
    /// Getters that do more than pass a variable on. Filling a namespace must not run them.
    computed: BTreeSet<&'a str>,
    /// Specifiers whose exports this module passes on.
    forwarded: Vec<&'a str>,
}

/// What one file's text says, kept with its source.
pub struct Declared {
    names: Vec<String>,
    forwarded: Vec<String>,
}

pub fn export_names(source: &Arc<Source>) -> BTreeSet<String> {
    let mut names = BTreeSet::from(["default".to_owned(), "module.exports".to_owned()]);
    let mut seen = BTreeSet::new();
    let mut waiting = vec![source.clone()];
    while let Some(source) = waiting.pop() {
        let (Ok(code), true) = (source.code(), seen.insert(source.url.clone())) else { continue };
        let declared = source.commonjs_exports.get_or_init(|| {
            let found = scan(&code.text.utf8);
            let owned = |texts: Vec<&str>| texts.into_iter().map(String::from).collect();
            Declared { names: owned(found.names), forwarded: owned(found.forwarded) }
        });
        names.extend(declared.names.iter().cloned());
        waiting.extend(declared.forwarded.iter().filter_map(|specifier| {
            let file =
                resolve::for_require(specifier, source.path.as_ref()?.parent()?.to_str()?, Default::default()).ok()?;
            files::load(&address::file_url(Path::new(&*file)).ok()?).ok()
        }));
    }
    names
}

fn scan(code: &str) -> Found<'_> {
    let mut found = Found::default();
    let mut literal_end = 0;
    for start in memmem::find_iter(code.as_bytes(), "exports") {
        let (before, mut after) = (&code[..start], Cursor(&code[start + "exports".len()..]));
        let owner = before.strip_suffix("module.");
        let is_comment = || ["//", "* "].iter().any(|mark| last_line(before).trim_start().starts_with(mark));
        if owner.unwrap_or(before).ends_with(|c| is_word(c) || c == '.') || is_comment() {
            continue;
        }
        if after.eat(".") {
            found.names.extend(after.word().filter(|_| after.assigns()));
        } else if after.eat("[") {
            found.names.extend(after.quoted().filter(|_| after.eat("]") && after.assigns()));
        } else if after.eat(",") && owner.unwrap_or(before).trim_end().ends_with("defineProperty(") {
            let name = after.quoted();
            if after.eat(",") && after.eat("{") && after.has_computing_getter() {
                found.computed.extend(name);
            }
            found.names.extend(name);
        } else if owner.is_some() && start >= literal_end && after.assigns() {
            if after.eat("{") {
                after.object_literal(&mut found);
                literal_end = code.len() - after.0.len();
            } else {
                found.forwarded.extend(after.required());
            }
        }
    }
    // What TypeScript and Babel make of `export * from`.
    for helper in ["__exportStar(", "__exportStar)(", "__export("] {
        let calls = memmem::find_iter(code.as_bytes(), helper);
        found.forwarded.extend(calls.filter_map(|start| Cursor(&code[start + helper.len()..]).required()));
    }
    for start in memmem::find_iter(code.as_bytes(), "Object.keys(_") {
        let declaration = code[..start].trim_end().strip_suffix(';').map_or("", last_line);
        found.forwarded.extend(declaration.split_once('=').and_then(|(_, value)| Cursor(value).required()));
    }
    found.names.retain(|name| !found.computed.contains(name));
    found
}

/// The text that is still to be read.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn skip_blank(&mut self) {
        loop {
            self.0 = self.0.trim_start();
            let end = match self.0.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return,
            };
            self.0 = self.0[2..].split_once(end).map_or("", |(_, rest)| rest);
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_blank();
        self.0.strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn assigns(&mut self) -> bool {
        self.eat("=") && !self.0.starts_with('=')
    }

    fn word(&mut self) -> Option<&'a str> {
        self.skip_blank();
        let (word, rest) = self.0.split_at(self.0.find(|c| !is_word(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        (!word.is_empty()).then_some(word)
    }

    fn quoted(&mut self) -> Option<&'a str> {
        self.skip_blank();
        let quote = self.0.chars().next().filter(|c| matches!(c, '"' | '\'' | '`'))?;
        let mut is_escaped = false;
        let (text, rest) = self.0[1..].split_once(|c| {
            let ends = c == quote && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            ends
        })?;
        self.0 = rest;
        Some(text)
    }

    fn required(&mut self) -> Option<&'a str> {
        (self.eat("require") && self.eat("(")).then(|| self.quoted())?
    }

    fn object_literal(&mut self, found: &mut Found<'a>) {
        loop {
            if self.eat("...") {
                found.forwarded.extend(Cursor(self.0).required());
            } else {
                let key = self.quoted().or_else(|| self.word());
                // After `async`, `get` or `set` comes the real key.
                let real_key = self.quoted().or_else(|| self.word());
                if key == Some("get") && real_key.is_some() && !Cursor(self.0).only_returns_variable() {
                    found.computed.extend(real_key);
                }
                found.names.extend(real_key.or(key));
            }
            if !self.skip_to_next_member() {
                return;
            }
        }
    }

    /// Reads the start of a property descriptor.
    fn has_computing_getter(&mut self) -> bool {
        loop {
            match self.quoted().or_else(|| self.word()) {
                Some("get") => return !self.only_returns_variable(),
                Some("enumerable" | "configurable" | "set") if self.skip_to_next_member() => {}
                _ => return false,
            }
        }
    }

    /// Whether the function after a key is like `() { return a.b; }`, as compilers write for a re-export.
    fn only_returns_variable(&mut self) -> bool {
        if self.eat(":") && self.eat("function") {
            self.word();
        }
        if !(self.eat("(") && self.eat(")")) {
            return false;
        }
        self.eat("=>");
        if self.eat("{") && !self.eat("return") || self.word().is_none() {
            return false;
        }
        while self.eat(".") && self.word().is_some() || self.eat("[") && self.quoted().is_some() && self.eat("]") {}
        self.eat(";");
        self.eat("}") || self.eat(",")
    }

    fn skip_to_next_member(&mut self) -> bool {
        let mut depth = 0_usize;
        loop {
            if self.quoted().is_some() {
                continue;
            }
            let mut rest = self.0.chars();
            let next = rest.next();
            self.0 = rest.as_str();
            match next {
                Some(',') if depth == 0 => return true,
                Some('(' | '[' | '{') => depth += 1,
                Some(')' | ']' | '}') if depth > 0 => depth -= 1,
                Some(')' | ']' | '}') | None => return false,
                Some(_) => {}
            }
        }
    }
}
