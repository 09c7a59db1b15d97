//! The functions that lowered decorators call. The transformer imports them from a package; here they join the file.

use oxc::ast::ast::{Program, Statement};

pub const MODULE: &str = "heddle:typescript";

/// Each name, with the parameters and body of its function.
const HELPERS: [(&str, &str); 3] = [
    (
        "decorate",
        "(decorators, target, key, descriptor) {
  const isClass = arguments.length < 3;
  if (descriptor === null) descriptor = globalThis.Object.getOwnPropertyDescriptor(target, key);
  const { Reflect } = globalThis;
  const apply = (sofar, decorator) => (decorator && (isClass ? decorator(sofar) : decorator(target, key, sofar))) || sofar;
  const result = Reflect.decorate
    ? Reflect.decorate(decorators, target, key, descriptor)
    : decorators.reduceRight(apply, isClass ? target : descriptor);
  if (!isClass && result) globalThis.Object.defineProperty(target, key, result);
  return result;
}",
    ),
    ("decorateMetadata", "(key, value) { return globalThis.Reflect.metadata?.(key, value); }"),
    ("decorateParam", "(index, decorator) { return (target, key) => void decorator(target, key, index); }"),
];

/// Takes out the imports of helpers, and returns declarations to put after the code, from where they are hoisted.
pub fn take_imports(program: &mut Program) -> String {
    let mut declarations = String::new();
    program.body.retain(|statement| {
        let declaration = imported(statement).and_then(|(local, specifier)| {
            let wanted = specifier.strip_prefix(MODULE)?.strip_prefix("/helpers/")?;
            HELPERS.iter().find(|(name, _)| *name == wanted).map(|(_, rest)| format!("\nfunction {local}{rest}"))
        });
        declaration.map(|declaration| declarations += &declaration).is_none()
    });
    declarations
}

/// The name and the specifier in `import name from '...'` or `var name = require('...')`.
fn imported<'a>(statement: &'a Statement) -> Option<(&'a str, &'a str)> {
    match statement {
        Statement::ImportDeclaration(import) => {
            Some((import.specifiers.as_ref()?.first()?.local().name.as_str(), import.source.value.as_str()))
        }
        Statement::VariableDeclaration(variables) => {
            let variable = variables.declarations.first()?;
            let oxc::ast::ast::Expression::CallExpression(call) = variable.init.as_ref()? else { return None };
            Some((variable.id.get_binding_identifier()?.name.as_str(), call.common_js_require()?.value.as_str()))
        }
        _ => None,
    }
}
