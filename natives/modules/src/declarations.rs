//! Rewrites TypeScript's enums and namespaces as plain functions, with the meaning that `tsc` gives them.
//!
//! oxc translates each block alone. But the blocks of one name share their members, and an exported variable is a
//! property, which code outside the block can change.

use crate::edits::Edits;
use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::{ScopeFlags, ScopeId, Scoping, SymbolFlags, SymbolId};
use oxc::span::{GetSpan, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;

/// Whether there is anything to rewrite, which most files do not have.
pub fn are_in(program: &Program, scoping: &Scoping) -> bool {
    let is_alias =
        |statement| matches!(declaration_in(statement), Some((Declaration::TSImportEqualsDeclaration(_), _)));
    let is_block = |symbol| scoping.symbol_flags(symbol).intersects(SymbolFlags::Enum | SymbolFlags::ValueModule);
    program.body.iter().any(is_alias) || scoping.symbol_ids().any(is_block)
}

pub fn lower(program: &Program, scoping: &Scoping, is_module: bool) -> Edits {
    let source = program.source_text;
    let longest = source.match_indices("_block").map(|(at, _)| source[at + 6..].bytes().take_while(|&b| b == b'_'));
    let prefix = format!("_block{}", "_".repeat(longest.map(|run| run.count() + 1).max().unwrap_or(0)));
    let mut lowering = Lowering {
        scoping,
        is_module,
        prefix,
        objects: FxHashMap::default(),
        members: FxHashSet::default(),
        properties: FxHashSet::default(),
        declared: FxHashSet::default(),
        scopes: Vec::new(),
        blocks: Vec::new(),
        shorthand_at: None,
        edits: Edits::default(),
    };
    // The first pass finds the members, since a block can use those of a later one.
    lowering.visit_program(program);
    lowering.declared.clear();
    lowering.edits = Edits::default();
    lowering.visit_program(program);
    lowering.edits
}

/// What holds an enum or a namespace. Declarations of one name with one holder make one object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Scope(ScopeId),
    Object(usize),
}

/// The body of an enum or a namespace. An enum and a namespace of one name do not see each other's members.
#[derive(Clone, Copy)]
struct Block {
    object: usize,
    is_enum: bool,
    scope: ScopeId,
}

