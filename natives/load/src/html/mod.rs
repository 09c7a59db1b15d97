//! The natives behind k6/html. `js/bindings/load.d.ts` describes them.

mod document;
mod matching;
mod render;
mod selector;

use document::Document;
use heddle_runtime::ExternalMemory;
use heddle_runtime::bind::{Binding, Bytes, Call, Error, List, Resource, Result};
use scraper::Node;
use selector::Selector;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

const MAX_KEPT_SELECTORS: usize = 256;

pub const BINDING: Binding = Binding {
    name: "html",
    install: |exports| {
        exports.function("parse", parse);
        exports.function("links", links);
        exports.function("find", find);
        exports.function("filter", filter);
        exports.function("describe", describe);
        exports.function("attribute", attribute);
        exports.function("text", text);
        exports.function("render", render);
    },
};

struct Held {
    document: Document,
    _memory: ExternalMemory,
}

type Handle = Resource<Held>;

#[derive(Default)]
struct Selectors(RefCell<HashMap<String, Rc<Selector>>>);

fn parse(call: &mut Call) -> Result<()> {
    let text: String = call.arg(0)?;
    let document = Document::parse(&text).map_err(Error::range)?;
    let memory = ExternalMemory::new(call.scope, text.len() + size_of_val(&*document.nodes))?;
    call.reply(Resource::new(Held { document, _memory: memory }))
}

fn checked(document: &Document, node: usize) -> Result<usize> {
    if node < document.nodes.len() { Ok(node) } else { Err(Error::range("There is no such node")) }
}

fn one_node(call: &mut Call) -> Result<(Handle, usize)> {
    let handle: Handle = call.arg(0)?;
    let node = checked(&handle.document, call.arg(1)?)?;
    Ok((handle, node))
}

fn many_nodes(call: &mut Call) -> Result<(Handle, Vec<usize>)> {
    let (handle, List(nodes)): (Handle, List<usize>) = (call.arg(0)?, call.arg(1)?);
    nodes.iter().try_for_each(|&node| checked(&handle.document, node).map(drop))?;
    Ok((handle, nodes))
}

fn selector_arg(call: &mut Call) -> Result<Rc<Selector>> {
    let text: String = call.arg(2)?;
    let state = call.state::<Selectors>();
    let mut kept = state.0.borrow_mut();
    if let Some(selector) = kept.get(&text) {
        return Ok(selector.clone());
    }
    if kept.len() >= MAX_KEPT_SELECTORS {
        kept.clear();
    }
    let selector = Rc::new(Selector::parse(&text).map_err(Error::range)?);
    kept.insert(text, selector.clone());
    Ok(selector)
}

fn links(call: &mut Call) -> Result<()> {
    let handle: Handle = call.arg(0)?;
    let place = |node: Option<usize>| node.map_or(-1, |node| node as i32);
    let words = handle
        .document
        .nodes
        .iter()
        .flat_map(|it| [it.dom_type(), place(it.parent), place(it.previous), it.end as i32]);
    call.reply(Bytes(words.flat_map(i32::to_ne_bytes).collect()))
}

fn find(call: &mut Call) -> Result<()> {
    let ((handle, roots), selector) = (many_nodes(call)?, selector_arg(call)?);
    let document = &handle.document;
    // With one root, no node can come twice.
    let mut is_seen = vec![false; if roots.len() > 1 { document.nodes.len() } else { 0 }];
    let below = roots.iter().flat_map(|&root| root + 1..document.nodes[root].end);
    let unseen = below.filter(|&node| is_seen.get_mut(node).is_none_or(|seen| !std::mem::replace(seen, true)));
    call.reply(List(selector.filter(document, unseen)))
}

fn filter(call: &mut Call) -> Result<()> {
    let ((handle, nodes), selector) = (many_nodes(call)?, selector_arg(call)?);
    call.reply(List(selector.filter(&handle.document, nodes.into_iter())))
}

fn describe(call: &mut Call) -> Result<()> {
    let (handle, node) = one_node(call)?;
    let parts: Vec<String> = match &handle.document.nodes[node].data {
        Node::Element(element) => {
            let attributes = document::attributes(element).flat_map(|(name, value)| [name.into_owned(), value.into()]);
            [element.name().into(), element.name.ns.to_string()].into_iter().chain(attributes).collect()
        }
        Node::Text(text) => vec![text.to_string()],
        Node::Comment(comment) => vec![comment.to_string()],
        Node::Doctype(doctype) => vec![doctype.name().into()],
        _ => Vec::new(),
    };
    call.reply(List(parts))
}

fn attribute(call: &mut Call) -> Result<()> {
    let ((handle, node), name): (_, String) = (one_node(call)?, call.arg(2)?);
    call.reply(handle.document.nodes[node].data.as_element().and_then(|element| document::attribute(element, &name)))
}

fn text(call: &mut Call) -> Result<()> {
    let (handle, nodes) = many_nodes(call)?;
    call.reply(nodes.into_iter().flat_map(|node| handle.document.texts(node)).collect::<String>())
}

fn render(call: &mut Call) -> Result<()> {
    let ((handle, node), is_outer): (_, bool) = (one_node(call)?, call.arg(2)?);
    let document = &handle.document;
    call.reply(render::render(document, node + usize::from(!is_outer)..document.nodes[node].end))
}
