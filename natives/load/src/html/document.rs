//! A parsed page, as a list of its nodes in document order.

use html5ever::tendril::TendrilSink;
use scraper::node::Element;
use scraper::{Html, HtmlTreeSink, Node};
use std::borrow::Cow;

/// Parsing and matching both take longer with each level, and matching recurses.
const MAX_DEPTH: usize = 512;
/// The depth is looked at after each piece of about this many bytes.
const PIECE: usize = 16 * 1024;

pub struct Entry {
    pub data: Node,
    pub parent: Option<usize>,
    pub previous: Option<usize>,
    /// Its descendants are the nodes after it, up to here.
    pub end: usize,
}

pub struct Document {
    pub nodes: Vec<Entry>,
}

impl Entry {
    pub fn dom_type(&self) -> i32 {
        match self.data {
            Node::Element(_) => 1,
            Node::Text(_) => 3,
            Node::Comment(_) | Node::ProcessingInstruction(_) => 8,
            Node::Document | Node::Fragment => 9,
            Node::Doctype(_) => 10,
        }
    }
}

fn too_deep() -> String {
    format!("The HTML is nested more than {MAX_DEPTH} levels deep")
}

impl Document {
    pub fn parse(mut text: &str) -> Result<Self, String> {
        let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
        while !text.is_empty() {
            let (piece, rest) = text.split_at(text.ceil_char_boundary(PIECE.min(text.len())));
            parser.process(piece.into());
            text = rest;
            let html = parser.tokenizer.sink.sink.0.borrow();
            if html.tree.nodes().next_back().is_some_and(|last| last.ancestors().nth(2 * MAX_DEPTH).is_some()) {
                return Err(too_deep());
            }
        }
        Self::flatten(parser.finish())
    }

    fn flatten(mut html: Html) -> Result<Self, String> {
        let mut nodes: Vec<Entry> = Vec::with_capacity(html.tree.nodes().len());
        let mut last_children: Vec<Option<usize>> = Vec::with_capacity(nodes.capacity());
        let mut waiting = vec![(html.tree.root().id(), None::<usize>, 0)];
        while let Some((id, parent, depth)) = waiting.pop() {
            if depth > MAX_DEPTH {
                return Err(too_deep());
            }
            let data = html.tree.get_mut(id).map(|mut node| std::mem::replace(node.value(), Node::Fragment));
            let (holder, depth) = match data {
                // As in k6, the content of a template is its children.
                None | Some(Node::Fragment) => (parent, depth),
                Some(data) => {
                    let place = nodes.len();
                    let previous = parent.and_then(|parent| last_children[parent].replace(place));
                    nodes.push(Entry { data, parent, previous, end: place + 1 });
                    last_children.push(None);
                    (Some(place), depth + 1)
                }
            };
            let children = html.tree.get(id).into_iter().flat_map(|node| node.children().rev());
            waiting.extend(children.map(|child| (child.id(), holder, depth)));
        }
        for place in (0..nodes.len()).rev() {
            nodes[place].end = last_children[place].map_or(place + 1, |last| nodes[last].end);
        }
        Ok(Self { nodes })
    }

    /// From `first`, each sibling that comes before `end`.
    fn siblings(&self, first: usize, end: usize) -> impl Iterator<Item = usize> {
        let within = move |node: usize| (node < end).then_some(node);
        std::iter::successors(within(first), move |&node| within(self.nodes[node].end))
    }

    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        self.siblings(node + 1, self.nodes[node].end)
    }

    pub fn following(&self, node: usize) -> impl Iterator<Item = usize> {
        self.siblings(self.nodes[node].end, self.nodes[node].parent.map_or(0, |parent| self.nodes[parent].end))
    }

    pub fn text_of(&self, node: usize) -> Option<&str> {
        self.nodes[node].data.as_text().map(|text| &**text)
    }

    /// Those of the node and its descendants.
    pub fn texts(&self, node: usize) -> impl Iterator<Item = &str> {
        (node..self.nodes[node].end).filter_map(|node| self.text_of(node))
    }
}

/// Each with its prefix, if it has one.
pub fn attributes(element: &Element) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
    element.attrs.iter().map(|(name, value)| match name.prefix.as_deref().filter(|prefix| !prefix.is_empty()) {
        Some(prefix) => (format!("{prefix}:{}", &*name.local).into(), &**value),
        None => (Cow::Borrowed(&*name.local), &**value),
    })
}

pub fn attribute<'a>(element: &'a Element, name: &str) -> Option<&'a str> {
    element.attrs().find(|(known, _)| *known == name).map(|(_, value)| value)
}