struct Lowering<'a, 's> {
    scoping: &'s Scoping,
    is_module: bool,
    /// Starts the names that we add, and no name in the source.
    prefix: String,
    objects: FxHashMap<(Holder, &'a str), usize>,
    members: FxHashSet<(usize, bool, &'a str)>,
    /// Exported variables, which exist only as properties.
    properties: FxHashSet<SymbolId>,
    /// The names that already have a variable.
    declared: FxHashSet<(ScopeId, &'a str)>,
    scopes: Vec<ScopeId>,
    blocks: Vec<Block>,
    shorthand_at: Option<u32>,
    edits: Edits,
}

/// Whether a namespace exists when the program runs.
fn has_values(namespace: &TSNamespaceDeclaration) -> bool {
    let block = match &namespace.body {
        TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => return has_values(inner),
        TSNamespaceDeclarationBody::TSModuleBlock(block) => block,
    };
    block.body.iter().any(|statement| match declaration_in(statement) {
        Some((Declaration::TSNamespaceDeclaration(inner), _)) => has_values(inner),
        Some((Declaration::TSInterfaceDeclaration(_) | Declaration::TSTypeAliasDeclaration(_), _)) => false,
        Some((Declaration::TSImportEqualsDeclaration(_), is_exported)) => is_exported,
        _ => true,
    })
}

/// What a statement declares, and whether it exports that.
fn declaration_in<'a, 's>(statement: &'s Statement<'a>) -> Option<(&'s Declaration<'a>, bool)> {
    match statement {
        Statement::ExportDeclaration(export) => Some((&export.declaration, true)),
        _ => Some((statement.as_declaration()?, false)),
    }
}

/// The values that a declaration names.
fn values_of<'a, 's>(declaration: &'s Declaration<'a>) -> Vec<&'s BindingIdentifier<'a>> {
    match declaration {
        Declaration::VariableDeclaration(list) => {
            list.declarations.iter().flat_map(|variable| variable.id.get_binding_identifiers()).collect()
        }
        Declaration::TSInterfaceDeclaration(_) | Declaration::TSTypeAliasDeclaration(_) => Vec::new(),
        Declaration::TSNamespaceDeclaration(namespace) => {
            has_values(namespace).then_some(&namespace.id).into_iter().collect()
        }
        _ => declaration.id().into_iter().collect(),
    }
}

impl<'a> Lowering<'a, '_> {
    fn scope(&self) -> ScopeId {
        self.scopes.last().copied().unwrap_or(self.scoping.root_scope_id())
    }

    /// The namespace whose own statements are being visited.
    fn namespace(&self) -> Option<usize> {
        self.blocks.last().filter(|block| block.scope == self.scope()).map(|block| block.object)
    }

    fn variable(&self, object: usize) -> String {
        format!("{}{object}", self.prefix)
    }

    fn object(&mut self, name: &'a str, is_exported: bool) -> usize {
        let holder = self.namespace().filter(|_| is_exported).map_or(Holder::Scope(self.scope()), Holder::Object);
        let next = self.objects.len();
        *self.objects.entry((holder, name)).or_insert(next)
    }

    /// Replaces a declaration's head, from `start`. Returns its object, and the text that ends it.
    fn open(&mut self, start: u32, id: &BindingIdentifier<'a>, is_exported: bool) -> (usize, String) {
        let name = id.name.as_str();
        let object = self.object(name, is_exported);
        let is_top = self.scope() == self.scoping.root_scope_id();
        let declaration = match self.declared.insert((self.scope(), name)) {
            false => String::new(),
            true if !is_top => format!("let {name}"),
            true => format!("{}var {name}", if is_exported { "export " } else { "" }),
        };
        let head = format!("{declaration};(function ({}) {{", self.variable(object));
        self.edits.replace(start, id.span.end, head);
        let argument = match self.namespace().filter(|_| is_exported) {
            Some(outer) => format!("{name} = {}.{name} ||= {{}}", self.variable(outer)),
            None => format!("{name} ||= {{}}"),
        };
        (object, format!("}})({argument});"))
    }

    fn enter(&mut self, block: Block) {
        self.blocks.push(block);
        self.scopes.push(block.scope);
    }

    fn leave(&mut self, end: u32, closing: String) {
        self.blocks.pop();
        self.scopes.pop();
        self.edits.insert(end, closing);
    }

    fn lower_enum(&mut self, start: u32, it: &TSEnumDeclaration<'a>, is_exported: bool) {
        let (object, closing) = self.open(start, &it.id, is_exported);
        self.enter(Block { object, is_enum: true, scope: it.body.scope_id() });
        let this = self.variable(object);
        let (mut done, mut next) = (it.id.span.end, "0".to_owned());
        for member in &it.body.members {
            let name = member.id.static_name().as_str();
            self.members.insert((object, true, name));
            let key = serde_json::Value::from(name).to_string();
            let place = format!("{this}[{key}]");
            self.edits.replace(done, member.span.start, "");
            done = member.span.end;
            match &member.initializer {
                None => self.edits.replace(member.span.start, done, format!("{this}[{place} = {next}] = {key};")),
                Some(value) => {
                    // Only a number leads back to its name.
                    let (before, after) = match value {
                        Expression::StringLiteral(_) => (format!("{place} = "), ";".to_owned()),
                        Expression::NumericLiteral(_) => (format!("{this}[{place} = "), format!("] = {key};")),
                        _ => (format!("if (typeof ({place} = "), format!(") !== 'string') {this}[{place}] = {key};")),
                    };
                    self.edits.replace(member.span.start, value.span().start, before);
                    self.visit_expression(value);
                    self.edits.insert(done, after);
                }
            }
            next = format!("{place} + 1");
        }
        self.edits.replace(done, it.span.end, "");
        self.leave(it.span.end, closing);
    }

    fn lower_namespace(&mut self, start: u32, it: &TSNamespaceDeclaration<'a>, is_exported: bool) {
        let (object, closing) = self.open(start, &it.id, is_exported);
        self.enter(Block { object, is_enum: false, scope: it.scope_id() });
        match &it.body {
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                self.members.insert((object, false, inner.id.name.as_str()));
                self.lower_namespace(it.id.span.end, inner, true);
            }
            TSNamespaceDeclarationBody::TSModuleBlock(block) => {
                self.edits.replace(it.id.span.end, block.span.start + 1, "");
                self.visit_statements(&block.body);
                self.edits.replace(block.span.end - 1, block.span.end, "");
            }
        }
        self.leave(it.span.end, closing);
    }

    /// A namespace that makes no code can still name members for the blocks that do.
    fn note_ambient(&mut self, it: &TSNamespaceDeclaration<'a>, is_exported: bool) {
        let object = self.object(it.id.name.as_str(), is_exported);
        if let TSNamespaceDeclarationBody::TSModuleBlock(block) = &it.body {
            let values = block.body.iter().filter_map(declaration_in).flat_map(|(inner, _)| values_of(inner));
            self.members.extend(values.map(|id| (object, false, id.name.as_str())));
        }
    }

    /// `export const a: T = 1, b` becomes `void (block.a = 1, block.b)`.
    fn lower_variables(&mut self, span: Span, list: &VariableDeclaration<'a>) {
        let (Some(first), Some(last)) = (list.declarations.first(), list.declarations.last()) else { return };
        self.edits.replace(span.start, first.span.start, "void (");
        for variable in &list.declarations {
            self.visit_binding_pattern(&variable.id);
            let name_end = match &variable.id {
                BindingPattern::BindingIdentifier(id) => id.span.end,
                pattern => pattern.span().end,
            };
            let type_end = variable.type_annotation.as_ref().map_or(name_end, |annotation| annotation.span.end);
            self.edits.replace(name_end, type_end, "");
            variable.init.iter().for_each(|value| self.visit_expression(value));
        }
        self.edits.insert(last.span.end, ");");
    }

    /// `import a = B.c` and `import a = require('b')`, which make no code if they name a type.
    fn lower_alias(&mut self, span: Span, it: &TSImportEqualsDeclaration<'a>, is_exported: bool) {
        let root = match &it.module_reference {
            TSModuleReference::QualifiedName(name) => TSTypeName::get_identifier_reference(&name.left),
            TSModuleReference::IdentifierReference(name) => Some(&**name),
            TSModuleReference::ExternalModuleReference(_) => None,
        };
        let symbol = root.and_then(|root| self.scoping.get_reference(root.reference_id()).symbol_id());
        let is_type = symbol.is_some_and(|symbol| !self.scoping.symbol_flags(symbol).can_be_referenced_by_value());
        let is_used = self.scoping.get_resolved_references(it.id.symbol_id()).any(|reference| reference.is_value());
        if is_type || it.import_kind.is_type() || !is_used && !is_exported {
            return self.edits.replace(span.start, span.end, ";");
        }
        if self.namespace().is_none() {
            if let (TSModuleReference::ExternalModuleReference(call), true) = (&it.module_reference, self.is_module) {
                // An ES module has no `require`.
                let require = "globalThis.process.getBuiltinModule('module').createRequire(import.meta.url)";
                self.edits.replace(span.start, it.id.span.start, if is_exported { "export const " } else { "const " });
                self.edits.replace(call.span.start, call.span.start + "require".len() as u32, require);
                self.edits.insert(span.end, ";");
            }
            return;
        }
        let exporter = self.namespace().filter(|_| is_exported);
        let owner = exporter.map_or("var ".to_owned(), |object| self.variable(object) + ".");
        self.edits.replace(span.start, it.id.span.start, owner);
        self.visit_ts_module_reference(&it.module_reference);
        self.edits.insert(span.end, ";");
    }

    fn qualify(&mut self, object: usize, name: &str, span: Span) {
        let key = if self.shorthand_at == Some(span.start) { format!("{name}: ") } else { String::new() };
        self.edits.insert(span.start, format!("{key}{}.", self.variable(object)));
    }
}

impl<'a> Visit<'a> for Lowering<'a, '_> {
    fn enter_scope(&mut self, _: ScopeFlags, scope: &Cell<Option<ScopeId>>) {
        self.scopes.push(scope.get().unwrap_or(self.scope()));
    }

