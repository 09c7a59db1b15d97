//! `process.title`: the name under which `ps` and `top` list the process.

use super::text;
use parking_lot::Mutex;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

/// The place of `arg_start` in `/proc/self/stat`, counted from the field after the name. `arg_end` follows it.
const ARGUMENTS_FIELD: usize = 45;

static TITLE: Mutex<Option<String>> = Mutex::new(None);

/// The first word of the command line, which a title overwrites.
pub static PROGRAM: LazyLock<Option<String>> =
    LazyLock::new(|| std::env::args_os().next().map(|name| text(name.into())));

pub fn get() -> String {
    TITLE.lock().clone().unwrap_or_else(|| "heddle".into())
}

/// As in Node, a system that does not let a process rename itself is no error.
pub fn set(title: String) {
    LazyLock::force(&PROGRAM);
    _ = fs::write("/proc/self/comm", format!("{title}\0"));
    overwrite_command_line(&title);
    *TITLE.lock() = Some(title);
}

/// The kernel shows the memory in which it passed the arguments, so a longer title is cut short.
fn overwrite_command_line(title: &str) -> Option<()> {
    let stat = fs::read("/proc/self/stat").ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit_once(") ")?.1.split(' ').skip(ARGUMENTS_FIELD).map(str::parse::<usize>);
    let (start, end) = (fields.next()?.ok()?, fields.next()?.ok()?);
    let length = end.checked_sub(start)?;
    let mut line = title.as_bytes()[..title.floor_char_boundary(length.checked_sub(1)?)].to_vec();
    line.resize(length, 0);
    File::options().write(true).open("/proc/self/mem").ok()?.write_all_at(&line, start as u64).ok()
}
