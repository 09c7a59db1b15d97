//! An element, as the selector library asks about it.

use super::document::{Document, attribute};
use super::selector::{Dialect, PseudoClass};
use html5ever::{Namespace, ns};
use scraper::node::Element;
use scraper::selector::{CssLocalName, CssString, PseudoElement};
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::matching::{ElementSelectorFlags, MatchingContext};
use selectors::{Element as _, OpaqueElement};

const CONTROLS: [&str; 4] = ["button", "input", "select", "textarea"];

#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    document: &'a Document,
    node: usize,
    element: &'a Element,
}

impl std::fmt::Debug for Candidate<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.element.fmt(formatter)
    }
}

impl<'a> Candidate<'a> {
    /// Nothing if the node is no element.
    pub fn at(document: &'a Document, node: usize) -> Option<Self> {
        Some(Self { document, node, element: document.nodes[node].data.as_element()? })
    }

    fn first_of(&self, mut nodes: impl Iterator<Item = usize>) -> Option<Self> {
        nodes.find_map(|node| Self::at(self.document, node))
    }

    fn lineage(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), Self::parent_element)
    }

    fn get(&self, name: &str) -> Option<&'a str> {
        attribute(self.element, name)
    }

    fn text(&self, is_own: bool) -> String {
        match is_own {
            true => self.document.children(self.node).filter_map(|child| self.document.text_of(child)).collect(),
            false => self.document.texts(self.node).collect(),
        }
    }

    /// Nothing if it is not something that can be.
    fn is_disabled(&self) -> Option<bool> {
        let holder = match self.element.name() {
            "option" => "optgroup",
            "optgroup" | "fieldset" => "",
            name => CONTROLS.contains(&name).then_some("fieldset")?,
        };
        let counts = |it: &Self| it.node == self.node || it.element.name() == holder;
        Some(self.lineage().filter(counts).any(|it| it.get("disabled").is_some()))
    }

    fn is_in_state(&self, state: &str) -> bool {
        let is_box = |kind: &str| kind.eq_ignore_ascii_case("checkbox") || kind.eq_ignore_ascii_case("radio");
        match (state, self.element.name()) {
            ("checked", "input") => self.get("checked").is_some() && self.get("type").is_some_and(is_box),
            ("checked", "option") => self.get("selected").is_some(),
            ("disabled", _) => self.is_disabled() == Some(true),
            ("enabled", _) => self.is_disabled() == Some(false) || self.is_link(),
            ("input", name) => CONTROLS.contains(&name),
            ("link", _) => self.is_link(),
            _ => false,
        }
    }
}

impl selectors::Element for Candidate<'_> {
    type Impl = Dialect;

    fn opaque(&self) -> OpaqueElement {
        OpaqueElement::new(self.element)
    }

    fn parent_element(&self) -> Option<Self> {
        Self::at(self.document, self.document.nodes[self.node].parent?)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.first_of(std::iter::successors(Some(self.node), |&node| self.document.nodes[node].previous).skip(1))
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.first_of(self.document.following(self.node))
    }

    fn first_element_child(&self) -> Option<Self> {
        self.first_of(self.document.children(self.node))
    }

    fn is_html_element_in_html_document(&self) -> bool {
        self.element.name.ns == ns!(html)
    }

    fn has_local_name(&self, name: &CssLocalName) -> bool {
        self.element.name.local == name.0
    }

    fn has_namespace(&self, namespace: &Namespace) -> bool {
        self.element.name.ns == *namespace
    }

    fn is_same_type(&self, other: &Self) -> bool {
        self.element.name == other.element.name
    }

    fn attr_matches(
        &self,
        _: &NamespaceConstraint<&Namespace>,
        name: &CssLocalName,
        operation: &AttrSelectorOperation<&CssString>,
    ) -> bool {
        self.get(&name.0).is_some_and(|value| operation.eval_str(value))
    }

    fn match_non_ts_pseudo_class(&self, class: &PseudoClass, _: &mut MatchingContext<Dialect>) -> bool {
        match class {
            PseudoClass::State(state) => self.is_in_state(state),
            PseudoClass::Language(wanted) => self.lineage().find_map(|it| it.get("lang")).is_some_and(|own| {
                own.to_lowercase().strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
            }),
            PseudoClass::Contains { text, is_own } => self.text(*is_own).to_lowercase().contains(text),
            PseudoClass::Matches { pattern, is_own } => pattern.0.is_match(&self.text(*is_own)),
        }
    }

    fn is_link(&self) -> bool {
        matches!(self.element.name(), "a" | "area" | "link") && self.get("href").is_some()
    }

    fn has_id(&self, id: &CssLocalName, case: CaseSensitivity) -> bool {
        self.get("id").is_some_and(|own| case.eq(own.as_bytes(), id.0.as_bytes()))
    }

    fn has_class(&self, name: &CssLocalName, case: CaseSensitivity) -> bool {
        let mut classes = self.get("class").unwrap_or_default().split_ascii_whitespace();
        classes.any(|own| case.eq(own.as_bytes(), name.0.as_bytes()))
    }

    /// As in k6, white space does not count.
    fn is_empty(&self) -> bool {
        self.first_element_child().is_none() && self.text(true).trim().is_empty()
    }

    fn is_root(&self) -> bool {
        self.parent_element().is_none()
    }

    // The rest are about shadow trees, pseudo-elements and restyling, none of which a parsed page has.

    fn parent_node_is_shadow_root(&self) -> bool {
        false
    }

    fn containing_shadow_host(&self) -> Option<Self> {
        None
    }

    fn is_pseudo_element(&self) -> bool {
        false
    }

    fn match_pseudo_element(&self, _: &PseudoElement, _: &mut MatchingContext<Dialect>) -> bool {
        false
    }

    fn is_html_slot_element(&self) -> bool {
        false
    }

    fn has_custom_state(&self, _: &CssLocalName) -> bool {
        false
    }

    fn imported_part(&self, _: &CssLocalName) -> Option<CssLocalName> {
        None
    }

    fn is_part(&self, _: &CssLocalName) -> bool {
        false
    }

    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}

    fn add_element_unique_hashes(&self, _: &mut BloomFilter) -> bool {
        false
    }
}
