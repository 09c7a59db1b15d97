//! Turns URL patterns into the source of regular expressions, which V8 then compiles and runs.

use heddle_runtime::bind::{Binding, Call, Error, List, Result};
use std::cell::Cell;
use url::Url;
use urlpattern::regexp::RegExp;
use urlpattern::{RegexSyntax, UrlPatternInit, UrlPatternMatchInput, UrlPatternOptions, quirks};

pub const BINDING: Binding = Binding {
    name: "urlPattern",
    install: |exports| {
        exports.function("compile", compile);
        exports.function("canonicalize", canonicalize);
    },
};

thread_local! {
    /// The one thing that the parser asks of a regular expression: whether the protocol matches a special scheme.
    static PROTOCOL_IS_SPECIAL: Cell<bool> = const { Cell::new(false) };
}

/// A regular expression that is never run here.
struct Source(String);

impl RegExp for Source {
    fn syntax() -> RegexSyntax {
        RegexSyntax::EcmaScript
    }

    fn parse(pattern: &str, _: &str, _: bool) -> std::result::Result<Self, ()> {
        Ok(Self(pattern.to_owned()))
    }

    fn matches<'a>(&self, _: &'a str) -> Option<Vec<Option<&'a str>>> {
        PROTOCOL_IS_SPECIAL.get().then(Vec::new)
    }

    fn pattern_string(&self) -> &str {
        &self.0
    }
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::type_error(format!("Invalid URL pattern: {cause}"))
}

/// Reads the eight components, and then the base URL.
fn read_parts(call: &mut Call) -> Result<UrlPatternInit> {
    let mut parts = call.arg::<List<Option<String>>>(0)?.0.into_iter();
    let mut next = || parts.next().flatten();
    Ok(UrlPatternInit {
        protocol: next(),
        username: next(),
        password: next(),
        hostname: next(),
        port: next(),
        pathname: next(),
        search: next(),
        hash: next(),
        base_url: next().map(|base| Url::parse(&base)).transpose().map_err(invalid)?,
    })
}

/// `compile(parts, text, ignoreCase, protocolIsSpecial)`. With a text, only the base URL of the parts counts.
fn compile(call: &mut Call) -> Result<()> {
    let mut init = read_parts(call)?;
    PROTOCOL_IS_SPECIAL.set(call.arg(3)?);
    if let Some(text) = call.arg::<Option<String>>(1)? {
        init = UrlPatternInit::parse_constructor_string::<Source>(&text, init.base_url).map_err(invalid)?;
    }
    let options = UrlPatternOptions { ignore_case: call.arg(2)?, ..Default::default() };
    let quirks::UrlPattern { protocol, username, password, hostname, port, pathname, search, hash, has_regexp_groups } =
        quirks::parse_pattern::<Source>(init, options).map_err(invalid)?;
    let components = [protocol, username, password, hostname, port, pathname, search, hash]
        .map(|part| (part.pattern_string, part.regexp_string, List(part.group_name_list)));
    call.reply((List(components.into()), has_regexp_groups))
}

/// The components of a URL that was given in parts, or nothing if one is invalid.
fn canonicalize(call: &mut Call) -> Result<()> {
    let input = read_parts(call).ok().map(UrlPatternMatchInput::Init).and_then(quirks::parse_match_input);
    call.reply(input.map(|url| {
        List(vec![url.protocol, url.username, url.password, url.hostname, url.port, url.pathname, url.search, url.hash])
    }))
}
