//! What a function needs from the script around it. A `Pool` asks before it sends a function's text to a worker.

use crate::graph::Graph;
use crate::source::Position;
use crate::{deep_stack, text};
use heddle_runtime::bind::{Call, Exports, List, Result};
use memchr::memmem;
use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::parser::{ParseOptions, Parser};
use oxc::semantic::{AstNodes, SemanticBuilder};
use oxc::span::{GetSpan, SourceType, Span};
use std::collections::BTreeSet;

pub fn install(exports: &mut Exports) {
    exports.function("functionOrigin", origin);
    exports.function("examineFunction", examine);
    exports.function("capturedWithin", |call| {
        let (code, function): (String, String) = (call.arg(0)?, call.arg(1)?);
        call.reply(List(code.find(&function).map_or(Vec::new(), |start| captured(&code, start, function.len()))))
    });
}

/// `functionOrigin(function)`: its script's name, and the line and column of its parameters, from 0.
fn origin(call: &mut Call) -> Result<()> {
    let function: v8::Local<v8::Function> = call.arg(0)?;
    let script = function.get_script_origin(call.scope).resource_name().filter(|name| name.is_string());
    call.reply((script, function.get_script_line_number(), function.get_script_column_number()))
}

/// `examineFunction(text, script, line, column)`: the variables that it captures, and the line and column where the user wrote
/// it. Nothing if the script is not one that this agent has loaded.
fn examine(call: &mut Call) -> Result<()> {
    let (function, script, line, column): (String, String, usize, usize) =
        (call.arg(0)?, call.arg(1)?, call.arg(2)?, call.arg(3)?);
    let find = || {
        let source = Graph::current().source_named(&script)?;
        let code = &*source.code().ok()?.text.utf8;
        let inside = offset_of(code, line, column)?;
        let earliest = inside.saturating_sub(function.len());
        let around = &code.as_bytes()[earliest..code.len().min(inside + function.len())];
        let start = earliest + memmem::rfind(around, function.as_bytes())?;
        let (line, before) = text::lines(&code[..start]).enumerate().last()?;
        let position = Position { line: line as u32 + 1, column: before.encode_utf16().count() as u32 + 1 };
        let Position { line, column } = source.original_position(position);
        Some((List(captured(code, start, function.len())), line - 1, column - 1))
    };
    call.reply(find())
}

fn offset_of(code: &str, line: usize, column: usize) -> Option<usize> {
    let line = text::lines(code).nth(line)?;
    let mut units = 0;
    let (offset, _) = line.char_indices().find(|(_, character)| {
        units += character.len_utf16();
        units > column
    })?;
    Some(line.as_ptr().addr() - code.as_ptr().addr() + offset)
}

/// The variables that a part of a script uses and does not declare, each with whether it comes from the `heddle` module.
fn captured(code: &str, start: usize, length: usize) -> Vec<(String, bool)> {
    let find = || {
        let (allocator, part) = (Allocator::default(), Span::sized(start as u32, length as u32));
        let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
        let program = Parser::new(&allocator, code, SourceType::unambiguous()).with_options(options).parse().program;
        let semantic = SemanticBuilder::new().with_build_nodes(true).build(&program).semantic;
        let scoping = semantic.scoping();
        let outside = scoping.symbol_ids().filter(|&symbol| !part.contains_inclusive(scoping.symbol_span(symbol)));
        let is_inside = |reference| part.contains_inclusive(semantic.reference_span(reference));
        let describe = |symbol| {
            let declaration = semantic.symbol_declaration(symbol);
            let statement = match declaration.kind() {
                AstKind::ImportSpecifier(_) => semantic.nodes().parent_kind(declaration.id()).span().source_text(code),
                AstKind::VariableDeclarator(declarator) if declarator.id.is_destructuring_pattern() => {
                    declarator.span.source_text(code)
                }
                _ => "",
            };
            (scoping.symbol_name(symbol).to_owned(), statement.contains("'heddle'") || statement.contains("\"heddle\""))
        };
        let variables = outside.filter(|&symbol| semantic.symbol_references(symbol).any(is_inside)).map(describe);
        let implicit = captured_by_arrow(semantic.nodes(), part).into_iter().map(|name| (name.to_owned(), false));
        variables.chain(implicit).collect()
    };
    deep_stack::run(code, find).unwrap_or_default()
}

/// An arrow function takes `this` and `arguments` from around it.
fn captured_by_arrow(nodes: &AstNodes, part: Span) -> BTreeSet<&'static str> {
    let mut names = BTreeSet::new();
    for node in nodes.iter().filter(|node| part.contains_inclusive(node.kind().span())) {
        let name = match node.kind() {
            AstKind::ThisExpression(_) => "this",
            AstKind::IdentifierReference(reference) if reference.name.as_str() == "arguments" => "arguments",
            _ => continue,
        };
        let mut inside = nodes.ancestor_kinds(node.id()).take_while(|kind| part.contains_inclusive(kind.span()));
        if !inside.any(|kind| matches!(kind, AstKind::Function(_) | AstKind::ClassBody(_))) {
            names.insert(name);
        }
    }
    names
}
