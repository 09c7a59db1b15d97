//! The edits that make a module a factory. Every line stays where it was.
//!
//! | Kind | Becomes |
//! | --- | --- |
//! | An ES module | `(host, require) => function* () { const [imports] = yield [getters]; yield; ... }` |
//! | One with a top-level `await` | `(host, require) => async function () { const [imports] = await host.link([getters]); ... }` |
//! | CommonJS | `(host, require, exports, module, __filename, __dirname) => function () { ... }` |
//!
//! An import is its exporter's getter, so each use of it becomes a call.

use crate::edits::Edits;
use crate::typescript::{self, Failure};
use oxc::allocator::Allocator;
use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::parser::{ParseOptions, Parser};
use oxc::semantic::{ScopeFlags, Scoping, SemanticBuilder, SymbolId};
use oxc::span::{GetSpan, SourceType, Span};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

const HOST: &str = "__heddleModule";
const DEFAULT: &str = "__heddleDefault";
const COMMONJS_NAMES: [&str; 4] = ["exports", "module", "__filename", "__dirname"];

/// Gives the edits and the outline.
pub fn rewrite(code: &str, is_strict: bool) -> Result<(Edits, String), Failure> {
    let allocator = Allocator::default();
    // V8 has the last word on what is allowed where.
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, code, SourceType::unambiguous()).with_options(options).parse();
    typescript::check(&parsed.diagnostics, code, |offset| offset)?;
    let program = &parsed.program;
    let scoping = SemanticBuilder::new().build(program).semantic.into_scoping();
    let mut rewriter = Rewriter { code, scoping: &scoping, found: Found::default() };
    if let Some(hashbang) = &program.hashbang {
        rewriter.replace(hashbang.span, "");
    }
    // An import may be used above its statement.
    for statement in &program.body {
        rewriter.note_request(statement);
    }
    rewriter.visit_program(program);
    Ok(rewriter.found.finish(code, parsed.module_record.has_module_syntax, is_strict))
}

#[derive(Default)]
struct Found<'a> {
    edits: Vec<(Span, String)>,
    requests: Vec<&'a str>,
    required: BTreeSet<&'a str>,
    imports: Vec<(usize, Option<&'a str>, bool)>,
    import_names: Vec<&'a str>,
    live: FxHashSet<SymbolId>,
    exports: Vec<&'a str>,
    getters: Vec<String>,
    reexports: Vec<(&'a str, usize, Option<&'a str>)>,
    stars: Vec<usize>,
    globals: BTreeSet<&'a str>,
    assigned_globals: BTreeSet<&'a str>,
    function_depth: usize,
    awaits_at_top: bool,
    /// Where the innermost shorthand property, and the innermost callee of a `new`, begin.
    shorthand_at: Option<u32>,
    callee_at: Option<u32>,
}

impl Found<'_> {
    fn finish(mut self, code: &str, has_module_syntax: bool, is_strict: bool) -> (Edits, String) {
        let (names, getters) = (self.import_names.join(","), self.getters.join(","));
        // The inner function lets the module declare the names of the parameters.
        let (kind, parameters, start) = if self.awaits_at_top {
            let start = format!("(async function(){{'use strict';const[{names}]=await {HOST}.link([{getters}]);");
            ("async", String::new(), start)
        } else if has_module_syntax {
            ("module", String::new(), format!("(function*(){{'use strict';const[{names}]=yield[{getters}];yield;"))
        } else {
            self.globals.retain(|name| !COMMONJS_NAMES.contains(name));
            let start = format!("(function(){{{}", if is_strict { "'use strict';" } else { "" });
            ("commonjs", COMMONJS_NAMES.join(","), start)
        };
        let mut edits = Edits::default();
        edits.insert(0, format!("({HOST},require,{parameters})=>{start}"));
        self.edits.sort_by_key(|(span, _)| (span.start, span.end));
        self.edits.into_iter().for_each(|(span, text)| edits.replace(span.start, span.end, text));
        edits.insert(code.len() as u32, "\n})");
        let outline = serde_json::json!({
            "kind": kind,
            "requests": self.requests,
            "required": self.required,
            "imports": self.imports,
            "exports": self.exports,
            "reexports": self.reexports,
            "stars": self.stars,
            "globals": self.globals,
            "assignedGlobals": self.assigned_globals,
        });
        (edits, outline.to_string())
    }
}

