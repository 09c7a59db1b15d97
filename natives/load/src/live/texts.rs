//! Named lists of texts that are kept once for the whole process, outside every heap: the elements of a `SharedArray`,
//! and modules that were imported by URL.

use heddle_runtime::bind::{Call, Error, List, Result};
use parking_lot::Mutex;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

struct Texts {
    joined: String,
    /// Where each begins, and then where the last ends.
    bounds: Vec<usize>,
}

static BY_NAME: Mutex<BTreeMap<String, Arc<Texts>>> = Mutex::new(BTreeMap::new());

/// Those that this agent has asked for, so that a read takes no lock.
#[derive(Default)]
struct Opened(RefCell<Vec<Arc<Texts>>>);

fn open(call: &mut Call, texts: Arc<Texts>) -> Result<()> {
    let length = texts.bounds.len() - 1;
    let state = call.state::<Opened>();
    let mut opened = state.0.borrow_mut();
    let place = opened.iter().position(|known| Arc::ptr_eq(known, &texts)).unwrap_or_else(|| {
        opened.push(texts);
        opened.len() - 1
    });
    drop(opened);
    call.reply(List(vec![place, length]))
}

pub fn find(call: &mut Call) -> Result<()> {
    let name: String = call.arg(0)?;
    let found = BY_NAME.lock().get(&name).cloned();
    found.map_or(Ok(()), |texts| open(call, texts))
}

pub fn keep(call: &mut Call) -> Result<()> {
    let (name, List(texts)): (String, List<String>) = (call.arg(0)?, call.arg(1)?);
    let mut bounds = vec![0];
    texts.iter().for_each(|text| bounds.push(bounds[bounds.len() - 1] + text.len()));
    let own = Arc::new(Texts { joined: texts.concat(), bounds });
    let kept = BY_NAME.lock().entry(name).or_insert(own).clone();
    open(call, kept)
}

pub fn read(call: &mut Call) -> Result<()> {
    let (place, index): (usize, usize) = (call.arg(0)?, call.arg(1)?);
    let state = call.state::<Opened>();
    let opened = state.0.borrow();
    let text = |texts: &'_ Arc<Texts>| Some(*texts.bounds.get(index)?..*texts.bounds.get(index + 1)?);
    let range = opened.get(place).and_then(text).ok_or_else(|| Error::range("There is no such text"))?;
    call.reply(&opened[place].joined[range])
}
