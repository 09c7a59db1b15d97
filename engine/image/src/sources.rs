//! Finds the modules in `js/`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../js");

/// The source of each module by its id: those of `js/core/`, or all the others.
pub fn read(core: bool) -> BTreeMap<String, String> {
    let mut modules = BTreeMap::new();
    let mut folders = vec![Path::new(FOLDER).to_owned()];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).expect("js/ is readable").flatten().map(|entry| entry.path()) {
            if path.is_dir() {
                folders.push(path);
            } else if let Some(id) = path.to_string_lossy()[FOLDER.len() + 1..].strip_suffix(".js")
                && id.starts_with("core/") == core
            {
                let source = fs::read_to_string(&path).expect("js/ is readable");
                modules.insert(id.strip_suffix("/index").unwrap_or(id).to_owned(), source);
            }
        }
    }
    modules
}