    fn leave_scope(&mut self) {
        self.scopes.pop();
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        let Some((declaration, is_exported)) = declaration_in(statement) else {
            return walk::walk_statement(self, statement);
        };
        let span = statement.span();
        let exporter = self.namespace().filter(|_| is_exported);
        if let Some(object) = exporter {
            let values = values_of(declaration);
            self.members.extend(values.iter().map(|id| (object, false, id.name.as_str())));
            if matches!(declaration, Declaration::VariableDeclaration(_) | Declaration::TSImportEqualsDeclaration(_)) {
                self.properties.extend(values.iter().map(|id| id.symbol_id()));
            }
        }
        match declaration {
            // `tsc` writes the values of a `declare const enum` where they are used, so nothing else defines it.
            Declaration::TSEnumDeclaration(it) if !it.declare || it.r#const => {
                self.lower_enum(span.start, it, is_exported);
            }
            Declaration::TSNamespaceDeclaration(it) if !it.declare && has_values(it) => {
                self.lower_namespace(span.start, it, is_exported);
            }
            Declaration::TSNamespaceDeclaration(it) => {
                self.note_ambient(it, is_exported);
                if !self.blocks.is_empty() {
                    self.edits.replace(span.start, span.end, ";");
                }
            }
            Declaration::TSImportEqualsDeclaration(it) => self.lower_alias(span, it, is_exported),
            Declaration::VariableDeclaration(list) if exporter.is_some() && !list.declare => {
                self.lower_variables(span, list);
            }
            _ => {
                if exporter.is_some() {
                    self.edits.replace(span.start, span.start + "export".len() as u32, "");
                }
                let defined = match declaration {
                    _ if declaration.declare() => return,
                    Declaration::FunctionDeclaration(function) if function.body.is_some() => function.id.as_ref(),
                    Declaration::ClassDeclaration(class) => class.id.as_ref(),
                    _ => None,
                };
                walk::walk_declaration(self, declaration);
                let Some(name) = defined.map(|id| id.name.as_str()) else { return };
                self.declared.insert((self.scope(), name));
                if let Some(object) = exporter {
                    self.edits.insert(span.end, format!("{}.{name} = {name};", self.variable(object)));
                }
            }
        }
    }