struct Rewriter<'a, 'r> {
    code: &'r str,
    scoping: &'r Scoping,
    found: Found<'a>,
}

impl<'a> Rewriter<'a, '_> {
    fn replace(&mut self, span: Span, text: &str) {
        let mut lines = crate::text::lines(span.source_text(self.code));
        lines.next();
        self.found.edits.push((span, lines.fold(text.to_owned(), |text, _| text + "\n")));
    }

    fn request(&mut self, source: &StringLiteral<'a>, statement: Span) -> usize {
        self.replace(statement, ";");
        self.found.requests.push(source.value.as_str());
        self.found.requests.len() - 1
    }

    fn note_request(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::ImportDeclaration(it) => self.note_import(it),
            Statement::ExportFromDeclaration(it) => {
                let request = self.request(&it.source, it.span);
                for ExportSpecifier { exported, local, .. } in &it.specifiers {
                    self.found.reexports.push((exported.name().as_str(), request, Some(local.name().as_str())));
                }
            }
            Statement::ExportAllDeclaration(it) => {
                let request = self.request(&it.source, it.span);
                match &it.exported {
                    Some(name) => self.found.reexports.push((name.name().as_str(), request, None)),
                    None => self.found.stars.push(request),
                }
            }
            _ => {}
        }
    }

    fn note_import(&mut self, it: &ImportDeclaration<'a>) {
        let (request, source) = (self.request(&it.source, it.span), it.source.value.as_str());
        // What these export never changes.
        let is_built_in = source == "k6" || source.starts_with("k6/") || source.starts_with("node:");
        for specifier in it.specifiers.iter().flatten() {
            let name = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => Some(it.imported.name().as_str()),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Some("default"),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
            };
            let (local, is_live) = (specifier.local(), name.is_some() && !is_built_in);
            self.found.imports.push((request, name, is_live));
            self.found.import_names.push(local.name.as_str());
            self.found.live.extend(is_live.then(|| local.symbol_id()));
        }
    }

    fn export(&mut self, name: &'a str, value: &str) {
        self.found.exports.push(name);
        self.found.getters.push(format!("()=>{value}"));
    }

    fn is_live(&self, it: &IdentifierReference) -> bool {
        let reference = self.scoping.get_reference(it.reference_id());
        !reference.is_write() && reference.symbol_id().is_some_and(|symbol| self.found.live.contains(&symbol))
    }

    fn is_global(&self, it: &IdentifierReference) -> bool {
        let is_declared = self.scoping.get_reference(it.reference_id()).symbol_id().is_some();
        !is_declared && !matches!(it.name.as_str(), "arguments" | "require")
    }

    fn note_required(&mut self, specifier: Option<&Expression<'a>>) {
        if let Some(Expression::StringLiteral(literal)) = specifier {
            self.found.required.insert(literal.value.as_str());
        }
    }
}

impl<'a> Visit<'a> for Rewriter<'a, '_> {
    fn visit_export_declaration(&mut self, it: &ExportDeclaration<'a>) {
        self.replace(Span::new(it.span.start, it.declaration.span().start), ";");
        let names = match &it.declaration {
            Declaration::VariableDeclaration(variables) => {
                variables.declarations.iter().flat_map(|variable| variable.id.get_binding_identifiers()).collect()
            }
            declaration => Vec::from_iter(declaration.id()),
        };
        for name in names {
            self.export(name.name.as_str(), name.name.as_str());
        }
        walk::walk_export_declaration(self, it);
    }

