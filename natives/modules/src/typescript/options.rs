//! From a file's syntax and its tsconfig.json to the transformer's options.

use super::helpers;
use crate::tsconfig;
use oxc::ast::ast::{Decorator, JSXElement, JSXFragment, Program};
use oxc::ast_visit::{Visit, walk};
use oxc::transformer::{JsxOptions, JsxRuntime, TransformOptions};
use std::path::Path;

/// All of a tsconfig.json that shapes the output. The cache of that output has it in its keys.
#[derive(Debug, Default)]
pub struct Settings {
    jsx: Option<String>,
    jsx_factory: Option<String>,
    jsx_fragment_factory: Option<String>,
    jsx_import_source: Option<String>,
    experimental_decorators: Option<bool>,
    emit_decorator_metadata: Option<bool>,
    strict_null_checks: Option<bool>,
    use_define_for_class_fields: Option<bool>,
    target: Option<String>,
    problem: Option<String>,
}

impl Settings {
    pub fn of(path: &Path) -> Self {
        let problem = tsconfig::problem(path);
        let Ok(Some(config)) = tsconfig::of(path) else { return Self { problem, ..Self::default() } };
        let compiler = &config.compiler_options;
        Self {
            jsx: compiler.jsx.clone(),
            jsx_factory: compiler.jsx_factory.clone(),
            jsx_fragment_factory: compiler.jsx_fragment_factory.clone(),
            jsx_import_source: compiler.jsx_import_source.clone(),
            experimental_decorators: compiler.experimental_decorators,
            emit_decorator_metadata: compiler.emit_decorator_metadata,
            strict_null_checks: compiler.strict_null_checks.or(compiler.strict),
            use_define_for_class_fields: compiler.use_define_for_class_fields,
            target: compiler.target.clone(),
            problem,
        }
    }
}

/// Where the syntax that depends on a configuration first stands.
#[derive(Default)]
struct Uses {
    decorator: Option<u32>,
    jsx: Option<u32>,
}

impl<'a> Visit<'a> for Uses {
    fn visit_decorator(&mut self, it: &Decorator<'a>) {
        self.decorator.get_or_insert(it.span.start);
    }

    fn visit_jsx_element(&mut self, it: &JSXElement<'a>) {
        self.jsx.get_or_insert(it.span.start);
        walk::walk_jsx_element(self, it);
    }

    fn visit_jsx_fragment(&mut self, it: &JSXFragment<'a>) {
        self.jsx.get_or_insert(it.span.start);
        walk::walk_jsx_fragment(self, it);
    }
}

/// A refusal has a message and an offset.
pub fn choose(compiler: &Settings, program: &Program) -> Result<TransformOptions, (String, u32)> {
    let mut uses = Uses::default();
    uses.visit_program(program);
    let is_legacy = compiler.experimental_decorators == Some(true);
    let unexplained = uses.jsx.filter(|_| compiler.jsx.is_none()).or(uses.decorator.filter(|_| !is_legacy));
    if let Some(refusal) = unexplained.and_then(|offset| Some((compiler.problem.clone()?, offset))) {
        return Err(refusal);
    }
    if let (Some(offset), false) = (uses.decorator, is_legacy) {
        let message =
            "heddle does not implement standard decorators, only those of \"experimentalDecorators\" in tsconfig.json";
        return Err((message.into(), offset));
    }

    let mut options = TransformOptions { jsx: jsx(compiler, program), ..TransformOptions::default() };
    options.helper_loader.module_name = helpers::MODULE.into();
    // An import that only JSX uses must not be dropped as a type.
    if let Some(factory) = &compiler.jsx_factory {
        options.typescript.jsx_pragma = factory.clone().into();
    }
    if let Some(factory) = &compiler.jsx_fragment_factory {
        options.typescript.jsx_pragma_frag = factory.clone().into();
    }
    if is_legacy {
        options.decorator.legacy = true;
        options.decorator.emit_decorator_metadata = compiler.emit_decorator_metadata == Some(true);
        options.decorator.strict_null_checks = compiler.strict_null_checks.unwrap_or(true);
        // A field that is defined would hide the accessor that its decorator has put on the prototype.
        let is_old = compiler.target.as_ref().map(|target| target.to_ascii_lowercase()).is_some_and(|target| {
            target.strip_prefix("es").and_then(|edition| edition.parse::<u32>().ok()).is_some_and(|year| year < 2022)
        });
        let assigns = !compiler.use_define_for_class_fields.unwrap_or(!is_old);
        options.assumptions.set_public_class_fields = assigns;
        options.typescript.remove_class_fields_without_initializer = assigns;
    }
    Ok(options)
}

fn jsx(compiler: &Settings, program: &Program) -> JsxOptions {
    let mode = compiler.jsx.as_deref().unwrap_or_default().to_ascii_lowercase();
    let has_pragma = |pragma: &str| {
        let mut comments = program
            .comments
            .iter()
            .filter_map(|it| program.source_text.get(it.content_span().start as usize..it.content_span().end as usize));
        comments.any(|text| text.split(|c: char| c.is_whitespace() || c == '*').any(|word| word == pragma))
    };
    let is_automatic = mode.starts_with("react-jsx");
    let is_classic = program.source_type.is_jsx()
        && !has_pragma("@jsxImportSource")
        && (mode == "react" || has_pragma("@jsx") || !is_automatic && compiler.jsx_factory.is_some());
    let common =
        JsxOptions { display_name_plugin: false, throw_if_namespace: false, pure: false, ..JsxOptions::enable() };
    if is_classic {
        let (pragma, pragma_frag) = (compiler.jsx_factory.clone(), compiler.jsx_fragment_factory.clone());
        return JsxOptions { runtime: JsxRuntime::Classic, pragma, pragma_frag, ..common };
    }
    JsxOptions { import_source: compiler.jsx_import_source.clone(), development: mode == "react-jsxdev", ..common }
}
