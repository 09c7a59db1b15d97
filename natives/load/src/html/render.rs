//! Nodes as HTML, spelt as k6 spells it: scripts compare the text.

use super::document::{Document, attributes};
use scraper::Node;
use std::ops::Range;

#[rustfmt::skip]
const VOID: [&str; 15] = [
    "area", "base", "br", "col", "embed", "hr", "img", "input", "keygen", "link", "meta", "param", "source", "track", "wbr",
];
const RAW: [&str; 8] = ["iframe", "noembed", "noframes", "noscript", "plaintext", "script", "style", "xmp"];
/// A parser drops a line break at the start of these.
const TRIMMED: [&str; 3] = ["listing", "pre", "textarea"];

fn escape(text: &str, out: &mut String) {
    for character in text.chars() {
        match character {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&#34;"),
            '\'' => out.push_str("&#39;"),
            '\r' => out.push_str("&#13;"),
            _ => out.push(character),
        }
    }
}

pub fn render(document: &Document, nodes: Range<usize>) -> String {
    let mut out = String::new();
    let mut open: Vec<(usize, &str)> = Vec::new();
    for node in nodes {
        let entry = &document.nodes[node];
        match &entry.data {
            Node::Text(text) if open.last().is_some_and(|(_, name)| RAW.contains(name)) => out.push_str(text),
            Node::Text(text) => escape(text, &mut out),
            Node::Comment(comment) => out.extend(["<!--", comment, "-->"]),
            Node::Doctype(doctype) => {
                out.extend(["<!DOCTYPE ", doctype.name()]);
                match (doctype.public_id(), doctype.system_id()) {
                    ("", "") => {}
                    ("", system) => out.extend([" SYSTEM \"", system, "\""]),
                    (public, "") => out.extend([" PUBLIC \"", public, "\""]),
                    (public, system) => out.extend([" PUBLIC \"", public, "\" \"", system, "\""]),
                }
                out.push('>');
            }
            Node::Element(element) => {
                let name = element.name();
                out.extend(["<", name]);
                for (name, value) in attributes(element) {
                    out.extend([" ", &name, "=\""]);
                    escape(value, &mut out);
                    out.push('"');
                }
                if VOID.contains(&name) && entry.end == node + 1 {
                    out.push_str("/>");
                } else {
                    let first_text = document.children(node).next().and_then(|child| document.text_of(child));
                    let would_be_trimmed = TRIMMED.contains(&name) && first_text.is_some_and(|it| it.starts_with('\n'));
                    out.push_str(if would_be_trimmed { ">\n" } else { ">" });
                    open.push((entry.end, name));
                }
            }
            _ => {}
        }
        while let Some((_, name)) = open.pop_if(|(end, _)| *end == node + 1) {
            out.extend(["</", name, ">"]);
        }
    }
    out
}
