//! Which names a module imports from a specifier.
//!
//! V8 does not say, and knowing pays twice: a built-in's lazy exports stay unloaded, and a CommonJS module's
//! exports need not be guessed from its text. Anything unusual is answered with "all of them", which is always right.

use crate::deep_stack;
use memchr::memmem;
use oxc::allocator::Allocator;
use oxc::parser::Parser;
use oxc::span::SourceType;
use oxc::syntax::module_record::ImportImportName;

/// `None` stands for the whole namespace. The list may also have names from comments and strings.
pub fn imported_names(code: &str, specifier: &str) -> Option<Vec<String>> {
    let mut names = Vec::new();
    let mut is_imported = false;
    for start in memmem::find_iter(code.as_bytes(), specifier) {
        let (Some(before), Some(after)) = (code.get(..start), code.get(start + specifier.len()..)) else { continue };
        let Some(before) = before.strip_suffix(['"', '\'']).filter(|_| after.starts_with(['"', '\''])) else {
            continue;
        };
        let before = before.trim_end();
        if let Some(clause) = before.strip_suffix("from") {
            read_clause(clause.trim_end(), &mut names)?;
            is_imported = true;
        } else if before.ends_with("import") {
            is_imported = true;
        } else if !before.ends_with(['(', '=', ':', ',', '[']) || last_line(before).contains("//") {
            return None;
        }
    }
    names.sort_unstable();
    names.dedup();
    is_imported.then_some(names)
}

/// The exact answer for one name, at the price of a parse.
pub fn is_imported(code: &str, specifier: &str, name: &str) -> bool {
    let find = || {
        let allocator = Allocator::default();
        let entries = Parser::new(&allocator, code, SourceType::mjs()).parse().module_record.import_entries;
        entries.iter().filter(|entry| entry.module_request.name.as_str() == specifier).any(
            |entry| matches!(&entry.import_name, ImportImportName::Name(imported) if imported.name.as_str() == name),
        )
    };
    deep_stack::run(code, find).unwrap_or(false)
}

pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// The end of the last line, bounded because a minified file is one line.
pub fn last_line(text: &str) -> &str {
    let start = text.char_indices().rev().take(200).take_while(|(_, character)| *character != '\n').last();
    start.map_or("", |(start, _)| &text[start..])
}

/// Reads `import a, { b as c }` backwards from its end.
fn read_clause(mut clause: &str, names: &mut Vec<String>) -> Option<()> {
    if let Some(open) = clause.strip_suffix('}') {
        let before = open.trim_end_matches(|c: char| is_word(c) || c.is_whitespace() || c == ',');
        let listed = open[before.len()..].split(',').filter_map(|item| item.split_whitespace().next());
        names.extend(listed.map(String::from));
        clause = before.strip_suffix('{')?.trim_end();
        match clause.strip_suffix(',') {
            Some(rest) => clause = rest.trim_end(),
            None => return clause.ends_with("import").then_some(()),
        }
    }
    names.push("default".into());
    clause.trim_end_matches(is_word).trim_end().ends_with("import").then_some(())
}

#[cfg(test)]
mod tests {
    use super::imported_names;

    #[test]
    fn reads_every_clause_of_a_specifier() {
        let code = "import a, { c as d,\n b, } from 'x'; import{e}from\"x\"; import { f } from 'xy'; require('x')";
        assert_eq!(imported_names(code, "x").unwrap(), ["b", "c", "default", "e"]);
    }

    #[test]
    fn asks_for_everything_when_unsure() {
        for unusual in [
            "import * as x from 'x'",
            "import a, * as x from 'x'",
            "export * from 'x'",
            "export { b } from 'x'",
            "import { b /* c */ } from 'x'",
            "import { 'b c' as b } from 'x'",
            "import { b } from /* c */ 'x'",
            "import { b } from // c:\n 'x'",
        ] {
            assert_eq!(imported_names(&format!("import {{ a }} from 'x';\n{unusual}"), "x"), None, "{unusual}");
        }
    }
}