    fn visit_export_default_declaration(&mut self, it: &ExportDefaultDeclaration<'a>) {
        let id = match &it.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref(),
            ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref(),
            _ => None,
        };
        let scope = self.scope();
        self.declared.extend(id.map(|id| (scope, id.name.as_str())));
        walk::walk_export_default_declaration(self, it);
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        let name = it.name.as_str();
        let symbol = self.scoping.get_reference(it.reference_id()).symbol_id();
        let home = symbol.map(|symbol| self.scoping.symbol_scope_id(symbol));
        let is_property = symbol.is_some_and(|symbol| self.properties.contains(&symbol));
        // Scopes are numbered as they open, so the higher of two around one place is the inner.
        let hides = |block: &Block| {
            home.is_some_and(|home| home > block.scope || home == block.scope && !block.is_enum && !is_property)
        };
        let mut visible = self.blocks.iter().rev().take_while(|block| !hides(block));
        if let Some(block) = visible.find(|block| self.members.contains(&(block.object, block.is_enum, name))) {
            self.qualify(block.object, name, it.span);
        }
    }

    fn visit_binding_identifier(&mut self, it: &BindingIdentifier<'a>) {
        if let Some(object) = self.namespace()
            && it.symbol_id.get().is_some_and(|symbol| self.properties.contains(&symbol))
        {
            self.qualify(object, it.name.as_str(), it.span);
        }
    }

    fn visit_object_property(&mut self, it: &ObjectProperty<'a>) {
        self.shorthand_at = it.shorthand.then_some(it.span.start);
        walk::walk_object_property(self, it);
    }

    fn visit_binding_property(&mut self, it: &BindingProperty<'a>) {
        self.shorthand_at = it.shorthand.then_some(it.span.start);
        walk::walk_binding_property(self, it);
    }

    fn visit_assignment_target_property_identifier(&mut self, it: &AssignmentTargetPropertyIdentifier<'a>) {
        self.shorthand_at = Some(it.span.start);
        walk::walk_assignment_target_property_identifier(self, it);
    }

    // Types make no code.
    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
    fn visit_ts_interface_declaration(&mut self, _: &TSInterfaceDeclaration<'a>) {}
    fn visit_ts_type_alias_declaration(&mut self, _: &TSTypeAliasDeclaration<'a>) {}
}
