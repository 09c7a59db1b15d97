//! Lets threads and processes take turns at replacing a file in a folder. The lock ends with its agent at the latest.

use heddle_runtime::bind::{Call, Resource, Result};
use std::cell::Cell;
use std::fs::File;

type Lock = Cell<Option<File>>;

pub fn lock(call: &mut Call) -> Result<()> {
    let path: String = call.arg(0)?;
    let held = File::open(path).and_then(|folder| folder.lock().map(|()| folder));
    call.reply(held.ok().map(|folder| Resource::new(Lock::new(Some(folder)))))
}

pub fn unlock(call: &mut Call) -> Result<()> {
    call.arg::<Resource<Lock>>(0)?.take();
    Ok(())
}
