//! `.env` files, for `--env-file`, `process.loadEnvFile` and `util.parseEnv`.

use crate::errno::During;
use heddle_runtime::bind::{Bytes, Exports, List};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

type Variables = Vec<(String, String)>;

pub(crate) fn install(exports: &mut Exports) {
    exports.function("parse", |call| {
        let text: String = call.arg(0)?;
        call.reply(List(parse(&text)))
    });
    exports.function("read", |call| {
        let Bytes(path) = call.arg(0)?;
        let path = Path::new(OsStr::from_bytes(&path));
        heddle_runtime::Agent::current().expect_blocking();
        call.reply(List(read(path).at("open", path)?))
    });
}

/// In the file's order. A name may come twice, and then the later value counts.
pub fn read(path: &Path) -> std::io::Result<Variables> {
    Ok(parse(&encoding_rs::UTF_8.decode(&std::fs::read(path)?).0))
}

fn parse(text: &str) -> Variables {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let (mut rest, mut variables) = (text.as_str(), Vec::new());
    while !rest.is_empty() {
        if let Some((name, _)) = first_line(rest).split_once('=') {
            let after = &rest[name.len() + 1..];
            let name = name.trim();
            let name = name.strip_prefix("export").filter(|name| name.starts_with([' ', '\t'])).unwrap_or(name).trim();
            if !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || c == '#' || c == '\0') {
                let value;
                (value, rest) = split_value(after.trim_start_matches([' ', '\t']));
                variables.push((name.to_owned(), value));
            }
        }
        rest = rest.split_once('\n').map_or("", |(_, next)| next);
    }
    variables
}

fn first_line(text: &str) -> &str {
    text.split('\n').next().unwrap_or(text)
}

/// A value, and the text from somewhere in its last line. A quoted one may span lines; any other ends at a comment.
fn split_value(text: &str) -> (String, &str) {
    for quote in ['"', '\'', '`'] {
        if let Some((inside, rest)) = text.strip_prefix(quote).and_then(|text| text.split_once(quote)) {
            return (if quote == '"' { inside.replace("\\n", "\n") } else { inside.to_owned() }, rest);
        }
    }
    (first_line(text).split('#').next().unwrap_or("").trim().to_owned(), text)
}
