//! TypeScript and JSX to JavaScript, with the way back for positions.

mod helpers;
mod options;

use crate::source::{Code, Position};
use crate::text::{self, Text};
use crate::{declarations, deep_stack};
use oxc::allocator::Allocator;
use oxc::ast::ast::Program;
use oxc::codegen::{Codegen, CodegenOptions};
use oxc::diagnostics::Diagnostics;
use oxc::parser::{ParseOptions, Parser};
use oxc::semantic::SemanticBuilder;
use oxc::span::{GetSpan, SourceType};
use oxc::transformer::Transformer;
use std::path::Path;

pub use options::Settings;

const MAX_SOURCE_BYTES: usize = 32 << 20;

pub struct Failure {
    pub message: String,
    pub position: Position,
}

pub fn is_extension(extension: &str) -> bool {
    matches!(extension, "ts" | "mts" | "cts" | "tsx" | "jsx")
}

/// `is_module` says that the name or the package makes this an ES module.
pub fn transform(path: &Path, source: &str, is_module: bool, settings: &Settings) -> Result<Code, Failure> {
    let refuse = |message: String| Err(Failure { message, position: Position { line: 1, column: 1 } });
    if source.len() > MAX_SOURCE_BYTES {
        return refuse(format!("A TypeScript file may be at most {} MiB long", MAX_SOURCE_BYTES >> 20));
    }
    deep_stack::run(source, || remove_types(path, source, is_module, settings))
        .unwrap_or_else(|| refuse("The TypeScript compiler failed on this file".into()))
}

fn remove_types(path: &Path, source: &str, is_module: bool, settings: &Settings) -> Result<Code, Failure> {
    let source_type = if is_module { SourceType::mjs() } else { SourceType::unambiguous() };
    let is = |extension: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    let source_type = source_type.with_typescript(!is("jsx")).with_jsx(is("jsx") || is("tsx"));
    let allocator = Allocator::default();
    // V8 has the last word on what is allowed where.
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parse = |text| Parser::new(&allocator, text, source_type).with_options(options).parse();
    let analyze = |program: &Program| SemanticBuilder::new().build(program).semantic.into_scoping();
    let parsed = parse(source);
    check(&parsed.diagnostics, source, |offset| offset)?;
    let mut program = parsed.program;
    let mut scoping = analyze(&program);

    if declarations::are_in(&program, &scoping) {
        let (lowered, mut origins) = declarations::lower(&program, &scoping, is_module).apply(source);
        let parsed = parse(allocator.alloc_str(&lowered));
        check(&parsed.diagnostics, source, |offset| origins.offset(offset))?;
        program = parsed.program;
        origins.restore(&mut program, source);
        scoping = analyze(&program);
    }

    let options =
        options::choose(settings, &program).map_err(|(message, offset)| failure_at(source, offset, message))?;
    if options.decorator.emit_decorator_metadata {
        // The metadata of an enum depends on the values of its members.
        scoping = SemanticBuilder::new().with_enum_eval(true).build(&program).semantic.into_scoping();
    }
    let transformer = Transformer::new(&allocator, path, &options);
    check(&transformer.build_with_scoping(scoping, &mut program).diagnostics, source, |offset| offset)?;
    let helpers = helpers::take_imports(&mut program);
    // A file that imported only types gains an `export {}`, which would stop it from being CommonJS.
    if program.body.last().is_some_and(|last| last.span().is_empty())
        && program.body.iter().position(|statement| statement.is_module_declaration()) == Some(program.body.len() - 1)
    {
        program.body.pop();
    }

    let options = CodegenOptions { source_map_path: Some(path.into()), indent_width: 0, ..CodegenOptions::default() };
    let mut printed = Codegen::new().with_options(options).build(&program);
    let position = |line: u32, column: u32| Position { line: line + 1, column: column + 1 };
    let mapping = printed.map.iter().flat_map(|map| map.get_tokens()).map(|token| {
        (position(token.get_dst_line(), token.get_dst_col()), position(token.get_src_line(), token.get_src_col()))
    });
    let mapping = mapping.collect();
    printed.code += &helpers;
    if let Some(map) = &mut printed.map
        && heddle_runtime::observer().is_some_and(|observer| observer.wants_source_maps)
    {
        map.set_sources(crate::address::file_url(path).ok());
        printed.code += &format!("\n//# sourceMappingURL={}", map.to_data_url());
    }
    Ok(Code { mapping, text: Text::new(printed.code.as_str().into()) })
}

pub fn check(diagnostics: &Diagnostics, source: &str, origin: impl Fn(u32) -> u32) -> Result<(), Failure> {
    let Some(error) = diagnostics.errors().next() else { return Ok(()) };
    let offset = error.labels.first().map_or(0, |label| origin(label.offset()));
    Err(failure_at(source, offset, error.message.to_string()))
}

pub fn failure_at(source: &str, offset: u32, message: String) -> Failure {
    let (line, before) =
        text::lines(source.get(..offset as usize).unwrap_or("")).enumerate().last().unwrap_or_default();
    let position = Position { line: line as u32 + 1, column: before.encode_utf16().count() as u32 + 1 };
    Failure { message, position }
}
