//! CSS selectors, with the additions that k6 has, such as `:contains(text)` and `[name!=value]`.

use super::document::Document;
use super::matching::Candidate;
use cssparser::{CowRcStr, ParseError, ToCss, Token};
use html5ever::Namespace;
use regex::Regex;
use scraper::selector::{CssLocalName, CssString, PseudoElement};
use selectors::matching::{
    self, MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode,
};
use selectors::parser::{NonTSPseudoClass, ParseRelative, SelectorImpl, SelectorList, SelectorParseErrorKind};

/// Parsing and matching recurse for each of these.
const MAX_BRACKETS: usize = 32;
const MAX_LENGTH: usize = 4096;
const STATES: [&str; 5] = ["checked", "disabled", "enabled", "input", "link"];
/// A page that nobody looks at is in none of these.
const UNREACHED_STATES: [&str; 5] = ["active", "focus", "hover", "target", "visited"];

#[derive(Clone, Debug)]
pub struct Pattern(pub Regex);

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Eq for Pattern {}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PseudoClass {
    State(&'static str),
    Language(String),
    /// The text is in lower case. `is_own` leaves out that of descendants.
    Contains {
        text: String,
        is_own: bool,
    },
    Matches {
        pattern: Pattern,
        is_own: bool,
    },
}

impl NonTSPseudoClass for PseudoClass {
    fn is_active_or_hover(&self) -> bool {
        false
    }

    fn is_user_action_state(&self) -> bool {
        false
    }
}

impl ToCss for PseudoClass {
    fn to_css<W: std::fmt::Write>(&self, out: &mut W) -> std::fmt::Result {
        write!(out, ":{self:?}")
    }
}

#[derive(Clone, Debug)]
pub struct Dialect;

impl SelectorImpl for Dialect {
    type AttrValue = CssString;
    type Identifier = CssLocalName;
    type LocalName = CssLocalName;
    type NamespacePrefix = CssLocalName;
    type NamespaceUrl = Namespace;
    type BorrowedNamespaceUrl = Namespace;
    type BorrowedLocalName = CssLocalName;
    type NonTSPseudoClass = PseudoClass;
    type PseudoElement = PseudoElement;
    type ExtraMatchingData<'a> = ();
}

type Parsed<T> = Result<T, ParseError<SelectorParseErrorKind>>;

fn unsupported() -> ParseError<SelectorParseErrorKind> {
    ParseError::custom(SelectorParseErrorKind::UnsupportedPseudoClassOrElement)
}

impl<'i> selectors::Parser<'i> for Dialect {
    type Impl = Self;
    type Error = SelectorParseErrorKind;

    fn parse_has(&self) -> bool {
        true
    }

    fn parse_non_ts_pseudo_class(&self, name: CowRcStr<'i>) -> Parsed<PseudoClass> {
        let state = STATES.into_iter().chain(UNREACHED_STATES).find(|state| name.eq_ignore_ascii_case(state));
        state.map(PseudoClass::State).ok_or_else(unsupported)
    }

    fn parse_non_ts_functional_pseudo_class(
        &self,
        name: CowRcStr<'i>,
        parser: &mut cssparser::Parser<'i>,
        _after_part: bool,
    ) -> Parsed<PseudoClass> {
        let name = name.to_ascii_lowercase();
        let is_own = name.ends_with("own");
        match name.as_str() {
            "lang" => Ok(PseudoClass::Language(parser.expect_ident()?.to_lowercase())),
            "contains" | "containsown" => {
                Ok(PseudoClass::Contains { text: parser.expect_ident_or_string()?.to_lowercase(), is_own })
            }
            "matches" | "matchesown" => {
                let start = parser.position();
                while parser.next_including_whitespace_and_comments().is_ok() {}
                let pattern = Regex::new(parser.slice_from(start).trim_start()).map_err(|_| unsupported())?;
                Ok(PseudoClass::Matches { pattern: Pattern(pattern), is_own })
            }
            _ => Err(unsupported()),
        }
    }
}

/// Respells `[a!=b]` and `:haschild(a)`, which are not CSS.
fn to_css(parser: &mut cssparser::Parser, out: &mut String) {
    loop {
        let start = parser.position();
        let Ok(token) = parser.next_including_whitespace().cloned() else { return };
        let (opening, closing) = match &token {
            Token::Function(name) if name.eq_ignore_ascii_case("haschild") => ("has(> ", ")"),
            Token::Function(_) | Token::ParenthesisBlock => (parser.slice_from(start), ")"),
            Token::SquareBracketBlock => ("[", "]"),
            _ => {
                out.push_str(parser.slice_from(start));
                continue;
            }
        };
        let mut inner = String::new();
        _ = parser.parse_nested_block(|parser| {
            to_css(parser, &mut inner);
            Parsed::Ok(())
        });
        match inner.split_once('=').and_then(|(name, value)| Some((name.strip_suffix('!')?, value))) {
            Some((name, value)) if opening == "[" => out.extend([":not([", name, "=", value, "])"]),
            _ => out.extend([opening, &inner, closing]),
        }
    }
}

/// As in k6, one that is not valid matches nothing.
pub struct Selector(Option<SelectorList<Dialect>>);

impl Selector {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH || text.matches(['(', '[', '{']).count() > MAX_BRACKETS {
            return Err(format!("A selector may have at most {MAX_LENGTH} bytes and {MAX_BRACKETS} brackets"));
        }
        let mut css = String::new();
        to_css(&mut cssparser::Parser::new(text), &mut css);
        Ok(Self(SelectorList::parse(&Dialect, &mut cssparser::Parser::new(&css), ParseRelative::No).ok()))
    }

    pub fn filter(&self, document: &Document, nodes: impl Iterator<Item = usize>) -> Vec<usize> {
        let Some(list) = &self.0 else { return Vec::new() };
        let mut caches = Default::default();
        let mut context = MatchingContext::new(
            MatchingMode::Normal,
            None,
            &mut caches,
            QuirksMode::NoQuirks,
            NeedsSelectorFlags::No,
            MatchingForInvalidation::No,
        );
        let mut matches = |element: Candidate| {
            list.slice().iter().any(|selector| matching::matches_selector(selector, 0, None, &element, &mut context))
        };
        nodes.filter(|&node| Candidate::at(document, node).is_some_and(&mut matches)).collect()
    }
}