    fn visit_export_named_declaration(&mut self, it: &ExportNamedDeclaration<'a>) {
        self.replace(it.span, ";");
        for specifier in &it.specifiers {
            let is_live = matches!(&specifier.local, ModuleExportName::IdentifierReference(it) if self.is_live(it));
            let value = format!("{}{}", specifier.local.name(), if is_live { "()" } else { "" });
            self.export(specifier.exported.name().as_str(), &value);
        }
    }

    fn visit_export_from_declaration(&mut self, _: &ExportFromDeclaration<'a>) {}

    fn visit_export_default_declaration(&mut self, it: &ExportDefaultDeclaration<'a>) {
        let name = match &it.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref(),
            ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref(),
            _ => None,
        };
        let (name, inner) = (name.map(|name| name.name.as_str()), it.declaration.span());
        self.export("default", name.unwrap_or(DEFAULT));
        // The property gives a function without a name that of `default`.
        let start = name.map_or_else(|| format!("const {DEFAULT}={{default:"), |_| ";".into());
        self.replace(Span::new(it.span.start, inner.start), &start);
        walk::walk_export_default_declaration(self, it);
        if name.is_none() {
            self.replace(Span::new(inner.end, it.span.end), "}.default;");
        }
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        let (name, start) = (it.name.as_str(), Some(it.span.start));
        if self.is_global(it) {
            self.found.globals.insert(name);
            let is_assigned = self.scoping.get_reference(it.reference_id()).is_write();
            self.found.assigned_globals.extend(is_assigned.then_some(name));
        } else if self.is_live(it) && self.found.shorthand_at == start {
            self.replace(Span::empty(it.span.end), &format!(":{name}()"));
        } else if self.is_live(it) && self.found.callee_at == start {
            self.replace(it.span, &format!("({name}())"));
        } else if self.is_live(it) {
            self.replace(it.span, &format!("{name}()"));
        }
    }

    /// A global that an instance lacks is a getter that throws, which `typeof` must not.
    fn visit_unary_expression(&mut self, it: &UnaryExpression<'a>) {
        match it.argument.without_parentheses() {
            Expression::Identifier(name) if it.operator.is_typeof() && self.is_global(name) => {
                if !COMMONJS_NAMES.contains(&name.name.as_str()) {
                    self.replace(Span::empty(name.span.start), &format!("{HOST}.global."));
                }
            }
            _ => walk::walk_unary_expression(self, it),
        }
    }

    fn visit_object_property(&mut self, it: &ObjectProperty<'a>) {
        self.found.shorthand_at = it.shorthand.then_some(it.span.start);
        walk::walk_object_property(self, it);
    }

    fn visit_new_expression(&mut self, it: &NewExpression<'a>) {
        self.found.callee_at = Some(it.callee.span().start);
        walk::walk_new_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        if it.callee.is_specific_id("require") {
            self.note_required(it.arguments.first().and_then(Argument::as_expression));
        }
        walk::walk_call_expression(self, it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        self.note_required(Some(&it.source));
        self.replace(Span::empty(it.span.start), &format!("{HOST}."));
        walk::walk_import_expression(self, it);
    }

    fn visit_import_meta(&mut self, it: &ImportMeta) {
        self.replace(it.span, &format!("{HOST}.meta"));
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.found.function_depth += 1;
        walk::walk_function(self, it, flags);
        self.found.function_depth -= 1;
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.found.function_depth += 1;
        walk::walk_arrow_function_expression(self, it);
        self.found.function_depth -= 1;
    }

    fn visit_await_expression(&mut self, it: &AwaitExpression<'a>) {
        self.found.awaits_at_top |= self.found.function_depth == 0;
        self.replace(Span::empty(it.argument.span().start), &format!(" {HOST}.awaited("));
        walk::walk_await_expression(self, it);
        self.replace(Span::empty(it.argument.span().end), ")");
    }

    fn visit_for_of_statement(&mut self, it: &ForOfStatement<'a>) {
        self.found.awaits_at_top |= it.r#await && self.found.function_depth == 0;
        walk::walk_for_of_statement(self, it);
    }
}
